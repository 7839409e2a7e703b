//! `openclaw.json`. Only a person has one, and a project none.

use serde_json::Value;

use super::facts::{self, Limit};
use crate::hosts::Launch;
use crate::hosts::launch::SettingsFormat;
use crate::paths;
use crate::syntax::json;

const FORMAT: SettingsFormat = SettingsFormat {
    parse: json::parse_json5,
    mend: |_| None,
    reaction: "refuses to start with this file",
};

pub(super) struct Config {
    pub values: Value,
}

impl Config {
    pub fn load(launch: &Launch) -> Self {
        let environment = launch.environment();
        let named = environment
            .variable("OPENCLAW_CONFIG_PATH")
            .and_then(|path| environment.expand(path, &environment.cwd));
        let path = named.or_else(|| facts::HOME.join(environment, "openclaw.json"));
        let file = path.and_then(|path| launch.settings(&path, &FORMAT));
        Self {
            values: file.map(|(_, values)| values).unwrap_or_default(),
        }
    }

    pub fn skills(&self) -> &Value {
        &self.values["skills"]
    }

    pub fn limit(&self, limit: Limit) -> usize {
        self.skills()["limits"][limit.key]
            .as_u64()
            .map_or(limit.default, |number| number as usize)
    }

    /// The folders that a list under `skills.load` names.
    pub fn folders(&self, launch: &Launch, key: &str) -> Vec<String> {
        let written = json::strings(&self.skills()["load"][key]);
        let expanded =
            written.filter_map(|path| launch.environment().expand(path, &launch.cwd.path));
        expanded.map(|path| paths::normalize(&path)).collect()
    }

    /// `None` if nothing is said of this plugin.
    pub fn wants_plugin(&self, id: &str) -> Option<bool> {
        let plugins = &self.values["plugins"];
        let lists = |key: &str| json::strings(&plugins[key]).any(|listed| listed == id);
        let is_not_allowed = plugins["allow"].get(0).is_some() && !lists("allow");
        if plugins["enabled"] == false || lists("deny") || is_not_allowed {
            return Some(false);
        }
        plugins["entries"][id]["enabled"]
            .as_bool()
            .or(lists("allow").then_some(true))
    }

    /// Whether the setting at this dotted path is truthy, as JavaScript has it.
    pub fn is_on(&self, path: &str) -> bool {
        match json::at(&self.values, &Vec::from_iter(path.split('.'))) {
            None => path == "browser.enabled",
            Some(value) => !(value.is_null() || *value == false || *value == 0 || *value == ""),
        }
    }
}
