//! A path in a plugin's or a marketplace's manifest that its host cannot follow.

use super::shared::{Context, Finding, problems};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::ProblemKind;

pub static RULE: Rule = Rule {
    id: "broken-manifest-path",
    page: include_str!("../../rules/broken-manifest-path.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for (problem, finding) in problems::in_settings(cx) {
        if let ProblemKind::BrokenPath(flaw) = &problem.kind {
            out.push(
                problems::with_flaw(finding, flaw, "correct the path")
                    .key(problems::written(cx, problem)),
            );
        }
    }
}
