//! Telling a skill that acts outward from one that only teaches, reviews or drafts. Its name plays no part.

mod commands;
mod lexicon;
mod phrases;

use std::ops::RangeInclusive;

pub use lexicon::Lexicon;
use lexicon::{Cue, Pattern};

use crate::config::Effect;
use crate::skill::{Document, prose};
use crate::text::{self, Span, span_in};

pub(super) struct Verdict {
    pub effect: Effect,
    /// Every grave thing that the skill says it does, or has the model run.
    pub also: Vec<Effect>,
    pub span: Span,
    pub label: &'static str,
    /// Two independent signs agree on the effect.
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

const DESCRIPTION: &[Source] = &[Source::Request, Source::Claim];
const COMMANDS: &[Source] = &[Source::Permission, Source::Command, Source::StepCommand];
const BODY: &[Source] = &[
    Source::Permission,
    Source::Step,
    Source::Command,
    Source::StepCommand,
];

const ANY: RangeInclusive<Effect> = Effect::Commit..=Effect::Pay;
const BEYOND_COMMIT: RangeInclusive<Effect> = Effect::Push..=Effect::Pay;
const SHARING: RangeInclusive<Effect> = Effect::Push..=Effect::Pr;
/// On one's own machine, these harm nobody.
const THROWAWAY: RangeInclusive<Effect> = Effect::Deploy..=Effect::Destroy;
/// These make an error; the others, a warning.
pub(super) const GRAVE: RangeInclusive<Effect> = Effect::Message..=Effect::Pay;

struct Sign {
    source: Source,
    effect: Effect,
    span: Span,
    has_object: bool,
    is_configured: bool,
}

impl Sign {
    fn new(source: Source, pattern: Pattern, span: Span) -> Self {
        Self {
            source,
            effect: pattern.effect,
            span,
            has_object: !pattern.rest.is_empty(),
            is_configured: pattern.is_configured,
        }
    }
}

pub(super) fn judge(lexicon: &Lexicon, document: &Document) -> Option<Verdict> {
    let description = document.intended("description").unwrap_or_default();
    let mut signs = announced(lexicon, document, &description);
    signs.extend(commands_run(lexicon, document));
    signs.extend(permitted(lexicon, document));
    signs.extend(steps(lexicon, document, !signs.is_empty()));
    let opening = phrases::sentences(&description).next().unwrap_or_default();
    if signs.iter().any(|sign| THROWAWAY.contains(&sign.effect))
        && lexicon.mentions(opening, Cue::Local)
    {
        signs.retain(|sign| sign.is_configured || !THROWAWAY.contains(&sign.effect));
    }
    if signs.is_empty() {
        return None;
    }
    let is_guide = lexicon.mentions(opening.split(": ").next().unwrap_or(opening), Cue::Teaching)
        || lexicon.mentions(&description, Cue::ReadOnly);
    let teaches = is_guide
        || prose::words(opening)
            .next()
            .is_some_and(|verb| lexicon.is(verb, Cue::TeachingVerbs));
    let is_from = |sign: &Sign, sources: &[Source]| sources.contains(&sign.source);
    let has = |sources: &[Source], effects: RangeInclusive<Effect>| {
        signs
            .iter()
            .any(|sign| is_from(sign, sources) && effects.contains(&sign.effect))
    };
    // The same thing asked for in several ways is what the skill is for.
    let requests = signs
        .iter()
        .filter(|sign| sign.source == Source::Request && sign.has_object)
        .count();
    let acts = match () {
        () if has(&[Source::Inline], ANY) || signs.iter().any(|sign| sign.is_configured) => true,
        () if is_guide => has(&[Source::Claim], ANY) && has(&[Source::StepCommand], ANY),
        // One that builds or reviews may still end by pushing its work, or by posting its review.
        () if teaches => {
            has(&[Source::StepCommand], SHARING)
                || (has(DESCRIPTION, ANY) && has(&[Source::StepCommand], ANY))
                || (has(&[Source::Claim], ANY) && has(&[Source::Step], ANY))
        }
        // A commit alone, unannounced, only closes other work.
        () if has(&[Source::StepCommand], BEYOND_COMMIT)
            || has(&[Source::Step], SHARING)
            || has(&[Source::Claim], ANY)
            || requests > 1 =>
        {
            true
        }
        () => {
            (has(&[Source::Request], BEYOND_COMMIT) && has(BODY, ANY))
                || (has(&[Source::Request], ANY) && has(COMMANDS, ANY))
        }
    };
    let gravest = |sources: &[Source]| {
        signs
            .iter()
            .filter(|sign| is_from(sign, sources) || sign.is_configured)
            .map(|sign| sign.effect)
            .max()
    };
    let first_of = |source| {
        signs
            .iter()
            .find(|sign| {
                sign.source == source && (source != Source::Step || SHARING.contains(&sign.effect))
            })
            .map(|sign| sign.effect)
    };
    let effect = gravest(&[Source::Claim, Source::StepCommand, Source::Inline])
        .max(first_of(Source::Request))
        .or(first_of(Source::Step))
        .filter(|_| acts)?;
    let evidence = signs
        .iter()
        .rev()
        .filter(|sign| sign.effect == effect)
        .max_by_key(|sign| {
            if sign.source == Source::Step {
                Source::Request
            } else {
                sign.source
            }
        })?;
    let opens_with_it = signs[0].source == Source::Claim
        && GRAVE.contains(&signs[0].effect)
        && opening
            .trim_start()
            .starts_with(&document.text[signs[0].span.clone()]);
    let is_borne_out = has(BODY, BEYOND_COMMIT) || (opens_with_it && is_mostly_shell(document));
    let is_spelled_out =
        has(&[Source::StepCommand], effect..=effect) && has(&[Source::Step], effect..=effect);
    let is_handed_off = lexicon.mentions(&description, Cue::HandOffs)
        || (effect == Effect::Pay && lexicon.mentions(&description, Cue::Checkouts));
    let is_strong = has(&[Source::Inline], GRAVE)
        || (!teaches
            && !is_handed_off
            && ((has(DESCRIPTION, GRAVE) && is_borne_out) || is_spelled_out)
            && !asks_first(document));
    let label = match evidence.source {
        Source::Request | Source::Claim => "the description says so",
        Source::Permission => "allowed without asking",
        Source::Step => "the model is told to do this",
        Source::Command | Source::StepCommand => "the model is told to run this",
        Source::Inline => "this runs as soon as the skill is loaded",
    };
    let firm = signs
        .iter()
        .filter(|sign| is_from(sign, &[Source::Claim, Source::StepCommand, Source::Inline]));
    let also = firm
        .map(|sign| sign.effect)
        .filter(|effect| GRAVE.contains(effect))
        .collect();
    Some(Verdict {
        effect,
        also,
        span: evidence.span.clone(),
        label,
        is_strong,
    })
}

/// Whether a line of shell acts outward, however the text around it is meant.
pub(super) fn is_acting_command(lexicon: &Lexicon, line: &str) -> bool {
    commands::find(lexicon, line.trim()).next().is_some()
}

/// Whether a sentence speaks of acting outward.
pub(super) fn announces_action(lexicon: &Lexicon, sentence: &str) -> bool {
    let mut found = Vec::new();
    phrases::find(lexicon, sentence, &mut found);
    !found.is_empty()
}

/// Its author has thought about the hazard, and may mean the model to start it.
fn asks_first(document: &Document) -> bool {
    const PHRASES: [&str; 8] = [
        "ask before",
        "confirm before",
        "confirmation before",
        "approval before",
        "user confirmation",
        "user approval",
        "explicit confirmation",
        "explicit approval",
    ];
    let body = document.body().to_ascii_lowercase();
    PHRASES.iter().any(|phrase| body.contains(phrase))
}

/// Guides are full of code in other languages; a skill that operates a tool shows mostly commands.
fn is_mostly_shell(document: &Document) -> bool {
    let fences = &document.outline().fences;
    fences
        .iter()
        .filter(|fence| fence.is_shell(&document.text))
        .count()
        * 2
        > fences.len()
}

fn announced(lexicon: &Lexicon, document: &Document, description: &str) -> Vec<Sign> {
    let mut found = Vec::new();
    phrases::sentences(description)
        .for_each(|sentence| phrases::find(lexicon, sentence, &mut found));
    let sign = |phrase: phrases::Phrase| {
        let value = document.span_of("description");
        let span = document.text[value.clone()]
            .find(phrase.text)
            .map_or(value.clone(), |at| {
                value.start + at..value.start + at + phrase.text.len()
            });
        Sign::new(
            if phrase.is_claim {
                Source::Claim
            } else {
                Source::Request
            },
            phrase.pattern,
            span,
        )
    };
    found.into_iter().take(20).map(sign).collect()
}

fn permitted(lexicon: &Lexicon, document: &Document) -> Vec<Sign> {
    let tools = document
        .field("allowed-tools")
        .map_or("", |field| &document.text[field.value.clone()]);
    let allowed = tools
        .split('(')
        .skip(1)
        .filter_map(|rule| rule.split([')', '*']).next());
    allowed
        .flat_map(|rule| commands::find(lexicon, rule))
        .map(|(command, pattern)| {
            Sign::new(
                Source::Permission,
                pattern,
                span_in(&document.text, command),
            )
        })
        .collect()
}

fn commands_run(lexicon: &Lexicon, document: &Document) -> Vec<Sign> {
    let text = &document.text;
    let code = document
        .outline()
        .snippets
        .iter()
        .map(|snippet| &text[snippet.span.clone()]);
    let sign = |(command, pattern): (&str, Pattern)| {
        let span = span_in(text, command);
        let is_local = THROWAWAY.contains(&pattern.effect)
            && titles_over(document, span.start).any(|title| lexicon.mentions(title, Cue::Local));
        Some(Sign::new(
            standing(lexicon, document, span.start).filter(|_| !is_local)?,
            pattern,
            span,
        ))
    };
    code.flat_map(|line| commands::find(lexicon, line))
        .filter_map(sign)
        .collect()
}

/// How the command at `offset` is meant; `None` if it is only shown, forbidden or left to the user.
fn standing(lexicon: &Lexicon, document: &Document, offset: usize) -> Option<Source> {
    let (text, outline) = (&document.text, document.outline());
    let (line, fence) = (prose::line_before(text, offset), outline.fence_at(offset));
    let span_start = line.rfind('`').unwrap_or(0);
    if fence.map_or(line[..span_start].ends_with('!'), |fence| {
        &text[fence.language.clone()] == "!"
    }) {
        return Some(Source::Inline);
    }
    let own_words = match fence {
        Some(_) => prose::line_before(text, (offset - line.len()).saturating_sub(1))
            .trim_start()
            .strip_prefix('#')
            .unwrap_or_default(),
        None => prose::sentence_before(text, offset),
    };
    if is_only_shown(lexicon, document, offset, own_words)
        || (fence.is_none() && line.trim_start().starts_with(['|', '>']))
    {
        return None;
    }
    let is_ordered = |words: &str| prose::words(words).any(|word| lexicon.is(word, Cue::Orders));
    let is_numbered = |line: &str| {
        line.trim_start()
            .starts_with(|first: char| first.is_ascii_digit())
    };
    let continues_step = || {
        line.starts_with("  ")
            && outline.numbered[..outline.numbered.partition_point(|step| step.start < offset)]
                .last()
                .is_some_and(|step| {
                    text[step.start..offset]
                        .lines()
                        .skip(1)
                        .take(12)
                        .all(|below| below.starts_with("  ") || below.is_empty())
                        && offset - step.start < 1000
                })
    };
    let in_steps = is_numbered(line)
        || is_numbered(document.lead_in(offset))
        || continues_step()
        || is_under_steps(lexicon, document, offset);
    let before_span = line[..span_start].trim_end_matches([' ', '*']);
    let is_what_the_step_does = before_span.ends_with(':')
        || prose::words(before_span)
            .all(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    match fence {
        Some(_)
            if in_steps || is_ordered(document.lead_in(offset)) || outline.fences.len() <= 2 =>
        {
            Some(Source::StepCommand)
        }
        None if is_ordered(own_words) && (in_steps || outline.line_count < 60) => {
            Some(Source::StepCommand)
        }
        None if is_what_the_step_does && in_steps => Some(Source::StepCommand),
        _ => Some(Source::Command),
    }
}

fn is_only_shown(lexicon: &Lexicon, document: &Document, offset: usize, own_words: &str) -> bool {
    let is_aside = |words: &str| lexicon.mentions(words, Cue::Asides);
    is_aside(own_words)
        || is_aside(document.lead_in(offset))
        || titles_over(document, offset).any(|title| lexicon.mentions(title, Cue::AsideHeadings))
}

fn is_under_steps(lexicon: &Lexicon, document: &Document, offset: usize) -> bool {
    titles_over(document, offset).any(|title| {
        title.starts_with(|first: char| first.is_ascii_digit())
            || lexicon.mentions(title, Cue::StepHeadings)
    })
}

/// The headings over `offset`, but for the skill's title.
fn titles_over(document: &Document, offset: usize) -> impl Iterator<Item = &str> {
    let outline = document.outline();
    let sections = outline
        .headings_over(offset)
        .filter(|heading| heading.level > 1 || heading.start != outline.headings[0].start);
    sections.map(|heading| text::char_prefix(&document.text[heading.title.clone()], 200))
}

/// Numbered items and headings that order an action in words. Headings without a number only bear out other signs.
fn steps(lexicon: &Lexicon, document: &Document, with_plain_headings: bool) -> Vec<Sign> {
    let (text, outline) = (&document.text, document.outline());
    let items = outline
        .numbered
        .iter()
        .filter_map(|line| prose::list_item(&text[line.clone()]));
    let is_numbered = |title: &&str| {
        title
            .trim_start_matches("Step ")
            .trim_start_matches("Phase ")
            .starts_with(|first: char| first.is_ascii_digit())
    };
    let titles = outline
        .headings
        .iter()
        .skip(1)
        .map(|heading| &text[heading.title.clone()])
        .filter(|title| with_plain_headings || is_numbered(title));
    let titles = titles.map(|title| {
        title.trim_start_matches(|first: char| first.is_ascii_digit() || ". )".contains(first))
    });
    let mut found = Vec::new();
    items
        .chain(titles)
        .filter_map(|step| phrases::sentences(step).next())
        .for_each(|step| phrases::find(lexicon, step, &mut found));
    let signs = found
        .into_iter()
        .filter(|phrase| phrase.is_claim)
        .map(|phrase| Sign::new(Source::Step, phrase.pattern, span_in(text, phrase.text)));
    signs
        .filter(|sign| {
            !is_only_shown(
                lexicon,
                document,
                sign.span.start,
                prose::sentence_before(text, sign.span.start),
            )
        })
        .collect()
}
