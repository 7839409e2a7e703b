//! The base's listings, and what a change does to one that overflows.

use rustc_hash::FxHashMap;

use super::{Baseline, is_clearly_more};
use crate::hosts::{Entry, Listing, State};
use crate::project::{Project, View};
use crate::rules::{Finding, Overflow, Severity};
use crate::text::{self, count, series, thousands};

const PAYERS_SHOWN: usize = 12;

/// Host, target, and the place among that target's models, since a change may switch the model.
pub(super) type ListingId = (&'static str, String, usize);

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

pub(super) enum Verdict {
    Old,
    New,
}

/// One of today's entries, and what it was at the base.
struct Pair<'a, 't> {
    now: &'a Entry<'t>,
    before: Option<&'a OldEntry>,
}

/// What an entry asks of the budget.
pub fn weight(entry: &Entry) -> usize {
    if entry.state <= State::Omitted {
        entry.full_cost
    } else {
        0
    }
}

pub(super) fn of(base: &Project, findings: &[Finding]) -> FxHashMap<ListingId, OldListing> {
    let overflows = findings.iter().filter_map(|finding| finding.overflow);
    let reported: FxHashMap<_, _> = overflows
        .map(|overflow| (overflow.view, overflow.amount))
        .collect();
    let views = base.views.iter().enumerate();
    views
        .map(|(at, view)| {
            (
                id_of(base, at),
                OldListing::of(&view.listing, reported.get(&at).copied()),
            )
        })
        .collect()
}

fn id_of(project: &Project, at: usize) -> ListingId {
    let id = |view: &View| (view.listing.host.id, view.target.name(project.tree));
    let (host, target) = id(&project.views[at]);
    let place = project.views[..at]
        .iter()
        .rev()
        .take_while(|earlier| id(earlier) == (host, target.clone()))
        .count();
    (host, target, place)
}

impl OldListing {
    fn of(listing: &Listing, reported_overflow: Option<usize>) -> Self {
        let mut entries = FxHashMap::default();
        for entry in &listing.entries {
            let Some(file) = entry.file else { continue };
            let old = || OldEntry {
                name: entry.name.clone(),
                state: entry.state,
                weight: weight(entry),
            };
            entries.entry(file.path.to_string()).or_insert_with(old);
        }
        let (needed, limit) = (
            listing.needed(),
            listing.budget.as_ref().map(|budget| budget.limit),
        );
        let overflow =
            reported_overflow.unwrap_or(needed.saturating_sub(limit.unwrap_or(usize::MAX)));
        Self {
            needed,
            limit,
            overflow,
            entries,
        }
    }
}

impl Pair<'_, '_> {
    fn growth(&self) -> usize {
        weight(self.now).saturating_sub(self.before.map_or(0, |before| before.weight))
    }

    /// Whether the budget takes more of this skill than it did.
    fn loses(&self) -> bool {
        let listed_before = self
            .before
            .map(|before| before.state)
            .filter(|state| *state <= State::Omitted);
        self.now.lost_to_budget() && self.now.state > listed_before.unwrap_or(State::Full)
    }

    fn pays_for_others(&self) -> bool {
        self.loses()
            && self
                .before
                .is_some_and(|before| before.weight == weight(self.now))
    }
}

impl Baseline {
    pub fn listing(&self, project: &Project, view: usize) -> Option<&OldListing> {
        let id = id_of(project, view);
        if let Some(old) = self.listings.get(&id) {
            return Some(old);
        }
        // A folder or a plugin that was renamed is known by a skill that moved with it.
        let mut files = project.views[view]
            .listing
            .own_entries()
            .filter_map(|entry| entry.file);
        let former = files.find_map(|file| {
            self.moves
                .former_path(project, file)
                .filter(|old| **old != *file.path)
        })?;
        let alike = self.listings.iter().filter(|((host, target, place), old)| {
            (*host, *place) == (id.0, id.2)
                && target != "collection"
                && old.entries.contains_key(&former)
        });
        alike
            .min_by_key(|((_, target, _), _)| target)
            .map(|(_, old)| old)
    }

    pub fn old_entry<'a>(
        &self,
        project: &Project,
        old: &'a OldListing,
        entry: &Entry,
    ) -> Option<&'a OldEntry> {
        old.entries
            .get(&self.moves.former_path(project, entry.file?)?)
    }

    /// Rewords a new overflow to say what the change did. One that the base had stays an error only if it does harm.
    pub(super) fn judge_overflow<'t>(
        &self,
        project: &Project<'t>,
        overflow: Overflow,
        finding: &mut Finding<'t>,
    ) -> Verdict {
        let Some(old) = self.listing(project, overflow.view) else {
            return Verdict::New;
        };
        let listing = &project.views[overflow.view].listing;
        let pairs: Vec<_> = listing
            .own_entries()
            .map(|now| Pair {
                now,
                before: self.old_entry(project, old, now),
            })
            .collect();
        let drops_someone = pairs.iter().any(Pair::loses);
        let to_give_back = overflow.amount.saturating_sub(old.overflow);
        if to_give_back == 0 && !(drops_someone && pairs.iter().any(|pair| pair.growth() > 0)) {
            return Verdict::Old;
        }
        self.point_at_cause(project, listing, old, &pairs, finding);
        finding
            .details
            .insert(0, cause_and_payers(listing, old, &pairs));
        if old.overflow == 0 {
            return Verdict::New;
        }
        let is_harmful =
            drops_someone || is_clearly_more(overflow.amount, old.overflow, overflow.limit);
        if to_give_back == 0 || !is_harmful {
            finding.severity = finding.severity.min(Severity::Warning);
        }
        if to_give_back > 0 {
            ask_to_give_back(listing, old.overflow, to_give_back, drops_someone, finding);
        }
        Verdict::New
    }

    /// The edited skill that grew most, or else the changed settings.
    fn point_at_cause<'t>(
        &self,
        project: &Project<'t>,
        listing: &Listing<'t>,
        old: &OldListing,
        pairs: &[Pair<'_, 't>],
        finding: &mut Finding<'t>,
    ) {
        let grown = pairs
            .iter()
            .filter(|pair| pair.growth() > 0)
            .filter_map(|pair| Some((pair.now.file?, pair)));
        let edited = grown
            .filter(|(file, _)| self.is_changed(project, file))
            .max_by_key(|(_, pair)| pair.growth());
        if let Some((file, pair)) = edited.filter(|_| added(listing, old) >= taken(listing, old)) {
            finding.file = file;
            finding.span = project.tree.document(file).span_of("description");
            finding.label = Some(format!(
                "this change adds {} {} here",
                thousands(pair.growth()),
                listing.unit()
            ));
        } else if let Some(file) = listing
            .settings_files
            .iter()
            .rfind(|file| self.is_changed(project, file))
        {
            finding.file = file;
            finding.span = text::line_at(&project.tree.document(file).text, 0);
            finding.label = None;
        }
    }
}

fn added(listing: &Listing, old: &OldListing) -> usize {
    listing.needed().saturating_sub(old.needed)
}

/// By how much the change lowers the host's limit.
fn taken(listing: &Listing, old: &OldListing) -> usize {
    old.limit
        .zip(listing.budget.as_ref())
        .map_or(0, |(before, now)| before.saturating_sub(now.limit))
}

fn cause_and_payers(listing: &Listing, old: &OldListing, pairs: &[Pair]) -> String {
    let cause = match (taken(listing, old), added(listing, old)) {
        (0, 0) => "This change shifts the room between skills".to_owned(),
        (0, added) => format!("This change adds {} {}", thousands(added), listing.unit()),
        (taken, _) => format!(
            "This change lowers the limit by {} {}",
            thousands(taken),
            listing.unit()
        ),
    };
    let payers: Vec<_> = pairs
        .iter()
        .filter(|pair| pair.pays_for_others())
        .map(|pair| &pair.now.name)
        .collect();
    if payers.is_empty() {
        return format!("{cause}.");
    }
    let number = count(payers.len(), "skill");
    format!(
        "{cause}, and {number} that it does not touch must pay: {}.",
        series(payers, PAYERS_SHOWN)
    )
}

/// The base's overflow is not this change's to mend.
fn ask_to_give_back(
    listing: &Listing,
    old_overflow: usize,
    amount: usize,
    drops_someone: bool,
    finding: &mut Finding,
) {
    let (amount, unit) = (thousands(amount), listing.unit());
    let outcome = if drops_someone {
        ""
    } else {
        "no further skill is cut or dropped, but "
    };
    let debt = format!(
        "The base was {} {unit} over already; {outcome}this change must give back {amount}.",
        thousands(old_overflow)
    );
    finding.details.insert(1, debt);
    let to_fit = finding
        .help
        .take()
        .map(|help| format!(". For everything to fit, {help}"))
        .unwrap_or_default();
    finding.help = Some(format!("shorten descriptions by {amount} {unit}{to_fit}"));
}
