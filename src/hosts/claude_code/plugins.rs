//! Plugins: which are enabled, where they lie, and the skills that their manifests give.

use serde_json::Value;

use super::find;
use super::settings::Settings;
use crate::files::{Node, Tree};
use crate::hosts::launch::manifest;
use crate::hosts::listing::drop_repeated_files;
use crate::hosts::walk::Found;
use crate::hosts::{Entry, Launch, Plugin, Problem, ProblemKind, Reason, Scope, State, collate};
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::syntax::{SyntaxError, json};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// The plugins that `folder` offers: its marketplace's local ones, and itself if it has a manifest.
pub(super) fn offered<'t>(tree: &'t Tree, folder: &'t Node) -> Vec<Plugin<'t>> {
    let market = manifest(tree, folder, MARKETPLACE).unwrap_or_default();
    let mut plugins: Vec<_> = offers(&market)
        .filter_map(|offer| local(tree, folder, &market, offer))
        .collect();
    plugins.extend(standalone(tree, folder).filter(|_| {
        !plugins
            .iter()
            .any(|plugin| plugin.folder.path == folder.path)
    }));
    plugins
}

fn offers(market: &Value) -> impl Iterator<Item = &Value> {
    market["plugins"].as_array().into_iter().flatten()
}

fn local<'t>(
    tree: &'t Tree,
    market_folder: &'t Node,
    market: &Value,
    offer: &Value,
) -> Option<Plugin<'t>> {
    let source = offer["source"].as_str()?;
    let base = market["metadata"]["pluginRoot"]
        .as_str()
        .filter(|_| !source.starts_with("./"))
        .unwrap_or_default();
    Some(Plugin {
        name: offer["name"].as_str()?.to_owned(),
        folder: tree.join(market_folder, &paths::join(base, source))?,
        offer: offer.clone(),
    })
}

fn standalone<'t>(tree: &'t Tree, folder: &'t Node) -> Option<Plugin<'t>> {
    tree.join(folder, MANIFEST).map(|_| Plugin {
        name: folder.name().to_owned(),
        folder,
        offer: Value::Null,
    })
}

pub(super) fn enabled<'t>(
    launch: &Launch<'t, '_>,
    settings: &Settings,
    skill_roots: &[(String, Scope)],
    unread: &mut Vec<String>,
) -> Vec<Plugin<'t>> {
    let tree = launch.tree;
    let state = |name| {
        launch.state_file(
            settings
                .home
                .as_ref()
                .map(|home| format!("{home}/plugins/{name}")),
        )
    };
    let (known, installed) = (
        state("known_marketplaces.json"),
        state("installed_plugins.json"),
    );
    let locate = |key: &str| {
        let (name, market_name) = key.rsplit_once('@')?;
        let declared = known
            .get(market_name)
            .or_else(|| settings.marketplace(market_name))?;
        let is_directory = declared["source"]["source"] == "directory";
        let market_folder = if is_directory {
            &declared["source"]["path"]
        } else {
            &declared["installLocation"]
        };
        let market_folder = tree.join(launch.cwd, market_folder.as_str()?)?;
        let market = manifest(tree, market_folder, MARKETPLACE)?;
        let offer = offers(&market).find(|offer| offer["name"] == name)?;
        let is_for_here = |install: &&Value| {
            install["scope"] == "user" || install["projectPath"] == *launch.cwd.path
        };
        is_directory
            .then(|| local(tree, market_folder, &market, offer))
            .flatten()
            .or_else(|| {
                let folder = tree.get(
                    installed["plugins"][key]
                        .as_array()?
                        .iter()
                        .find(is_for_here)?["installPath"]
                        .as_str()?,
                )?;
                Some(Plugin {
                    name: name.to_owned(),
                    folder,
                    offer: offer.clone(),
                })
            })
    };
    let mut plugins = Vec::new();
    for (key, _) in json::members(&settings.merged["enabledPlugins"])
        .filter(|(key, is_on)| **is_on == true && !key.ends_with("@builtin"))
    {
        match locate(key) {
            Some(plugin) => plugins.push(plugin),
            None => unread.push(key.clone()),
        }
    }
    let trusted_roots = skill_roots
        .iter()
        .filter(|(_, scope)| *scope == Scope::User || settings.is_trusted)
        .filter_map(|(root, _)| tree.get(root));
    plugins.extend(
        trusted_roots
            .flat_map(|root| tree.entries(root))
            .filter_map(|entry| standalone(tree, tree.follow(entry).ok()?)),
    );
    plugins
}

/// All the plugins' commands, then all their skills.
pub(super) fn load<'t>(
    launch: &Launch<'t, '_>,
    plugins: &[Plugin<'t>],
    problems: &mut Vec<Problem<'t>>,
) -> Vec<Entry<'t>> {
    let (mut all_commands, mut all_skills) = (Vec::new(), Vec::new());
    for plugin in plugins {
        let file = launch.tree.join(plugin.folder, MANIFEST);
        let manifest = match file.map(|file| {
            (
                file,
                check_manifest(&launch.tree.document(file).text, &plugin.offer),
            )
        }) {
            Some((file, Err(error))) => {
                let message = format!(
                    "Claude Code loads nothing from this plugin: {}",
                    error.message
                );
                problems.push(Problem {
                    kind: ProblemKind::VoidPlugin,
                    file,
                    span: error.span,
                    message,
                    help: "correct the manifest".into(),
                });
                continue;
            }
            Some((_, Ok(manifest))) => manifest,
            None => Value::Null,
        };
        let prefix = manifest["name"].as_str().unwrap_or(&plugin.name);
        for (mut entries, all) in [
            (commands(launch, plugin, &manifest), &mut all_commands),
            (skills(launch, plugin, &manifest), &mut all_skills),
        ] {
            drop_repeated_files(&mut entries);
            entries
                .iter_mut()
                .for_each(|entry| admit(launch.tree, entry, prefix));
            all.extend(entries);
        }
    }
    all_commands.extend(all_skills);
    all_commands
}

fn check_manifest(source: &str, offer: &Value) -> Result<Value, SyntaxError> {
    let manifest = json::parse(source)?;
    let error = |key, message: &str| {
        Err(SyntaxError {
            message: message.to_owned(),
            span: json::key_span(source, &[key]),
        })
    };
    if manifest["name"]
        .as_str()
        .is_none_or(|name| name.is_empty() || name.contains(' '))
    {
        return error("name", "it needs a `name`, without spaces");
    }
    if let Some(key) = ["skills", "commands"].into_iter().find(|key| {
        json::strings(&manifest[key]).any(|path| !path.starts_with("./") && path != ".")
    }) {
        return error(key, &format!("each path in `{key}` must start with `./`"));
    }
    if offer["strict"] == false && offer.get("skills").is_some() && manifest.get("skills").is_some()
    {
        return error(
            "skills",
            "its marketplace entry has `strict: false`, and both list `skills`",
        );
    }
    Ok(manifest)
}

fn declared(plugin: &Plugin, manifest: &Value, key: &str) -> Vec<String> {
    let declared = json::strings(&manifest[key]).chain(json::strings(&plugin.offer[key]));
    declared
        .map(|path| paths::normalize(&paths::join(&plugin.folder.path, path)))
        .collect()
}

fn commands<'t>(launch: &Launch<'t, '_>, plugin: &Plugin, manifest: &Value) -> Vec<Entry<'t>> {
    let mut roots = declared(plugin, manifest, "commands");
    roots.extend(
        roots
            .is_empty()
            .then(|| paths::join(&plugin.folder.path, "commands")),
    );
    let in_root = |root: &String| {
        let mut entries = find::commands(launch, root, Scope::Plugin);
        collate(&mut entries, |entry| &entry.name);
        entries
    };
    roots.iter().flat_map(in_root).collect()
}

fn skills<'t>(launch: &Launch<'t, '_>, plugin: &Plugin, manifest: &Value) -> Vec<Entry<'t>> {
    let usual = paths::join(&plugin.folder.path, "skills");
    let mut roots = declared(plugin, manifest, "skills");
    let picks_its_own = !roots.is_empty();
    let replaces_usual = plugin.offer.get("skills").is_some()
        && matches!(plugin.offer["source"].as_str(), Some("./" | "."));
    if launch.tree.get(&usual).is_some() && !replaces_usual {
        roots.insert(0, usual);
    }
    let own_skill = |root: &str| {
        let path = paths::join(root, SKILL_FILE);
        let mut entries = launch.entries(
            vec![Found {
                file: launch.tree.file(&path)?,
                path,
                miss: None,
            }],
            Scope::Plugin,
        );
        let name = entries[0]
            .reading?
            .name
            .clone()
            .filter(|name| !name.is_empty());
        entries[0].name = name.map_or_else(
            || entries[0].name.clone(),
            |name| name.rsplit(':').next().unwrap_or_default().to_owned(),
        );
        Some(entries)
    };
    if roots.is_empty() {
        return own_skill(&plugin.folder.path).unwrap_or_default();
    }
    let mut entries: Vec<_> = roots
        .iter()
        .flat_map(|root| {
            own_skill(root).unwrap_or_else(|| find::skills(launch, root, Scope::Plugin))
        })
        .collect();
    // A manifest that picks its skills leaves the deeper ones out on purpose.
    entries.retain(|entry| !picks_its_own || !matches!(entry.reason, Some(Reason::Place(_))));
    entries
}

fn admit(tree: &Tree, entry: &mut Entry, prefix: &str) {
    find::refuse_if_large(tree, entry);
    let is_kept =
        |character: char| entry.is_command || character.is_ascii_alphanumeric() || character == '_';
    let name: String = entry
        .name
        .chars()
        .flat_map(|character| {
            std::iter::repeat_n(
                if is_kept(character) { character } else { '-' },
                if is_kept(character) {
                    1
                } else {
                    character.len_utf16()
                },
            )
        })
        .collect();
    entry.rename(format!("{prefix}:{name}"));
    let has_when = || {
        entry
            .file
            .and_then(|file| tree.document(file).intended("when_to_use"))
            .is_some_and(|when| !when.is_empty())
    };
    if entry
        .reading
        .is_some_and(|reading| reading.from_body && (reading.fault.is_some() || !has_when()))
    {
        entry.demote(State::Hidden, Reason::Undescribed);
    }
}

pub(super) fn prefixed(prefix: &str, name: &str) -> String {
    format!(
        "{prefix}:{}",
        name.strip_prefix(prefix)
            .and_then(|rest| rest.strip_prefix(':'))
            .unwrap_or(name)
    )
}
