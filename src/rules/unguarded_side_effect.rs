//! A skill that deploys, publishes or otherwise acts outward, and that the model may start by
//! itself.

use super::shared::{Context, Finding, Safety, Severity, guarding};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::MAX_KIN;
use crate::hosts::{self, HostRef, Scope};
use crate::project::Skill;
use crate::skill::GUARD_KEY;
use crate::skill::side_effects::{Effect, GRAVE, Verdict, Vocabulary};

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
    if let Some(reason) = why_a_guard_would_break_it(cx, skill) {
        let finding = finding
            .graded(Severity::Warning)
            .details([format!("A guard would break it: {reason}.")])
            .help(format!(
                "have it ask before it acts, and record that decision with `{GUARD_KEY}: false`"
            ));
        return out.push(finding);
    }
    let mut help = guarding::advice(cx, skill, &everywhere);
    if skill.frontmatter.field(GUARD_KEY).is_none() {
        help += &format!(". If the model is meant to start it, say so with `{GUARD_KEY}: false`");
    }
    let is_grave = GRAVE.contains(&verdict.effect);
    let safety = Safety::when(is_grave && verdict.is_strong && is_only_for_this_project(cx, skill));
    out.push(
        finding
            .graded(Severity::error_if(is_grave))
            .help(help)
            .fix(guarding::fix(cx, skill, hosts, safety)),
    );
}

fn hazard(skill: &Skill, verdict: &Verdict, hosts: &[HostRef], everywhere: &[HostRef]) -> Finding {
    let title = format!(
        "`{}` {}, and {} may start it unasked",
        skill.name,
        verdict.effect.verb(),
        hosts::names(everywhere)
    );
    let idle_guard = skill.has_guard_key().then(|| {
        format!(
            "Its `{GUARD_KEY}` has no effect on {}.",
            hosts::names(hosts)
        )
    });
    let effects = verdict
        .also
        .iter()
        .copied()
        .chain(implied_by(verdict.effect));
    Finding::in_skill(skill, verdict.span.clone(), title)
        .label(verdict.label)
        .details(idle_guard)
        .hosts(hosts.iter().copied())
        .effects(effects.map(Effect::verb))
        .effects(missing_brakes(skill))
}

/// A skill that goes from pushing to only committing has got no worse, nor one that goes from
/// deploying to either.
fn implied_by(effect: Effect) -> impl Iterator<Item = Effect> {
    [Effect::Commit, Effect::Push, Effect::Pr]
        .into_iter()
        .filter(move |lesser| *lesser < effect)
        .chain([effect])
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
