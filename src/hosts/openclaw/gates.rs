//! What keeps a loaded skill out of the listing: the person's settings, and the skill's own demands
//! on the machine.

use serde_json::Value;

use super::config::Config;
use super::facts;
use crate::hosts::{Entry, Launch, Scope, SettingEffect};
use crate::paths;
use crate::syntax::json;
use crate::text::series;

const NAMES_SHOWN: usize = 4;

/// Hides what is gated. Only a personal run knows the machine; any other counts a skill with gates
/// as listed, and the sentence that is returned says so.
pub(super) fn apply(launch: &Launch, config: &Config, entries: &mut Vec<Entry>) -> Option<String> {
    let knows_machine = launch.environment().is_personal();
    let mut assumed = Vec::new();
    for entry in entries.iter_mut() {
        let gates = gates_of(entry).clone();
        let own_settings =
            &config.skills()["entries"][gates["skillKey"].as_str().unwrap_or(&entry.name)];
        let allowed = config.values["agents"]["defaults"]["skills"].as_array();
        if own_settings["enabled"] == false {
            entry.apply_setting(SettingEffect::Off, "`skills.entries`");
        } else if allowed.is_some_and(|names| !names.iter().any(|name| *name == *entry.name)) {
            entry.apply_setting(SettingEffect::Off, "`agents.defaults.skills`");
        } else if let Some(unmet) = (Machine {
            launch,
            config,
            own_settings,
        })
        .unmet(&gates)
        {
            if knows_machine || entry.scope == Scope::Builtin {
                entry.apply_setting(SettingEffect::Off, unmet);
            } else if entry.is_listed() {
                assumed.push(entry.name.clone());
            }
        }
    }
    entries.retain(|entry| entry.scope != Scope::Builtin || entry.is_listed());
    (!assumed.is_empty()).then(|| {
        format!(
            "Counted as listed, though OpenClaw lists them only where their programs, variables and system are there: {}. --user checks this machine.",
            series(assumed, NAMES_SHOWN)
        )
    })
}

fn gates_of(entry: &Entry) -> &Value {
    let gates = match entry.reading() {
        Some(reading) => reading.gates.as_deref(),
        None => facts::built_in(&entry.name).map(|builtin| &builtin.gates),
    };
    gates.unwrap_or(&Value::Null)
}

/// A run that is not personal sees one that has nothing.
struct Machine<'a, 't> {
    launch: &'a Launch<'t>,
    config: &'a Config,
    /// Those for the one skill.
    own_settings: &'a Value,
}

impl Machine<'_, '_> {
    fn unmet(&self, gates: &Value) -> Option<&'static str> {
        let needed = |key: &str| list(&gates["requires"][key]);
        let (systems, any_programs) = (list(&gates["os"]), needed("anyBins"));
        if !systems.is_empty() && !systems.iter().any(|system| self.runs(system)) {
            return Some("it is for another system");
        }
        if gates["always"] == true {
            return None;
        }
        if !needed("bins")
            .iter()
            .all(|program| self.has_program(program))
            || !(any_programs.is_empty()
                || any_programs.iter().any(|program| self.has_program(program)))
        {
            return Some("a program that it requires is missing");
        }
        if !needed("env")
            .iter()
            .all(|variable| self.has_variable(variable, gates))
        {
            return Some("a variable that it requires is not set");
        }
        (!needed("config").iter().all(|path| self.config.is_on(path)))
            .then_some("a setting that it requires is off")
    }

    fn runs(&self, system: &str) -> bool {
        let running = match std::env::consts::OS {
            "macos" => "darwin",
            "windows" => "win32",
            other => other,
        };
        self.launch.environment().is_personal() && system == running
    }

    fn has_program(&self, name: &str) -> bool {
        let tree = self.launch.tree;
        let folders = std::env::split_paths(tree.environment.variable("PATH").unwrap_or_default());
        let mut folders = folders
            .map(|folder| paths::from_native(&folder))
            .filter(|folder| !folder.is_empty());
        folders.any(|folder| {
            let file = tree.file(&format!("{folder}/{name}{}", std::env::consts::EXE_SUFFIX));
            file.is_some_and(|file| tree.source.is_executable(&file.path))
        })
    }

    fn has_variable(&self, name: &str, gates: &Value) -> bool {
        let is_set = |value: &Value| !value.is_null() && *value != "";
        self.launch.environment().variable(name).is_some()
            || is_set(&self.own_settings["env"][name])
            || (gates["primaryEnv"] == name && is_set(&self.own_settings["apiKey"]))
    }
}

/// Text with commas counts as a list.
fn list(value: &Value) -> Vec<&str> {
    let items: Vec<_> = match value.as_str() {
        Some(text) => text.split(',').collect(),
        None => json::strings(value).collect(),
    };
    items
        .into_iter()
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect()
}
