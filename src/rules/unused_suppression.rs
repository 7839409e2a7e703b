//! A suppression that silences nothing, or that names no rule.

use super::shared::{Context, Finding, Fix, Safety, Severity, Unused, UnusedSuppression};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::config::Word;
use crate::rules::Run;
use crate::skill::suppressions::Suppression;
use crate::text::{self, Span};

pub static RULE: Rule = Rule {
    id: "unused-suppression",
    page: include_str!("../../rules/unused-suppression.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::UnusedSuppression(check),
};

fn check(cx: &Context, unused: &Unused, out: &mut Vec<Finding>) {
    match unused {
        Unused::Comment(comment) => check_comment(cx, comment, out),
        Unused::Entry { rule, path } => out.extend(on_entry(cx, rule, path)),
    }
}

/// Mending an accepted finding must not fail a build, so this is a note.
fn on_entry(cx: &Context, id: &Word, path: &str) -> Option<Finding> {
    let config = &cx.tree.file(&cx.policy.config_path)?.path;
    let finding = match cx.policy.rule(id.get_ref()) {
        Err(unknown) => Finding::new(config, id.span(), format!("This entry names an {unknown}")),
        Ok(rule) if cx.policy.is_on_at(rule, path) => {
            Finding::new(config, id.span(), "This accepted finding is gone")
                .graded(Severity::Note)
                .help("remove its entry")
        }
        Ok(_) => return None,
    };
    Some(finding.key(format!("{id} {path}")))
}

fn check_comment(
    cx: &Context,
    UnusedSuppression { file, suppression }: &UnusedSuppression,
    out: &mut Vec<Finding>,
) {
    let id = &*suppression.rule;
    let finding = |title| Finding::new(file, suppression.comment.clone(), title).key(id);
    match cx.policy.rule(id) {
        Err(unknown) => out.push(finding(format!("This suppression names an {unknown}"))),
        Ok(rule)
            if cx.policy.is_on_at(rule, cx.relative(file)) && is_checked_as_usual(cx, file) =>
        {
            out.push(
                finding(format!("`{id}` finds nothing here to suppress")).fix(fix(
                    cx,
                    file,
                    suppression,
                )),
            );
        }
        Ok(_) => {}
    }
}

/// With other listings than a plain run's, or on a skill that hosts cannot read, a finding may only
/// be out of sight.
fn is_checked_as_usual(cx: &Context, file: &str) -> bool {
    let appearances = cx
        .skill_at(file)
        .into_iter()
        .flat_map(|skill| cx.appearances(skill));
    let is_broken = appearances
        .filter_map(|appearance| appearance.entry.reading())
        .any(|reading| reading.fault.is_some());
    !is_broken && cx.policy.run != Run::OtherListings
}

fn fix(
    cx: &Context,
    file: &str,
    Suppression {
        rule,
        list,
        comment,
    }: &Suppression,
) -> Option<Fix> {
    let document = cx.tree.open_at(file)?;
    let text = &document.text;
    let other_rules: Vec<_> = text[list.clone()]
        .split(',')
        .map(str::trim)
        .filter(|other| *other != &**rule)
        .collect();
    let change = if !other_rules.is_empty() {
        Change::replace(file, list.clone(), other_rules.join(", "))
    } else if may_run_on(&text[comment.clone()]) {
        return None;
    } else {
        Change::replace(file, with_its_space(text, comment), "")
    };
    // Another fix may yet bring the finding that this is there for.
    Some(
        Fix::new(
            Safety::when(cx.policy.run == Run::Plain),
            "remove the suppression",
            vec![change],
        )
        .last(),
    )
}

/// A comment whose `-->` is mistyped or missing ends only at some later arrow, and has the body's
/// text in it.
fn may_run_on(comment: &str) -> bool {
    let Some(inner) = comment
        .strip_prefix("<!--")
        .and_then(|rest| rest.strip_suffix("-->"))
    else {
        return false;
    };
    let has_blank_line = inner.trim_end().lines().any(|line| line.trim().is_empty());
    has_blank_line || inner.contains(['>', '→']) || inner.contains("<!--") || inner.contains("```")
}

/// The comment with the blanks before it, and with its line if it has that to itself.
fn with_its_space(text: &str, comment: &Span) -> Span {
    let start = text[..comment.start].trim_end_matches([' ', '\t']).len();
    let next_line = text::next_line(text, comment.end);
    let is_alone =
        start == text::line_start(text, start) && text[comment.end..next_line].trim().is_empty();
    if is_alone {
        start..next_line
    } else {
        start..comment.end
    }
}
