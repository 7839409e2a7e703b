//! Keys in Claude Code's settings that are about skills, and do nothing.

use rustc_hash::FxHashMap;

use super::facts;
use super::settings::{Layer, Settings};
use crate::hosts::{Entry, Launch, MovableCap, Problem, ProblemKind, Scope};
use crate::paths::RealPath;
use crate::syntax::json::{self, KeySpans};
use crate::text::excerpt;

const OVERRIDES_KEY: &str = "skillOverrides";
const SKILL_KEYS: [&str; 4] = [
    facts::CAP_KEY,
    facts::FRACTION_KEY,
    OVERRIDES_KEY,
    "disableBundledSkills",
];
const LONGEST_KEY_SHOWN: usize = 80;

/// Notes each top-level key that looks like one about skills, but that the host does not read.
pub(super) fn note_misspellings(launch: &Launch, settings: &Settings) {
    for layer in &settings.layers {
        let spans =
            std::cell::LazyCell::new(|| KeySpans::of(&launch.tree.document(layer.file).text));
        for (key, _) in json::members(&layer.values) {
            let Some((kind, help)) = misspelling(launch, layer, key) else {
                continue;
            };
            let message = format!("Claude Code ignores `{key}`");
            launch.note(Problem {
                kind,
                file: RealPath::clone(&layer.file.path),
                span: spans.get(&[key]),
                message,
                help,
            });
        }
    }
}

fn misspelling(launch: &Launch, layer: &Layer, key: &str) -> Option<(ProblemKind, String)> {
    if key == facts::IGNORED_CAP_KEY {
        let help = format!(
            "keep the limit as `max-chars` in skillfit.toml; the host's own key, `{}`, would cut \
             descriptions",
            facts::CAP_KEY
        );
        return Some((ProblemKind::IgnoredCap(movable_cap(launch, layer)), help));
    }
    let meant = SKILL_KEYS.into_iter().find(|known| is_near(key, known))?;
    let rename_to = layer.values.get(meant).is_none().then(|| meant.to_owned());
    Some((
        ProblemKind::Misspelled { rename_to },
        format!("did you mean `{meant}`?"),
    ))
}

fn is_near(key: &str, known: &str) -> bool {
    const MAX_LENGTH_DIFFERENCE: usize = 3;
    const MAX_EDITS: usize = 2;
    key != known
        && key.len().abs_diff(known.len()) <= MAX_LENGTH_DIFFERENCE
        && strsim::osa_distance(
            &key.replace(['_', '-'], "").to_lowercase(),
            &known.to_lowercase(),
        ) <= MAX_EDITS
}

fn movable_cap(launch: &Launch, layer: &Layer) -> Option<MovableCap> {
    if launch.environment().relative(&layer.file.path) != facts::SHARED_SETTINGS {
        return None;
    }
    let limit = layer.values[facts::IGNORED_CAP_KEY]
        .as_i64()
        .filter(|limit| *limit > 0)?;
    let rest = json::set(
        &launch.tree.document(layer.file).text,
        &[facts::IGNORED_CAP_KEY],
        None,
    )?;
    Some(MovableCap { limit, rest })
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
        let spans = KeySpans::of(&launch.tree.document(layer.file).text);
        let overrides = &layer.values[OVERRIDES_KEY];
        for (key, _) in json::members(overrides) {
            let scope = scopes.get(key.as_str());
            if facts::is_built_in(key) || scope.is_some_and(|scope| *scope != Scope::Plugin) {
                continue;
            }
            let meant = meant_skill(key, entries);
            let (cause, help) = cause_and_help(
                scope.is_some() || names_enabled_plugin(key, settings),
                meant,
            );
            let rename_to = meant
                .filter(|name| overrides.get(name).is_none())
                .map(str::to_owned);
            launch.note(Problem {
                kind: ProblemKind::IdleOverride {
                    skill: key.clone(),
                    rename_to,
                },
                file: RealPath::clone(&layer.file.path),
                span: spans.get(&[OVERRIDES_KEY, key]),
                message: format!(
                    "The `{OVERRIDES_KEY}` entry `{}` does nothing: {cause}",
                    excerpt(key, LONGEST_KEY_SHOWN)
                ),
                help,
            });
        }
    }
}

/// The skill that declares this name, else one whose folder's name is one slip away.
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
        .any(|(id, _)| id.split('@').next() == Some(plugin))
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
