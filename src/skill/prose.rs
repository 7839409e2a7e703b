//! Small helpers for reading instructions written for a model.

use super::Document;
use crate::text;

/// Words are looked for at most this far back, which keeps a file of one endless line linear.
const REACH: usize = 300;

pub const NEGATIONS: &str =
    "not never don't dont doesn't without avoid no instead cannot can't forbidden nunca sin";

/// The words of `text`, with inner apostrophes and hyphens kept.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    // The length of the letter or digit at an offset; nearly all text is ASCII, which needs no decoding.
    let letter = move |at: usize| match *text.as_bytes().get(at)? {
        byte if byte.is_ascii() => byte.is_ascii_alphanumeric().then_some(1),
        _ => text
            .get(at..)?
            .chars()
            .next()
            .filter(|character| character.is_alphanumeric())
            .map(char::len_utf8),
    };
    let joint = move |at: usize| match text.as_bytes()[at..] {
        [b'\'' | b'-', ..] => Some(1),
        [0xE2, 0x80, 0x99, ..] => Some('’'.len_utf8()),
        _ => None,
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = (end..text.len()).find(|at| letter(*at).is_some())?;
        end = start;
        while let Some(length) =
            letter(end).or_else(|| joint(end).filter(|length| letter(end + length).is_some()))
        {
            end += length;
        }
        Some(&text[start..end])
    })
}

/// Whether `word`, in any ASCII case, is among the space-separated and lower-case `list`.
pub fn is_among(word: &str, list: &str) -> bool {
    if !word.is_ascii() && word.contains('’') {
        return is_among(&word.replace('’', "'"), list);
    }
    let (word, list) = (word.as_bytes(), list.as_bytes());
    let Some(first) = word.first() else {
        return false;
    };
    // Splitting the list for each word of a long body would take most of a run.
    memchr::memchr_iter(first.to_ascii_lowercase(), list).any(|start| {
        let end = start + word.len();
        (start == 0 || list[start - 1] == b' ')
            && list.get(end).is_none_or(|next| *next == b' ')
            && list
                .get(start..end)
                .is_some_and(|listed| listed.eq_ignore_ascii_case(word))
            && !word.contains(&b' ')
    })
}

pub fn mentions(text: &str, list: &str) -> bool {
    words(text).any(|word| is_among(word, list))
}

/// The part of its line that stands before `offset`.
pub fn line_before(text: &str, offset: usize) -> &str {
    let near = &text[text.ceil_char_boundary(offset.saturating_sub(REACH))..offset];
    &near[text::line_start(near, near.len())..]
}

pub fn line_after(text: &str, offset: usize) -> &str {
    text[offset..text.floor_char_boundary(offset + REACH)]
        .lines()
        .next()
        .unwrap_or_default()
}

/// The part of its sentence that stands before `offset`.
pub fn sentence_before(text: &str, offset: usize) -> &str {
    let line = line_before(text, offset);
    let is_end = |(at, _): &(usize, &str)| {
        !line[..*at].ends_with("e.g")
            && !line[..*at].ends_with("i.e")
            && !line[..*at].ends_with(|last: char| last.is_ascii_digit())
    };
    line.rmatch_indices(". ")
        .find(is_end)
        .map_or(line, |(at, _)| &line[at + 2..])
}

/// The text of a list item, or `None` for any other line.
pub fn list_item(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let rest = if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+'])
    };
    rest?
        .strip_prefix(' ')
        .map(|item| item.trim_start_matches("[ ] "))
}

impl Document {
    /// The last line of prose before the code block or the list that holds `offset`; else nothing.
    pub fn lead_in(&self, offset: usize) -> &str {
        let fence = self.outline().fence_at(offset);
        let start = fence.map_or_else(
            || offset - line_before(&self.text, offset).len(),
            |fence| fence.span.start,
        );
        if fence.is_none() && list_item(line_after(&self.text, start)).is_none() {
            return "";
        }
        let earliest = self.text.ceil_char_boundary(
            start
                .saturating_sub(REACH * 4)
                .max(self.outline().span.start)
                .min(start),
        );
        let mut above = self.text[earliest..start]
            .lines()
            .rev()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let line = above
            .find(|line| fence.is_some() || list_item(line).is_none())
            .unwrap_or_default();
        let introduces = fence.is_some() || line.trim_end_matches('*').ends_with(':');
        if introduces && !line.starts_with(['#', '`']) {
            sentence_before(line, line.len())
        } else {
            ""
        }
    }

    /// Whether a heading over `offset`, the title aside, has one of these words.
    pub fn is_under(&self, offset: usize, list: &str) -> bool {
        let title = self
            .outline()
            .headings
            .first()
            .filter(|first| first.level == 1)
            .map(|title| title.start);
        self.outline().headings_over(offset).any(|heading| {
            Some(heading.start) != title
                && mentions(
                    text::char_prefix(&self.text[heading.title.clone()], REACH),
                    list,
                )
        })
    }
}
