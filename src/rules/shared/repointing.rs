//! The fix that makes paths lead elsewhere.

use super::{Fix, Safety};
use crate::change::Change;
use crate::project::Text;
use crate::skill::references::Reference;

/// Puts each path in the place of its reference. The model then reads or runs another file, so this
/// is never safe.
pub fn all(text: Text, rights: &[(&Reference, String)]) -> Option<Fix> {
    let needs_no_quotes = |path: &str| {
        path.chars()
            .all(|sign| sign.is_alphanumeric() || "/._-${}".contains(sign))
    };
    let mut changes = Vec::new();
    for (reference, right) in rights {
        if !needs_no_quotes(right) {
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
