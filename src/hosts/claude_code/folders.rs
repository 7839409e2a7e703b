//! Reading one folder of skills or of commands, whether it is a project's, a person's or a
//! plugin's.

use rustc_hash::FxHashSet;

use super::facts;
use crate::files::{Kind, MAX_FOLDER_DEPTH, Node, Tree};
use crate::hosts::walk::{Found, Walk};
use crate::hosts::{Entry, Launch, Scope, collate};
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::text::thousands;

pub(super) const ONE_FOLDER_DOWN: Walk = Walk {
    depth: 1..=1,
    enters: |_| true,
    ..Walk::DEFAULT
};

pub(super) fn skills(launch: &Launch, root: &str, scope: Scope) -> Vec<Entry> {
    let mut entries = launch.search(&ONE_FOLDER_DOWN, root, scope);
    collate(&mut entries, |entry| &entry.name);
    entries
}

/// Every Markdown file below `root`.
pub(super) fn commands(launch: &Launch, root: &str, scope: Scope) -> Vec<Entry> {
    let mut search = CommandSearch {
        tree: launch.tree,
        is_in_plugin: scope == Scope::Plugin,
        seen: FxHashSet::default(),
        found: Vec::new(),
    };
    if let Some(folder) = launch.tree.get(root) {
        search.folder(folder, root);
    }

    let mut entries = launch.entries(search.found, scope);
    for entry in &mut entries {
        entry.rename(command_name(&entry.path, root));
        entry.is_command = true;
    }
    entries
}

/// Its path from the root, with `:` between the parts.
fn command_name(path: &str, root: &str) -> String {
    let is_skill = paths::name(path).eq_ignore_ascii_case(SKILL_FILE);
    let stem = if is_skill {
        paths::parent(path)
    } else {
        path.strip_suffix(".md").unwrap_or(path)
    };
    match paths::within(stem, root) {
        Some(inside) if !inside.is_empty() => inside.replace('/', ":"),
        _ => paths::name(stem).to_owned(),
    }
}

struct CommandSearch<'t> {
    tree: &'t Tree,
    /// There it follows no links, and takes `.md` in any letter case.
    is_in_plugin: bool,
    seen: FxHashSet<&'t str>,
    found: Vec<Found<'t>>,
}

impl<'t> CommandSearch<'t> {
    fn folder(&mut self, folder: &'t Node, path: &str) {
        if !self.seen.insert(&folder.path) || path.matches('/').count() > MAX_FOLDER_DEPTH {
            return;
        }
        let entries = self.tree.entries(folder);
        // Beside a `SKILL.md`, other pages are that skill's references.
        let holds_skill = entries.iter().any(|entry| self.is_skill_file(entry));
        for entry in entries
            .iter()
            .filter(|entry| entry.name() != "node_modules")
        {
            let Ok(real) = self.tree.follow(entry) else {
                continue;
            };
            let path = paths::join(path, entry.name());
            let is_skipped_link = self.is_in_plugin && entry.kind == Kind::Link;
            if real.is_folder() {
                if !(is_skipped_link || self.is_in_plugin && holds_skill) {
                    self.folder(real, &path);
                }
            } else if self.is_markdown(entry) && self.is_skill_file(entry) == holds_skill {
                let miss = is_skipped_link
                    .then_some("it is a link, and a plugin's commands must be real files".into());
                self.found.push(Found {
                    file: real,
                    path,
                    miss,
                });
            }
        }
    }

    fn is_markdown(&self, entry: &Node) -> bool {
        entry.name().ends_with(".md")
            || (self.is_in_plugin && entry.name().to_lowercase().ends_with(".md"))
    }

    fn is_skill_file(&self, entry: &Node) -> bool {
        entry.name().eq_ignore_ascii_case(SKILL_FILE) && self.is_markdown(entry)
    }
}

pub(super) fn refuse_if_large(entry: &mut Entry) {
    let has_higher_limit = entry.is_command || entry.scope == Scope::Plugin;
    let limit = if has_higher_limit {
        facts::MAX_COMMAND_BYTES
    } else {
        facts::MAX_SKILL_BYTES
    };
    if entry
        .summary()
        .is_some_and(|summary| summary.condition.size > limit)
    {
        entry.refuse(format!(
            "it is larger than {} bytes",
            thousands(limit as usize)
        ));
    }
}
