//! A body as a real Markdown parser reads it. This is slower than the outline, and is what edits go
//! by.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, RefDefs, Tag, TagEnd};

use super::Document;
use crate::text::{self, Span};

/// Every span counts from the start of the file.
#[derive(Default)]
pub struct Markdown {
    pub titles: Vec<Title>,
    pub blocks: Vec<CodeBlock>,
    pub code_spans: Vec<Span>,
    /// Where each ordered list starts.
    pub numbered_lists: Vec<usize>,
    /// Inline links and images, and the definitions of all others.
    pub links: Vec<Link>,
    pub labels: Vec<Label>,
}

/// A heading.
pub struct Title {
    pub level: usize,
    /// Its whole lines.
    pub span: Span,
    /// Without markup.
    pub text: String,
    /// It stands in a list or a quote.
    pub is_nested: bool,
}

pub struct CodeBlock {
    pub span: Span,
    /// `None` for a block that is only indented.
    pub info: Option<String>,
}

#[derive(Clone)]
pub struct Link {
    /// The destination as it is written, with its escapes but without `<` and `>`.
    pub written: Span,
    pub target: String,
}

/// A link by reference.
pub struct Label {
    pub used_at: usize,
    pub defined_at: usize,
    pub name: String,
    pub target: String,
}

impl Markdown {
    pub fn of(document: &Document) -> Self {
        let body_start = document.frontmatter().body_start;
        let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
        let mut events = Parser::new_ext(document.body(), options).into_offset_iter();
        let mut reader = Reader {
            text: &document.text,
            body_start,
            text_end: body_start,
            ..Reader::default()
        };
        for (_, definition) in events.reference_definitions().iter() {
            reader.add_link(reader.in_file(&definition.span), "]:", &definition.dest);
        }
        while let Some((event, span)) = events.next() {
            reader.take(event, reader.in_file(&span), events.reference_definitions());
        }
        reader.markdown
    }

    pub fn is_in_code(&self, offset: usize) -> bool {
        let span = self
            .code_spans
            .get(self.code_spans.partition_point(|span| span.end <= offset));
        self.is_in_block(offset) || span.is_some_and(|span| span.start <= offset)
    }

    pub fn is_in_block(&self, offset: usize) -> bool {
        let block = self.blocks.get(
            self.blocks
                .partition_point(|block| block.span.end <= offset),
        );
        block.is_some_and(|block| block.span.start <= offset)
    }
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    body_start: usize,
    markdown: Markdown,
    /// How many lists and quotes are open.
    depth: usize,
    is_in_title: bool,
    /// For each open link or image, its destination if that is written inline.
    open_links: Vec<Option<String>>,
    /// Where the last event ended. A link's destination comes after its text.
    text_end: usize,
}

impl Reader<'_> {
    fn in_file(&self, span: &Span) -> Span {
        self.body_start + span.start..self.body_start + span.end
    }

    fn take(&mut self, event: Event, span: Span, definitions: &RefDefs) {
        let previous_end = std::mem::replace(&mut self.text_end, span.end);
        match event {
            Event::Start(tag) => self.start(tag, span, definitions),
            Event::End(TagEnd::Heading(_)) => self.is_in_title = false,
            Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_) | TagEnd::FootnoteDefinition) => {
                self.depth -= 1;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                if let Some(target) = self.open_links.pop().flatten() {
                    self.add_link(previous_end.min(span.end)..span.end, "](", &target);
                }
            }
            Event::Text(words) => self.add_to_title(&words),
            Event::Code(words) => {
                self.add_to_title(&words);
                self.markdown.code_spans.push(span);
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, span: Span, definitions: &RefDefs) {
        match tag {
            Tag::Heading { level, .. } => {
                self.markdown.titles.push(Title {
                    level: level as usize,
                    span: text::line_start(self.text, span.start)..span.end,
                    text: String::new(),
                    is_nested: self.depth > 0,
                });
                self.is_in_title = true;
            }
            Tag::List(first_number) => {
                if first_number.is_some() {
                    self.markdown.numbered_lists.push(span.start);
                }
                self.depth += 1;
            }
            Tag::BlockQuote(_) | Tag::FootnoteDefinition(_) => self.depth += 1,
            Tag::CodeBlock(kind) => {
                let info = match kind {
                    CodeBlockKind::Fenced(info) => Some(info.to_string()),
                    CodeBlockKind::Indented => None,
                };
                self.markdown.blocks.push(CodeBlock { span, info });
            }
            Tag::Link {
                link_type,
                dest_url,
                id,
                ..
            }
            | Tag::Image {
                link_type,
                dest_url,
                id,
                ..
            } => {
                if let Some(definition) = definitions.get(&id) {
                    self.markdown.labels.push(Label {
                        used_at: span.start,
                        defined_at: self.body_start + definition.span.start,
                        name: id.to_string(),
                        target: dest_url.to_string(),
                    });
                }
                let is_inline = link_type == LinkType::Inline;
                self.open_links
                    .push(is_inline.then(|| dest_url.to_string()));
                self.text_end = span.start;
            }
            _ => {}
        }
    }

    fn add_to_title(&mut self, words: &str) {
        if self.is_in_title
            && let Some(title) = self.markdown.titles.last_mut()
        {
            title.text.push_str(words);
        }
    }

    /// The destination is what follows `mark` within `span`.
    fn add_link(&mut self, span: Span, mark: &str, target: &str) {
        let Some((_, rest)) = self.text[span].split_once(mark) else {
            return;
        };
        let rest = match rest.strip_suffix(')') {
            Some(inside) if mark == "](" => inside.trim_start(),
            _ => rest.trim_start(),
        };
        let written = match rest.strip_prefix('<') {
            Some(bracketed) => bracketed.split('>').next(),
            None => rest.split_ascii_whitespace().next(),
        };
        if let Some(written) = written {
            self.markdown.links.push(Link {
                written: text::span_in(self.text, written),
                target: target.to_owned(),
            });
        }
    }
}

impl Link {
    /// The file that it leads to from its own file's folder: empty for that file itself, and `None`
    /// for an address.
    pub fn relative_path(&self) -> Option<String> {
        let path = self.target.split(['#', '?']).next()?;
        is_relative(path).then(|| decoded(path))
    }

    pub fn anchor(&self) -> Option<String> {
        self.target
            .split_once('#')
            .map(|(_, anchor)| decoded(anchor).to_lowercase())
    }
}

fn is_relative(path: &str) -> bool {
    !path.starts_with(['/', '$', '~', '{'])
        && !path
            .split('/')
            .next()
            .is_some_and(|first| first.contains(':'))
}

pub(super) fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}
