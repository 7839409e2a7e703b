//! A body with more lines than the limit. All of it is loaded on every use.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::shared::{Context, Finding, Fix, Fixes, Safety, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::edit::split::{self, FOLDER};
use crate::edit::{CopyEdit, Edit};
use crate::project::Skill;
use crate::skill::Document;
use crate::text::{self, count, series, thousands};

pub static RULE: Rule = Rule {
    id: "body-too-long",
    page: include_str!("../../rules/body-too-long.md"),
    level: Level::Error,
    options: OptionsType::of::<Options>(),
    check: Check::Copies(check),
};

const MAX_LINES: usize = 500;
const FILES_SHOWN: usize = 4;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Options {
    /// The most lines in a body.
    max_lines: Option<NonZeroUsize>,
}

fn check(cx: &Context, copies: &[&Skill], out: &mut Vec<Finding>) {
    let with_limits = copies.iter().map(|skill| (*skill, limit_for(cx, skill)));
    let mut too_long: Vec<_> = with_limits
        .filter(|(skill, limit)| skill.summary.body.lines > *limit)
        .collect();
    // One fix serves all copies, so it is planned for the strictest limit.
    too_long.sort_by_key(|(_, limit)| *limit);
    let mut shared_fix = None;
    for (skill, limit) in too_long {
        let Some(document) = cx.open(skill) else {
            continue;
        };
        let fix = shared_fix.get_or_insert_with(|| fix(cx, skill, &document, limit));
        out.push(finding(skill, &document, limit).fix_or_why_not(fix.clone()));
    }
}

fn limit_for(cx: &Context, skill: &Skill) -> usize {
    cx.options::<Options>(skill.path)
        .max_lines
        .map_or(MAX_LINES, usize::from)
}

fn finding(skill: &Skill, document: &Document, limit: usize) -> Finding {
    let lines = skill.summary.body.lines;
    let first_past = text::lines_with_ends(document.body())
        .nth(limit)
        .unwrap_or(document.body());
    let title = format!(
        "The body has {}, and the limit is {}",
        count(lines, "line"),
        thousands(limit)
    );
    let advice = if skill.is_command {
        "make it a skill, which can keep what is needed only sometimes in `references/`"
    } else {
        "move what is needed only sometimes to `references/`"
    };
    let span = text::span_in(&document.text, first_past.trim_end());
    Finding::in_skill(skill, span, title)
        .label("the first line past the limit")
        .size(lines, limit)
        .graded(severity(skill, limit))
        .help(format!("the whole body is loaded on every use; {advice}"))
}

fn severity(skill: &Skill, limit: usize) -> Severity {
    // The limit is meant for skills, and a command has no folder to move anything to.
    if skill.is_command {
        return Severity::warning_if(skill.summary.body.lines >= limit.saturating_mul(2));
    }
    Severity::error_if(skill.origin.is_edited_here())
}

/// The error says why there is none, where that is worth saying.
fn fix(
    cx: &Context,
    skill: &Skill,
    document: &Document,
    limit: usize,
) -> Result<Fix, Option<String>> {
    if cx.fixes == Fixes::Unwanted {
        return Err(None);
    }
    let moves = split::plan(cx, skill, document, limit, cx.facts.lexicon(skill))?;
    let files = series(
        moves
            .iter()
            .map(|one| format!("`{FOLDER}/{}`", one.file_name)),
        FILES_SHOWN,
    );
    let edit = Edit::in_copies(skill, CopyEdit::Split(moves.into()));
    Ok(Fix::planned(
        Safety::Unsafe,
        format!("move look-up material to {files}"),
        edit,
    ))
}
