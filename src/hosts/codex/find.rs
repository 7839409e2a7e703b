//! Codex's roots, and the skills in them in listing order.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::config::Config;
use super::plugins::{self, PluginRoot, Prefixes, RootKind, Stage};
use super::{facts, sidecar};

use crate::hosts::walk::Walk;
use crate::hosts::{Entry, Launch, Plugin, Scope, SettingEffect};
use crate::paths::{self, RealPath};
use crate::skill::SKILL_FILE;
use crate::syntax::json;
use crate::text::collapse_spaces;

const WALK: Walk = Walk {
    depth: 0..=facts::MAX_DEPTH,
    inside_skills: true,
    linked_files: false,
    ..Walk::DEFAULT
};

/// An entry, with what the budget needs to know of it.
pub(super) struct Skill {
    pub entry: Entry,
    /// Its root as the model sees it.
    pub root: Arc<str>,
    /// That root's place among the roots.
    pub root_order: usize,
    /// A built-in's description is known only by this length.
    pub builtin_length: usize,
}

struct Root {
    path: String,
    scope: Scope,
    /// Its plugin's name.
    prefix: Option<String>,
    kind: RootKind,
    /// Where an install will copy it. The host pays for that path.
    destination: Option<String>,
}

impl Root {
    fn new(folder: &str, path: &str, scope: Scope) -> Self {
        Self {
            path: paths::join(folder, path),
            scope,
            prefix: None,
            kind: RootKind::Searched,
            destination: None,
        }
    }

    fn of_plugin(root: PluginRoot, home: &str) -> Self {
        Self {
            path: root.path,
            scope: Scope::Plugin,
            prefix: Some(root.prefix),
            kind: root.kind,
            destination: root.destination.map(|path| paths::join(home, &path)),
        }
    }

    fn final_path(&self) -> &str {
        self.destination.as_ref().unwrap_or(&self.path)
    }

    /// A path in it, as the model gets it.
    fn shown(&self, launch: &Launch, path: &str) -> String {
        match (&self.destination, paths::within(path, &self.path)) {
            (Some(destination), Some("")) => destination.clone(),
            (Some(destination), Some(inside)) => paths::join(destination, inside),
            _ => launch.environment().as_host_sees(path),
        }
    }
}

struct Search<'a, 't> {
    launch: &'a Launch<'t>,
    skills: Vec<Skill>,
    loaded_files: FxHashSet<RealPath>,
    prefixes: Prefixes,
}

pub(super) fn skills(launch: &Launch, config: &Config) -> Vec<Skill> {
    let mut search = Search {
        launch,
        skills: Vec::new(),
        loaded_files: FxHashSet::default(),
        prefixes: Prefixes::default(),
    };
    for (order, root) in roots(launch, config).iter().enumerate() {
        search.add_root(root, order);
    }
    let mut skills = search.skills;
    for skill in &mut skills {
        apply_settings(launch, config, &mut skill.entry);
    }
    skills.sort_by(|a, b| listing_order(&a.entry).cmp(&listing_order(&b.entry)));
    skills
}

fn listing_order(entry: &Entry) -> (u8, &str, Option<&RealPath>) {
    let rank = match entry.scope {
        Scope::Builtin => 0,
        Scope::Project => 1,
        Scope::User | Scope::Plugin => 2,
    };
    (rank, &entry.label, entry.file())
}

impl Search<'_, '_> {
    fn add_root(&mut self, root: &Root, root_order: usize) {
        let launch = self.launch;
        let real_root = launch
            .tree
            .get(&root.path)
            .map_or(&*root.path, |real| &real.path);
        let shown_root: Arc<str> = root.shown(launch, real_root).into();
        let skill = |entry, builtin_length| Skill {
            entry,
            root: Arc::clone(&shown_root),
            root_order,
            builtin_length,
        };
        if root.scope == Scope::Builtin {
            for &(name, length) in facts::BUILT_INS {
                let entry = Entry {
                    location: format!("{shown_root}/{name}/SKILL.md"),
                    ..Entry::builtin(name, 0)
                };
                self.skills.push(skill(entry, length));
            }
            return;
        }
        if let RootKind::Migrated(commands) = &root.kind {
            return self.add_migrated(commands, root, |entry| skill(entry, 0));
        }
        for entry in found_in(launch, root, real_root) {
            if let Some(entry) = self.admit(entry, root) {
                self.skills.push(skill(entry, 0));
            }
        }
    }

    /// A skill that has the name already keeps it.
    fn add_migrated(&mut self, commands: &[Entry], root: &Root, skill: impl Fn(Entry) -> Skill) {
        let taken: FxHashSet<_> = self
            .skills
            .iter()
            .map(|skill| skill.entry.name.clone())
            .collect();
        for mut entry in commands.iter().cloned() {
            let path = format!("{}/{}/{SKILL_FILE}", root.path, entry.name);
            entry.location = root.shown(self.launch, &path);
            entry.rename(format!(
                "{}:{}",
                root.prefix.as_deref().unwrap_or_default(),
                entry.name
            ));
            if !taken.contains(&entry.name) {
                self.skills.push(skill(entry));
            }
        }
    }

    /// `None` for a file that is loaded already.
    fn admit(&mut self, mut entry: Entry, root: &Root) -> Option<Entry> {
        let launch = self.launch;
        let file = RealPath::clone(entry.file()?);
        if entry.is_loaded() && !self.loaded_files.insert(RealPath::clone(&file)) {
            return None;
        }
        let folder = paths::parent(&file);
        let prefix = match &root.prefix {
            None if !matches!(root.kind, RootKind::Collection) => {
                self.prefixes.of_folder(launch.tree, folder)
            }
            given => given.clone(),
        };
        give_name(
            &mut entry,
            launch.environment().name_of_folder(folder),
            prefix,
        );
        entry.location = root.shown(launch, &entry.path);
        sidecar::apply(launch, &mut entry);
        Some(entry)
    }
}

fn found_in(launch: &Launch, root: &Root, real_root: &str) -> Vec<Entry> {
    let one_down = Walk {
        depth: 1..=1,
        ..WALK
    };
    let mut entries = match root.kind {
        RootKind::Collection => launch.collection(),
        RootKind::Portable(_) => launch.search(&one_down, real_root, root.scope),
        _ => launch.search(&WALK, real_root, root.scope),
    };

    // Codex searches breadth first.
    entries.sort_by_cached_key(|entry| entry.path.matches('/').count());
    for entry in entries.iter_mut().filter(|_| root.scope == Scope::Plugin) {
        let file = entry.file().cloned().unwrap_or_default();
        if root.destination.is_some() && (root.path != real_root || file != entry.path) {
            entry.refuse("it is reached through a link, and installing a plugin copies no links");
        } else if let RootKind::Portable(plugin) = &root.kind
            && paths::within(&file, plugin).is_none()
        {
            entry.refuse("it is reached through a link that leaves the plugin");
        }
    }
    entries
}

fn give_name(entry: &mut Entry, folder_name: &str, prefix: Option<String>) {
    let name = entry
        .declared_name()
        .map_or_else(|| collapse_spaces(folder_name), str::to_owned);
    if name.chars().count() > facts::MAX_NAME {
        entry.refuse(format!(
            "its name is longer than {} characters",
            facts::MAX_NAME
        ));
    }
    entry.rename(match prefix {
        Some(prefix) => format!("{prefix}:{name}"),
        None => name,
    });
    if entry.name.chars().count() > facts::MAX_PREFIXED_NAME {
        entry.refuse(format!(
            "with its plugin's name, its name is longer than {} characters",
            facts::MAX_PREFIXED_NAME
        ));
    }
}

/// In the order in which Codex searches them.
fn roots(launch: &Launch, config: &Config) -> Vec<Root> {
    let environment = launch.environment();
    let home = config
        .home
        .clone()
        .unwrap_or_else(|| paths::join(environment.home_as_host_sees(), ".codex"));
    let has_built_ins = config.merged["skills"]["bundled"]["enabled"] != false;
    let built_in = has_built_ins.then(|| Root::new(&home, "skills/.system", Scope::Builtin));
    let collection = (!launch.install.skills.is_empty()).then(|| Root {
        kind: RootKind::Collection,
        ..Root::new(&launch.cwd.path, ".agents/skills", Scope::Project)
    });
    let of_plugins = roots_of_plugins(launch, config, &home);
    if launch.install.is_alone {
        return built_in
            .into_iter()
            .chain(of_plugins)
            .chain(collection)
            .collect();
    }

    let in_project = config
        .folders
        .iter()
        .filter(|folder| paths::join(folder, ".codex") != home);
    let mut roots: Vec<_> = in_project
        .map(|folder| Root::new(folder, ".codex/skills", Scope::Project))
        .collect();
    if let Some(user_home) = environment.home() {
        roots.push(Root::new(&home, "skills", Scope::User));
        roots.push(Root::new(user_home, ".agents/skills", Scope::User));
    }
    roots.extend(built_in);
    roots.extend(of_plugins);
    roots.extend(
        config
            .folders
            .iter()
            .rev()
            .map(|folder| Root::new(folder, ".agents/skills", Scope::Project)),
    );
    roots.extend(collection);
    roots
}

/// Those that the settings enable, and those of the install that are not among them.
fn roots_of_plugins(launch: &Launch, config: &Config, home: &str) -> Vec<Root> {
    let mut roots = Vec::new();
    if config.merged["features"]["plugins"] == false {
        return roots;
    }
    let enabled = enabled_plugins(launch, config);
    let installed = enabled.iter().map(|plugin| (plugin, Stage::Installed));
    let added = launch.install.plugins_beyond(&enabled);
    for (plugin, stage) in installed.chain(added.map(|plugin| (plugin, Stage::Offered))) {
        let its_roots = plugins::roots(launch, plugin, stage).into_iter();
        roots.extend(its_roots.map(|root| Root::of_plugin(root, home)));
    }

    roots.sort_by(|a, b| a.final_path().split('/').cmp(b.final_path().split('/')));
    roots
}

fn enabled_plugins<'t>(launch: &Launch<'t>, config: &Config) -> Vec<Plugin<'t>> {
    let mut enabled = Vec::new();
    for (key, _) in
        json::members(&config.merged["plugins"]).filter(|(_, plugin)| plugin["enabled"] != false)
    {
        match &config.home {
            Some(home) => enabled.extend(plugins::installed(launch.tree, home, key)),
            None => launch.note_unread_plugin(key, "the host has no home folder"),
        }
    }
    enabled
}

fn apply_settings(launch: &Launch, config: &Config, entry: &mut Entry) {
    if config.merged["skills"]["include_instructions"] == false {
        return entry.apply_setting(SettingEffect::Off, "`skills.include_instructions`");
    }
    let mut rules = config.user["skills"]["config"]
        .as_array()
        .into_iter()
        .flatten();
    let last_match = rules.rfind(|rule| selects(launch, config, rule, entry));
    if last_match.is_some_and(|rule| rule["enabled"] == false) {
        entry.apply_setting(SettingEffect::Off, "`skills.config`");
    }
}

/// A rule of `[[skills.config]]` has either a name or a path.
fn selects(launch: &Launch, config: &Config, rule: &Value, entry: &Entry) -> bool {
    let written_path = match (rule["name"].as_str(), rule["path"].as_str()) {
        (Some(name), None) => return name.trim() == entry.name,
        (None, Some(path)) => path,
        _ => return false,
    };
    let Some(path) = config
        .home
        .as_ref()
        .and_then(|home| launch.environment().expand(written_path, home))
    else {
        return false;
    };
    match entry.file() {
        Some(file) => launch
            .tree
            .get(&path)
            .is_some_and(|selected| selected.path == *file),
        None => path == entry.location,
    }
}
