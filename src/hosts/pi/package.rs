//! One pi package: the skills that its `package.json` gives, or else those in `skills`.

use serde_json::Value;

use super::filters::{self, Filters};
use super::find::at_path;
use crate::files::{MAX_FOLDER_DEPTH, Node, Tree, Unreached};
use crate::hosts::manifest::{Field, Refusal};
use crate::hosts::walk::is_visible;
use crate::hosts::{Entry, Launch, Offers, Plugin, Scope};
use crate::paths;
use crate::syntax::json;

pub(super) const MANIFEST: &str = "package.json";
const KINDS: [&str; 4] = ["extensions", "skills", "prompts", "themes"];

pub(super) fn offers<'t>(tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
    // Most such files have nothing to do with pi, and are not worth parsing.
    let mentions_pi = tree
        .join(folder, MANIFEST)
        .is_some_and(|file| tree.document(file).text.contains("\"pi"));
    let is_package = mentions_pi
        && Field::read_json5(tree, folder, MANIFEST)
            .ok()
            .flatten()
            .is_some_and(|manifest| {
                manifest["pi"].is_object()
                    || json::strings(&manifest["keywords"]).any(|word| word == "pi-package")
            });
    Offers::default().with_own(
        is_package
            .then(|| Plugin::standalone(tree, folder, MANIFEST))
            .flatten(),
    )
}

pub(super) fn manifest<'t>(tree: &'t Tree, folder: &'t Node) -> Option<Field<'t>> {
    Field::read(tree, folder, MANIFEST).ok()?
}

/// `choice` is the package's entry in the settings: a source alone, or an object with filters.
pub(super) fn skills<'t>(launch: &Launch<'t>, package: &Plugin<'t>, choice: &Value) -> Vec<Entry> {
    let in_usual_place = || {
        at_path(
            launch,
            &paths::join(&package.folder.path, "skills"),
            Scope::Plugin,
        )
    };
    let note =
        |refusal: Refusal| launch.note(refusal.leading_to("pi ignores what this package declares"));
    let Ok(Some(manifest)) = Field::read(launch.tree, package.folder, MANIFEST).map_err(note)
    else {
        return in_usual_place();
    };
    let declared = manifest.field("pi");
    let list = declared.field("skills");
    if !list.is_null() && !is_list_of_paths(&list) {
        note(list.refusal_as_list());
    }

    let goes_by_manifest = match choice {
        Value::Object(filters) if filters.contains_key("skills") => {
            is_list_of_paths(&list) && list.get(0).is_some()
        }
        Value::Object(_) => is_list_of_paths(&list),
        _ => KINDS.iter().any(|kind| is_list_of_paths(&declared[kind])),
    };
    match goes_by_manifest {
        true if is_list_of_paths(&list) => listed(launch, package, &list),
        true => Vec::new(),
        false => in_usual_place(),
    }
}

fn is_list_of_paths(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|items| items.iter().all(Value::is_string))
}

fn listed<'t>(launch: &Launch<'t>, package: &Plugin<'t>, list: &Field<'t>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for path in list
        .items()
        .iter()
        .filter(|path| !path.text().starts_with(filters::SIGNS))
    {
        for place in places(launch, package, path) {
            entries.extend(at_path(launch, &place, Scope::Plugin));
        }
    }
    let signed: Vec<_> = json::strings(list)
        .filter(|path| path.starts_with(filters::SIGNS))
        .collect();
    let filters = Filters::new(&package.folder.path, &signed);
    entries.retain(|entry| filters.verdict(&entry.path) != Some(false));
    entries
}

fn places<'t>(launch: &Launch<'t>, package: &Plugin<'t>, path: &Field<'t>) -> Vec<String> {
    let written = paths::normalize(path.text());
    let parts: Vec<_> = written.split('/').collect();
    let plain = parts
        .iter()
        .take_while(|part| !part.contains(['*', '?']))
        .count();
    let start = paths::normalize(&paths::join(
        &package.folder.path,
        &parts[..plain].join("/"),
    ));
    // What lies in `node_modules` comes with the install, and a build writes what git ignores.
    let may_come_later =
        written.contains("node_modules") || launch.tree.would_ignore(&paths::join(&start, "*"));
    if !may_come_later
        && launch
            .tree
            .reach(package.folder, &start)
            .is_err_and(|why| why == Unreached::Missing)
    {
        package.note_broken_path(
            launch,
            "skills",
            path,
            path.broken_path("leads nowhere", None),
        );
    }
    match launch.tree.get(&start) {
        Some(folder) if plain < parts.len() => matches_below(launch.tree, folder, &parts[plain..]),
        _ => vec![start],
    }
}

/// A glob goes through no link and no dot folder.
fn matches_below(tree: &Tree, folder: &Node, parts: &[&str]) -> Vec<String> {
    let Some(glob) = filters::matcher(&parts.join("/")) else {
        return Vec::new();
    };
    let levels = if parts.contains(&"**") {
        MAX_FOLDER_DEPTH
    } else {
        parts.len()
    };
    let below = tree
        .descendants(folder, levels, &is_visible)
        .into_iter()
        .filter(|node| is_visible(node.name()));
    let matching = below.filter(|node| {
        paths::within(&node.path, &folder.path).is_some_and(|path| glob.is_match(path))
    });
    let mut found: Vec<_> = matching.map(|node| node.path.to_string()).collect();
    found.sort();
    found
}
