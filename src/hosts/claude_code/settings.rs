//! The layers of `settings.json`, and the variables that they and the process set.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::facts::{self, BuiltIn};
use super::validation;
use crate::files::{Environment, Node};
use crate::hosts::{Entry, Launch, Problem, ProblemKind, Reason, Scope, State};
use crate::paths;
use crate::syntax::json;
use crate::text;

/// The reason of a skill that neither the model nor the user can start.
pub const SWITCHED_OFF: &str = "`skillOverrides`: off";

pub(super) struct Settings<'t> {
    environment: &'t Environment,
    /// `~/.claude`, and the contents of `~/.claude.json`.
    pub home: Option<String>,
    pub state: Value,
    pub is_trusted: bool,
    pub merged: Value,
    layers: Vec<(Scope, &'t Node, Value)>,
    /// The project's shared file, unless the host discards it.
    shared_file: Option<String>,
}

pub fn state_file(environment: &Environment) -> Option<String> {
    environment
        .user_folder("CLAUDE_CONFIG_DIR", "")
        .map(|folder| paths::join(&folder, ".claude.json"))
}

impl<'t> Settings<'t> {
    pub fn load(launch: &Launch<'t, '_>, problems: &mut Vec<Problem<'t>>) -> Self {
        let environment = launch.environment();
        let home = environment.user_folder("CLAUDE_CONFIG_DIR", ".claude");
        let [shared, local] = [".claude/settings.json", ".claude/settings.local.json"]
            .map(|path| paths::join(&launch.cwd.path, path));
        let user = home
            .as_ref()
            .map(|home| (Scope::User, paths::join(home, "settings.json")));
        let (mut layers, mut merged) = (Vec::new(), Value::Null);
        for (scope, path) in user
            .into_iter()
            .chain([(Scope::Project, shared.clone()), (Scope::Project, local)])
        {
            let Some((file, layer)) = launch.settings(
                &path,
                validation::parse,
                "discards this whole file",
                problems,
            ) else {
                continue;
            };
            json::merge(&mut merged, layer.clone());
            layers.push((scope, file, layer));
        }
        problems.iter_mut().for_each(|problem| {
            problem.kind =
                ProblemKind::Discarded(validation::mend(&launch.tree.document(problem.file).text))
        });
        let is_discarded = launch.tree.file(&shared).is_some_and(|file| {
            problems
                .iter()
                .any(|problem| problem.file.path == file.path)
        });
        problems.extend(layers.iter().flat_map(|(_, file, layer)| {
            json::members(layer).filter_map(|(key, _)| idle_key(launch, file, key))
        }));
        let state = launch.state_file(state_file(environment));
        let is_trusted = !environment.is_personal()
            || paths::ancestors(&launch.cwd.path)
                .any(|folder| state["projects"][folder]["hasTrustDialogAccepted"] == true);
        Self {
            environment,
            home,
            state,
            is_trusted,
            merged,
            layers,
            shared_file: (launch.install.is_none() && !is_discarded).then_some(shared),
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

    pub fn enables(&self, builtin: &BuiltIn) -> bool {
        builtin.plugin.map_or_else(
            || self.bundles_skills(),
            |key| self.merged["enabledPlugins"][key] != false,
        ) && !builtin.switch.is_some_and(|switch| self.is_on(switch))
    }

    pub fn marketplace(&self, name: &str) -> Option<&Value> {
        let trusted = self
            .layers
            .iter()
            .rev()
            .filter(|(scope, ..)| *scope == Scope::User || self.is_trusted);
        trusted
            .filter_map(|(.., layer)| layer["extraKnownMarketplaces"].get(name))
            .next()
    }

    /// The project's file in which a new value for `keys` would win.
    pub fn file_for(&self, keys: &[&str]) -> Option<String> {
        let setter = self
            .layers
            .iter()
            .rfind(|(scope, _, layer)| *scope == Scope::Project && json::at(layer, keys).is_some());
        setter
            .map(|(_, file, _)| file.path.to_string())
            .or_else(|| self.shared_file.clone())
    }

    pub fn apply_override(&self, entry: &mut Entry) {
        match self.merged["skillOverrides"][&entry.name].as_str() {
            Some("off") => entry.switch_off(SWITCHED_OFF),
            Some("user-invocable-only") => {
                entry.switch_off("`skillOverrides`: user-invocable-only")
            }
            Some("name-only") => {
                entry.demote(
                    State::NameOnly,
                    Reason::Setting("`skillOverrides`: name-only".into()),
                );
                entry.label.clone_from(&entry.name);
            }
            _ => {}
        }
    }

    pub fn note_idle_overrides(
        &self,
        launch: &Launch,
        entries: &[Entry],
        problems: &mut Vec<Problem<'t>>,
    ) {
        if self.merged.get("skillOverrides").is_none() {
            return;
        }
        let scopes: FxHashMap<_, _> = entries
            .iter()
            .map(|entry| (entry.name.as_str(), entry.scope))
            .collect();
        let is_built_in = |key: &str| {
            facts::BUILT_INS.iter().any(|builtin| builtin.name == key)
                || facts::COMMANDS.split_whitespace().any(|name| name == key)
        };
        let is_of_plugin = |key: &str| {
            key.split_once(':').is_some_and(|(plugin, _)| {
                json::members(&self.merged["enabledPlugins"])
                    .any(|(id, _)| id.split('@').next() == Some(plugin))
            })
        };
        // The user's own file also serves other projects, so only the project's are judged.
        for (_, file, layer) in self
            .layers
            .iter()
            .filter(|(scope, ..)| *scope == Scope::Project)
        {
            for (key, _) in json::members(&layer["skillOverrides"]).filter(|(key, _)| {
                !is_built_in(key)
                    && scopes
                        .get(key.as_str())
                        .is_none_or(|scope| *scope == Scope::Plugin)
            }) {
                let overridable = || entries.iter().filter(|entry| entry.scope != Scope::Plugin);
                let by_alias = overridable().find(|entry| {
                    entry
                        .reading
                        .is_some_and(|reading| reading.name.as_ref() == Some(key))
                });
                let meant = by_alias.map(|entry| entry.name.as_str()).or_else(|| {
                    overridable()
                        .map(|entry| entry.name.as_str())
                        .find(|name| strsim::osa_distance(key, name) == 1)
                });
                let (cause, help) = match meant {
                    _ if scopes.contains_key(key.as_str()) || is_of_plugin(key) => (
                        "it does not reach a plugin's skills",
                        "disable the plugin, or set `disable-model-invocation` in the skill".into(),
                    ),
                    Some(folder) => ("no skill's folder has that name", format!("did you mean `{folder}`?")),
                    None => (
                        "no skill's folder has that name",
                        "remove it; an override for a personal skill belongs in ~/.claude/settings.json".into(),
                    ),
                };
                problems.push(Problem {
                    kind: ProblemKind::IdleOverride {
                        key: key.clone(),
                        meant: meant.map(str::to_owned),
                    },
                    file,
                    span: json::key_span(
                        &launch.tree.document(file).text,
                        &["skillOverrides", key],
                    ),
                    message: format!(
                        "The `skillOverrides` entry `{}` does nothing: {cause}",
                        text::excerpt(key, 80)
                    ),
                    help,
                });
            }
        }
    }
}

/// A key that looks like one about skills, but that the host does not read.
fn idle_key<'t>(launch: &Launch<'t, '_>, file: &'t Node, key: &str) -> Option<Problem<'t>> {
    let is_near = |known: &&str| {
        *known != key
            && key.len().abs_diff(known.len()) <= 3
            && strsim::osa_distance(
                &key.replace(['_', '-'], "").to_lowercase(),
                &known.to_lowercase(),
            ) <= 2
    };
    let (kind, help) = match [
        facts::CAP_KEY,
        facts::FRACTION_KEY,
        "skillOverrides",
        "disableBundledSkills",
    ]
    .into_iter()
    .find(is_near)
    {
        Some(known) => (
            ProblemKind::Misspelled {
                meant: Some(known.to_owned()),
            },
            format!("did you mean `{known}`?"),
        ),
        None if key == facts::IGNORED_CAP_KEY => (
            ProblemKind::IgnoredCap,
            format!(
                "keep the limit as `max-chars` in skillfit.toml; the host's own key, `{}`, would cut descriptions",
                facts::CAP_KEY
            ),
        ),
        None => return None,
    };
    Some(Problem {
        kind,
        file,
        span: json::key_span(&launch.tree.document(file).text, &[key]),
        message: format!("Claude Code ignores `{key}`"),
        help,
    })
}
