//! A settings file or a manifest that its host throws away as a whole.

use super::shared::{Context, Finding, Fix, Safety, problems};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::hosts::{Problem, ProblemKind};

pub static RULE: Rule = Rule {
    id: "invalid-settings",
    page: include_str!("../../rules/invalid-settings.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for (problem, finding) in problems::in_settings(cx) {
        let finding = finding.must_be_mended(true);
        match &problem.kind {
            ProblemKind::Discarded {
                mended: Some(mended),
            } => out.push(finding.fix(fix(cx, problem, mended))),
            ProblemKind::Discarded { mended: None } | ProblemKind::VoidPlugin => out.push(finding),
            _ => {}
        }
    }
}

fn fix(cx: &Context, problem: &Problem, mended: &str) -> Option<Fix> {
    let change = Change::rewrite(&problem.file, cx.tree.text(&problem.file)?, mended);
    Some(Fix::new(
        Safety::Unsafe,
        "make the file valid, which brings all that it holds to life",
        vec![change],
    ))
}
