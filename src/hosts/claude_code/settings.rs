//! The layers of `settings.json`, and the variables that they and the process set.

use std::borrow::Cow;

use serde_json::Value;
use wildmatch::WildMatch;

use super::facts::{self, BuiltIn};
use super::validation;
use crate::files::{Environment, Node};
use crate::hosts::launch::{SettingsFormat, state_file};
use crate::hosts::{Entry, Launch, Scope, SettingEffect};
use crate::paths;
use crate::syntax::json;

const FORMAT: SettingsFormat = SettingsFormat {
    parse: validation::parse,
    mend: validation::mend,
    reaction: "discards this whole file",
};

pub(super) struct Settings<'t> {
    pub environment: &'t Environment,
    /// The contents of `~/.claude.json`.
    pub state: Value,
    /// Whether the person has accepted the project. A stateless run takes that for granted.
    pub is_trusted: bool,
    /// Weakest first.
    pub layers: Vec<Layer<'t>>,
    pub merged: Value,
    /// The project's shared file, unless the host discards it.
    shared_file: Option<String>,
}

pub(super) struct Layer<'t> {
    pub scope: Scope,
    pub file: &'t Node,
    pub values: Value,
}

pub(super) fn state_path(environment: &Environment) -> Option<String> {
    Some(paths::join(
        &environment.user_folder(facts::HOME_VARIABLE, "")?,
        ".claude.json",
    ))
}

impl<'t> Settings<'t> {
    pub fn load(launch: &Launch<'t>) -> Self {
        let environment = launch.environment();
        let layers = read_layers(launch);
        let mut merged = Value::Null;
        for layer in &layers {
            json::merge(&mut merged, layer.values.clone());
        }
        let state = state_file(launch.tree, state_path(environment));
        let is_accepted = |folder| state["projects"][folder]["hasTrustDialogAccepted"] == true;
        let is_trusted =
            !environment.is_personal() || paths::ancestors(&launch.cwd.path).any(is_accepted);
        let shared = paths::join(&launch.cwd.path, facts::SHARED_SETTINGS);
        let is_discarded = launch
            .tree
            .file(&shared)
            .is_some_and(|file| launch.discarded_files().contains(&file.path));
        let shared_file = (!launch.install.is_alone && !is_discarded).then_some(shared);
        Self {
            environment,
            state,
            is_trusted,
            layers,
            merged,
            shared_file,
        }
    }

    pub fn variable(&self, name: &str) -> Option<Cow<'_, str>> {
        match self.merged["env"].get(name) {
            Some(Value::String(text)) => Some(Cow::from(text)).filter(|text| !text.is_empty()),
            Some(other) => Some(other.to_string().into()),
            None => self.environment.variable(name).map(Cow::from),
        }
    }

    pub fn is_on(&self, variable: &str) -> bool {
        self.variable(variable).is_some_and(|value| {
            matches!(
                value.trim().to_lowercase().as_str(),
                "1" | "true" | "yes" | "on"
            )
        })
    }

    pub fn cap(&self) -> usize {
        self.merged[facts::CAP_KEY]
            .as_f64()
            .map_or(facts::CAP, |cap| cap as usize)
    }

    pub fn team_cap(&self) -> Option<usize> {
        self.merged[facts::IGNORED_CAP_KEY]
            .as_f64()
            .map(|cap| cap as usize)
            .filter(|cap| *cap > 0)
    }

    pub fn bundles_skills(&self) -> bool {
        self.merged["disableBundledSkills"] != true
            && !self.is_on("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")
    }

    /// A variable's number, unless it is 0.
    pub fn number(&self, variable: &str) -> Option<f64> {
        parse_number(self.variable(variable)?.trim()).filter(|number| *number != 0.0)
    }

    pub fn has_workflows(&self) -> bool {
        self.merged["disableWorkflows"] != true
            && self.merged["enableWorkflows"] != false
            && !self.is_on("CLAUDE_CODE_DISABLE_WORKFLOWS")
    }

    /// Without its `Skill` tool the model gets no listing. The rules of all layers add up.
    pub fn denies_skills(&self) -> bool {
        let mut rules = self
            .layers
            .iter()
            .flat_map(|layer| json::strings(&layer.values["permissions"]["deny"]));
        rules.any(|rule| WildMatch::new(rule.strip_suffix("(*)").unwrap_or(rule)).matches("Skill"))
    }

    pub fn enables(&self, builtin: &BuiltIn) -> bool {
        let is_switched_off = builtin.switch.is_some_and(|switch| self.is_on(switch));
        if is_switched_off || (builtin.name == facts::WORKFLOW_GUIDE && !self.has_workflows()) {
            return false;
        }
        match builtin.plugin {
            Some(key) => self.merged["enabledPlugins"][key] != false,
            None => self.bundles_skills(),
        }
    }

    /// Only a trusted layer may declare one.
    pub fn marketplace(&self, name: &str) -> Option<&Value> {
        let mut trusted = self
            .layers
            .iter()
            .rev()
            .filter(|layer| layer.scope == Scope::User || self.is_trusted);
        trusted.find_map(|layer| layer.values["extraKnownMarketplaces"].get(name))
    }

    pub fn project_layers(&self) -> impl DoubleEndedIterator<Item = &Layer<'t>> {
        self.layers
            .iter()
            .filter(|layer| layer.scope == Scope::Project)
    }

    /// The project's file in which a new value for `keys` would win.
    pub fn file_for(&self, keys: &[&str]) -> Option<String> {
        match self
            .project_layers()
            .rfind(|layer| json::at(&layer.values, keys).is_some())
        {
            Some(setter) => Some(setter.file.path.to_string()),
            None => self.shared_file.clone(),
        }
    }

    /// The person's own file, unless one of the project's would win over it.
    pub fn personal_file_for(&self, keys: &[&str]) -> Option<String> {
        let mut layers = self.project_layers();
        let is_overruled = layers.any(|layer| json::at(&layer.values, keys).is_some());
        facts::HOME
            .join(self.environment, "settings.json")
            .filter(|_| self.shared_file.is_some() && !is_overruled)
    }

    /// `skillOverrides` does not reach a plugin's skills.
    pub fn apply_override(&self, entry: &mut Entry) {
        if entry.scope == Scope::Plugin {
            return;
        }
        match self.merged["skillOverrides"][&*entry.name].as_str() {
            Some("off") => entry.apply_setting(SettingEffect::Off, "`skillOverrides`: off"),
            Some("user-invocable-only") => entry.apply_setting(
                SettingEffect::UserOnly,
                "`skillOverrides`: user-invocable-only",
            ),
            Some("name-only") => {
                entry.apply_setting(SettingEffect::NameOnly, "`skillOverrides`: name-only");
                entry.label.clone_from(&entry.name);
            }
            _ => {}
        }
    }
}

fn read_layers<'t>(launch: &Launch<'t>) -> Vec<Layer<'t>> {
    let personal = facts::HOME
        .join(launch.environment(), "settings.json")
        .map(|path| (Scope::User, path));
    let in_project = [facts::SHARED_SETTINGS, facts::LOCAL_SETTINGS]
        .map(|path| (Scope::Project, paths::join(&launch.cwd.path, path)));
    let mut layers = Vec::new();
    for (scope, path) in personal.into_iter().chain(in_project) {
        if let Some((file, values)) = launch.settings(&path, &FORMAT) {
            layers.push(Layer {
                scope,
                file,
                values,
            });
        }
    }
    layers
}

/// It may be hexadecimal, or have an exponent or thousands separators.
fn parse_number(text: &str) -> Option<f64> {
    let digits = match ['_', ',', ' ']
        .into_iter()
        .find(|separator| is_grouped_by(*separator, text))
    {
        Some(separator) => text.replace(separator, ""),
        None => text.to_owned(),
    };
    if let Some(hex) = digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        return u64::from_str_radix(hex, 16)
            .ok()
            .map(|number| number as f64);
    }
    // Rust also reads "inf" and "NaN", which JavaScript does not.
    digits
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() || digits.ends_with("Infinity"))
}

fn is_grouped_by(separator: char, text: &str) -> bool {
    let Some((first, rest)) = text.trim_start_matches(['+', '-']).split_once(separator) else {
        return false;
    };
    (1..=3).contains(&first.len()) && rest.split(separator).all(|group| group.len() == 3)
}
