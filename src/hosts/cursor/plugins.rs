//! Cursor's plugins and marketplaces, as its documentation describes them.

use super::Cursor;
use crate::files::{Node, Tree};
use crate::hosts::manifest::{Field, PORTABLE_MANIFEST, Refusal, portable};
use crate::hosts::walk::Walk;
use crate::hosts::{Entry, Launch, Offers, Plugin, Scope};
use crate::paths;
use crate::skill::SKILL_FILE;

const MANIFEST: &str = ".cursor-plugin/plugin.json";
const MARKETPLACE: &str = ".cursor-plugin/marketplace.json";

pub(super) fn offers<'t>(tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
    let mut offers = Offers::default();
    match Field::read(tree, folder, MARKETPLACE) {
        Ok(Some(market)) => add_entries(tree, &market, &mut offers),
        Ok(None) => {}
        Err(refusal) => offers.refuse_all(&Cursor, refusal),
    }
    let as_portable =
        || portable(tree, folder).and_then(|_| Plugin::standalone(tree, folder, PORTABLE_MANIFEST));
    offers.with_own(Plugin::standalone(tree, folder, MANIFEST).or_else(as_portable))
}

fn add_entries<'t>(tree: &'t Tree, market: &Field<'t>, offers: &mut Offers<'t>) {
    let root = market["metadata"]["pluginRoot"]
        .as_str()
        .and_then(|root| tree.join(market.folder(), root));
    for offer in market.field("plugins").items() {
        let source = offer.field("source");
        let path = if source.is_object() {
            source.field("path")
        } else {
            source
        };
        if !path.is_string() || path.text().contains("://") {
            continue;
        }
        // The documentation does not say whether a source may repeat the root.
        let from_root = root.and_then(|root| path.reach_folder(tree, root).ok());
        match from_root.map_or_else(|| path.reach_folder(tree, market.folder()), Ok) {
            Ok(folder) => offers.plugins.extend(Plugin::offered(&offer, folder)),
            Err(Some(refusal)) => offers.refuse(&Cursor, &offer, refusal),
            Err(None) => {}
        }
    }
}

pub(super) fn skills<'t>(launch: &Launch<'t>, plugin: &Plugin<'t>) -> Vec<Entry> {
    let (manifest, refusal) = match manifest(launch.tree, plugin) {
        Ok(manifest) => (manifest, None),
        Err(refusal) => (None, Some(refusal)),
    };
    let declared = manifest
        .iter()
        .chain(&plugin.offer)
        .find(|fields| fields.get("skills").is_some());
    let entries = match declared {
        Some(fields) => fields
            .field("skills")
            .items()
            .iter()
            .flat_map(|path| at_path(launch, plugin, path))
            .collect(),
        None => in_usual_place(launch, plugin),
    };
    let Some(refusal) = refusal else {
        return entries;
    };
    plugin.note_refusal(launch, refusal, &entries);
    Vec::new()
}

fn manifest<'t>(tree: &'t Tree, plugin: &Plugin<'t>) -> Result<Option<Field<'t>>, Refusal> {
    match Field::read(tree, plugin.folder, MANIFEST)? {
        Some(manifest) if !manifest["name"].is_string() && plugin.offer.is_none() => {
            Err(manifest.refusal("needs the key `name`"))
        }
        manifest => Ok(manifest),
    }
}

fn in_usual_place(launch: &Launch, plugin: &Plugin) -> Vec<Entry> {
    let usual = paths::join(&plugin.folder.path, "skills");
    if launch.tree.get(&usual).is_some() {
        return launch.search(&Walk::DEFAULT, &usual, Scope::Plugin);
    }
    Vec::from_iter(launch.entry_at(&paths::join(&plugin.folder.path, SKILL_FILE), Scope::Plugin))
}

/// What a glob means there is not documented, so the folder before it is searched.
fn at_path<'t>(launch: &Launch<'t>, plugin: &Plugin<'t>, path: &Field<'t>) -> Vec<Entry> {
    let reached = match path.text().split_once('*') {
        Some((before, _)) => launch
            .tree
            .join(plugin.folder, paths::parent(before))
            .ok_or(None),
        None if path.is_string() => path.reach(launch.tree, plugin.folder),
        None => Err(None),
    };
    match reached {
        Ok(folder) if folder.is_folder() => {
            return launch.search(&Walk::DEFAULT, &folder.path, Scope::Plugin);
        }
        Ok(file) => return Vec::from_iter(launch.entry_at(&file.path, Scope::Plugin)),
        Err(Some(refusal)) => plugin.note_broken_path(launch, "skills", path, refusal),
        Err(None) => {}
    }
    Vec::new()
}
