//! A plugin's manifest together with its entry in a marketplace, and whether the host takes them.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{SCHEMAS, marketplace};
use crate::files::{MAX_FOLDER_DEPTH, Tree};
use crate::hosts::Plugin;
use crate::hosts::claude_code::{columns, hooks};
use crate::hosts::manifest::{Field, Refusal};
use crate::paths;
use crate::syntax::json;
use crate::syntax::schema::Breach;
use crate::text::utf16_len;

pub(super) const MANIFEST: &str = ".claude-plugin/plugin.json";
const HOOKS_FILE: &str = "hooks/hooks.json";
/// With `strict: false`, an entry may have none of these if the plugin has a manifest.
const COMPONENTS: [&[&str]; 7] = [
    &["commands"],
    &["agents"],
    &["skills"],
    &["hooks"],
    &["outputStyles"],
    &["themes"],
    &["experimental", "themes"],
];
const LONGEST_CHOICE: usize = 64;

/// What is declared of a plugin.
pub(super) struct Declared<'p, 't> {
    pub plugin: &'p Plugin<'t>,
    pub manifest: Option<Field<'t>>,
    pub refusal: Option<Refusal>,
}

impl<'p, 't> Declared<'p, 't> {
    pub fn of(tree: &'t Tree, plugin: &'p Plugin<'t>) -> Self {
        let (manifest, unread) = match Field::read(tree, plugin.folder, MANIFEST) {
            Ok(manifest) => (manifest, None),
            Err(refusal) => (None, Some(refusal)),
        };

        Self {
            refusal: unread.or_else(|| accept(tree, plugin, manifest.as_ref()).err()),

            plugin,
            manifest,
        }
    }

    pub fn is_refused(&self) -> bool {
        self.refusal.is_some() || self.plugin.is_out_of_reach
    }

    /// An install also checks a `plugin.json` at the top of a plugin that has no manifest, though
    /// nothing is then taken from that file.
    pub fn accept_stray_manifest(&self, tree: &'t Tree) -> Result<(), Refusal> {
        if self.manifest.is_some() {
            return Ok(());
        }
        let stray = Field::read(tree, self.plugin.folder, paths::name(MANIFEST))?;
        stray.map_or(Ok(()), |stray| accept_manifest(tree, &stray))
    }

    /// What its skills' names start with.
    pub fn prefix(&self) -> &str {
        let declared = self
            .manifest
            .as_ref()
            .and_then(|manifest| manifest["name"].as_str());
        declared.unwrap_or(&self.plugin.name)
    }

    /// The manifest. Where there is none, the entry stands for it.
    pub fn authority(&self) -> Option<&Field<'t>> {
        self.manifest.as_ref().or(self.plugin.offer.as_ref())
    }

    pub fn in_manifest(&self, key: &str) -> Option<Field<'t>> {
        field_of(self.manifest.as_ref()?, key)
    }

    pub fn in_offer(&self, key: &str) -> Option<Field<'t>> {
        field_of(self.plugin.offer.as_ref()?, key)
    }
}

fn field_of<'t>(object: &Field<'t>, key: &str) -> Option<Field<'t>> {
    object.get(key).map(|_| object.field(key))
}

fn accept<'t>(
    tree: &'t Tree,
    plugin: &Plugin<'t>,
    manifest: Option<&Field<'t>>,
) -> Result<(), Refusal> {
    if let Some(offer) = &plugin.offer {
        marketplace::accept_entry(offer)?;
    }
    let mut hooks_files = vec![HOOKS_FILE.to_owned()];
    if let Some(manifest) = manifest {
        accept_manifest(tree, manifest)?;
        plugin
            .offer
            .as_ref()
            .map_or(Ok(()), accept_beside_manifest)?;
        for hooks in manifest.field("hooks").items() {
            hooks.accept(hooks::breaches(&hooks))?;
            hooks_files.extend(hooks.as_str().map(str::to_owned));
        }
    }
    // A file of hooks that is not JSON at all is passed over, as is one with a byte order mark.
    let readable = |path: &String| Field::read(tree, plugin.folder, path).ok().flatten();
    let mut files = hooks_files
        .iter()
        .filter_map(readable)
        .filter(|file| file.accept_only_without_bom().is_ok());
    files.try_for_each(|file| file.accept(hooks::breaches_of_file(&file)))
}

fn accept_manifest(tree: &Tree, manifest: &Field) -> Result<(), Refusal> {
    let mut breaches = breaches("manifest", manifest);
    let is_of_agents = |breach: &Breach| breach.keys.first().is_some_and(|key| key == "agents");
    if let Some(at) = breaches.iter().position(is_of_agents)
        && let Some(files) = agent_files(tree, manifest)
    {
        let demand = breaches[at].demand.clone();
        breaches.retain(|breach| !is_of_agents(breach));
        breaches.insert(
            at,
            Breach {
                meant: Some(files),
                is_about_a_path: true,
                ..Breach::new(&["agents"], demand)
            },
        );
    }
    manifest.accept(breaches)?;
    let name = manifest.field("name");
    let is_forbidden = |character: char| {
        character.is_whitespace()
            || columns::is_blank(character)
            || matches!(character, '<' | '>' | '\u{200d}' | '\u{fe0f}')
    };
    if name.text().contains(is_forbidden) {
        return Err(name.refusal("must have no space, invisible character, `<` or `>`"));
    }
    Ok(())
}

/// What `agents` means where it names folders: the files in them. `None` if a path leads nowhere.
fn agent_files(tree: &Tree, manifest: &Field) -> Option<Value> {
    let mut files = Vec::new();
    for path in json::strings(&manifest["agents"]) {
        let node = tree.join(manifest.folder(), path)?;
        let pages = if node.is_folder() {
            tree.descendants(node, MAX_FOLDER_DEPTH, &|_| true)
        } else {
            vec![node]
        };
        for page in pages
            .iter()
            .filter(|page| page.name().ends_with(".md") && page.name() != "README.md")
        {
            files.push(format!(
                "./{}",
                paths::within(&page.path, &manifest.folder().path)?
            ));
        }
    }
    (!files.is_empty()).then(|| files.into())
}

fn accept_beside_manifest(offer: &Field) -> Result<(), Refusal> {
    let component = COMPONENTS
        .iter()
        .find(|keys| json::at(offer, keys).is_some());
    let Some(keys) = component.filter(|_| offer["strict"] == false) else {
        return Ok(());
    };
    let demand = format!(
        "is false, so `{}` conflicts with the plugin's own plugin.json",
        keys.join(".")
    );
    Err(offer
        .field("strict")
        .refusal(demand)
        .help("remove `strict`, or move the components to plugin.json"))
}

/// Those of the schema of this name, and of what a schema cannot say.
pub(super) fn breaches(schema: &str, fields: &Value) -> Vec<Breach> {
    let mut breaches = SCHEMAS.breaches(schema, fields);
    for (name, command) in
        json::members(&fields["commands"]).filter(|(_, command)| command.is_object())
    {
        let has = |key: &str| command[key].as_str().is_some_and(|text| !text.is_empty());
        if has("source") == has("content") {
            breaches.push(Breach::new(
                &["commands", name],
                "needs either `source` or `content`",
            ));
        }
    }
    for (name, option) in json::members(&fields["userConfig"]) {
        breaches.extend(
            demand_of_choices(option)
                .map(|demand| Breach::new(&["userConfig", name, "options"], demand)),
        );
    }
    for keys in [&["monitors"][..], &["experimental", "monitors"]] {
        let monitors = json::at(fields, keys).into_iter().flat_map(json::items);
        if has_repeats(monitors.filter_map(|monitor| monitor["name"].as_str().map(str::to_owned))) {
            breaches.push(Breach::new(keys, "has two monitors of one name"));
        }
    }
    breaches
}

fn demand_of_choices(option: &Value) -> Option<&'static str> {
    let choices: Vec<_> = json::strings(option.get("options")?).collect();
    let is_plain = |choice: &&str| {
        (1..=LONGEST_CHOICE).contains(&utf16_len(choice)) && choice.trim() == *choice
    };
    let has_a_start = match option.get("default") {
        Some(default) => choices.iter().any(|choice| default == choice),
        None => option["required"] == true,
    };
    if option["type"] != "string" || option["multiple"] == true || option["sensitive"] == true {
        return Some("is only for one string that is not sensitive");
    }
    if !choices.iter().all(is_plain)
        || has_repeats(choices.iter().map(|choice| choice.to_lowercase()))
    {
        return Some("must be distinct labels of 1 to 64 characters");
    }
    (!has_a_start).then_some("needs a `default` among them, or `required: true`")
}

fn has_repeats(mut names: impl Iterator<Item = String>) -> bool {
    let mut seen = FxHashSet::default();
    names.any(|name| !seen.insert(name))
}
