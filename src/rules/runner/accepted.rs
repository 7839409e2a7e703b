//! Dropping the findings that the config lists under `[[accepted]]`.

use rustc_hash::FxHashMap;

use super::{Policy, Run};
use crate::config::Accepted;
use crate::project::Project;
use crate::rules::Finding;
use crate::rules::shared::Unused;

/// Drops those findings, and returns the entries that no finding answers to.
pub(super) fn apply(
    project: &Project,
    policy: &Policy,
    findings: &mut Vec<Finding>,
) -> Vec<Unused> {
    if policy.accepted.is_empty() {
        return Vec::new();
    }
    // By rule, path and subject: the most that a listing may overflow, and whether it was needed.
    let mut entries = FxHashMap::default();
    for entry in &policy.accepted {
        let (most, _) = entries.entry(identity(entry)).or_insert((0, false));
        *most = entry.overflow.unwrap_or(usize::MAX).max(*most);
    }
    findings.retain(|finding| {
        let mut is_accepted = false;
        for path in paths_of(project, finding) {
            let identity = [&*finding.rule, path, &finding.key].map(str::to_owned);
            if let Some((most, is_used)) = entries.get_mut(&identity) {
                *is_used = true;
                is_accepted |= finding
                    .overflow
                    .is_none_or(|overflow| overflow.amount <= *most);
            }
        }
        !is_accepted
    });
    if policy.run != Run::Plain {
        return Vec::new();
    }
    let mut unused = Vec::new();
    for entry in &policy.accepted {
        if let (_, false) = entries[&identity(entry)] {
            unused.push(Unused::Entry {
                rule: entry.rule.clone(),
                path: entry.path.clone(),
            });
        }
    }
    unused
}

fn identity(entry: &Accepted) -> [String; 3] {
    [entry.rule.get_ref(), &entry.path, &entry.subject].map(String::clone)
}

/// Any of them may stand in an entry.
fn paths_of<'f>(project: &Project, finding: &'f Finding) -> Vec<&'f str> {
    if finding.overflow.is_some() {
        return vec![""];
    }
    finding.files().map(|file| project.relative(file)).collect()
}
