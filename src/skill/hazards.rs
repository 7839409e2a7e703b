//! What does not belong in any text for a model, and is easy to miss in a review.

use memchr::memmem;

use super::Document;
use crate::credentials::{self, Format};
use crate::text::{self, Span};

#[derive(Clone)]
pub struct Hazard {
    pub kind: HazardKind,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum HazardKind {
    Credential(&'static Format),
    /// A run of characters that no editor draws.
    HiddenText,
    /// A character that shows the rest of its line from right to left.
    Reversal,
    /// The line of a merge's marker.
    ConflictMarker,
}

/// Tags and the later variation selectors. In UTF-8 they all start with the same two bytes.
const UNDRAWN: std::ops::RangeInclusive<char> = '\u{e0000}'..='\u{e01ef}';
const UNDRAWN_START: &[u8] = b"\xf3\xa0";
/// Tags after it make the flag of a region, such as Scotland.
const BLACK_FLAG: char = '\u{1f3f4}';
const LONGEST_REGION_CODE: usize = 7;

const OVERRIDE: &str = "\u{202e}";
/// Text in Arabic or Hebrew has a use for these.
const EMBEDDINGS: &[&str] = &["\u{202b}", "\u{2067}"];

pub fn find(document: &Document) -> Vec<Hazard> {
    let text = &document.text;
    let mut found: Vec<_> = credentials::find(text)
        .into_iter()
        .map(|credential| Hazard {
            kind: HazardKind::Credential(credential.format),
            span: credential.span,
        })
        .collect();
    let mut add = |kind, spans: Vec<Span>| {
        found.extend(spans.into_iter().map(|span| Hazard { kind, span }));
    };
    add(HazardKind::HiddenText, hidden_runs(text));
    add(HazardKind::Reversal, reversals(text));
    add(HazardKind::ConflictMarker, conflict_markers(document));
    found
}

/// What the tag characters in a run spell: each stands for one of ASCII.
pub fn spelled_by(run: &str) -> String {
    run.chars()
        .filter(|tag| ('\u{e0020}'..='\u{e007e}').contains(tag))
        .map(|tag| char::from(tag as u8))
        .collect()
}

fn hidden_runs(text: &str) -> Vec<Span> {
    let mut runs = Vec::new();
    let mut end = 0;
    for start in memmem::find_iter(text.as_bytes(), UNDRAWN_START) {
        if start < end {
            continue;
        }
        let rest = text[start..].trim_start_matches(|character| UNDRAWN.contains(&character));
        end = text.len() - rest.len();
        if start < end && !changes_a_glyph(&text[..start], &text[start..end]) {
            runs.push(start..end);
        }
    }
    runs
}

/// A region's flag, or the variant of a Chinese character.
fn changes_a_glyph(before: &str, run: &str) -> bool {
    if before.ends_with(BLACK_FLAG) {
        let code = spelled_by(run);
        return run.chars().count() <= LONGEST_REGION_CODE + 1
            && run.ends_with('\u{e007f}')
            && code.chars().all(|one| one.is_ascii_alphanumeric());
    }
    let is_one_selector = run.chars().count() == 1 && run >= "\u{e0100}";
    is_one_selector && before.ends_with(|last: char| !last.is_ascii())
}

fn reversals(text: &str) -> Vec<Span> {
    let spans_of = |mark: &'static str| {
        memmem::find_iter(text.as_bytes(), mark).map(move |at| at..at + mark.len())
    };
    let mut found: Vec<_> = EMBEDDINGS.iter().copied().flat_map(spans_of).collect();
    if !found.is_empty() && text.contains(is_right_to_left) {
        found.clear();
    }
    found.extend(spans_of(OVERRIDE));
    found.sort_by_key(|span| span.start);
    found
}

fn is_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

/// A page about conflicts may show one in a code block.
fn conflict_markers(document: &Document) -> Vec<Span> {
    let text = &*document.text;
    let mut markers: Vec<_> = ["<<<<<<< ", ">>>>>>> "]
        .into_iter()
        .flat_map(|marker| memmem::find_iter(text.as_bytes(), marker))
        .filter(|&at| text::without_bom(&text[..at]).is_empty() || text[..at].ends_with('\n'))
        .map(|at| at..text::line_at(text, at).end)
        .filter(|line| !is_of_an_edit_format(&text[line.clone()]))
        .collect();
    if !markers.is_empty() && text.to_lowercase().contains("conflict") {
        markers.retain(|line| document.outline().fence_at(line.start).is_none());
    }
    markers.sort_by_key(|line| line.start);
    markers
}

/// Some tools have a model write its edits between `<<<<<<< SEARCH` and `>>>>>>> REPLACE`.
fn is_of_an_edit_format(marker: &str) -> bool {
    let label = marker.split_whitespace().nth(1).unwrap_or_default();
    ["SEARCH", "REPLACE", "ORIGINAL", "UPDATED"].contains(&label)
}
