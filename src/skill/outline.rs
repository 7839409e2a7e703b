//! The block structure of a Markdown body, from one cheap pass over its lines.

use wide::u8x32;

use crate::text::{self, Span, span_in};

const MAX_CODE_SPAN: usize = 2000;

#[derive(Default)]
pub struct Outline {
    pub span: Span,
    pub line_count: usize,
    pub headings: Vec<Heading>,
    pub fences: Vec<Fence>,
    /// The lines of prose that start with a digit, as a numbered step does.
    pub numbered: Vec<Span>,
    /// Each line of a shell block, then each code span that could be a command or a path.
    pub snippets: Vec<Snippet>,
    /// Where a `(` or `:` follows a `]`, as in a link.
    pub link_ends: Vec<usize>,
}

pub struct Snippet {
    pub span: Span,
    pub in_block: bool,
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
        matches!(
            &text[self.language.clone()],
            "" | "!"
                | "bash"
                | "Bash"
                | "sh"
                | "shell"
                | "zsh"
                | "fish"
                | "console"
                | "powershell"
                | "pwsh"
                | "ps1"
                | "cmd"
        )
    }
}

impl Outline {
    pub(super) fn scan(text: &str, start: usize) -> Self {
        let body = &text[start..];
        let (mut outline, mut open) = (
            Self {
                span: start..text.len(),
                ..Self::default()
            },
            None,
        );
        outline.line_count =
            each_notable_line(body, |at| outline.take_line(text, start + at, &mut open));
        let blocks = outline
            .fences
            .iter()
            .filter(|fence| fence.is_shell(text))
            .flat_map(|fence| text::lines_with_ends(&text[fence.code.clone()]));
        let spans = outline
            .prose()
            .flat_map(|prose| code_spans(&text[prose]))
            .filter(|code| memchr::memchr2(b' ', b'/', code.as_bytes()).is_some());
        let snippet = |in_block| {
            move |code: &str| Snippet {
                span: span_in(text, code.trim_ascii()),
                in_block,
            }
        };
        outline.snippets = blocks
            .map(snippet(true))
            .chain(spans.map(snippet(false)))
            .collect();
        outline.link_ends = memchr::memchr_iter(b']', body.as_bytes())
            .map(|at| start + at + 1)
            .filter(|at| text[*at..].starts_with(['(', ':']))
            .collect();
        outline.headings.shrink_to_fit();
        outline.fences.shrink_to_fit();
        outline.snippets.shrink_to_fit();
        outline
    }

    /// `open` is the run of marks that opened the present code block.
    fn take_line<'a>(&mut self, text: &'a str, start: usize, open: &mut Option<&'a str>) {
        let indent = text[start..]
            .bytes()
            .take_while(|byte| matches!(byte, b' ' | b'\t'))
            .count();
        let Some(&mark @ (b'`' | b'~' | b'#' | b'1'..=b'9')) = text.as_bytes().get(start + indent)
        else {
            return;
        };
        let end = text::next_line(text, start);
        let content = &text[start + indent..end];
        let (run, rest) =
            content.split_at(content.bytes().take_while(|byte| *byte == mark).count());
        if let Some((opening, fence)) = open.zip(self.fences.last_mut()) {
            if run.starts_with(opening) && rest.trim_ascii().is_empty() {
                (fence.code.end, fence.span.end, *open) = (start, end, None);
            }
            return;
        }
        match mark {
            b'#' if run.len() <= 6 && rest.starts_with([' ', '\t']) && indent < 4 => {
                self.headings.push(Heading {
                    level: run.len(),
                    start,
                    title: span_in(text, rest.trim_ascii()),
                });
            }
            b'`' | b'~' if run.len() >= 3 && !rest.bytes().any(|byte| byte == b'`') => {
                let language = span_in(
                    text,
                    rest.split_ascii_whitespace().next().unwrap_or(&rest[..0]),
                );
                self.fences.push(Fence {
                    span: start..text.len(),
                    language,
                    code: end..text.len(),
                });
                *open = Some(run);
            }
            b'1'..=b'9' => self.numbered.push(span_in(text, content)),
            _ => {}
        }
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
        self.fences
            .get(
                self.fences
                    .partition_point(|fence| fence.span.end <= offset),
            )
            .filter(|fence| fence.span.start <= offset)
    }

    /// The headings that `offset` stands under, nearest first.
    pub fn headings_over(&self, offset: usize) -> impl Iterator<Item = &Heading> {
        let mut level = usize::MAX;
        let before = &self.headings[..self
            .headings
            .partition_point(|heading| heading.start <= offset)];
        // The bound keeps a body of nothing but headings linear.
        before.iter().rev().take(200).filter(move |heading| {
            let encloses = heading.level < level;
            level = level.min(heading.level);
            encloses
        })
    }
}

/// Calls `visit` with the start of each line that may be a heading, a fence or a numbered step. Returns the line count.
fn each_notable_line(body: &str, mut visit: impl FnMut(usize)) -> usize {
    let (chunks, rest) = body.as_bytes().as_chunks::<32>();
    let mut last = [0; 32];
    last[..rest.len()].copy_from_slice(rest);
    let (mut line_ends, mut starts_line) = (0, 1);
    for (number, chunk) in chunks.iter().chain([&last]).enumerate() {
        let chunk = u8x32::from_array(*chunk);
        let is = |byte| chunk.simd_eq(u8x32::splat(byte));
        // Tabs, spaces, `#` and digits lie below `:`, as do a few bytes that `visit` will pass over.
        let is_low = chunk.min(u8x32::splat(b'9')).simd_eq(chunk) & !is(b'\n') & !is(b'-') & !is(0);
        let ends = is(b'\n').to_bitmask();
        let mut hits = (ends << 1 | starts_line) & (is_low | is(b'`') | is(b'~')).to_bitmask();
        starts_line = ends >> 31;
        line_ends += ends.count_ones() as usize;
        while hits != 0 {
            visit(number * 32 + hits.trailing_zeros() as usize);
            hits &= hits - 1;
        }
    }
    line_ends + usize::from(!body.is_empty() && !body.ends_with('\n'))
}

fn code_spans(prose: &str) -> impl Iterator<Item = &str> {
    let mut ticks = memchr::memchr_iter(b'`', prose.as_bytes());
    let mut open = ticks.next();
    ticks.filter_map(move |at| {
        let code = open.map(|start| &prose[start + 1..at]).filter(|code| {
            !code.is_empty()
                && code.len() < MAX_CODE_SPAN
                && memchr::memchr(b'\n', code.as_bytes()).is_none()
        });
        open = code.is_none().then_some(at);
        code
    })
}
