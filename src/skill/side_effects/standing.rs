//! How a command in a body is meant: as a step to take, as one choice among others, or only as
//! something to look at.

use super::evidence::Source;
use super::lexicon::{Cue, Lexicon};
use crate::skill::{Document, prose};

/// In a body with no more code blocks than this, each of them is what the skill is about.
const FEW_BLOCKS: usize = 2;
/// A body with fewer lines is one sequence of steps, numbered or not.
const SHORT_BODY_LINES: usize = 60;
/// How far the indented lines of a numbered step are followed.
const LONGEST_STEP_LINES: usize = 12;
const LONGEST_STEP_BYTES: usize = 1000;

/// `None` if the command at `offset` is only shown, forbidden or left to the user.
pub(super) fn of_command(document: &Document, lexicon: &Lexicon, offset: usize) -> Option<Source> {
    match document.outline().fence_at(offset) {
        Some(fence) if &document.text[fence.language.clone()] == "!" => Some(Source::Inline),
        Some(_) => in_code_block(document, lexicon, offset),
        None => in_code_span(document, lexicon, offset),
    }
}

fn in_code_block(document: &Document, lexicon: &Lexicon, offset: usize) -> Option<Source> {
    if is_only_shown(
        document,
        lexicon,
        offset,
        remark_above(&document.text, offset),
    ) {
        return None;
    }
    let is_step = is_among_steps(document, lexicon, offset)
        || gives_order(lexicon, document.lead_in(offset))
        || document.outline().fences.len() <= FEW_BLOCKS;
    Some(if is_step {
        Source::StepCommand
    } else {
        Source::Command
    })
}

fn in_code_span(document: &Document, lexicon: &Lexicon, offset: usize) -> Option<Source> {
    let line = prose::line_before(&document.text, offset);
    let before_span = &line[..line.rfind('`').unwrap_or(0)];
    if before_span.ends_with('!') {
        return Some(Source::Inline);
    }
    let sentence = prose::sentence_before(&document.text, offset);
    let is_in_table_or_quote = line.trim_start().starts_with(['|', '>']);
    if is_in_table_or_quote || is_only_shown(document, lexicon, offset, sentence) {
        return None;
    }
    let is_step = if is_among_steps(document, lexicon, offset) {
        gives_order(lexicon, sentence) || is_only_a_label(before_span)
    } else {
        gives_order(lexicon, sentence) && document.outline().line_count < SHORT_BODY_LINES
    };
    Some(if is_step {
        Source::StepCommand
    } else {
        Source::Command
    })
}

/// Whether a step tells the model to go by the page that is named at `offset`.
pub(super) fn sends_model_to(document: &Document, lexicon: &Lexicon, offset: usize) -> bool {
    let sentence = prose::sentence_before(&document.text, offset);
    let is_a_step = prose::mentions(sentence, "follow execute perform")
        || is_among_steps(document, lexicon, offset);
    is_a_step && !is_only_shown(document, lexicon, offset, sentence)
}

/// Whether its own words, the line that introduces it or a heading over it mark it as an aside.
pub(super) fn is_only_shown(
    document: &Document,
    lexicon: &Lexicon,
    offset: usize,
    own_words: &str,
) -> bool {
    lexicon.mentions(own_words, Cue::Asides)
        || lexicon.mentions(document.lead_in(offset), Cue::Asides)
        || document
            .titles_over(offset)
            .any(|title| lexicon.mentions(title, Cue::AsideHeadings))
}

/// The shell comment on the line above, if there is one.
fn remark_above(text: &str, offset: usize) -> &str {
    let line_start = offset - prose::line_before(text, offset).len();
    let above = prose::line_before(text, line_start.saturating_sub(1));
    above.trim_start().strip_prefix('#').unwrap_or_default()
}

fn gives_order(lexicon: &Lexicon, words: &str) -> bool {
    prose::words(words).any(|word| lexicon.is(word, Cue::Orders))
}

/// "3." or "**Push**:", after which the command is all that the step does.
fn is_only_a_label(words: &str) -> bool {
    words.trim_end_matches([' ', '*']).ends_with(':')
        || prose::words(words).all(prose::starts_with_digit)
}

fn is_among_steps(document: &Document, lexicon: &Lexicon, offset: usize) -> bool {
    let line = prose::line_before(&document.text, offset);
    let heads_steps =
        |title| prose::starts_with_digit(title) || lexicon.mentions(title, Cue::StepHeadings);
    prose::starts_with_digit(line.trim_start())
        || prose::starts_with_digit(document.lead_in(offset).trim_start())
        || (line.starts_with("  ") && continues_a_step(document, offset))
        || document.titles_over(offset).any(heads_steps)
}

/// Whether only indented lines stand between the last numbered line and `offset`.
fn continues_a_step(document: &Document, offset: usize) -> bool {
    let numbered = &document.outline().numbered;
    let Some(step) = numbered[..numbered.partition_point(|step| step.start < offset)].last() else {
        return false;
    };
    if offset - step.start >= LONGEST_STEP_BYTES {
        return false;
    }
    let mut between = document.text[step.start..offset]
        .lines()
        .skip(1)
        .take(LONGEST_STEP_LINES);
    between.all(|line| line.starts_with("  ") || line.is_empty())
}
