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
/// Later ones change no verdict, and this keeps a file of nothing but commands linear.
const MAX_SIGNS: usize = 100;
const SHORT_BODY_BYTES: usize = 1500;

pub struct Evidence {
    /// Those of the description come first.
    pub(super) signs: Vec<Sign>,
    /// Of the commands that are only an example, forbidden, or left to the user.
    pub(super) only_shown: Vec<Effect>,
    pub(super) stance: Stance,
    /// The description's very first words claim a grave effect.
    opens_with_grave_claim: bool,
    /// The description leaves the act to someone else.
    pub(super) hands_off: bool,
    /// Guides are full of code in other languages; a skill that operates a tool shows mostly
    /// commands.
    is_mostly_shell: bool,
    pub(super) is_short: bool,
}

/// What the description says that the skill is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stance {
    /// It calls itself a guide, or read-only.
    Guide,
    /// It opens with a verb such as "explain", "review" or "build".
    Teaching,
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
    /// It stands on a page that the steps send the model to, and `span` is where they name that.
    pub is_on_a_page: bool,
}

/// Where a sign stands. A later one is better to point at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Source {
    /// The description names it as something that a user may ask for.
    Request,
    /// A command that the body offers, outside any sequence of steps.
    Command,
    /// `allowed-tools` lets it run without asking.
    Permission,
    /// A step in words.
    Step,
    /// The description says that the skill does it.
    Claim,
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
            is_on_a_page: false,
        }
    }
}

impl Source {
    pub const ALL: [Self; 7] = [
        Self::Request,
        Self::Command,
        Self::Permission,
        Self::Step,
        Self::Claim,
        Self::StepCommand,
        Self::Inline,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Command => "command",
            Self::Permission => "permission",
            Self::Step => "step",
            Self::Claim => "claim",
            Self::StepCommand => "step-command",
            Self::Inline => "inline",
        }
    }

    pub fn is_command(self) -> bool {
        !self.is_in_description() && self != Self::Step
    }

    fn is_in_description(self) -> bool {
        matches!(self, Self::Request | Self::Claim)
    }
}

impl Stance {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Guide => "guide",
            Self::Teaching => "teaching",
            Self::Neutral => "neutral",
        }
    }
}

impl Evidence {
    pub(super) fn of(document: &Document, lexicon: &Lexicon) -> Self {
        let description = document.intended("description").unwrap_or_default();
        let opening = phrases::sentences(&description).next().unwrap_or_default();
        let (in_commands, only_shown) = in_commands(document, lexicon);
        let mut signs = in_description(document, lexicon, &description);
        signs.extend(in_commands);
        signs.extend(in_permissions(document, lexicon));
        // A heading without a number only bears out other signs.
        let headings = if signs.is_empty() {
            Headings::Numbered
        } else {
            Headings::All
        };
        signs.extend(in_steps(document, lexicon, headings));
        if lexicon.mentions(opening, Cue::Local) {
            signs.retain(|sign| sign.is_configured || !THROWAWAY.contains(&sign.effect));
        }
        if signs.len() > MAX_SIGNS {
            signs.sort_by_key(|sign| !sign.is_configured && sign.source != Source::Inline);
            signs.truncate(MAX_SIGNS);
        }
        Self {
            stance: stance(lexicon, &description, opening),
            opens_with_grave_claim: signs
                .first()
                .is_some_and(|first| opens_with_grave_claim(opening, first, document)),
            hands_off: lexicon.mentions(&description, Cue::HandOffs),
            is_mostly_shell: is_mostly_shell(document),
            is_short: is_short(document),
            signs,
            only_shown,
        }
    }

    pub(super) fn has(&self, source: Source) -> bool {
        self.signs.iter().any(|sign| sign.source == source)
    }

    /// Whether `sign` is the description's, and the body shows the same effect.
    pub(super) fn is_borne_out(&self, sign: &Sign) -> bool {
        let mut in_body = self
            .signs
            .iter()
            .filter(|other| !other.source.is_in_description());
        sign.source.is_in_description() && in_body.any(|other| other.effect == sign.effect)
    }

    /// What else is known of a skill with signs, by name.
    pub(super) fn circumstances(&self) -> Vec<&'static str> {
        if self.signs.is_empty() {
            return vec!["none"];
        }
        let circumstances = [
            (self.stance.as_str(), true),
            ("opens with grave claim", self.opens_with_grave_claim),
            ("hands off", self.hands_off),
            ("mostly shell", self.is_mostly_shell),
        ];
        circumstances
            .into_iter()
            .filter_map(|(name, holds)| holds.then_some(name))
            .collect()
    }
}

/// Quicker than gathering them.
pub(super) fn has_signs(document: &Document, lexicon: &Lexicon) -> bool {
    let description = document.intended("description").unwrap_or_default();
    !in_description(document, lexicon, &description).is_empty()
        || !in_commands(document, lexicon).0.is_empty()
        || !in_permissions(document, lexicon).is_empty()
        || !in_steps(document, lexicon, Headings::Numbered).is_empty()
}

fn opens_with_grave_claim(opening: &str, first: &Sign, document: &Document) -> bool {
    first.source == Source::Claim
        && GRAVE.contains(&first.effect)
        && opening
            .trim_start()
            .starts_with(&document.text[first.span.clone()])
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

pub(super) fn is_short(document: &Document) -> bool {
    document.body().len() < SHORT_BODY_BYTES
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

/// The signs, and the effects of the commands that are only shown.
fn in_commands(document: &Document, lexicon: &Lexicon) -> (Vec<Sign>, Vec<Effect>) {
    let (mut signs, mut only_shown) = (Vec::new(), Vec::new());
    for snippet in &document.outline().snippets {
        for (command, pattern) in commands::find(lexicon, &document.text[snippet.clone()]) {
            let span = span_in(&document.text, command);
            let is_local = document
                .titles_over(span.start)
                .any(|title| lexicon.mentions(title, Cue::Local));
            if is_local && THROWAWAY.contains(&pattern.effect) {
                continue;
            }
            match standing::of_command(document, lexicon, span.start) {
                Some(source) => signs.push(Sign::new(source, pattern, span)),
                None => only_shown.push(pattern.effect),
            }
        }
    }
    (signs, only_shown)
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
