//! The block structure of a Markdown body, from one cheap pass over its lines.
//!
//! Every skill gets this pass, where a real parser would take longer than all the rest of a run.
//! Edits go by [`super::markdown`] instead.

use super::prose;
use crate::text::{self, Span, span_in};

const MAX_CODE_SPAN: usize = 2000;
const DEEPEST_HEADING: usize = 6;
/// A line that is indented this far is code, not a heading.
const CODE_INDENT: usize = 4;
const SHORTEST_FENCE: usize = 3;
/// Looking no further back keeps a body of nothing but headings linear.
const MAX_HEADINGS_BACK: usize = 200;
/// A block that names no language may well be shell too.
const SHELL_LANGUAGES: &[&str] = &[
    "",
    "!",
    "bash",
    "Bash",
    "sh",
    "shell",
    "zsh",
    "fish",
    "console",
    "powershell",
    "pwsh",
    "ps1",
    "cmd",
];

/// Every span counts from the start of the file.
#[derive(Default)]
pub struct Outline {
    /// The whole body.
    pub span: Span,
    pub line_count: usize,
    pub headings: Vec<Heading>,
    pub fences: Vec<Fence>,
    /// The lines of prose that start with a digit, as a numbered step does.
    pub numbered: Vec<Span>,
    /// Each line of a shell block, then each code span that could be a command or a path.
    pub snippets: Vec<Span>,
    /// Where a `(` or `:` follows a `]`, as in a link.
    pub link_ends: Vec<usize>,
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
    pub fn is_shell(&self, text: &str) -> bool {
        SHELL_LANGUAGES.contains(&&text[self.language.clone()])
    }
}

impl Outline {
    pub(super) fn scan(text: &str, body_start: usize) -> Self {
        let body = &text[body_start..];
        let outline = Self {
            span: body_start..text.len(),
            ..Self::default()
        };
        let mut scanner = Scanner {
            text,
            outline,
            open_fence: None,
        };
        let mut line_count = 0;
        for line in text::lines_with_ends(body) {
            scanner.take_line(line);
            line_count += 1;
        }
        let outline = scanner.outline;
        let after_brackets =
            memchr::memchr_iter(b']', body.as_bytes()).map(|at| body_start + at + 1);
        let link_ends = after_brackets
            .filter(|at| text[*at..].starts_with(['(', ':']))
            .collect();
        Self {
            line_count,
            link_ends,
            snippets: outline.find_snippets(text),
            ..outline
        }
    }

    fn find_snippets(&self, text: &str) -> Vec<Span> {
        let shell_blocks = self.fences.iter().filter(|fence| fence.is_shell(text));
        let lines = shell_blocks.flat_map(|fence| text::lines_with_ends(&text[fence.code.clone()]));
        let spans = self.prose().flat_map(|prose| code_spans(&text[prose]));
        let commands_and_paths =
            spans.filter(|code| memchr::memchr2(b' ', b'/', code.as_bytes()).is_some());
        lines
            .chain(commands_and_paths)
            .map(|code| span_in(text, code.trim_ascii()))
            .collect()
    }

    /// The stretches between fenced blocks.
    pub fn prose(&self) -> impl Iterator<Item = Span> {
        let starts = [self.span.start]
            .into_iter()
            .chain(self.fences.iter().map(|fence| fence.span.end));
        let ends = self
            .fences
            .iter()
            .map(|fence| fence.span.start)
            .chain([self.span.end]);
        starts.zip(ends).map(|(start, end)| start..end)
    }

    pub fn fence_at(&self, offset: usize) -> Option<&Fence> {
        let next = self
            .fences
            .partition_point(|fence| fence.span.end <= offset);
        self.fences
            .get(next)
            .filter(|fence| fence.span.start <= offset)
    }

    /// The headings that `offset` stands under, nearest first. The title of the whole body is not
    /// among them.
    pub fn sections_over(&self, offset: usize) -> impl Iterator<Item = &Heading> {
        let has_title = self.headings.first().is_some_and(|first| first.level == 1);
        let sections = &self.headings[usize::from(has_title)..];
        let before = &sections[..sections.partition_point(|heading| heading.start <= offset)];
        let mut level = usize::MAX;
        before
            .iter()
            .rev()
            .take(MAX_HEADINGS_BACK)
            .filter(move |heading| {
                let encloses = heading.level < level;
                level = level.min(heading.level);
                encloses
            })
    }
}

struct Scanner<'a> {
    text: &'a str,
    outline: Outline,
    /// The run of marks that opened the present code block.
    open_fence: Option<&'a str>,
}

impl<'a> Scanner<'a> {
    fn take_line(&mut self, line: &'a str) {
        let content = line.trim_start_matches([' ', '\t']);
        if !may_be_structure(content) {
            return;
        }
        let indent = line.len() - content.len();
        let line = span_in(self.text, line);
        if let Some(opening) = self.open_fence {
            return self.close_fence(opening, content, line);
        }
        if content.starts_with('#') && indent < CODE_INDENT {
            return self.add_heading(content, line.start);
        }
        // A block may open on the very line of a list's marker.
        let code = prose::list_item(content).map_or(content, str::trim_start);
        if !self.open_fence(code, line) && content.starts_with(|first| matches!(first, '1'..='9')) {
            self.outline.numbered.push(span_in(self.text, content));
        }
    }

    fn add_heading(&mut self, content: &str, start: usize) {
        let (marks, title) = split_run(content);
        if marks.len() <= DEEPEST_HEADING && title.starts_with([' ', '\t']) {
            self.outline.headings.push(Heading {
                level: marks.len(),
                start,
                title: span_in(self.text, title.trim_ascii()),
            });
        }
    }

    /// False if `content` opens no block. One that is never closed runs to the end.
    fn open_fence(&mut self, content: &'a str, line: Span) -> bool {
        if !content.starts_with(['`', '~']) {
            return false;
        }
        let (marks, info) = split_run(content);
        if marks.len() < SHORTEST_FENCE || info.contains('`') {
            return false;
        }
        let language = info.split_ascii_whitespace().next().unwrap_or(&info[..0]);
        let end = self.text.len();
        self.outline.fences.push(Fence {
            span: line.start..end,
            language: span_in(self.text, language),
            code: line.end..end,
        });
        self.open_fence = Some(marks);
        true
    }

    fn close_fence(&mut self, opening: &str, content: &str, line: Span) {
        let closes = content.starts_with(opening) && split_run(content).1.trim_ascii().is_empty();
        if closes && let Some(fence) = self.outline.fences.last_mut() {
            fence.code.end = line.start;
            fence.span.end = line.end;
            self.open_fence = None;
        }
    }
}

/// Whether a line that starts so can be a heading, a fence or a numbered step.
fn may_be_structure(content: &str) -> bool {
    matches!(
        content.as_bytes(),
        [b'`' | b'~' | b'#' | b'1'..=b'9', ..]
            | [b'-' | b'*' | b'+', b' ', b'`' | b'~', b'`' | b'~', ..]
    )
}

/// The repeats of the first character, which must be ASCII, and what follows them.
fn split_run(content: &str) -> (&str, &str) {
    let first = content.as_bytes()[0];
    content.split_at(content.bytes().take_while(|byte| *byte == first).count())
}

/// What stands between two backticks on one line.
fn code_spans(prose: &str) -> impl Iterator<Item = &str> {
    let mut opening = None;
    memchr::memchr_iter(b'`', prose.as_bytes()).filter_map(move |tick| {
        let code = opening
            .map(|start| &prose[start + 1..tick])
            .filter(|code| is_code_span(code));
        opening = if code.is_some() { None } else { Some(tick) };
        code
    })
}

fn is_code_span(code: &str) -> bool {
    (1..MAX_CODE_SPAN).contains(&code.len()) && memchr::memchr(b'\n', code.as_bytes()).is_none()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::skill::Document;
    use crate::skill::markdown::Markdown;
    use crate::tests::seeded;
    use crate::text::{Span, line_start};

    const BLOCKS: &[&str] = &[
        "# Title",
        "## A `section`",
        "####### Too deep",
        "#hashtag",
        "Prose with `a b` and é.",
        "```not a fence```",
        "```sh\n# remark\nls\n```",
        "````md\n```\n# inner\n```\n````",
        "~~~\n```\n~~~",
        "- item\n- `code`",
        "1. Step\n   ```\n   # remark\n   ```",
        "- ```sh\n  # remark\n  ```",
        "1. ```\n   # remark\n   ```",
        "* ~~~\n  # remark\n  ~~~",
    ];

    fn texts(document: &Document, spans: impl Iterator<Item = Span>) -> Vec<&str> {
        spans.map(|span| &document.text[span]).collect()
    }

    #[test]
    fn snippets_are_shell_lines_and_code_spans_with_a_blank_or_a_slash() {
        let document = Document::from_text(
            "`one` `a b`\n```sh\n ls\n```\n```js\nf(1)\n```\n`a/b` `x\ny z`".into(),
        );
        assert_eq!(
            texts(&document, document.outline().snippets.iter().cloned()),
            ["ls", "a b", "a/b"]
        );
    }

    #[test]
    fn a_place_stands_under_its_enclosing_sections_but_not_under_the_title() {
        let document =
            Document::from_text("# Title\n## A\n### A1\n## B\n### B1\n### B2\nHere".into());
        let over = document.outline().sections_over(document.text.len());
        assert_eq!(
            texts(&document, over.map(|heading| heading.title.clone())),
            ["B2", "B"]
        );
    }

    #[test]
    fn a_block_that_is_never_closed_runs_to_the_end() {
        let document = Document::from_text("---\na: 1\n---\n1. One\n```\n2. Two\n# No".into());
        let outline = document.outline();
        assert_eq!(
            texts(&document, outline.numbered.iter().cloned()),
            ["1. One\n"]
        );
        assert!(outline.headings.is_empty() && outline.fence_at(document.text.len() - 1).is_some());
        assert_eq!(outline.line_count, 4);
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn the_scanner_agrees_with_the_parser(
            blocks in prop::collection::vec(select(BLOCKS), 0..8),
            newline in select(&["\n", "\r\n"][..]),
        ) {
            let document = Document::from_text(blocks.join("\n\n").replace('\n', newline));
            let (outline, markdown) = (document.outline(), Markdown::of(&document));
            let scanned: Vec<_> = outline
                .headings
                .iter()
                .map(|heading| (heading.level, heading.start))
                .collect();
            let parsed: Vec<_> = markdown
                .titles
                .iter()
                .map(|title| (title.level, title.span.start))
                .collect();
            prop_assert_eq!(scanned, parsed);
            let scanned: Vec<_> = outline
                .fences
                .iter()
                .map(|fence| fence.span.start)
                .collect();
            let parsed: Vec<_> = markdown
                .blocks
                .iter()
                .map(|block| line_start(&document.text, block.span.start))
                .collect();
            prop_assert_eq!(scanned, parsed);
            prop_assert_eq!(outline.line_count, document.text.lines().count());
        }
    }
}
