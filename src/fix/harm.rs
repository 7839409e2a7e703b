//! What no fix may bring about. Each path here is the one that the file had before any fix.

use rustc_hash::FxHashSet;

use super::original_path;
use crate::files::Drafts;
use crate::hosts::{Entry, HostRef, State};
use crate::project::Project;
use crate::rules::{Finding, Severity};

pub(super) type Harms = FxHashSet<Harm>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Harm {
    Error {
        rule: String,
        path: String,
    },
    Overflow {
        listing: String,
    },
    /// A host now leaves out a skill for the sake of the one at this path.
    Shadowing {
        path: String,
    },
    /// A host now leaves out a skill for lack of room.
    Crowding,
}

impl Harm {
    /// The file whose fixes are to blame, where that is known.
    pub fn path(&self) -> Option<&String> {
        match self {
            Self::Error { path, .. } | Self::Shadowing { path } => Some(path),
            Self::Overflow { .. } | Self::Crowding => None,
        }
    }
}

pub(super) fn errors<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    drafts: &Drafts,
) -> Harms {
    let mut harms = Harms::default();
    for finding in findings {
        if !finding.was_raised_as(Severity::Error) {
            continue;
        }
        if finding.overflow.is_some() {
            harms.insert(Harm::Overflow {
                listing: finding.key.clone(),
            });
            continue;
        }
        for file in finding.files() {
            harms.insert(Harm::Error {
                rule: finding.rule.to_string(),
                path: original_path(file, drafts),
            });
        }
    }
    harms
}

/// The skills that a host listed `before` the fixes, and leaves out `after` them.
pub(super) fn lost_skills(before: &Project, after: &Project, drafts: &Drafts) -> Harms {
    let mut harms = Harms::default();
    for view in after
        .views
        .iter()
        .filter(|view| !view.target.is_collection())
    {
        for entry in &view.listing.entries {
            let harm = match entry.shadowed_by() {
                Some(winner) => Harm::Shadowing {
                    path: original_path(winner, drafts),
                },
                None if entry.state == State::Omitted => Harm::Crowding,
                None => continue,
            };
            if was_listed(before, entry, view.listing.host) {
                harms.insert(harm);
            }
        }
    }
    harms
}

/// Whether the host had this entry, and showed it in every listing that had it.
fn was_listed(before: &Project, entry: &Entry, host: HostRef) -> bool {
    let Some(skill) = entry.file().and_then(|file| before.skill_at(file)) else {
        return false;
    };
    let mut same = before
        .appearances(skill)
        .filter(|old| old.host == host && old.entry.path == entry.path)
        .peekable();
    same.peek().is_some() && same.all(|old| old.entry.is_listed())
}
