//! A plugin's manifest as Codex reads it: the open Agent Plugins format, or else its own.

use std::sync::LazyLock;

use serde_json::Value;

use crate::files::{Kind, Node, Tree};
use crate::hosts::manifest::{COMMON_MANIFESTS, Field, PORTABLE_MANIFEST, Refusal, portable};
use crate::hosts::{Flaw, Plugin};
use crate::paths;
use crate::syntax::json;
use crate::syntax::schema::Schemas;

pub(super) static SCHEMAS: LazyLock<Schemas> =
    LazyLock::new(|| Schemas::new(include_str!("plugin.schemas.json")));

pub(super) const OWN_MANIFEST: &str = COMMON_MANIFESTS[0];

const ENTRY_KEYS: [&str; 3] = ["name", "source", "policy"];
/// It refuses a manifest that has one of these twice.
const KNOWN_KEYS: [&str; 10] = [
    "name",
    "version",
    "description",
    "keywords",
    "skills",
    "commands",
    "mcpServers",
    "apps",
    "hooks",
    "interface",
];

pub(super) struct Manifest<'t> {
    pub fields: Field<'t>,
    /// The plugin's.
    pub folder: &'t Node,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Portable,
    Own,
    /// An entry in a marketplace that says enough to stand in for a manifest.
    Entry,
}

impl<'t> Manifest<'t> {
    /// Whether the host takes it is for `accept` to say.
    pub fn read(tree: &'t Tree, plugin: &Plugin<'t>) -> Result<Option<Self>, Refusal> {
        let folder = plugin.folder;
        let says_enough = |offer: &Field| {
            json::members(offer)
                .any(|(key, value)| !ENTRY_KEYS.contains(&key.as_str()) && !value.is_null())
        };
        let (fields, form) = match (portable(tree, folder), first_manifest(tree, folder)) {
            (Some(fields), _) => (Some(fields), Form::Portable),
            (None, Some(path)) => (Field::read(tree, folder, path)?, Form::Own),
            (None, None) => (plugin.offer.clone().filter(says_enough), Form::Entry),
        };
        Ok(fields.map(|fields| Self {
            fields,
            folder,
            form,
        }))
    }

    pub fn accept(&self, tree: &'t Tree) -> Result<(), Refusal> {
        let (fields, folder) = (&self.fields, self.folder);

        if let Some(link) = tree
            .child(folder, PORTABLE_MANIFEST)
            .filter(|entry| entry.kind == Kind::Link)
        {
            return Err(refusal_of_link(link));
        }
        match self.form {
            Form::Own => return accept_own_format(tree, fields),
            Form::Entry => return fields.accept(SCHEMAS.breaches("manifest", fields)),
            Form::Portable => {}
        }
        fields.accept_only_without_bom()?;
        fields.accept(SCHEMAS.breaches("portable", fields))?;
        // What only Codex needs lies in the manifest's extension for it, or else in its own file.
        let extension = fields.field("extensions").field("com.openai");
        if extension.is_object() {
            return extension.accept(SCHEMAS.breaches("manifest", &extension));
        }
        Field::read(tree, folder, OWN_MANIFEST)?.map_or(Ok(()), |own| accept_own_format(tree, &own))
    }

    pub fn declared_name(&self) -> Option<&str> {
        declared_name(&self.fields)
    }

    /// The paths under `key` that it follows, as written. `None` if the value is not one for paths.
    pub fn paths(&self, key: &str) -> Option<Vec<Field<'t>>> {
        let written = self.fields.field(key);
        let items = written.items();
        let is_given = self.form != Form::Portable
            && !written.is_null()
            && items.iter().all(|item| item.is_string());
        is_given.then(|| {
            items
                .into_iter()
                .filter(|path| is_followed(path.text()))
                .collect()
        })
    }
}

/// Only that one is tried.
fn first_manifest(tree: &Tree, folder: &Node) -> Option<&'static str> {
    COMMON_MANIFESTS
        .into_iter()
        .find(|path| tree.join(folder, path).is_some())
}

pub(super) fn is_followed(path: &str) -> bool {
    path.strip_prefix("./").is_some_and(|inside| {
        !inside.is_empty()
            && !inside.starts_with('/')
            && !inside.split('/').any(|part| part == "..")
    })
}

fn declared_name(manifest: &Value) -> Option<&str> {
    manifest["name"]
        .as_str()
        .filter(|name| !name.trim().is_empty())
}

/// What a manifest in this folder puts before the names of all skills below it. It need not be one
/// that would load as a plugin.
pub(super) fn prefix(tree: &Tree, folder: &Node) -> Option<String> {
    let file = tree.join(folder, first_manifest(tree, folder)?)?;
    let manifest = json::parse(&tree.document(file).text).ok()?;
    let has_usable_name = manifest
        .as_object()?
        .get("name")
        .is_none_or(Value::is_string);
    let name = declared_name(&manifest).unwrap_or(tree.environment.name_of_folder(&folder.path));
    has_usable_name.then(|| name.to_owned())
}

fn accept_own_format(tree: &Tree, fields: &Field) -> Result<(), Refusal> {
    let folder = fields.folder();
    let path = first_manifest(tree, folder).unwrap_or_default();
    if fields.file().path != paths::join(&folder.path, path) {
        return Err(refusal_of_link(fields.file()));
    }
    fields.accept_only_without_bom()?;
    if let Some(key) = KNOWN_KEYS
        .into_iter()
        .find(|key| fields.spans().is_repeated(key))
    {
        return Err(fields.field(key).refusal("is there twice"));
    }
    fields.accept(SCHEMAS.breaches("manifest", fields))
}

/// For a path that the host does not follow.
pub(super) fn refusal_of_form(path: &Field) -> Refusal {
    let meant = Some(format!("./{}", path.text()))
        .filter(|meant| is_followed(meant) && !meant.starts_with("./."));
    path.broken_path("must start with `./` and name a folder below", meant)
}

fn refusal_of_link(file: &Node) -> Refusal {
    let refusal = Refusal::new(
        file,
        0..0,
        "its manifest is reached through a link",
        Flaw::default(),
    );
    refusal.help("put a copy of the manifest in the link's place")
}
