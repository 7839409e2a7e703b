//! What the base revision already had, so that a change is blamed only for what it brings.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::hosts::codex::SIDECAR;
use crate::hosts::{Entry, State};
use crate::paths;
use crate::project::{Project, Skill, View};
use crate::rules::{Finding, Severity};
use crate::skill::{Document, SKILL_FILE};
use crate::text::{count, series, thousands};
use crate::workspace::{Node, Tree};

pub struct Baseline {
    /// Each old finding's severities, by rule, key and path.
    findings: FxHashMap<(String, String, String), Vec<Severity>>,
    /// The paths of skills that are gone, by each thing that may identify them elsewhere.
    departed: FxHashMap<u64, String>,
    listings: FxHashMap<ListingId, OldListing>,
    /// The text of each skill and settings file.
    documents: FxHashMap<String, Arc<Document>>,
}

/// Host, target and model.
type ListingId = (&'static str, String, usize);

pub struct OldListing {
    pub needed: usize,
    pub limit: Option<usize>,
    overflow: usize,
    /// By the path of each skill's file.
    pub entries: FxHashMap<String, OldEntry>,
}

pub struct OldEntry {
    pub name: String,
    pub state: State,
    pub weight: usize,
}

/// What an entry asks of the budget.
pub fn weight(entry: &Entry) -> usize {
    if entry.state <= State::Omitted { entry.full_cost } else { 0 }
}

/// A moved skill keeps its name; a renamed one, its body or its description.
fn identities(skill: &Skill) -> impl Iterator<Item = u64> {
    let description = skill.document.intended("description").map(|text| text.into_owned());
    let body: Vec<_> = skill.document.body().lines().collect();
    [
        Some(FxBuildHasher.hash_one((0, skill.name))),
        description.map(|text| FxBuildHasher.hash_one((1, text))),
        Some(FxBuildHasher.hash_one((2, body))),
    ]
    .into_iter()
    .flatten()
}

/// A listing is known by its place among the models of its target, since a change may switch the model.
fn listing_id(project: &Project, at: usize) -> ListingId {
    let id = |view: &View| (view.listing.host.id, view.target.name(project.tree));
    let (host, target) = id(&project.views[at]);
    let place = project.views[..at].iter().rev().take_while(|earlier| id(earlier) == (host, target.clone())).count();
    (host, target, place)
}

impl Baseline {
    pub fn new(base: &Project, old_findings: &[Finding], work: &Tree) -> Self {
        let mut findings = FxHashMap::<_, Vec<_>>::default();
        for finding in old_findings {
            for file in [finding.file].iter().chain(&finding.copies) {
                findings
                    .entry((finding.rule.to_string(), finding.key.clone(), file.path.to_string()))
                    .or_default()
                    .push(finding.severity);
            }
        }
        let gone =
            base.skills.iter().filter(|skill| work.get(&skill.file.path).is_none_or(|now| now.path != skill.file.path));
        let departed =
            gone.flat_map(|skill| identities(skill).map(|identity| (identity, skill.file.path.to_string()))).collect();
        let overflows: FxHashMap<_, _> = old_findings
            .iter()
            .filter_map(|finding| finding.overflow)
            .map(|overflow| (overflow.view, overflow.amount))
            .collect();
        let listing = |(at, View { listing, .. }): (usize, &View)| {
            let entry = |entry: &Entry| {
                Some((
                    entry.file?.path.to_string(),
                    OldEntry { name: entry.name.clone(), state: entry.state, weight: weight(entry) },
                ))
            };
            let (needed, limit) = (listing.needed(), listing.budget.as_ref().map(|budget| budget.limit));
            let overflow = overflows.get(&at).copied().unwrap_or(needed.saturating_sub(limit.unwrap_or(usize::MAX)));
            (
                listing_id(base, at),
                OldListing {
                    needed,
                    limit,
                    overflow,
                    entries: listing.entries.iter().rev().filter_map(entry).collect(),
                },
            )
        };
        let files = base
            .skills
            .iter()
            .map(|skill| skill.file)
            .chain(base.views.iter().flat_map(|view| view.listing.settings_files.iter().copied()));
        let documents = files.map(|file| (file.path.to_string(), Arc::clone(base.tree.document(file)))).collect();
        Self { findings, departed, documents, listings: base.views.iter().enumerate().map(listing).collect() }
    }

    pub fn listing(&self, project: &Project, view: usize) -> Option<&OldListing> {
        let id = listing_id(project, view);
        self.listings.get(&id).or_else(|| {
            // A folder or a plugin that was renamed is known by a skill of its own.
            let first = project.views[view].listing.own_entries().find_map(|entry| entry.file)?;
            let former = self.former_paths(project, first).nth(1)?;
            let alike = self.listings.iter().filter(|((host, target, place), old)| {
                (*host, *place) == (id.0, id.2) && target != "collection" && old.entries.contains_key(&former)
            });
            alike.min_by_key(|((_, target, _), _)| target).map(|(_, old)| old)
        })
    }

    /// The paths that a file may have had at the base: its own, then those of the skills that it may continue.
    fn former_paths<'a>(&'a self, project: &'a Project, file: &'a Node) -> impl Iterator<Item = String> {
        // A sidecar moves with its skill.
        let (main, is_sidecar) = file
            .path
            .strip_suffix(SIDECAR)
            .map_or((Some(file), false), |folder| (project.tree.get(&[folder, SKILL_FILE].concat()), true));
        let skill =
            std::iter::once_with(move || project.skill_at(main.filter(|_| !self.departed.is_empty())?)).flatten();
        let departed = skill.flat_map(identities).filter_map(|identity| self.departed.get(&identity));
        std::iter::once(file.path.to_string()).chain(
            departed.map(move |path| if is_sidecar { paths::join(paths::parent(path), SIDECAR) } else { path.clone() }),
        )
    }

    pub fn old_entry<'a>(&self, project: &Project, old: &'a OldListing, entry: &Entry) -> Option<&'a OldEntry> {
        self.former_paths(project, entry.file?).find_map(|path| old.entries.get(&path))
    }

    /// Splits findings into the new and the old. A new overflow moves to the file that caused it.
    pub fn split<'t>(&self, project: &Project<'t>, findings: Vec<Finding<'t>>) -> (Vec<Finding<'t>>, Vec<Finding<'t>>) {
        let mut unmatched = self.findings.clone();
        let mut is_new = |finding: &Finding| {
            if let Some(overflow) = finding.overflow {
                return self.listing(project, overflow.view).is_none_or(|old| overflow.amount > old.overflow);
            }
            let mut paths = [finding.file]
                .into_iter()
                .chain(finding.copies.iter().copied())
                .flat_map(|file| self.former_paths(project, file));
            !paths.any(|path| {
                let severities = unmatched.get_mut(&(finding.rule.to_string(), finding.key.clone(), path));
                severities
                    .and_then(|severities| {
                        severities.iter().position(|old| *old >= finding.severity).map(|at| severities.swap_remove(at))
                    })
                    .is_some()
            })
        };
        let (mut new, old): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| is_new(finding));
        new.iter_mut().for_each(|finding| self.blame(project, finding).unwrap_or_default());
        (new, old)
    }

    fn is_changed(&self, project: &Project, file: &Node) -> bool {
        let now = project.tree.document(file);
        self.documents.get(&*file.path).is_none_or(|before| !Arc::ptr_eq(before, now) && before.text != now.text)
    }

    fn blame<'t>(&self, project: &Project<'t>, finding: &mut Finding<'t>) -> Option<()> {
        let view = finding.overflow?.view;
        let (listing, old) = (&project.views[view].listing, self.listing(project, view)?);
        let entries: Vec<_> = listing.own_entries().map(|entry| (entry, self.old_entry(project, old, entry))).collect();
        let growth = |(entry, before): &(&Entry, Option<&OldEntry>)| {
            weight(entry).saturating_sub(before.map_or(0, |before| before.weight))
        };
        let pays = |pair: &&(&Entry, Option<&OldEntry>)| {
            pair.0.lost_to_budget()
                && pair.1.is_some_and(|before| before.state < pair.0.state && before.weight == weight(pair.0))
        };
        let payers: Vec<_> = entries.iter().filter(pays).map(|(entry, _)| &entry.name).collect();

        let (limit, unit) = (listing.budget.as_ref()?.limit, listing.unit());
        let (added, taken) = (listing.needed().saturating_sub(old.needed), old.limit?.saturating_sub(limit));
        let is_edited = |pair: &&(&Entry, Option<&OldEntry>)| {
            growth(pair) > 0 && pair.0.file.is_some_and(|file| self.is_changed(project, file))
        };
        let grown = entries.iter().filter(is_edited).max_by_key(|pair| growth(pair)).filter(|_| added > taken);
        let settings = listing.settings_files.iter().rfind(|file| self.is_changed(project, file));
        match (grown, settings) {
            (Some(pair), _) => {
                finding.file = pair.0.file?;
                finding.span = project.tree.document(finding.file).span_of("description");
                finding.label = Some(format!("this change adds {} {unit} here", thousands(growth(pair))));
            }
            (None, Some(file)) => {
                (finding.file, finding.span, finding.label) =
                    (file, crate::text::line_at(&project.tree.document(file).text, 0), None)
            }
            (None, None) => {}
        }
        let cause = match taken {
            0 => format!("This change adds {} {unit}", thousands(added)),
            _ => format!("This change lowers the limit by {} {unit}", thousands(taken)),
        };
        let effect = if payers.is_empty() {
            String::new()
        } else {
            format!(", and {} that it does not touch must pay: {}", count(payers.len(), "skill"), series(payers, 12))
        };
        finding.details.insert(0, format!("{cause}{effect}."));
        Some(())
    }
}
