//! A settings file or a manifest that its host throws away as a whole.

use super::shared::{Context, Finding, problems};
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
        if let ProblemKind::Discarded(flaw) = &problem.kind {
            let title = "make the file valid, which brings all that it holds to life";
            out.push(
                problems::with_flaw(finding, flaw, title)
                    .key(flaw.plugin.as_deref().unwrap_or_default()),
            );
        }
    }
}
