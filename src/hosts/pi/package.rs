//! One pi package: the skills that its `package.json` gives, or else those in `skills`.

use serde_json::Value;

use super::filters::{self, Filters};
use super::find::at_path;
use crate::files::{Node, Tree};
use crate::hosts::manifest::Field;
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
        && manifest(tree, folder).is_some_and(|manifest| {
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
pub(super) fn skills<'t>(launch: &Launch<'t>, folder: &'t Node, choice: &Value) -> Vec<Entry> {
    let in_usual_place = || at_path(launch, &paths::join(&folder.path, "skills"), Scope::Plugin);
    let Some(declared) = manifest(launch.tree, folder).map(|manifest| manifest.field("pi")) else {
        return in_usual_place();
    };
    let list = declared.field("skills");
    if !list.is_null() && !is_list_of_paths(&list) {
        let refusal = list.refusal("must be a list of paths");
        launch.note(refusal.leading_to("pi ignores the skills that this package declares"));
    }
    let goes_by_manifest = match choice {
        Value::Object(filters) if filters.contains_key("skills") => {
            is_list_of_paths(&list) && list.get(0).is_some()
        }
        Value::Object(_) => is_list_of_paths(&list),
        _ => KINDS.iter().any(|kind| is_list_of_paths(&declared[kind])),
    };
    match goes_by_manifest {
        true if is_list_of_paths(&list) => listed(launch, folder, &list),
        true => Vec::new(),
        false => in_usual_place(),
    }
}

fn is_list_of_paths(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|items| items.iter().all(Value::is_string))
}

fn listed<'t>(launch: &Launch<'t>, folder: &'t Node, list: &Field<'t>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for path in list
        .items()
        .iter()
        .filter(|path| !path.text().starts_with(filters::SIGNS))
    {
        for place in places(launch, folder, path) {
            entries.extend(at_path(launch, &place, Scope::Plugin));
        }
    }
    let signed: Vec<_> = json::strings(list)
        .filter(|path| path.starts_with(filters::SIGNS))
        .collect();
    let filters = Filters::new(&folder.path, &signed);
    entries.retain(|entry| filters.verdict(&entry.path) != Some(false));
    entries
}

fn places<'t>(launch: &Launch<'t>, folder: &'t Node, path: &Field<'t>) -> Vec<String> {
    let written = paths::normalize(path.text());
    if written.contains(['*', '?']) {
        let mut found = Vec::new();
        expand(
            launch.tree,
            folder,
            &Vec::from_iter(written.split('/')),
            &mut found,
        );
        found.sort();
        return found;
    }
    // What lies in `node_modules` comes with the install.
    if let Err(Some(refusal)) = path.reach(launch.tree, folder)
        && !written.contains("node_modules")
    {
        Plugin::new("", folder).note_broken_path(launch, "skills", path, refusal);
    }
    vec![paths::normalize(&paths::join(&folder.path, &written))]
}

/// A glob goes through no link and no dot folder.
fn expand(tree: &Tree, node: &Node, parts: &[&str], found: &mut Vec<String>) {
    let Some((part, rest)) = parts.split_first() else {
        return found.push(node.path.to_string());
    };
    let visible = tree
        .entries(node)
        .iter()
        .filter(|entry| is_visible(entry.name()));
    if *part == "**" {
        expand(tree, node, rest, found);
        // Two of them in a row would walk the tree once for each folder in it.
        let deeper = if rest.contains(&"**") { rest } else { parts };
        visible.for_each(|entry| expand(tree, entry, deeper, found));
    } else if let Some(matcher) = filters::matcher(part) {
        let matching = visible.filter(|entry| matcher.is_match(entry.name()));
        matching.for_each(|entry| expand(tree, entry, rest, found));
    }
}
