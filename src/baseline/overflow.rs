//! What a change does to a listing that overflows: who caused it, who pays, and how bad it is.

use super::weight::is_clearly_more;
use super::{Age, Baseline, FormerListing, OldEntry};
use crate::hosts::{Entry, Listing, State};
use crate::paths::RealPath;
use crate::project::Project;
use crate::rules::{Finding, Overflow, Severity};
use crate::text::{count, series, thousands};

const PAYERS_SHOWN: usize = 12;

/// One of today's entries, and what it was at the base.
struct Pair<'a> {
    now: &'a Entry,
    before: Option<&'a OldEntry>,
}

impl Pair<'_> {
    fn growth(&self) -> usize {
        self.now
            .weight()
            .saturating_sub(self.before.map_or(0, |before| before.weight))
    }

    /// Whether the budget takes more of this skill than it did.
    fn loses(&self) -> bool {
        let state_before = match self.before {
            Some(before) if before.state <= State::Omitted => before.state,
            _ => State::Full,
        };
        self.now.lost_to_budget() && self.now.state > state_before
    }

    fn pays_for_others(&self) -> bool {
        self.loses()
            && self
                .before
                .is_some_and(|before| before.weight == self.now.weight())
    }
}

impl Baseline {
    /// Rewords a new overflow to say what the change did.
    /// One that the base had stays an error only if the change does harm.
    pub(super) fn judge_overflow(
        &self,
        project: &Project,
        overflow: Overflow,
        finding: &mut Finding,
    ) -> Age {
        let Some(old) = &self.former_listing(project, overflow.view) else {
            return Age::New;
        };
        let listing = &project.views[overflow.view].listing;
        let pairs: Vec<_> = listing
            .own_entries()
            .zip(&old.entries)
            .map(|(now, before)| Pair {
                now,
                before: before.as_ref(),
            })
            .collect();
        let drops_someone = pairs.iter().any(Pair::loses);
        let grows_at_others_cost = drops_someone && pairs.iter().any(|pair| pair.growth() > 0);
        let to_give_back = overflow.amount.saturating_sub(old.overflow);
        if to_give_back == 0 && !grows_at_others_cost {
            return Age::Old;
        }

        self.point_at_cause(project, listing, old, &pairs, finding);
        finding
            .details
            .insert(0, cause_and_payers(listing, old, &pairs));
        if old.overflow == 0 {
            return Age::New;
        }

        let is_harmful =
            drops_someone || is_clearly_more(overflow.amount, old.overflow, overflow.limit);
        if to_give_back == 0 || !is_harmful {
            finding.severity = finding.severity.min(Severity::Warning);
        }
        if to_give_back > 0 {
            ask_to_give_back(listing, old.overflow, to_give_back, drops_someone, finding);
        }
        Age::New
    }

    /// The edited skill that grew most, or else the changed settings.
    fn point_at_cause(
        &self,
        project: &Project,
        listing: &Listing,
        old: &FormerListing,
        pairs: &[Pair],
        finding: &mut Finding,
    ) {
        let is_edited = |pair: &&Pair| {
            pair.growth() > 0
                && pair
                    .now
                    .file()
                    .is_some_and(|file| self.is_changed(project, file))
        };
        if added(listing, old) >= taken(listing, old)
            && let Some(pair) = pairs
                .iter()
                .filter(is_edited)
                .max_by_key(|pair| pair.growth())
            && let Some(skill) = pair.now.file().and_then(|file| project.skill_at(file))
        {
            let growth = thousands(pair.growth());
            finding.file = RealPath::clone(&skill.file.path);
            finding.span = skill.frontmatter.span_of("description");
            finding.label = Some(format!("this change adds {growth} {} here", listing.unit()));
        } else if let Some(file) = listing
            .settings_files
            .iter()
            .rfind(|file| self.is_changed(project, file))
        {
            finding.file = RealPath::clone(file);
            finding.span = 0..0;
            finding.label = None;
        }
    }
}

fn added(listing: &Listing, old: &FormerListing) -> usize {
    listing.needed().saturating_sub(old.needed)
}

/// By how much the change lowers the host's limit.
fn taken(listing: &Listing, old: &FormerListing) -> usize {
    old.limit
        .zip(listing.budget.as_ref())
        .map_or(0, |(before, now)| before.saturating_sub(now.limit))
}

fn cause_and_payers(listing: &Listing, old: &FormerListing, pairs: &[Pair]) -> String {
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
