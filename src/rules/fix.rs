//! What a rule offers to mend a finding.

use std::sync::Arc;

use serde::Serialize;

use crate::edit::{Change, twins};
use crate::project::Project;

/// A safe fix keeps what the author meant. A rule claims that, and the gate holds it to the claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    Safe,
    Unsafe,
}

/// Cloning is cheap, so all copies of a skill can share one fix.
#[derive(Clone)]
pub struct Fix {
    pub safety: Safety,
    pub title: String,
    /// It settles what other fixes leave, so it waits for them.
    pub goes_last: bool,
    /// The frontmatter keys that it is meant to set or remove. All others must keep their meaning.
    pub(super) sets: Vec<String>,
    parts: Vec<Part>,
}

#[derive(Clone)]
enum Part {
    Ready(Vec<Change>),
    /// Most reports need only a fix's title, so costly changes are worked out when asked for.
    Deferred(Arc<Builder>),
}

type Builder = dyn Fn(&Project) -> Vec<Change> + Send + Sync;

impl Safety {
    pub fn when(is_safe: bool) -> Self {
        if is_safe { Self::Safe } else { Self::Unsafe }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Unsafe => "unsafe",
        }
    }
}

impl Fix {
    pub fn new(safety: Safety, title: impl Into<String>, changes: Vec<Change>) -> Self {
        Self::of(safety, title.into(), Part::Ready(changes))
    }

    pub fn deferred(
        safety: Safety,
        title: impl Into<String>,
        build: impl Fn(&Project) -> Vec<Change> + Send + Sync + 'static,
    ) -> Self {
        Self::of(safety, title.into(), Part::Deferred(Arc::new(build)))
    }

    fn of(safety: Safety, title: String, part: Part) -> Self {
        Self {
            safety,
            title,
            goes_last: false,
            sets: Vec::new(),
            parts: vec![part],
        }
    }

    pub(super) fn setting(mut self, key: &str) -> Self {
        self.sets.push(key.to_owned());
        self
    }

    pub(super) fn last(self) -> Self {
        Self {
            goes_last: true,
            ..self
        }
    }

    /// By path, and with identical copies kept identical. None at all if one of the files may not be edited.
    pub fn changes(&self, project: &Project) -> Vec<Change> {
        let mut changes = Vec::new();
        for part in &self.parts {
            match part {
                Part::Ready(ready) => changes.extend_from_slice(ready),
                Part::Deferred(build) => changes.extend(build(project)),
            }
        }
        if !changes.iter().all(|change| change.is_allowed(project)) {
            return Vec::new();
        }
        twins::mirrored(project, changes)
    }

    /// Whether it is known already to touch a file that may not be edited.
    pub(super) fn is_barred(&self, project: &Project) -> bool {
        self.parts.iter().any(|part| match part {
            Part::Ready(changes) => !changes.iter().all(|change| change.is_allowed(project)),
            Part::Deferred(_) => false,
        })
    }

    /// Takes in the fix of another copy.
    pub(super) fn absorb(&mut self, other: Self) {
        self.safety = self.safety.max(other.safety);
        for key in other.sets {
            if !self.sets.contains(&key) {
                self.sets.push(key);
            }
        }
        for part in other.parts {
            let is_shared = matches!((&part, &self.parts[0]), (Part::Deferred(a), Part::Deferred(b)) if Arc::ptr_eq(a, b));
            if !is_shared {
                self.parts.push(part);
            }
        }
    }
}
