//! The fix that makes paths lead elsewhere.

use super::{Fix, Safety};
use crate::change::Change;
use crate::files::Node;
use crate::paths;
use crate::project::{Project, Skill, Text};
use crate::skill::references::Reference;

/// Puts each path in the place of its reference. The model then reads or runs another file, so this
/// is never safe.
pub fn all(project: &Project, text: Text, rights: &[(&Reference, String)]) -> Option<Fix> {
    let needs_no_quotes = |path: &str| {
        path.chars()
            .all(|sign| sign.is_alphanumeric() || "/._-${}".contains(sign))
    };
    let mut changes = Vec::new();
    for (reference, right) in rights {
        let has_inner_quote = reference
            .variable
            .as_ref()
            .is_some_and(|variable| variable.ends_with('"'));
        if !needs_no_quotes(right)
            || has_inner_quote
            || !holds_for_twins(project, text.skill, right)
        {
            return None;
        }
        changes.push(Change::replace(
            &text.file.path,
            reference.span.clone(),
            right,
        ));
    }
    (!changes.is_empty()).then(|| Fix::new(Safety::Unsafe, "correct the path", changes))
}

/// The fix is made in identical copies too. Where they lie otherwise, only a path within the skill's
/// folder is right in all.
fn holds_for_twins(project: &Project, skill: &Skill, right: &str) -> bool {
    let lies_alike = |twin: &&Node| {
        let is_published = project
            .skill_at(&twin.path)
            .is_some_and(|twin| project.is_published(twin));
        twin.path.matches('/').count() == skill.file.path.matches('/').count()
            && is_published == project.is_published(skill)
    };
    let stays_inside = !right.starts_with("..")
        && skill
            .folder()
            .is_some_and(|own| project.tree.get(&paths::join(own, right)).is_some());
    stays_inside || project.twins(skill.file).iter().all(lies_alike)
}
