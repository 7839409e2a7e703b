//! Who writes a skill's file: its authors, a generator, or an installer.

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::config::Globs;
use crate::files::{Node, Tree};
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::syntax::json;

/// Under `metadata`, an installer or a generator notes with one of these where a skill came from.
const UPSTREAM_KEYS: [&str; 2] = ["github-repo", "generatedBy"];

/// rulesync copies the skills that it finds here into each host's folder.
const RULESYNC_ROOT: &str = ".rulesync/skills";
/// Where `npx skills add` names the skills that it has installed.
const LOCK_FILE: &str = "skills-lock.json";

#[derive(Clone, Copy)]
pub enum Origin<'t> {
    Authored,
    /// A generator or an installer writes it, and would undo an edit. This holds the file that it
    /// is made from, if that is in the repository.
    Generated(Option<&'t Node>),
    /// It is never installed itself; other files are generated from it.
    Source,
    /// Part of an installed plugin, which an update replaces. Only a listing can tell that, so
    /// `Origins::of` never gives it.
    PluginCache,
}

pub(super) struct Origins<'t> {
    tree: &'t Tree,
    rulesync_root: Option<&'t Node>,
    /// The config's `generated`, which holds for files other than skills too.
    pub generated: Globs,
    /// The real paths of the skills that a lock file names.
    installed: FxHashSet<&'t str>,
}

impl Origin<'_> {
    pub fn is_edited_here(self) -> bool {
        matches!(self, Self::Authored | Self::Source)
    }
}

impl<'t> Origins<'t> {
    /// `sites` are the folders that may hold a lock file.
    pub fn new(tree: &'t Tree, sites: &[&'t Node], generated: &Globs) -> Self {
        let installed = sites
            .iter()
            .flat_map(|site| installed_in(tree, site))
            .map(|file| &*file.path)
            .collect();
        Self {
            tree,
            rulesync_root: tree.get(RULESYNC_ROOT),
            generated: generated.clone(),
            installed,
        }
    }

    pub fn of(&self, file: &Node, folder_name: &str) -> Origin<'t> {
        let path = self.tree.environment.relative(&file.path);
        let summary = self.tree.summary(file);
        if let Some(source) = self.source_named(folder_name) {
            if source.path == file.path {
                return Origin::Source;
            }
            let is_in_a_hosts_folder = path.starts_with('.');
            if is_in_a_hosts_folder || self.tree.summary(source).body_digest == summary.body_digest
            {
                return Origin::Generated(Some(source));
            }
        }
        let names_its_upstream = summary
            .frontmatter
            .value("metadata")
            .is_some_and(|metadata| UPSTREAM_KEYS.iter().any(|key| metadata.get(key).is_some()));
        let is_installed = names_its_upstream || self.installed.contains(&*file.path);
        if is_installed || summary.says_generated || self.generated.matches(path) {
            return Origin::Generated(None);
        }
        Origin::Authored
    }

    fn source_named(&self, name: &str) -> Option<&'t Node> {
        self.tree
            .join(self.rulesync_root?, &paths::join(name, SKILL_FILE))
    }
}

fn installed_in<'t>(tree: &'t Tree, site: &'t Node) -> Vec<&'t Node> {
    let Some(lock) = tree.join(site, LOCK_FILE) else {
        return Vec::new();
    };
    let lock = json::parse_with_comments(&tree.document(lock).text).unwrap_or_default();
    json::members(&lock["skills"])
        .flat_map(|(name, record)| installed_copies(tree, site, name, record))
        .collect()
}

/// The lock file has no paths, so this looks where the installer puts skills.
fn installed_copies<'t>(
    tree: &'t Tree,
    site: &'t Node,
    name: &str,
    record: &Value,
) -> Vec<&'t Node> {
    let host_folders = tree
        .entries(site)
        .iter()
        .filter(|entry| entry.name().starts_with('.'));
    let mut copies = Vec::new();
    for folder in host_folders.filter_map(|entry| tree.follow(entry).ok()) {
        copies.extend(copies_in(tree, folder, name));
    }
    if record["sourceType"] == "local" {
        // It came from this repository. Links have been followed, and one may have led out of a
        // host's folder to the original, which people do edit.
        copies.retain(|file| is_in_dot_folder(file, site));
    } else if copies.is_empty() {
        // A few hosts have no folder of their own, and use a plain `skills`.
        return copies_in(tree, site, name);
    }
    copies
}

/// In `folder/skills`, under the name as it is or as the installer makes it fit for a path.
fn copies_in<'t>(tree: &'t Tree, folder: &'t Node, name: &str) -> Vec<&'t Node> {
    let fit_for_path = name.to_lowercase().replace([' ', ':', '/'], "-");
    let files = [name, &fit_for_path].map(|name| format!("skills/{name}/{SKILL_FILE}"));
    files
        .iter()
        .filter_map(|file| tree.join(folder, file))
        .collect()
}

fn is_in_dot_folder(file: &Node, site: &Node) -> bool {
    paths::within(&file.path, &site.path).is_some_and(|path| path.starts_with('.'))
}
