//! `# skillfit: ignore[rule] reason` in frontmatter, and `<!-- skillfit: ignore[rule] reason -->` in the body.

use rustc_hash::FxHashSet;

use super::Finding;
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

/// Drops the suppressed findings, and returns the suppressions that had none to drop.
pub(super) fn apply<'t>(
    mut suppressions: Vec<Suppression<'t>>,
    findings: &mut Vec<Finding<'t>>,
) -> Vec<Suppression<'t>> {
    let wanted: FxHashSet<_> =
        suppressions.iter().map(|suppression| (&*suppression.file.path, suppression.rule)).collect();
    let mut used = FxHashSet::default();
    findings.retain(|finding| {
        let Some((path, rule)) = wanted.get(&(&*finding.file.path, &*finding.rule)) else { return true };
        used.insert((path.to_string(), rule.to_string()));
        false
    });
    suppressions
        .retain(|suppression| !used.contains(&(suppression.file.path.to_string(), suppression.rule.to_owned())));
    suppressions
}
