use super::suppressions::Suppression;
use super::{Check, Context, Finding, Fix, Rule, Safety, rule};
use crate::edit::Change;
use crate::text::{self, Span};
use crate::workspace::config::Level;

rule!("unused-suppression", Warning, Check::Last);

pub(super) fn check<'t>(cx: &Context<'_, 't>, unused: &[Suppression<'t>], out: &mut Vec<Finding<'t>>) {
    for Suppression { file, rule, list, comment } in unused {
        let finding = |title| Finding::new(file, comment.clone(), title).key(*rule);
        if let Some(problem) = cx.policy.unknown_rule(rule) {
            out.push(finding(format!("This suppression names an {problem}")));
        } else if !cx.policy.is_partial
            && cx.policy.runs(rule, Rule::by_id(rule).map_or(Level::Error, |rule| rule.level))
        {
            let text = &cx.tree.document(file).text;
            let others: Vec<_> = text[list.clone()].split(',').map(str::trim).filter(|other| other != rule).collect();
            let change = if others.is_empty() {
                Change::replace(file, with_its_space(text, comment), "")
            } else {
                Change::replace(file, list.clone(), others.join(", "))
            };
            out.push(finding(format!("`{rule}` finds nothing here to suppress")).fix(Some(Fix::new(
                Safety::Safe,
                "remove the suppression",
                vec![change],
            ))));
        }
    }
}

/// The comment with the blanks before it, and with its line if it has that to itself.
fn with_its_space(text: &str, comment: &Span) -> Span {
    let (start, next) = (text[..comment.start].trim_end_matches([' ', '\t']).len(), text::next_line(text, comment.end));
    let is_alone = start == text::line_start(text, start) && text[comment.end..next].trim().is_empty();
    start..if is_alone { next } else { comment.end }
}
