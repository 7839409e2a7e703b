//! What several rules need to know of a skill. Each fact is worked out once, by whichever rule asks
//! first.

mod exposure;
mod faults;
mod hazards;
mod meant;
mod resolver;
pub mod rivals;
mod wrappers;

use std::sync::{Arc, OnceLock};

pub use exposure::{MAX_KIN, opt_outs};
pub use faults::{HostFault, appearances_that_matter};
use hazards::HazardousFile;
use meant::FileNames;
pub use meant::{Likeness, Meant};
pub use resolver::{Lead, Resolver};
pub use wrappers::wraps;

use crate::files::Node;
use crate::hosts::HostRef;
use crate::paths;
use crate::project::{Project, Skill};
use crate::skill::Document;
use crate::skill::hazards::Hazard;
use crate::skill::references::{self, Reference};
use crate::skill::side_effects::{Judge, Lexicon, Verdict, Vocabulary};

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
    hazardous: Vec<HazardousFile<'p>>,
    file_names: FileNames,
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
            hazardous: hazards::of(project),
            file_names: FileNames::default(),
        }
    }

    /// Each file that has a hazard, with its text.
    pub fn hazardous_files(&self) -> impl Iterator<Item = (&'p Node, Arc<Document>, &[Hazard])> {
        self.hazardous
            .iter()
            .filter_map(|HazardousFile { file, hazards }| {
                let document = self.project.tree.open(file)?;
                // It may have changed since it was searched.
                let is_same = hazards
                    .iter()
                    .all(|hazard| document.text.get(hazard.span.clone()).is_some());
                is_same.then_some((*file, document, &**hazards))
            })
    }

    /// The file that `reference` was probably meant to name. It leads to `missing`.
    pub fn meant(
        &self,
        resolver: &Resolver<'p>,
        reference: &Reference,
        missing: &str,
    ) -> Option<Meant<'p>> {
        meant::find(
            self.project.tree,
            &self.file_names,
            resolver,
            &reference.path,
            missing,
        )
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

    fn judge(&self, skill: &Skill) -> Option<Verdict> {
        let vocabulary = self.preferences.vocabulary(skill.path);
        // The summary's quick look did not know what the repository adds to the lexicon.
        if skill.summary.may_act == Some(false) && vocabulary.is_empty() {
            return None;
        }
        let document = self.project.open(skill)?;
        if skill.summary.may_act != Some(true) {
            return self.side_effect_with(skill, &document);
        }
        self.close_look(skill, &document, &skill.summary.references)
    }

    /// What the skill would do if `text` were its file's.
    pub fn side_effect_with(&self, skill: &Skill, text: &Document) -> Option<Verdict> {
        let references = references::find(text);
        if !Judge::new(self.lexicon(skill)).may_act(text, &references) {
            return None;
        }
        self.close_look(skill, text, &references)
    }

    fn close_look(
        &self,
        skill: &Skill,
        text: &Document,
        references: &[Reference],
    ) -> Option<Verdict> {
        let open_page = |page: &str| self.open_page(skill, page);
        Judge::new(self.lexicon(skill)).verdict(text, references, &open_page)
    }

    fn open_page(&self, skill: &Skill, page: &str) -> Option<Arc<Document>> {
        self.project
            .tree
            .open_at(&paths::join(skill.folder()?, page))
    }
}
