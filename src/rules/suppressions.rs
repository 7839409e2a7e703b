//! `# skillfit: ignore[rule] reason` in frontmatter, and `<!-- skillfit: ignore[rule] reason -->` in the body.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::Finding;
use crate::files::Node;
use crate::hosts::codex::{SIDECAR, Sidecar};
use crate::project::{Origin, Project, Skill};
use crate::skill::markdown::Markdown;
use crate::skill::{Document, Field, GUARD_KEY, MARK, prose};
use crate::syntax::yaml::{Data, Style, Value};
use crate::text::{Span, span_in};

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
    let markdown = LazyCell::new(|| Markdown::of(document));
    let in_comment = |at: usize| {
        let (before, after) = (
            prose::line_before(text, at).trim_end(),
            prose::line_after(text, at),
        );
        let (list, _) = after[MARK.len()..]
            .trim_start()
            .strip_prefix("ignore[")?
            .split_once(']')?;
        let start = span_in(text, before).end;
        let comment = if at < document.frontmatter().body_start {
            let is_text = |field: &Field| {
                document
                    .value(field.name(text))
                    .is_some_and(|value| is_in_text(value, at))
            };
            let fields = &document.frontmatter().fields;
            before.strip_suffix('#').filter(|_| {
                !fields[..fields.partition_point(|field| field.key.start < at)]
                    .last()
                    .is_some_and(is_text)
            })?;
            start - 1..at + after.len()
        } else {
            before
                .strip_suffix("<!--")
                .filter(|_| !markdown.is_in_code(at))?;
            start - "<!--".len()
                ..at + text[at..text.floor_char_boundary(at + 2000)].find("-->")? + "-->".len()
        };
        Some(list.split(',').map(str::trim).map(move |rule| Suppression {
            file,
            rule,
            list: span_in(text, list),
            comment: comment.clone(),
        }))
    };
    document
        .marks()
        .iter()
        .copied()
        .filter_map(in_comment)
        .flatten()
        .collect()
}

/// Whether `offset` lies in a quoted value or a block of text, at any depth.
fn is_in_text(value: &Value, offset: usize) -> bool {
    match &value.data {
        Data::List(items) => items.iter().any(|item| is_in_text(item, offset)),
        Data::Map(entries) => entries.iter().any(|(_, value)| is_in_text(value, offset)),
        _ => value.style != Style::Plain && value.span.contains(&offset),
    }
}

/// What in a file keeps findings away: the rules that it suppresses, and the keys by which it opts out of a guard.
pub fn silencers(project: &Project, file: &Node) -> Vec<String> {
    let document = project.tree.document(file);
    let mut silencers: Vec<_> = find(file, document)
        .iter()
        .map(|comment| comment.rule.to_owned())
        .collect();
    if document.flag(GUARD_KEY) == Some(false) {
        silencers.push(GUARD_KEY.to_owned());
    }
    if project.skill_at(file).is_some() && Sidecar::invites_model(project.tree, file) {
        silencers.push(SIDECAR.to_owned());
    }
    silencers
}

/// Drops the suppressed findings, and returns the suppressions that had none to drop. Copies share theirs.
pub(super) fn apply<'t>(
    project: &Project<'t>,
    mut suppressions: Vec<Suppression<'t>>,
    findings: &mut Vec<Finding<'t>>,
) -> Vec<Suppression<'t>> {
    let owner = |file: &'t Node| match project.skill_at(file) {
        Some(Skill {
            origin: Origin::Generated(Some(source)),
            ..
        }) => &*source.path,
        Some(skill) if !matches!(skill.origin, Origin::Source) => {
            &*project.skills[skill.first_copy].file.path
        }
        _ => &*file.path,
    };
    let mut is_used: FxHashMap<_, _> = suppressions
        .iter()
        .map(|suppression| {
            (
                (owner(suppression.file), suppression.rule.to_owned()),
                false,
            )
        })
        .collect();
    if !suppressions.is_empty() {
        findings.retain(|finding| {
            is_used
                .get_mut(&(owner(finding.file), finding.rule.to_string()))
                .map(|is_used| *is_used = true)
                .is_none()
        });
    }
    suppressions
        .retain(|suppression| !is_used[&(owner(suppression.file), suppression.rule.to_owned())]);
    suppressions
}
