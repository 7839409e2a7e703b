//! A settings file or a manifest that its host throws away as a whole.

use super::shared::{Context, Finding, Severity, problems};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::ProblemKind;

pub static RULE: Rule = Rule {
    id: "invalid-settings",
    page: include_str!("../../rules/invalid-settings.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for (problem, finding) in problems::in_settings(cx) {
        let ProblemKind::Discarded { mended } = &problem.kind else {
            continue;
        };
        let title = "make the file valid, which brings all that it holds to life";
        let fix = problems::rewrite(cx, problem, mended.as_deref(), title);
        // One marketplace can have a fault for each of its plugins.
        let plugin = problem
            .message
            .split_once("the plugin `")
            .and_then(|(_, rest)| rest.split('`').next());
        let is_certain = finding.hosts.iter().any(|host| host.is_observed());
        out.push(
            finding
                .graded(Severity::error_if(is_certain))
                .must_be_mended(true)
                .key(plugin.unwrap_or_default())
                .fix(fix),
        );
    }
}
