//! The block structure of a Markdown body, from one cheap pass over its lines.

use crate::text::{self, Span, span_in};

#[derive(Default)]
pub struct Outline {
    pub span: Span,
    pub line_count: usize,
    pub headings: Vec<Heading>,
    pub fences: Vec<Fence>,
    /// The lines of prose that start with a digit, as a numbered step does.
    pub numbered: Vec<Span>,
}

pub struct Heading {
    pub level: usize,
    /// The start of its line.
    pub start: usize,
    pub title: Span,
}

/// A fenced code block.
pub struct Fence {
    /// Whole lines, fences included.
    pub span: Span,
    pub language: Span,
    pub code: Span,
}

impl Fence {
    /// A block that names no language may well be shell too.
    pub fn is_shell(&self, text: &str) -> bool {
        matches!(&text[self.language.clone()], "" | "!" | "bash" | "Bash" | "sh" | "shell" | "zsh" | "fish" | "console" | "powershell" | "pwsh" | "ps1" | "cmd")
    }
}

impl Outline {
    pub(super) fn scan(text: &str, start: usize) -> Self {
        let mut outline = Self { span: start..text.len(), ..Self::default() };
        let mut open: Option<&str> = None;
        for line in text::lines_with_ends(&text[start..]) {
            outline.line_count += 1;
            let content = line.trim_ascii_start();
            let mark = match content.as_bytes().first() {
                Some(&mark @ (b'`' | b'~' | b'#')) => mark,
                Some(b'1'..=b'9') if open.is_none() => {
                    outline.numbered.push(span_in(text, content));
                    continue;
                }
                _ => continue,
            };
            let (run, rest) = content.split_at(content.bytes().take_while(|byte| *byte == mark).count());
            let place = span_in(text, line);
            match (open, outline.fences.last_mut()) {
                (Some(opening), Some(fence)) => {
                    if run.starts_with(opening) && rest.trim_ascii().is_empty() {
                        (fence.code.end, fence.span.end, open) = (place.start, place.end, None);
                    }
                }
                _ if mark == b'#' => {
                    if run.len() <= 6 && rest.starts_with([' ', '\t']) && line.len() - content.len() < 4 {
                        outline.headings.push(Heading { level: run.len(), start: place.start, title: span_in(text, rest.trim_ascii()) });
                    }
                }
                _ if run.len() >= 3 && !rest.contains('`') => {
                    let language = span_in(text, rest.split_ascii_whitespace().next().unwrap_or(&rest[..0]));
                    outline.fences.push(Fence { span: place.start..text.len(), language, code: place.end..text.len() });
                    open = Some(run);
                }
                _ => {}
            }
        }
        outline
    }

    /// The stretches between fenced blocks.
    pub fn prose(&self) -> impl Iterator<Item = Span> {
        let starts = [self.span.start].into_iter().chain(self.fences.iter().map(|fence| fence.span.end));
        let ends = self.fences.iter().map(|fence| fence.span.start).chain([self.span.end]);
        starts.zip(ends).map(|(start, end)| start..end)
    }

    pub fn fence_at(&self, offset: usize) -> Option<&Fence> {
        self.fences.get(self.fences.partition_point(|fence| fence.span.end <= offset)).filter(|fence| fence.span.start <= offset)
    }

    /// The headings that `offset` stands under, nearest first.
    pub fn headings_over(&self, offset: usize) -> impl Iterator<Item = &Heading> {
        let mut level = usize::MAX;
        let before = &self.headings[..self.headings.partition_point(|heading| heading.start <= offset)];
        // The bound keeps a body of nothing but headings linear.
        before.iter().rev().take(200).filter(move |heading| {
            let encloses = heading.level < level;
            level = level.min(heading.level);
            encloses
        })
    }

    /// The text of each code span in the prose.
    pub fn code_spans<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.prose().flat_map(move |prose| {
            let mut rest = &text[prose];
            std::iter::from_fn(move || {
                loop {
                    rest = rest[memchr::memchr(b'`', rest.as_bytes())?..].trim_start_matches('`');
                    let end = memchr::memchr2(b'`', b'\n', rest.as_bytes())?;
                    let (code, tail) = rest.split_at(end);
                    rest = tail.trim_start_matches('`');
                    if tail.starts_with('`') {
                        return Some(code);
                    }
                }
            })
        })
    }

    pub fn shell_lines<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.fences.iter().filter(|fence| fence.is_shell(text)).flat_map(|fence| text::lines_with_ends(&text[fence.code.clone()])).map(str::trim_ascii)
    }
}
