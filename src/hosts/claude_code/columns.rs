//! How Claude Code cleans a description, and counts it in terminal columns. The tables were measured on the host.

use std::collections::HashMap;
use std::sync::LazyLock;

const JOINER: char = '\u{200d}';

struct Ranges(Vec<(u32, u32)>);

struct Tables {
    blank: Ranges,
    zero: Ranges,
    wide: Ranges,
    emoji_text: Ranges,
    emoji_presentation: Ranges,
    emoji_modifier_base: Ranges,
}

/// Built only once a description turns out not to be ASCII.
static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let tables: HashMap<&str, &str> =
        serde_json::from_str(include_str!("unicode.json")).expect("the tables are JSON");
    let code = |hex| u32::from_str_radix(hex, 16).expect("the tables hold hexadecimal ranges");
    let range = |range: &'static str| {
        range.split_once('-').map_or_else(
            || (code(range), code(range)),
            |(first, last)| (code(first), code(last)),
        )
    };
    let table = |name| Ranges(tables[name].split(' ').map(range).collect());
    Tables {
        blank: table("blank"),
        zero: table("zero"),
        wide: table("wide"),
        emoji_text: table("emoji_text"),
        emoji_presentation: table("emoji_presentation"),
        emoji_modifier_base: table("emoji_modifier_base"),
    }
});

impl Ranges {
    fn has(&self, character: char) -> bool {
        let code = u32::from(character);
        self.0
            .get(self.0.partition_point(|(_, last)| *last < code))
            .is_some_and(|(first, _)| *first <= code)
    }
}

pub(super) fn is_blank(character: char) -> bool {
    if character.is_ascii() {
        character.is_ascii_control()
    } else {
        TABLES.blank.has(character)
    }
}

pub(super) fn is_mark(character: char) -> bool {
    !character.is_ascii() && TABLES.zero.has(character)
}

/// Each run of invisible characters becomes one space, and angle brackets are escaped.
pub(super) fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    let (mut rest, mut in_blanks) = (text, false);
    loop {
        let (plain, tail) = split_plain(rest, |byte| {
            matches!(byte, b' '..=b'~') && byte != b'<' && byte != b'>'
        });
        cleaned.push_str(plain);
        let Some(first) = tail.chars().next() else {
            return cleaned;
        };
        let (piece, tail) = tail.split_at(emoji_len(tail).unwrap_or(first.len_utf8()));
        let is_dropped = is_blank(first)
            && !joins_letters(
                text[..text.len() - tail.len() - piece.len()]
                    .chars()
                    .next_back(),
                first,
                tail.chars().next(),
            );
        cleaned.push_str(match piece {
            "<" => "&lt;",
            ">" => "&gt;",
            _ if is_dropped && in_blanks && plain.is_empty() => "",
            _ if is_dropped => " ",
            _ => piece,
        });
        (rest, in_blanks) = (tail, is_dropped);
    }
}

pub(super) fn width(text: &str) -> usize {
    let (mut columns, mut rest) = (0, text);
    loop {
        let (plain, tail) = split_plain(rest, |byte| matches!(byte, b' '..=b'~'));
        columns += plain.len();
        let Some(first) = tail.chars().next() else {
            return columns;
        };
        let emoji = emoji_len(tail);
        columns += match first {
            _ if emoji.is_some() || TABLES.wide.has(first) => 2,
            _ => usize::from(!is_blank(first) && !TABLES.zero.has(first)),
        };
        rest = &tail[emoji.unwrap_or(first.len_utf8())..];
    }
}

/// Splits off the leading ASCII that needs no table, but for a last digit that may start a keycap emoji.
fn split_plain(text: &str, is_plain: impl Fn(u8) -> bool) -> (&str, &str) {
    let whole_chunks = text
        .as_bytes()
        .chunks_exact(16)
        .take_while(|chunk| chunk.iter().fold(true, |all, byte| all & is_plain(*byte)))
        .count()
        * 16;
    let end = whole_chunks
        + text.as_bytes()[whole_chunks..]
            .iter()
            .take_while(|byte| is_plain(**byte))
            .count();
    text.split_at(end - usize::from(end > 0 && text[end..].starts_with('\u{fe0f}')))
}

/// Arabic and Indic words need their joiners.
fn joins_letters(before: Option<char>, joiner: char, after: Option<char>) -> bool {
    matches!(
        (before, joiner, after),
        (Some('\u{620}'..='\u{6d3}'), '\u{200c}', Some('\u{620}'..='\u{6d3}')) | (Some('\u{94d}' | '\u{dca}'), JOINER, Some('\u{915}'..='\u{939}' | '\u{d9a}'..='\u{dc6}'))
    )
}

/// The bytes of the emoji sequence that starts `text`, if one does.
fn emoji_len(text: &str) -> Option<usize> {
    let mut characters = text.chars();
    match (characters.next()?, characters.next()) {
        (first, second) if first.is_ascii() && second != Some('\u{fe0f}') => None,
        ('\u{1f1e6}'..='\u{1f1ff}', Some('\u{1f1e6}'..='\u{1f1ff}')) => Some(8),
        ('\u{1f3f4}', Some('\u{e0020}'..='\u{e007f}')) => Some(
            8 + 4 * characters
                .take_while(|tag| matches!(tag, '\u{e0020}'..='\u{e007f}'))
                .count(),
        ),
        _ => {
            let mut end = emoji_part_len(text)?;
            while let Some(more) = text[end..].strip_prefix(JOINER).and_then(emoji_part_len) {
                end += JOINER.len_utf8() + more;
            }
            Some(end)
        }
    }
}

fn emoji_part_len(text: &str) -> Option<usize> {
    let mut characters = text.chars();
    let base = characters.next()?;
    let modifiers = match characters.next() {
        Some('\u{1f3fb}'..='\u{1f3ff}') if TABLES.emoji_modifier_base.has(base) => 4,
        Some('\u{fe0f}')
            if TABLES.emoji_text.has(base) && characters.next() == Some('\u{20e3}') =>
        {
            6
        }
        Some('\u{fe0f}') if TABLES.emoji_text.has(base) && !base.is_ascii() => 3,
        _ if TABLES.emoji_presentation.has(base) => 0,
        _ => return None,
    };
    Some(base.len_utf8() + modifiers)
}
