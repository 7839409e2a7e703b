//! `settings.json`: the person's, and the working folder's if that is trusted.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::facts;
use crate::hosts::launch::{SettingsFormat, state_file};
use crate::hosts::{Entry, Launch, SettingEffect};
use crate::paths;
use crate::syntax::SyntaxError;
use crate::syntax::json::{self, Spans};

pub(super) const FILE: &str = "settings.json";
const FORMAT: SettingsFormat = SettingsFormat {
    parse,
    mend: json::without_trailing_commas,
    reaction: "refuses to start with this file",
};

pub(super) struct Settings {
    pub is_trusted: bool,
    has_skills: bool,
    /// In lower case.
    disabled: FxHashSet<String>,
}

impl Settings {
    pub fn load(launch: &Launch) -> Self {
        let mut settings = Self {
            is_trusted: is_trusted(launch),
            has_skills: true,
            disabled: FxHashSet::default(),
        };
        let personal = facts::HOME.folder(launch.environment());
        let project = settings
            .is_trusted
            .then(|| paths::join(&launch.cwd.path, ".gemini"));
        for folder in personal.into_iter().chain(project) {
            let Some((_, layer)) = launch.settings(&paths::join(&folder, FILE), &FORMAT) else {
                continue;
            };
            let skills = &layer["skills"];
            settings.has_skills = skills["enabled"].as_bool().unwrap_or(settings.has_skills);
            settings
                .disabled
                .extend(json::strings(&skills["disabled"]).map(str::to_lowercase));
        }
        settings
    }

    pub fn apply(&self, entry: &mut Entry) {
        if !self.has_skills {
            entry.apply_setting(SettingEffect::Off, "`skills.enabled`");
        } else if !self.disabled.is_empty() && self.disabled.contains(&entry.name.to_lowercase()) {
            entry.apply_setting(SettingEffect::Off, "`skills.disabled`");
        }
    }
}

/// The decision for the nearest folder; without one the project counts as trusted.
fn is_trusted(launch: &Launch) -> bool {
    let environment = launch.environment();
    if environment.variable("GEMINI_CLI_TRUST_WORKSPACE") == Some("true") {
        return true;
    }
    let decisions = state_file(
        launch.tree,
        facts::HOME.join(environment, "trustedFolders.json"),
    );
    let covers = |(folder, decision): &(&String, &Value)| {
        let covered = if *decision == "TRUST_PARENT" {
            paths::parent(folder)
        } else {
            folder
        };
        paths::within(&launch.cwd.path, covered).is_some()
    };
    let nearest = json::members(&decisions)
        .filter(covers)
        .max_by_key(|(folder, _)| folder.len());
    nearest.is_none_or(|(_, decision)| decision != "DO_NOT_TRUST")
}

fn parse(source: &str) -> Result<Value, SyntaxError> {
    let settings = json::parse_with_comments_only(source)?;
    if json::items(&settings["skills"]["disabled"]).all(Value::is_string) {
        return Ok(settings);
    }
    Err(SyntaxError {
        message: "`skills.disabled` must hold only names".into(),
        span: Spans::of(source).of_key(&["skills", "disabled"]),
    })
}
