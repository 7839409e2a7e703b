//! What a sentence of a description is for.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::skill::prose;
use crate::text::{self, Span};

/// A trigger's mark within this many bytes of the start opens the sentence.
const OPENING: usize = 20;
/// No label is longer than this, or has more words before its bracketed end.
const LONGEST_LABEL: usize = 39;
const MOST_WORDS_IN_LABEL: usize = 4;

const USUAL_TRIGGER_MARK: &str = "use when";
/// In lower case.
const TRIGGER_MARKS: &[&str] = &[
    "use this",
    "use it ",
    "use for",
    "use if",
    "use to ",
    "use on ",
    "use before",
    "use after",
    "use during",
    "use proactively",
    "use only",
    "be used",
    "used when",
    "useful when",
    "useful for",
    "trigger",
    "invoke",
    "activate",
    "applies when",
    "apply when",
    "load when",
    "load before",
    "load for",
    "load this",
    "read when",
    "read before",
    "run when",
    "run before",
    "run after",
    "whenever",
    "when the user",
    "when a user",
    "when user",
    "when you",
    "when asked",
    "when to use",
    "if the user",
    "cuando",
    "lorsque",
    "à utiliser",
    "quando",
    "quand ",
    "wenn ",
    "когда",
    "触发",
    "当用户",
    "时使用",
    "适用于",
    "使用场景",
    "トリガー",
    "前に",
    "際に",
    "とき",
    "場合",
    "時に",
    "트리거",
    "사용한다",
    "사용하세요",
    "때",
    "경우",
];
const BOUNDARY_MARKS: &[&str] = &[
    "do not",
    "don't",
    "not for",
    "never ",
    "skip ",
    "does not",
    "not when",
    "not to be",
    "instead",
    "不适用",
    "不要",
    "不用于",
];

static TRIGGER_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| text::finder(TRIGGER_MARKS));
static BOUNDARY_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| text::finder(BOUNDARY_MARKS));

/// The most needed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// It says when to use the skill.
    Trigger,
    /// It says when not to.
    Boundary,
    Detail,
    Example,
}

/// How plainly a sentence is the trigger, and does not merely have a word such as "trigger" in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Plainness {
    Doubtful,
    Likely,
    OpensAsOne,
    SaysUseWhen,
}

pub(super) fn of(sentence: &str) -> Purpose {
    let lower = sentence.to_lowercase();
    if lower.starts_with("example") || lower.contains("<example") {
        return Purpose::Example;
    }
    let boundary = BOUNDARY_FINDER.find(&lower).map(|mark| mark.start());

    match (trigger_mark(&lower), boundary) {
        (Some(trigger), Some(boundary)) if boundary < trigger.start => Purpose::Boundary,
        (Some(_), _) => Purpose::Trigger,
        (None, _) if lower.starts_with("when ") => Purpose::Trigger,
        (None, Some(_)) => Purpose::Boundary,
        (None, None) => Purpose::Detail,
    }
}

/// "IMPORTANT." or "Framework (free)." does not say what a skill does.
pub(super) fn is_label(sentence: &str) -> bool {
    let words = prose::words(sentence).count();
    let is_one_word = words <= 1 && sentence.is_ascii() && sentence.len() <= LONGEST_LABEL;
    is_one_word || (sentence.ends_with(").") && words <= MOST_WORDS_IN_LABEL)
}

pub(super) fn plainness(sentence: &str) -> Plainness {
    let lower = sentence.to_lowercase();
    // "Also use when…" leans on an earlier trigger.
    if lower.starts_with("also ") {
        return Plainness::Likely;
    }
    if lower.contains(USUAL_TRIGGER_MARK) {
        return Plainness::SaysUseWhen;
    }
    if trigger_mark(&lower).is_some_and(|mark| mark.start < OPENING) {
        return Plainness::OpensAsOne;
    }
    if lower.contains("when") {
        return Plainness::Likely;
    }
    Plainness::Doubtful
}

/// The words that announce a trigger, in a sentence in lower case.
pub(super) fn trigger_mark(lower: &str) -> Option<Span> {
    if let Some(at) = lower.find(USUAL_TRIGGER_MARK) {
        return Some(at..at + USUAL_TRIGGER_MARK.len());
    }
    TRIGGER_FINDER.find(lower).map(|mark| mark.range())
}
