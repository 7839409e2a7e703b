//! What a change does to one listing, as a Markdown list of the skills that it affects.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::markup::code;
use crate::baseline::{FormerListing, OldEntry};
use crate::hosts::{Entry, Listing, State};
use crate::project::View;
use crate::text::{series, thousands};

const NAMES_SHOWN: usize = 10;

/// A view, and what it was at the base.
#[derive(Clone, Copy)]
pub(super) struct Compared<'a> {
    pub view: &'a View,
    /// `None` if the base had no such listing, or there is no base.
    pub before: Option<&'a FormerListing>,
    pub has_base: bool,
}

/// In the order of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Added,
    Grown,
    Shrunk,
    Cut,
    BareName,
    NoLongerListed,
    WholeAgain,
    Removed,
}

impl Effect {
    fn heading(self) -> &'static str {
        match self {
            Self::Added => "Added",
            Self::Grown => "Grown",
            Self::Shrunk => "Shrunk",
            Self::Cut => "Cut",
            Self::BareName => "Dropped to a bare name",
            Self::NoLongerListed => "No longer listed",
            Self::WholeAgain => "Whole again",
            Self::Removed => "Removed",
        }
    }

    fn on_weight(now: usize, before: usize) -> Option<Self> {
        match now.cmp(&before) {
            Ordering::Greater if before == 0 => Some(Self::Added),
            Ordering::Greater => Some(Self::Grown),
            Ordering::Less if now > 0 => Some(Self::Shrunk),
            Ordering::Less | Ordering::Equal => None,
        }
    }

    fn on_state(listing: &Listing, entry: &Entry, before: Option<&OldEntry>) -> Option<Self> {
        if before.is_some_and(|before| before.state == entry.state) {
            return None;
        }
        let wanted_room = before.is_some_and(|before| before.weight > 0);
        match entry.state {
            State::Cut => Some(Self::Cut),
            State::NameOnly if listing.shows_descriptions => Some(Self::BareName),
            State::Omitted => Some(Self::NoLongerListed),
            State::Hidden | State::NotLoaded => wanted_room.then_some(Self::NoLongerListed),
            State::Full | State::NameOnly => wanted_room.then_some(Self::WholeAgain),
        }
    }
}

impl Compared<'_> {
    /// `None` if the model sees no difference.
    pub fn changes(self) -> Option<String> {
        let groups = self.names_by_effect();
        if groups.is_empty() {
            return None;
        }
        let mut out = format!(
            "- **{}** in {}\n",
            self.view.listing.host.name,
            code(&self.view.target.name())
        );
        for (effect, names) in groups {
            out += &format!("  - {}: {}\n", effect.heading(), series(names, NAMES_SHOWN));
        }
        Some(out)
    }

    fn names_by_effect(self) -> BTreeMap<Effect, Vec<String>> {
        let listing = &self.view.listing;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (at, entry) in listing.own_entries().enumerate() {
            let before = self.before.and_then(|old| old.entries[at].as_ref());
            let old_weight = before.map_or(0, |before| before.weight);
            if self.has_base
                && let Some(effect) = Effect::on_weight(entry.weight(), old_weight)
            {
                let growth = signed(entry.weight(), old_weight);
                groups
                    .entry(effect)
                    .or_default()
                    .push(format!("{} ({growth})", code(&entry.name)));
            }
            if let Some(effect) = Effect::on_state(listing, entry, before) {
                groups.entry(effect).or_default().push(code(&entry.name));
            }
        }
        let departed = self.before.iter().flat_map(|old| &old.departed);
        let mut removed: Vec<_> = departed
            .filter(|entry| entry.weight > 0)
            .map(|entry| code(&entry.name))
            .collect();
        removed.sort();
        if !removed.is_empty() {
            groups.insert(Effect::Removed, removed);
        }
        groups
    }
}

pub(super) fn signed(now: usize, before: usize) -> String {
    let sign = if now < before { "−" } else { "+" };
    format!("{sign}{}", thousands(now.abs_diff(before)))
}
