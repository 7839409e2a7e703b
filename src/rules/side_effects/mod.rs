//! Telling a skill that acts outward from one that only teaches, reviews or drafts. Its name plays no part.

mod commands;
mod lexicon;
mod phrases;

pub use lexicon::Lexicon;
use lexicon::Pattern;

use crate::skill::{Document, prose};
use crate::text::{self, Span, span_in};
use crate::workspace::config::Effect;

pub(super) struct Verdict {
    pub effect: Effect,
    pub span: Span,
    pub label: &'static str,
    /// The description and the body agree on a grave effect.
    pub is_strong: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Source {
    /// The description names it as something that a user may ask for.
    Request,
    /// The description says that the skill does it.
    Claim,
    Permission,
    /// A step in words.
    Step,
    /// A command that the body offers, outside any sequence of steps.
    Command,
    /// A command among the steps.
    StepCommand,
    /// A `!` command, which runs as soon as the skill is loaded.
    Inline,
}

#[derive(Debug)]
struct Sign {
    source: Source,
    effect: Effect,
    span: Span,
    is_configured: bool,
}

impl Sign {
    fn new(source: Source, pattern: Pattern, span: Span) -> Self {
        Self { source, effect: pattern.effect, span, is_configured: pattern.is_configured }
    }
}

pub(super) fn judge(lexicon: &Lexicon, document: &Document) -> Option<Verdict> {
    let description = document.intended("description").unwrap_or_default();
    let mut signs = announced(lexicon, document, &description);
    signs.extend(commands_run(lexicon, document));
    signs.extend(permitted(lexicon, document));
    if signs.is_empty() {
        return None;
    }
    signs.extend(steps(lexicon, document));
    let teaches = phrases::sentences(&description).next().is_some_and(|first| teaches(lexicon, first)) || lexicon.mentions(&description, "read-only");

    let has = |sources: &[Source]| signs.iter().any(|sign| sources.contains(&sign.source));
    let is_described = has(&[Source::Claim, Source::Request]);
    let is_done = has(&[Source::Permission, Source::Step, Source::Command, Source::StepCommand]);
    // A commit alone, unannounced, only closes other work.
    let is_a_step = |sign: &Sign| sign.source == Source::StepCommand && sign.effect > Effect::Commit;
    let acts = match () {
        () if has(&[Source::Inline]) || signs.iter().any(|sign| sign.is_configured) => true,
        () if teaches => has(&[Source::Claim]) && has(&[Source::StepCommand]),
        () => has(&[Source::Claim]) || (is_described && is_done) || signs.iter().any(is_a_step),
    };
    let counts = |sign: &&Sign| matches!(sign.source, Source::Claim | Source::StepCommand | Source::Inline) || sign.is_configured;
    let effect = signs.iter().filter(counts).map(|sign| sign.effect).max().or_else(|| signs.iter().find(|sign| sign.source == Source::Request).map(|sign| sign.effect)).filter(|_| acts)?;
    let evidence = signs.iter().rev().filter(|sign| sign.effect == effect).max_by_key(|sign| if sign.source == Source::Step { Source::Request } else { sign.source })?;
    let is_grave_in = |sources: &[Source]| signs.iter().any(|sign| sources.contains(&sign.source) && sign.effect >= Effect::Message);
    let is_strong = is_grave_in(&[Source::Inline]) || (!teaches && is_grave_in(&[Source::Claim, Source::Request]) && is_grave_in(&[Source::Command, Source::StepCommand]));
    let label = match evidence.source {
        Source::Request | Source::Claim => "the description says so",
        Source::Permission => "allowed without asking",
        Source::Step => "the model is told to do this",
        Source::Command | Source::StepCommand => "the model is told to run this",
        Source::Inline => "this runs as soon as the skill is loaded",
    };
    Some(Verdict { effect, span: evidence.span.clone(), label, is_strong })
}

/// Whether a description opens as a guide's does.
fn teaches(lexicon: &Lexicon, first_sentence: &str) -> bool {
    prose::words(first_sentence).next().is_some_and(|verb| lexicon.is(verb, "teaching-verbs")) || lexicon.mentions(first_sentence, "teaching")
}

fn announced(lexicon: &Lexicon, document: &Document, description: &str) -> Vec<Sign> {
    let mut found = Vec::new();
    phrases::sentences(description).for_each(|sentence| phrases::find(lexicon, sentence, &mut found));
    let sign = |phrase: phrases::Phrase| {
        let value = document.span_of("description");
        let span = document.text[value.clone()].find(phrase.text).map_or(value.clone(), |at| value.start + at..value.start + at + phrase.text.len());
        Sign::new(if phrase.is_claim { Source::Claim } else { Source::Request }, phrase.pattern, span)
    };
    found.into_iter().take(20).map(sign).collect()
}

fn permitted(lexicon: &Lexicon, document: &Document) -> Vec<Sign> {
    let tools = document.field("allowed-tools").map_or("", |field| &document.text[field.value.clone()]);
    let allowed = tools.split("Bash(").skip(1).filter_map(|rule| rule.split([')', '*']).next());
    allowed.flat_map(|rule| commands::find(lexicon, rule)).map(|(command, pattern)| Sign::new(Source::Permission, pattern, span_in(&document.text, command))).collect()
}

fn commands_run(lexicon: &Lexicon, document: &Document) -> Vec<Sign> {
    let (text, outline) = (&document.text, document.outline());
    let code = outline.shell_lines(text).chain(outline.code_spans(text).filter(|code| code.contains([' ', '/'])));
    let sign = |(command, pattern): (&str, Pattern)| {
        let span = span_in(text, command);
        Some(Sign::new(standing(lexicon, document, span.start)?, pattern, span))
    };
    code.flat_map(|line| commands::find(lexicon, line)).filter_map(sign).collect()
}

/// How the command at `offset` is meant; `None` if it is only shown, forbidden or left to the user.
fn standing(lexicon: &Lexicon, document: &Document, offset: usize) -> Option<Source> {
    let (text, outline) = (&document.text, document.outline());
    let (line, fence) = (prose::line_before(text, offset), outline.fence_at(offset));
    let span_start = line.rfind('`').unwrap_or(0);
    if fence.map_or(line[..span_start].ends_with('!'), |fence| &text[fence.language.clone()] == "!") {
        return Some(Source::Inline);
    }
    let own_words = match fence {
        Some(_) => prose::line_before(text, (offset - line.len()).saturating_sub(1)).trim_start().strip_prefix('#').unwrap_or_default(),
        None => prose::sentence_before(text, offset),
    };
    if is_only_shown(lexicon, document, offset, own_words) || (fence.is_none() && line.trim_start().starts_with(['|', '>'])) {
        return None;
    }
    let is_ordered = |words: &str| prose::words(words).any(|word| lexicon.is(word, "orders"));
    let is_numbered = |line: &str| line.trim_start().starts_with(|first: char| first.is_ascii_digit());
    let in_steps = is_numbered(line) || is_numbered(document.lead_in(offset)) || is_under_steps(lexicon, document, offset);
    match fence {
        Some(_) if in_steps || is_ordered(document.lead_in(offset)) || outline.fences.len() <= 2 => Some(Source::StepCommand),
        None if is_ordered(own_words) && (in_steps || outline.line_count < 60) => Some(Source::StepCommand),
        None if prose::list_item(line).is_some_and(|item| item.trim() == "`") && in_steps => Some(Source::StepCommand),
        _ => Some(Source::Command),
    }
}

fn is_only_shown(lexicon: &Lexicon, document: &Document, offset: usize, own_words: &str) -> bool {
    let is_aside = |words: &str| lexicon.mentions(words, "asides");
    is_aside(own_words) || is_aside(document.lead_in(offset)) || titles_over(document, offset).any(|title| lexicon.mentions(title, "aside-headings"))
}

fn is_under_steps(lexicon: &Lexicon, document: &Document, offset: usize) -> bool {
    titles_over(document, offset).any(|title| title.starts_with(|first: char| first.is_ascii_digit()) || lexicon.mentions(title, "step-headings"))
}

/// The headings over `offset`, but for the skill's title.
fn titles_over(document: &Document, offset: usize) -> impl Iterator<Item = &str> {
    let outline = document.outline();
    let sections = outline.headings_over(offset).filter(|heading| heading.level > 1 || heading.start != outline.headings[0].start);
    sections.map(|heading| text::char_prefix(&document.text[heading.title.clone()], 200))
}

/// Numbered items and headings that order an action in words.
fn steps(lexicon: &Lexicon, document: &Document) -> Vec<Sign> {
    let (text, outline) = (&document.text, document.outline());
    let lines = outline.prose().flat_map(|prose| text::lines_with_ends(&text[prose]));
    let items = lines.filter(|line| line.trim_start().starts_with(|first: char| first.is_ascii_digit())).filter_map(prose::list_item);
    let titles = outline.headings.iter().skip(1).map(|heading| text[heading.title.clone()].trim_start_matches(|first: char| first.is_ascii_digit() || ". )".contains(first)));
    let mut found = Vec::new();
    items.chain(titles).filter_map(|step| phrases::sentences(step).next()).for_each(|step| phrases::find(lexicon, step, &mut found));
    let signs = found.into_iter().map(|phrase| Sign::new(Source::Step, phrase.pattern, span_in(text, phrase.text)));
    signs.filter(|sign| !is_only_shown(lexicon, document, sign.span.start, prose::sentence_before(text, sign.span.start))).collect()
}
