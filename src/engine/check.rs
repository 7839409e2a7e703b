//! A whole check: which files, against which base, and with which fixes.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::Workspace;
use crate::analysis::{Analysis, Edits};
use crate::baseline::{self, Baseline, Blamed, Silenced};
use crate::files::{Access, Overlay, Repository, Revision, Snapshot, Tree, Version};
use crate::fix::{self, Applied, Fixer, Plan};
use crate::pass::Pass;
use crate::rules::{Finding, Safety};

#[derive(Default)]
pub struct CheckOptions {
    pub version: Version,
    /// Only what is new since the merge base with this revision counts.
    pub base: Option<String>,
    pub access: Access,
    pub fixing: Option<Fixing>,
    pub edits: Edits,
}

#[derive(Clone, Copy)]
pub struct Fixing {
    /// The least safe kind of fix to take.
    pub safety: Safety,
    pub wants_patch: bool,
    /// The caller means to write the plan to the work tree.
    pub will_write: bool,
}

pub struct Checked {
    /// Of the files as they are.
    pub analysis: Analysis,
    pub plan: Plan,
    /// Of the files as the plan leaves them, if there is something to write.
    pub once_written: Option<Analysis>,
}

/// What the base revision says of today's findings.
#[derive(Default)]
struct Comparison {
    baseline: Option<Baseline>,
    silenced: Vec<Silenced>,
    notices: Vec<String>,
}

impl CheckOptions {
    /// The commit that is checked, or on which the checked files build.
    pub fn head(&self) -> &str {
        match &self.version {
            Version::Commit(commit) => commit,
            Version::Index | Version::WorkTree => "HEAD",
        }
    }
}

impl Workspace {
    /// Writes nothing.
    pub(crate) fn check_with(&self, options: &CheckOptions) -> Result<Checked> {
        let tree = self.tree_to_check(options)?;
        // Git lists the base while today's files are being checked.
        let (checked, snapshot) = std::thread::scope(|scope| {
            let git = options
                .base
                .as_ref()
                .map(|base| scope.spawn(|| self.base_snapshot(options, base)));
            let checked = Pass::new(&tree, &self.flags).map(|pass| (pass.findings(), pass));
            (
                checked,
                git.map(|git| git.join().expect("git is run without panics")),
            )
        });
        let (mut findings, pass) = checked?;
        let comparison = match snapshot {
            Some(snapshot) => compare(&pass, &mut findings, Arc::new(snapshot?))?,
            None => Comparison::default(),
        };
        let baseline = comparison.baseline.as_ref();
        let findings = Blamed::against(baseline, &pass.project, findings);
        let plan = self.plan_fixes(options, &pass, baseline, &findings)?;

        let mut analysis = Analysis::new(pass, findings, baseline, options.edits)?;
        self.complete(&mut analysis, options, &comparison, &plan);
        let mut once_written = None;
        if options.fixing.is_some_and(|fixing| fixing.will_write) && !plan.drafts.is_empty() {
            let mut fixed =
                self.analyse(&Overlay::tree(&tree, &plan.drafts), baseline, options.edits)?;
            self.complete(&mut fixed, options, &comparison, &plan);
            fixed.fixed = self.with_relative_paths(&plan.applied);
            once_written = Some(fixed);
        }
        Ok(Checked {
            analysis,
            plan,
            once_written,
        })
    }

    fn analyse(
        &self,
        tree: &Arc<Tree>,
        baseline: Option<&Baseline>,
        edits: Edits,
    ) -> Result<Analysis> {
        let pass = Pass::new(tree, &self.flags)?;
        pass.project
            .remember(baseline.map_or(&[], |baseline| &baseline.departed));
        let findings = Blamed::against(baseline, &pass.project, pass.findings());
        Analysis::new(pass, findings, baseline, edits)
    }

    fn plan_fixes(
        &self,
        options: &CheckOptions,
        pass: &Pass,
        baseline: Option<&Baseline>,
        findings: &Blamed,
    ) -> Result<Plan> {
        let Some(fixing) = options.fixing else {
            return Ok(Plan::default());
        };
        let writes_other_files = fixing.will_write && matches!(options.version, Version::Index);
        let work_tree = writes_other_files.then_some(&*self.saved);
        Fixer {
            pass,
            baseline,
            safety: fixing.safety,
            work_tree,
        }
        .plan(findings)
    }

    /// Adds what the base and the fixer have to say.
    fn complete(
        &self,
        analysis: &mut Analysis,
        options: &CheckOptions,
        comparison: &Comparison,
        plan: &Plan,
    ) {
        analysis.silenced.clone_from(&comparison.silenced);
        analysis.notices.extend_from_slice(&comparison.notices);
        analysis.held_back = self.with_relative_paths(&plan.held_back);
        if options.fixing.is_some_and(|fixing| fixing.wants_patch) {
            analysis.patch = fix::patch::render(self.environment(), &plan.drafts);
        }
        for finding in analysis.findings.iter_mut().chain(&mut analysis.old) {
            if let Some(fix) = &mut finding.fix {
                fix.generation = self.generation;
            }
        }
    }

    fn with_relative_paths(&self, fixes: &[Applied]) -> Vec<Applied> {
        fixes
            .iter()
            .map(|fix| Applied {
                path: self.environment().relative(&fix.path).to_owned(),
                ..fix.clone()
            })
            .collect()
    }

    pub(super) fn tree_to_check(&self, options: &CheckOptions) -> Result<Arc<Tree>> {
        let snapshot = match &options.version {
            Version::WorkTree => return Ok(self.tree()),
            Version::Index => Snapshot::of_index(&self.repository(options)?)?,
            Version::Commit(commit) => {
                Snapshot::of_commit(&self.repository(options)?, commit, &Version::WorkTree)?
            }
        };
        Ok(Revision::tree(Arc::new(snapshot), &self.saved))
    }

    fn base_snapshot(&self, options: &CheckOptions, base: &str) -> Result<Snapshot> {
        let repository = self.repository(options)?;
        match repository.merge_base(base, options.head())? {
            Some(commit) => Snapshot::of_commit(&repository, &commit, &options.version),
            None => Ok(Snapshot::empty(&repository)),
        }
    }

    fn repository(&self, options: &CheckOptions) -> Result<Repository> {
        let root = &self.environment().root;
        if !self.environment().has_git {
            let flag = if matches!(options.version, Version::Index) {
                "--staged"
            } else {
                "--base"
            };
            bail!("{flag} needs a git repository, and {root} is not in one");
        }
        Repository::open(root, options.access.clone())
    }
}

/// The same pass on the base commit, under today's config. If the base had a skill that is now
/// gone, today's `findings` are made anew with that in mind.
fn compare(now: &Pass, findings: &mut Vec<Finding>, snapshot: Arc<Snapshot>) -> Result<Comparison> {
    let tree = Revision::tree(Arc::clone(&snapshot), now.tree);
    let base = Pass::under(&tree, Arc::clone(&now.setup));
    let baseline = Baseline::new(&base.project, &base.all_findings(), &now.project);
    if !baseline.departed.is_empty() {
        now.project.remember(&baseline.departed);
        *findings = now.findings();
    }
    let silenced = baseline::silenced(&base, now, &baseline, findings)?;
    tree.ensure_consistent()?;
    let notices = snapshot
        .lacking_submodules()
        .iter()
        .map(|path| lacking_submodule(path))
        .collect();
    Ok(Comparison {
        baseline: Some(baseline),
        silenced,
        notices,
    })
}

fn lacking_submodule(path: &str) -> String {
    format!(
        "The submodule {path} lacks the commit that the base has, \
     so all findings in it count as new."
    )
}
