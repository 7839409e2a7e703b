//! Plugins in Codex's listing: the roots that they add, their installed versions, and the names
//! that they lend to skills.

use rustc_hash::FxHashMap;

use super::manifest::{self, Form, Manifest};
use super::{marketplace, migration};
use crate::files::{Node, Tree};
use crate::hosts::manifest::{Field, Refusal};

use crate::hosts::{Entry, Launch, Plugin};
use crate::paths;

/// One folder of a plugin's skills.
pub(super) struct PluginRoot {
    pub path: String,
    pub prefix: String,
    pub kind: RootKind,
    /// Where an install will copy it, from the host's home. `None` if it lies there already.
    pub destination: Option<String>,
}

pub(super) enum RootKind {
    Searched,
    /// Only the folders right below it count, and no link may leave this plugin's folder.
    Portable(String),
    /// What an install would make of the plugin's commands.
    Migrated(Vec<Entry>),
    /// It stands for the install's loose skills.
    Collection,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// It lies in the host's cache.
    Installed,
    /// An install has yet to copy it there.
    Offered,
}

/// None if the host refuses the plugin, which is then noted.
pub(super) fn roots<'t>(launch: &Launch<'t>, plugin: &Plugin<'t>, stage: Stage) -> Vec<PluginRoot> {
    let refusal = match accepted(launch, plugin, stage) {
        Ok(Some(manifest)) if !plugin.is_out_of_reach => {
            return roots_by(launch, plugin, &manifest, stage);
        }
        Ok(_) => return Vec::new(),
        Err(refusal) => refusal,
    };
    plugin.note_refusal(launch, refusal, &plugin.usual_skills(launch));

    Vec::new()
}

fn accepted<'t>(
    launch: &Launch<'t>,
    plugin: &Plugin<'t>,
    stage: Stage,
) -> Result<Option<Manifest<'t>>, Refusal> {
    let manifest = Manifest::read(launch.tree, plugin)?;
    if let Some(manifest) = &manifest {
        manifest.accept(launch.tree)?;
    }
    if stage == Stage::Offered {
        marketplace::accept_install(plugin, manifest.as_ref())?;
    }
    Ok(manifest)
}

fn roots_by<'t>(
    launch: &Launch<'t>,
    plugin: &Plugin,
    manifest: &Manifest<'t>,
    stage: Stage,
) -> Vec<PluginRoot> {
    let folder = &*manifest.folder.path;
    // An install puts it in a folder that is named for its version.
    let installed_as = match stage {
        Stage::Offered => manifest.fields["version"].as_str().unwrap_or("local"),
        Stage::Installed => paths::name(folder),
    };
    let prefix = manifest.declared_name().unwrap_or(installed_as);
    let market = plugin.marketplace().unwrap_or("local".into());
    let in_cache = format!("plugins/cache/{market}/{}/{installed_as}", plugin.name);
    let root = |path: &str, kind| PluginRoot {
        path: paths::normalize(&paths::join(folder, path)),
        destination: (stage == Stage::Offered)
            .then(|| paths::normalize(&paths::join(&in_cache, path))),
        prefix: prefix.to_owned(),
        kind,
    };
    if manifest.form == Form::Portable {
        return vec![root("skills", RootKind::Portable(folder.to_owned()))];
    }
    let declared = manifest.paths("skills").unwrap_or_default();
    note_broken_paths(launch, plugin, manifest, &declared);
    let mut roots: Vec<_> = declared
        .iter()
        .map(|path| root(path.text(), RootKind::Searched))
        .collect();
    if roots.is_empty() {
        roots.push(root("skills", RootKind::Searched));
    }
    roots.push(match stage {
        Stage::Offered => root(
            migration::FOLDER,
            RootKind::Migrated(launch.as_supposed(migration::commands(launch, manifest))),
        ),
        Stage::Installed => root(migration::FOLDER, RootKind::Searched),
    });
    roots
}

fn note_broken_paths<'t>(
    launch: &Launch<'t>,
    plugin: &Plugin,
    manifest: &Manifest<'t>,
    followed: &[Field<'t>],
) {
    let is_usual = |path: &Field| followed.is_empty() && paths::normalize(path.text()) == "skills";
    for path in manifest
        .fields
        .field("skills")
        .items()
        .iter()
        .filter(|path| path.is_string())
    {
        let refusal = match path.reach_folder(manifest.folder) {
            Err(refusal) => refusal,
            _ if manifest::is_followed(path.text()) || is_usual(path) => continue,
            _ => manifest::refusal_of_form(path),
        };

        plugin.note_broken_path(launch, "skills", path, refusal);
    }
}

/// `local`, else the highest version in the cache.
pub(super) fn installed<'t>(tree: &'t Tree, home: &str, key: &str) -> Option<Plugin<'t>> {
    let (name, market) = key.rsplit_once('@')?;
    let versions = tree
        .entries(tree.get(&format!("{home}/plugins/cache/{market}/{name}"))?)
        .iter()
        .filter(|version| version.is_folder());
    let rank = |version: &&'t Node| {
        (
            version.name() == "local",
            semver::Version::parse(version.name()).ok(),
            version.name(),
        )
    };
    Some(Plugin::new(name, versions.max_by_key(rank)?))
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
        let own = manifest::prefix(tree, tree.get(folder)?);
        let prefix = own.or_else(|| self.of_folder(tree, paths::parent(folder)));
        self.0.insert(folder.to_owned(), prefix.clone());
        prefix
    }
}
