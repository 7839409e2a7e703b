//! `opencode.json`: more roots, and permissions that hide skills.

use serde_json::Value;

use super::Version;
use crate::hosts::{Launch, Problem, Scope};
use crate::paths;
use crate::syntax::json;

#[derive(Default)]
pub(super) struct Config {
    /// Later beats earlier, here and below.
    pub user_folders: Vec<String>,
    pub skill_paths: Vec<(String, Scope)>,
    /// A pattern, and whether it denies.
    rules: Vec<(String, bool)>,
}

impl Config {
    pub fn load<'t>(
        launch: &Launch<'t, '_>,
        version: Version,
        folders: &[&str],
        problems: &mut Vec<Problem<'t>>,
    ) -> Self {
        let environment = launch.environment();
        let usual = environment
            .user_folder("XDG_CONFIG_HOME", ".config")
            .map(|folder| paths::join(&folder, "opencode"));
        let custom = environment
            .variable("OPENCODE_CONFIG_DIR")
            .map(|folder| paths::join(&environment.cwd, folder));
        let usual = usual.filter(|_| version == Version::One || custom.is_none());
        let mut config = Self {
            user_folders: usual.into_iter().chain(custom).collect(),
            ..Self::default()
        };

        let mut layers: Vec<_> = config
            .user_folders
            .iter()
            .map(|folder| (folder.clone(), Scope::User))
            .collect();
        layers.extend(
            folders
                .iter()
                .rev()
                .map(|folder| (folder.to_string(), Scope::Project)),
        );
        layers.extend(
            folders
                .iter()
                .rev()
                .map(|folder| (paths::join(folder, ".opencode"), Scope::Project)),
        );
        let reaction = if version == Version::One {
            "refuses to start with this file"
        } else {
            "ignores this file"
        };
        let mut agent_rules = Vec::new();
        for (folder, scope) in layers {
            for name in ["opencode.json", "opencode.jsonc"] {
                let Some((_, layer)) = launch.settings(
                    &paths::join(&folder, name),
                    json::parse_with_comments,
                    reaction,
                    problems,
                ) else {
                    continue;
                };
                let skills = &layer["skills"];
                if let Some(added) = skills
                    .get("paths")
                    .or(Some(skills).filter(|skills| skills.is_array() && version == Version::Two))
                {
                    if version == Version::One {
                        config.skill_paths.clear();
                    }
                    let roots = json::strings(added)
                        .filter_map(|path| environment.expand(path, &launch.cwd.path));
                    config
                        .skill_paths
                        .extend(roots.map(|root| (paths::normalize(&root), scope)));
                }
                config.rules.extend(rules(&layer, version));
                agent_rules.extend(rules(&layer["agent"]["build"], version));
            }
        }
        config.rules.extend(agent_rules);
        config
    }

    pub fn denies(&self, id: &str) -> bool {
        self.rules
            .iter()
            .rfind(|(pattern, _)| is_match(pattern, id))
            .is_some_and(|(_, denies)| *denies)
    }
}

fn rules(layer: &Value, version: Version) -> Vec<(String, bool)> {
    let mut rules = Vec::from_iter(
        layer["tools"]["skill"]
            .as_bool()
            .map(|is_on| ("*".to_owned(), !is_on)),
    );
    let for_skills = json::members(&layer["permission"])
        .filter(|(action, _)| is_match(action, "skill"))
        .map(|(_, rule)| rule);
    for rule in for_skills.chain(Some(&layer["permission"]).filter(|all| all.is_string())) {
        rules.extend(
            rule.as_str()
                .map(|effect| ("*".to_owned(), effect == "deny")),
        );
        rules.extend(
            json::members(rule).map(|(pattern, effect)| (pattern.clone(), effect == "deny")),
        );
    }
    let listed = layer["permissions"]
        .as_array()
        .filter(|_| version == Version::Two)
        .into_iter()
        .flatten();
    let listed = listed.filter(|rule| {
        rule["action"]
            .as_str()
            .is_some_and(|action| is_match(action, "skill"))
    });
    rules.extend(listed.filter_map(|rule| {
        Some((
            rule["resource"].as_str()?.to_owned(),
            rule["effect"] == "deny",
        ))
    }));
    rules
}

fn is_match(pattern: &str, text: &str) -> bool {
    wildmatch::WildMatch::new(pattern).matches(text)
}
