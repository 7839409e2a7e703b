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
    let offers = Offers::of_marketplace(&Cursor, tree, folder, MARKETPLACE, |market, offers| {
        for offer in market.field("plugins").items() {
            offers.add(&Cursor, &offer, folder_of(tree, &offer));
        }
        Ok(())
    });

    let as_portable =
        || portable(tree, folder).and_then(|_| Plugin::standalone(tree, folder, PORTABLE_MANIFEST));
    offers.with_own(Plugin::standalone(tree, folder, MANIFEST).or_else(as_portable))
}

/// The documentation does not say whether a source may repeat `pluginRoot`, so both are tried.
fn folder_of<'t>(tree: &'t Tree, offer: &Field<'t>) -> Result<Option<&'t Node>, Refusal> {
    let Some(path) = offer.local_source() else {
        return Ok(None);
    };
    let root = offer.top()["metadata"]["pluginRoot"]
        .as_str()
        .and_then(|root| tree.join(offer.folder(), root));
    path.reach_folder(root.unwrap_or(offer.folder()))
        .or_else(|_| path.reach_folder(offer.folder()))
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
    let manifest = Field::read(tree, plugin.folder, MANIFEST)?;
    if let Some(manifest) = manifest.as_ref().filter(|_| plugin.offer.is_none()) {
        manifest.accept_only_with(&["name"])?;
    }
    Ok(manifest)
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
        Some((before, _)) => Ok(launch.tree.join(plugin.folder, paths::parent(before))),
        None if path.is_string() => path.reach(plugin.folder),
        None => Ok(None),
    };
    match reached {
        Ok(Some(folder)) if folder.is_folder() => {
            launch.search(&Walk::DEFAULT, &folder.path, Scope::Plugin)
        }
        Ok(file) => {
            Vec::from_iter(file.and_then(|file| launch.entry_at(&file.path, Scope::Plugin)))
        }
        Err(refusal) => {
            plugin.note_broken_path(launch, "skills", path, refusal);
            Vec::new()
        }
    }
}
