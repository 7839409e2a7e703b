//! Every name that a text of this repository could call.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;
use crate::files::Node;
use crate::hosts::conventions::folder_name;
use crate::paths;

const CALLABLE_LEVELS: usize = 3;

/// All names are kept in the form that `key` gives.
#[derive(Default)]
pub struct Roster {
    /// Of the skills and commands that some host loads, with and without a plugin's prefix.
    loaded: FxHashSet<String>,
    /// Of those that have several words.
    first_words: FxHashSet<String>,
    /// Of the subagents, each with the name as a call must give it.
    subagents: FxHashMap<String, String>,
    /// Those of plugins, by the part after the prefix.
    prefixed_subagents: FxHashMap<String, String>,
    /// All of those, and the names of all other files that some tool may take for one of them.
    anywhere: FxHashSet<String>,
    /// For each plugin and each other prefix in use, what can follow it.
    members: FxHashMap<String, FxHashSet<String>>,
}

impl Roster {
    pub fn of(project: &Project) -> Self {
        let mut roster = Self::default();
        for entry in project.views.iter().flat_map(|view| &view.listing.entries) {
            if entry.is_loaded() && entry.file().is_some() {
                let declared = entry.reading().and_then(|reading| reading.name.as_deref());
                roster.add_loaded(&entry.name, declared);
            }
        }
        for (_, subagent) in &project.subagents {
            roster.add_member(&subagent.name, None);
            roster
                .subagents
                .insert(key(&subagent.name), subagent.name.clone());
            if subagent.name.contains(':') {
                roster
                    .prefixed_subagents
                    .entry(key(last_part(&subagent.name)))
                    .or_insert_with(|| subagent.name.clone());
            }
        }
        roster.add_files(project);
        roster
    }

    pub fn is_loaded(&self, name: &str) -> bool {
        self.loaded.contains(&key(name))
    }

    pub fn loaded(&self) -> impl Iterator<Item = &str> {
        self.loaded.iter().map(String::as_str)
    }

    pub fn subagents(&self) -> impl Iterator<Item = &str> {
        self.subagents.values().map(String::as_str)
    }

    pub fn has_subagents(&self) -> bool {
        !self.subagents.is_empty()
    }

    /// The plugin's subagent that a call without the prefix means. The caller's own plugin comes first.
    pub fn with_prefix(&self, name: &str, plugin: Option<&str>) -> Option<&str> {
        let own = plugin.and_then(|plugin| self.subagents.get(&key(&format!("{plugin}:{name}"))));
        own.or_else(|| self.prefixed_subagents.get(&key(name)))
            .map(String::as_str)
    }

    pub fn is_subagent(&self, name: &str) -> bool {
        self.subagents.contains_key(&key(name))
    }

    pub fn is_anywhere(&self, name: &str) -> bool {
        self.anywhere.contains(&key(name))
    }

    pub fn is_prefix(&self, prefix: &str) -> bool {
        self.members.contains_key(&key(prefix))
    }

    pub fn has_member(&self, prefix: &str, name: &str) -> bool {
        self.members
            .get(&key(prefix))
            .is_some_and(|members| members.contains(&key(name)))
    }

    /// In no order.
    pub fn members(&self, prefix: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.members
            .get(&key(prefix))
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    /// Whether a name of a loaded skill starts with this word, and goes on.
    pub fn starts_a_name(&self, word: &str) -> bool {
        self.first_words.contains(&key(word))
    }

    fn add_loaded(&mut self, name: &str, declared: Option<&str>) {
        self.add_member(name, declared);
        self.first_words
            .extend(last_part(name).split_once('-').map(|(first, _)| key(first)));
        self.loaded
            .extend([name, last_part(name)].into_iter().chain(declared).map(key));
    }

    fn add_member(&mut self, name: &str, declared: Option<&str>) {
        let names = [name, last_part(name)].into_iter().chain(declared).map(key);
        self.anywhere.extend(names);
        if let Some((prefix, _)) = name.split_once(':') {
            let members = self.members.entry(key(prefix)).or_default();
            members.extend([name].into_iter().chain(declared).map(last_part).map(key));
        }
    }

    fn add_files(&mut self, project: &Project) {
        let (tree, survey) = (project.tree, &project.survey);
        let plugins = project
            .offered
            .iter()
            .flat_map(|offered| &offered.offers.names);
        self.anywhere.extend(plugins.map(|name| key(name)));
        for entry in &survey.skill_files {
            self.anywhere.insert(key(paths::folder_name(&entry.path)));
            if let Ok(file) = tree.follow(entry) {
                let declared = tree.summary(file).frontmatter.intended("name");
                self.anywhere.extend(declared.map(|name| key(&name)));
                self.anywhere.insert(key(folder_name(tree, file)));
            }
        }
        for (folder, _) in &survey.left_out {
            let names = tree.entries(folder).iter().chain([*folder]).map(Node::name);
            self.anywhere.extend(names.map(key));
        }
        for &top in &survey.callable_folders {
            let below = tree.descendants(top, CALLABLE_LEVELS, &|_| true);
            let folders = below
                .into_iter()
                .filter(|node| node.is_folder())
                .chain([top]);
            let files = folders.flat_map(|folder| tree.all_entries(folder));
            self.anywhere.extend(
                files
                    .filter_map(|file| file.name().split('.').next())
                    .map(key),
            );
        }
    }
}

/// Hosts and people are loose about case, and about `_` for `-`.
fn key(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', ' '], "-")
}

pub fn last_part(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
