//! When Codex installs a plugin, it turns each plain command into a skill. Those take room too.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::facts;
use super::manifest::Manifest;
use crate::files::{Kind, Node};
use crate::hosts::{Entry, Launch, Scope, frontmatter};
use crate::paths;
use crate::skill::{Document, Reading};
use crate::syntax::yaml;
use crate::text::collapse_spaces;

/// Where it writes them, from the plugin's folder.
pub(super) const FOLDER: &str = ".codex-plugin/migrated-command-skills";
/// What such a skill's file holds beside the command's name, description and text.
const FRAME: usize = 134;
const MAX_BYTES: usize = 4000;

#[derive(Deserialize)]
struct Fields {
    description: String,
}

/// Commands that would get one name are all left out.
pub(super) fn commands<'t>(launch: &Launch<'t>, manifest: &Manifest<'t>) -> Vec<Entry> {
    let (tree, folder) = (launch.tree, manifest.folder);
    let roots = match manifest.fields.get("commands") {
        None => vec!["commands".to_owned()],
        Some(_) => manifest
            .paths("commands")
            .iter()
            .flatten()
            .map(|path| path.text().to_owned())
            .collect(),
    };
    let mut by_name = FxHashMap::<_, Vec<Entry>>::default();
    for root in roots.iter().filter_map(|root| tree.join(folder, root)) {
        let base = if root.is_folder() {
            &root.path
        } else {
            paths::parent(&root.path)
        };
        for file in pages(launch, root) {
            let Some(entry) =
                paths::within(&file.path, base).and_then(|path| migrated(launch, file, path))
            else {
                continue;
            };
            let namesakes = by_name.entry(entry.name.clone()).or_default();
            if namesakes
                .first()
                .is_none_or(|first| first.path != entry.path)
            {
                namesakes.push(entry);
            }
        }
    }
    by_name
        .into_values()
        .filter(|namesakes| namesakes.len() == 1)
        .flatten()
        .collect()
}

fn pages<'t>(launch: &Launch<'t>, node: &'t Node) -> Vec<&'t Node> {
    match node.kind {
        Kind::File => vec![node],
        _ => launch
            .tree
            .entries(node)
            .iter()
            .flat_map(|entry| pages(launch, entry))
            .collect(),
    }
}

/// `path` counts from the folder of commands.
fn migrated(launch: &Launch, file: &Node, path: &str) -> Option<Entry> {
    let command = path
        .strip_suffix(".md")
        .filter(|stem| paths::name(stem) != "README")?;
    let lower = format!("source-command-{command}").to_ascii_lowercase();
    let words: Vec<_> = lower
        .split(|sign: char| !sign.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join("-");
    let document = launch.tree.open(file)?;
    let (description, template) = parts(&document)?;
    let bytes = FRAME + 2 * name.len() + command.len() + description.len() + template.len();
    if name.len() > facts::MAX_NAME || bytes > MAX_BYTES || needs_filling_in(template) {
        return None;
    }
    let reading = Reading {
        description: Some(collapse_spaces(&description).into()),
        ..Reading::default()
    };
    Some(Entry::declared_in(file, &name, Scope::Plugin, reading))
}

fn parts(document: &Document) -> Option<(String, &str)> {
    let is_fence = |line: &str| line == "---";
    let block = frontmatter::between(&document.text, is_fence, is_fence)?;
    // The other parser has no limit on aliases.
    document.yaml(block.yaml.clone()).as_ref().as_ref().ok()?;
    let Fields { description } = yaml::deserialize(&document.text[block.yaml]).ok()?;
    (!description.trim().is_empty())
        .then(|| (description, document.text[block.body_start..].trim()))
}

fn needs_filling_in(template: &str) -> bool {
    let has_numbered = template
        .split('$')
        .skip(1)
        .any(|after| after.starts_with(|first: char| first.is_ascii_digit()));
    has_numbered
        || ["$ARGUMENTS", "!`", "! `"]
            .iter()
            .any(|sign| template.contains(sign))
        || (template.contains("{{") && template.contains("}}"))
        || template
            .split_whitespace()
            .any(|word| word.len() > 1 && word.starts_with('@'))
}
