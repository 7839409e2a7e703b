//! A skill that is kept from the model and from the user too.

mod dormant;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::{self, Entry, Reason, SettingEffect};
use crate::project::Skill;

pub static RULE: Rule = Rule {
    id: "unreachable-skill",
    page: include_str!("../../../rules/unreachable-skill.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for skill in cx.skills.iter().filter(|skill| skill.is_ours()) {
        check_skill(cx, skill, out);
    }
    out.extend(dormant::check(cx));
}

fn check_skill(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let hosts = cx.hosts_where(skill, |appearance| is_unreachable(appearance.entry));
    if hosts.is_empty() {
        return;
    }
    let title = format!(
        "On {}, neither the model nor the user can start `{}`",
        hosts::names(&hosts),
        skill.name
    );
    let finding = Finding::at_field(skill, "user-invocable", title)
        .label("this keeps out the user, and the skill is manual too")
        .hosts(hosts)
        .must_be_mended(true)
        .help(
            "remove `user-invocable: false` for a manual skill, or the guard for background \
             knowledge",
        );
    out.push(finding);
}

/// A skill that a setting switches off is meant to be out of reach.
fn is_unreachable(entry: &Entry) -> bool {
    let is_left_to_the_user = matches!(entry.reason, Some(Reason::Guard))
        || entry.setting() == Some(SettingEffect::UserOnly);
    is_left_to_the_user && entry.reading().is_some_and(|reading| reading.model_only)
}
