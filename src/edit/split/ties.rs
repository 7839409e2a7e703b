//! What in a section's text ties it to `SKILL.md`.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::titles::is_step_label;
use crate::hosts::conventions::PLACEHOLDERS;
use crate::skill::markdown::Markdown;
use crate::skill::prose::{self, is_among, mentions};
use crate::skill::side_effects::Lexicon;
use crate::skill::{Document, MARK};
use crate::text::{self, Span, finder};

const MOST_CLOSING_LINES: usize = 8;
const LONGEST_MARKER: usize = 60;

/// Footnotes, HTML links and named anchors cannot be made to work from another file.
const MARKUP: &[&str] = &["[^", "<a ", "<img ", "{#"];
const SHOUTS: &[&str] = &[
    "MUST",
    "NEVER",
    "ALWAYS",
    "CRITICAL",
    "IMPORTANT",
    "MANDATORY",
    "WARNING",
    "CAUTION",
    "DO NOT",
    "Do NOT",
    "do NOT",
    "DON'T",
    "STOP",
    "⚠",
    "⛔",
    "🚨",
    "必须",
    "禁止",
    "严禁",
    "务必",
    "不要",
    "必ず",
    "반드시",
    "금지",
];
const ORDERS: &str = "ask confirm never always don't important critical warning nunca siempre";
/// Without a title or tables to go by, these words make prose an instruction.
const ADVICE: &str = "should must ensure ask tell you your user then first";

/// In the order in which they are reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    Steps,
    Rules,
    /// What every use needs, or what tells the model to do something.
    Instructions,
    ActingCommand,
    Placeholder,
    Markup,
}

pub(super) struct Context<'a> {
    /// The names under `arguments`, which the body has as `$name`.
    pub arguments: FxHashSet<String>,
    /// Where the body calls another skill, in order.
    pub calls: Vec<usize>,
    pub lexicon: &'a Lexicon,
}

/// What a stretch of the body consists of.
#[derive(Clone, Copy, Default)]
pub(super) struct Content {
    /// Those that are not blank.
    pub lines: usize,
    /// Lines of code and of tables.
    pub material: usize,
    /// It has a paragraph in a language whose orders the lists here would miss.
    pub is_foreign: bool,
}

impl Tie {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Steps => "steps",
            Self::Rules => "rules",
            Self::Instructions => "instructions",
            Self::ActingCommand => "commands that act",
            Self::Placeholder => "placeholders",
            Self::Markup => "markup that cannot be cut",
        }
    }
}

/// The error is the first thing in it that ties it down.
pub(super) fn content(
    document: &Document,
    markdown: &Markdown,
    span: &Span,
    context: &Context,
) -> Result<Content, Tie> {
    let text = &*document.text;
    if let Some(tie) = tie_in_whole(text, markdown, span, context) {
        return Err(tie);
    }
    let mut content = Content::default();
    for line in filled_lines(&text[span.clone()]) {
        content.lines += 1;
        if markdown.is_in_block(text::span_in(text, line).start) {
            if context.lexicon.is_acting_command(line) {
                return Err(Tie::ActingCommand);
            }
            content.material += 1;
            continue;
        }
        if let Some(tie) = tie_in_prose(line, context) {
            return Err(tie);
        }
        content.is_foreign |= !line.is_ascii() && is_foreign_paragraph(line);
        content.material += usize::from(is_table_row(line));
    }
    Ok(content)
}

pub(super) fn gives_advice(text: &str, markdown: &Markdown, span: &Span) -> bool {
    filled_lines(&text[span.clone()])
        .filter(|line| {
            !is_table_row(line) && !markdown.is_in_block(text::span_in(text, line).start)
        })
        .any(|line| mentions(line, ADVICE))
}

fn filled_lines(text: &str) -> impl Iterator<Item = &str> {
    text::lines_with_ends(text)
        .map(str::trim)
        .filter(|line| !line.is_empty())
}

fn is_table_row(line: &str) -> bool {
    line.starts_with('|')
}

fn is_foreign_paragraph(line: &str) -> bool {
    let has_other_letters =
        line.contains(|letter: char| letter.is_alphabetic() && !letter.is_ascii());
    has_other_letters
        && !line.starts_with(['|', '#', '-', '*'])
        && !mentions(line, "the and of to is with for")
}

/// What can be told without going line by line.
fn tie_in_whole(
    file_text: &str,
    markdown: &Markdown,
    span: &Span,
    context: &Context,
) -> Option<Tie> {
    let text = &file_text[span.clone()];
    if has_any(span, &markdown.numbered_lists) {
        return Some(Tie::Steps);
    }
    let is_last = span.end == file_text.len();
    if has_any(span, &context.calls) || (is_last && has_closing_words(text)) {
        return Some(Tie::Instructions);
    }
    if is_filled_in_by_hosts(text, context) {
        return Some(Tie::Placeholder);
    }
    has_markup(text, span.start, markdown).then_some(Tie::Markup)
}

fn has_any(span: &Span, sorted_offsets: &[usize]) -> bool {
    let first = sorted_offsets.partition_point(|at| *at < span.start);
    sorted_offsets.get(first).is_some_and(|at| *at < span.end)
}

/// Hosts do that in `SKILL.md` alone.
fn is_filled_in_by_hosts(text: &str, context: &Context) -> bool {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| finder(PLACEHOLDERS));
    FINDER.is_match(text)
        || has_argument(text, context)
        || has_inline_command(text)
        || attaches_a_file(text)
}

/// `start` is the text's place in its file.
fn has_markup(text: &str, start: usize, markdown: &Markdown) -> bool {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| finder(MARKUP));
    FINDER
        .find_iter(text)
        .any(|hit| !markdown.is_in_code(start + hit.start()))
        || text.contains(MARK)
        || (text.contains("<!--") && parts_a_pair_of_markers(text))
}

/// A few lines after a last rule, with no heading of their own, close the whole body and not its
/// last section.
fn has_closing_words(section: &str) -> bool {
    let lines = section
        .lines()
        .rev()
        .map(str::trim)
        .take(MOST_CLOSING_LINES)
        .take_while(|line| !line.starts_with(['#', '`']));
    let lines: Vec<_> = lines.collect();
    let rule = lines.windows(2).position(|pair| pair == ["---", ""]);
    rule.is_some_and(|rule| {
        lines[..rule]
            .iter()
            .any(|line| line.starts_with(char::is_alphabetic))
    })
}

/// A generator looks for its `<!-- BEGIN -->` and `<!-- END -->` in one file.
fn parts_a_pair_of_markers(text: &str) -> bool {
    let comments = text
        .split("<!--")
        .skip(1)
        .map(|rest| text::char_prefix(rest.split("-->").next().unwrap_or(rest), LONGEST_MARKER));
    let words = comments.flat_map(|comment| comment.split(|letter: char| !letter.is_alphabetic()));
    let count = |markers| words.clone().filter(|word| is_among(word, markers)).count();
    count("begin start") != count("end")
}

/// `$0`, or `$name` for a declared argument. A price with a decimal point or a comma is left alone
/// by hosts.
fn has_argument(text: &str, context: &Context) -> bool {
    text.split('$').skip(1).any(|after| {
        let after = after.trim_start_matches('{');
        is_position(after) || context.arguments.iter().any(|name| after.starts_with(name))
    })
}

fn is_position(after_dollar: &str) -> bool {
    let rest = after_dollar.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let is_price = rest
        .strip_prefix(['.', ','])
        .is_some_and(prose::starts_with_digit);
    prose::starts_with_digit(after_dollar) && !is_price && !rest.starts_with(char::is_alphabetic)
}

fn has_inline_command(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), "!`").any(|at| {
        at == 0 || text[..at].ends_with(|last: char| !last.is_alphanumeric() && last != '`')
    })
}

/// A host loads `@notes.md` along with the skill.
fn attaches_a_file(text: &str) -> bool {
    let words = text
        .match_indices('@')
        .filter(|(at, _)| text[..*at].ends_with(char::is_whitespace));
    let mut paths =
        words.filter_map(|(at, _)| prose::line_after(text, at + 1).split_whitespace().next());
    paths.any(|path| path.starts_with(['.', '~']) || path.contains(".md"))
}

fn tie_in_prose(line: &str, context: &Context) -> Option<Tie> {
    static SHOUT: LazyLock<AhoCorasick> = LazyLock::new(|| finder(SHOUTS));
    if is_step_label(line) || line.starts_with("- [ ]") {
        return Some(Tie::Steps);
    }
    if SHOUT.is_match(line) || (!is_table_row(line) && gives_an_order(line)) {
        return Some(Tie::Rules);
    }
    line.split('`')
        .skip(1)
        .step_by(2)
        .any(|code| context.lexicon.is_acting_command(code))
        .then_some(Tie::ActingCommand)
}

fn gives_an_order(line: &str) -> bool {
    let marks = memchr::memchr3_iter(b'.', b':', b';', line.as_bytes());
    let dashes = memchr::memchr_iter("—".as_bytes()[0], line.as_bytes())
        .filter(|at| line[*at..].starts_with('—'));
    let mut clause_starts = [0].into_iter().chain(marks).chain(dashes);
    clause_starts.any(|start| opens_with_order(&line[start..]))
}

fn opens_with_order(clause: &str) -> bool {
    let mut words = prose::words(clause);
    let Some(first) = words.next() else {
        return false;
    };
    if is_among(first, "do you") {
        return words
            .next()
            .is_some_and(|second| is_among(second, "not must"));
    }
    is_among(first, ORDERS)
}
