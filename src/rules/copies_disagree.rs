//! One copy of a skill is manual, while a host lists another.

use super::shared::{Context, Finding, Safety, guarding};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::{self, Reason};
use crate::project::Skill;

pub static RULE: Rule = Rule {
    id: "copies-disagree",
    page: include_str!("../../rules/copies-disagree.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Copies(check),
};

fn check(cx: &Context, copies: &[&Skill], out: &mut Vec<Finding>) {
    if copies.len() == 1 {
        return;
    }
    let (guarded, open): (Vec<&Skill>, Vec<_>) =
        copies.iter().partition(|copy| is_guarded(cx, copy));
    if let Some(guarded) = guarded.first() {
        out.extend(
            open.into_iter()
                .filter_map(|skill| disagreement(cx, skill, guarded)),
        );
    }
}

fn is_guarded(cx: &Context, copy: &Skill) -> bool {
    copy.has_guard_key()
        || cx
            .appearances(copy)
            .any(|appearance| matches!(appearance.entry.reason, Some(Reason::Guard)))
}

fn disagreement(cx: &Context, open: &Skill, guarded: &Skill) -> Option<Finding> {
    let hosts = cx.facts.exposure_where_installed(open);
    if hosts.is_empty() {
        return None;
    }
    let title = format!(
        "`{}` is manual in {}, but {} it from {}",
        open.name,
        guarded.path,
        hosts::acting(&hosts, "list"),
        open.path
    );
    let finding = Finding::at_field(open, "name", title)
        .help(guarding::advice(cx, open, &hosts))
        .fix(guarding::fix(cx, open, &hosts, Safety::Unsafe))
        .hosts(hosts)
        .superseded_by("unguarded-side-effect", "");
    Some(finding)
}
