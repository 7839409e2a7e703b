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
    /// It cannot have been meant in any other way.
    pub is_certain: bool,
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
                let quoted: Vec<_> = items.iter().map(|item| yaml::quote(item)).collect();
                format!("[{}]", quoted.join(", "))
            }
        }
    }
}

/// A text as it was most likely meant.
struct Guess {
    text: String,
    is_certain: bool,
}

/// `written` is all that follows `key:`. A nested value has no key that counts.
pub(super) fn by(written: &str, key: &str) -> Meant {
    let written = without_comment(written, key);
    let trimmed = written.lines().map(str::trim);
    let lines: Vec<_> = trimmed.filter(|line| !line.is_empty()).collect();
    let length = written.len();
    let wants_text = TEXT_KEYS.contains(&key);
    if !wants_text && let Some(items) = flow_items(&lines.join(" ")) {
        return Meant {
            value: Content::List(items),
            length,
            is_certain: true,
        };
    }
    let guess = match &lines[..] {
        [header, rest @ ..] if yaml::is_block_header(header) => block_text(header, rest),
        _ => {
            let mut guess = inline_text(lines.join(" "));
            guess.is_certain &= !may_be_structure(&lines, wants_text);
            guess
        }
    };
    Meant {
        value: Content::Text(guess.text),
        length,
        is_certain: guess.is_certain,
    }
}

fn block_text(header: &str, lines: &[&str]) -> Guess {
    // Under `|` the line breaks may have mattered.
    let is_certain = header.starts_with('>') || lines.len() == 1;
    Guess {
        text: lines.join(" "),
        is_certain,
    }
}

/// Whether the lines may have been meant as a block, a list, a mapping or several fields.
fn may_be_structure(lines: &[&str], wants_text: bool) -> bool {
    let words = lines.join(" ");
    if words.starts_with(['|', '>']) || words.starts_with("- ") {
        return true;
    }
    if wants_text {
        return lines.iter().skip(1).any(|line| key_of(line).is_some());
    }
    words.starts_with(['[', '{']) || lines.len() > 1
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
    for (at, _) in written[last_line..].match_indices(" #") {
        let (value, comment) = written.split_at(last_line + at);
        let value = value.trim_end();
        if is_comment(&comment[" #".len()..], value, key) {
            return value;
        }
    }
    written
}

/// Whether what follows a `#` is a comment on the value before it, and not more of that value.
fn is_comment(after_hash: &str, value: &str, key: &str) -> bool {
    if let Some(quote @ ('"' | '\'')) = value.chars().next()
        && value.len() > 1
    {
        return value.ends_with(quote) && !after_hash.contains(quote);
    }
    if PROSE_KEYS.contains(&key) {
        return false;
    }
    !TEXT_KEYS.contains(&key) || after_hash.starts_with(' ')
}

/// The items of `[*.ts, @a]`, if nothing but commas can part them.
fn flow_items(words: &str) -> Option<Vec<String>> {
    let inner = words.strip_prefix('[')?.strip_suffix(']')?;
    let items: Vec<_> = inner
        .split(',')
        .map(|item| item.trim().to_owned())
        .collect();
    items
        .iter()
        .all(|item| is_simple_item(item))
        .then_some(items)
}

fn is_simple_item(item: &str) -> bool {
    !item.is_empty()
        && !item.contains(['[', ']', '{', '}', '"', '\''])
        && !item.contains(": ")
        && item.matches('(').count() == item.matches(')').count()
}

fn inline_text(words: String) -> Guess {
    let bare_quotes = words.matches('"').count() - words.matches("\\\"").count();
    let has_lone_quote = !bare_quotes.is_multiple_of(2);
    if let Some(inner) = yaml::within_quotes(&words, '"') {
        let mut guess = unescaped(inner);
        guess.is_certain &= !has_lone_quote;
        return guess;
    }
    if let Some(inner) = yaml::within_quotes(&words, '\'') {
        return Guess {
            text: inner.replace("''", "'"),
            is_certain: true,
        };
    }
    let is_partly_quoted = words.starts_with(['"', '\'']);
    let is_left_open = words.starts_with('\'') && words.matches('\'').count() == 1;
    let may_have_escapes = is_partly_quoted && (words.contains('\\') || words.contains("''"));
    Guess {
        is_certain: !(has_lone_quote || is_left_open || may_have_escapes),
        text: words,
    }
}

/// The text between double quotes that has bare quotes in it, or backslashes that escape nothing.
fn unescaped(inner: &str) -> Guess {
    if let Ok(yaml) = yaml::parse(with_quotes_escaped(inner), 0)
        && let Some(text) = yaml.root.as_str()
    {
        // `C:\bin` is valid, and yet nobody means a backspace by it.
        let has_control = text.contains(|one: char| one.is_control() && !one.is_whitespace());
        return Guess {
            text: text.to_owned(),
            is_certain: !has_control,
        };
    }
    let escapes = ["\\n", "\\t", "\\\\", "\\u", "\\x"];
    let has_real_escape = escapes.iter().any(|escape| inner.contains(escape));
    Guess {
        text: inner.replace("\\\"", "\""),
        is_certain: !has_real_escape,
    }
}

fn with_quotes_escaped(inner: &str) -> String {
    let mut source = String::from('"');
    let mut is_escaped = false;
    for character in inner.chars() {
        if character == '"' && !is_escaped {
            source.push('\\');
        }
        source.push(character);
        is_escaped = character == '\\' && !is_escaped;
    }
    source + "\""
}
