//! A plugin's commands: those in folders and files, and those that a map in its manifest names.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::components::{InRoot, follow, followed, in_plugin, without_repeats};
use super::manifest::Declared;
use crate::hosts::claude_code::{folders, read};
use crate::hosts::manifest::Field;
use crate::hosts::{Entry, Launch, Scope, collate};
use crate::paths;
use crate::skill::Document;
use crate::syntax::json;

const KEY: &str = "commands";

/// A command of the map.
struct Named<'t> {
    name: String,
    fields: Field<'t>,
    /// In full, if it is a path that the host follows.
    source: Option<String>,
}

pub(super) fn all<'t>(launch: &Launch<'t>, plugin: &Declared<'_, 't>) -> Vec<Entry> {
    let (own, offered) = (plugin.in_manifest(KEY), plugin.in_offer(KEY));
    let mut in_roots = Vec::new();
    if own.is_none() {
        let root = in_plugin(plugin, KEY);
        in_roots.push(InRoot {
            entries: in_folder(launch, &root),
            root,
            is_usual: true,
        });
    }
    let (mut roots, mut map) = declared(launch, plugin, own);
    let (offered_roots, mut offered_map) = declared(launch, plugin, offered);
    roots.extend(offered_roots);
    // An entry cannot hold a command's text, and its names replace the manifest's.
    offered_map.retain(|command| command.source.is_some());
    map.retain(|own| offered_map.iter().all(|offered| offered.name != own.name));
    map.extend(offered_map);
    let by_source: FxHashMap<_, _> = map
        .iter()
        .rev()
        .filter_map(|command| Some((command.source.as_ref()?, command)))
        .collect();
    for root in &roots {
        let entries = match launch.tree.file(root) {
            Some(_) => Vec::from_iter(in_file(launch, root, by_source.get(root).copied())),
            None => in_folder(launch, root),
        };
        in_roots.push(InRoot {
            root: root.clone(),
            is_usual: false,
            entries,
        });
    }
    let mut entries = without_repeats(in_roots);
    entries.extend(map.iter().filter_map(Named::written_in_place));
    entries
}

/// The paths that it gives, and its commands if it is a map.
fn declared<'t>(
    launch: &Launch<'t>,
    plugin: &Declared<'_, 't>,
    written: Option<Field<'t>>,
) -> (Vec<String>, Vec<Named<'t>>) {
    let Some(map) = written.as_ref().filter(|written| written.is_object()) else {
        return (followed(launch, plugin, KEY, written), Vec::new());
    };
    let mut commands = Vec::new();
    for name in names_in_order(map) {
        let (fields, path) = (map.field(name), map.field(name).field("source"));
        let source = path
            .as_str()
            .and_then(|_| follow(launch, plugin, KEY, &path));
        commands.push(Named {
            name: name.clone(),
            fields,
            source,
        });
    }
    (
        commands
            .iter()
            .filter_map(|command| command.source.clone())
            .collect(),
        commands,
    )
}

/// JavaScript puts keys that are numbers first.
fn names_in_order(map: &Value) -> Vec<&String> {
    let mut names: Vec<_> = json::members(map).map(|(name, _)| name).collect();
    names.sort_by_key(|name| name.parse().unwrap_or(u32::MAX));
    names
}

/// By path, but with each folder's files together, at the place of its first.
fn in_folder(launch: &Launch, root: &str) -> Vec<Entry> {
    let mut entries = folders::commands(launch, root, Scope::Plugin);
    collate(&mut entries, |entry| &entry.path);
    let mut places = FxHashMap::default();
    for (at, entry) in entries.iter().enumerate() {
        places
            .entry(paths::parent(&entry.path).to_owned())
            .or_insert(at);
    }
    entries.sort_by_key(|entry| places[paths::parent(&entry.path)]);
    entries
}

fn in_file(launch: &Launch, path: &str, named: Option<&Named>) -> Option<Entry> {
    let stem = paths::name(path).strip_suffix(".md")?;
    let mut entry = launch.entry_at(path, Scope::Plugin)?;
    entry.is_command = true;
    entry.rename(named.map_or(stem, |named| &named.name));
    if let Some(description) = named.and_then(Named::description) {
        let document = launch.tree.open_at(path)?;
        entry.take_reading(read::described_as(&document, Some(description)).into());
    }
    Some(entry)
}

impl Named<'_> {
    fn description(&self) -> Option<&str> {
        self.fields["description"]
            .as_str()
            .filter(|text| !text.is_empty())
    }

    fn written_in_place(&self) -> Option<Entry> {
        let content = self.fields["content"]
            .as_str()
            .filter(|text| !text.is_empty() && !self.name.is_empty())?;
        let reading =
            read::described_as(&Document::from_text(content.to_owned()), self.description());
        Some(Entry::declared_in(
            self.fields.file(),
            &self.name,
            Scope::Plugin,
            reading,
        ))
    }
}
