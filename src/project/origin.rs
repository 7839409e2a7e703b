//! Who writes a skill's file: its authors, a generator, or an installer.

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::config::Globs;
use crate::files::{Node, Tree};
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::syntax::json;

/// Where rulesync keeps the files from which it writes each host's.
const RULESYNC_ROOT: &str = ".rulesync/skills";
/// Where `npx skills add` pins what it has installed.
const LOCK_FILE: &str = "skills-lock.json";

#[derive(Clone, Copy)]
pub enum Origin<'t> {
    Authored,
    /// Another tool writes it, from this file if that is in the repository.
    Generated(Option<&'t Node>),
    /// It is never installed itself; other files are generated from it.
    Source,
    /// An installed plugin, which an update replaces.
    PluginCache,
}

pub(super) struct Origins<'t> {
    tree: &'t Tree,
    sources: Option<&'t Node>,
    pub generated: Globs,
    /// The real paths of the skills that a lock file pins.
    vendored: FxHashSet<&'t str>,
}

impl Origin<'_> {
    pub fn is_edited_here(self) -> bool {
        matches!(self, Self::Authored | Self::Source)
    }
}

impl<'t> Origins<'t> {
    /// `sites` are the folders that may hold a lock file.
    pub fn new(tree: &'t Tree, sites: &[&'t Node], generated: &Globs) -> Self {
        let vendored = sites
            .iter()
            .flat_map(|site| pinned_in(tree, site))
            .map(|file| &*file.path)
            .collect();
        Self {
            tree,
            sources: tree.get(RULESYNC_ROOT),
            generated: generated.clone(),
            vendored,
        }
    }

    pub fn of(&self, file: &Node, name: &str) -> Origin<'t> {
        let path = self.tree.environment.relative(&file.path);
        let summary = self.tree.summary(file);
        if let Some(source) = self.source_named(name) {
            if source.path == file.path {
                return Origin::Source;
            }
            let is_in_a_hosts_folder = path.starts_with('.');
            if is_in_a_hosts_folder || self.tree.summary(source).body_digest == summary.body_digest
            {
                return Origin::Generated(Some(source));
            }
        }
        // An installer may note in the skill where it came from.
        let names_its_home = summary
            .frontmatter
            .value("metadata")
            .is_some_and(|metadata| metadata.get("github-repo").is_some());
        let is_installed = names_its_home || self.vendored.contains(&*file.path);
        if is_installed || summary.says_generated || self.generated.matches(path) {
            return Origin::Generated(None);
        }
        Origin::Authored
    }

    fn source_named(&self, name: &str) -> Option<&'t Node> {
        self.tree
            .join(self.sources?, &paths::join(name, SKILL_FILE))
    }
}

fn pinned_in<'t>(tree: &'t Tree, site: &'t Node) -> Vec<&'t Node> {
    let Some(lock) = tree.join(site, LOCK_FILE) else {
        return Vec::new();
    };
    let lock = json::parse_with_comments(&tree.document(lock).text).unwrap_or_default();
    json::members(&lock["skills"])
        .flat_map(|(name, pin)| installed_copies(tree, site, name, pin))
        .collect()
}

/// The installer puts a skill into the `skills` folder of each host, and for a few hosts into the
/// project's own.
fn installed_copies<'t>(tree: &'t Tree, site: &'t Node, name: &str, pin: &Value) -> Vec<&'t Node> {
    let folder_names = [
        name.to_owned(),
        name.to_lowercase().replace([' ', ':', '/'], "-"),
    ];
    let copies_in = |home: &'t Node| {
        folder_names
            .iter()
            .filter_map(move |name| tree.join(home, &format!("skills/{name}/{SKILL_FILE}")))
    };
    let homes = tree
        .entries(site)
        .iter()
        .filter(|entry| entry.name().starts_with('.'));
    let mut copies: Vec<_> = homes
        .filter_map(|home| tree.follow(home).ok())
        .flat_map(copies_in)
        .collect();
    if pin["sourceType"] == "local" {
        // It was installed from this repository, and a link may lead back to the original.
        let is_in_dot_folder = |file: &&Node| {
            paths::within(&file.path, &site.path).is_some_and(|path| path.starts_with('.'))
        };
        copies.retain(is_in_dot_folder);
    } else if copies.is_empty() {
        copies.extend(copies_in(site));
    }
    copies
}
