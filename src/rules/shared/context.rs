//! What a rule is given. It dereferences to the project, so `cx.skills` and `cx.appearances(skill)`
//! work directly.

use std::ops::Deref;

use crate::config::Word;
use crate::facts::Facts;
use crate::hosts::HostRef;
use crate::paths::RealPath;
use crate::project::{Project, Skill};
use crate::rules::runner::{ConfiguredRule, Policy};
use crate::skill::suppressions::Suppression;

pub struct Context<'p> {
    pub project: &'p Project<'p>,
    pub facts: &'p Facts<'p>,
    pub policy: &'p Policy,
    /// The one that is being run.
    pub rule: &'p ConfiguredRule,
    pub fixes: Fixes,
}

/// Whether anyone will look at the fixes. If not, a rule should not plan a costly one.
#[derive(Clone, Copy, PartialEq)]
pub enum Fixes {
    Wanted,
    Unwanted,
}

/// Something that is there to keep a finding away, though there is none.
pub enum Unused {
    Comment(UnusedSuppression),
    /// Under `[[accepted]]`.
    Entry {
        rule: Word,
        path: String,
    },
}

pub struct UnusedSuppression {
    pub file: RealPath,
    pub suppression: Suppression,
}

impl<'p> Deref for Context<'p> {
    type Target = Project<'p>;

    fn deref(&self) -> &Project<'p> {
        self.project
    }
}

impl<'p> Context<'p> {
    /// The rule's own options, as the config sets them for a path from the root.
    pub fn options<T: 'static>(&self, path: &str) -> &'p T {
        self.policy.options(self.rule, path)
    }

    /// The hosts that offer the skill to their model along with its description.
    pub fn hosts_describing(&self, skill: &Skill) -> Vec<HostRef> {
        self.hosts_where(skill, |appearance| {
            appearance.listing.shows_descriptions && appearance.entry.is_open_to_model()
        })
    }
}
