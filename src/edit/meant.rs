//! What an author meant by a value that is not YAML, and whether it could have been anything else.

use crate::skill::GUARD_KEY;
use crate::syntax::yaml;

pub(super) const TEXT_KEYS: &[&str] = &["name", "description", "when_to_use", "argument-hint"];
pub(super) const FLAG_KEYS: &[&str] = &[GUARD_KEY, "user-invocable"];
/// In these a `#` is most likely part of the sentence.
pub(super) const PROSE_KEYS: &[&str] = &["description", "when_to_use"];

pub(super) struct Meant {
    pub value: Content,
    /// The bytes of the written text that the value takes. A comment follows them.
    pub length: usize,
    pub is_plain: bool,
}

#[derive(PartialEq)]
pub(super) enum Content {
    Text(String),
    List(Vec<String>),
}

impl Content {
    pub fn to_yaml(&self) -> String {
        match self {
            Self::Text(text) => yaml::quote(text),
            Self::List(items) => {
                format!(
                    "[{}]",
                    items
                        .iter()
                        .map(|item| yaml::quote(item))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
        }
    }
}

/// `written` is all that follows `key:`. A nested value has no key that counts.
pub(super) fn by(written: &str, key: &str) -> Meant {
    let written = without_comment(written, key);
    let mut lines: Vec<_> = written
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let header = lines
        .first()
        .copied()
        .filter(|line| yaml::is_block_header(line));
    lines.drain(..usize::from(header.is_some()));
    let words = lines.join(" ");
    let is_text_key = TEXT_KEYS.contains(&key);
    let (value, is_plain) = match (header, flow_items(&words)) {
        (Some(header), _) => (
            Content::Text(words),
            header.starts_with('>') || lines.len() == 1,
        ),
        (None, Some(items)) if !is_text_key => (Content::List(items), true),
        (None, _) => {
            let may_be_structure = words.starts_with(['|', '>']) || words.starts_with("- ");
            let may_be_collection =
                !is_text_key && (words.starts_with(['[', '{']) || lines.len() > 1);
            let may_hold_a_field = lines.iter().skip(1).any(|line| key_of(line).is_some());
            let (text, is_plain) = text_of(words);
            (
                Content::Text(text),
                is_plain && !may_be_structure && !may_be_collection && !may_hold_a_field,
            )
        }
    };
    Meant {
        value,
        length: written.len(),
        is_plain,
    }
}

/// The key that a line seems to start with. A sentence's "Note:" has a capital.
pub(super) fn key_of(line: &str) -> Option<&str> {
    let (key, value) = line.trim().split_once(':')?;
    let is_key = !key.is_empty()
        && key
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'-' | b'_'));
    (is_key && (value.is_empty() || value.starts_with(' '))).then_some(key)
}

fn without_comment<'a>(written: &'a str, key: &str) -> &'a str {
    let last_line = written.rfind('\n').unwrap_or(0);
    let hashes = written[last_line..]
        .match_indices(" #")
        .map(|(at, _)| last_line + at);
    let mut candidates = hashes.map(|at| (written[..at].trim_end(), &written[at + 2..]));
    let is_comment = |(value, comment): &(&str, &str)| match value.chars().next() {
        Some(quote @ ('"' | '\'')) if value.len() > 1 => {
            value.ends_with(quote) && !comment.contains(quote)
        }
        _ if PROSE_KEYS.contains(&key) => false,
        _ => !TEXT_KEYS.contains(&key) || comment.starts_with(' '),
    };
    candidates
        .find(is_comment)
        .map_or(written, |(value, _)| value)
}

/// The items of `[*.ts, @a]`, if nothing but commas can part them.
fn flow_items(words: &str) -> Option<Vec<String>> {
    let inner = words.strip_prefix('[')?.strip_suffix(']')?;
    let items: Vec<_> = inner
        .split(',')
        .map(|item| item.trim().to_owned())
        .collect();
    let is_simple = |item: &String| {
        !item.is_empty()
            && !item.contains(['[', ']', '{', '}', '"', '\''])
            && !item.contains(": ")
            && item.matches('(').count() == item.matches(')').count()
    };
    items.iter().all(is_simple).then_some(items)
}

fn text_of(words: String) -> (String, bool) {
    let has_lone_quote =
        !(words.matches('"').count() - words.matches("\\\"").count()).is_multiple_of(2);
    if let Some(inner) = yaml::within_quotes(&words, '"') {
        let (text, is_plain) = unescaped(inner);
        return (text, is_plain && !has_lone_quote);
    }
    if let Some(inner) = yaml::within_quotes(&words, '\'') {
        return (inner.replace("''", "'"), true);
    }
    let is_partly_quoted = words.starts_with(['"', '\'']);
    let is_left_open = words
        .strip_prefix('\'')
        .is_some_and(|rest| !rest.contains('\''));
    let may_have_escapes = is_partly_quoted && (words.contains('\\') || words.contains("''"));
    let is_plain = !(has_lone_quote || is_left_open || may_have_escapes);
    (words, is_plain)
}

/// The text between double quotes that has bare quotes in it, or backslashes that escape nothing.
fn unescaped(inner: &str) -> (String, bool) {
    let mut source = String::from('"');
    let mut is_escaped = false;
    for character in inner.chars() {
        if character == '"' && !is_escaped {
            source.push('\\');
        }
        source.push(character);
        is_escaped = character == '\\' && !is_escaped;
    }
    source.push('"');
    if let Some(text) = yaml::parse(&source, 0)
        .ok()
        .and_then(|yaml| yaml.root.as_str().map(str::to_owned))
    {
        // `C:\bin` is valid, and yet nobody means a backspace by it.
        let is_plain =
            !text.contains(|character: char| character.is_control() && !character.is_whitespace());
        return (text, is_plain);
    }
    let has_real_escape = ["\\n", "\\t", "\\\\", "\\u", "\\x"]
        .iter()
        .any(|escape| inner.contains(escape));
    (inner.replace("\\\"", "\""), !has_real_escape)
}
