//! Settling fixes in memory, and then printing them as a patch or writing them.

mod draft;
pub mod file;
pub mod lock;
pub mod patch;
pub mod write;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
pub use draft::Round;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::baseline::Baseline;
use crate::edit::Change;
use crate::files::{Drafts, Overlay, Tree};
use crate::hosts::{Entry, Reason, State};
use crate::project::Project;
use crate::rules::{self, Finding, Safety, Severity};
use crate::setup::{Flags, Setup};

/// Each round takes every fix that overlaps no other. Real repositories settle in three or four.
const MAX_ROUNDS: usize = 30;

pub struct Fixer<'a, 't> {
    pub project: &'a Project<'t>,
    pub flags: &'a Flags,
    pub baseline: Option<&'a Baseline>,
    /// The least safe kind of fix to take.
    pub safety: Safety,
    /// The files that will be written, if they are not the ones that were checked.
    pub work_tree: Option<&'a Tree<'a>>,
}

#[derive(Default)]
pub struct Plan {
    pub drafts: Drafts,
    pub applied: Vec<Applied>,
    /// Fixes that would have done harm.
    pub held_back: Vec<Applied>,
    /// Files that a fix wanted, but that may not be written.
    pub read_only: BTreeSet<String>,
    /// Files that a fix wanted, but that are not as they were staged.
    pub unstaged: BTreeSet<String>,
    harms: FxHashSet<Harm>,
}

#[derive(Clone)]
pub struct Applied {
    pub rule: String,
    pub path: String,
    pub title: String,
}

/// What no fix may bring about. Each path is the one that the file had before any fix.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Harm {
    Error {
        rule: String,
        path: String,
    },
    Overflow {
        listing: String,
    },
    /// A safe fix has made a host leave out one skill for the sake of the one at `path`, or of the budget.
    Crowding {
        path: Option<String>,
    },
}

/// A rule and a path.
type FixId = (String, String);

impl Harm {
    fn path(&self) -> Option<&String> {
        match self {
            Self::Error { path, .. } => Some(path),
            Self::Overflow { .. } => None,
            Self::Crowding { path } => path.as_ref(),
        }
    }
}

impl Fixer<'_, '_> {
    /// `findings` are the ones to fix, and `others` those that the base already had.
    pub fn plan<'t>(&self, findings: &[Finding<'t>], others: &[Finding<'t>]) -> Result<Plan> {
        let before = match self.is_narrowed() {
            true => self.all_harms(&Drafts::new())?,
            false => errors(findings.iter().chain(others), &Drafts::new()),
        };
        let (mut barred, mut held_back) = (FxHashSet::default(), Vec::new());
        loop {
            let plan = self.settle(findings, &|fix| barred.contains(fix))?;
            let brought: Vec<_> = plan.harms.difference(&before).collect();
            if brought.is_empty() {
                return Ok(Plan { held_back, ..plan });
            }
            let paths: FxHashSet<_> = brought.iter().filter_map(|harm| harm.path()).collect();
            let mut culprits: Vec<_> = plan
                .applied
                .iter()
                .filter(|fix| paths.contains(&fix.path))
                .collect();
            // Harm elsewhere, as in the budget, is traced by leaving out one rule's fixes at a time.
            for rule in plan
                .applied
                .iter()
                .map(|fix| &fix.rule)
                .collect::<BTreeSet<_>>()
            {
                if !culprits.is_empty() {
                    break;
                }
                let without =
                    self.settle(findings, &|fix| barred.contains(fix) || fix.0 == *rule)?;
                if without.harms.difference(&before).count() < brought.len() {
                    culprits.extend(plan.applied.iter().filter(|fix| fix.rule == *rule));
                }
            }
            for fix in if culprits.is_empty() {
                plan.applied.iter().collect()
            } else {
                culprits
            } {
                held_back.extend(
                    barred
                        .insert((fix.rule.clone(), fix.path.clone()))
                        .then(|| fix.clone()),
                );
            }
        }
    }

    fn settle(&self, findings: &[Finding], is_barred: &dyn Fn(&FixId) -> bool) -> Result<Plan> {
        let mut plan = Plan::default();
        let mut next = self.round(self.project, findings, is_barred, &mut plan);
        for _ in 0..MAX_ROUNDS {
            let Some(drafts) = next else { break };
            plan.drafts = drafts.clone();
            let overlay = Overlay {
                base: self.project.tree,
                drafts: &drafts,
            };
            let tree = Tree::new(self.project.tree.environment, &overlay);
            let setup = Setup::load(&tree, self.flags)?;
            let project = Project::load(&tree, &setup.request);
            let mut findings = setup.check(&project);
            plan.harms = self.harms(&project, &findings, &drafts);
            if let Some(baseline) = self.baseline {
                findings = baseline.split(&project, findings).0;
            }
            next = self.round(&project, &findings, is_barred, &mut plan);
        }
        if self.is_narrowed() && !plan.drafts.is_empty() {
            plan.harms = self.all_harms(&plan.drafts)?;
        }
        Ok(plan)
    }

    fn is_narrowed(&self) -> bool {
        [&self.flags.select, &self.flags.ignore, &self.flags.paths]
            .iter()
            .any(|names| !names.is_empty())
    }

    /// What a run without `--select`, `--ignore` or paths would see.
    fn all_harms(&self, drafts: &Drafts) -> Result<FxHashSet<Harm>> {
        let overlay = Overlay {
            base: self.project.tree,
            drafts,
        };
        let tree = Tree::new(self.project.tree.environment, &overlay);
        let flags = Flags {
            select: Vec::new(),
            ignore: Vec::new(),
            paths: Vec::new(),
            ..self.flags.clone()
        };
        let setup = Setup::load(&tree, &flags)?;
        let project = Project::load(&tree, &setup.request);
        Ok(self.harms(&project, &rules::findings(&project, &setup.policy), drafts))
    }

    fn harms<'t>(
        &self,
        project: &Project,
        findings: &[Finding<'t>],
        drafts: &Drafts,
    ) -> FxHashSet<Harm> {
        let mut harms = errors(findings, drafts);
        if self.safety == Safety::Unsafe {
            return harms;
        }
        for view in &project.views {
            for entry in &view.listing.entries {
                let path = match entry.reason {
                    Some(Reason::Shadowed(winner)) => Some(original_path(&winner.path, drafts)),
                    _ if entry.state == State::Omitted => None,
                    _ => continue,
                };
                if !view.target.is_collection() && self.was_listed(entry, view.listing.host.id) {
                    harms.insert(Harm::Crowding { path });
                }
            }
        }
        harms
    }

    /// Whether every listing of the host that had this entry before the fixes showed it.
    fn was_listed(&self, entry: &Entry, host: &str) -> bool {
        let Some(skill) = entry.file.and_then(|file| self.project.skill_at(file)) else {
            return false;
        };
        let appearances = self.project.appearances(skill).filter(|appearance| {
            appearance.listing.host.id == host && appearance.entry.path == entry.path
        });
        appearances
            .map(|appearance| appearance.entry.is_listed())
            .reduce(|a, b| a && b)
            .unwrap_or(false)
    }

    /// The drafts after one more round, if any fix is left to take.
    fn round(
        &self,
        project: &Project,
        findings: &[Finding],
        is_barred: &dyn Fn(&FixId) -> bool,
        plan: &mut Plan,
    ) -> Option<Drafts> {
        let mut round = Round::default();
        for goes_last in [false, true] {
            let offers = findings.par_iter().filter_map(|finding| {
                let fix = finding
                    .fix
                    .as_ref()
                    .filter(|fix| fix.safety <= self.safety && fix.goes_last == goes_last)?;
                Some((finding, fix, fix.changes(project)))
            });
            for (finding, fix, changes) in offers.collect::<Vec<_>>() {
                let id = (
                    finding.rule.to_string(),
                    original_path(&finding.file.path, &plan.drafts),
                );
                if !is_barred(&id)
                    && self.may_write(&changes, plan)
                    && round.offer(project.tree, changes)
                {
                    plan.applied.push(Applied {
                        rule: id.0,
                        path: id.1,
                        title: fix.title.clone(),
                    });
                }
            }
            if !round.is_empty() {
                return Some(round.apply(project.tree, plan.drafts.clone()));
            }
        }
        None
    }

    /// Notes in the plan which file stands in the way.
    fn may_write(&self, changes: &[Change], plan: &mut Plan) -> bool {
        if let Some(locked) = changes
            .iter()
            .map(Change::path)
            .find(|path| file::is_read_only(path))
        {
            plan.read_only.insert(locked.to_owned());
            return false;
        }
        let differs = |change: &&Change| {
            !plan.drafts.contains_key(change.path()) && self.differs_on_disk(change)
        };
        if let Some(unstaged) = changes.iter().find(differs) {
            plan.unstaged.insert(unstaged.path().to_owned());
            return false;
        }
        true
    }

    fn differs_on_disk(&self, change: &Change) -> bool {
        let Some(disk) = self.work_tree else {
            return false;
        };
        match change {
            Change::Create { path, .. } => Path::new(path).symlink_metadata().is_ok(),
            Change::MakeExecutable { path } if disk.source.is_executable(path) => true,
            _ => disk.text(change.path()) != self.project.tree.text(change.path()),
        }
    }
}

fn errors<'a, 't: 'a>(
    findings: impl IntoIterator<Item = &'a Finding<'t>>,
    drafts: &Drafts,
) -> FxHashSet<Harm> {
    let mut harms = FxHashSet::default();
    for finding in findings
        .into_iter()
        .filter(|finding| finding.was_raised_as(Severity::Error))
    {
        if finding.overflow.is_some() {
            harms.insert(Harm::Overflow {
                listing: finding.key.clone(),
            });
            continue;
        }
        for file in [finding.file].iter().chain(&finding.copies) {
            harms.insert(Harm::Error {
                rule: finding.rule.to_string(),
                path: original_path(&file.path, drafts),
            });
        }
    }
    harms
}

fn original_path(path: &str, drafts: &Drafts) -> String {
    drafts
        .get(path)
        .and_then(|draft| draft.origin.as_deref())
        .unwrap_or(path)
        .to_owned()
}
