//! The skills and subagents that an earlier version of the repository had, and this one lacks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Project, Roster, last_part};
use crate::files::Node;

#[derive(Clone)]
pub struct Departed {
    /// Without a plugin's prefix.
    pub name: String,
    /// What the same file is called now.
    pub successor: Option<String>,
}

impl<'t> Project<'t> {
    /// Empty unless `remember` was called.
    pub fn departed(&self) -> &[Departed] {
        self.departed.get().map_or(&[], Vec::as_slice)
    }

    pub fn remember(&self, departed: &[Departed]) {
        self.departed.get_or_init(|| departed.to_vec());
    }

    pub fn departed_since(&self, base: &Project) -> Vec<Departed> {
        let present = FxHashSet::from_iter(self.callables().map(|(name, _)| name));
        let mut gone: Vec<_> = base
            .callables()
            .filter(|(name, _)| !present.contains(name))
            .collect();
        if gone.is_empty() {
            return Vec::new();
        }
        let roster = Roster::of(self);
        let is_built_in = |name| self.hosts.iter().any(|host| host.built_in(name).is_some());
        gone.retain(|(name, _)| !roster.is_loaded(name) && !is_built_in(name));
        gone.sort_by_key(|(name, _)| *name);
        gone.dedup_by_key(|(name, _)| *name);

        let former = FxHashSet::from_iter(base.callables().map(|(name, _)| name));
        let arrived = self.callables().filter(|(name, _)| !former.contains(name));
        let by_description: FxHashMap<_, _> = arrived
            .map(|(name, file)| (self.description_of(file), name))
            .collect();
        let departed = gone.into_iter().map(|(name, file)| Departed {
            name: name.to_owned(),
            successor: base
                .description_of(file)
                .and_then(|text| by_description.get(&Some(text)))
                .map(|name| (*name).to_owned()),
        });
        departed.collect()
    }

    fn callables(&self) -> impl Iterator<Item = (&str, &'t Node)> {
        let is_callable =
            |skill: &&super::Skill| self.appearances(skill).any(|one| one.entry.is_loaded());
        let skills = self
            .skills
            .iter()
            .filter(is_callable)
            .map(|skill| (skill.name, skill.file));
        skills.chain(
            self.subagents
                .iter()
                .map(|(_, one)| (last_part(&one.name), one.file)),
        )
    }

    fn description_of(&self, file: &'t Node) -> Option<String> {
        Some(
            self.tree
                .summary(file)
                .frontmatter
                .intended("description")?
                .into_owned(),
        )
    }
}
