//! Measuring, locating and wording text. Nothing here knows about skills.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::credentials;

/// A range of bytes in a file's text.
pub type Span = Range<usize>;

/// A span of a text, and what takes its place.
pub type Replacement = (Span, String);

pub const BOM: &str = "\u{feff}";

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// The length that JavaScript hosts see.
pub fn utf16_len(text: &str) -> usize {
    text.bytes()
        .map(|byte| usize::from(byte & 0xC0 != 0x80) + usize::from(byte >= 0xF0))
        .sum()
}

/// The whole characters within the first `units` UTF-16 units, and whether the cut splits one more.
pub fn utf16_prefix(text: &str, units: usize) -> (&str, bool) {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        if used + character.len_utf16() > units {
            return (&text[..at], used < units);
        }
        used += character.len_utf16();
    }
    (text, false)
}

pub fn char_prefix(text: &str, characters: usize) -> &str {
    if text.len() <= characters {
        return text;
    }
    text.char_indices()
        .nth(characters)
        .map_or(text, |(at, _)| &text[..at])
}

pub fn is_js_space(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && character != '\u{85}')
}

pub fn js_trim(text: &str) -> &str {
    text.trim_matches(is_js_space)
}

/// Less one pair of equal quotes around it.
pub fn without_quotes(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

pub fn collapse_spaces(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Where `part`, a slice of `whole`, lies in it.
pub fn span_in(whole: &str, part: &str) -> Span {
    let start = part.as_ptr() as usize - whole.as_ptr() as usize;
    start..start + part.len()
}

pub fn line_ends_in(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Each line with its line end.
pub fn lines_with_ends(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes())
        .map(|at| at + 1)
        .chain([text.len()])
        .filter_map(move |end| {
            let line = &text[std::mem::replace(&mut start, end)..end];
            (!line.is_empty()).then_some(line)
        })
}

pub fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

/// The start of the line after the one that holds `offset`.
pub fn next_line(text: &str, offset: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at + 1)
}

/// The line that holds `offset`, without its line end.
pub fn line_at(text: &str, offset: usize) -> Span {
    span_in(
        text,
        text[line_start(text, offset)..next_line(text, offset)].trim_end_matches(['\r', '\n']),
    )
}

/// The line end that the file already uses.
pub fn newline_of(text: &str) -> &'static str {
    if text[..next_line(text, 0)].ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    }
}

/// A line and a column in code points, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn of(text: &str, offset: usize) -> Self {
        Self { line: 1, column: 1 }.after(without_bom(&text[..offset]))
    }

    /// Where `text` ends, if it starts here.
    pub fn after(self, text: &str) -> Self {
        let (lines, rest) = text.split_at(line_start(text, text.len()));
        let line = self.line + line_ends_in(lines);
        Self {
            line,
            column: rest.chars().count() + if lines.is_empty() { self.column } else { 1 },
        }
    }
}

pub fn thousands(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// "1 skill", "2 skills".
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        return format!("1 {noun}");
    }
    format!("{} {}", thousands(number), plural(noun))
}

fn plural(noun: &str) -> String {
    if let Some(stem) = noun.strip_suffix('y')
        && !stem.ends_with(['a', 'e', 'o'])
    {
        return format!("{stem}ies");
    }
    if noun.ends_with('x') {
        return format!("{noun}es");
    }
    format!("{noun}s")
}

/// For a `series` that is never cut short.
pub const EVERY_ITEM: usize = usize::MAX;

/// "a", "a and b", "a, b and c"; past `most` items, "a, b and 7 more".
pub fn series<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items
        .by_ref()
        .take(most)
        .map(|item| item.as_ref().to_owned())
        .collect();
    if let more @ 1.. = items.count() {
        shown.push(format!("{} more", thousands(more)));
    }
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} and {last}", shown.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// One short line of a repository's text, fit to quote in a message.
pub fn excerpt(text: &str, most: usize) -> String {
    let text = credentials::masked(text);
    let line = collapse_spaces(char_prefix(text.trim_start(), most * 4));
    let head = char_prefix(&line, most);
    if head.len() < line.len() {
        format!("{head}…")
    } else {
        line
    }
}

/// Characters that steer a terminal, reorder what a reader sees, or spell what no reader sees.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// The text on one line, with everything that could steer a terminal or a CI runner made visible,
/// and with credentials masked.
pub fn printable(text: &str) -> Cow<'_, str> {
    let text = credentials::masked(text);
    if !text.contains(is_unprintable) && !text.contains("##[") {
        return text;
    }
    let shown = |character| match character {
        '\t' | '\n' | '\r' => ' ',
        other if is_unprintable(other) => char::REPLACEMENT_CHARACTER,
        other => other,
    };
    // GitHub's runner obeys `##[command]` anywhere in a line.
    text.chars()
        .map(shown)
        .collect::<String>()
        .replace("##[", "## [")
        .into()
}

/// The candidate that `word` most likely misspells.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LEAST_LIKENESS: f64 = 0.85;
    let scored = candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(word, candidate), candidate));
    let (likeness, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness > LEAST_LIKENESS).then_some(best)
}

/// The nearest candidate that a slip of one or two letters turns into `name`.
pub fn within_two_letters<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let as_long = candidates
        .into_iter()
        .filter(|other| other.len().abs_diff(name.len()) <= 2);
    let (distance, best) = as_long
        .map(|other| (strsim::osa_distance(name, other), other))
        .min()?;
    (distance <= 2 && 3 * distance <= name.len()).then_some(best)
}

/// The only candidate that is `name` with words added or taken away at one end.
pub fn one_word_apart<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const JOINTS: [char; 2] = ['-', '_'];
    let holds = |long: &str, short: &str| {
        long.strip_prefix(short)
            .is_some_and(|rest| rest.starts_with(JOINTS))
            || long
                .strip_suffix(short)
                .is_some_and(|rest| rest.ends_with(JOINTS))
    };
    let mut near = candidates
        .into_iter()
        .filter(|other| holds(name, other) || holds(other, name));
    let first = near.next()?;
    near.all(|other| other == first).then_some(first)
}

/// "did you mean `x`?", or the valid values when none is near.
pub fn suggestion(word: &str, candidates: &[&str]) -> String {
    match nearest(word, candidates.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected one of {}", candidates.join(", ")),
    }
}

/// Each of `lines` made printable, with its line end.
pub fn printable_lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines
        .into_iter()
        .map(|line| printable(line.as_ref()).into_owned() + "\n")
        .collect()
}

/// Finds any of the needles: of those that start first, the longest.
pub fn finder(needles: impl IntoIterator<Item: AsRef<[u8]>>) -> AhoCorasick {
    let finder = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(needles);
    finder.expect("no list here comes near the automaton's limits")
}

pub fn sha256(bytes: &[u8]) -> String {
    let digest = <sha2::Sha256 as sha2::Digest>::digest(bytes);
    let (high, low) = digest.split_at(16);
    let number = |half: &[u8]| u128::from_be_bytes(half.try_into().expect("it has 32 bytes"));
    format!("{:032x}{:032x}", number(high), number(low))
}

/// The smallest replacement that turns `old` into `new`: the range to drop, and what takes its
/// place.
pub fn difference<'a>(old: &str, new: &'a str) -> (Span, &'a str) {
    let shared = old
        .bytes()
        .zip(new.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let start = old.floor_char_boundary(shared);
    let tail = old[start..]
        .bytes()
        .rev()
        .zip(new[start..].bytes().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let end = old.ceil_char_boundary(old.len() - tail);
    (start..end, &new[start..new.len() - (old.len() - end)])
}

/// Tells texts apart without keeping them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest([u8; 16]);

impl Digest {
    pub fn of(text: &str) -> Self {
        Self(twox_hash::XxHash3_128::oneshot(text.as_bytes()).to_le_bytes())
    }
}

/// `text` with the replacements made. They must not overlap; those at one place keep their order.
pub fn splice<T: AsRef<str>>(text: &str, mut replacements: Vec<(Span, T)>) -> String {
    replacements.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut spliced, mut done) = (String::with_capacity(text.len()), 0);
    for (span, new) in &replacements {
        spliced.extend([&text[done..span.start.max(done)], new.as_ref()]);
        done = done.max(span.end);
    }
    spliced + &text[done..]
}

/// Like `str::split` at ASCII characters, without the set-up that short texts would mostly pay for.
pub fn split_at_bytes(text: &str, is_separator: impl Fn(u8) -> bool) -> impl Iterator<Item = &str> {
    let separators = (0..text.len()).filter(move |at| is_separator(text.as_bytes()[*at]));
    let mut next_start = 0;
    separators.chain([text.len()]).map(move |end| {
        let piece = &text[next_start..end];
        next_start = end + 1;
        piece
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_code_points_and_skip_a_bom() {
        assert_eq!(
            Position::of("\u{feff}aé", 6),
            Position { line: 1, column: 3 }
        );
        assert_eq!(
            Position::of("a\r\n漢字", 6),
            Position { line: 2, column: 2 }
        );
    }

    #[test]
    fn a_difference_keeps_characters_whole() {
        assert_eq!(difference("aéz", "aèz"), (1..3, "è"));
        assert_eq!(difference("aa", "aaa"), (2..2, "a"));
    }

    #[test]
    fn wording() {
        assert_eq!(thousands(1_002_030), "1,002,030");
        assert_eq!(
            [
                count(1, "fix"),
                count(2, "fix"),
                count(2, "copy"),
                count(3, "day")
            ]
            .join(" "),
            "1 fix 2 fixes 2 copies 3 days"
        );
        assert_eq!(series(["a", "b", "c", "d"], 2), "a, b and 2 more");
    }
}
