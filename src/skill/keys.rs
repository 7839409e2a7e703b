//! The frontmatter keys that hosts read, and which of them a misspelled one means.

use super::{Field, Frontmatter};

/// The guard: it keeps the model from starting a skill by itself.
pub const GUARD_KEY: &str = "disable-model-invocation";

/// The keys that change what a host does.
pub const HOST_KEYS: &[&str] = &[
    "name",
    "description",
    "when_to_use",
    GUARD_KEY,
    "user-invocable",
    "allowed-tools",
    "argument-hint",
    "paths",
    "model",
    "context",
    "agent",
    "hooks",
    "effort",
];

/// The specification has these too, so they are nobody's slip.
const OTHER_KNOWN_KEYS: &[&str] = &["license", "metadata", "version", "compatibility"];

/// The host's key that `written` misspells, if it does.
pub fn meant_by(written: &str) -> Option<&'static str> {
    if HOST_KEYS.contains(&written) || OTHER_KNOWN_KEYS.contains(&written) {
        return None;
    }
    HOST_KEYS.iter().copied().find(|key| is_near(written, key))
}

/// Whether a line starts with a key in lower case, and its colon.
pub fn starts_field(line: &str) -> bool {
    let rest = line
        .trim_start_matches(|letter: char| letter.is_ascii_lowercase() || "-_".contains(letter));
    line.starts_with(|first: char| first.is_ascii_lowercase())
        && rest
            .strip_prefix(':')
            .is_some_and(|value| value.is_empty() || value.starts_with(char::is_whitespace))
}

/// The first field whose key misspells `key`.
pub fn misspelling_of<'f>(frontmatter: &'f Frontmatter, key: &str) -> Option<&'f Field> {
    frontmatter
        .fields
        .iter()
        .find(|field| meant_by(field.name(&frontmatter.text)) == Some(key))
}

/// Whether `written` is not `key`, but was meant to be.
pub fn is_near(written: &str, key: &str) -> bool {
    if written == key || !written.is_ascii() {
        return false;
    }
    is_slip(written, key) || (key == GUARD_KEY && rewords_guard(written))
}

/// Whether the two differ only in case, punctuation and a letter or two.
pub fn is_slip(written: &str, key: &str) -> bool {
    const MAX_LENGTH_DIFFERENCE: usize = 3;
    // Short keys are too like ordinary words for anything but case to count as a slip.
    let allowed_edits = match key.len() {
        0..10 => 0,
        10..14 => 1,
        _ => 2,
    };
    written.len().abs_diff(key.len()) <= MAX_LENGTH_DIFFERENCE
        && strsim::osa_distance(&letters(written), &letters(key)) <= allowed_edits
}

/// `disable-auto-invoke` means the guard. `disable-invocation-logging` goes on to mean something
/// else.
fn rewords_guard(written: &str) -> bool {
    let letters = letters(written);
    let Some(rest) = letters.strip_prefix("disable") else {
        return false;
    };
    let rest = ["model", "automatic", "auto", "implicit"]
        .iter()
        .find_map(|who| rest.strip_prefix(who))
        .unwrap_or(rest);
    ["invocation", "invoke", "invoking"]
        .iter()
        .any(|word| strsim::osa_distance(rest, word) <= 2)
}

fn letters(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}
