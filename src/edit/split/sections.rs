//! A body's sections, as far as it is beyond doubt where each of them ends.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::skill::markdown::{CodeBlock, Markdown};
use crate::text::{self, Span};

const LONGEST_TAG: usize = 60;

/// A heading with all that stands under it.
pub(super) struct Section {
    pub level: usize,
    /// Its own heading and those below it, by position among all headings.
    pub titles: Range<usize>,
    pub span: Span,
    pub children: Vec<Section>,
}

impl Section {
    /// It is still to be closed.
    fn starting(level: usize, title: usize, start: usize) -> Self {
        Self {
            level,
            titles: title..title,
            span: start..start,
            children: Vec::new(),
        }
    }
}

/// The outermost sections. No heading counts from `tangle` on.
pub(super) fn of(text: &str, markdown: &Markdown, tangle: Option<usize>) -> Vec<Section> {
    let wrapped = wrapped_in_tags(text, markdown);
    let end_of_trust = tangle.unwrap_or(text.len());
    let root = Section::starting(0, 0, 0);
    let mut open = vec![root];
    for (at, title) in markdown.titles.iter().enumerate() {
        let start = title.span.start;
        if title.is_nested || start >= end_of_trust || is_inside(&wrapped, start) {
            continue;
        }
        close(&mut open, title.level, at, start);
        open.push(Section::starting(title.level, at, start));
    }
    close(&mut open, 1, markdown.titles.len(), text.len());
    open.swap_remove(0).children
}

fn is_inside(sorted: &[Span], offset: usize) -> bool {
    let first_to_end_later = sorted.partition_point(|span| span.end <= offset);
    sorted
        .get(first_to_end_later)
        .is_some_and(|span| span.start < offset)
}

/// Ends each open section that is at `level` or deeper.
fn close(open: &mut Vec<Section>, level: usize, next_title: usize, end: usize) {
    while let Some(mut section) = open.pop_if(|section| section.level >= level) {
        (section.titles.end, section.span.end) = (next_title, end);
        open.last_mut()
            .expect("the root has level 0")
            .children
            .push(section);
    }
}

/// Where fences stop meaning what their author thought. A fence within a fence of the same length
/// ends it early, so that the rest of a prompt reads as sections, and the real sections as code.
pub(super) fn tangle_start(text: &str, markdown: &Markdown) -> Option<usize> {
    let mut previous: Option<&CodeBlock> = None;
    for block in markdown.blocks.iter().filter(|block| block.info.is_some()) {
        let lines: Vec<_> = text[block.span.clone()]
            .lines()
            .map(|line| line.trim().trim_start_matches(['>', ' ']))
            .collect();
        let [opening, inner @ .., closing] = &lines[..] else {
            return Some(block.span.start);
        };
        let info = opening.trim_start_matches(['`', '~']);
        let fence = &opening[..opening.len() - info.len()];
        // What stands between two blocks of a prompt starts or ends with a blank line.
        let looks_like_prose =
            info.is_empty() && [inner.first(), inner.last()].contains(&Some(&""));
        if let Some(previous) = previous
            && looks_like_prose
            && may_be_a_prompt(previous)
        {
            return Some(previous.span.start);
        }
        if !closing.starts_with(fence) || inner.iter().any(|line| line.starts_with(fence)) {
            return Some(block.span.start);
        }
        previous = Some(block);
    }
    None
}

fn may_be_a_prompt(block: &CodeBlock) -> bool {
    matches!(
        block.info.as_deref(),
        Some("" | "markdown" | "md" | "text" | "txt" | "prompt" | "xml")
    )
}

/// The outermost stretches between a tag and its closing tag, as prompts have them, and between a
/// comment's ends.
fn wrapped_in_tags(text: &str, markdown: &Markdown) -> Vec<Span> {
    let (mut open, mut wrapped) = (FxHashMap::<&str, Vec<usize>>::default(), Vec::new());
    for at in
        memchr::memchr2_iter(b'<', b'>', text.as_bytes()).filter(|at| !markdown.is_in_code(*at))
    {
        let (name, is_closing) = match text[at..].strip_prefix('<') {
            Some(tag) if tag.starts_with("!--") => ("!--", false),
            Some(tag) => (tag_name(tag.trim_start_matches('/')), tag.starts_with('/')),
            None if text[..at].ends_with("--") => ("!--", true),
            None => continue,
        };
        let starts = open.entry(name).or_default();
        if !is_closing {
            starts.push(at);
        } else if let Some(start) = starts.pop() {
            wrapped.push(start..at);
        }
    }

    wrapped.sort_by_key(|span| span.start);
    wrapped.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    wrapped
}

fn tag_name(tag: &str) -> &str {
    let tag = text::char_prefix(tag, LONGEST_TAG);
    tag.split(|character: char| !character.is_alphanumeric() && !"-_".contains(character))
        .next()
        .unwrap_or(tag)
}

/// "2.1 Codes" and "🔧 Codes" are "Codes". "3D scenes" and "404 errors" have no such number.
pub(super) fn without_number(title: &str) -> &str {
    let title = title
        .trim_start_matches(|first: char| !first.is_alphanumeric() && !first.is_ascii())
        .trim_start();
    let rest =
        title.trim_start_matches(|first: char| first.is_ascii_digit() || ".):、".contains(first));
    let number = &title[..title.len() - rest.len()];
    let is_counter =
        number.contains(['.', ')', ':', '、']) || (number.len() <= 2 && rest.starts_with(' '));
    if is_counter && number.starts_with(|first: char| first.is_ascii_digit()) {
        rest.trim_start()
    } else {
        title
    }
}
