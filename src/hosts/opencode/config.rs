//! `opencode.json`: more roots, and permissions that hide skills.

use serde_json::Value;
use wildmatch::WildMatch;

use super::facts::{self, OpenCode};
use crate::files::Environment;
use crate::hosts::launch::SettingsFormat;
use crate::hosts::{Launch, Scope};
use crate::paths;
use crate::syntax::json;

/// In each list here but `folders`, later beats earlier.
pub(super) struct Config<'t> {
    pub version: OpenCode,
    /// The working folder and those above it, nearest first.
    pub folders: Vec<&'t str>,
    pub user_folders: Vec<String>,
    pub skill_paths: Vec<(String, Scope)>,
    permissions: Vec<Permission>,
}

struct Permission {
    /// Of skills' ids.
    pattern: WildMatch,
    denies: bool,
}

impl<'t> Config<'t> {
    pub fn load(launch: &Launch<'t>, version: OpenCode) -> Self {
        let folders = match version {
            OpenCode::One => launch.up_to_git().unwrap_or_else(|| launch.upward()),
            OpenCode::Two => launch.upward(),
        };
        let user_folders = user_folders(launch.environment(), version);
        let mut config = Self {
            version,
            folders,
            user_folders,
            skill_paths: Vec::new(),
            permissions: Vec::new(),
        };
        // Those of the default agent beat all others.
        let mut of_agent = Vec::new();
        for (path, scope) in config.files(launch.environment()) {
            let Some((_, layer)) = launch.settings(&path, &format_of(version)) else {
                continue;
            };
            config.add_skill_paths(launch, &layer["skills"], scope);
            config.permissions.extend(permissions_in(&layer, version));
            of_agent.extend(permissions_in(&layer["agent"]["build"], version));
        }
        config.permissions.extend(of_agent);
        config
    }

    fn files(&self, environment: &Environment) -> Vec<(String, Scope)> {
        let personal = self
            .user_folders
            .iter()
            .map(|folder| (folder.clone(), Scope::User));
        let bare = self
            .folders
            .iter()
            .rev()
            .map(|folder| (folder.to_string(), Scope::Project));
        let dotted = self
            .folders
            .iter()
            .rev()
            .map(|folder| (paths::join(folder, ".opencode"), Scope::Project));
        let in_folder = |(folder, scope): (String, Scope)| {
            ["opencode.json", "opencode.jsonc"].map(|name| (paths::join(&folder, name), scope))
        };
        let named = environment
            .variable("OPENCODE_CONFIG")
            .map(|file| (paths::join(&environment.cwd, file), Scope::User));
        let in_project = bare.chain(dotted).flat_map(in_folder);
        personal
            .flat_map(in_folder)
            .chain(named)
            .chain(in_project)
            .collect()
    }

    /// In version 1 a layer's paths replace the earlier ones. Version 2 adds them, and also takes a
    /// bare list.
    fn add_skill_paths(&mut self, launch: &Launch, skills: &Value, scope: Scope) {
        let added = match skills.get("paths") {
            Some(paths) => paths,
            None if skills.is_array() && self.version == OpenCode::Two => skills,
            None => return,
        };
        if self.version == OpenCode::One {
            self.skill_paths.clear();
        }
        let roots = json::strings(added)
            .filter_map(|path| launch.environment().expand(path, &launch.cwd.path));
        self.skill_paths
            .extend(roots.map(|root| (paths::normalize(&root), scope)));
    }

    pub fn denies(&self, id: &str) -> bool {
        self.permissions
            .iter()
            .rfind(|permission| permission.pattern.matches(id))
            .is_some_and(|last| last.denies)
    }
}

fn format_of(version: OpenCode) -> SettingsFormat {
    let reaction = match version {
        OpenCode::One => "refuses to start with this file",
        OpenCode::Two => "ignores this file",
    };
    SettingsFormat {
        parse: json::parse_with_comments,
        mend: json::without_trailing_commas,
        reaction,
    }
}

/// In version 2, `OPENCODE_CONFIG_DIR` replaces the usual folder.
fn user_folders(environment: &Environment, version: OpenCode) -> Vec<String> {
    let custom = environment
        .variable("OPENCODE_CONFIG_DIR")
        .map(|folder| paths::join(&environment.cwd, folder));
    let usual = facts::CONFIG_HOME
        .folder(environment)
        .filter(|_| version == OpenCode::One || custom.is_none());
    usual.into_iter().chain(custom).collect()
}

fn permissions_in(layer: &Value, version: OpenCode) -> Vec<Permission> {
    let mut found = Vec::new();
    let mut add = |pattern: &str, denies| {
        found.push(Permission {
            pattern: WildMatch::new(pattern),
            denies,
        })
    };
    if let Some(is_on) = layer["tools"]["skill"].as_bool() {
        add("*", !is_on);
    }
    if let Some(effect) = layer["permission"].as_str() {
        add("*", effect == "deny");
    }
    for (_, rule) in json::members(&layer["permission"]).filter(|(action, _)| covers_skills(action))
    {
        if let Some(effect) = rule.as_str() {
            add("*", effect == "deny");
        }
        for (pattern, effect) in json::members(rule) {
            add(pattern, effect == "deny");
        }
    }
    if version == OpenCode::Two {
        for rule in json::items(&layer["permissions"]) {
            if let Some(pattern) = rule["resource"].as_str()
                && rule["action"].as_str().is_some_and(covers_skills)
            {
                add(pattern, rule["effect"] == "deny");
            }
        }
    }
    found
}

fn covers_skills(action: &str) -> bool {
    WildMatch::new(action).matches("skill")
}
