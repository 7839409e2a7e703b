//! Copies of a skill for different hosts that have drifted apart.

mod configured;
mod difference;
mod inferred;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};

pub static RULE: Rule = Rule {
    id: "stale-copy",
    page: include_str!("../../../rules/stale-copy.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for mirror in &cx.policy.mirrors {
        configured::check(cx, mirror, out);
    }
    inferred::check(cx, out);
}
