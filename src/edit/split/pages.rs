//! Cutting one body in two: the new pages, and what stays behind in their place.

use std::collections::BTreeSet;

use super::relink::{Homes, Repairs};
use super::{FOLDER, Move, sections};
use crate::skill::Document;
use crate::skill::markdown::Markdown;
use crate::text::{self, Replacement, Span, splice};

const TOPICS_SHOWN: usize = 8;

/// One body, and where its parts go.
pub struct Split<'a> {
    document: &'a Document,
    markdown: Markdown,
    moves: &'a [Move],
    homes: Homes<'a>,
}

impl<'a> Split<'a> {
    /// `moves` may have been chosen on a copy. `None` if this body does not have their headings
    /// after all.
    pub fn new(document: &'a Document, moves: &'a [Move]) -> Option<Self> {
        let markdown = Markdown::of(document);
        let span_of = |one: &Move| {
            let end = markdown
                .titles
                .get(one.titles.end)
                .map_or(document.text.len(), |next| next.span.start);
            Some(markdown.titles.get(one.titles.start)?.span.start..end)
        };
        let homes = Homes::new(
            &markdown,
            moves,
            moves.iter().map(span_of).collect::<Option<_>>()?,
        );
        Some(Self {
            document,
            markdown,
            moves,
            homes,
        })
    }

    /// Where a link to this anchor must lead from now on, from the skill's folder; `None` if it
    /// still holds.
    pub fn new_place_of(&self, anchor: &str) -> Option<String> {
        self.homes.place_from_outside(anchor)
    }

    /// The edits to the body, and the new files by their paths from the skill's folder.
    pub fn changes(&self) -> (Vec<Replacement>, Vec<(String, String)>) {
        let mut repairs = self.homes.repairs(&self.document.text, &self.markdown);
        let Repairs {
            links: mut edits,
            mut definitions,
        } = repairs.remove(&None).unwrap_or_default();
        let mut files = Vec::new();
        for (at, (one, span)) in self.moves.iter().zip(&self.homes.spans).enumerate() {
            let page = self.page(span, repairs.remove(&Some(at)).unwrap_or_default());
            files.push((format!("{FOLDER}/{}", one.file_name), page));
            // The body's own definitions go after the first stub.
            edits.push(self.left_behind(one, span, &std::mem::take(&mut definitions)));
        }
        (edits, files)
    }

    fn page(&self, span: &Span, repairs: Repairs) -> String {
        let mut links = repairs.links;
        for (link, _) in &mut links {
            *link = link.start - span.start..link.end - span.start;
        }
        let moved = splice(&self.document.text[span.clone()], links);
        let definitions = self.paragraph(&repairs.definitions);
        [without_last_rule(&moved), self.newline(), &definitions].concat()
    }

    fn left_behind(&self, one: &Move, span: &Span, definitions: &BTreeSet<String>) -> Replacement {
        let (replaced, stub) = self.stub(one, span);
        let mut text = stub.replace('\n', self.newline()) + &self.paragraph(definitions);
        let moved = &self.document.text[span.clone()];
        let rule = moved[without_last_rule(moved).len()..].trim();
        if !rule.is_empty() {
            text += &self.paragraph([rule]);
        }
        if span.end < self.document.text.len() {
            text += self.newline();
        }
        (replaced, text)
    }

    /// The lines, if there are any, after a blank one.
    fn paragraph(&self, lines: impl IntoIterator<Item: AsRef<str>>) -> String {
        let mut text = String::new();
        for line in lines {
            text.extend([self.newline(), line.as_ref()]);
        }
        if !text.is_empty() {
            text += self.newline();
        }
        text
    }

    fn newline(&self) -> &'static str {
        text::newline_of(&self.document.text)
    }

    /// What stays in place of a move: a heading, and a link that says what is behind it.
    fn stub(&self, one: &Move, span: &Span) -> (Span, String) {
        let titles = &self.markdown.titles[one.titles.clone()];
        let (start, heading, topic_level) = match &one.new_title {
            Some(title) => (
                span.start,
                format!("{} {title}\n", "#".repeat(titles[0].level)),
                titles[0].level,
            ),
            None => (titles[0].span.end, String::new(), titles[0].level + 1),
        };
        let topics = titles
            .iter()
            .filter(|title| title.level == topic_level && !title.is_nested);
        let topics: Vec<_> = topics.map(|title| topic(&title.text)).collect();
        let shown = topics[..topics.len().min(TOPICS_SHOWN)].join("; ");
        let about = match topics.len() {
            0 | 1 => " when you need this".to_owned(),
            2..=TOPICS_SHOWN => format!(" for: {shown}"),
            _ => format!(" for: {shown}; and more"),
        };
        let path = format!("{FOLDER}/{}", one.file_name);
        (
            start..span.end,
            format!("{heading}\nRead [{path}]({path}){about}.\n"),
        )
    }
}

/// A title as running text: without its number, and with nothing that Markdown would take for
/// markup.
fn topic(title: &str) -> String {
    let title = sections::without_number(title).trim_end_matches([':', '.']);
    if title.contains(['<', '*', '[', '_']) && !title.contains('`') {
        format!("`{title}`")
    } else {
        title.to_owned()
    }
}

/// A rule that ends a section parts it from the next one, and so stays behind.
fn without_last_rule(section: &str) -> &str {
    let section = section.trim_end();
    let before = section
        .strip_suffix("---")
        .filter(|before| before.ends_with("\n\n") || before.ends_with("\n\r\n"));
    before.map_or(section, str::trim_end)
}
