//! `config.toml`: the user's, then each trusted project's.

use serde_json::Value;

use super::{facts, instructions};
use crate::files::Node;
use crate::hosts::launch::SettingsFormat;
use crate::hosts::{Launch, Problem, ProblemKind};
use crate::paths::{self, RealPath};
use crate::syntax::{SyntaxError, json, toml};

const PROJECT_FILE: &str = ".codex/config.toml";
const FORMAT: SettingsFormat = SettingsFormat {
    parse,
    mend: |_| None,
    reaction: "refuses to start with this file",
};
pub(super) const LIMIT_KEYS: &[&str] = &["skills", "max_context_tokens"];

/// The keys, a test of the value, and that test in words.
type TypeCheck = (&'static [&'static str], fn(&Value) -> bool, &'static str);

/// Codex checks types as it parses, so a wrong one is as fatal as bad syntax.
const TYPE_CHECKS: &[TypeCheck] = &[
    (&["model"], Value::is_string, "text"),
    (&[instructions::LIMIT_KEY], Value::is_u64, "a whole number"),
    (&["model_context_window"], Value::is_i64, "a whole number"),
    (
        &["features", "omit_skill_descriptions"],
        Value::is_boolean,
        "true or false",
    ),
    (
        LIMIT_KEYS,
        |value| count(value).is_some(),
        "a whole number above 0",
    ),
    (
        &["skills", "include_instructions"],
        Value::is_boolean,
        "true or false",
    ),
    (
        &["skills", "bundled", "enabled"],
        Value::is_boolean,
        "true or false",
    ),
];

pub(super) struct Config<'t> {
    pub home: Option<String>,
    /// From the working folder up to the project's root.
    pub folders: Vec<&'t str>,
    /// The person's own file alone, since some keys count only there.
    pub user: Value,
    pub merged: Value,
    /// The project file in which a new limit would take effect, if one can.
    pub limit_file: Option<String>,
}

impl<'t> Config<'t> {
    pub fn load(launch: &Launch<'t>) -> Self {
        let home = facts::HOME.folder(launch.environment());
        let user_file = home
            .as_ref()
            .and_then(|home| launch.settings(&paths::join(home, "config.toml"), &FORMAT));
        let user = user_file.map(|(_, user)| user).unwrap_or_default();
        let markers = user
            .get("project_root_markers")
            .map_or(vec![".git"], |markers| json::strings(markers).collect());
        let folders = launch
            .up_to(&markers)
            .unwrap_or_else(|| vec![&launch.cwd.path]);
        let mut config = Self {
            home,
            folders,
            merged: user.clone(),
            user,
            limit_file: None,
        };
        config.limit_file = Some(paths::join(config.project_root(), PROJECT_FILE));
        for folder in config.folders.clone().into_iter().rev() {
            config.add_layer(launch, folder);
        }
        if launch.install.is_alone || !launch.discarded_files().is_empty() {
            config.limit_file = None;
        }
        config
    }

    fn project_root(&self) -> &'t str {
        self.folders[self.folders.len() - 1]
    }

    fn add_layer(&mut self, launch: &Launch, folder: &str) {
        let is_the_users_own = Some(paths::join(folder, ".codex")) == self.home;
        if is_the_users_own || !self.trusts(launch, folder) {
            return;
        }
        let path = paths::join(folder, PROJECT_FILE);
        let Some((file, layer)) = launch.settings(&path, &FORMAT) else {
            return;
        };
        if layer["skills"].get("config").is_some() {
            note_ignored_rules(launch, file);
        }
        if json::at(&layer, LIMIT_KEYS).is_some() {
            self.limit_file = Some(path);
        }
        json::merge(&mut self.merged, layer);
    }

    fn trusts(&self, launch: &Launch, folder: &str) -> bool {
        let level_of = |folder| self.user["projects"][folder]["trust_level"].as_str();
        !launch.environment().is_personal()
            || level_of(folder).or(level_of(self.project_root())) == Some("trusted")
    }

    pub fn shows_descriptions(&self) -> bool {
        self.merged["features"]["omit_skill_descriptions"] == false
    }
}

/// A whole number above 0.
pub(super) fn count(value: &Value) -> Option<usize> {
    value
        .as_u64()
        .map(|number| number as usize)
        .filter(|number| *number > 0)
}

fn note_ignored_rules(launch: &Launch, file: &Node) {
    launch.note(Problem {
        kind: ProblemKind::Ignored,
        file: RealPath::clone(&file.path),
        span: toml::key_line(&launch.tree.document(file).text, &["skills", "config"]),
        message: "Codex ignores `skills.config` in a project's config.toml".into(),
        details: Vec::new(),
        help: "it counts only in ~/.codex/config.toml; to hide a skill for everyone, set \
            `policy.allow_implicit_invocation: false` in its agents/openai.yaml"
            .into(),
    });
}

fn parse(source: &str) -> Result<Value, SyntaxError> {
    let config: Value = toml::parse(source)?;
    for (keys, accepts, wanted) in TYPE_CHECKS {
        if json::at(&config, keys).is_some_and(|value| !accepts(value)) {
            return Err(SyntaxError {
                message: format!("`{}` must be {wanted}", keys.join(".")),
                span: toml::key_line(source, keys),
            });
        }
    }
    Ok(config)
}
