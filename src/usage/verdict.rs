//! What to do with each skill, by how it was used.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use wildmatch::WildMatch;

use super::evidence::{Evidence, MIN_DAYS, MIN_SESSIONS, Span, days};
use super::history::History;
use super::profile::{self, Profile};
use crate::files::{Kind, git_root};
use crate::hosts::HostRef;
use crate::project::{Origin, Project, Skill};
use crate::text::count;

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

pub struct Judged<'p, 't> {
    pub profile: Profile<'p, 't>,
    pub is_stale: bool,
    pub verdict: Verdict,
    /// The one that decided comes first.
    pub reasons: Vec<String>,
}

struct Judge<'a, 't> {
    project: &'a Project<'t>,
    evidence: &'a Evidence,
    criteria: &'a Criteria,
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
    let judge = Judge {
        project,
        evidence,
        criteria,
    };
    let mut profiles = profile::of_all(project, history, evidence);
    profiles.sort_by_key(|skill| (Reverse(skill.tokens), skill.name));
    profiles
        .into_iter()
        .map(|skill| judge.judge(skill))
        .collect()
}

impl Judge<'_, '_> {
    fn judge<'p, 't>(&self, profile: Profile<'p, 't>) -> Judged<'p, 't> {
        let (verdict, reason) = self.decide(&profile);
        let mut reasons = vec![reason];
        reasons.extend(self.remarks(&profile, verdict));
        Judged {
            is_stale: self.stale_for(&profile).is_some(),
            profile,
            verdict,
            reasons,
        }
    }

    fn decide(&self, skill: &Profile) -> (Verdict, String) {
        if let Some(cause) = &skill.breakage {
            return self.of_broken(skill.copies[0], cause);
        }
        let spans = self.readable_history(skill);
        if let Some(reason) = self.reason_to_keep(skill, &spans) {
            return (Verdict::Keep, reason);
        }
        let (verdict, reason) = self.by_use(skill, &spans);
        if verdict == Verdict::Keep {
            return (verdict, reason);
        }
        if let Some(reason) = self.too_young(skill) {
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

    /// Only a dead link or an empty file has nothing left to repair.
    fn of_broken(&self, skill: &Skill, cause: &str) -> (Verdict, String) {
        let is_empty = skill.summary.condition.unreadable.is_none()
            && self
                .project
                .open(skill)
                .is_some_and(|file| file.text.trim().is_empty());
        if is_empty || matches!(skill.file.kind, Kind::Link | Kind::Special) {
            return (Verdict::RemoveCandidate, format!("broken install: {cause}"));
        }
        let reason =
            format!("broken, but it can be repaired: {cause}; `skillfit check --user` says how");
        (Verdict::Review, reason)
    }

    /// One span for each host that lists the skill and whose history could be read.
    fn readable_history(&self, skill: &Profile) -> Vec<Span> {
        let hosts = skill.listing_hosts.iter().copied();
        hosts
            .filter(|host| self.evidence.unread_file(*host).is_none())
            .map(|host| self.evidence.span(host, skill.is_personal))
            .collect()
    }

    /// What keeps a skill however little it is used.
    fn reason_to_keep(&self, skill: &Profile, spans: &[Span]) -> Option<String> {
        let Criteria {
            keep, triggered, ..
        } = self.criteria;
        let names = self.names_of(skill);
        if keep.iter().any(|pattern| matches_any(pattern, &names)) {
            return Some("on the keep list".to_owned());
        }
        if triggered.iter().any(|name| names.contains(name)) {
            return Some("named under [[triggers]]".to_owned());
        }
        let Some(first_host) = skill.listing_hosts.first() else {
            return Some("not listed, so it costs nothing".to_owned());
        };
        if spans.is_empty() {
            return skill.gap_on(*first_host, self.evidence);
        }
        if spans.iter().any(Span::is_enough) {
            return None;
        }
        let history = history_in_words(skill, spans);
        Some(format!(
            "too little history: {history}, and a verdict needs {MIN_SESSIONS} over {MIN_DAYS}"
        ))
    }

    fn names_of(&self, skill: &Profile) -> BTreeSet<String> {
        let of_copies = skill
            .copies
            .iter()
            .flat_map(|copy| self.project.names_of(copy));
        of_copies.chain([skill.name.to_owned()]).collect()
    }

    fn by_use(&self, skill: &Profile, spans: &[Span]) -> (Verdict, String) {
        let used_in = skill.usage.sessions.len() + skill.usage.earlier;
        if used_in == 0 && skill.usage.last.is_none() {
            let history = history_in_words(skill, spans);
            return (Verdict::Hide, format!("never used in {history}"));
        }
        if let Some(idle) = self.stale_for(skill) {
            let idle = count(days(idle) as usize, "day");
            return (
                Verdict::Hide,
                format!("stale: last used {idle} before the last session"),
            );
        }
        let sessions: usize = spans.iter().map(|span| span.sessions).sum();
        let all = count(sessions, "session");
        if used_in.max(1) * RARE < sessions {
            return (
                Verdict::Review,
                format!("rarely used: in {used_in} of {all}"),
            );
        }
        (
            Verdict::Keep,
            format!("used in {} of {all}", used_in.min(sessions)),
        )
    }

    /// How long a stale skill has gone unused. Time in which nobody worked says nothing, so it ends
    /// at the last session.
    fn stale_for(&self, skill: &Profile) -> Option<SignedDuration> {
        let last_use = skill.usage.last?;
        let hosts: &[HostRef] = match &skill.listing_hosts[..] {
            [] => &self.project.hosts,
            hosts => hosts,
        };
        let spans = hosts
            .iter()
            .map(|host| self.evidence.span(*host, skill.is_personal));
        let last_session = spans.filter_map(|span| span.until).max()?;
        let idle = last_session.min(self.criteria.now).duration_since(last_use);
        let is_stale = idle > SignedDuration::from_hours(24 * self.criteria.stale_days)
            && self
                .evidence
                .has_sessions_after(last_use, STALE_SESSIONS, hosts, skill.is_personal);
        is_stale.then_some(idle)
    }

    fn too_young(&self, skill: &Profile) -> Option<&'static str> {
        let born = skill.born.unwrap_or(self.criteria.now);
        if days(self.criteria.now.duration_since(born)) < GRACE_DAYS {
            return Some("less than a week old");
        }
        let hosts = &skill.listing_hosts;
        if !self
            .evidence
            .has_sessions_after(born, GRACE_SESSIONS, hosts, skill.is_personal)
        {
            return Some("too little history: hardly a session is newer than the skill");
        }
        None
    }

    fn remarks(&self, skill: &Profile, verdict: Verdict) -> Vec<String> {
        let mut remarks = Vec::new();
        if verdict != Verdict::Keep || skill.usage.last.is_none() {
            remarks.extend(skill.handicap.clone());
        }
        if verdict == Verdict::Hide {
            let gaps = skill
                .listing_hosts
                .iter()
                .filter_map(|host| skill.gap_on(*host, self.evidence));
            remarks.extend(gaps.map(|gap| format!("{gap}, so it stays listed there")));
        }
        if let Some(only) = self.only_project(skill) {
            remarks.push(format!(
                "used only in one project, so it could move there: {only}"
            ));
        }
        if skill.has_namesake {
            remarks.push("installed more than once".to_owned());
        }
        remarks
    }

    /// The one project in which a personal skill was used, if there is just one.
    fn only_project<'s>(&self, skill: &Profile<'s, '_>) -> Option<&'s str> {
        let is_movable =
            skill.is_personal && !matches!(skill.copies[0].origin, Origin::PluginCache);
        // Of earlier uses, the folders are not known.
        if !is_movable || skill.usage.earlier > 0 {
            return None;
        }
        let folders = skill.usage.folders.iter();
        let mut projects = folders.map(|folder| git_root(folder).unwrap_or(folder));
        let first = projects.next()?;
        let is_home = Some(first) == self.project.tree.environment.home();
        (!is_home && projects.all(|other| other == first)).then_some(first)
    }
}

fn matches_any(pattern: &str, names: &BTreeSet<String>) -> bool {
    let pattern = WildMatch::new(pattern);
    names.iter().any(|name| pattern.matches(name))
}

fn history_in_words(skill: &Profile, spans: &[Span]) -> String {
    let best = spans
        .iter()
        .max_by_key(|span| (span.is_enough(), span.sessions));
    best.copied().unwrap_or_default().in_words() + skill.place_in_words()
}
