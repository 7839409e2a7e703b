//! The ways to make a listing fit. Each is found by making the listing again with a change in it.

pub mod shortening;

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rayon::prelude::*;

use crate::edit::shorten::{Shortening, Texts};
use crate::facts::Facts;
use crate::hosts::{Entry, Listing, Supposition};
use crate::paths::RealPath;
use crate::project::{Project, Skill};
use crate::text::char_prefix;

/// A description of this length still has room for what the skill does and when to use it.
const AMPLE_CHARS: usize = 160;
/// No automatic shortening aims lower.
const LEAST_CHARS: usize = 40;

/// For one view that does not fit.
pub struct Planner<'p> {
    project: &'p Project<'p>,
    facts: &'p Facts<'p>,
    view: usize,
    /// The host's, or a lower one of the repository's.
    limit: usize,
    /// Those that ask for room and are not built in, the longest description first.
    entries: Vec<&'p Entry>,
}

/// Some descriptions, and a length for them all.
pub struct Fewest<'p> {
    pub entries: &'p [&'p Entry],
    pub chars: usize,
}

pub struct Shortened<'p> {
    pub entry: &'p Entry,
    pub skill: &'p Skill<'p>,
    pub shortening: Arc<Shortening>,
    /// As the host would list it.
    pub text: String,
}

impl<'p> Planner<'p> {
    pub fn new(project: &'p Project<'p>, facts: &'p Facts<'p>, view: usize, limit: usize) -> Self {
        let own = project.views[view].listing.own_entries();
        let mut entries: Vec<_> = own.filter(|entry| entry.wants_room()).collect();
        entries.sort_by_cached_key(|entry| Reverse(length_of(entry)));
        Self {
            project,
            facts,
            view,
            limit,
            entries,
        }
    }

    /// The greatest length to which all longer descriptions could be cut.
    pub fn max_chars(&self) -> Option<usize> {
        last_where(1..=self.longest(), |chars| {
            self.fits(Supposition {
                cut_to: Some(chars),
                ..Supposition::default()
            })
        })
    }

    /// The fewest descriptions that would do if each kept an ample length, and how long they may be.
    /// If `max_chars` is not ample, they are all that pass it.
    pub fn fewest(&self, max_chars: usize) -> Option<Fewest<'_>> {
        if max_chars <= AMPLE_CHARS {
            return Some(Fewest {
                entries: &self.entries[..self.longer_than(max_chars)],
                chars: max_chars,
            });
        }
        let fits = |number: usize, chars| self.fits(cut(&self.entries[..number], chars));
        let number = first_where(1..=self.longer_than(max_chars), |number| {
            fits(number, AMPLE_CHARS)
        })?;
        let chars = last_where(AMPLE_CHARS..=max_chars, |chars| fits(number, chars))?;
        Some(Fewest {
            entries: &self.entries[..number],
            chars,
        })
    }

    /// The number of descriptions that pass this length.
    pub fn longer_than(&self, chars: usize) -> usize {
        self.entries
            .partition_point(|entry| length_of(entry) > chars)
    }

    /// The mildest shortening that a fix can make, and after which the listing fits.
    pub fn shortenings(&self) -> Option<Vec<Shortened<'p>>> {
        let fits = |chars| {
            let shortened = self.shortened_to(chars);
            let text = |one: &Shortened| (RealPath::clone(&one.skill.file.path), one.text.clone());
            let descriptions = shortened.iter().map(text).collect();
            self.fits(Supposition {
                descriptions,
                ..Supposition::default()
            })
        };
        if !self.may_fit_when_shortened() {
            return None;
        }
        let chars = last_where(LEAST_CHARS..=self.longest(), fits)?;
        Some(self.shortened_to(chars))
    }

    /// The fewest skills to keep from the model. Those that others call are left as they are, and so
    /// are the `spared`.
    pub fn manual(&self, spared: &[&Skill]) -> Option<Vec<&'p Entry>> {
        let may_be_manual = |entry: &&Entry| {
            let is_free = |skill: &Skill| {
                skill.is_ours()
                    && !spared.iter().any(|one| one.is_copy_of(skill))
                    && self.project.callers(skill).next().is_none()
            };
            self.skill_of(entry).is_some_and(is_free)
                && !entry.reading().is_some_and(|reading| reading.model_only)
        };
        let mut candidates: Vec<_> = self.entries.iter().copied().filter(may_be_manual).collect();
        candidates.sort_by_key(|entry| Reverse(entry.full_cost));
        let fits = |entries: &[&Entry]| {
            let manual = entries
                .iter()
                .filter_map(|entry| entry.file().cloned())
                .collect();
            self.fits(Supposition {
                manual,
                ..Supposition::default()
            })
        };
        let number = first_where(1..=candidates.len(), |number| fits(&candidates[..number]))?;
        if number > 1 {
            return Some(candidates[..number].to_vec());
        }
        // Where one is enough, the lightest that will do loses the least.
        let lightest = last_where(0..=candidates.len() - 1, |at| fits(&candidates[at..=at]))?;
        Some(vec![candidates[lightest]])
    }

    fn listing(&self) -> &'p Listing {
        &self.project.views[self.view].listing
    }

    fn fits(&self, supposition: Supposition) -> bool {
        let listing = self.project.listing_if(self.view, supposition);
        listing.fits() && listing.needed() <= self.limit
    }

    fn longest(&self) -> usize {
        self.entries.first().map_or(0, |entry| length_of(entry))
    }

    fn skill_of(&self, entry: &Entry) -> Option<&'p Skill<'p>> {
        self.project.skill_at(entry.skill_file()?)
    }

    /// A quick test, which spares a listing of thousands of skills the search.
    fn may_fit_when_shortened(&self) -> bool {
        let saved = |entry: &&Entry| {
            let length = length_of(entry).max(1);
            entry.full_cost * length.saturating_sub(LEAST_CHARS) / length
        };
        self.listing().needed() <= self.limit + self.entries.iter().map(saved).sum::<usize>()
    }

    /// A description that cannot be brought down to `chars` gets as near as it can.
    fn shortened_to(&self, chars: usize) -> Vec<Shortened<'p>> {
        let host = self.listing().host;
        let shortened = |&entry: &&'p Entry| {
            let skill = self
                .skill_of(entry)
                .filter(|skill| self.may_shorten(entry, skill))?;
            let within = |most: usize| {
                let fits =
                    |texts: &Texts| shortening::listed_text(host, texts).chars().count() <= most;
                shortening::of(self.project, self.facts, skill, &fits).ok()
            };
            let lengths = std::iter::successors(Some(chars), |most| Some(most + most / 2));
            let shortening = lengths
                .take_while(|most| *most < length_of(entry))
                .find_map(within)?;
            let text = shortening::listed_text(host, shortening.after());
            (!shortening.moved().is_empty()).then(|| Shortened {
                entry,
                skill,
                shortening: Arc::new(shortening),
                text,
            })
        };
        self.entries[..self.longer_than(chars)]
            .par_iter()
            .filter_map(shortened)
            .collect()
    }

    fn may_shorten(&self, entry: &Entry, skill: &Skill) -> bool {
        skill.is_editable()
            && self.project.may_edit(&skill.file.path)
            && !skill.summary.holds_credential()
            && entry.reading().is_some_and(|reading| !reading.from_body)
    }
}

fn length_of(entry: &Entry) -> usize {
    entry
        .whole_description()
        .map_or(0, |text| text.chars().count())
}

fn cut(entries: &[&Entry], chars: usize) -> Supposition {
    let text = |entry: &&Entry| {
        let kept = char_prefix(entry.whole_description()?, chars);
        Some((entry.file()?.clone(), kept.to_owned()))
    };
    Supposition {
        descriptions: entries.iter().filter_map(text).collect(),
        ..Supposition::default()
    }
}

/// For a test that holds up to some number, and not beyond. The first number is tried first, since
/// often none will do.
pub fn last_where(numbers: RangeInclusive<usize>, holds: impl Fn(usize) -> bool) -> Option<usize> {
    if numbers.is_empty() || !holds(*numbers.start()) {
        return None;
    }
    let (mut good, mut bad) = (*numbers.start(), numbers.end() + 1);
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        if holds(middle) {
            good = middle
        } else {
            bad = middle
        }
    }
    Some(good)
}

/// For a test that holds from some number on.
fn first_where(numbers: RangeInclusive<usize>, holds: impl Fn(usize) -> bool) -> Option<usize> {
    let mirrored = |number| numbers.start() + numbers.end() - number;
    last_where(numbers.clone(), |number| holds(mirrored(number))).map(mirrored)
}
