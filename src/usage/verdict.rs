//! Each skill against the history: how it was used, and what to do with it.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;
use serde::Serialize;
use wildmatch::WildMatch;

use super::attribution::{Attribution, Usage, attribute};
use super::evidence::{Evidence, MIN_DAYS, MIN_SESSIONS, Span, days};
use super::history::History;
use crate::files::Kind;
use crate::hosts::{self, HostRef, Scope, State};
use crate::project::{Appearance, Origin, Project, Skill};
use crate::text::count;
use crate::tokens;

const GRACE_DAYS: i64 = 7;
/// A new skill gets this many sessions to be used in.
const GRACE_SESSIONS: usize = 3;
/// The first few sessions after a holiday do not make a skill stale.
const STALE_SESSIONS: usize = 10;
/// A skill used in fewer than one session in this many is worth a look.
const RARE: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Hide,
    Review,
    RemoveCandidate,
    Keep,
}

pub struct Criteria {
    pub now: Timestamp,
    pub stale_days: i64,
    /// Patterns.
    pub keep: Vec<String>,
    /// The skills that `[[triggers]]` names.
    pub triggered: Vec<String>,
}

/// One skill: a file, and its copies.
pub struct Judged<'p, 't> {
    pub name: &'p str,
    pub copies: Vec<&'p Skill<'t>>,
    /// Every path by which a host reaches it.
    pub installations: BTreeSet<&'p str>,
    pub is_personal: bool,
    pub is_visible: bool,
    pub is_broken: bool,
    pub is_stale: bool,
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
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

struct Judge<'a, 'p, 't> {
    project: &'p Project<'t>,
    history: &'a History,
    evidence: &'a Evidence,
    criteria: &'a Criteria,
    /// By name, the uses that belong to no skill seen here.
    strays: FxHashMap<&'p str, Usage<'p>>,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Hide => "hide",
            Self::Review => "review",
            Self::RemoveCandidate => "remove-candidate",
            Self::Keep => "keep",
        }
    }
}

impl Judged<'_, '_> {
    /// Why nothing can be said of the skill's use on this host.
    pub(super) fn gap_on(&self, host: HostRef, evidence: &Evidence) -> Option<String> {
        if let Some(file) = evidence.unread_file(host) {
            return Some(format!(
                "{}'s history could not be read ({file})",
                host.name
            ));
        }
        let place = if self.is_personal {
            ""
        } else {
            " in this project"
        };
        let span = evidence.span(host, self.is_personal);
        if span.sessions == 0 {
            return Some(format!("{} has no history{place}", host.name));
        }
        (span.until < self.born).then(|| {
            format!(
                "{} has had no session{place} since the skill came",
                host.name
            )
        })
    }
}

pub fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// The costliest first.
pub fn judge<'p, 't>(
    project: &'p Project<'t>,
    history: &'p History,
    evidence: &'p Evidence,
    criteria: &Criteria,
) -> Vec<Judged<'p, 't>> {
    let Attribution { of_skills, strays } = attribute(project, history, &evidence.checkouts);
    let judge = Judge {
        project,
        history,
        evidence,
        criteria,
        strays,
    };
    let mut skills = Vec::new();
    for (skill, usage) in project.skills.iter().zip(of_skills) {
        if skill.is_first_copy() {
            skills.push(judge.skill(skill, usage));
        }
    }
    skills.sort_by_key(|skill| (std::cmp::Reverse(skill.tokens), skill.name));
    skills
}

impl<'p, 't> Judge<'_, 'p, 't> {
    fn skill(&self, first: &'p Skill<'t>, mut usage: Usage<'p>) -> Judged<'p, 't> {
        let copies: Vec<_> = self.project.copies(first).collect();
        let appearances: Vec<_> = copies
            .iter()
            .flat_map(|copy| self.project.appearances(copy))
            .collect();
        self.add_counted_uses(first, &appearances, &mut usage);
        let listing_hosts = hosts::distinct(
            appearances
                .iter()
                .filter(|appearance| appearance.entry.wants_room())
                .map(|appearance| appearance.host),
        );
        let is_personal = appearances
            .iter()
            .any(|appearance| appearance.entry.scope != Scope::Project);
        let in_plugin = appearances
            .iter()
            .find(|appearance| appearance.entry.scope == Scope::Plugin);
        let mut skill = Judged {
            name: in_plugin.map_or(first.name, |appearance| &appearance.entry.name),
            installations: appearances
                .iter()
                .map(|appearance| appearance.entry.path.as_str())
                .collect(),
            is_visible: !listing_hosts.is_empty(),
            is_broken: first.illegible().is_some() || appearances.iter().all(is_broken),
            is_stale: usage
                .last
                .is_some_and(|last| self.is_stale(last, &listing_hosts, is_personal)),
            born: self.birth(&copies, &appearances, usage.last),
            has_namesake: self.project.has_namesake(first),
            name_is_used_elsewhere: self.strays.contains_key(first.name),
            handicap: handicap(&appearances),
            tokens: appearances
                .iter()
                .map(|found| tokens::of_entry(found.listing, found.entry))
                .max()
                .unwrap_or(0),
            verdict: Verdict::Keep,
            reasons: Vec::new(),
            copies,
            is_personal,
            usage,
        };
        let (verdict, reason) = self.decide(&skill, &appearances, &listing_hosts);
        skill.verdict = verdict;
        skill.reasons = [reason]
            .into_iter()
            .chain(self.remarks(&skill, &listing_hosts))
            .collect();
        skill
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

    /// Time in which nobody worked says nothing of a skill, so it is counted up to the last session.
    fn idle_time(
        &self,
        last_use: Timestamp,
        hosts: &[HostRef],
        is_personal: bool,
    ) -> SignedDuration {
        let last_session = hosts
            .iter()
            .filter_map(|host| self.evidence.span(*host, is_personal).until)
            .max();
        last_session.map_or(SignedDuration::ZERO, |until| {
            until.min(self.criteria.now).duration_since(last_use)
        })
    }

    fn is_stale(&self, last_use: Timestamp, hosts: &[HostRef], is_personal: bool) -> bool {
        let hosts = if hosts.is_empty() {
            &self.project.hosts
        } else {
            hosts
        };
        self.idle_time(last_use, hosts, is_personal)
            > SignedDuration::from_hours(24 * self.criteria.stale_days)
            && self
                .evidence
                .has_sessions_after(last_use, STALE_SESSIONS, hosts, is_personal)
    }

    fn decide(
        &self,
        skill: &Judged,
        appearances: &[Appearance],
        listing_hosts: &[HostRef],
    ) -> (Verdict, String) {
        if skill.is_broken {
            return of_broken_install(self.project, skill.copies[0], appearances);
        }
        let readable = listing_hosts
            .iter()
            .filter(|host| self.evidence.unread_file(**host).is_none());
        let spans: Vec<_> = readable
            .map(|host| self.evidence.span(*host, skill.is_personal))
            .collect();
        if let Some(reason) = self.reason_to_keep(skill, listing_hosts, &spans) {
            return (Verdict::Keep, reason);
        }
        let (verdict, reason) = self.by_use(skill, listing_hosts, &spans);
        if verdict == Verdict::Keep {
            return (verdict, reason);
        }
        if let Some(reason) = self.too_young(skill, listing_hosts) {
            return (Verdict::Keep, reason.to_owned());
        }
        if verdict == Verdict::Hide
            && let Some(caller) = self.project.possible_callers(skill.copies[0]).next()
        {
            let caller = self.project.tree.environment.friendly(&caller.file.path);
            return (Verdict::Keep, format!("called by {caller}"));
        }
        (verdict, reason)
    }

    /// What keeps a skill however little it is used. `spans` are those of the hosts whose history could be read.
    fn reason_to_keep(
        &self,
        skill: &Judged,
        listing_hosts: &[HostRef],
        spans: &[Span],
    ) -> Option<String> {
        let mut names: BTreeSet<_> = skill
            .copies
            .iter()
            .flat_map(|copy| self.project.names_of(copy))
            .collect();
        names.insert(skill.name.to_owned());
        let is_matched = |pattern: &String| {
            names
                .iter()
                .any(|name| WildMatch::new(pattern).matches(name))
        };
        if self.criteria.keep.iter().any(is_matched) {
            return Some("on the keep list".to_owned());
        }
        if self
            .criteria
            .triggered
            .iter()
            .any(|name| names.contains(name))
        {
            return Some("named under [[triggers]]".to_owned());
        }
        let Some(first_host) = listing_hosts.first() else {
            return Some("not listed, so it costs nothing".to_owned());
        };
        if spans.is_empty() {
            return skill.gap_on(*first_host, self.evidence);
        }
        let history = history_in_words(skill, spans);
        (!spans.iter().any(Span::is_enough)).then(|| {
            format!(
                "too little history: {history}, and a verdict needs {MIN_SESSIONS} over {MIN_DAYS}"
            )
        })
    }

    fn by_use(
        &self,
        skill: &Judged,
        listing_hosts: &[HostRef],
        spans: &[Span],
    ) -> (Verdict, String) {
        let used_in = skill.usage.sessions.len() + skill.usage.earlier;
        let sessions: usize = spans.iter().map(|span| span.sessions).sum();
        match skill.usage.last {
            None if used_in == 0 => (
                Verdict::Hide,
                format!("never used in {}", history_in_words(skill, spans)),
            ),
            Some(last) if skill.is_stale => {
                let idle = days(self.idle_time(last, listing_hosts, skill.is_personal)) as usize;
                (
                    Verdict::Hide,
                    format!(
                        "stale: last used {} before the last session",
                        count(idle, "day")
                    ),
                )
            }
            _ if used_in.max(1) * RARE < sessions => (
                Verdict::Review,
                format!(
                    "rarely used: in {used_in} of {}",
                    count(sessions, "session")
                ),
            ),
            _ => (
                Verdict::Keep,
                format!(
                    "used in {} of {}",
                    used_in.min(sessions),
                    count(sessions, "session")
                ),
            ),
        }
    }

    fn birth(
        &self,
        copies: &[&Skill],
        appearances: &[Appearance],
        last_use: Option<Timestamp>,
    ) -> Option<Timestamp> {
        let listed = appearances
            .iter()
            .filter_map(|appearance| {
                self.history
                    .first_listing(appearance.listing.host.id, &appearance.entry.name)
            })
            .min();
        // A skill that is in the very first listing may be any age, and then the file's time can say more.
        let was_seen_to_arrive = listed.is_some_and(|(_, was_new)| was_new);
        let by_file = copies
            .iter()
            .filter(|_| !was_seen_to_arrive)
            .filter_map(|copy| self.project.tree.source.last_changed(&copy.file.path))
            .min();
        [listed.map(|(first, _)| first), by_file, last_use]
            .into_iter()
            .flatten()
            .min()
    }

    fn too_young(&self, skill: &Judged, listing_hosts: &[HostRef]) -> Option<&'static str> {
        let Some(born) = skill
            .born
            .filter(|born| days(self.criteria.now.duration_since(*born)) >= GRACE_DAYS)
        else {
            return Some("less than a week old");
        };
        let had_its_chance = self.evidence.has_sessions_after(
            born,
            GRACE_SESSIONS,
            listing_hosts,
            skill.is_personal,
        );
        (!had_its_chance).then_some("too little history: hardly a session is newer than the skill")
    }

    fn remarks(&self, skill: &Judged, listing_hosts: &[HostRef]) -> Vec<String> {
        let mut remarks = Vec::new();
        if skill.verdict != Verdict::Keep || skill.usage.last.is_none() {
            remarks.extend(skill.handicap.clone());
        }
        if skill.verdict == Verdict::Hide {
            let gaps = listing_hosts
                .iter()
                .filter_map(|host| skill.gap_on(*host, self.evidence));
            remarks.extend(gaps.map(|gap| format!("{gap}, so it stays listed there")));
        }
        remarks.extend(
            self.only_project(skill)
                .map(|only| format!("used only in one project, so it could move there: {only}")),
        );
        remarks.extend(
            skill
                .has_namesake
                .then(|| "installed more than once".to_owned()),
        );
        remarks
    }

    fn only_project<'s>(&self, skill: &Judged<'s, '_>) -> Option<&'s str> {
        if !skill.is_personal
            || skill.usage.earlier > 0
            || matches!(skill.copies[0].origin, Origin::PluginCache)
        {
            return None;
        }
        let mut projects = skill
            .usage
            .folders
            .iter()
            .map(|folder| crate::files::git_root(folder).unwrap_or(folder));
        let first = projects.next()?;
        (projects.all(|other| other == first)
            && Some(first) != self.project.tree.environment.home())
        .then_some(first)
    }
}

fn is_broken(appearance: &Appearance) -> bool {
    !appearance.entry.is_loaded() && appearance.entry.shadowed_by().is_none()
}

/// Only a dead link or an empty file has nothing left to repair.
fn of_broken_install(
    project: &Project,
    skill: &Skill,
    appearances: &[Appearance],
) -> (Verdict, String) {
    let cause = appearances[0]
        .entry
        .why(str::to_owned)
        .or(skill.illegible().map(str::to_owned))
        .unwrap_or_default();
    let is_readable = skill.summary.condition.unreadable.is_none();
    let is_empty = is_readable
        && project
            .open(skill)
            .is_some_and(|file| file.text.trim().is_empty());
    if skill.file.kind == Kind::Link || skill.file.kind == Kind::Special || is_empty {
        return (Verdict::RemoveCandidate, format!("broken install: {cause}"));
    }
    (
        Verdict::Review,
        format!("broken, but it can be repaired: {cause}; `skillfit check --user` says how"),
    )
}

fn handicap(appearances: &[Appearance]) -> Option<String> {
    let lacks_description = |appearance: &&Appearance| {
        let is_unwritten = appearance
            .entry
            .reading()
            .is_some_and(|reading| reading.from_body)
            && appearance.entry.is_listed();
        let is_left_out = matches!(appearance.entry.state, State::NameOnly | State::Omitted);
        appearance.listing.shows_descriptions && (is_unwritten || is_left_out)
    };
    let first = appearances.iter().find(lacks_description)?;
    let hosts = hosts::distinct(
        appearances
            .iter()
            .filter(lacks_description)
            .map(|appearance| appearance.listing.host),
    );
    let cause = first
        .entry
        .why(str::to_owned)
        .unwrap_or_else(|| "none is written or readable".to_owned());
    Some(format!(
        "on {} it has no description to be found by ({cause})",
        hosts::names(&hosts)
    ))
}

fn history_in_words(skill: &Judged, spans: &[Span]) -> String {
    let best = spans
        .iter()
        .max_by_key(|span| (span.is_enough(), span.sessions))
        .copied()
        .unwrap_or_default();
    format!(
        "{}{}",
        best.in_words(),
        if skill.is_personal {
            ""
        } else {
            " in this project"
        }
    )
}
