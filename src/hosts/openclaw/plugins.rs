//! OpenClaw's plugins, and the other hosts' plugins that it takes too. Their skills get no prefix.

use super::config::Config;
use super::facts;
use super::find::Root;
use crate::files::{Node, Tree};
use crate::hosts::manifest::{COMMON_MANIFESTS, Field, Refusal};
use crate::hosts::{Launch, Offers, Plugin, Scope};
use crate::paths;

pub(super) const MANIFEST: &str = "openclaw.plugin.json";
pub(super) fn offers<'t>(tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
    Offers::default().with_own(own_kind(tree, folder))
}

fn own_kind<'t>(tree: &'t Tree, folder: &'t Node) -> Option<Plugin<'t>> {
    let mut plugin = Plugin::standalone(tree, folder, MANIFEST)?;
    let manifest = Field::read_json5(tree, folder, MANIFEST).ok().flatten();
    let id = manifest
        .as_ref()
        .and_then(|manifest| manifest["id"].as_str());
    plugin.name = id.map_or(plugin.name, str::to_owned);
    Some(plugin)
}

/// The person's are on unless turned off, and the workspace's the other way round.
pub(super) fn enabled<'t>(launch: &Launch<'t>, config: &Config) -> Vec<Plugin<'t>> {
    let tree = launch.tree;
    let personal = facts::HOME
        .join(launch.environment(), "extensions")
        .map(|root| (root, true));
    let mut plugins = Vec::new();
    for (root, by_default) in personal
        .into_iter()
        .chain([(paths::join(&launch.cwd.path, ".openclaw/extensions"), false)])
    {
        let entries = tree.get(&root).map_or(&[][..], |root| tree.entries(root));
        for folder in entries.iter().filter_map(|entry| tree.follow(entry).ok()) {
            let other_kind = || {
                COMMON_MANIFESTS
                    .iter()
                    .find_map(|manifest| Plugin::standalone(tree, folder, manifest))
            };
            let plugin = own_kind(tree, folder).or_else(other_kind);
            plugins.extend(
                plugin.filter(|plugin| config.wants_plugin(&plugin.name).unwrap_or(by_default)),
            );
        }
    }
    plugins
}

/// Its own kind of plugin has only the skills that it declares.
pub(super) fn roots<'t>(launch: &Launch<'t>, plugin: &Plugin<'t>) -> Vec<Root> {
    let root = |path: &str| Root::new(&plugin.folder.path, path, Scope::Plugin);
    let manifest = match accepted(launch.tree, plugin) {
        Ok(Some(manifest)) => manifest,
        Ok(None) => return vec![root("skills")],
        Err(refusal) => {
            plugin.note_refusal(launch, refusal, &plugin.usual_skills(launch));
            return Vec::new();
        }
    };
    let (declared, mut roots) = (manifest.field("skills"), Vec::new());
    if declared.is_string() {
        launch.note(
            declared
                .refusal_as_list()
                .leading_to("OpenClaw loads no skills from this plugin"),
        );
        return roots;
    }
    for path in declared.items().iter().filter(|path| path.is_string()) {
        match path.reach_folder(plugin.folder) {
            Ok(folder) => roots.extend(folder.map(|_| root(path.text()))),
            Err(refusal) => plugin.note_broken_path(launch, "skills", path, refusal),
        }
    }
    roots
}

fn accepted<'t>(tree: &'t Tree, plugin: &Plugin<'t>) -> Result<Option<Field<'t>>, Refusal> {
    let manifest = Field::read_json5(tree, plugin.folder, MANIFEST)?;
    if let Some(manifest) = &manifest {
        manifest.accept_only_with(&["id", "configSchema"])?;
    }
    Ok(manifest)
}
