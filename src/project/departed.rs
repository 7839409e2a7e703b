//! The skills and subagents that an earlier version of the repository had, and this one lacks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Project, last_part};
use crate::files::Node;
use crate::text::Digest;

#[derive(Clone)]
pub struct Departed {
    /// As a call gave it. A name with a prefix is there without it too, if that is gone as well.
    pub name: String,
    /// What the same file is called now.
    pub successor: Option<String>,
}

/// One name under which a host loads a file.
struct Callable<'p> {
    name: &'p str,
    file: &'p Node,
    /// False for a skill that only lies in the repository.
    is_installed: bool,
}

impl Project<'_> {
    /// Empty unless `remember` was called.
    pub fn departed(&self) -> &[Departed] {
        self.departed.get().map_or(&[], Vec::as_slice)
    }

    pub fn remember(&self, departed: &[Departed]) {
        self.departed.get_or_init(|| departed.to_vec());
    }

    pub fn departed_since(&self, base: &Project) -> Vec<Departed> {
        let (mut gone, present) = (base.callables(), self.callables());
        let former: FxHashSet<_> = gone.iter().map(|one| one.name).collect();
        let answering = self.answering_names(&present);
        gone.retain(|one| {
            let is_there = answering
                .get(one.name)
                .is_some_and(|is_installed| *is_installed || !one.is_installed);
            !is_there
                && self
                    .hosts
                    .iter()
                    .all(|host| host.built_in(one.name).is_none())
        });
        gone.sort_by_key(|one| one.name);
        gone.dedup_by_key(|one| one.name);

        let mut arrived = FxHashMap::default();
        for one in present.iter().filter(|one| !former.contains(one.name)) {
            arrived
                .entry((self.mark_of(one.file), one.name.contains(':')))
                .or_insert(one.name);
        }
        let departed = gone.into_iter().map(|one| {
            let successor = arrived.get(&(base.mark_of(one.file), one.name.contains(':')));
            Departed {
                name: one.name.to_owned(),
                successor: successor.map(|name| (*name).to_owned()),
            }
        });
        departed
            .filter(|one| one.successor.is_some() || !self.may_come_from_elsewhere(base, &one.name))
            .collect()
    }

    fn callables(&self) -> Vec<Callable<'_>> {
        let mut found = Vec::new();
        let mut add = |name, file, is_installed| {
            let bare = last_part(name);
            found.push(Callable {
                name,
                file,
                is_installed,
            });
            found.extend((bare != name).then_some(Callable {
                name: bare,
                file,
                is_installed,
            }));
        };
        for skill in &self.skills {
            for one in self.appearances(skill).filter(|one| one.entry.is_loaded()) {
                add(&*one.entry.name, skill.file, one.is_installed());
            }
        }
        for (_, subagent) in &self.subagents {
            add(&*subagent.name, subagent.file, true);
        }
        found
    }

    /// For each, whether it is installed. A skill answers to the name that it declares too.
    fn answering_names(&self, callables: &[Callable]) -> FxHashMap<String, bool> {
        let mut names = FxHashMap::<_, bool>::default();
        for one in callables {
            let declared = self.tree.summary(one.file).frontmatter.intended("name");
            let prefix = one.name.trim_end_matches(last_part(one.name));
            for name in declared
                .map(|name| format!("{prefix}{name}"))
                .into_iter()
                .chain([one.name.to_owned()])
            {
                *names.entry(name).or_default() |= one.is_installed;
            }
        }
        names
    }

    /// What a file keeps when it is renamed.
    fn mark_of(&self, file: &Node) -> Digest {
        let summary = self.tree.summary(file);
        let description = summary.frontmatter.intended("description");
        // Many a body is a stub, so it counts only where there is no description.
        description.map_or(summary.body_digest, |text| Digest::of(&text))
    }

    /// A plugin that has left the repository as a whole may have moved to another.
    fn may_come_from_elsewhere(&self, base: &Project, name: &str) -> bool {
        name.split_once(':')
            .is_some_and(|(prefix, _)| base.has_plugin(prefix) && !self.has_plugin(prefix))
    }

    fn has_plugin(&self, name: &str) -> bool {
        let mut plugins = self
            .offered
            .iter()
            .flat_map(|offered| &offered.offers.plugins);
        plugins.any(|plugin| plugin.name == name)
    }
}
