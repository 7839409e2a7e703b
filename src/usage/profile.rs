//! What is known of one skill when it is judged: where it is listed, what it costs, and how it was
//! used.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::attribution::{Attribution, Usage, attribute};
use super::evidence::Evidence;
use super::history::History;
use crate::hosts::{self, HostRef, Scope, State};
use crate::project::{Appearance, Project, Skill};
use crate::tokens;

/// One skill: a file, and its copies.
pub struct Profile<'p, 't> {
    pub name: &'p str,
    pub copies: Vec<&'p Skill<'t>>,
    /// Every path by which a host reaches it.
    pub installations: BTreeSet<&'p str>,
    /// The hosts in whose listings it takes room, or would if there were any.
    pub listing_hosts: Vec<HostRef>,
    pub is_personal: bool,
    /// Why no host loads it, if none does.
    pub breakage: Option<String>,
    /// The earliest time at which it is known to have been there.
    pub born: Option<Timestamp>,
    pub has_namesake: bool,
    /// Its name was used for some other skill, as in another project.
    pub name_is_used_elsewhere: bool,
    /// Says where the model had no description to find it by.
    pub handicap: Option<String>,
    pub usage: Usage<'p>,
    /// A request goes to one host, so this is what it costs on the dearest.
    pub tokens: usize,
}

struct Sources<'p, 't> {
    project: &'p Project<'t>,
    history: &'p History,
    evidence: &'p Evidence,
    /// By name, the uses that belong to no skill seen here.
    strays: FxHashMap<&'p str, Usage<'p>>,
}

impl Profile<'_, '_> {
    /// Why nothing can be said of the skill's use on this host.
    pub(super) fn gap_on(&self, host: HostRef, evidence: &Evidence) -> Option<String> {
        let (name, place) = (host.name, self.place_in_words());
        if let Some(file) = evidence.unread_file(host) {
            return Some(format!("{name}'s history could not be read ({file})"));
        }
        let span = evidence.span(host, self.is_personal);
        if span.sessions == 0 {
            return Some(format!("{name} has no history{place}"));
        }
        (span.until < self.born)
            .then(|| format!("{name} has had no session{place} since the skill came"))
    }

    /// Where the sessions ran that count for it, with a space before.
    pub(super) fn place_in_words(&self) -> &'static str {
        if self.is_personal {
            ""
        } else {
            " in this project"
        }
    }
}

pub(super) fn of_all<'p, 't>(
    project: &'p Project<'t>,
    history: &'p History,
    evidence: &'p Evidence,
) -> Vec<Profile<'p, 't>> {
    let Attribution { of_skills, strays } = attribute(project, history, &evidence.checkouts);
    let sources = Sources {
        project,
        history,
        evidence,
        strays,
    };
    let mut profiles = Vec::new();
    for (skill, usage) in project.skills.iter().zip(of_skills) {
        if skill.is_first_copy() {
            profiles.push(sources.profile(skill, usage));
        }
    }
    profiles
}

impl<'p, 't> Sources<'p, 't> {
    fn profile(&self, first: &'p Skill<'t>, mut usage: Usage<'p>) -> Profile<'p, 't> {
        let copies: Vec<_> = self.project.copies(first).collect();
        let appearances: Vec<_> = copies
            .iter()
            .flat_map(|copy| self.project.appearances(copy))
            .collect();
        self.add_counted_uses(first, &appearances, &mut usage);
        let entries = || appearances.iter().map(|appearance| appearance.entry);
        let in_plugin = entries().find(|entry| entry.scope == Scope::Plugin);
        let listed = appearances.iter().filter(|one| one.entry.wants_room());
        let costs = appearances
            .iter()
            .map(|one| tokens::of_entry(one.listing, one.entry));
        Profile {
            name: in_plugin.map_or(first.name, |entry| &entry.name),
            installations: entries().map(|entry| entry.path.as_str()).collect(),
            listing_hosts: hosts::distinct(listed.map(|one| one.host)),
            is_personal: entries().any(|entry| entry.scope != Scope::Project),
            breakage: breakage(first, &appearances),
            born: self.birth(&copies, &appearances, usage.last),
            has_namesake: self.project.has_namesake(first),
            name_is_used_elsewhere: self.strays.contains_key(first.name),
            handicap: handicap(&appearances),
            tokens: costs.max().unwrap_or(0),
            copies,
            usage,
        }
    }

    /// A host may have counted calls whose transcripts it has since deleted.
    fn add_counted_uses(&self, skill: &Skill, appearances: &[Appearance], usage: &mut Usage) {
        let stray = self.strays.get(skill.name);
        for &host in &self.project.hosts {
            let on_host = appearances
                .iter()
                .filter(|appearance| appearance.host == host);
            let counters = on_host
                .filter_map(|appearance| self.evidence.counter(host, &appearance.entry.name));
            let Some(counter) = counters.max_by_key(|counter| counter.last) else {
                continue;
            };
            let seen = usage.calls_on(host.id) + stray.map_or(0, |stray| stray.calls_on(host.id));
            let earlier = counter.calls.saturating_sub(seen);
            usage.earlier += earlier;
            // A counter goes by name, so its time may be that of another project's skill.
            if earlier > 0 || stray.is_none() {
                usage.last = usage.last.max(counter.last);
            }
        }
    }

    fn birth(
        &self,
        copies: &[&Skill],
        appearances: &[Appearance],
        last_use: Option<Timestamp>,
    ) -> Option<Timestamp> {
        let first_listings = appearances
            .iter()
            .filter_map(|one| self.history.first_listing(one.host.id, &one.entry.name));
        let mut times = Vec::from_iter(last_use);
        let mut was_seen_to_arrive = false;
        if let Some((time, was_new)) = first_listings.min() {
            times.push(time);
            was_seen_to_arrive = was_new;
        }
        // A skill that is in the very first listing may be any age, and then the file's time can
        // say more.
        if !was_seen_to_arrive {
            let source = &self.project.tree.source;
            times.extend(
                copies
                    .iter()
                    .filter_map(|copy| source.last_changed(&copy.file.path)),
            );
        }
        times.into_iter().min()
    }
}

fn breakage(skill: &Skill, appearances: &[Appearance]) -> Option<String> {
    if skill.illegible().is_none() && !appearances.iter().all(fails_to_load) {
        return None;
    }
    let by_host = appearances
        .first()
        .and_then(|first| first.entry.why(str::to_owned));
    Some(by_host.unwrap_or_else(|| skill.illegible().unwrap_or_default().to_owned()))
}

fn fails_to_load(appearance: &Appearance) -> bool {
    !appearance.entry.is_loaded() && appearance.entry.shadowed_by().is_none()
}

fn handicap(appearances: &[Appearance]) -> Option<String> {
    let lacking: Vec<_> = appearances
        .iter()
        .filter(|one| lacks_description(one))
        .collect();
    let cause = lacking.first()?.entry.why(str::to_owned);
    let cause = cause.as_deref().unwrap_or("none is written or readable");
    let hosts = hosts::names(&hosts::distinct(lacking.iter().map(|one| one.host)));
    Some(format!(
        "on {hosts} it has no description to be found by ({cause})"
    ))
}

fn lacks_description(Appearance { entry, listing, .. }: &Appearance) -> bool {
    let is_unwritten =
        entry.is_listed() && entry.reading().is_some_and(|reading| reading.from_body);
    let is_left_out = matches!(entry.state, State::NameOnly | State::Omitted);
    listing.shows_descriptions && (is_unwritten || is_left_out)
}
