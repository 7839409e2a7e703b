//! What several rules need to know of a skill. Each fact is worked out once, by whichever rule asks
//! first.

mod exposure;
mod faults;

use std::sync::OnceLock;

pub use exposure::{MAX_KIN, opt_outs};
pub use faults::{HostFault, appearances_that_matter};

use crate::hosts::HostRef;
use crate::project::{Project, Skill};
use crate::skill::side_effects::{self, Lexicon, Verdict, Vocabulary};

/// What the config adds to the facts.
pub trait Preferences: Sync {
    /// The repository's own commands and phrases, for a path from the root.
    fn vocabulary(&self, path: &str) -> &Vocabulary;

    /// Whether a file's opt-out or suppression counts. `--base` also checks as if a new one were
    /// not there.
    fn heeds(&self, file: &str, silencer: &str) -> bool;
}

pub struct Facts<'p> {
    project: &'p Project<'p>,
    preferences: &'p dyn Preferences,
    /// By the skill's position.
    known: Vec<Known>,
}

#[derive(Default)]
struct Known {
    exposure: OnceLock<Box<[HostRef]>>,
    faults: OnceLock<Box<[HostFault]>>,
    side_effect: OnceLock<Option<Box<Verdict>>>,
}

impl<'p> Facts<'p> {
    pub fn new(project: &'p Project<'p>, preferences: &'p dyn Preferences) -> Self {
        Self {
            project,
            preferences,
            known: project.skills.iter().map(|_| Known::default()).collect(),
        }
    }

    /// The hosts whose model may start the skill, unless its author decided that it should.
    pub fn exposure(&self, skill: &Skill) -> &[HostRef] {
        self.known[skill.position]
            .exposure
            .get_or_init(|| exposure::of(self.project, self.preferences, skill).into())
    }

    /// Those of them on which it is installed as the files lie.
    pub fn exposure_where_installed(&self, skill: &Skill) -> Vec<HostRef> {
        let exposure = self.exposure(skill);
        self.project.hosts_where(skill, |appearance| {
            appearance.is_installed() && exposure.contains(&appearance.host)
        })
    }

    /// Each host that fails on the frontmatter, or reads less from it than is written there.
    pub fn frontmatter_faults(&self, skill: &Skill) -> &[HostFault] {
        self.known[skill.position]
            .faults
            .get_or_init(|| faults::of(self.project, skill).into())
    }

    /// What the skill does to the world outside, if anything.
    pub fn side_effect(&self, skill: &Skill) -> Option<&Verdict> {
        self.known[skill.position]
            .side_effect
            .get_or_init(|| self.judge(skill).map(Box::new))
            .as_deref()
    }

    pub fn lexicon(&self, skill: &Skill) -> &'p Lexicon {
        self.preferences.vocabulary(skill.path).lexicon()
    }

    /// The summary's evidence holds only where the repository adds nothing to the lexicon.
    fn judge(&self, skill: &Skill) -> Option<Verdict> {
        let vocabulary = self.preferences.vocabulary(skill.path);
        if vocabulary.is_empty() {
            return side_effects::classify(&skill.summary.evidence);
        }
        let document = self.project.open(skill)?;
        side_effects::classify(&side_effects::evidence(&document, vocabulary.lexicon()))
    }
}
