//! Small helpers for reading instructions written for a model.

use super::Document;
use crate::text;

/// Words are looked for at most this far back, which keeps a file of one endless line linear.
const REACH: usize = 300;
const LEAD_IN_REACH: usize = 4 * REACH;

pub const NEGATIONS: &str =
    "not never don't dont doesn't without avoid no instead cannot can't forbidden nunca sin";

/// The words of `text`, with inner apostrophes and hyphens kept.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = (end..text.len()).find(|at| letter_len(text, *at).is_some())?;
        end = start;
        while let Some(length) = letter_len(text, end).or_else(|| joint_len(text, end)) {
            end += length;
            end += text.as_bytes()[end..]
                .iter()
                .take_while(|byte| byte.is_ascii_lowercase())
                .count();
        }
        Some(&text[start..end])
    })
}

/// The bytes of the letter or digit at `offset`. Nearly all text is ASCII, which needs no decoding.
#[inline]
fn letter_len(text: &str, offset: usize) -> Option<usize> {
    let byte = *text.as_bytes().get(offset)?;
    if byte.is_ascii() {
        return byte.is_ascii_alphanumeric().then_some(1);
    }
    other_letter_len(text, offset)
}

#[cold]
fn other_letter_len(text: &str, offset: usize) -> Option<usize> {
    let character = text.get(offset..)?.chars().next()?;
    character.is_alphanumeric().then(|| character.len_utf8())
}

/// The bytes of the apostrophe or hyphen at `offset`, if a letter follows it.
fn joint_len(text: &str, offset: usize) -> Option<usize> {
    let length = match text.as_bytes()[offset..] {
        [b'\'' | b'-', ..] => 1,
        [0xE2, 0x80, 0x99, ..] => '’'.len_utf8(),
        _ => return None,
    };
    letter_len(text, offset + length).map(|_| length)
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

/// Whether any word of `text` is among `list`.
pub fn mentions(text: &str, list: &str) -> bool {
    words(text).any(|word| is_among(word, list))
}

/// The part of its line that stands before `offset`.
pub fn line_before(text: &str, offset: usize) -> &str {
    let near = &text[text.ceil_char_boundary(offset.saturating_sub(REACH))..offset];
    &near[text::line_start(near, near.len())..]
}

/// The part of its line that stands from `offset` on.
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
        let introduction = match self.outline().fence_at(offset) {
            Some(fence) => self.lines_above(fence.span.start).next(),
            None => self.introduction_of_list(offset),
        };
        match introduction {
            Some(line) if !line.starts_with(['#', '`']) => sentence_before(line, line.len()),
            _ => "",
        }
    }

    /// The line above the list that holds `offset`, if it ends in a colon.
    fn introduction_of_list(&self, offset: usize) -> Option<&str> {
        let line_start = offset - line_before(&self.text, offset).len();
        list_item(line_after(&self.text, line_start))?;
        let above = self
            .lines_above(line_start)
            .find(|line| list_item(line).is_none())?;
        above
            .trim_end_matches('*')
            .ends_with([':', '：'])
            .then_some(above)
    }

    /// The nearest first, trimmed, and without blank ones.
    fn lines_above(&self, line_start: usize) -> impl Iterator<Item = &str> {
        let earliest = line_start
            .saturating_sub(LEAD_IN_REACH)
            .max(self.outline().span.start);
        let above = &self.text[self.text.ceil_char_boundary(earliest.min(line_start))..line_start];
        above
            .lines()
            .rev()
            .map(str::trim)
            .filter(|line| !line.is_empty())
    }

    /// Whether a heading over `offset`, the title aside, has one of these words.
    pub fn is_under(&self, offset: usize, list: &str) -> bool {
        self.titles_over(offset).any(|title| mentions(title, list))
    }

    /// The headings of the sections that hold `offset`, nearest first.
    pub fn titles_over(&self, offset: usize) -> impl Iterator<Item = &str> {
        self.outline()
            .sections_over(offset)
            .map(|heading| text::char_prefix(&self.text[heading.title.clone()], REACH))
    }
}

pub fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}
