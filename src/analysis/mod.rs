//! The results of a run. They own all that they say, so reports need no file and no project.

mod edits;
mod finding;
mod ledger;
mod locate;
mod plan;
mod shares;
mod story;

use std::cmp::Reverse;

use anyhow::Result;

pub use edits::{Edit, WholeLines, edits_of};
pub use finding::{Excerpt, Finding, Location, Subject};
pub use ledger::{Ledger, Page, Row};
pub use plan::Plan;
pub use shares::{Share, Shares};
pub use story::{Question, Standing, Story};

use crate::baseline::{Baseline, Blamed, FormerListing, Silenced};
use crate::fix::Applied;
use crate::hosts::HostRef;
use crate::pass::Pass;
use crate::project::View;
use crate::rules::{Safety, Severity};

/// What `check` has found.
pub struct Analysis {
    /// By path and place. Against a base, only the new ones.
    pub findings: Vec<Finding>,
    /// Those that the base had too.
    pub old: Vec<Finding>,
    /// The number of skills under the chosen paths.
    pub skills: usize,
    /// What there is to say of the run itself.
    pub notices: Vec<String>,
    /// Whether reports for people print the notes, and do not only count them.
    pub(crate) shows_notes: bool,
    pub(crate) hosts: ChosenHosts,
    /// Whether the person's own skills were read.
    pub(crate) is_personal: bool,
    /// If the chosen paths hold just one skill: its name, and its state on each host.
    pub(crate) spotlight: Option<(String, Vec<Standing>)>,
    /// The working folder's come first.
    pub(crate) views: Vec<View>,
    /// Against a base, what each of the views was there.
    pub(crate) former_views: Option<Vec<Option<FormerListing>>>,
    pub(crate) silenced: Vec<Silenced>,
    pub(crate) fixed: Vec<Applied>,
    pub(crate) held_back: Vec<Applied>,
    pub(crate) patch: String,
    /// The config's path.
    pub(crate) config: String,
}

pub struct ChosenHosts {
    pub all: Vec<HostRef>,
    /// Neither the flags nor the config named any.
    pub were_detected: bool,
    /// None of them is one that the repository only ships skills to.
    pub are_all_in_use: bool,
}

/// Whether each finding comes with the edits of its fix, which takes time to work out.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Edits {
    Included,
    #[default]
    LeftOut,
}

impl ChosenHosts {
    fn of(pass: &Pass) -> Self {
        Self {
            all: pass.project.hosts.clone(),
            are_all_in_use: pass
                .project
                .hosts
                .iter()
                .all(|host| pass.project.is_started(*host)),
            were_detected: pass.setup.request.hosts.is_empty(),
        }
    }
}

impl Analysis {
    /// What one pass says by itself. The engine adds what the base and the fixer say.
    pub(crate) fn new(
        pass: Pass,
        blamed: Blamed,
        baseline: Option<&Baseline>,
        edits: Edits,
    ) -> Result<Self> {
        let project = &pass.project;
        let mut findings = locate::all(project, blamed.new);
        let mut old = locate::all(project, blamed.old);
        finding::give_fingerprints(findings.iter_mut().chain(&mut old));
        if edits == Edits::Included {
            edits::attach(project, [&mut findings, &mut old]);
        }
        let former_views = baseline.map(|baseline| {
            (0..project.views.len())
                .map(|view| baseline.former_listing(project, view))
                .collect()
        });
        pass.tree.ensure_consistent()?;
        Ok(Self {
            findings,
            old,
            skills: pass.skill_count(),
            shows_notes: pass.setup.flags.asks_for_notes(),
            hosts: ChosenHosts::of(&pass),
            is_personal: pass.tree.environment.is_personal(),
            spotlight: story::of_only_skill(&pass),
            former_views,
            config: project.relative(&pass.setup.policy.config_path).to_owned(),
            notices: pass.project.notices,
            views: pass.project.views,
            silenced: Vec::new(),
            fixed: Vec::new(),
            held_back: Vec::new(),
            patch: String::new(),
        })
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    pub(crate) fn has_base(&self) -> bool {
        self.former_views.is_some()
    }

    pub(crate) fn fixable(&self, safety: Safety) -> usize {
        self.findings
            .iter()
            .filter_map(|finding| finding.fix.as_ref())
            .filter(|fix| fix.safety == safety)
            .count()
    }

    /// The findings that reports for people print.
    pub(crate) fn shown(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| self.shows_notes || finding.severity > Severity::Note)
    }

    /// The same, for formats that must stop somewhere. Among equals, a whole listing's come first.
    pub(crate) fn worst_first(&self) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.shown().collect();

        findings
            .sort_by_key(|finding| (Reverse(finding.severity), finding.subject == Subject::File));
        findings
    }
}
