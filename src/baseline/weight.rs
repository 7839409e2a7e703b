//! How bad a finding is in one file, in every way that a change can make worse.

use rustc_hash::FxHashSet;

use crate::hosts::HostRef;
use crate::project::Project;
use crate::rules::{Harm, Occurrence, Severity};

#[derive(Clone)]
pub(super) struct Weight {
    severity: Severity,
    hosts: Vec<HostRef>,
    /// The number of paths by which those hosts reach the file.
    places: usize,
    harm: Harm,
}

impl Weight {
    pub fn of(project: &Project, occurrence: &Occurrence) -> Self {
        Self {
            severity: occurrence.severity,
            hosts: occurrence.hosts.clone(),
            places: places(project, occurrence),
            harm: occurrence.harm.clone(),
        }
    }

    /// How `old` was milder, if it was.
    pub fn worse_than(&self, old: &Self) -> Option<String> {
        if let Some(host) = self.hosts.iter().find(|host| !old.hosts.contains(host)) {
            return Some(format!("not on {}", host.name));
        }
        if self
            .harm
            .effects
            .iter()
            .any(|effect| !old.harm.effects.contains(effect))
        {
            return Some("with a lesser effect".to_owned());
        }
        if self.severity > old.severity {
            return Some(format!("only as a {}", old.severity.as_str()));
        }
        if self.places > old.places || self.harm.repeats > old.harm.repeats {
            return Some("in fewer places".to_owned());
        }
        let (now, before) = self.harm.size.zip(old.harm.size)?;
        is_clearly_more(now.excess(), before.excess(), now.limit)
            .then(|| "it was clearly smaller".to_owned())
    }
}

fn places(project: &Project, occurrence: &Occurrence) -> usize {
    let Some(skill) = project.skill_at(&occurrence.file) else {
        return 0;
    };
    let paths: FxHashSet<_> = project
        .appearances(skill)
        .filter(|appearance| {
            appearance.is_installed() && occurrence.hosts.contains(&appearance.host)
        })
        .map(|appearance| &appearance.entry.path)
        .collect();
    paths.len()
}

/// Something that was past its limit already may grow by a tenth of that limit in one change.
pub(super) fn is_clearly_more(now: usize, before: usize, limit: usize) -> bool {
    now > before + limit / 10
}
