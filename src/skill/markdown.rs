//! A body as a real Markdown parser reads it. This is slower than the outline, and is what edits go by.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::Document;
use crate::text::Span;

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
        let (text, start) = (&*document.text, document.frontmatter().body_start);
        let mut reader = Reader {
            text,
            markdown: Self::default(),
            depth: 0,
            is_in_title: false,
            text_end: start,
        };
        let mut events = Parser::new_ext(
            document.body(),
            Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES,
        )
        .into_offset_iter();
        let shifted = |span: &Span| start + span.start..start + span.end;
        for (_, definition) in events.reference_definitions().iter() {
            let span = shifted(&definition.span);
            reader.add_link(span, "]:", &definition.dest);
        }
        let mut open_links = Vec::new();
        while let Some((event, span)) = events.next() {
            let span = shifted(&span);
            match event {
                Event::Start(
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
                    },
                ) => {
                    if let Some(definition) = events.reference_definitions().get(&id) {
                        let (name, target) = (id.to_string(), dest_url.to_string());
                        let defined_at = start + definition.span.start;
                        reader.markdown.labels.push(Label {
                            used_at: span.start,
                            defined_at,
                            name,
                            target,
                        });
                    }
                    open_links.push((link_type == LinkType::Inline).then_some(dest_url));
                    reader.text_end = span.start;
                }
                Event::End(TagEnd::Link | TagEnd::Image) => {
                    if let Some(target) = open_links.pop().flatten() {
                        reader.add_link(reader.text_end.min(span.end)..span.end, "](", &target);
                    }
                    reader.text_end = span.end;
                }
                other => reader.take(other, span),
            }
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

struct Reader<'a> {
    text: &'a str,
    markdown: Markdown,
    /// How many lists and quotes are open.
    depth: usize,
    is_in_title: bool,
    /// Where the last event ended. A link's destination comes after its text.
    text_end: usize,
}

impl Reader<'_> {
    fn take(&mut self, event: Event, span: Span) {
        self.text_end = span.end;
        if let (true, Event::Text(words) | Event::Code(words), Some(title)) =
            (self.is_in_title, &event, self.markdown.titles.last_mut())
        {
            title.text.push_str(words);
        }
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                let span = crate::text::line_start(self.text, span.start)..span.end;
                let is_nested = self.depth > 0;
                self.markdown.titles.push(Title {
                    level: level as usize,
                    span,
                    text: String::new(),
                    is_nested,
                });
                self.is_in_title = true;
            }
            Event::End(TagEnd::Heading(_)) => self.is_in_title = false,
            Event::Start(Tag::List(first_number)) => {
                self.markdown
                    .numbered_lists
                    .extend(first_number.map(|_| span.start));
                self.depth += 1;
            }
            Event::Start(Tag::BlockQuote(_) | Tag::FootnoteDefinition(_)) => self.depth += 1,
            Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_) | TagEnd::FootnoteDefinition) => {
                self.depth -= 1
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let info = if let CodeBlockKind::Fenced(info) = kind {
                    Some(info.to_string())
                } else {
                    None
                };
                self.markdown.blocks.push(CodeBlock { span, info });
            }
            Event::Code(_) => self.markdown.code_spans.push(span),
            _ => {}
        }
    }

    /// The destination is what follows `mark` within `span`.
    fn add_link(&mut self, span: Span, mark: &str, target: &str) {
        let Some((_, rest)) = self.text[span].split_once(mark) else {
            return;
        };
        let rest = if mark == "](" {
            rest.strip_suffix(')').unwrap_or(rest)
        } else {
            rest
        }
        .trim_start();
        let written = match rest.strip_prefix('<') {
            Some(bracketed) => bracketed.split('>').next(),
            None => rest.split_ascii_whitespace().next(),
        };
        if let Some(written) = written {
            self.markdown.links.push(Link {
                written: crate::text::span_in(self.text, written),
                target: target.to_owned(),
            });
        }
    }
}

impl Link {
    /// The file that it leads to from its own file's folder: empty for that file itself, and `None` for an address.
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
