//! What `audit` and `optimize` have found. Their JSON is these types as they stand.

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::evidence::{Evidence, Span};
use super::hide::Plan;
use super::history::History;
use super::plugins::PluginVerdict;
use super::verdict::{Judged, Verdict};
use crate::hosts::transcript::PassedOver;
use crate::hosts::{Listing, State, Unit};
use crate::project::Project;
use crate::tokens;

#[derive(Serialize)]
pub struct Audit {
    /// The costliest first.
    pub skills: Vec<AuditedSkill>,
    pub history: Vec<HostHistory>,
    pub summary: Summary,
    /// Of all hosts together.
    #[serde(skip)]
    pub span: Span,
    #[serde(skip)]
    pub stale_days: i64,
    #[serde(skip)]
    pub notices: Vec<String>,
}

#[derive(Serialize)]
pub struct AuditedSkill {
    pub name: String,
    pub paths: Vec<String>,
    /// The real files, as reports give them.
    #[serde(skip)]
    pub files: Vec<String>,
    pub uses: Uses,
    pub earlier_uses: usize,
    pub last_used: Option<Timestamp>,
    pub tokens: usize,
    pub visible: bool,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

#[derive(Serialize)]
pub struct Uses {
    pub typed: usize,
    pub model: usize,
    pub read: usize,
}

#[derive(Serialize)]
pub struct HostHistory {
    pub host: &'static str,
    pub sessions: usize,
    pub since: Option<Timestamp>,
    pub days: i64,
    pub resident_tokens: usize,
    pub passed_over: PassedOver,
    /// A file of its history that could not be read.
    pub unread: Option<String>,
    #[serde(skip)]
    pub listed: usize,
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub skills: usize,
    pub installations: usize,
    pub visible: usize,
    pub used: usize,
    pub stale: usize,
    pub never_used: usize,
    pub duplicates: usize,
    pub broken: usize,
}

pub struct Optimization {
    pub plan: Plan,
    pub savings: Vec<Saving>,
    pub plugins: Vec<PluginVerdict>,
    /// On skills that were asked for by name, but are left alone.
    pub warnings: Vec<String>,
    pub notices: Vec<String>,
}

/// The difference between a host's listing before and after the edits.
#[derive(Serialize)]
pub struct Saving {
    pub host: &'static str,
    pub listed_before: usize,
    pub listed_after: usize,
    pub tokens_before: usize,
    pub tokens_after: usize,
    pub descriptions_back: Vec<String>,
    /// `None` for a host without a budget.
    pub room: Option<Room>,
}

/// What a change does to a budget.
#[derive(Serialize)]
pub struct Room {
    pub unit: Unit,
    pub freed: usize,
    pub needed: usize,
    pub limit: usize,
    pub fits: bool,
}

impl Room {
    pub fn between(before: &Listing, after: &Listing) -> Option<Self> {
        Some(Self {
            unit: after.unit(),
            freed: before.needed().saturating_sub(after.needed()),
            needed: after.needed(),
            limit: after.limit()?,
            fits: after.fits(),
        })
    }
}

impl Audit {
    pub fn new(
        project: &Project,
        history: &History,
        evidence: &Evidence,
        skills: &[Judged],
        stale_days: i64,
    ) -> Self {
        Self {
            skills: skills.iter().map(AuditedSkill::of).collect(),
            history: project
                .views
                .iter()
                .map(|view| HostHistory::of(&view.listing, history, evidence))
                .collect(),
            summary: Summary::of(skills),
            span: Span::of(history.sessions.iter()),
            stale_days,
            notices: evidence.unread_histories(&project.hosts),
        }
    }
}

impl AuditedSkill {
    fn of(judged: &Judged) -> Self {
        let skill = &judged.profile;
        let [typed, model, read] = skill.usage.counts;
        Self {
            name: skill.name.to_owned(),
            paths: skill
                .installations
                .iter()
                .map(|path| path.to_string())
                .collect(),
            files: skill
                .copies
                .iter()
                .map(|copy| copy.path.to_owned())
                .collect(),
            uses: Uses { typed, model, read },
            earlier_uses: skill.usage.earlier,
            last_used: skill.usage.last,
            tokens: skill.tokens,
            visible: !skill.listing_hosts.is_empty(),
            verdict: judged.verdict,
            reasons: judged.reasons.clone(),
        }
    }

    pub fn all_uses(&self) -> usize {
        self.uses.typed + self.uses.model + self.uses.read + self.earlier_uses
    }
}

impl HostHistory {
    fn of(listing: &Listing, history: &History, evidence: &Evidence) -> Self {
        let host = listing.host.id;
        let span = Span::of(
            history
                .sessions
                .iter()
                .filter(|session| session.host == host),
        );
        Self {
            host,
            sessions: span.sessions,
            since: span.since,
            days: span.days,
            resident_tokens: tokens::of_own_entries(listing),
            passed_over: history.passed_over.get(host).copied().unwrap_or_default(),
            unread: evidence.unread_file(listing.host).map(str::to_owned),
            listed: listed(listing),
        }
    }
}

impl Summary {
    fn of(skills: &[Judged]) -> Self {
        let mut summary = Self {
            skills: skills.len(),
            ..Self::default()
        };
        let mut repeated_names = FxHashSet::default();
        for Judged {
            profile, is_stale, ..
        } in skills
        {
            let (was_used, is_broken) = (profile.usage.last.is_some(), profile.breakage.is_some());
            summary.installations += profile.installations.len();
            summary.visible += usize::from(!profile.listing_hosts.is_empty());
            summary.used += usize::from(was_used && !is_stale);
            summary.stale += usize::from(*is_stale);
            summary.never_used += usize::from(!was_used && !is_broken);
            summary.broken += usize::from(is_broken);
            if profile.has_namesake {
                repeated_names.insert(profile.copies[0].name);
            }
        }
        summary.duplicates = repeated_names.len();
        summary
    }
}

impl Saving {
    pub fn new(before: &Listing, after: &Listing) -> Self {
        let starved: FxHashSet<_> = before
            .entries
            .iter()
            .filter(|entry| entry.lost_to_budget())
            .map(|entry| (&entry.name, &entry.path))
            .collect();
        let descriptions_back = after
            .entries
            .iter()
            .filter(|entry| entry.state <= State::Cut && !entry.lost_to_budget())
            .filter(|entry| starved.contains(&(&entry.name, &entry.path)))
            .map(|entry| entry.name.to_string())
            .collect();
        Self {
            host: before.host.id,
            listed_before: listed(before),
            listed_after: listed(after),
            tokens_before: tokens::of_own_entries(before),
            tokens_after: tokens::of_own_entries(after),
            descriptions_back,
            room: Room::between(before, after),
        }
    }
}

fn listed(listing: &Listing) -> usize {
    listing
        .own_entries()
        .filter(|entry| entry.is_listed())
        .count()
}
