//! Which model Claude Code starts with, and how large it takes that model's context window to be.

use super::facts;
use super::settings::Settings;

/// After a model's name, this asks for the long window.
const LONG_SUFFIX: &str = "[1m]";
const CHARACTERS_PER_TOKEN: f64 = 3.0;
const OLDER_CHARACTERS_PER_TOKEN: f64 = 4.0;

pub(super) struct Model {
    pub name: String,
    /// In characters.
    pub window: f64,
}

pub(super) fn choose(asked: Option<&str>, settings: &Settings) -> Model {
    let from_variable = settings.variable("ANTHROPIC_MODEL");
    let written = asked
        .or(from_variable.as_deref())
        .or(settings.merged["model"].as_str());
    let written = written
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .unwrap_or("default");
    let asks_long = written.to_ascii_lowercase().ends_with(LONG_SUFFIX);
    let bare = if asks_long {
        &written[..written.len() - LONG_SUFFIX.len()]
    } else {
        written
    };
    let alias = facts::MODEL_ALIASES
        .iter()
        .find(|(alias, _)| alias.eq_ignore_ascii_case(bare));
    let name = alias.map_or(bare, |(_, model)| model);
    let id = name.to_ascii_lowercase();
    let is_older = facts::OLDER_MODELS.iter().any(|family| id.contains(family));
    let is_long = (asks_long || !is_older) && !settings.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT");
    let is_unknown = !id.contains("claude-") && !asks_long;
    let tokens = match settings.number("CLAUDE_CODE_MAX_CONTEXT_TOKENS") {
        Some(tokens) if is_unknown || settings.is_on("DISABLE_COMPACT") => tokens,
        _ if is_long => facts::LONG_WINDOW,
        _ => facts::SHORT_WINDOW,
    };
    if !is_older {
        return Model {
            name: name.to_owned(),
            window: tokens * CHARACTERS_PER_TOKEN,
        };
    }
    let suffix = if asks_long { LONG_SUFFIX } else { "" };
    Model {
        name: format!("{name}{suffix}"),
        window: tokens * OLDER_CHARACTERS_PER_TOKEN,
    }
}
