//! Each skill against the history: how it was used, and what to do with it.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::attribution::{Usage, attribute};
use super::transcripts::{History, Session};
use crate::hosts::{self, Entry, Host, Reason, Scope};
use crate::paths;
use crate::project::{Project, Sight, Skill};
use crate::text::count;

pub const MIN_SESSIONS: usize = 20;
pub const MIN_DAYS: i64 = 14;
const GRACE_DAYS: i64 = 7;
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

pub struct Criteria<'a> {
    pub now: Timestamp,
    pub stale_days: i64,
    pub keep: &'a [String],
}

/// One skill: a file, and its copies.
pub struct Judged<'p, 't> {
    pub name: &'p str,
    pub copies: Vec<&'p Skill<'t>>,
    /// Every path by which a host reaches it.
    pub installations: BTreeSet<&'p str>,
    pub is_personal: bool,
    pub is_visible: bool,
    pub has_namesake: bool,
    /// Its name was used for some other skill, as in another project.
    pub name_is_used_elsewhere: bool,
    pub usage: Usage<'p>,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

/// How much history a host has.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub sessions: usize,
    pub since: Option<Timestamp>,
    until: Option<Timestamp>,
    pub days: i64,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        ["hide", "review", "remove-candidate", "keep"][self as usize]
    }
}

impl Criteria<'_> {
    pub fn is_stale(&self, last_use: Timestamp) -> bool {
        self.now.duration_since(last_use) > SignedDuration::from_hours(24 * self.stale_days)
    }
}

impl Span {
    pub fn of<'a>(sessions: impl Iterator<Item = &'a Session> + Clone) -> Self {
        let (since, until) = (
            sessions.clone().filter_map(|session| session.first).min(),
            sessions.clone().filter_map(|session| session.last).max(),
        );
        Self {
            sessions: sessions.count(),
            since,
            until,
            days: since.zip(until).map_or(0, |(since, until)| days(until.duration_since(since))),
        }
    }

    fn is_enough(&self) -> bool {
        self.sessions >= MIN_SESSIONS && self.days >= MIN_DAYS
    }

    pub fn in_words(&self) -> String {
        format!("{} over {}", count(self.sessions, "session"), count(self.days as usize, "day"))
    }
}

/// Whole days, to the nearest hour.
fn days(duration: SignedDuration) -> i64 {
    (duration.as_mins() + 30) / (24 * 60)
}

pub fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

pub fn judge<'p, 't>(project: &'p Project<'t>, history: &'p History, criteria: &Criteria) -> Vec<Judged<'p, 't>> {
    let (mut usages, strays) = attribute(project, history);
    let is_here = |session: &&Session| paths::within(&session.cwd, &project.tree.place.root).is_some();
    let span = |host: &Host, is_personal| {
        Span::of(history.sessions.iter().filter(|session| session.host == host.id && (is_personal || is_here(session))))
    };
    let spans: FxHashMap<_, _> = project
        .hosts
        .iter()
        .flat_map(|host| [true, false].map(|is_personal| ((host.id, is_personal), span(host, is_personal))))
        .collect();
    let counters = hosts::claude_code::state_file(project.tree.place)
        .filter(|_| project.hosts.contains(&&hosts::claude_code::HOST));
    let counters =
        counters.and_then(|path| crate::syntax::json::parse(project.tree.text(&path)?).ok()).unwrap_or_default();

    let firsts = project.skills.iter().enumerate().filter(|(at, skill)| skill.first_copy == *at);
    let judged = firsts.map(|(at, first)| {
        let copies: Vec<_> = project.copies(first).collect();
        let sights: Vec<_> = copies.iter().flat_map(|copy| project.sights(copy)).collect();
        let mut usage = std::mem::take(&mut usages[at]);
        let on_claude = sights.iter().filter(|sight| *sight.listing.host == hosts::claude_code::HOST);
        if let Some(counter) = on_claude
            .filter_map(|sight| counters["skillUsage"].get(&sight.entry.name))
            .max_by_key(|counter| counter["lastUsedAt"].as_i64())
        {
            usage.earlier = (counter["usageCount"].as_u64().unwrap_or(0) as usize)
                .saturating_sub(usage.claude_calls + strays.get(first.name).copied().unwrap_or(0));
            let last =
                counter["lastUsedAt"].as_i64().and_then(|milliseconds| Timestamp::from_millisecond(milliseconds).ok());
            usage.last = usage.last.max(last.filter(|_| usage.earlier > 0 || !strays.contains_key(first.name)));
        }
        let is_personal = sights.iter().any(|sight| sight.entry.scope != Scope::Project);
        let listing = hosts::distinct(
            sights.iter().filter(|sight| sight.entry.state <= hosts::State::Omitted).map(|sight| sight.listing.host),
        );
        let mut judged = Judged {
            name: sights
                .iter()
                .find(|sight| sight.entry.scope == Scope::Plugin)
                .map_or(first.name, |sight| &sight.entry.name),
            installations: sights.iter().map(|sight| sight.entry.path.as_str()).collect(),
            is_visible: !listing.is_empty(),
            has_namesake: project.named(first.name).nth(1).is_some(),
            name_is_used_elsewhere: strays.contains_key(first.name),
            verdict: Verdict::Keep,
            reasons: Vec::new(),
            copies,
            is_personal,
            usage,
        };
        let spans: Vec<_> = listing.iter().map(|host| spans[&(host.id, is_personal)]).collect();
        let (verdict, reason) = decide(project, history, criteria, &judged, &sights, &spans);
        judged.verdict = verdict;
        judged.reasons = [reason].into_iter().chain(remarks(project, &judged)).collect();
        judged
    });
    judged.collect()
}

fn decide(
    project: &Project,
    history: &History,
    criteria: &Criteria,
    skill: &Judged,
    sights: &[Sight],
    spans: &[Span],
) -> (Verdict, String) {
    let is_broken = |entry: &Entry| !entry.is_loaded() && !matches!(entry.reason, Some(Reason::Shadowed(_)));
    let cause = skill.copies[0].document.illegible().map(str::to_owned);
    if sights.iter().all(|sight| is_broken(sight.entry)) || cause.is_some() {
        return (
            Verdict::RemoveCandidate,
            format!("broken install: {}", sights[0].entry.why(str::to_owned).or(cause).unwrap_or_default()),
        );
    }
    let keep = |reason: String| (Verdict::Keep, reason);
    if criteria.keep.iter().any(|pattern| {
        [skill.name, skill.copies[0].name].iter().any(|name| wildmatch::WildMatch::new(pattern).matches(name))
    }) {
        return keep("on the keep list".into());
    }
    let Some(best) = spans.iter().max_by_key(|span| (span.is_enough(), span.sessions)) else {
        return keep("not listed, so it costs nothing".into());
    };
    let history_in_words = format!("{}{}", best.in_words(), if skill.is_personal { "" } else { " in this project" });
    let idle_days = skill.usage.last.map(|last| days(criteria.now.duration_since(last)));
    let (used_in, sessions) =
        (skill.usage.sessions.len() + skill.usage.earlier, spans.iter().map(|span| span.sessions).sum::<usize>());
    let (verdict, reason) = match idle_days {
        _ if !best.is_enough() => {
            return keep(format!(
                "too little history: {history_in_words}, and a verdict needs {MIN_SESSIONS} over {MIN_DAYS}"
            ));
        }
        None if used_in == 0 => (Verdict::Hide, format!("never used in {history_in_words}")),
        Some(idle) if skill.usage.last.is_some_and(|last| criteria.is_stale(last)) => {
            (Verdict::Hide, format!("stale: last used {} ago", count(idle as usize, "day")))
        }
        _ if used_in.max(1) * RARE < sessions => {
            (Verdict::Review, format!("rarely used: in {used_in} of {}", count(sessions, "session")))
        }
        _ => return keep(format!("used in {} of {}", used_in.min(sessions), count(sessions, "session"))),
    };
    let listed =
        sights.iter().filter_map(|sight| history.first_listing(sight.listing.host.id, &sight.entry.name)).min();
    let changed = || {
        skill
            .copies
            .iter()
            .filter_map(|copy| Timestamp::try_from(std::fs::metadata(&*copy.file.path).ok()?.modified().ok()?).ok())
            .min()
    };
    // A skill that is in the very first listing may be any age, and then the file's time can say more.
    let by_file = listed.is_none_or(|(_, was_new)| !was_new).then(changed).flatten();
    let born = [listed.map(|(first, _)| first), by_file, skill.usage.last].into_iter().flatten().min();
    if born.is_none_or(|born| days(criteria.now.duration_since(born)) < GRACE_DAYS) {
        return keep("less than a week old".into());
    }
    if spans.iter().all(|span| span.until < born) {
        return keep("too little history: every session is older than the skill".into());
    }
    match skill.copies.iter().find_map(|copy| project.callers(copy).next()).filter(|_| verdict == Verdict::Hide) {
        Some(caller) => keep(format!("called by {}", project.tree.place.friendly(&caller.file.path))),
        None => (verdict, reason),
    }
}

fn remarks(project: &Project, skill: &Judged) -> Vec<String> {
    let mut projects: Vec<_> =
        skill.usage.folders.iter().map(|folder| crate::workspace::git_root(folder).unwrap_or(folder)).collect();
    projects.dedup();
    let is_movable = skill.is_personal
        && skill.usage.earlier == 0
        && !matches!(skill.copies[0].origin, crate::project::Origin::PluginCache);
    let moved = matches!(projects[..], [only] if is_movable && Some(only) != project.tree.place.home())
        .then(|| format!("used only in one project, so it could move there: {}", projects[0]));
    moved.into_iter().chain(skill.has_namesake.then(|| "installed more than once".to_owned())).collect()
}
