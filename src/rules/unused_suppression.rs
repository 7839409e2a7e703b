use super::suppressions::Suppression;
use super::{Check, Context, Finding, Fix, Rule, Run, Safety, rule};
use crate::config::Level;
use crate::edit::Change;
use crate::text::{self, Span};

rule!("unused-suppression", Warning, Check::Last);

pub(super) fn check<'t>(
    cx: &Context<'_, 't>,
    unused: &[Suppression<'t>],
    out: &mut Vec<Finding<'t>>,
) {
    for suppression @ Suppression {
        file,
        rule,
        comment,
        ..
    } in unused
    {
        let finding = |title| Finding::new(file, comment.clone(), title).key(*rule);
        if let Some(problem) = cx.policy.unknown_rule(rule) {
            out.push(finding(format!("This suppression names an {problem}")));
        } else if had_its_chance(cx, suppression) {
            out.push(
                finding(format!("`{rule}` finds nothing here to suppress"))
                    .fix(fix(cx, suppression)),
            );
        }
    }
}

/// Whether the rule ran, on the listings of a plain run, and on a skill that hosts can read.
fn had_its_chance(cx: &Context, Suppression { file, rule, .. }: &Suppression) -> bool {
    let appearances = cx
        .skill_at(file)
        .into_iter()
        .flat_map(|skill| cx.appearances(skill));
    let is_broken = appearances
        .filter_map(|appearance| appearance.entry.reading)
        .any(|reading| reading.fault.is_some());
    let runs = cx.policy.runs(
        rule,
        Rule::by_id(rule).map_or(Level::Error, |rule| rule.level),
    );
    runs && !is_broken && cx.policy.run != Run::OtherListings
}

fn fix(
    cx: &Context,
    Suppression {
        file,
        rule,
        list,
        comment,
    }: &Suppression,
) -> Option<Fix> {
    let text = &cx.tree.document(file).text;
    let others: Vec<_> = text[list.clone()]
        .split(',')
        .map(str::trim)
        .filter(|other| other != rule)
        .collect();
    let change = match others.is_empty() {
        true if may_run_on(&text[comment.clone()]) => return None,
        true => Change::replace(file, with_its_space(text, comment), ""),
        false => Change::replace(file, list.clone(), others.join(", ")),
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

/// A comment whose `-->` is mistyped or missing ends only at some later arrow, and has the body's text in it.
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
    let (start, next) = (
        text[..comment.start].trim_end_matches([' ', '\t']).len(),
        text::next_line(text, comment.end),
    );
    let is_alone =
        start == text::line_start(text, start) && text[comment.end..next].trim().is_empty();
    start..if is_alone { next } else { comment.end }
}
