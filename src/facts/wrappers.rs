//! Skills and commands that only send the model on to another.

use crate::project::{Project, Skill};

/// A longer body has something of its own to say.
const LONGEST_WRAPPER_LINES: usize = 40;

/// Whether `outer` is a short text that names `inner`, as a command does that starts a skill.
pub fn wraps(project: &Project, outer: &Skill, inner: &Skill) -> bool {
    if outer.summary.body.lines > LONGEST_WRAPPER_LINES {
        return false;
    }
    let Some(document) = project.open(outer) else {
        return false;
    };
    let mut lines = document.body().lines();
    lines.any(|line| line.contains(inner.name) && line.to_ascii_lowercase().contains("skill"))
}
