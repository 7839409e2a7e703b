//! What each host's history can show. Where it is missing, a skill that seems unused may be in
//! daily use.

use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;

use super::checkouts::Checkouts;
use super::history::History;
use crate::hosts::transcript::Session;
use crate::hosts::{HostRef, UseCount, UseCounts};
use crate::project::Project;
use crate::text::count;

pub const MIN_SESSIONS: usize = 20;
pub const MIN_DAYS: i64 = 14;

/// How much history a host has.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub sessions: usize,
    pub since: Option<Timestamp>,
    pub(super) until: Option<Timestamp>,
    pub days: i64,
}

pub struct Evidence {
    /// By host: all its sessions, and those in this project.
    spans: FxHashMap<&'static str, (Span, Span)>,
    /// By host: when each session ended, and whether it was in this project.
    ends: FxHashMap<&'static str, Vec<(Timestamp, bool)>>,
    /// By host, a file of its history that could not be read.
    unread: FxHashMap<&'static str, String>,
    /// By host, its own counts of calls, which outlast its transcripts.
    counters: FxHashMap<&'static str, UseCounts>,
    pub(super) checkouts: Checkouts,
}

impl Span {
    pub fn of<'a>(sessions: impl Iterator<Item = &'a Session> + Clone) -> Self {
        let since = sessions.clone().filter_map(|session| session.first).min();
        let until = sessions.clone().filter_map(|session| session.last).max();
        let days = since
            .zip(until)
            .map_or(0, |(since, until)| days(until.duration_since(since)));
        Self {
            sessions: sessions.count(),
            since,
            until,
            days,
        }
    }

    pub(super) fn is_enough(&self) -> bool {
        self.sessions >= MIN_SESSIONS && self.days >= MIN_DAYS
    }

    pub fn in_words(&self) -> String {
        format!(
            "{} over {}",
            count(self.sessions, "session"),
            count(self.days as usize, "day")
        )
    }
}

/// Whole days, to the nearest hour.
pub(super) fn days(duration: SignedDuration) -> i64 {
    (duration.as_mins() + 30) / (24 * 60)
}

impl Evidence {
    pub fn new(project: &Project, history: &History) -> Self {
        let environment = &project.tree.environment;
        let checkouts = Checkouts::of(environment, &history.sessions);
        let mut unread: FxHashMap<_, _> = history
            .unread
            .iter()
            .map(|(host, path)| (*host, environment.friendly(path)))
            .collect();
        let mut spans = FxHashMap::default();
        let mut counters = FxHashMap::default();
        for host in &project.hosts {
            let sessions = history
                .sessions
                .iter()
                .filter(|session| session.host == host.id);
            let here = sessions
                .clone()
                .filter(|session| checkouts.hold(&session.cwd));
            spans.insert(host.id, (Span::of(sessions), Span::of(here)));
            match host.use_counts(project.tree) {
                Ok(counts) => _ = counters.insert(host.id, counts),
                Err(path) => _ = unread.insert(host.id, environment.friendly(&path)),
            }
        }
        let mut ends = FxHashMap::<_, Vec<_>>::default();
        for session in &history.sessions {
            ends.entry(session.host)
                .or_default()
                .extend(session.last.map(|end| (end, checkouts.hold(&session.cwd))));
        }
        ends.values_mut().for_each(|ends| ends.sort_unstable());

        Self {
            spans,
            ends,
            unread,
            counters,
            checkouts,
        }
    }

    /// Whether these hosts together have had at least `wanted` sessions after `time`.
    pub(super) fn has_sessions_after(
        &self,
        time: Timestamp,
        wanted: usize,
        hosts: &[HostRef],
        is_personal: bool,
    ) -> bool {
        let of_hosts = hosts.iter().filter_map(|host| self.ends.get(host.id));
        let later =
            of_hosts.flat_map(|ends| &ends[ends.partition_point(|(end, _)| *end <= time)..]);
        later
            .filter(|(_, is_here)| is_personal || *is_here)
            .take(wanted)
            .count()
            == wanted
    }

    /// A project's skill is judged by that project's sessions.
    pub(super) fn span(&self, host: HostRef, is_personal: bool) -> Span {
        let (all, here) = self.spans.get(host.id).copied().unwrap_or_default();
        if is_personal { all } else { here }
    }

    pub(super) fn counter(&self, host: HostRef, name: &str) -> Option<&UseCount> {
        self.counters.get(host.id)?.get(name)
    }

    /// A sentence for each of these hosts whose history could not be read.
    pub fn unread_histories(&self, hosts: &[HostRef]) -> Vec<String> {
        let mut notices = Vec::new();
        for host in hosts {
            if let Some(file) = self.unread_file(*host) {
                let name = host.name;
                notices.push(format!(
                    "{file} could not be read, so nothing is hidden from {name}."
                ));
            }
        }
        notices
    }

    pub fn unread_file(&self, host: HostRef) -> Option<&str> {
        self.unread.get(host.id).map(String::as_str)
    }
}
