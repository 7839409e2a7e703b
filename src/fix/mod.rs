//! Settling fixes in memory, and then printing them as a patch or writing them.

mod draft;
pub mod patch;
pub mod write;

use std::collections::BTreeSet;

use anyhow::Result;
pub use draft::Round;
use rustc_hash::FxHashSet;

use crate::baseline::Baseline;
use crate::project::Project;
use crate::rules::{Finding, Safety, Severity};
use crate::setup::{Flags, Setup};
use crate::workspace::{Drafts, Overlay, Tree};

/// Each round takes every fix that overlaps no other. Real repositories settle in three or four.
const MAX_ROUNDS: usize = 30;

pub struct Fixer<'a> {
    pub tree: &'a Tree<'a>,
    pub flags: &'a Flags,
    pub baseline: Option<&'a Baseline>,
    /// The least safe kind of fix to take.
    pub safety: Safety,
}

#[derive(Default)]
pub struct Plan {
    pub drafts: Drafts,
    pub applied: Vec<Applied>,
    /// Fixes that would have brought a new error.
    pub held_back: Vec<Applied>,
    /// Files that a fix wanted, but that may not be written.
    pub read_only: BTreeSet<String>,
    /// The errors that remain, by `cause`.
    errors: FxHashSet<Cause>,
}

#[derive(Clone)]
pub struct Applied {
    pub rule: String,
    pub path: String,
    pub title: String,
}

/// A rule and a file; for a budget, the rule and its listing.
type Cause = (String, String);

fn errors<'a>(findings: impl IntoIterator<Item = &'a Finding<'a>>, drafts: &Drafts) -> FxHashSet<Cause> {
    let mut causes = FxHashSet::default();
    for finding in findings.into_iter().filter(|finding| finding.severity == Severity::Error) {
        for file in [finding.file].iter().chain(&finding.copies) {
            let original = drafts.get(&*file.path).and_then(|draft| draft.origin.as_deref()).unwrap_or(&file.path);
            causes.insert((
                finding.rule.to_string(),
                if finding.overflow.is_some() { finding.key.clone() } else { original.to_owned() },
            ));
        }
    }
    causes
}

impl Fixer<'_> {
    /// `findings` are the ones to fix, and `others` those that the base already had.
    pub fn plan<'t>(&self, findings: &[Finding<'t>], others: &[Finding<'t>]) -> Result<Plan> {
        let before = if self.is_narrowed() {
            self.all_errors(&Drafts::new())?
        } else {
            errors(findings.iter().chain(others), &Drafts::new())
        };
        let (mut barred, mut held_back) = (FxHashSet::<Cause>::default(), Vec::new());
        loop {
            let plan = self.settle(findings, &|cause| barred.contains(cause))?;
            let brought: Vec<_> = plan.errors.difference(&before).collect();
            if brought.is_empty() {
                return Ok(Plan { held_back, ..plan });
            }
            let paths: FxHashSet<_> = brought.iter().map(|(_, path)| path).collect();
            let mut culprits: Vec<_> = plan.applied.iter().filter(|fix| paths.contains(&fix.path)).collect();
            // An error elsewhere, as in the budget, is traced by leaving out one rule's fixes at a time.
            for rule in plan.applied.iter().map(|fix| &fix.rule).collect::<BTreeSet<_>>() {
                if culprits.is_empty()
                    && self
                        .settle(findings, &|cause| barred.contains(cause) || cause.0 == *rule)?
                        .errors
                        .difference(&before)
                        .count()
                        < brought.len()
                {
                    culprits.extend(plan.applied.iter().filter(|fix| fix.rule == *rule));
                }
            }
            for fix in if culprits.is_empty() { plan.applied.iter().collect() } else { culprits } {
                held_back.extend(barred.insert((fix.rule.clone(), fix.path.clone())).then(|| fix.clone()));
            }
        }
    }

    fn settle(&self, findings: &[Finding], is_barred: &dyn Fn(&Cause) -> bool) -> Result<Plan> {
        let mut plan = Plan::default();
        let mut next = self.round(self.tree, findings, is_barred, &mut plan);
        for _ in 0..MAX_ROUNDS {
            let Some(drafts) = next else { break };
            plan.drafts = drafts.clone();
            let overlay = Overlay { base: self.tree, drafts: &drafts };
            let tree = Tree::new(self.tree.place, &overlay);
            let setup = Setup::load(&tree, self.flags)?;
            let project = Project::load(&tree, &setup.request);
            let mut findings = setup.check(&project);
            plan.errors = errors(&findings, &drafts);
            if let Some(baseline) = self.baseline {
                findings = baseline.split(&project, findings).0;
            }
            next = self.round(&tree, &findings, is_barred, &mut plan);
        }
        if self.is_narrowed() && !plan.drafts.is_empty() {
            plan.errors = self.all_errors(&plan.drafts)?;
        }
        Ok(plan)
    }

    fn is_narrowed(&self) -> bool {
        [&self.flags.select, &self.flags.ignore, &self.flags.paths].iter().any(|names| !names.is_empty())
    }

    /// The errors that a run without `--select`, `--ignore` or paths would report.
    fn all_errors(&self, drafts: &Drafts) -> Result<FxHashSet<Cause>> {
        let overlay = Overlay { base: self.tree, drafts };
        let tree = Tree::new(self.tree.place, &overlay);
        let setup = Setup::load(
            &tree,
            &Flags { select: Vec::new(), ignore: Vec::new(), paths: Vec::new(), ..self.flags.clone() },
        )?;
        Ok(errors(&setup.check(&Project::load(&tree, &setup.request)), drafts))
    }

    /// The drafts after one more round, if any fix is left to take.
    fn round(
        &self,
        tree: &Tree,
        findings: &[Finding],
        is_barred: &dyn Fn(&Cause) -> bool,
        plan: &mut Plan,
    ) -> Option<Drafts> {
        use rayon::prelude::*;

        let mut round = Round::default();
        for goes_last in [false, true] {
            let fixes = findings.par_iter().filter_map(|finding| {
                Some((
                    finding,
                    finding.fix.as_ref().filter(|fix| fix.safety <= self.safety && fix.goes_last == goes_last)?,
                ))
            });
            for (finding, fix, changes) in fixes.map(|(finding, fix)| (finding, fix, fix.changes())).collect::<Vec<_>>()
            {
                let path = plan
                    .drafts
                    .get(&*finding.file.path)
                    .and_then(|draft| draft.origin.clone())
                    .unwrap_or_else(|| finding.file.path.to_string());
                let cause = (finding.rule.to_string(), path);
                if is_barred(&cause) || !changes.iter().all(|change| is_in_repository(tree, change.path())) {
                    continue;
                }
                if let Some(locked) = changes.iter().map(|change| change.path()).find(|path| write::is_read_only(path))
                {
                    plan.read_only.insert(locked.to_owned());
                } else if round.offer(tree, changes) {
                    plan.applied.push(Applied { rule: cause.0, path: cause.1, title: fix.title.clone() });
                }
            }
            if !round.is_empty() {
                return Some(round.apply(tree, plan.drafts.clone()));
            }
        }
        None
    }
}

fn is_in_repository(tree: &Tree, path: &str) -> bool {
    crate::paths::within(path, &tree.place.root)
        .is_some_and(|inside| !inside.split('/').any(|part| part.eq_ignore_ascii_case(".git") || part == ".."))
}
