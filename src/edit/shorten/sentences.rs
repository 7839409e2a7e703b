//! Parting a description into its sentences.

use crate::skill::prose;

const STOPS: [char; 3] = ['.', '!', '?'];
/// These need no space after them.
const WIDE_STOPS: [char; 4] = ['。', '！', '？', '।'];
const ABBREVIATIONS: [&str; 7] = ["e.g.", "i.e.", "vs.", "incl.", "approx.", "cf.", "z.B."];
/// A bracket or quote that is not closed within this many bytes was none.
const LONGEST_BRACKET: usize = 1500;
const LONGEST_LIST_MARKER: usize = 12;

/// Each with the white space that follows it. A list, a quote and an `<example>` are never parted.
pub(super) fn split(text: &str) -> Vec<&str> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, character) in outside_brackets(text) {
        let end = at + character.len_utf8();
        let next = text.len() - text[end..].trim_start().len();
        if end <= start || next == text.len() {
            continue;
        }
        if ends_sentence(&text[start..end], &text[end..next], &text[next..]) {
            sentences.push(&text[start..next]);
            start = next;
        }
    }
    sentences.push(&text[start..]);
    sentences
}

/// `gap` is the white space between the other two.
fn ends_sentence(sentence: &str, gap: &str, rest: &str) -> bool {
    let is_before_list_item = gap.contains('\n') && starts_list_item(rest);
    if sentence.ends_with(char::is_whitespace) || is_before_list_item {
        return false;
    }
    let is_before_example = rest.starts_with("<example") && !sentence.ends_with(':');
    if sentence.ends_with("</example>") || is_before_example {
        return true;
    }
    let bare = sentence.trim_end_matches(['"', '\'', ')', '”', '*']);
    if bare.ends_with(WIDE_STOPS) {
        return true;
    }
    if bare.ends_with(STOPS) {
        return !gap.is_empty() && !ends_in_short_form(bare) && !rest.starts_with(goes_on);
    }
    is_last_line_of_block(sentence, gap)
        && !bare.ends_with([':', ',', '：'])
        && rest.starts_with(char::is_uppercase)
}

/// "e.g.", or the "2." of a list.
fn ends_in_short_form(text: &str) -> bool {
    let last_word = text.rsplit([' ', '\n', '(']).next().unwrap_or(text);
    let is_list_number = last_word.len() == 2 && prose::starts_with_digit(last_word);
    is_list_number || ABBREVIATIONS.contains(&last_word)
}

/// No sentence starts with such a character.
fn goes_on(first: char) -> bool {
    first.is_lowercase() || matches!(first, '/' | '|' | ',' | ';')
}

pub(super) fn starts_list_item(text: &str) -> bool {
    prose::list_item(&text[..text.floor_char_boundary(LONGEST_LIST_MARKER)]).is_some()
}

/// A paragraph or a list ends here. Any other line break may only be where the text was wrapped.
fn is_last_line_of_block(sentence: &str, gap: &str) -> bool {
    match gap.matches('\n').count() {
        0 => false,
        1 => sentence
            .lines()
            .next_back()
            .and_then(prose::list_item)
            .is_some(),
        _ => true,
    }
}

/// The characters that stand in no bracket, quote or example, and the ones that close those.
pub(super) fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut closes_at = None;
    text.char_indices().filter(move |&(at, opener)| {
        if closes_at.is_none_or(|end| at > end) {
            closes_at = closing(text, at, opener);
        }
        closes_at.is_none_or(|end| at >= end)
    })
}

/// The place of the last character of what opens at `at`, if anything does.
fn closing(text: &str, at: usize, opener: char) -> Option<usize> {
    let closer = match opener {
        '(' => ")",
        '（' => "）",
        '「' => "」",
        '“' => "”",
        '"' => "\"",
        '`' => "`",
        '\'' if !text[..at].ends_with(char::is_alphanumeric) => "'",
        '<' if text[at..].starts_with("<example") => "</example>",
        _ => return None,
    };
    let after = at + opener.len_utf8();
    let near = &text[after..text.floor_char_boundary(after + LONGEST_BRACKET)];
    let (found, _) = near
        .match_indices(closer)
        .find(|(found, _)| !is_apostrophe(&near[*found..]))?;
    Some(text.floor_char_boundary(after + found + closer.len() - 1))
}

fn is_apostrophe(text: &str) -> bool {
    text.strip_prefix('\'')
        .is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
}
