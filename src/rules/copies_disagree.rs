use super::unguarded_side_effect::{advice, covers, exposed_on, guard_fix};
use super::{Check, Context, Finding, Safety, rule};
use crate::hosts::{self, Reason};
use crate::project::Skill;
use crate::skill::GUARD_KEY;

rule!("copies-disagree", Warning, Check::Skill(check));

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let is_guarded = |copy: &Skill| {
        copy.document.flag(GUARD_KEY) == Some(true)
            || cx.sights(copy).any(|sight| matches!(sight.entry.reason, Some(Reason::Guard)))
    };
    if cx.copies(skill).nth(1).is_none() || is_guarded(skill) {
        return;
    }
    let Some(guarded) = cx.copies(skill).find(|copy| is_guarded(copy)) else { return };
    let mut hosts = exposed_on(cx, skill);
    hosts.retain(|host| cx.sights(skill).any(|sight| sight.listing.host == *host && !sight.target.is_collection()));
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
