//! Plugins that are installed together: those of `--with`, and of each bundle.

use rustc_hash::FxHashSet;
use wildmatch::WildMatch;

use crate::files::{Node, Tree};
use crate::hosts::detect::Offered;
use crate::hosts::{HostRef, Install, Plugin};
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::text::{self, Span};

/// The word for every plugin of the repository.
const ALL: &str = "all";

#[derive(Clone)]
pub struct Set {
    pub kind: SetKind,
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SetKind {
    /// As its installers get it, without the repository's own skills and settings.
    Bundle,
    /// On top of the working folder's listing.
    Added,
    /// A bundle of all plugins, where there are several. It is shown, but not held to the budget.
    Everything,
}

/// Plugins by a pattern for their names, or else what lies in a folder.
#[derive(Clone)]
pub struct Member {
    pub written: String,
    /// The real path of the folder that `written` names, if there is one.
    pub folder: Option<String>,
    /// Its place in the config.
    pub span: Option<Span>,
}

impl Set {
    pub fn of_everything() -> Self {
        let all = Member {
            written: ALL.to_owned(),
            folder: None,
            span: None,
        };
        Self {
            kind: SetKind::Everything,
            name: ALL.to_owned(),
            members: vec![all],
        }
    }
}

/// What there is to choose from.
pub(super) struct Shelf<'a, 't> {
    pub tree: &'t Tree,
    pub hosts: &'a [HostRef],
    pub offered: &'a [Offered<'t>],
}

impl<'t> Shelf<'_, 't> {
    /// `None` if the host can install nothing of the set.
    pub fn install(&self, set: &Set, host: HostRef) -> Option<Install<'t>> {
        let mut install = Install {
            is_alone: set.kind != SetKind::Added,
            ..Install::default()
        };
        for member in &set.members {
            install.plugins.extend(self.plugins(member, host));
            install.skills.extend(self.loose_skills(member));
        }
        install.plugins = self.with_dependencies(install.plugins, host);
        let least = if set.kind == SetKind::Everything {
            2
        } else {
            1
        };
        (install.plugins.len() + install.skills.len() >= least).then_some(install)
    }

    /// Why the member stands for nothing on any host, if it does.
    pub fn fault_of(&self, member: &Member) -> Option<String> {
        if self.has_plugins(member) || !self.loose_skills(member).is_empty() {
            return None;
        }
        let written = &member.written;
        if member.folder.is_some() {
            return Some(format!("{written} holds no plugin and no skill"));
        }
        let is_offered = |offered: &Offered| offered.offers.names.contains(written);
        if self.offered.iter().any(is_offered) {
            return Some(format!(
                "the files of the plugin `{written}` are not in this repository"
            ));
        }
        let plugins = self.offered.iter().flat_map(|one| &one.offers.plugins);
        let names: Vec<_> = plugins.map(|plugin| &*plugin.name).collect();
        Some(match text::nearest(written, names.iter().copied()) {
            Some(near) => format!("there is no plugin `{written}`; did you mean `{near}`?"),
            None if names.is_empty() => format!("`{written}`: this repository has no plugins"),
            None => format!("there is no plugin `{written}`; `skillfit budget --all` lists them"),
        })
    }

    /// Each that the repository offers to the host. A marketplace's come first.
    pub fn all_plugins(&self, host: HostRef) -> impl Iterator<Item = &Plugin<'t>> {
        let mut seen = FxHashSet::default();
        let of_host = self.offered.iter().filter(move |one| one.host == host);
        // A marketplace comes before the folders below it, so its offer stands for a plugin with a
        // manifest too.
        of_host
            .flat_map(|offered| &offered.offers.plugins)
            .filter(move |plugin| seen.insert(&plugin.folder.path) || plugin.is_in_a_marketplace())
    }

    fn has_plugins(&self, member: &Member) -> bool {
        let is_served = |host: &HostRef| !self.plugins(member, *host).is_empty();
        self.hosts.iter().any(is_served)
    }

    fn plugins(&self, member: &Member, host: HostRef) -> Vec<Plugin<'t>> {
        let pattern = WildMatch::new(&member.written);
        let is_named = |plugin: &&Plugin| member.written == ALL || pattern.matches(&plugin.name);
        let named: Vec<_> = self.all_plugins(host).filter(is_named).cloned().collect();
        let Some(folder) = self.folder_of(member).filter(|_| named.is_empty()) else {
            return named;
        };
        let is_there = |plugin: &&Plugin| plugin.folder.path == folder.path;
        let ours: Vec<_> = self.all_plugins(host).filter(is_there).cloned().collect();
        if ours.is_empty() {
            return host.plugins(self.tree, folder).plugins;
        }
        ours
    }

    fn folder_of(&self, member: &Member) -> Option<&'t Node> {
        self.tree.get(member.folder.as_ref()?)
    }

    /// Those of a folder that is no host's plugin. A skill inside another is one of its assets.
    fn loose_skills(&self, member: &Member) -> Vec<&'t Node> {
        let Some(top) = self.folder_of(member).filter(|_| !self.has_plugins(member)) else {
            return Vec::new();
        };
        let mut skill_folders = FxHashSet::default();
        let mut files = Vec::new();
        for folder in self.tree.folders_below(top) {
            let is_asset =
                paths::ancestors(&folder.path).any(|above| skill_folders.contains(above));
            if !is_asset && let Some(file) = self.tree.join(folder, SKILL_FILE) {
                skill_folders.insert(&*folder.path);
                files.push(file);
            }
        }
        files
    }

    /// An install brings along the plugins that it depends on. Of each name, the first stays.
    fn with_dependencies(&self, chosen: Vec<Plugin<'t>>, host: HostRef) -> Vec<Plugin<'t>> {
        let mut names = FxHashSet::default();
        let mut plugins = chosen;
        plugins.retain(|plugin| names.insert(plugin.name.clone()));
        let mut at = 0;
        while let Some(plugin) = plugins.get(at) {
            for needed in plugin.dependencies.clone() {
                if names.insert(needed.clone()) {
                    plugins.extend(
                        self.all_plugins(host)
                            .find(|one| one.name == needed)
                            .cloned(),
                    );
                }
            }
            at += 1;
        }
        plugins
    }
}
