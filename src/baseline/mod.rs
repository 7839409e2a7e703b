//! What the base revision already had, so that a change is blamed only for what it brings.

mod listings;
mod moves;
mod silenced;

use std::sync::Arc;

use listings::{ListingId, Verdict};
pub use listings::{OldEntry, OldListing, weight};
use moves::Moves;
use rustc_hash::{FxHashMap, FxHashSet};
pub use silenced::{Silenced, Silencer, silenced};

use crate::files::Node;
use crate::hosts::Host;
use crate::project::Project;
use crate::rules::{Finding, Harm, Occurrence, Severity};
use crate::skill::Document;

pub struct Baseline {
    findings: FxHashMap<FindingId, Vec<Weight>>,
    moves: Moves,
    listings: FxHashMap<ListingId, OldListing>,
    /// The text of each skill and settings file, by path.
    documents: FxHashMap<String, Arc<Document>>,
}

/// Rule, key and path.
type FindingId = (String, String, String);

/// How bad a finding is in one file, in every way that can get worse.
#[derive(Clone)]
struct Weight {
    severity: Severity,
    hosts: Vec<&'static Host>,
    /// The number of paths by which those hosts reach the file; none for a skill that is installed nowhere.
    places: usize,
    harm: Harm,
}

impl Baseline {
    pub fn new(base: &Project, old_findings: &[Finding], now: &Project) -> Self {
        let mut findings = FxHashMap::<_, Vec<_>>::default();
        for finding in old_findings {
            for occurrence in &finding.occurrences {
                let id = (
                    finding.rule.to_string(),
                    finding.key.clone(),
                    occurrence.file.path.to_string(),
                );
                findings
                    .entry(id)
                    .or_default()
                    .push(Weight::of(base, occurrence));
            }
        }
        let settings = base
            .views
            .iter()
            .flat_map(|view| view.listing.settings_files.iter().copied());
        let files = base.skills.iter().map(|skill| skill.file).chain(settings);
        Self {
            findings,
            moves: Moves::between(base, old_findings, now),
            listings: listings::of(base, old_findings),
            documents: files
                .map(|file| (file.path.to_string(), Arc::clone(base.tree.document(file))))
                .collect(),
        }
    }

    /// Splits findings into the new and the old. A new overflow moves to the file that caused it.
    pub fn split<'t>(
        &self,
        project: &Project<'t>,
        findings: Vec<Finding<'t>>,
    ) -> (Vec<Finding<'t>>, Vec<Finding<'t>>) {
        let (mut new, mut old) = (Vec::new(), Vec::new());
        let mut unmatched = self.findings.clone();
        for mut finding in findings {
            let verdict = match finding.overflow {
                Some(overflow) => self.judge_overflow(project, overflow, &mut finding),
                None => self.judge(project, &mut finding, &mut unmatched),
            };
            match verdict {
                Verdict::New => new.push(finding),
                Verdict::Old => old.push(finding),
            }
        }
        (new, old)
    }

    /// A finding is old if each of its files had it already, and no milder. An old one excuses only one of today's.
    fn judge(
        &self,
        project: &Project,
        finding: &mut Finding,
        unmatched: &mut FxHashMap<FindingId, Vec<Weight>>,
    ) -> Verdict {
        let mut verdict = Verdict::Old;
        let mut what_is_worse = None;
        for occurrence in &finding.occurrences {
            let id = |path| (finding.rule.to_string(), finding.key.clone(), path);
            let former_path = self.moves.former_path(project, occurrence.file);
            let Some(before) = former_path.and_then(|path| unmatched.get_mut(&id(path))) else {
                verdict = Verdict::New;
                continue;
            };
            let now = Weight::of(project, occurrence);
            match before.iter().position(|old| now.worse_than(old).is_none()) {
                Some(at) => _ = before.swap_remove(at),
                None => {
                    verdict = Verdict::New;
                    what_is_worse = what_is_worse.or_else(|| now.worse_than(before.first()?));
                }
            }
        }
        finding
            .details
            .extend(what_is_worse.map(|how| format!("The base had this too, but {how}.")));
        verdict
    }

    fn is_changed(&self, project: &Project, file: &Node) -> bool {
        let now = project.tree.document(file);
        self.documents
            .get(&*file.path)
            .is_none_or(|before| !Arc::ptr_eq(before, now) && before.text != now.text)
    }
}

impl Weight {
    fn of(project: &Project, occurrence: &Occurrence) -> Self {
        let Occurrence {
            file,
            severity,
            hosts,
            harm,
        } = occurrence;
        let appearances = project
            .skill_at(file)
            .into_iter()
            .flat_map(|skill| project.appearances(skill));
        let on_those_hosts = appearances.filter(|appearance| {
            hosts.contains(&appearance.listing.host) && !appearance.target.is_collection()
        });
        let places: FxHashSet<_> = on_those_hosts
            .map(|appearance| &appearance.entry.path)
            .collect();
        Self {
            severity: *severity,
            hosts: hosts.clone(),
            places: places.len(),
            harm: harm.clone(),
        }
    }

    /// How `old` was milder, if it was.
    fn worse_than(&self, old: &Self) -> Option<String> {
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

/// Something that was past its limit already may grow by a tenth of that limit in one change.
fn is_clearly_more(now: usize, before: usize, limit: usize) -> bool {
    now > before + limit / 10
}
