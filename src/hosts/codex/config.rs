//! `config.toml`: the user's, then each trusted project's.

use serde_json::Value;

use super::budget::Limit;
use super::facts;
use crate::hosts::{Launch, Problem, ProblemKind};
use crate::paths;
use crate::syntax::{SyntaxError, json, toml};

pub(super) struct Config<'t> {
    pub home: Option<String>,
    /// From the working folder up to the project's root.
    pub chain: Vec<&'t str>,
    pub user: Value,
    pub merged: Value,
    /// The project file that sets the limit, else the one at the project's root.
    limit_file: String,
    is_broken: bool,
}

impl<'t> Config<'t> {
    pub fn load(launch: &Launch<'t, '_>, problems: &mut Vec<Problem<'t>>) -> Self {
        let read = |path: &str, problems: &mut _| {
            launch.settings(path, parse, "refuses to start with this file", problems)
        };
        let home = launch.environment().user_folder("CODEX_HOME", ".codex");
        let user = home
            .as_ref()
            .and_then(|home| read(&paths::join(home, "config.toml"), problems))
            .map(|(_, user)| user)
            .unwrap_or_default();
        let markers: Vec<_> = user
            .get("project_root_markers")
            .map_or(vec![".git"], |markers| json::strings(markers).collect());
        let chain = launch
            .up_to(&markers)
            .unwrap_or_else(|| vec![&launch.cwd.path]);
        let top = chain[chain.len() - 1];
        let (mut merged, mut limit_file) = (user.clone(), paths::join(top, ".codex/config.toml"));
        for folder in chain
            .iter()
            .rev()
            .filter(|folder| Some(paths::join(folder, ".codex")) != home)
        {
            let trust = [folder, top]
                .into_iter()
                .find_map(|folder| user["projects"][folder]["trust_level"].as_str());
            let path = paths::join(folder, ".codex/config.toml");
            let is_trusted = !launch.environment().is_personal() || trust == Some("trusted");
            let Some((file, layer)) = is_trusted.then(|| read(&path, problems)).flatten() else {
                continue;
            };
            if layer["skills"].get("config").is_some() {
                let text = &launch.tree.document(file).text;
                problems.push(Problem {
                    kind: ProblemKind::Ignored,
                    file,
                    span: crate::text::line_at(text, text.find("skills.config").or(text.find("config")).unwrap_or(0)),
                    message: "Codex ignores `skills.config` in a project's config.toml".into(),
                    help: "it counts only in ~/.codex/config.toml; to hide a skill for everyone, set `policy.allow_implicit_invocation: false` in its agents/openai.yaml".into(),
                });
            }
            if layer["skills"].get("max_context_tokens").is_some() {
                limit_file = path;
            }
            json::merge(&mut merged, layer);
        }
        let is_broken = problems
            .iter()
            .any(|problem| matches!(problem.kind, ProblemKind::Discarded(_)));
        Self {
            home,
            chain,
            user,
            merged,
            limit_file,
            is_broken,
        }
    }

    pub fn shows_descriptions(&self) -> bool {
        self.merged["features"]["omit_skill_descriptions"] == false
    }

    pub fn editable_file(&self, launch: &Launch) -> Option<String> {
        (launch.install.is_none() && !self.is_broken).then(|| self.limit_file.clone())
    }

    pub fn model_and_limit(&self, launch: &Launch) -> (String, Limit) {
        let number = |value: &Value| {
            value
                .as_u64()
                .map(|number| number as usize)
                .filter(|number| *number > 0)
        };
        let catalog = self.merged["model_catalog_json"].as_str().and_then(|path| {
            launch
                .environment()
                .expand(path, self.home.as_deref().unwrap_or(&launch.cwd.path))
        });
        let catalog = launch.state_file(catalog);
        let models: Vec<_> = match catalog["models"].as_array() {
            Some(models) => models
                .iter()
                .filter_map(|model| {
                    Some((
                        model["slug"].as_str()?,
                        number(&model["context_window"]),
                        number(&model["max_context_window"]),
                    ))
                })
                .collect(),
            None => facts::MODELS
                .iter()
                .map(|&(slug, window, most)| (slug, Some(window), Some(most)))
                .collect(),
        };
        let model = launch
            .model
            .or(self.merged["model"].as_str())
            .or(models.first().map(|first| first.0))
            .unwrap_or(facts::MODELS[0].0);
        let bare = model
            .split_once('/')
            .map(|(_, bare)| bare)
            .filter(|bare| !bare.contains('/'))
            .unwrap_or(model);
        let known = models
            .iter()
            .filter(|(slug, ..)| model.starts_with(slug) || bare.starts_with(slug))
            .max_by_key(|(slug, ..)| slug.len());
        let (window, most) = known.map_or(
            (
                Some(facts::UNKNOWN_MODEL_WINDOW),
                Some(facts::UNKNOWN_MODEL_WINDOW),
            ),
            |&(_, window, most)| (window, most),
        );
        let window = number(&self.merged["model_context_window"])
            .map(|asked| asked.min(most.unwrap_or(asked)))
            .or(window)
            .or(most);
        let set = number(&self.merged["skills"]["max_context_tokens"])
            .map(|tokens| tokens.min(facts::MAX_TOKENS));
        let tokens = set
            .or(window.map(|window| (window.saturating_mul(facts::WINDOW_PERCENT) / 100).max(1)));
        (
            model.to_owned(),
            Limit {
                amount: tokens.unwrap_or(facts::CHARACTERS_WITHOUT_WINDOW),
                in_tokens: tokens.is_some(),
                window,
            },
        )
    }
}

/// Codex checks types as it parses, so a wrong one is as fatal as bad syntax.
fn parse(source: &str) -> Result<Value, SyntaxError> {
    let config: Value = toml::parse(source)?;
    let is_count = |value: &Value| value.as_u64().is_some_and(|count| count > 0);
    type Test = fn(&Value) -> bool;
    let types: [(&[&str], Test, &str); 6] = [
        (&["model"], Value::is_string, "text"),
        (&["model_context_window"], Value::is_i64, "a whole number"),
        (
            &["features", "omit_skill_descriptions"],
            Value::is_boolean,
            "true or false",
        ),
        (
            &["skills", "max_context_tokens"],
            is_count,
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
    match types
        .into_iter()
        .find(|(keys, accepts, _)| json::at(&config, keys).is_some_and(|value| !accepts(value)))
    {
        Some((keys, _, wanted)) => {
            let span = crate::text::line_at(source, source.find(keys[keys.len() - 1]).unwrap_or(0));
            Err(SyntaxError {
                message: format!("`{}` must be {wanted}", keys.join(".")),
                span,
            })
        }
        None => Ok(config),
    }
}
