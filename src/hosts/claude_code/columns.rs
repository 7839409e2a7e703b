//! How Claude Code cleans a description, and counts it in terminal columns. The tables were
//! measured on the host.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

const JOINER: char = '\u{200d}';
const NON_JOINER: char = '\u{200c}';
/// After a character, this asks for its emoji form.
const AS_EMOJI: char = '\u{fe0f}';
const KEYCAP: char = '\u{20e3}';
const BLACK_FLAG: char = '\u{1f3f4}';
/// Two of these make a country's flag.
const FLAG_LETTERS: RangeInclusive<char> = '\u{1f1e6}'..='\u{1f1ff}';
/// After a black flag, these spell a region.
const TAGS: RangeInclusive<char> = '\u{e0020}'..='\u{e007f}';
const SKIN_TONES: RangeInclusive<char> = '\u{1f3fb}'..='\u{1f3ff}';
const ARABIC_LETTERS: RangeInclusive<char> = '\u{620}'..='\u{6d3}';
/// Of Devanagari and Sinhala.
const VIRAMAS: [char; 2] = ['\u{94d}', '\u{dca}'];
const CONSONANTS: [RangeInclusive<char>; 2] = ['\u{915}'..='\u{939}', '\u{d9a}'..='\u{dc6}'];
/// The compiler tests this many bytes at once.
const CHUNK: usize = 16;

/// The first and last code point of each range, in order.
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
    let table = |name| Ranges::parse(tables[name]);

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
    /// Such as `a0 300-36f`.
    fn parse(table: &str) -> Self {
        let code = |hex| u32::from_str_radix(hex, 16).expect("the tables are hexadecimal");
        let ranges = table
            .split(' ')
            .map(|range| range.split_once('-').unwrap_or((range, range)));
        Self(
            ranges
                .map(|(first, last)| (code(first), code(last)))
                .collect(),
        )
    }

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
    let (mut at, mut is_after_blank) = (0, false);
    loop {
        let plain = plain_prefix(&text[at..], |byte| {
            is_printable(byte) && byte != b'<' && byte != b'>'
        });
        cleaned.push_str(plain);
        is_after_blank &= plain.is_empty();
        at += plain.len();
        let Some(first) = text[at..].chars().next() else {
            return cleaned;
        };
        let end = at + emoji_len(&text[at..]).unwrap_or(first.len_utf8());
        let is_dropped = is_blank(first) && !joins_letters(&text[..at], first, &text[end..]);
        cleaned.push_str(match &text[at..end] {
            _ if is_dropped && is_after_blank => "",
            _ if is_dropped => " ",
            "<" => "&lt;",
            ">" => "&gt;",
            piece => piece,
        });
        (at, is_after_blank) = (end, is_dropped);
    }
}

pub(super) fn width(text: &str) -> usize {
    let (mut columns, mut at) = (0, 0);
    loop {
        let plain = plain_prefix(&text[at..], is_printable);
        columns += plain.len();
        at += plain.len();
        let Some(first) = text[at..].chars().next() else {
            return columns;
        };
        let emoji = emoji_len(&text[at..]);
        if emoji.is_some() || TABLES.wide.has(first) {
            columns += 2;
        } else if !is_blank(first) && !TABLES.zero.has(first) {
            columns += 1;
        }
        at += emoji.unwrap_or(first.len_utf8());
    }
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~')
}

/// The leading ASCII that needs no table, but for a last digit that may start a keycap emoji.
fn plain_prefix(text: &str, is_plain: impl Fn(u8) -> bool) -> &str {
    let mut end = 0;
    for chunk in text.as_bytes().chunks_exact(CHUNK) {
        if !chunk.iter().fold(true, |all, byte| all & is_plain(*byte)) {
            break;
        }
        end += CHUNK;
    }
    end += text[end..]
        .bytes()
        .take_while(|byte| is_plain(*byte))
        .count();
    if text[end..].starts_with(AS_EMOJI) {
        return &text[..end.saturating_sub(1)];
    }
    &text[..end]
}

/// Arabic and Indic words need their joiners.
fn joins_letters(before: &str, joiner: char, after: &str) -> bool {
    let (Some(before), Some(after)) = (before.chars().next_back(), after.chars().next()) else {
        return false;
    };
    match joiner {
        NON_JOINER => ARABIC_LETTERS.contains(&before) && ARABIC_LETTERS.contains(&after),
        JOINER => VIRAMAS.contains(&before) && CONSONANTS.iter().any(|all| all.contains(&after)),
        _ => false,
    }
}

/// The bytes of the emoji sequence that starts `text`, if one does.
fn emoji_len(text: &str) -> Option<usize> {
    if let Some(length) = flag_len(text) {
        return Some(length);
    }
    let mut end = emoji_part_len(text)?;
    while let Some(more) = text[end..].strip_prefix(JOINER).and_then(emoji_part_len) {
        end += JOINER.len_utf8() + more;
    }
    Some(end)
}

fn flag_len(text: &str) -> Option<usize> {
    let mut characters = text.chars();
    let (first, second) = (characters.next()?, characters.next()?);
    if FLAG_LETTERS.contains(&first) && FLAG_LETTERS.contains(&second) {
        return Some(first.len_utf8() + second.len_utf8());
    }
    if first != BLACK_FLAG || !TAGS.contains(&second) {
        return None;
    }
    let rest = characters
        .as_str()
        .trim_start_matches(|tag| TAGS.contains(&tag));
    Some(text.len() - rest.len())
}

/// One picture, with what modifies it.
fn emoji_part_len(text: &str) -> Option<usize> {
    let mut characters = text.chars();
    let (base, second, third) = (characters.next()?, characters.next(), characters.next());
    if base.is_ascii() && second != Some(AS_EMOJI) {
        return None;
    }
    let modifiers = match second {
        Some(tone) if SKIN_TONES.contains(&tone) && TABLES.emoji_modifier_base.has(base) => {
            tone.len_utf8()
        }
        Some(AS_EMOJI) if third == Some(KEYCAP) && TABLES.emoji_text.has(base) => {
            AS_EMOJI.len_utf8() + KEYCAP.len_utf8()
        }
        Some(AS_EMOJI) if !base.is_ascii() && TABLES.emoji_text.has(base) => AS_EMOJI.len_utf8(),
        _ if TABLES.emoji_presentation.has(base) => 0,
        _ => return None,
    };
    Some(base.len_utf8() + modifiers)
}
