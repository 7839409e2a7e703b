//! Weighing the evidence: does the skill act, with what effect, and how sure is that?

use std::ops::RangeInclusive;

use super::evidence::Source::{
    self, Claim, Command, Inline, Permission, Request, Step, StepCommand,
};
use super::evidence::{Evidence, Sign, Stance};
use super::{Effect, GRAVE};
use crate::text::Span;

const DESCRIPTION: &[Source] = &[Request, Claim];
const COMMANDS: &[Source] = &[Permission, Command, StepCommand];
const BODY: &[Source] = &[Permission, Step, Command, StepCommand];
/// These say that the skill does a thing, where the others say that it might.
const FIRM: &[Source] = &[Claim, StepCommand, Inline];

const ANY: RangeInclusive<Effect> = Effect::Commit..=Effect::Pay;
const BEYOND_COMMIT: RangeInclusive<Effect> = Effect::Push..=Effect::Pay;
const SHARING: RangeInclusive<Effect> = Effect::Push..=Effect::Pr;

pub struct Verdict {
    pub effect: Effect,
    /// Every grave thing that the skill says it does, or has the model run.
    pub also: Vec<Effect>,
    /// The best evidence of the effect, and what kind of evidence that is.
    pub span: Span,
    pub label: &'static str,
    /// Two independent signs agree on the effect.
    pub is_strong: bool,
}

/// `None` for a skill that does not act.
pub fn classify(evidence: &Evidence) -> Option<Verdict> {
    if !acts(evidence) {
        return None;
    }
    let effect = main_effect(evidence)?;
    let best = best_sign(evidence, effect)?;
    let firm_effects = evidence.signs_from(FIRM).map(|sign| sign.effect);
    Some(Verdict {
        effect,
        also: firm_effects
            .filter(|effect| GRAVE.contains(effect))
            .collect(),
        span: best.span.clone(),
        label: label(best.source),
        is_strong: is_strong(evidence, effect),
    })
}

impl Evidence {
    fn signs_from(&self, sources: &[Source]) -> impl Iterator<Item = &Sign> {
        self.signs
            .iter()
            .filter(|sign| sources.contains(&sign.source))
    }

    fn has(&self, sources: &[Source], effects: RangeInclusive<Effect>) -> bool {
        self.signs_from(sources)
            .any(|sign| effects.contains(&sign.effect))
    }
}

fn acts(evidence: &Evidence) -> bool {
    if evidence.has(&[Inline], ANY) || evidence.signs.iter().any(|sign| sign.is_configured) {
        return true;
    }
    match evidence.stance {
        Stance::Guide => evidence.has(&[Claim], ANY) && evidence.has(&[StepCommand], ANY),
        Stance::Teaching => acts_though_it_teaches(evidence),
        Stance::Neutral => acts_outright(evidence) || acts_on_request(evidence),
    }
}

/// A skill that builds or reviews may still end by pushing its work, or by posting its review.
fn acts_though_it_teaches(evidence: &Evidence) -> bool {
    evidence.has(&[StepCommand], SHARING)
        || (evidence.has(DESCRIPTION, ANY) && evidence.has(&[StepCommand], ANY))
        || (evidence.has(&[Claim], ANY) && evidence.has(&[Step], ANY))
}

/// A commit alone, unannounced, only closes other work.
fn acts_outright(evidence: &Evidence) -> bool {
    evidence.has(&[Claim], ANY)
        || evidence.has(&[StepCommand], BEYOND_COMMIT)
        || evidence.has(&[Step], SHARING)
}

fn acts_on_request(evidence: &Evidence) -> bool {
    // The same thing asked for in several ways is what the skill is for.
    let requests = evidence
        .signs_from(&[Request])
        .filter(|sign| sign.has_object)
        .count();
    requests > 1
        || (evidence.has(&[Request], BEYOND_COMMIT) && evidence.has(BODY, ANY))
        || (evidence.has(&[Request], ANY) && evidence.has(COMMANDS, ANY))
}

/// The gravest of the firm signs and the first request. Failing those, the first step that shares
/// work.
fn main_effect(evidence: &Evidence) -> Option<Effect> {
    let firm = evidence
        .signs
        .iter()
        .filter(|sign| sign.is_configured || FIRM.contains(&sign.source));
    let first_request = evidence.signs_from(&[Request]).next();
    let gravest = firm.chain(first_request).map(|sign| sign.effect).max();
    let mut of_steps = evidence.signs_from(&[Step]).map(|sign| sign.effect);
    gravest.or_else(|| of_steps.find(|effect| SHARING.contains(effect)))
}

/// The first sign of the best source. A step in words shows no more than a request does.
fn best_sign(evidence: &Evidence, effect: Effect) -> Option<&Sign> {
    let worth = |sign: &&Sign| {
        if sign.source == Step {
            Request
        } else {
            sign.source
        }
    };
    evidence
        .signs
        .iter()
        .rev()
        .filter(|sign| sign.effect == effect)
        .max_by_key(worth)
}

fn is_strong(evidence: &Evidence, effect: Effect) -> bool {
    if evidence.has(&[Inline], GRAVE) {
        return true;
    }
    let is_left_to_others =
        evidence.hands_off || (effect == Effect::Pay && evidence.mentions_checkout);
    if evidence.stance != Stance::Neutral || is_left_to_others || evidence.asks_first {
        return false;
    }
    let is_borne_out = evidence.has(BODY, BEYOND_COMMIT)
        || (evidence.opens_with_grave_claim && evidence.is_mostly_shell);
    let is_spelled_out =
        evidence.has(&[StepCommand], effect..=effect) && evidence.has(&[Step], effect..=effect);
    (evidence.has(DESCRIPTION, GRAVE) && is_borne_out) || is_spelled_out
}

fn label(source: Source) -> &'static str {
    match source {
        Request | Claim => "the description says so",
        Permission => "allowed without asking",
        Step => "the model is told to do this",
        Command | StepCommand => "the model is told to run this",
        Inline => "this runs as soon as the skill is loaded",
    }
}
