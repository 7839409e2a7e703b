//! Gathering what a skill's text shows of side effects. Nothing is decided here.

use std::ops::RangeInclusive;

use super::lexicon::{Cue, Lexicon, Pattern};
use super::phrases::{self, Phrase};
use super::{Effect, GRAVE, commands, standing};
use crate::skill::{Document, prose};
use crate::text::{Span, span_in};

/// On one's own machine, these harm nobody.
const THROWAWAY: RangeInclusive<Effect> = Effect::Deploy..=Effect::Destroy;
const MAX_SIGNS_IN_DESCRIPTION: usize = 20;
const ASKS_FIRST: &[&str] = &[
    "ask before",
    "confirm before",
    "confirmation before",
    "approval before",
    "user confirmation",
    "user approval",
    "explicit confirmation",
    "explicit approval",
];

/// Without signs, the other features are not worked out.
#[derive(Default)]
pub struct Evidence {
    /// Those of the description come first.
    pub(super) signs: Box<[Sign]>,
    pub(super) stance: Stance,
    /// The description's very first words claim a grave effect.
    pub(super) opens_with_grave_claim: bool,
    /// The description leaves the act to someone else.
    pub(super) hands_off: bool,
    /// The description speaks of a checkout, where it is the user who pays.
    pub(super) mentions_checkout: bool,
    /// Guides are full of code in other languages; a skill that operates a tool shows mostly
    /// commands.
    pub(super) is_mostly_shell: bool,
    /// Its author has thought about the hazard, and may mean the model to start it.
    pub(super) asks_first: bool,
}

/// What the description says that the skill is for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stance {
    /// It calls itself a guide, or read-only.
    Guide,
    /// It opens with a verb such as "explain", "review" or "build".
    Teaching,
    #[default]
    Neutral,
}

/// One place that speaks of a side effect.
pub(super) struct Sign {
    pub source: Source,
    pub effect: Effect,
    pub span: Span,
    /// "Send a message" has one, and "deploy" has not.
    pub has_object: bool,
    /// The repository's config names the command or the phrase.
    pub is_configured: bool,
}

/// Where a sign stands. A later one is better to point at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Source {
    /// The description names it as something that a user may ask for.
    Request,
    /// The description says that the skill does it.
    Claim,
    /// `allowed-tools` lets it run without asking.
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

impl Sign {
    fn new(source: Source, pattern: &Pattern, span: Span) -> Self {
        Self {
            source,
            effect: pattern.effect,
            span,
            has_object: !pattern.rest.is_empty(),
            is_configured: pattern.is_configured,
        }
    }
}

pub fn evidence(document: &Document, lexicon: &Lexicon) -> Evidence {
    let description = document.intended("description").unwrap_or_default();
    let opening = phrases::sentences(&description).next().unwrap_or_default();
    let mut signs = in_description(document, lexicon, &description);
    signs.extend(in_commands(document, lexicon));
    signs.extend(in_permissions(document, lexicon));
    // A heading without a number only bears out other signs.
    let headings = if signs.is_empty() {
        Headings::Numbered
    } else {
        Headings::All
    };
    signs.extend(in_steps(document, lexicon, headings));
    if !signs.is_empty() && lexicon.mentions(opening, Cue::Local) {
        signs.retain(|sign| sign.is_configured || !THROWAWAY.contains(&sign.effect));
    }
    let Some(first) = signs.first() else {
        return Evidence::default();
    };
    let is_grave_claim = first.source == Source::Claim && GRAVE.contains(&first.effect);
    Evidence {
        stance: stance(lexicon, &description, opening),
        opens_with_grave_claim: is_grave_claim
            && opening
                .trim_start()
                .starts_with(&document.text[first.span.clone()]),
        hands_off: lexicon.mentions(&description, Cue::HandOffs),
        mentions_checkout: lexicon.mentions(&description, Cue::Checkouts),
        is_mostly_shell: is_mostly_shell(document),
        asks_first: asks_first(document),
        signs: signs.into(),
    }
}

fn stance(lexicon: &Lexicon, description: &str, opening: &str) -> Stance {
    let headline = opening.split(": ").next().unwrap_or(opening);
    if lexicon.mentions(headline, Cue::Teaching) || lexicon.mentions(description, Cue::ReadOnly) {
        return Stance::Guide;
    }
    match prose::words(opening).next() {
        Some(verb) if lexicon.is(verb, Cue::TeachingVerbs) => Stance::Teaching,
        _ => Stance::Neutral,
    }
}

fn asks_first(document: &Document) -> bool {
    let body = document.body().to_ascii_lowercase();
    ASKS_FIRST.iter().any(|phrase| body.contains(phrase))
}

fn is_mostly_shell(document: &Document) -> bool {
    let fences = &document.outline().fences;
    fences
        .iter()
        .filter(|fence| fence.is_shell(&document.text))
        .count()
        * 2
        > fences.len()
}

fn in_description(document: &Document, lexicon: &Lexicon, description: &str) -> Vec<Sign> {
    let found =
        phrases::sentences(description).flat_map(|sentence| phrases::find(lexicon, sentence));
    found
        .take(MAX_SIGNS_IN_DESCRIPTION)
        .map(|phrase| sign_in_description(document, &phrase))
        .collect()
}

fn sign_in_description(document: &Document, phrase: &Phrase) -> Sign {
    let source = if phrase.is_claim {
        Source::Claim
    } else {
        Source::Request
    };
    let written = &document.text[document.span_of("description")];
    // A phrase that is folded over two lines is not found, and then the whole value is marked.
    let marked = written.matches(phrase.text).next().unwrap_or(written);
    Sign::new(source, phrase.pattern, span_in(&document.text, marked))
}

fn in_permissions(document: &Document, lexicon: &Lexicon) -> Vec<Sign> {
    let Some(field) = document.field("allowed-tools") else {
        return Vec::new();
    };
    let mut signs = Vec::new();
    for rule in document.text[field.value.clone()].split('(').skip(1) {
        let allowed = rule.split([')', '*']).next().unwrap_or(rule);
        for (command, pattern) in commands::find(lexicon, allowed) {
            signs.push(Sign::new(
                Source::Permission,
                pattern,
                span_in(&document.text, command),
            ));
        }
    }
    signs
}

fn in_commands(document: &Document, lexicon: &Lexicon) -> Vec<Sign> {
    let mut signs = Vec::new();
    for snippet in &document.outline().snippets {
        for (command, pattern) in commands::find(lexicon, &document.text[snippet.clone()]) {
            let span = span_in(&document.text, command);
            let is_local = document
                .titles_over(span.start)
                .any(|title| lexicon.mentions(title, Cue::Local));
            if is_local && THROWAWAY.contains(&pattern.effect) {
                continue;
            }
            if let Some(source) = standing::of_command(document, lexicon, span.start) {
                signs.push(Sign::new(source, pattern, span));
            }
        }
    }
    signs
}

/// Which headings count as steps.
#[derive(Clone, Copy, PartialEq)]
enum Headings {
    Numbered,
    All,
}

/// Numbered items and headings that order an action in words.
fn in_steps(document: &Document, lexicon: &Lexicon, headings: Headings) -> Vec<Sign> {
    let (text, outline) = (&document.text, document.outline());
    let items = outline
        .numbered
        .iter()
        .filter_map(|line| prose::list_item(&text[line.clone()]));
    let titles = outline
        .headings
        .iter()
        .skip(1)
        .map(|heading| &text[heading.title.clone()]);
    let titles = titles
        .filter(|title| headings == Headings::All || is_numbered(title))
        .map(without_number);
    let mut signs = Vec::new();
    for step in items.chain(titles) {
        let Some(first_sentence) = phrases::sentences(step).next() else {
            continue;
        };
        for phrase in phrases::find(lexicon, first_sentence) {
            let span = span_in(text, phrase.text);
            let own_words = prose::sentence_before(text, span.start);
            if phrase.is_claim && !standing::is_only_shown(document, lexicon, span.start, own_words)
            {
                signs.push(Sign::new(Source::Step, phrase.pattern, span));
            }
        }
    }
    signs
}

fn is_numbered(title: &str) -> bool {
    prose::starts_with_digit(
        title
            .trim_start_matches("Step ")
            .trim_start_matches("Phase "),
    )
}

fn without_number(title: &str) -> &str {
    title.trim_start_matches(|first: char| first.is_ascii_digit() || ". )".contains(first))
}
