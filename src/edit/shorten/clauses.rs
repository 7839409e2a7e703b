//! The places at which a sentence can end early, and how it reads then.

use unicode_segmentation::UnicodeSegmentation;

use super::purpose::{self, Plainness};
use super::sentences::{outside_brackets, starts_list_item};
use crate::skill::prose;

/// In bytes. A sentence cut any shorter says nothing.
const SHORTEST_CUT: usize = 40;
/// In bytes. A trigger keeps this much after its "Use when".
const SHORTEST_CASE: usize = 12;
/// In bytes. Breaks that are closer than this are one, as in " — ".
const SHORTEST_CLAUSE: usize = 3;
const LONGEST_LIST: usize = 20;

const BREAKS: &[&str] = &[
    ", ", ",\n", "; ", " — ", " – ", " - ", " -- ", "—", "，", "、", "；", " 「", "\n「",
];
/// A sentence that goes on with one of these would mean something else without its end.
const QUALIFIERS: &str = "unless except instead but only provided otherwise";

/// Clauses count from 0, and each but the first starts with its break.
struct Clauses<'s> {
    sentence: &'s str,
    /// Where each clause but the last ends.
    ends: Vec<usize>,
}

/// The lengths at which the sentence still reads as a whole one, shortest first.
pub(super) fn early_ends(sentence: &str) -> Vec<usize> {
    let mut ends: Vec<_> = breaks(sentence).collect();
    ends.dedup_by(|later, earlier| *later - *earlier < SHORTEST_CLAUSE);
    let clauses = Clauses { sentence, ends };
    let shortest = SHORTEST_CUT.max(end_of_first_case(sentence));
    let mut lengths = Vec::new();
    for last in clauses.last_that_must_stay()..clauses.ends.len() {
        let head = sentence[..clauses.ends[last]].trim_end();
        if head.len() >= shortest && !leads_on(head) && !clauses.would_break_a_list(last) {
            lengths.push(clauses.ends[last]);
        }
    }
    lengths
}

/// Nothing, if the sentence is no trigger.
fn end_of_first_case(sentence: &str) -> usize {
    if purpose::plainness(sentence) == Plainness::Doubtful {
        return 0;
    }
    let mark = purpose::trigger_mark(&sentence.to_ascii_lowercase());
    mark.map_or(0, |mark| mark.end + SHORTEST_CASE)
}

impl Clauses<'_> {
    fn get(&self, number: usize) -> &str {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        let end = self
            .ends
            .get(number)
            .copied()
            .unwrap_or(self.sentence.len());
        &self.sentence[start..end]
    }

    fn last_that_must_stay(&self) -> usize {
        if let Some(number) = (1..=self.ends.len()).rfind(|number| qualifies(self.get(*number))) {
            return number;
        }
        // "For digests, use…" says nothing before its comma.
        let is_condition = starts_with_any(self.sentence, "for if when given after before once");
        usize::from(is_condition)
    }

    fn would_break_a_list(&self, last: usize) -> bool {
        self.awaits_object(last) || self.is_first_of_list(last)
    }

    /// In "create, edit, or merge PDFs", only the last verb has the object.
    fn awaits_object(&self, number: usize) -> bool {
        if !is_bare_word(self.get(number)) && !is_bare_word(self.get(number + 1)) {
            return false;
        }
        let later = (number + 1..=self.ends.len()).take(LONGEST_LIST);
        let Some(last_item) = later
            .map(|one| self.get(one))
            .find(|one| !is_bare_word(one))
        else {
            return false;
        };
        // The conjunction, the verb and more.
        starts_with_any(last_item, "and or") && prose::words(last_item).count() > 2
    }

    /// After a dash or "including", one item alone would read as if it were the only one.
    fn is_first_of_list(&self, number: usize) -> bool {
        let clause = self.get(number);
        let follows_dash = number > 0 && !clause.starts_with([',', ';', '，', '、', '；', '\n']);
        let opens_list =
            follows_dash || clause.contains(": ") || prose::mentions(clause, "including like such");
        opens_list && self.get(number + 1).starts_with(',')
    }
}

fn is_bare_word(clause: &str) -> bool {
    prose::words(clause).count() <= 1 && clause.is_ascii() && !clause.contains(['"', '\'', '`'])
}

/// A word within quotes or brackets qualifies only what stands there.
fn qualifies(clause: &str) -> bool {
    let bare: String = outside_brackets(clause)
        .map(|(_, character)| character)
        .collect();
    prose::mentions(&bare, QUALIFIERS)
}

fn starts_with_any(text: &str, words: &str) -> bool {
    prose::words(text)
        .next()
        .is_some_and(|first| prose::is_among(first, words))
}

/// Whether its last word promises more.
fn leads_on(head: &str) -> bool {
    let last_word = head.rsplit(' ').next().unwrap_or(head);
    head.ends_with([':', '：'])
        || head.ends_with("e.g.")
        || prose::is_among(last_word, "and or including with to for of the a")
}

fn breaks(text: &str) -> impl Iterator<Item = usize> {
    outside_brackets(text)
        .map(|(at, _)| at)
        .filter(|at| starts_with_break(&text[*at..]))
}

fn starts_with_break(text: &str) -> bool {
    text.strip_prefix('\n').is_some_and(starts_list_item)
        || BREAKS.iter().any(|mark| text.starts_with(mark))
}

/// For a sentence with no clauses at all: after each word, or in one endless word after each
/// letter.
pub(super) fn forced_ends(sentence: &str) -> Vec<usize> {
    if sentence
        .char_indices()
        .any(|(at, _)| starts_with_break(&sentence[at..]))
    {
        return Vec::new();
    }
    if sentence.split(' ').any(|word| word.len() >= SHORTEST_CUT) {
        let letters = sentence.grapheme_indices(true).skip(1);
        return letters.map(|(at, _)| at).collect();
    }
    let spaces = sentence.match_indices(' ').map(|(at, _)| at);
    spaces.filter(|at| *at > 0).collect()
}

/// The first `length` bytes as a sentence of their own.
pub(super) fn ended_at(sentence: &str, length: usize) -> String {
    let (head, rest) = sentence.split_at(length);
    let stop = match rest.chars().next() {
        Some('，' | '、' | '；') => "。",
        Some(',' | ';' | '—') => ".",
        Some(' ') if rest[1..].starts_with(['—', '–', '-']) => ".",
        _ => return head.to_owned(),
    };
    with_conjunction(head, rest).unwrap_or_else(|| head.to_owned()) + stop
}

/// A list that is cut short gets its "or" or "and" back. `None` if `head` ends in no such list.
fn with_conjunction(head: &str, rest: &str) -> Option<String> {
    let (earlier, last) = head.split_at(breaks(head).last()?);
    let last_item = last.strip_prefix(", ")?;
    if !rest.starts_with(',') || prose::mentions(last_item, "and or then but") {
        return None;
    }
    let conjunction = closing_conjunction(rest)?;
    let comma = if earlier.contains(", ") { "," } else { "" };
    Some(format!("{earlier}{comma} {conjunction} {last_item}"))
}

/// The word before the last item, if `rest` goes on with a list that has one.
fn closing_conjunction(rest: &str) -> Option<&str> {
    for at in breaks(rest) {
        let item = rest[at..].strip_prefix(", ")?;
        if let Some((word @ ("or" | "and"), _)) = item.split_once(' ') {
            return Some(word);
        }
    }
    None
}
