//! Applies fixes in memory, round after round until none is left, and holds back any that does
//! harm.

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::harm::{self, Harm, Harms};
use super::original_path;
use crate::baseline::{Baseline, Blamed};
use crate::change::{Change, Round};
use crate::files::{Drafts, Overlay, Tree};
use crate::pass::Pass;
use crate::project::Project;
use crate::rules::{Finding, Safety};

/// Each round takes every fix that overlaps no other. Real repositories settle in three or four.
const MAX_ROUNDS: usize = 30;

pub struct Fixer<'a> {
    /// The files before any fix.
    pub pass: &'a Pass<'a>,
    pub baseline: Option<&'a Baseline>,
    /// The least safe kind of fix to take.
    pub safety: Safety,
    /// The files that will be written, if they are not the ones that were checked.
    pub work_tree: Option<&'a Tree>,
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
    /// What is wrong once the drafts are written, whether or not it was before.
    harms: Harms,
}

#[derive(Clone)]
pub struct Applied {
    pub rule: String,
    pub path: String,
    pub title: String,
}

/// The fixes that may not be taken: those of a rule in one file, or all of a rule's.
#[derive(Clone, Default)]
struct Barred {
    in_file: FxHashSet<(String, String)>,
    everywhere: Option<String>,
}

impl Barred {
    fn has(&self, fix: &Applied) -> bool {
        self.everywhere.as_ref() == Some(&fix.rule)
            || self.in_file.contains(&(fix.rule.clone(), fix.path.clone()))
    }

    /// False if it was barred already.
    fn add(&mut self, fix: &Applied) -> bool {
        self.in_file.insert((fix.rule.clone(), fix.path.clone()))
    }
}

impl Fixer<'_> {
    /// Fixes the new findings. While the result has a new harm, it bars the cause and starts over.
    pub fn plan(&self, findings: &Blamed) -> Result<Plan> {
        let old_harms = if self.pass.setup.flags.is_narrowed() {
            self.harms_at_any_path(&Drafts::new())?
        } else {
            harm::errors(findings.new.iter().chain(&findings.old), &Drafts::new())
        };
        let mut barred = Barred::default();
        let mut held_back = Vec::new();
        loop {
            let plan = self.settle(&findings.new, &barred)?;
            if plan.harms.is_subset(&old_harms) {
                return Ok(Plan { held_back, ..plan });
            }
            for fix in self.culprits(&plan, &old_harms, &findings.new, &barred)? {
                if barred.add(&fix) {
                    held_back.push(fix);
                }
            }
        }
    }

    /// The fixes that brought the plan's new harms; all of its fixes if that cannot be told.
    fn culprits(
        &self,
        plan: &Plan,
        old_harms: &Harms,
        findings: &[Finding],
        barred: &Barred,
    ) -> Result<Vec<Applied>> {
        let new_harms = plan.harms.difference(old_harms);
        let paths: FxHashSet<_> = new_harms.clone().filter_map(Harm::path).collect();
        let in_harmed_files: Vec<_> = plan
            .applied
            .iter()
            .filter(|fix| paths.contains(&fix.path))
            .cloned()
            .collect();
        if !in_harmed_files.is_empty() {
            return Ok(in_harmed_files);
        }
        // Harm elsewhere, as in the budget, is traced by leaving out one rule's fixes at a time.
        let rules: BTreeSet<_> = plan.applied.iter().map(|fix| &fix.rule).collect();
        for rule in rules {
            let without_rule = Barred {
                everywhere: Some(rule.clone()),
                ..barred.clone()
            };
            let harms_left = self.settle(findings, &without_rule)?.harms;
            if harms_left.difference(old_harms).count() < new_harms.clone().count() {
                return Ok(plan
                    .applied
                    .iter()
                    .filter(|fix| fix.rule == *rule)
                    .cloned()
                    .collect());
            }
        }
        Ok(plan.applied.clone())
    }

    /// Takes a round of fixes and checks the result, until a round finds nothing to take.
    fn settle(&self, findings: &[Finding], barred: &Barred) -> Result<Plan> {
        let flags = &self.pass.setup.flags;
        let mut plan = Plan::default();
        let mut has_changed = self.take_round(&self.pass.project, findings, barred, &mut plan);
        let mut rounds = 1;
        while has_changed {
            let tree = Overlay::tree(self.pass.tree, &plan.drafts);
            let pass = Pass::new(&tree, flags)?;
            let findings = pass.findings();
            plan.harms = self.harms(&pass.project, &findings, &plan.drafts);
            let findings = Blamed::against(self.baseline, &pass.project, findings).new;
            has_changed =
                rounds < MAX_ROUNDS && self.take_round(&pass.project, &findings, barred, &mut plan);
            rounds += 1;
            tree.ensure_consistent()?;
        }
        if flags.is_narrowed() && !plan.drafts.is_empty() {
            plan.harms = self.harms_at_any_path(&plan.drafts)?;
        }
        Ok(plan)
    }

    /// What a run without `--select`, `--ignore` or paths would see.
    fn harms_at_any_path(&self, drafts: &Drafts) -> Result<Harms> {
        let tree = Overlay::tree(self.pass.tree, drafts);
        let pass = Pass::new(&tree, &self.pass.setup.flags.widened())?;
        Ok(self.harms(&pass.project, &pass.all_findings(), drafts))
    }

    fn harms(&self, after: &Project, findings: &[Finding], drafts: &Drafts) -> Harms {
        let mut harms = harm::errors(findings, drafts);
        if self.safety == Safety::Safe {
            harms.extend(harm::lost_skills(&self.pass.project, after, drafts));
        }
        harms
    }

    /// Adds one round to the plan. False if no fix was left to take.
    fn take_round(
        &self,
        project: &Project,
        findings: &[Finding],
        barred: &Barred,
        plan: &mut Plan,
    ) -> bool {
        for goes_last in [false, true] {
            let mut round = Round::new(project.tree);
            for (fix, changes) in self.offers(project, findings, goes_last, &plan.drafts) {
                if !barred.has(&fix) && self.may_write(&changes, plan) && round.offer(changes) {
                    plan.applied.push(fix);
                }
            }
            if !round.is_empty() {
                round.apply(&mut plan.drafts);
                return true;
            }
        }
        false
    }

    fn offers(
        &self,
        project: &Project,
        findings: &[Finding],
        goes_last: bool,
        drafts: &Drafts,
    ) -> Vec<(Applied, Vec<Change>)> {
        let offer = |finding: &Finding| {
            let fix = finding.fix.as_ref()?;
            if fix.safety > self.safety || fix.goes_last != goes_last {
                return None;
            }
            let applied = Applied {
                rule: finding.rule.to_string(),
                path: original_path(&finding.file, drafts),
                title: fix.title.clone(),
            };
            Some((applied, fix.changes(project)))
        };
        findings.par_iter().filter_map(offer).collect()
    }

    /// If not, it notes in the plan which file stands in the way.
    fn may_write(&self, changes: &[Change], plan: &mut Plan) -> bool {
        let source = &self.pass.tree.source;
        if let Some(locked) = changes
            .iter()
            .find(|change| source.is_read_only(change.path()))
        {
            plan.read_only.insert(locked.path().to_owned());
            return false;
        }
        let mut undrafted = changes
            .iter()
            .filter(|change| !plan.drafts.contains_key(change.path()));
        if let Some(unstaged) = undrafted.find(|change| self.differs_in_work_tree(change)) {
            plan.unstaged.insert(unstaged.path().to_owned());
            return false;
        }
        true
    }

    fn differs_in_work_tree(&self, change: &Change) -> bool {
        let Some(work_tree) = self.work_tree else {
            return false;
        };
        let digest_in = |tree: &Tree| Some(tree.summary(tree.file(change.path())?).digest);
        match change {
            Change::Create { path, .. } => {
                work_tree.source.locate(path).is_some()
                    || work_tree.source.link_target(path).is_some()
            }
            Change::MakeExecutable { path } if work_tree.source.is_executable(path) => true,
            _ => digest_in(work_tree) != digest_in(self.pass.tree),
        }
    }
}
