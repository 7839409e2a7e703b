//! The subagents of a project and of a plugin, under the names that a call must give.

use std::sync::Arc;

use super::read;
use crate::files::{Kind, Node, Tree};
use crate::hosts::Subagent;
use crate::hosts::manifest::Field;
use crate::paths;
use crate::skill::{Document, Fault, FaultKind};

const LEVELS: usize = 4;

pub(super) fn find<'t>(
    tree: &'t Tree,
    folder: &'t Node,
    plugin: Option<&str>,
) -> Vec<Subagent<'t>> {
    let places = match plugin {
        Some(_) => places_in_plugin(tree, folder),
        None => Vec::from_iter(tree.join(folder, ".claude/agents")),
    };
    let mut found = Vec::new();
    for place in places {
        let entries = if place.is_folder() {
            tree.descendants(place, LEVELS, &|_| true)
        } else {
            vec![place]
        };
        for entry in entries
            .into_iter()
            .filter(|entry| entry.name().ends_with(".md"))
        {
            let subfolder =
                paths::within(paths::parent(&entry.path), &place.path).unwrap_or_default();
            let prefix = plugin.map(|plugin| {
                paths::join(plugin, subfolder)
                    .trim_end_matches('/')
                    .replace('/', ":")
            });
            let file = tree
                .follow(entry)
                .ok()
                .filter(|file| file.kind == Kind::File);
            found.extend(file.and_then(|file| subagent(tree, file, entry.name(), prefix)));
        }
    }
    found
}

fn places_in_plugin<'t>(tree: &'t Tree, folder: &'t Node) -> Vec<&'t Node> {
    let manifest = Field::read_json5(tree, folder, ".claude-plugin/plugin.json")
        .ok()
        .flatten();
    let Some(declared) = manifest
        .map(|fields| fields.field("agents"))
        .filter(|agents| !agents.is_null())
    else {
        return Vec::from_iter(tree.join(folder, "agents"));
    };
    declared
        .items()
        .iter()
        .filter_map(|path| tree.join(folder, path.as_str()?))
        .collect()
}

/// A plugin's subagent has a `prefix`, and loads whatever its frontmatter is.
fn subagent<'t>(
    tree: &'t Tree,
    file: &'t Node,
    file_name: &str,
    prefix: Option<String>,
) -> Option<Subagent<'t>> {
    let head = tree.summary(file).head().map(Arc::new);
    let document = head.or_else(|| tree.open(file))?;
    let reading = read::read(&document);
    let is_named = reading.name.as_ref().is_some_and(|name| !name.is_empty());
    let name = reading
        .name
        .as_deref()
        .filter(|_| is_named)
        .unwrap_or(file_name.trim_end_matches(".md"));
    let fault = reading
        .fault
        .clone()
        .filter(|fault| fault.kind == FaultKind::Frontmatter);
    let Some(prefix) = prefix else {
        let fault = fault.or_else(|| lacking_key(&document, is_named, !reading.from_body));
        let fault = fault.map(|fault| Fault {
            drops_skill: !is_named || reading.from_body,
            ..fault
        });
        return Some(Subagent {
            file,
            name: name.to_owned(),
            fault,
        });
    };
    Some(Subagent {
        file,
        name: format!("{prefix}:{name}"),
        fault,
    })
}

/// A page with neither key is a note beside the subagents.
fn lacking_key(document: &Document, is_named: bool, is_described: bool) -> Option<Fault> {
    let key = match (is_named, is_described) {
        (true, false) => "description",
        (false, true) => "name",
        _ => return None,
    };
    Some(Fault::frontmatter(
        format!("it has no `{key}`"),
        document.span_of(key),
    ))
}
