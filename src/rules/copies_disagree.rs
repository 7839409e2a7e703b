use super::unguarded_side_effect::{advice, covers, exposed_on, guard_fix};
use super::{Check, Context, Finding, Safety, rule};
use crate::hosts::{self, Reason};
use crate::project::Skill;
use crate::skill::GUARD_KEY;

rule!("copies-disagree", Warning, Check::Copies(check));

fn check<'t>(cx: &Context<'_, 't>, copies: &[&Skill<'t>], out: &mut Vec<Finding<'t>>) {
    if copies.len() == 1 {
        return;
    }
    let (guarded, open): (Vec<&Skill>, Vec<_>) =
        copies.iter().partition(|copy| is_guarded(cx, copy));
    if let Some(guarded) = guarded.first() {
        open.into_iter()
            .for_each(|skill| check_open_copy(cx, skill, guarded, out));
    }
}

fn is_guarded(cx: &Context, copy: &Skill) -> bool {
    copy.document.flag(GUARD_KEY) == Some(true)
        || cx
            .appearances(copy)
            .any(|appearance| matches!(appearance.entry.reason, Some(Reason::Guard)))
}

fn check_open_copy<'t>(
    cx: &Context<'_, 't>,
    skill: &Skill<'t>,
    guarded: &Skill,
    out: &mut Vec<Finding<'t>>,
) {
    let mut hosts = exposed_on(cx, skill);
    hosts.retain(|host| {
        cx.appearances(skill).any(|appearance| {
            appearance.listing.host == *host && !appearance.target.is_collection()
        })
    });
    if !hosts.is_empty() && !covers(cx, skill) {
        let title = format!(
            "`{}` is manual in {}, but {} it from {}",
            skill.name,
            guarded.path,
            hosts::acting(&hosts, "list"),
            skill.path
        );
        out.push(
            Finding::at_field(skill, "name", title)
                .help(advice(skill, &hosts))
                .fix(guard_fix(cx, skill, &hosts, Safety::Unsafe))
                .hosts(hosts),
        );
    }
}
