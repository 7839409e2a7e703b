//! From the model's scores to a verdict: does the skill act, how gravely, does it ask first, and
//! how sure is all that? The signs then say what to point at.

use super::evidence::{Evidence, Sign, Source, Stance};
use super::features::Features;
use super::model::{Model, Scores};
use super::{Effect, GRAVE};
use crate::text::Span;

// In log-odds. Training sets `acts` to 0 where nine in ten of the skills above it do act.
const SURELY_ACTS: f32 = 2.5;
/// A short skill has fewer words to add up, and fewer to mislead.
const SHORT_SURELY_ACTS: f32 = 1.3;
const SURELY_GRAVE: f32 = 0.3;
const SURELY_UNASKED: f32 = -0.3;
/// A guard may be written without a review.
const BEYOND_DOUBT: f32 = 3.0;

pub struct Verdict {
    /// `None` if no sign says just what it does.
    pub effect: Option<Effect>,
    /// It deploys, publishes, sends, destroys or pays.
    pub is_grave: bool,
    /// It waits for the user's approval.
    pub asks: bool,
    pub confidence: Confidence,
    /// Every grave thing that the skill says it does, or has the model run.
    pub also: Vec<Effect>,
    /// The best evidence, if there is any one place for that, and what kind it is.
    pub place: Option<(Span, &'static str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    Unsure,
    Sure,
    BeyondDoubt,
}

/// `None` for a skill that does not act.
pub(super) fn classify(evidence: &Evidence, features: &Features, model: &Model) -> Option<Verdict> {
    let mut scores = model.scores(features);
    if evidence.is_short || features.has_few_words() {
        scores = with_plain_orders(evidence, scores);
    }
    let scores = with_certainties(evidence, scores);
    if scores.acts < 0.0 {
        return None;
    }
    let is_grave = scores.grave > 0.0;
    let best = best_sign(evidence, is_grave);
    let firm_effects = evidence
        .signs
        .iter()
        .filter(|sign| is_firm(sign))
        .map(|sign| sign.effect);
    Some(Verdict {
        effect: best.map(|sign| sign.effect),
        is_grave,
        asks: scores.asks > 0.0,
        confidence: confidence(evidence, scores, best),
        also: firm_effects
            .filter(|effect| GRAVE.contains(effect))
            .collect(),
        place: best.map(|sign| (sign.span.clone(), label(sign))),
    })
}

/// For a skill with too few words for the weights to go by. If it does not present itself as a
/// guide, a grave command among its steps is enough.
fn with_plain_orders(evidence: &Evidence, mut scores: Scores) -> Scores {
    if evidence.stance != Stance::Neutral {
        return scores;
    }
    for sign in &evidence.signs {
        if sign.source == Source::StepCommand && GRAVE.contains(&sign.effect) {
            let least = if sign.is_on_a_page { 0.0 } else { SURELY_ACTS };
            scores.acts = scores.acts.max(least);
            scores.grave = scores.grave.max(SURELY_GRAVE);
        }
    }
    scores
}

/// What the config names needs no weighing, and neither does a command that runs as the skill loads.
fn with_certainties(evidence: &Evidence, mut scores: Scores) -> Scores {
    let certain = evidence
        .signs
        .iter()
        .filter(|sign| sign.is_configured || sign.source == Source::Inline);
    let Some(gravest) = certain.max_by_key(|sign| sign.effect) else {
        return scores;
    };
    let is_grave_anyway =
        scores.acts >= 0.0 && scores.grave > 0.0 && best_sign(evidence, true).is_some();
    if GRAVE.contains(&gravest.effect) {
        scores.grave = f32::INFINITY;
    } else if !is_grave_anyway {
        scores.grave = f32::NEG_INFINITY;
    }
    scores.acts = scores.acts.max(SURELY_ACTS);
    if gravest.source == Source::Inline {
        (scores.acts, scores.asks) = (f32::INFINITY, f32::NEG_INFINITY);
    }
    scores
}

/// Without a sign to show for it, a verdict is never sure.
fn confidence(evidence: &Evidence, scores: Scores, best: Option<&Sign>) -> Confidence {
    let may_be_mild = (0.0..SURELY_GRAVE).contains(&scores.grave);
    let may_ask = (SURELY_UNASKED..=0.0).contains(&scores.asks);
    let surely_acts = if evidence.is_short {
        SHORT_SURELY_ACTS
    } else {
        SURELY_ACTS
    };
    if best.is_none() || scores.acts < surely_acts || may_be_mild || may_ask {
        return Confidence::Unsure;
    }
    if scores.acts < BEYOND_DOUBT || evidence.hands_off {
        return Confidence::Sure;
    }
    Confidence::BeyondDoubt
}

/// These say that the skill does a thing, where the others say that it might.
fn is_firm(sign: &Sign) -> bool {
    matches!(
        sign.source,
        Source::Claim | Source::StepCommand | Source::Inline
    )
}

/// Among the signs that are as grave as the verdict: a firm one, of the gravest effect, from the
/// best source, and then the first.
fn best_sign(evidence: &Evidence, is_grave: bool) -> Option<&Sign> {
    let fitting = evidence
        .signs
        .iter()
        .filter(|sign| GRAVE.contains(&sign.effect) == is_grave);
    fitting
        .rev()
        .max_by_key(|sign| (sign.is_configured, is_firm(sign), sign.effect, sign.source))
}

fn label(sign: &Sign) -> &'static str {
    match sign.source {
        _ if sign.is_on_a_page => "the steps on this page do so",
        Source::Request | Source::Claim => "the description says so",
        Source::Permission => "allowed without asking",
        Source::Step => "the model is told to do this",
        Source::Command | Source::StepCommand => "the model is told to run this",
        Source::Inline => "this runs as soon as the skill is loaded",
    }
}
