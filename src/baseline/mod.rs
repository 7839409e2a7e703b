//! What the base revision already had, so that a change is blamed only for what it brings.

mod listings;
mod moves;
mod overflow;
mod silenced;
mod weight;

use rustc_hash::FxHashMap;

pub use listings::{FormerListing, OldEntry};
use listings::{ListingId, OldListing};
use moves::Moves;
pub use silenced::{Silenced, silenced};
use weight::Weight;

use crate::paths::RealPath;
use crate::project::{Departed, Project};
use crate::rules::{Finding, Occurrence};
use crate::text::Digest;

pub struct Baseline {
    findings: Excuses,
    moves: Moves,
    listings: FxHashMap<ListingId, OldListing>,
    /// Of each skill and settings file.
    digests: FxHashMap<RealPath, Digest>,
    pub departed: Vec<Departed>,
}

/// Findings, told apart by whether the base had them. Without a base, all are new.
#[derive(Default)]
pub struct Blamed {
    pub new: Vec<Finding>,
    pub old: Vec<Finding>,
}

/// The base's findings. Each excuses only one of today's.
type Excuses = FxHashMap<FindingId, Vec<Weight>>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct FindingId {
    rule: String,
    key: String,
    path: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Age {
    Old,
    New,
}

/// How one of today's occurrences stands to the base.
enum Precedent {
    Excused,
    /// The base had it, but was milder in the way that this says.
    Milder(String),
    None,
}

impl FindingId {
    fn of(finding: &Finding, path: &str) -> Self {
        Self {
            rule: finding.rule.to_string(),
            key: finding.key.clone(),
            path: path.to_owned(),
        }
    }
}

impl Blamed {
    pub fn against(baseline: Option<&Baseline>, project: &Project, findings: Vec<Finding>) -> Self {
        match baseline {
            Some(baseline) => baseline.blame(project, findings),
            None => Self {
                new: findings,
                old: Vec::new(),
            },
        }
    }
}

impl Baseline {
    pub fn new(base: &Project, old_findings: &[Finding], now: &Project) -> Self {
        let mut findings = Excuses::default();
        for finding in old_findings {
            for occurrence in &finding.occurrences {
                findings
                    .entry(FindingId::of(finding, &occurrence.file))
                    .or_default()
                    .push(Weight::of(base, occurrence));
            }
        }
        let settings_files = base
            .views
            .iter()
            .flat_map(|view| &view.listing.settings_files);
        let files = base
            .skills
            .iter()
            .map(|skill| &skill.file.path)
            .chain(settings_files);
        let digests = files
            .filter_map(|file| Some((RealPath::clone(file), digest(base, file)?)))
            .collect();
        Self {
            findings,
            moves: Moves::between(base, old_findings, now),
            listings: listings::of(base, old_findings),
            digests,
            departed: now.departed_since(base),
        }
    }

    /// A new overflow also moves to the file that caused it.
    fn blame(&self, project: &Project, findings: Vec<Finding>) -> Blamed {
        let mut blamed = Blamed::default();
        let mut excuses = self.findings.clone();
        for mut finding in findings {
            let age = match finding.overflow {
                Some(overflow) => self.judge_overflow(project, overflow, &mut finding),
                None => self.judge(project, &mut finding, &mut excuses),
            };
            match age {
                Age::New => blamed.new.push(finding),
                Age::Old => blamed.old.push(finding),
            }
        }
        blamed
    }

    /// A finding is old if each of its files had it already, and no milder.
    fn judge(&self, project: &Project, finding: &mut Finding, excuses: &mut Excuses) -> Age {
        let mut age = Age::Old;
        let mut how_milder = None;
        for occurrence in &finding.occurrences {
            match self.take_excuse(project, finding, occurrence, excuses) {
                Precedent::Excused => continue,
                Precedent::Milder(how) => how_milder = how_milder.or(Some(how)),
                Precedent::None => {}
            }
            age = Age::New;
        }
        if let Some(how) = how_milder {
            finding
                .details
                .push(format!("The base had this too, but {how}."));
        }
        age
    }

    fn take_excuse(
        &self,
        project: &Project,
        finding: &Finding,
        occurrence: &Occurrence,
        excuses: &mut Excuses,
    ) -> Precedent {
        let Some(former_path) = self.moves.former_path(project, &occurrence.file) else {
            return Precedent::None;
        };
        let Some(before) = excuses.get_mut(&FindingId::of(finding, &former_path)) else {
            return Precedent::None;
        };
        let now = Weight::of(project, occurrence);
        if let Some(at) = before.iter().position(|old| now.worse_than(old).is_none()) {
            before.swap_remove(at);
            return Precedent::Excused;
        }
        before
            .first()
            .and_then(|old| now.worse_than(old))
            .map_or(Precedent::None, Precedent::Milder)
    }

    fn is_changed(&self, project: &Project, file: &str) -> bool {
        self.digests.get(file).copied() != digest(project, file)
    }
}

fn digest(project: &Project, file: &str) -> Option<Digest> {
    Some(project.tree.summary(project.file_at(file)?).digest)
}
