//! Codex's roots and plugins, and the skills in them in listing order.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::Sidecar;
use super::config::Config;
use super::facts;
use crate::files::{Node, Tree};
use crate::hosts::walk::Walk;
use crate::hosts::{
    Entry, Install, Launch, Listing, Plugin, Problem, ProblemKind, Reason, Scope, State, launch,
};
use crate::paths;
use crate::syntax::json;

const WALK: Walk = Walk {
    depth: 0..=facts::MAX_DEPTH,
    inside_skills: true,
    linked_files: false,
    ..Walk::DEFAULT
};
const MANIFESTS: [&str; 3] = [
    ".codex-plugin/plugin.json",
    ".claude-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
];

pub(super) struct Skill<'t> {
    pub entry: Entry<'t>,
    /// Its root as the model sees it, and that root's place among the roots.
    pub root: std::sync::Arc<str>,
    pub root_order: usize,
    /// A built-in's description is known only by this length.
    pub builtin_length: usize,
}

struct Root {
    path: String,
    scope: Scope,
    prefix: Option<String>,
}

pub(super) fn plugins<'t>(tree: &'t Tree, folder: &'t Node) -> Vec<Plugin<'t>> {
    let manifest = tree
        .join(folder, MANIFESTS[0])
        .and_then(|_| manifest(tree, folder));
    Vec::from_iter(manifest.map(|(name, _)| Plugin {
        name,
        folder,
        offer: Value::Null,
    }))
}

pub(super) fn skills<'t>(
    launch: &Launch<'t, '_>,
    config: &Config,
    listing: &mut Listing<'t>,
) -> Vec<Skill<'t>> {
    let (tree, environment) = (launch.tree, launch.environment());
    let mut skills = Vec::new();
    let mut seen = FxHashSet::default();
    let mut prefixes = Prefixes::default();
    for (root_order, root) in roots(launch, config, listing).into_iter().enumerate() {
        let real_root = tree.get(&root.path).map_or(&*root.path, |real| &real.path);
        let shown_root: std::sync::Arc<str> = environment.as_host_sees(real_root).into();
        let skill = |entry, builtin_length| Skill {
            entry,
            root: shown_root.clone(),
            root_order,
            builtin_length,
        };
        if root.scope == Scope::Builtin {
            let builtin = |name| Entry {
                location: format!("{shown_root}/{name}/SKILL.md"),
                ..Entry::builtin(name, 0)
            };
            skills.extend(
                facts::BUILT_INS
                    .iter()
                    .map(|&(name, length)| skill(builtin(name), length)),
            );
            continue;
        }
        let mut entries = launch
            .collection()
            .unwrap_or_else(|| launch.search(&WALK, real_root, root.scope));
        entries.sort_by_cached_key(|entry| entry.path.matches('/').count());
        for mut entry in entries {
            let Some(file) = entry
                .file
                .filter(|file| !entry.is_loaded() || seen.insert(&file.path))
            else {
                continue;
            };
            let prefix = root.prefix.clone().or_else(|| {
                prefixes
                    .above(tree, paths::parent(&file.path))
                    .filter(|_| launch.install.is_none())
            });
            name(&mut entry, file, prefix);
            entry.location = environment.as_host_sees(&entry.path);
            apply_sidecar(tree, &mut entry, file, &mut listing.problems);
            skills.push(skill(entry, 0));
        }
    }
    skills
        .iter_mut()
        .for_each(|skill| apply_rules(launch, config, &mut skill.entry));
    let rank = |entry: &Entry| {
        [Scope::Builtin, Scope::Project]
            .iter()
            .position(|scope| *scope == entry.scope)
            .unwrap_or(2)
    };
    skills.sort_by(|Skill { entry: a, .. }, Skill { entry: b, .. }| {
        (rank(a), &a.label, a.file.map(|file| &file.path)).cmp(&(
            rank(b),
            &b.label,
            b.file.map(|file| &file.path),
        ))
    });
    skills
}

fn roots(launch: &Launch, config: &Config, listing: &mut Listing) -> Vec<Root> {
    let root = |folder: &str, path, scope| Root {
        path: paths::join(folder, path),
        scope,
        prefix: None,
    };
    let home = config
        .home
        .clone()
        .unwrap_or_else(|| paths::join(launch.environment().home_as_host_sees(), ".codex"));
    let built_in = (config.merged["skills"]["bundled"]["enabled"] != false)
        .then(|| root(&home, "skills/.system", Scope::Builtin));
    match launch.install {
        Some(Install::Plugin(plugin)) => {
            return built_in
                .into_iter()
                .chain(plugin_roots(launch.tree, plugin.folder))
                .collect();
        }
        Some(Install::Collection(_)) => {
            return built_in
                .into_iter()
                .chain([root(&launch.cwd.path, ".agents/skills", Scope::Project)])
                .collect();
        }
        None => {}
    }
    let own = config
        .chain
        .iter()
        .filter(|folder| paths::join(folder, ".codex") != home);
    let mut roots: Vec<_> = own
        .map(|folder| root(folder, ".codex/skills", Scope::Project))
        .collect();
    if let Some(user_home) = launch.environment().home() {
        roots.extend([
            root(&home, "skills", Scope::User),
            root(user_home, ".agents/skills", Scope::User),
        ]);
    }
    roots.extend(built_in);
    let mut from_plugins = Vec::new();
    let enabled = json::members(&config.merged["plugins"]).filter(|(_, plugin)| {
        plugin["enabled"] != false && config.merged["features"]["plugins"] != false
    });
    for (key, _) in enabled {
        match config
            .home
            .as_ref()
            .and_then(|home| installed_version(launch.tree, home, key))
        {
            Some(folder) => from_plugins.extend(plugin_roots(launch.tree, folder)),
            None if config.home.is_none() => listing.unread_plugins.push(key.clone()),
            None => {}
        }
    }
    from_plugins.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
    roots.extend(from_plugins);
    roots.extend(
        config
            .chain
            .iter()
            .rev()
            .map(|folder| root(folder, ".agents/skills", Scope::Project)),
    );
    roots
}

/// `local`, else the highest version in the cache.
fn installed_version<'t>(tree: &'t Tree, home: &str, key: &str) -> Option<&'t Node> {
    let (name, market) = key.rsplit_once('@')?;
    let versions = tree
        .entries(tree.get(&format!("{home}/plugins/cache/{market}/{name}"))?)
        .iter()
        .filter(|version| version.is_folder());
    versions.max_by_key(|version| {
        (
            version.name() == "local",
            semver::Version::parse(version.name()).ok(),
            version.name(),
        )
    })
}

fn plugin_roots(tree: &Tree, folder: &Node) -> Vec<Root> {
    let Some((name, manifest)) = manifest(tree, folder) else {
        return Vec::new();
    };
    let mut declared: Vec<_> = json::strings(&manifest["skills"])
        .filter(|path| path.starts_with("./") && !path.contains(".."))
        .collect();
    declared.extend(declared.is_empty().then_some("skills"));
    let root = |path| Root {
        path: paths::normalize(&paths::join(&folder.path, path)),
        scope: Scope::Plugin,
        prefix: Some(name.clone()),
    };
    declared.into_iter().map(root).collect()
}

/// A plugin's name and manifest. Only the first manifest that exists is tried.
fn manifest(tree: &Tree, folder: &Node) -> Option<(String, Value)> {
    let path = MANIFESTS
        .into_iter()
        .find(|path| tree.join(folder, path).is_some())?;
    let manifest = launch::manifest(tree, folder, path).filter(Value::is_object)?;
    Some((
        manifest["name"]
            .as_str()
            .filter(|name| !name.trim().is_empty())
            .unwrap_or(folder.name())
            .to_owned(),
        manifest,
    ))
}

/// The plugin name that the nearest manifest gives to everything below it.
#[derive(Default)]
struct Prefixes<'t>(FxHashMap<&'t str, Option<String>>);

impl<'t> Prefixes<'t> {
    fn above(&mut self, tree: &'t Tree, folder: &'t str) -> Option<String> {
        if let Some(known) = self.0.get(folder) {
            return known.clone();
        }
        let node = tree.get(folder).filter(|_| !folder.is_empty())?;
        let prefix = manifest(tree, node)
            .map(|(name, _)| name)
            .or_else(|| self.above(tree, paths::parent(folder)));
        self.0.entry(folder).or_insert(prefix).clone()
    }
}

fn name(entry: &mut Entry, file: &Node, prefix: Option<String>) {
    let declared = entry.reading.and_then(|reading| reading.name.clone());
    let name =
        declared.unwrap_or_else(|| crate::text::collapse_spaces(paths::folder_name(&file.path)));
    if name.chars().count() > facts::MAX_NAME {
        entry.refuse(format!(
            "its name is longer than {} characters",
            facts::MAX_NAME
        ));
    }
    entry.rename(
        prefix
            .map(|prefix| format!("{prefix}:{name}"))
            .unwrap_or(name),
    );
    if entry.name.chars().count() > facts::MAX_PREFIXED_NAME {
        entry.refuse(format!(
            "with its plugin's name, its name is longer than {} characters",
            facts::MAX_PREFIXED_NAME
        ));
    }
}

fn apply_sidecar<'t>(
    tree: &'t Tree,
    entry: &mut Entry,
    skill: &Node,
    problems: &mut Vec<Problem<'t>>,
) {
    let Some(file) = Sidecar::beside(tree, skill).filter(|_| entry.is_loaded()) else {
        return;
    };
    let document = tree.document(file);
    match Sidecar::parse(document) {
        Ok(sidecar) if !sidecar.is_for_codex() => entry.switch_off("`policy.products`"),
        Ok(sidecar) if sidecar.allows_model() == Some(false) => {
            entry.demote(State::Hidden, Reason::Guard)
        }
        Ok(_) => {}
        Err(error) => {
            let lost = if document.text.contains("allow_implicit_invocation") {
                ", guard included"
            } else {
                ""
            };
            problems.push(Problem {
                kind: ProblemKind::Discarded(Sidecar::mend(document)),
                file,
                span: error.span,
                message: format!("Codex discards this file{lost}: {}", error.message),
                help: "correct it; `allow_implicit_invocation` takes only a bare true or false"
                    .into(),
            });
        }
    }
}

/// `[[skills.config]]`, of which the last match wins.
fn apply_rules(launch: &Launch, config: &Config, entry: &mut Entry) {
    let selects = |rule: &&Value| match (rule["name"].as_str(), rule["path"].as_str()) {
        (Some(name), None) => name.trim() == entry.name,
        (None, Some(path)) => config
            .home
            .as_ref()
            .and_then(|home| launch.environment().expand(path, home))
            .is_some_and(|path| match entry.file {
                Some(file) => launch
                    .tree
                    .get(&path)
                    .is_some_and(|selected| selected.path == file.path),
                None => path == entry.location,
            }),
        _ => false,
    };
    if config.merged["skills"]["include_instructions"] == false {
        entry.switch_off("`skills.include_instructions`");
    } else if config.user["skills"]["config"]
        .as_array()
        .and_then(|rules| rules.iter().rfind(selects))
        .is_some_and(|rule| rule["enabled"] == false)
    {
        entry.switch_off("`skills.config`");
    }
}
