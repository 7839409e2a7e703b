//! A path in a plugin's or a marketplace's manifest that its host cannot follow.

use super::shared::{Context, Finding, Severity, problems};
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
        let ProblemKind::BrokenPath {
            mended,
            is_harmless,
        } = &problem.kind
        else {
            continue;
        };
        let fix = problems::rewrite(cx, problem, mended.as_deref(), "correct the path");
        let severity = match is_harmless {
            true => Severity::Note,
            false => Severity::error_if(finding.hosts.iter().any(|host| host.is_observed())),
        };
        out.push(
            finding
                .graded(severity)
                .must_be_mended(severity == Severity::Error)
                .key(problems::written(cx, problem))
                .fix(fix),
        );
    }
}
