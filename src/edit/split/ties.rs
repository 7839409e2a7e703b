//! What ties a section to `SKILL.md`, and what shows that the model only looks things up in it.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashSet;

use super::sections::without_number;
use crate::hosts::conventions::PLACEHOLDERS;
use crate::skill::markdown::Markdown;
use crate::skill::prose::{self, is_among, mentions};
use crate::skill::side_effects::Lexicon;
use crate::skill::{Document, MARK};
use crate::text::{self, Span};

static STEP_TITLES: Words = Words::new(
    "step steps phase phases stage workflow workflows process procedure instructions checklist checklists flow \
             loop pipeline execution execute protocol mode modes routing decision paso pasos",
    &[
        "步骤",
        "流程",
        "阶段",
        "手順",
        "ステップ",
        "フロー",
        "단계",
        "절차",
    ],
);
static RULE_TITLES: Words = Words::new(
    "rule rules critical important must never always constraints guardrails guidelines principle principles \
             policy policies safety security warning warnings caution requirements required mandatory forbidden \
             boundaries conventions standards practices pitfalls gotchas mistakes anti-patterns antipatterns law \
             don't don’t stop output outputs deliverables report reporting criteria verification validation reglas",
    &[
        "规则",
        "原则",
        "注意",
        "重要",
        "禁止",
        "约束",
        "输出",
        "规范",
        "ルール",
        "出力",
        "규칙",
        "주의",
        "출력",
    ],
);
/// These tie a section down even under a look-up title.
const BINDING_TITLES: &str =
    "rule rules critical important prerequisites requirements safety mandatory guardrails";
static OPENING_TITLES: Words = Words::new(
    "prerequisite prerequisites requisitos setup install installation before preflight pre-flight started start \
             quick quickstart overview purpose role when core basics essential essentials authentication contents",
    &[
        "前提", "前置", "安装", "概述", "快速", "核心", "概要", "準備", "사전", "설치", "개요",
    ],
);
static LOOK_UP_TITLES: Words = Words::new(
    "reference references troubleshooting example examples faq glossary appendix api apis table tables lookup \
             look-up codes fields errors resources advanced patterns catalog catalogue cheatsheet recipes schema \
             schemas options parameters endpoints templates scenarios issues problems failures debugging changelog \
             history background cookbook snippets referencia ejemplos",
    &[
        "参考",
        "示例",
        "附录",
        "常见问题",
        "故障",
        "速查",
        "模板",
        "リファレンス",
        "トラブル",
        "참고",
        "예시",
        "부록",
    ],
);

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
    pub tie: Option<Tie>,
    /// Those that are not blank.
    pub lines: usize,
    /// Lines of code and of tables.
    pub material: usize,
    /// It has a paragraph in a language whose orders the lists here would miss.
    pub is_foreign: bool,
}

struct Words {
    spaced: &'static str,
    unspaced: &'static [&'static str],
    set: OnceLock<FxHashSet<&'static str>>,
}

impl Words {
    const fn new(spaced: &'static str, unspaced: &'static [&'static str]) -> Self {
        Self {
            spaced,
            unspaced,
            set: OnceLock::new(),
        }
    }

    fn are_in(&self, title: &str) -> bool {
        let title = text::char_prefix(title, 200).to_ascii_lowercase();
        let set = self.set.get_or_init(|| self.spaced.split(' ').collect());
        prose::words(&title).any(|word| set.contains(word))
            || (!title.is_ascii() && self.unspaced.iter().any(|word| title.contains(word)))
    }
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

pub(super) fn is_look_up_title(title: &str) -> bool {
    LOOK_UP_TITLES.are_in(title)
}

/// Under a look-up title, numbers count examples and not steps, and "Setup errors" is one more entry.
pub(super) fn of_title(title: &str, is_under_look_up: bool) -> Option<Tie> {
    let is_numbered = title[..title.len() - without_number(title).len()]
        .contains(|character: char| character.is_ascii_digit());
    if is_step_label(title) {
        return Some(Tie::Steps);
    }
    if is_under_look_up {
        return (mentions(title, BINDING_TITLES) || is_among(title, "setup security"))
            .then_some(Tie::Rules);
    }
    if STEP_TITLES.are_in(title) || (is_numbered && !is_look_up_title(title)) {
        return Some(Tie::Steps);
    }
    if RULE_TITLES.are_in(title) {
        return Some(Tie::Rules);
    }
    let is_operating = mentions(title, "commands usage") && !is_look_up_title(title);
    (is_operating || OPENING_TITLES.are_in(title)).then_some(Tie::Instructions)
}

/// "Step 2", "Phase 1: Plan".
pub(super) fn is_step_label(line: &str) -> bool {
    let mut words = prose::words(line);
    words
        .next()
        .is_some_and(|first| is_among(first, "step phase stage paso"))
        && words
            .next()
            .is_some_and(|second| second.starts_with(|first: char| first.is_ascii_digit()))
}

pub(super) fn content(
    document: &Document,
    markdown: &Markdown,
    span: &Span,
    context: &Context,
) -> Content {
    let mut content = Content {
        tie: tie_in_markup(document, markdown, span, context),
        ..Content::default()
    };
    let text = &*document.text;
    for line in text[span.clone()]
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        if content.tie.is_some() {
            break;
        }
        content.lines += 1;
        if markdown.is_in_block(text::span_in(text, line).start) {
            content.material += 1;
            content.tie = context
                .lexicon
                .is_acting_command(line)
                .then_some(Tie::ActingCommand);
            continue;
        }
        content.tie = tie_in_prose(line, context);
        content.is_foreign |= !line.is_ascii() && is_foreign_paragraph(line);
        content.material += usize::from(line.starts_with('|'));
    }
    content
}

pub(super) fn gives_advice(text: &str, markdown: &Markdown, span: &Span) -> bool {
    let is_prose = |line: &&str| {
        !line.starts_with('|') && !markdown.is_in_block(text::span_in(text, line).start)
    };
    text[span.clone()]
        .lines()
        .map(str::trim)
        .filter(is_prose)
        .any(|line| mentions(line, ADVICE))
}

fn is_foreign_paragraph(line: &str) -> bool {
    let has_other_letters =
        line.contains(|letter: char| letter.is_alphabetic() && !letter.is_ascii());
    has_other_letters
        && !line.starts_with(['|', '#', '-', '*'])
        && !mentions(line, "the and of to is with for")
}

fn tie_in_markup(
    document: &Document,
    markdown: &Markdown,
    span: &Span,
    context: &Context,
) -> Option<Tie> {
    static PLACEHOLDER: LazyLock<AhoCorasick> = LazyLock::new(|| finder(PLACEHOLDERS));
    static MARKUP_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| finder(MARKUP));
    let text = &document.text[span.clone()];
    let has_offset = |offsets: &[usize]| {
        offsets
            .get(offsets.partition_point(|at| *at < span.start))
            .is_some_and(|at| *at < span.end)
    };
    if has_offset(&markdown.numbered_lists) {
        return Some(Tie::Steps);
    }
    let has_call = has_offset(&context.calls);
    if has_call || (span.end == document.text.len() && has_closing_words(text)) {
        return Some(Tie::Instructions);
    }
    if PLACEHOLDER.is_match(text)
        || has_argument(text, context)
        || has_inline_command(text)
        || attaches_a_file(text)
    {
        return Some(Tie::Placeholder);
    }
    let has_markup = MARKUP_FINDER
        .find_iter(text)
        .any(|hit| !markdown.is_in_code(span.start + hit.start()));
    (has_markup || text.contains(MARK) || (text.contains("<!--") && parts_a_pair_of_markers(text)))
        .then_some(Tie::Markup)
}

/// A few lines after a last rule, with no heading of their own, close the whole body and not its last section.
fn has_closing_words(section: &str) -> bool {
    let lines = section
        .lines()
        .rev()
        .map(str::trim)
        .take(8)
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
        .map(|rest| text::char_prefix(rest.split("-->").next().unwrap_or(rest), 60));
    let words = comments.flat_map(|comment| comment.split(|letter: char| !letter.is_alphabetic()));
    let count = |markers| words.clone().filter(|word| is_among(word, markers)).count();
    count("begin start") != count("end")
}

fn finder(needles: &[&str]) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(needles)
        .expect("a few short needles")
}

/// `$0`, or `$name` for a declared argument. A price with a decimal point or a comma is left alone by hosts.
fn has_argument(text: &str, context: &Context) -> bool {
    text.split('$').skip(1).any(|after| {
        let after = after.trim_start_matches('{');
        let past_digits = after.trim_start_matches(|digit: char| digit.is_ascii_digit());
        let is_price = past_digits
            .strip_prefix(['.', ','])
            .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
        let is_position = past_digits.len() < after.len()
            && !is_price
            && !past_digits.starts_with(char::is_alphabetic);
        is_position || context.arguments.iter().any(|name| after.starts_with(name))
    })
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
    if SHOUT.is_match(line) || (!line.starts_with('|') && gives_an_order(line)) {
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
    [0].into_iter().chain(marks).chain(dashes).any(|start| {
        let clause = &line[start..];
        let mut words = prose::words(clause);
        match words.next() {
            Some(first) if is_among(first, "do you") => {
                words.next().is_some_and(|next| is_among(next, "not must"))
            }
            first => first.is_some_and(|first| is_among(first, ORDERS)),
        }
    })
}
