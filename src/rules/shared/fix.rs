//! What a rule offers to mend a finding.

use serde::Serialize;

use crate::change::Change;
use crate::edit::{Edit, twins};
use crate::project::Project;

/// A safe fix keeps what the author meant. A rule claims that, and the gate holds it to the claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    Safe,
    Unsafe,
}

#[derive(Clone)]
pub struct Fix {
    pub safety: Safety,
    pub title: String,
    /// It settles what other fixes leave, so it waits for them.
    pub(crate) goes_last: bool,
    /// It is not repeated in the files that are the same as the one that it changes.
    is_for_one_copy: bool,
    /// The frontmatter keys that it is meant to set or remove. All others must keep their meaning.
    pub(in crate::rules) sets: Vec<String>,
    /// Its own, and those that it has taken in from the findings of copies.
    edits: Vec<Edit>,
    /// The state of the workspace for which it holds.
    pub(crate) generation: u64,
}

impl Safety {
    pub(crate) fn when(is_safe: bool) -> Self {
        if is_safe { Self::Safe } else { Self::Unsafe }
    }

    /// Those that apply such a fix.
    pub(crate) fn flags(self) -> &'static str {
        match self {
            Self::Safe => "--fix",
            Self::Unsafe => "--fix --unsafe-fixes",
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Unsafe => "unsafe",
        }
    }
}

impl Fix {
    pub(in crate::rules) fn new(
        safety: Safety,
        title: impl Into<String>,
        changes: Vec<Change>,
    ) -> Self {
        Self::planned(safety, title, Edit::Ready(changes))
    }

    pub(in crate::rules) fn planned(safety: Safety, title: impl Into<String>, edit: Edit) -> Self {
        Self::of_several(safety, title, vec![edit])
    }

    pub(in crate::rules) fn of_several(
        safety: Safety,
        title: impl Into<String>,
        edits: Vec<Edit>,
    ) -> Self {
        Self {
            safety,
            title: title.into(),
            goes_last: false,
            is_for_one_copy: false,
            sets: Vec::new(),
            edits,
            generation: 0,
        }
    }

    pub(in crate::rules) fn setting(mut self, key: &str) -> Self {
        self.sets.push(key.to_owned());
        self
    }

    pub(in crate::rules) fn last(self) -> Self {
        Self {
            goes_last: true,
            ..self
        }
    }

    pub(in crate::rules) fn for_one_copy(self) -> Self {
        Self {
            is_for_one_copy: true,
            ..self
        }
    }

    /// By path, and with identical copies kept identical. None at all if one of the files may not
    /// be edited.
    pub(crate) fn changes(&self, project: &Project) -> Vec<Change> {
        let changes: Vec<_> = self
            .edits
            .iter()
            .flat_map(|edit| edit.changes(project))
            .collect();
        if !changes.iter().all(|change| project.allows(change)) {
            return Vec::new();
        }
        if self.is_for_one_copy {
            return changes;
        }
        twins::mirrored(project, changes)
    }

    /// Whether it is known already to touch a file that may not be edited.
    pub(in crate::rules) fn is_barred(&self, project: &Project) -> bool {
        self.edits.iter().any(|edit| match edit {
            Edit::Ready(changes) => changes
                .iter()
                .any(|change| !project.allows(change) || could_show_credential(project, change)),
            Edit::InCopies { .. } | Edit::Rename { .. } => false,
        })
    }

    /// Takes in the fix of another copy.
    pub(in crate::rules) fn absorb(&mut self, other: Self) {
        self.safety = self.safety.max(other.safety);
        for key in other.sets {
            if !self.sets.contains(&key) {
                self.sets.push(key);
            }
        }
        for edit in other.edits {
            if !edit.is_shared_with(&self.edits[0]) {
                self.edits.push(edit);
            }
        }
    }
}

/// A patch has the lines around a change too.
fn could_show_credential(project: &Project, change: &Change) -> bool {
    let file = project.file_at(change.path());
    file.is_some_and(|file| project.tree.summary(file).holds_credential())
}
