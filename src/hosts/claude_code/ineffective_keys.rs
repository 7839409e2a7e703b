//! Keys in Claude Code's settings that are about skills, and do nothing.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::facts;
use super::settings::{Layer, Settings};
use crate::hosts::{Entry, Launch, MovableCap, Problem, ProblemKind, Scope};
use crate::paths::RealPath;
use crate::syntax::json::{self, Spans};
use crate::text::excerpt;

const OVERRIDES_KEY: &str = "skillOverrides";
const SKILL_KEYS: [&str; 4] = [
    facts::CAP_KEY,
    facts::FRACTION_KEY,
    OVERRIDES_KEY,
    "disableBundledSkills",
];
const MAX_EDITS: usize = 2;
const LONGEST_KEY_SHOWN: usize = 80;

/// The keys that one JSON object has, or will have once its fixes are applied.
struct TakenKeys<'a>(FxHashSet<&'a str>);

impl<'a> TakenKeys<'a> {
    fn of(object: &'a Value) -> Self {
        Self(json::members(object).map(|(key, _)| key.as_str()).collect())
    }

    /// `None` if a rename to `key` would leave the object with two of that name.
    fn claim(&mut self, key: &'a str) -> Option<String> {
        self.0.insert(key).then(|| key.to_owned())
    }
}

/// Notes each top-level key that looks like one about skills, but that the host does not read.
pub(super) fn note_misspellings(launch: &Launch, settings: &Settings) {
    for layer in &settings.layers {
        let spans = LazyCell::new(|| Spans::of(&launch.tree.document(layer.file).text));
        let mut taken = TakenKeys::of(&layer.values);
        for (key, _) in json::members(&layer.values) {
            let (kind, help) = if key == facts::IGNORED_CAP_KEY {
                (
                    ProblemKind::IgnoredCap(movable_cap(launch, layer)),
                    help_for_ignored_cap(),
                )
            } else if let Some(meant) = SKILL_KEYS.into_iter().find(|known| is_near(key, known)) {
                let rename_to = taken.claim(meant);
                (
                    ProblemKind::Misspelled { rename_to },
                    format!("did you mean `{meant}`?"),
                )
            } else {
                continue;
            };
            launch.note(Problem {
                kind,
                file: RealPath::clone(&layer.file.path),
                span: spans.of_key(&[key]),
                message: format!("Claude Code ignores `{key}`"),
                details: Vec::new(),
                help,
            });
        }
    }
}

/// Whatever the letter case, and whether or not `_` or `-` stands between the words.
fn is_near(key: &str, known: &str) -> bool {
    let letters = key.replace(['_', '-'], "").to_lowercase();
    key != known
        && letters.len().abs_diff(known.len()) <= MAX_EDITS
        && strsim::osa_distance(&letters, &known.to_lowercase()) <= MAX_EDITS
}

/// Guides tell teams to limit their descriptions with `maxSkillDescriptionChars`, which the host
/// never reads. What such a team wants is a lint, and not the host's real key, which cuts text.
fn help_for_ignored_cap() -> String {
    format!(
        "keep the limit as `max-chars` in skillfit.toml; the host's own key, `{}`, would cut \
         descriptions",
        facts::CAP_KEY
    )
}

/// What a fix needs to move that limit to `skillfit.toml`. The config holds for the whole
/// repository, so only a limit in the root's shared settings can go there.
fn movable_cap(launch: &Launch, layer: &Layer) -> Option<MovableCap> {
    if launch.environment().relative(&layer.file.path) != facts::SHARED_SETTINGS {
        return None;
    }
    let limit = layer.values[facts::IGNORED_CAP_KEY]
        .as_i64()
        .filter(|limit| *limit > 0)?;
    let settings = &launch.tree.document(layer.file).text;
    let settings_without_it = json::remove(settings, &[facts::IGNORED_CAP_KEY])?;
    Some(MovableCap {
        limit,
        settings_without_it,
    })
}

/// Notes each override that reaches no skill. The user's own file also serves other projects, so it
/// is not judged.
pub(super) fn note_overrides(launch: &Launch, settings: &Settings, entries: &[Entry]) {
    if settings.merged.get(OVERRIDES_KEY).is_none() {
        return;
    }
    let scopes: FxHashMap<_, _> = entries
        .iter()
        .map(|entry| (entry.name.as_str(), entry.scope))
        .collect();
    for layer in settings.project_layers() {
        let spans = Spans::of(&launch.tree.document(layer.file).text);
        let overrides = &layer.values[OVERRIDES_KEY];
        let mut taken = TakenKeys::of(overrides);
        for (key, _) in json::members(overrides) {
            let is_of_plugin = match scopes.get(key.as_str()) {
                _ if facts::is_built_in(key) => continue,
                Some(Scope::Plugin) => true,
                Some(_) => continue,
                None => names_enabled_plugin(key, settings),
            };
            let meant = meant_skill(key, entries).filter(|_| !is_of_plugin);
            let (cause, help) = cause_and_help(is_of_plugin, meant);
            let rename_to = meant.and_then(|name| taken.claim(name));
            launch.note(Problem {
                kind: ProblemKind::IneffectiveOverride {
                    skill: key.clone(),
                    rename_to,
                },
                file: RealPath::clone(&layer.file.path),
                span: spans.of_key(&[OVERRIDES_KEY, key]),
                message: format!(
                    "The `{OVERRIDES_KEY}` entry `{}` does nothing: {cause}",
                    excerpt(key, LONGEST_KEY_SHOWN)
                ),
                details: Vec::new(),
                help,
            });
        }
    }
}

/// The skill that declares this name, else one whose folder's name is one typo away.
fn meant_skill<'e>(key: &str, entries: &'e [Entry]) -> Option<&'e str> {
    let overridable = || entries.iter().filter(|entry| entry.scope != Scope::Plugin);
    let by_declared_name = overridable().find(|entry| entry.declared_name() == Some(key));
    let meant = by_declared_name
        .or_else(|| overridable().find(|entry| strsim::osa_distance(key, &entry.name) == 1))?;
    Some(&meant.name)
}

fn names_enabled_plugin(key: &str, settings: &Settings) -> bool {
    let Some((plugin, _)) = key.split_once(':') else {
        return false;
    };
    json::members(&settings.merged["enabledPlugins"])
        .any(|(id, is_on)| id.split('@').next() == Some(plugin) && *is_on != false)
}

fn cause_and_help(is_of_plugin: bool, meant: Option<&str>) -> (&'static str, String) {
    if is_of_plugin {
        return (
            "it does not reach a plugin's skills",
            "disable the plugin, or set `disable-model-invocation` in the skill".into(),
        );
    }
    let help = match meant {
        Some(folder) => format!("did you mean `{folder}`?"),
        None => {
            "remove it; an override for a personal skill belongs in ~/.claude/settings.json".into()
        }
    };
    ("no skill's folder has that name", help)
}
