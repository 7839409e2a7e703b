//! Cutting one body in two: the new pages, and what stays behind in their place.

use super::relink::Homes;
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
    /// `moves` may have been chosen on a copy. `None` if this body does not have their headings after all.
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

    /// Where a link to this anchor must lead from now on, from the skill's folder; `None` if it still holds.
    pub fn new_place_of(&self, anchor: &str) -> Option<String> {
        self.homes.place_from_outside(anchor)
    }

    /// The edits to the body, and the new files by their paths from the skill's folder.
    pub fn changes(&self) -> (Vec<Replacement>, Vec<(String, String)>) {
        let (text, newline) = (&*self.document.text, text::newline_of(&self.document.text));
        let (mut links, mut definitions) = self.homes.relink(text, &self.markdown);
        let mut definitions_for = |home| {
            definitions
                .remove(&home)
                .map(|lines| format!("{newline}{}{newline}", lines.join(newline)))
                .unwrap_or_default()
        };
        let (mut edits, mut files) = (links.remove(&None).unwrap_or_default(), Vec::new());
        for (at, (one, span)) in self.moves.iter().zip(&self.homes.spans).enumerate() {
            let from_its_start =
                |(link, new): Replacement| (link.start - span.start..link.end - span.start, new);
            let its_links = links
                .remove(&Some(at))
                .unwrap_or_default()
                .into_iter()
                .map(from_its_start);
            let moved = splice(&text[span.clone()], its_links.collect());
            let moved = format!(
                "{}{newline}{}",
                without_last_rule(&moved),
                definitions_for(Some(at))
            );
            files.push((format!("{FOLDER}/{}", one.file_name), moved));

            let (replaced, stub) = self.stub(one, span);
            let rest = &text[span.start + without_last_rule(&text[span.clone()]).len()..span.end];
            let rule = if rest.trim().is_empty() {
                String::new()
            } else {
                format!("{newline}{}{newline}", rest.trim())
            };
            let gap = if span.end < text.len() { newline } else { "" };
            edits.push((
                replaced,
                [
                    &stub.replace('\n', newline),
                    &definitions_for(None),
                    &rule,
                    gap,
                ]
                .concat(),
            ));
        }
        (edits, files)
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

/// A title as running text: without its number, and with nothing that Markdown would take for markup.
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
