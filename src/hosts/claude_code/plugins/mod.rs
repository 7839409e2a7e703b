//! Plugins: which are enabled, where they lie, and the skills that their manifests give.

use serde_json::Value;

use super::settings::Settings;
use super::{facts, folders};
use crate::files::{Node, Tree};
use crate::hosts::launch::{manifest, state_file};
use crate::hosts::listing::drop_repeated_files;
use crate::hosts::walk::Found;
use crate::hosts::{Entry, Launch, Plugin, Problem, ProblemKind, Reason, Scope, State, collate};
use crate::paths::{self, RealPath};
use crate::skill::SKILL_FILE;
use crate::syntax::SyntaxError;
use crate::syntax::json::{self, KeySpans};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// The plugins that `folder` offers: its marketplace's local ones, and itself if it has a manifest.
pub(super) fn offered<'t>(tree: &'t Tree, folder: &'t Node) -> Vec<Plugin<'t>> {
    let market = manifest(tree, folder, MARKETPLACE).unwrap_or_default();
    let mut plugins: Vec<_> = offers(&market)
        .filter_map(|offer| local(tree, folder, &market, offer))
        .collect();
    if !plugins
        .iter()
        .any(|plugin| plugin.folder.path == folder.path)
    {
        plugins.extend(standalone(tree, folder));
    }
    plugins
}

fn offers(market: &Value) -> impl Iterator<Item = &Value> {
    market["plugins"].as_array().into_iter().flatten()
}

/// An offer whose files lie beside the marketplace.
fn local<'t>(
    tree: &'t Tree,
    market_folder: &'t Node,
    market: &Value,
    offer: &Value,
) -> Option<Plugin<'t>> {
    let source = offer["source"].as_str()?;
    let path = match market["metadata"]["pluginRoot"].as_str() {
        Some(base) if !source.starts_with("./") => paths::join(base, source),
        _ => source.to_owned(),
    };
    Some(Plugin {
        name: offer["name"].as_str()?.to_owned(),
        folder: tree.join(market_folder, &path)?,
        offer: offer.clone(),
    })
}

/// A folder with a manifest. It goes by the manifest's name, if that can be read.
fn standalone<'t>(tree: &'t Tree, folder: &'t Node) -> Option<Plugin<'t>> {
    tree.join(folder, MANIFEST)?;
    let manifest = manifest(tree, folder, MANIFEST).unwrap_or_default();
    let declared = manifest["name"].as_str().filter(|name| !name.is_empty());
    let name = declared
        .unwrap_or(tree.environment.name_of_folder(&folder.path))
        .to_owned();
    Some(Plugin {
        name,
        folder,
        offer: Value::Null,
    })
}

/// Those that the settings enable, then those that lie among the skills.
pub(super) fn enabled<'t>(
    launch: &Launch<'t>,
    settings: &Settings,
    skill_roots: &[(String, Scope)],
) -> Vec<Plugin<'t>> {
    let tree = launch.tree;
    let records = Records::load(launch);
    let mut plugins = Vec::new();
    for (key, is_on) in json::members(&settings.merged["enabledPlugins"]) {
        if *is_on != true || key.ends_with("@builtin") {
            continue;
        }
        match records.locate(launch, settings, key) {
            Some(plugin) => plugins.push(plugin),
            None => launch.note_unread_plugin(key),
        }
    }
    let trusted_roots = skill_roots
        .iter()
        .filter(|(_, scope)| *scope == Scope::User || settings.is_trusted);
    for root in trusted_roots.filter_map(|(root, _)| tree.get(root)) {
        plugins.extend(
            tree.entries(root)
                .iter()
                .filter_map(|entry| standalone(tree, tree.follow(entry).ok()?)),
        );
    }
    plugins
}

/// What the host has noted of the person's marketplaces and installs.
struct Records {
    marketplaces: Value,
    installs: Value,
}

impl Records {
    fn load(launch: &Launch) -> Self {
        let read = |path| state_file(launch.tree, facts::HOME.join(launch.environment(), path));
        Self {
            marketplaces: read("plugins/known_marketplaces.json"),
            installs: read("plugins/installed_plugins.json"),
        }
    }

    /// `key` is `plugin@marketplace`.
    fn locate<'t>(
        &self,
        launch: &Launch<'t>,
        settings: &Settings,
        key: &str,
    ) -> Option<Plugin<'t>> {
        let tree = launch.tree;
        let (name, market_name) = key.rsplit_once('@')?;
        let declared = self
            .marketplaces
            .get(market_name)
            .or_else(|| settings.marketplace(market_name))?;
        let is_directory = declared["source"]["source"] == "directory";
        let market_path = if is_directory {
            &declared["source"]["path"]
        } else {
            &declared["installLocation"]
        };
        let market_folder = tree.join(launch.cwd, market_path.as_str()?)?;
        let market = manifest(tree, market_folder, MARKETPLACE)?;
        let offer = offers(&market).find(|offer| offer["name"] == name)?;
        if is_directory && let Some(plugin) = local(tree, market_folder, &market, offer) {
            return Some(plugin);
        }
        let mut installs = self.installs["plugins"][key].as_array()?.iter();
        let install = installs.find(|install| {
            install["scope"] == "user" || install["projectPath"] == *launch.cwd.path
        })?;
        Some(Plugin {
            name: name.to_owned(),
            folder: tree.get(install["installPath"].as_str()?)?,
            offer: offer.clone(),
        })
    }
}

/// All the plugins' commands, then all their skills.
pub(super) fn load(launch: &Launch, plugins: &[Plugin]) -> Vec<Entry> {
    let mut all_commands = Vec::new();
    let mut all_skills = Vec::new();
    for plugin in plugins {
        let Some(manifest) = accepted_manifest(launch, plugin) else {
            continue;
        };
        let prefix = manifest["name"].as_str().unwrap_or(&plugin.name);
        all_commands.extend(admit_all(commands(launch, plugin, &manifest), prefix));
        all_skills.extend(admit_all(skills(launch, plugin, &manifest), prefix));
    }
    all_commands.extend(all_skills);
    all_commands
}

/// Null for a plugin that has none, and `None` for one that the host refuses.
fn accepted_manifest(launch: &Launch, plugin: &Plugin) -> Option<Value> {
    let Some(file) = launch.tree.join(plugin.folder, MANIFEST) else {
        return Some(Value::Null);
    };
    let error = match check_manifest(&launch.tree.document(file).text, &plugin.offer) {
        Ok(manifest) => return Some(manifest),
        Err(error) => error,
    };
    launch.note(Problem {
        kind: ProblemKind::VoidPlugin,
        file: RealPath::clone(&file.path),
        span: error.span,
        message: format!(
            "Claude Code loads nothing from this plugin: {}",
            error.message
        ),
        help: "correct the manifest".into(),
    });
    None
}

fn check_manifest(source: &str, offer: &Value) -> Result<Value, SyntaxError> {
    let manifest = json::parse(source)?;
    let error_at = |key, message: &str| SyntaxError {
        message: message.to_owned(),
        span: KeySpans::of(source).get(&[key]),
    };
    if manifest["name"]
        .as_str()
        .is_none_or(|name| name.is_empty() || name.contains(' '))
    {
        return Err(error_at("name", "it needs a `name`, without spaces"));
    }
    for key in ["skills", "commands"] {
        if json::strings(&manifest[key]).any(|path| !path.starts_with("./") && path != ".") {
            return Err(error_at(
                key,
                &format!("each path in `{key}` must start with `./`"),
            ));
        }
    }
    if offer["strict"] == false && offer.get("skills").is_some() && manifest.get("skills").is_some()
    {
        return Err(error_at(
            "skills",
            "its marketplace entry has `strict: false`, and both list `skills`",
        ));
    }
    Ok(manifest)
}

/// The paths under `key` in the manifest and in the offer.
fn declared(plugin: &Plugin, manifest: &Value, key: &str) -> Vec<String> {
    let declared = json::strings(&manifest[key]).chain(json::strings(&plugin.offer[key]));
    declared
        .map(|path| paths::normalize(&paths::join(&plugin.folder.path, path)))
        .collect()
}

fn commands(launch: &Launch, plugin: &Plugin, manifest: &Value) -> Vec<Entry> {
    let mut roots = declared(plugin, manifest, "commands");
    if roots.is_empty() {
        roots.push(paths::join(&plugin.folder.path, "commands"));
    }
    let mut all = Vec::new();
    for root in roots {
        let mut entries = folders::commands(launch, &root, Scope::Plugin);
        collate(&mut entries, |entry| &entry.name);
        all.extend(entries);
    }
    all
}

fn skills(launch: &Launch, plugin: &Plugin, manifest: &Value) -> Vec<Entry> {
    let mut roots = declared(plugin, manifest, "skills");
    let picks_its_own = !roots.is_empty();
    let usual = paths::join(&plugin.folder.path, "skills");
    let replaces_usual = plugin.offer.get("skills").is_some()
        && matches!(plugin.offer["source"].as_str(), Some("./" | "."));
    if launch.tree.get(&usual).is_some() && !replaces_usual {
        roots.insert(0, usual);
    }
    if roots.is_empty() {
        return Vec::from_iter(skill_at(launch, &plugin.folder.path));
    }
    let mut entries = Vec::new();
    for root in roots {
        match skill_at(launch, &root) {
            Some(skill) => entries.push(skill),
            None => entries.extend(folders::skills(launch, &root, Scope::Plugin)),
        }
    }
    // A manifest that picks its skills leaves the deeper ones out on purpose.
    if picks_its_own {
        entries.retain(|entry| !matches!(entry.reason, Some(Reason::Place(_))));
    }
    entries
}

/// A root that is a skill's folder itself. Such a skill goes by its declared name.
fn skill_at(launch: &Launch, root: &str) -> Option<Entry> {
    let path = paths::join(root, SKILL_FILE);
    let found = Found {
        file: launch.tree.file(&path)?,
        path,
        miss: None,
    };
    let mut entry = launch.entries(vec![found], Scope::Plugin).pop()?;
    if let Some(declared) = entry.declared_name().filter(|name| !name.is_empty()) {
        entry.name = declared.rsplit(':').next().unwrap_or_default().into();
    }
    Some(entry)
}

fn admit_all(mut entries: Vec<Entry>, prefix: &str) -> Vec<Entry> {
    drop_repeated_files(&mut entries);
    for entry in &mut entries {
        folders::refuse_if_large(entry);
        let name = if entry.is_command {
            entry.name.to_string()
        } else {
            sanitised(&entry.name)
        };
        entry.rename(format!("{prefix}:{name}"));
        if is_undescribed(entry) {
            entry.demote(State::Hidden, Reason::Undescribed);
        }
    }
    entries
}

/// Each UTF-16 unit that is no ASCII letter, digit or `_` becomes a `-`.
fn sanitised(name: &str) -> String {
    let mut sanitised = String::new();
    for character in name.chars() {
        if character.is_ascii_alphanumeric() || character == '_' {
            sanitised.push(character);
        } else {
            sanitised += &"-".repeat(character.len_utf16());
        }
    }
    sanitised
}

/// In a plugin, the body's first line does not stand in for a description.
fn is_undescribed(entry: &Entry) -> bool {
    let (Some(reading), Some(summary)) = (entry.reading(), entry.summary()) else {
        return false;
    };
    let says_when = summary
        .frontmatter
        .intended("when_to_use")
        .is_some_and(|when| !when.is_empty());
    reading.from_body && (reading.fault.is_some() || !says_when)
}
