//! Whether a text means a path or a name, or only shows one.

use super::Document;
use super::prose::{self, is_among, mentions};
use super::references::{Form, Reference};
use crate::text::Span;

/// With one of these near it, a path is an illustration, optional, or made at run time.
const NOT_A_POINTER: &str = "\
    example examples e.g such like create creates created write writes written save saves \
    saved generate generates generated generator builds output outputs produce produces add exists exist \
    present optional new move put store stored bad good";

/// The same in Chinese, Japanese and Korean, where the verb may follow the path.
const NOT_A_POINTER_UNSPACED: &str =
    "例： 例: 例如 例えば 示例 예: 예시 保存 作成 创建 生成 输出 出力 写入 저장 생성";
/// A link is more surely a pointer, so fewer words excuse it.
const NOT_A_LINK_TO_FOLLOW: &str = "e.g example like write save create generate";

pub fn is_illustration(document: &Document, reference: &Reference) -> bool {
    let is_link = reference.form == Form::Link;
    let span = &if is_link {
        with_link_text(document, &reference.span)
    } else {
        reference.span.clone()
    };
    let before = prose::sentence_before(&document.text, span.start);
    let is_output =
        before.trim_end().ends_with('>') || before.ends_with("-o ") || before.contains("--out");
    let mut next_words = prose::words(prose::line_after(&document.text, span.end)).take(4);
    let is_optional = next_words.any(|word| is_among(word, "exists exist present"));
    if is_output || is_optional || before.contains("e.g.") || is_unspaced_aside(document, span) {
        return true;
    }
    if !is_link
        && (mentions(document.lead_in(span.start), NOT_A_POINTER)
            || document.is_under(span.start, "example examples"))
    {
        return true;
    }
    !ends_in_reading_verb(before)
        && mentions(
            before,
            if is_link {
                NOT_A_LINK_TO_FOLLOW
            } else {
                NOT_A_POINTER
            },
        )
}

fn is_unspaced_aside(document: &Document, span: &Span) -> bool {
    let near = [
        document.lead_in(span.start),
        prose::line_before(&document.text, span.start),
        prose::line_after(&document.text, span.end),
    ];
    NOT_A_POINTER_UNSPACED
        .split(' ')
        .any(|word| near.iter().any(|text| text.contains(word)))
}

fn with_link_text(document: &Document, destination: &Span) -> Span {
    let before = prose::line_before(&document.text, destination.start);
    let opening = before.rfind('[').unwrap_or(before.len());
    destination.start - (before.len() - opening)..destination.end
}

fn ends_in_reading_verb(before: &str) -> bool {
    let words: Vec<_> = prose::words(before).collect();
    match words[..] {
        [.., verb, "in"] => is_among(verb, "described defined documented explained listed shown"),
        [.., last] => is_among(last, "see read follow following using"),
        [] => false,
    }
}

pub fn is_told_to_read(document: &Document, reference: &Reference) -> bool {
    let before = prose::sentence_before(&document.text, reference.span.start);
    ends_in_reading_verb(before) && !mentions(before, "if when optionally")
}

/// Whether the path is a code span to itself, and so no argument of a command.
pub fn stands_alone(document: &Document, reference: &Reference) -> bool {
    let (text, span) = (&document.text, &reference.span);
    text[..span.start].ends_with('`') && text[span.end..].starts_with('`')
}

/// Whether a word of the path or the name stands for any other, as `foo` and `NNN` do.
pub fn has_stand_in(name: &str) -> bool {
    const STAND_INS: &str = "\
        foo bar baz my your some other new old example sample name x y z n xx xxx nn nnn nnnn yyyy \
        local";
    name.contains("--")
        || name
            .split(['/', '.', '-', '_', ':'])
            .any(|word| is_among(word, STAND_INS))
}

/// Whether a command runs the file or changes into the folder.
pub fn is_executed(document: &Document, reference: &Reference) -> bool {
    reference.form == Form::Program
        || follows(document, reference, "cd source run execute")
        || has_interpreter(document, reference)
}

pub fn has_interpreter(document: &Document, reference: &Reference) -> bool {
    follows(
        document,
        reference,
        "python python3 bash sh zsh node bun deno tsx ruby perl",
    )
}

fn follows(document: &Document, reference: &Reference, words: &str) -> bool {
    let before = prose::line_before(&document.text, reference.span.start);
    prose::words(before)
        .last()
        .is_some_and(|last| is_among(last, words))
}

/// Whether the sentence gives the name as an example, as a past one, or as one that may be absent.
pub fn is_name_in_doubt(document: &Document, name: &Span) -> bool {
    const DOUBTS: &str = "\
        example examples e.g such like if available installed optional optionally formerly \
        previously renamed removed replaced replaces deprecated legacy old upstream external built-in \
        curl endpoint route url label labels tag";
    let before = prose::sentence_before(&document.text, name.start);
    let after = prose::line_after(&document.text, name.end)
        .split(". ")
        .next()
        .unwrap_or_default();
    let is_a_condition = |word: &str| word.eq_ignore_ascii_case("if");
    let mut words = prose::words(before)
        .filter(|word| !is_a_condition(word))
        .chain(prose::words(after).take(4));
    before.contains("e.g.")
        || mentions(before, prose::NEGATIONS)
        || words.any(|word| is_among(word, DOUBTS))
        || document.is_under(name.start, "example examples changelog history migration")
}
