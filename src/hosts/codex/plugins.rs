//! Plugins as Codex reads them: their manifests, their installed versions, and the names that they
//! lend to skills.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::files::{Node, Tree};
use crate::hosts::{Plugin, launch};
use crate::paths;
use crate::syntax::json;

const OWN_MANIFEST: &str = ".codex-plugin/plugin.json";
/// Only the first that exists is tried.
const MANIFESTS: [&str; 3] = [
    OWN_MANIFEST,
    ".claude-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
];

pub(super) struct Manifest {
    pub name: String,
    /// The folders that hold its skills.
    pub roots: Vec<String>,
}

/// Codex can read another host's plugin, but only its own manifest shows that it is meant to.
pub(super) fn offered<'t>(tree: &'t Tree, folder: &'t Node) -> Option<Plugin<'t>> {
    tree.join(folder, OWN_MANIFEST)?;
    Some(Plugin {
        name: manifest(tree, folder)?.name,
        folder,
        offer: Value::Null,
    })
}

pub(super) fn manifest(tree: &Tree, folder: &Node) -> Option<Manifest> {
    let path = MANIFESTS
        .into_iter()
        .find(|path| tree.join(folder, path).is_some())?;
    let manifest = launch::manifest(tree, folder, path).filter(Value::is_object)?;
    let declared_name = manifest["name"]
        .as_str()
        .filter(|name| !name.trim().is_empty());
    let mut roots: Vec<_> = json::strings(&manifest["skills"])
        .filter(|path| path.starts_with("./") && !path.contains(".."))
        .collect();
    if roots.is_empty() {
        roots.push("skills");
    }
    Some(Manifest {
        name: declared_name
            .unwrap_or(tree.environment.name_of_folder(&folder.path))
            .to_owned(),
        roots: roots
            .into_iter()
            .map(|root| paths::normalize(&paths::join(&folder.path, root)))
            .collect(),
    })
}

/// `local`, else the highest version in the cache.
pub(super) fn installed_version<'t>(tree: &'t Tree, home: &str, key: &str) -> Option<&'t Node> {
    let (name, market) = key.rsplit_once('@')?;
    let versions = tree
        .entries(tree.get(&format!("{home}/plugins/cache/{market}/{name}"))?)
        .iter()
        .filter(|version| version.is_folder());
    versions.max_by_key(|version| {
        (
            version.name() == "local",
            semver::Version::parse(version.name()).ok(),
            version.name(),
        )
    })
}

/// By folder, the plugin name that the nearest manifest gives to everything below it.
#[derive(Default)]
pub(super) struct Prefixes(FxHashMap<String, Option<String>>);

impl Prefixes {
    pub fn of_folder(&mut self, tree: &Tree, folder: &str) -> Option<String> {
        if let Some(known) = self.0.get(folder) {
            return known.clone();
        }
        if folder.is_empty() {
            return None;
        }
        let prefix = match manifest(tree, tree.get(folder)?) {
            Some(manifest) => Some(manifest.name),
            None => self.of_folder(tree, paths::parent(folder)),
        };
        self.0.insert(folder.to_owned(), prefix.clone());
        prefix
    }
}
