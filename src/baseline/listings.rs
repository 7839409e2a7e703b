//! The base's listings, and which of them each of today's continues.

use arcstr::Substr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Baseline;
use crate::hosts::{Listing, State};
use crate::project::{Project, Target};
use crate::rules::Finding;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct ListingId {
    host: &'static str,
    target: String,
    /// Its place among the target's models. The name would not do, as a change may switch the
    /// model.
    model: usize,
}

pub(super) struct OldListing {
    needed: usize,
    limit: Option<usize>,
    overflow: usize,
    /// By the path of each skill's file.
    entries: FxHashMap<String, OldEntry>,
}

#[derive(Clone)]
pub struct OldEntry {
    pub name: String,
    pub state: State,
    pub weight: usize,
    /// Before any cap or budget.
    pub description: Option<Substr>,
}

/// What one of today's listings was at the base.
pub struct FormerListing {
    pub needed: usize,
    pub limit: Option<usize>,
    pub overflow: usize,
    /// For each of today's own entries, in their order.
    pub entries: Vec<Option<OldEntry>>,
    /// The entries that none of today's continues.
    pub departed: Vec<OldEntry>,
}

pub(super) fn of(base: &Project, findings: &[Finding]) -> FxHashMap<ListingId, OldListing> {
    let overflows = findings.iter().filter_map(|finding| finding.overflow);
    let reported: FxHashMap<_, _> = overflows
        .map(|overflow| (overflow.view, overflow.amount))
        .collect();
    let mut listings = FxHashMap::default();
    for (at, view) in base.views.iter().enumerate() {
        listings.insert(
            ListingId::of(base, at),
            OldListing::of(&view.listing, reported.get(&at).copied()),
        );
    }
    listings
}

impl ListingId {
    fn of(project: &Project, view: usize) -> Self {
        let host = project.views[view].listing.host.id;
        let target = project.views[view].target.name();
        let earlier = project.views[..view].iter().rev();
        let model = earlier
            .take_while(|other| other.listing.host.id == host && other.target.name() == target)
            .count();
        Self {
            host,
            target,
            model,
        }
    }
}

impl OldListing {
    fn of(listing: &Listing, reported_overflow: Option<usize>) -> Self {
        let mut entries = FxHashMap::default();
        for entry in &listing.entries {
            let Some(file) = entry.file() else { continue };
            entries.entry(file.to_string()).or_insert_with(|| OldEntry {
                name: entry.name.to_string(),
                state: entry.state,
                weight: entry.weight(),
                description: entry.whole_description().cloned(),
            });
        }
        let (needed, limit) = (listing.needed(), listing.limit());
        let past_limit = limit.map_or(0, |limit| needed.saturating_sub(limit));
        Self {
            needed,
            limit,
            overflow: reported_overflow.unwrap_or(past_limit),
            entries,
        }
    }
}

impl Baseline {
    /// `None` if the base had no listing like the view at this position.
    pub fn former_listing(&self, project: &Project, view: usize) -> Option<FormerListing> {
        let old = self.old_listing(project, view)?;
        let own_entries = project.views[view].listing.own_entries();
        let former_paths: Vec<_> = own_entries
            .map(|entry| self.moves.former_path(project, entry.file()?))
            .collect();
        let continued: FxHashSet<_> = former_paths.iter().flatten().collect();
        let departed = old
            .entries
            .iter()
            .filter(|(path, _)| !continued.contains(path));
        Some(FormerListing {
            needed: old.needed,
            limit: old.limit,
            overflow: old.overflow,
            entries: former_paths
                .iter()
                .map(|path| old.entries.get(path.as_ref()?).cloned())
                .collect(),
            departed: departed.map(|(_, entry)| entry.clone()).collect(),
        })
    }

    fn old_listing(&self, project: &Project, view: usize) -> Option<&OldListing> {
        let id = ListingId::of(project, view);
        if let Some(old) = self.listings.get(&id) {
            return Some(old);
        }
        // A folder or a plugin that was renamed is known by a skill that moved with it.
        let mut files = project.views[view]
            .listing
            .own_entries()
            .filter_map(|entry| entry.file());
        let moved = files.find_map(|file| {
            self.moves
                .former_path(project, file)
                .filter(|old| **old != **file)
        })?;
        let collection = Target::Collection.name();
        self.listings
            .iter()
            .filter(|(other, _)| other.host == id.host && other.model == id.model)
            .filter(|(other, old)| other.target != collection && old.entries.contains_key(&moved))
            .min_by_key(|(other, _)| &other.target)
            .map(|(_, old)| old)
    }
}
