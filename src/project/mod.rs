//! A repository as its hosts see it: every listing, and every skill file with the listings that it appears in.

mod agent_files;
mod callers;
mod detect;
mod editing;
mod instructions;
mod links;
mod mentions;
mod origin;
mod skills;
mod targets;
mod twins;

use std::sync::OnceLock;

use elsa::sync::FrozenMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub use callers::Caller;
pub use mentions::Mention;
pub use origin::Origin;
use origin::Origins;
pub use skills::Skill;
pub use targets::{Target, View};
use twins::Twins;

use crate::config::Globs;
use crate::files::{Kind, Node, Survey, Tree, Unreached};
use crate::hosts::{Entry, Host, Listing};
use crate::skill::markdown::Link;
use crate::text::{count, series};

pub const MAX_SKILLS: usize = 100_000;

/// What to look at, from the flags and the config.
#[derive(Default)]
pub struct Request {
    /// Empty to have them detected.
    pub hosts: Vec<&'static Host>,
    /// For each host's id; `None` is the model that its settings choose.
    pub models: FxHashMap<&'static str, Vec<Option<String>>>,
    pub generated: Globs,
    pub exclude: Globs,
}

pub struct Project<'t> {
    pub tree: &'t Tree<'t>,
    pub hosts: Vec<&'static Host>,
    pub hosts_were_detected: bool,
    /// The working folder's come first.
    pub views: Vec<View<'t>>,
    /// By path.
    pub skills: Vec<Skill<'t>>,
    pub instructions: Vec<&'t Node>,
    /// What this run could not see, in words.
    pub notices: Vec<String>,
    by_name: FxHashMap<&'t str, Vec<usize>>,
    /// By the position of the first skill that has the called name.
    callers: FxHashMap<usize, Vec<Caller<'t>>>,
    survey: Survey<'t>,
    origins: Origins<'t>,
    exclude: Globs,
    twins: Twins<'t>,
    /// The real paths behind each `SKILL.md` that is a link.
    linked_alone: FxHashSet<&'t str>,
    linking: OnceLock<FxHashMap<String, Vec<String>>>,
    links: FrozenMap<String, Box<FxHashMap<String, Vec<Link>>>>,
}

/// A skill in one listing.
#[derive(Clone, Copy)]
pub struct Appearance<'p, 't> {
    pub target: &'p Target<'t>,
    pub listing: &'p Listing<'t>,
    pub entry: &'p Entry<'t>,
}

impl<'t> Project<'t> {
    pub fn load(tree: &'t Tree<'t>, request: &Request) -> Self {
        let mut survey = Survey::take(tree);
        let unchecked = survey.skill_files.len().saturating_sub(MAX_SKILLS);
        survey.skill_files.truncate(MAX_SKILLS);
        let hosts = if request.hosts.is_empty() {
            detect::hosts(tree, &survey)
        } else {
            request.hosts.clone()
        };
        let (views, for_other_hosts) = targets::views(tree, &survey, &hosts, request);
        let mut project = Self::of(tree, hosts, views, survey, request);
        project.hosts_were_detected = request.hosts.is_empty();
        project.note_left_out(for_other_hosts, unchecked);
        project
    }

    /// Only what hosts started in the working folder would list, with no walk over the repository.
    pub fn at_cwd(
        tree: &'t Tree<'t>,
        hosts: Vec<&'static Host>,
        instructions: Vec<&'t Node>,
        request: &Request,
    ) -> Self {
        let mut views = targets::at_cwd(tree, &hosts, request);
        views.dedup_by_key(|view| view.listing.host.id);
        let sites = [Some(tree.root()), tree.get(&tree.environment.cwd)]
            .into_iter()
            .flatten()
            .collect();
        Self::of(
            tree,
            hosts,
            views,
            Survey {
                instructions,
                sites,
                ..Survey::default()
            },
            request,
        )
    }

    fn of(
        tree: &'t Tree<'t>,
        hosts: Vec<&'static Host>,
        views: Vec<View<'t>>,
        survey: Survey<'t>,
        request: &Request,
    ) -> Self {
        let mut instructions = survey.instructions.clone();
        instructions.dedup_by_key(|file| &file.path);
        let origins = Origins::new(tree, &survey.sites, &request.generated);
        let (skills, by_name) = skills::gather(tree, &views, &origins);
        let listed = skills.iter().map(|skill| skill.file);
        let twins = Twins::among(tree, listed.chain(survey.skill_files.iter().copied()));
        let links = survey
            .skill_files
            .iter()
            .filter(|entry| entry.kind == Kind::Link);
        let linked_alone = links
            .filter_map(|link| tree.follow(link).ok())
            .map(|file| &*file.path)
            .collect();
        let mut project = Self {
            tree,
            hosts,
            hosts_were_detected: false,
            views,
            skills,
            instructions,
            notices: Vec::new(),
            by_name,
            callers: FxHashMap::default(),
            survey,
            origins,
            exclude: request.exclude.clone(),
            twins,
            linked_alone,
            linking: OnceLock::new(),
            links: FrozenMap::new(),
        };
        project.callers = callers::by_skill(&project);
        project
    }

    pub fn appearances<'p>(
        &'p self,
        skill: &'p Skill,
    ) -> impl Iterator<Item = Appearance<'p, 't>> + Clone {
        skill.appearances.iter().map(|&(view, entry)| {
            let View { target, listing } = &self.views[view as usize];
            Appearance {
                target,
                listing,
                entry: &listing.entries[entry as usize],
            }
        })
    }

    pub fn skill_at(&self, file: &Node) -> Option<&Skill<'t>> {
        self.skill_by_path(&file.path)
    }

    pub fn skill_by_path(&self, path: &str) -> Option<&Skill<'t>> {
        self.skills
            .binary_search_by(|skill| (*skill.file.path).cmp(path))
            .ok()
            .map(|at| &self.skills[at])
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Skill<'t>> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(|at| &self.skills[*at])
    }

    /// The files that are the same skill, this one among them.
    pub fn copies<'p>(&'p self, skill: &'p Skill<'t>) -> impl Iterator<Item = &'p Skill<'t>> {
        std::iter::successors(Some(&self.skills[skill.first_copy]), |copy| {
            copy.next_copy.map(|next| &self.skills[next])
        })
    }

    /// Its copies; and if it is generated, its source and all else that is made from that.
    pub fn kin<'p>(&'p self, skill: &'p Skill<'t>) -> impl Iterator<Item = &'p Skill<'t>> {
        let namesakes = skill
            .has_source()
            .then(|| self.named(skill.name))
            .into_iter()
            .flatten();
        self.copies(skill).chain(
            namesakes
                .filter(move |other| other.has_source() && other.first_copy != skill.first_copy),
        )
    }

    pub fn relative<'a>(&self, file: &'a Node) -> &'a str {
        self.tree.environment.relative(&file.path)
    }

    fn note_left_out(&mut self, for_other_hosts: usize, unchecked: usize) {
        for (why, cause) in [
            (Unreached::Ignored, "git ignores"),
            (Unreached::Outside, "links lead outside the repository from"),
        ] {
            let paths: Vec<_> = self
                .survey
                .left_out
                .iter()
                .filter(|(_, reason)| *reason == why)
                .map(|(node, _)| self.relative(node))
                .collect();
            if !paths.is_empty() {
                self.notices.push(format!(
                    "Skills were left out: {cause} {}. --user reads them.",
                    series(paths, 3)
                ));
            }
        }
        let mut unread: Vec<_> = self
            .views
            .iter()
            .flat_map(|view| &view.listing.unread_plugins)
            .collect();
        unread.sort();
        unread.dedup();
        if !unread.is_empty() {
            self.notices.push(format!(
                "Enabled plugins that could not be read, so any room left in a budget is an upper bound: {}.",
                series(unread, 4)
            ));
        }
        if for_other_hosts > 0 {
            self.notices.push(format!(
                "Left out, as no chosen host looks there: {}.",
                count(for_other_hosts, "skill")
            ));
        }
        if unchecked > 0 {
            self.notices.push(format!(
                "Past the limit of {}, {} more outside the hosts' folders were not checked.",
                count(MAX_SKILLS, "skill"),
                unchecked
            ));
        }
    }
}
