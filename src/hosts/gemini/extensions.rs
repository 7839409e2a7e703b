//! Extensions, which are Gemini CLI's plugins. Their skills get no prefix.

use serde_json::Value;

use super::{facts, find};
use crate::files::{Node, Tree};
use crate::hosts::launch::state_file;
use crate::hosts::manifest::{Field, Refusal};
use crate::hosts::{Entry, Launch, Offers, Plugin, Scope};
use crate::paths;
use crate::syntax::json;

pub(super) const MANIFEST: &str = "gemini-extension.json";

pub(super) fn offers<'t>(tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
    Offers::default().with_own(Plugin::standalone(tree, folder, MANIFEST))
}

/// The person's, by the names of their folders. A project's are not read.
pub(super) fn enabled<'t>(launch: &Launch<'t>) -> Vec<Plugin<'t>> {
    let tree = launch.tree;
    let Some(root) = facts::HOME
        .join(launch.environment(), "extensions")
        .and_then(|root| tree.get(&root))
    else {
        return Vec::new();
    };
    let state = |folder: &Node, name| state_file(tree, Some(paths::join(&folder.path, name)));
    let choices = state(root, "extension-enablement.json");
    let mut extensions = Vec::new();
    for folder in tree
        .entries(root)
        .iter()
        .filter_map(|entry| tree.follow(entry).ok())
    {
        let install = state(folder, ".gemini-extension-install.json");
        let linked = install["source"]
            .as_str()
            .filter(|_| install["type"] == "link");
        let folder = linked.map_or(Some(folder), |source| tree.join(launch.cwd, source));
        extensions.extend(folder.and_then(|folder| Plugin::standalone(tree, folder, MANIFEST)));
    }
    extensions.retain(|extension| is_on(&choices[&extension.name]["overrides"], &launch.cwd.path));
    extensions
}

/// The last rule that matches decides. A `!` turns it off, and a final `*` takes in subfolders.
fn is_on(rules: &Value, cwd: &str) -> bool {
    let matches = |rule: &&str| match rule.trim_start_matches('!').strip_suffix('*') {
        Some(above) => paths::within(cwd, &paths::normalize(above)).is_some(),
        None => paths::normalize(rule.trim_start_matches('!')) == cwd,
    };
    json::strings(rules)
        .filter(matches)
        .last()
        .is_none_or(|rule| !rule.starts_with('!'))
}

pub(super) fn skills<'t>(launch: &Launch<'t>, extension: &Plugin<'t>) -> Vec<Entry> {
    let folder = &extension.folder.path;
    let mut entries = find::in_root(launch, &paths::join(folder, "skills"), Scope::Plugin);
    if let Err(refusal) = accept(launch.tree, extension) {
        extension.note_refusal(launch, refusal, &entries);
        return Vec::new();
    }
    let as_seen = |path| launch.environment().as_host_sees(path);
    let variables = [
        ("${/}", "/"),
        ("${pathSeparator}", "/"),
        ("${extensionPath}", &as_seen(folder)),
        ("${workspacePath}", &as_seen(&launch.cwd.path)),
    ];
    for description in entries
        .iter_mut()
        .filter_map(|entry| entry.description.as_mut())
    {
        for (variable, value) in variables {
            *description = description.replace(variable, value).into();
        }
    }
    entries
}

fn accept<'t>(tree: &'t Tree, extension: &Plugin<'t>) -> Result<(), Refusal> {
    let Some(manifest) = Field::read(tree, extension.folder, MANIFEST)? else {
        return Ok(());
    };
    manifest.accept_only_without_bom()?;
    manifest.accept_only_with(&["name", "version"])?;

    let is_allowed = |character: char| character.is_ascii_alphanumeric() || character == '-';
    if !manifest["name"]
        .as_str()
        .is_some_and(|name| name.chars().all(is_allowed))
    {
        return Err(manifest
            .field("name")
            .refusal("must be letters, digits and hyphens"));
    }
    Ok(())
}
