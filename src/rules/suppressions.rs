//! `# skillfit: ignore[rule] reason` in frontmatter, and `<!-- skillfit: ignore[rule] reason -->` in the body.

use rustc_hash::FxHashMap;

use super::Finding;
use crate::project::{Origin, Project, Skill};
use crate::skill::{Document, MARK, prose};
use crate::syntax::yaml::Style;
use crate::text::{Span, span_in};
use crate::workspace::Node;

/// One rule's name in one comment. It holds for the whole file.
pub(super) struct Suppression<'t> {
    pub file: &'t Node,
    pub rule: &'t str,
    /// What stands between the brackets, and the whole comment.
    pub list: Span,
    pub comment: Span,
}

pub(super) fn find<'t>(file: &'t Node, document: &'t Document) -> Vec<Suppression<'t>> {
    let text = &document.text;
    let in_comment = |at: usize| {
        let (before, after) = (prose::line_before(text, at).trim_end(), prose::line_after(text, at));
        let (list, _) = after[MARK.len()..].trim_start().strip_prefix("ignore[")?.split_once(']')?;
        let start = span_in(text, before).end;
        let comment = if at < document.frontmatter().body_start {
            let is_text = |field: &crate::skill::Field| {
                document.value(field.name(text)).is_some_and(|value| {
                    value.style != Style::Plain && !value.is_collection() && value.span.contains(&at)
                })
            };
            let fields = &document.frontmatter().fields;
            before.strip_suffix('#').filter(|_| {
                !fields[..fields.partition_point(|field| field.key.start < at)].last().is_some_and(is_text)
            })?;
            start - 1..at + after.len()
        } else {
            before
                .strip_suffix("<!--")
                .filter(|before| before.matches('`').count() % 2 == 0 && document.outline().fence_at(at).is_none())?;
            start - "<!--".len()..at + text[at..text.floor_char_boundary(at + 2000)].find("-->")? + "-->".len()
        };
        Some(list.split(',').map(str::trim).map(move |rule| Suppression {
            file,
            rule,
            list: span_in(text, list),
            comment: comment.clone(),
        }))
    };
    document.marks().iter().copied().filter_map(in_comment).flatten().collect()
}

/// Drops the suppressed findings, and returns the suppressions that had none to drop. Copies share theirs.
pub(super) fn apply<'t>(
    project: &Project<'t>,
    mut suppressions: Vec<Suppression<'t>>,
    findings: &mut Vec<Finding<'t>>,
) -> Vec<Suppression<'t>> {
    let owner = |file: &'t Node| match project.skill_at(file) {
        Some(Skill { origin: Origin::Generated(Some(source)), .. }) => &*source.path,
        Some(skill) if !matches!(skill.origin, Origin::Source) => &*project.skills[skill.first_copy].file.path,
        _ => &*file.path,
    };
    let mut is_used: FxHashMap<_, _> = suppressions
        .iter()
        .map(|suppression| ((owner(suppression.file), suppression.rule.to_owned()), false))
        .collect();
    if !suppressions.is_empty() {
        findings.retain(|finding| {
            is_used.get_mut(&(owner(finding.file), finding.rule.to_string())).map(|is_used| *is_used = true).is_none()
        });
    }
    suppressions.retain(|suppression| !is_used[&(owner(suppression.file), suppression.rule.to_owned())]);
    suppressions
}
