//! One pass over one version of the files: the setup, the project, and its findings.
//!
//! Every command goes through this, and so do the base of a change and each round of fixes.

use std::sync::Arc;

use anyhow::Result;

use crate::files::{Kind, Tree};
use crate::hosts;
use crate::paths;
use crate::project::Project;
use crate::rules::{self, Finding};
use crate::setup::{Flags, Setup};

pub struct Pass<'t> {
    pub tree: &'t Arc<Tree>,
    pub setup: Arc<Setup>,
    pub project: Project<'t>,
}

impl<'t> Pass<'t> {
    /// The whole repository, under the config that it has.
    pub fn new(tree: &'t Arc<Tree>, flags: &Flags) -> Result<Self> {
        let pass = Self::under(tree, Arc::new(Setup::load(tree, flags)?));
        pass.setup.ensure_sets_are_whole(&pass.project)?;
        Ok(pass)
    }

    /// The same under a given setup, such as today's for the base of a change.
    pub fn under(tree: &'t Arc<Tree>, setup: Arc<Setup>) -> Self {
        let project = Project::load(tree, &setup.request);
        Self {
            tree,
            setup,
            project,
        }
    }

    /// Only what this machine's hosts would list if they were started in the working folder.
    pub fn at_cwd(tree: &'t Arc<Tree>, flags: &Flags) -> Result<Self> {
        let setup = Arc::new(Setup::load(tree, flags)?);
        let hosts = if flags.hosts.is_empty() {
            hosts::detect::on_machine(tree)
        } else {
            flags.hosts.clone()
        };
        let project = Project::at_cwd(tree, hosts, &setup.request);
        Ok(Self {
            tree,
            setup,
            project,
        })
    }

    /// The findings that concern the chosen paths, with their fixes.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = rules::check(&self.project, &self.setup.policy);
        findings.retain(|finding| self.concerns(finding));
        findings
    }

    pub fn findings_without_fixes(&self) -> Vec<Finding> {
        let mut findings = self.all_findings();
        findings.retain(|finding| self.concerns(finding));
        findings
    }

    /// The findings at any path, for callers that want no fix.
    pub fn all_findings(&self) -> Vec<Finding> {
        rules::without_fixes(&self.project, &self.setup.policy)
    }

    fn concerns(&self, finding: &Finding) -> bool {
        finding
            .files()
            .chain(&finding.source)
            .any(|file| self.covers(file))
            || finding
                .overflow
                .is_some_and(|overflow| self.covers_view(overflow.view))
    }

    /// The distinct real skill files under the chosen paths.
    pub fn skill_count(&self) -> usize {
        self.project
            .skills
            .iter()
            .filter(|skill| skill.file.kind == Kind::File && self.covers(&skill.file.path))
            .count()
    }

    /// Whether the view at this position lists a skill under the chosen paths.
    pub fn covers_view(&self, view: usize) -> bool {
        let entries = &self.project.views[view].listing.entries;
        self.setup.flags.paths.is_empty()
            || entries
                .iter()
                .filter_map(|entry| entry.file())
                .any(|file| self.covers(file))
    }

    /// Whether a real file lies under one of the chosen paths, itself or by a link.
    pub fn covers(&self, file: &str) -> bool {
        if self.setup.flags.paths.is_empty() || self.is_chosen(file) {
            return true;
        }
        let Some(skill) = self.project.skill_at(file) else {
            return false;
        };
        self.project
            .appearances(skill)
            .any(|appearance| appearance.is_installed() && self.is_chosen(&appearance.entry.path))
    }

    fn is_chosen(&self, path: &str) -> bool {
        self.setup
            .flags
            .paths
            .iter()
            .any(|chosen| paths::within(path, chosen).is_some())
    }
}
