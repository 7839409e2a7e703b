//! A skill that deploys, publishes or otherwise acts outward, and that the model may start by
//! itself.

use super::shared::{Context, Finding, Safety, Severity, guarding};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::MAX_KIN;
use crate::hosts::{self, HostRef, Scope};
use crate::project::Skill;
use crate::skill::GUARD_KEY;
use crate::skill::side_effects::{Confidence, Effect, Verdict, Vocabulary};

pub static RULE: Rule = Rule {
    id: "unguarded-side-effect",
    page: include_str!("../../rules/unguarded-side-effect.md"),
    level: Level::Error,
    options: OptionsType::of::<Vocabulary>(),
    check: Check::Skill(check),
};

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let Some(verdict) = cx.facts.side_effect(skill) else {
        return;
    };
    let hosts = cx.facts.exposure(skill);
    if hosts.is_empty() {
        return;
    }
    // The copies' findings become one, so each speaks for all.
    let everywhere = hosts::distinct(
        cx.kin(skill)
            .take(MAX_KIN)
            .flat_map(|copy| cx.facts.exposure(copy))
            .copied(),
    );
    let finding = hazard(skill, verdict, hosts, &everywhere);
    let obstacle = why_a_guard_would_break_it(cx, skill);
    let severity = severity(cx, skill, verdict, obstacle.is_some());
    let finding = finding.graded(severity);
    if let Some(reason) = obstacle {
        let finding = finding
            .details([format!("A guard would break it: {reason}.")])
            .help(format!(
                "have it ask before it acts, and record that decision with `{GUARD_KEY}: false`"
            ));
        return out.push(finding);
    }
    let mut help = guarding::advice(cx, skill, &everywhere);
    if skill.frontmatter.field(GUARD_KEY).is_none() {
        help += ". If the model is meant to start it, `skillfit accept` records that";
    }
    let is_safe = severity == Severity::Error
        && verdict.confidence == Confidence::BeyondDoubt
        && is_only_for_this_project(cx, skill);
    out.push(
        finding
            .help(help)
            .fix(guarding::fix(cx, skill, hosts, Safety::when(is_safe))),
    );
}

/// An error is for a grave act that the repository's own model may surely take unasked. Each thing
/// that speaks against that lowers it by one step.
fn severity(cx: &Context, skill: &Skill, verdict: &Verdict, is_called: bool) -> Severity {
    let mitigations = [
        !verdict.is_grave,
        verdict.asks || is_called,
        verdict.confidence == Confidence::Unsure,
        // Its users decide what their model may do.
        !cx.is_own(skill),
        !skill.origin.is_edited_here(),
    ];
    let is_guarded_where_set_up =
        skill.has_guard_key() && cx.is_meant_for_others_than(skill, cx.facts.exposure(skill));
    match mitigations.iter().filter(|holds| **holds).count() {
        _ if is_guarded_where_set_up => Severity::Note,
        0 => Severity::Error,
        1 => Severity::Warning,
        _ => Severity::Note,
    }
}

fn hazard(skill: &Skill, verdict: &Verdict, hosts: &[HostRef], everywhere: &[HostRef]) -> Finding {
    let title = format!(
        "`{}` {}, and {} may start it unasked",
        skill.name,
        verb(verdict),
        hosts::names(everywhere)
    );
    let idle_guard = skill.has_guard_key().then(|| {
        format!(
            "Its `{GUARD_KEY}` has no effect on {}.",
            hosts::names(hosts)
        )
    });
    let effects = verdict.also.iter().copied().chain(implied_by(verdict));
    let (span, label) = verdict.place.clone().unwrap_or((
        skill.frontmatter.span_of("description"),
        "judged by the text as a whole",
    ));
    Finding::in_skill(skill, span, title)
        .label(label)
        .details(
            verdict
                .asks
                .then(|| "It waits for approval before it acts.".to_owned()),
        )
        .details(idle_guard)
        .hosts(hosts.iter().copied())
        .effects(effects.map(Effect::verb))
        .effects(missing_brakes(skill))
}

/// A skill that goes from pushing to only committing has got no worse, nor one that goes from
/// deploying to either.
fn implied_by(verdict: &Verdict) -> impl Iterator<Item = Effect> {
    let gravest = verdict.effect.unwrap_or(Effect::Pr);
    let lesser = [Effect::Commit, Effect::Push, Effect::Pr]
        .into_iter()
        .filter(move |lesser| *lesser < gravest);
    lesser.chain([gravest])
}

fn verb(verdict: &Verdict) -> &'static str {
    match verdict.effect {
        Some(effect) => effect.verb(),
        None if verdict.is_grave => "seems to change a live service",
        None => "seems to commit, push or write to a tracker",
    }
}

/// A change that takes one of these away makes the hazard worse.
fn missing_brakes(skill: &Skill) -> Vec<&'static str> {
    let mut missing = Vec::new();
    let mut tools = skill
        .frontmatter
        .written("allowed-tools")
        .unwrap_or_default()
        .split([' ', ',', '[', ']', '"', '\'', '\r', '\n']);
    if tools.any(|tool| matches!(tool, "Bash" | "Bash(*)")) {
        missing.push("no prompt");
    }
    if skill.frontmatter.field("paths").is_none() {
        missing.push("always listed");
    }
    missing
}

/// A published skill may have callers that this repository cannot see.
fn is_only_for_this_project(cx: &Context, skill: &Skill) -> bool {
    cx.appearances(skill)
        .all(|appearance| appearance.target.is_folder() && appearance.entry.scope == Scope::Project)
}

fn why_a_guard_would_break_it(cx: &Context, skill: &Skill) -> Option<String> {
    if skill
        .frontmatter
        .value("user-invocable")
        .is_some_and(|value| value.as_loose_bool() != Some(true))
    {
        return Some("with `user-invocable: false`, nobody could start it".into());
    }
    let caller = cx.callers(skill).next()?;
    // With one copy guarded, its authors have weighed the callers already.
    if cx.kin(skill).take(MAX_KIN).any(Skill::has_guard_key) {
        return None;
    }
    let line = cx
        .tree
        .open(caller.file)?
        .position(caller.call.span.start)
        .line;
    Some(format!(
        "{}:{line} tells the model to call it",
        cx.relative(&caller.file.path)
    ))
}
