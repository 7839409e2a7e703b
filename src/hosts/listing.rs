//! A listing: what one host shows its model at one target, and what it leaves out and why.

use std::borrow::Cow;
use std::sync::Arc;

use arcstr::{ArcStr, Substr};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Flaw, HostRef, Problem, ProblemKind};
use crate::files::Node;
use crate::paths::RealPath;
use crate::skill::{Document, Reading, Summary};

pub struct Listing {
    pub(crate) host: HostRef,
    pub model: Option<String>,

    /// False where the host was never observed, or does not always do the same.
    pub exact: bool,
    /// In the host's order, with the skills that it does not list among them.
    pub entries: Vec<Entry>,
    pub budget: Option<Budget>,
    /// The most that the host takes of one description.
    pub cap: Option<usize>,
    /// A limit that the team wrote in the host's settings, though the host ignores it.
    pub(crate) team_cap: Option<usize>,
    /// Some hosts list only names unless told otherwise.
    pub shows_descriptions: bool,
    /// The files whose settings shaped it, weakest first.
    pub(crate) settings_files: Vec<RealPath>,
    pub(crate) problems: Vec<Problem>,
    /// Enabled plugins whose skills could not be read.
    pub unread_plugins: Vec<UnreadPlugin>,
    /// What had to be taken for granted, as a sentence.
    pub assumption: Option<String>,
}

pub struct UnreadPlugin {
    pub name: String,
    /// As a clause.
    pub cause: &'static str,
}

/// A model in wide use that gives the listing less room.
#[derive(Clone, Copy)]
pub struct SmallModel {
    pub name: &'static str,
    /// Its context window as people say it: "200K".
    pub window: &'static str,
    pub limit: usize,
}

pub struct Budget {
    pub unit: Unit,
    pub limit: usize,
    /// What the listing would take with every description whole.
    pub needed: usize,
    pub used: usize,
    /// The model's context window in the same unit, if the limit is a share of it.
    pub window: Option<f64>,
    /// The least setting under which everything fits.
    pub(crate) raise: Option<Raise>,
    pub small_model: Option<SmallModel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Characters,
    Tokens,
}

pub struct Raise {
    /// The settings file in which it takes effect; `None` if no file of the repository can do
    /// that.
    pub file: Option<String>,
    /// In a personal run, the person's own file, where that would do too.
    pub personal_file: Option<String>,
    pub keys: &'static [&'static str],
    pub value: serde_json::Value,
}

/// One skill in one listing.
#[derive(Clone)]
pub struct Entry {
    /// What the host's settings call the skill.
    pub name: Substr,
    /// What the model sees in place of the name.
    pub label: Substr,
    /// The path as the host walked it; empty for a built-in skill.
    pub path: ArcStr,
    /// The path that the model is given, where the host gives one.
    pub(super) location: String,
    pub(super) file: Option<EntryFile>,
    pub scope: Scope,
    pub is_command: bool,
    pub state: State,
    /// Why its state is not `Full`.
    pub reason: Option<Reason>,
    /// As the model gets it.
    pub description: Option<Substr>,
    /// What it takes of the listing now.
    pub cost: usize,
    /// What it would take if it were listed whole.
    pub full_cost: usize,
}

#[derive(Clone)]
pub(super) struct EntryFile {
    pub path: RealPath,
    pub summary: Arc<Summary>,
    pub reading: Arc<Reading>,
    /// The entry is only declared in this file, or made from it.
    pub is_derived: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Project,
    User,
    Plugin,
    Builtin,
}

/// How much of a skill the model sees, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Full,
    /// The end of its description is missing.
    Cut,
    NameOnly,
    /// The budget had no room even for its name.
    Omitted,
    /// It is kept from the model, though the host knows it.
    Hidden,
    NotLoaded,
}

#[derive(Clone)]
pub enum Reason {
    /// The skill guards itself.
    Guard,
    Setting {
        effect: SettingEffect,
        words: &'static str,
    },
    /// It waits until a file that matches its `paths` is read.
    Paths,
    Cap,
    Budget,
    Undescribed,
    /// The host takes this other file of the same name.
    Shadowed(RealPath),
    /// The host's reading of the file has the cause.
    Fault,
    /// Where or under what name it lies, in words.
    Place(Cow<'static, str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingEffect {
    NameOnly,
    /// It is meant for the user to start, and not the model.
    UserOnly,
    /// It is not meant to be started.
    Off,
}

impl std::fmt::Display for Unit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Characters => "characters",
            Self::Tokens => "tokens",
        })
    }
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Cut => "cut",
            Self::NameOnly => "name-only",
            Self::Omitted => "omitted",
            Self::Hidden => "hidden",
            Self::NotLoaded => "not-loaded",
        }
    }

    pub fn in_words(self) -> &'static str {
        if self == Self::NotLoaded {
            "not loaded"
        } else {
            self.as_str()
        }
    }
}

/// What callers ask of an entry.
impl Entry {
    /// The real file, or the link or folder that stands in its way. `None` for a built-in skill.
    pub fn file(&self) -> Option<&RealPath> {
        Some(&self.file.as_ref()?.path)
    }

    /// The same, unless it is a workflow or another entry that no rule judges.
    pub(crate) fn skill_file(&self) -> Option<&RealPath> {
        Some(&self.file.as_ref().filter(|file| !file.is_derived)?.path)
    }

    pub(crate) fn reading(&self) -> Option<&Reading> {
        Some(&self.file.as_ref()?.reading)
    }

    /// The text that it would be listed with, but for caps, budgets and guards.
    pub fn whole_description(&self) -> Option<&Substr> {
        self.reading()?.description.as_ref()
    }

    /// The plugin that it comes from, where its name says so.
    pub fn plugin(&self) -> Option<&str> {
        let (prefix, _) = self.name.split_once(':')?;
        (self.scope == Scope::Plugin).then_some(prefix)
    }

    pub fn is_listed(&self) -> bool {
        self.state <= State::NameOnly
    }

    pub fn is_loaded(&self) -> bool {
        self.state != State::NotLoaded
    }

    /// Whether the host means to list it, so that it asks for room.
    pub fn wants_room(&self) -> bool {
        self.state <= State::Omitted
    }

    /// What it asks of the budget.
    pub fn weight(&self) -> usize {
        if self.wants_room() { self.full_cost } else { 0 }
    }

    /// Whether the model may start the skill, now or once the budget or its `paths` allow.
    pub fn is_open_to_model(&self) -> bool {
        self.wants_room() || self.waits_on_paths()
    }

    pub fn waits_on_paths(&self) -> bool {
        matches!(self.reason, Some(Reason::Paths))
    }

    pub fn lost_to_budget(&self) -> bool {
        matches!(self.reason, Some(Reason::Budget))
    }

    pub fn shadowed_by(&self) -> Option<&RealPath> {
        match &self.reason {
            Some(Reason::Shadowed(winner)) => Some(winner),
            _ => None,
        }
    }

    /// What a setting does to it, if a setting is why it is not listed whole.
    pub fn setting(&self) -> Option<SettingEffect> {
        match self.reason {
            Some(Reason::Setting { effect, .. }) => Some(effect),
            _ => None,
        }
    }

    /// Why it is not listed whole, in words.
    pub fn why(&self, show_path: impl Fn(&str) -> String) -> Option<String> {
        Some(match self.reason.as_ref()? {
            Reason::Guard => "manual".into(),
            Reason::Setting { words, .. } => words.to_string(),
            Reason::Place(words) => words.to_string(),
            Reason::Paths => "paths".into(),
            Reason::Cap => "past the description cap".into(),
            Reason::Budget => "over budget".into(),
            Reason::Undescribed => "no description".into(),
            Reason::Shadowed(winner) => format!("shadowed by {}", show_path(winner)),
            Reason::Fault => self.reading()?.fault.as_ref()?.cause.clone(),
        })
    }
}

/// What hosts do to an entry as they build a listing.
impl Entry {
    /// A skill of the host's own. Its text is the host's, so only its cost is known.
    pub(super) fn builtin(name: impl Into<Substr>, cost: usize) -> Self {
        let name = name.into();
        Self {
            label: name.clone(),
            name,
            path: ArcStr::new(),
            location: String::new(),
            file: None,
            scope: Scope::Builtin,
            is_command: false,
            state: State::Full,
            reason: None,
            description: None,
            cost,
            full_cost: cost,
        }
    }

    /// One that no skill's file stands for, such as a command that is written in a manifest. No rule
    /// judges it, but it takes room.
    pub(super) fn declared_in(file: &Node, name: &str, scope: Scope, reading: Reading) -> Self {
        let summary = Arc::clone(Document::from_text(String::new()).summary());
        let mut entry = Self {
            path: file.path.clone(),
            scope,
            is_command: true,
            file: Some(EntryFile {
                path: file.path.clone(),
                summary,
                reading: Arc::default(),
                is_derived: true,
            }),
            ..Self::builtin(name, 0)
        };
        entry.take_reading(reading.into());
        entry
    }

    pub(super) fn take_reading(&mut self, reading: Arc<Reading>) {
        self.description = reading.description.clone().filter(|_| self.is_listed());
        if reading.dropped().is_some() {
            self.demote(State::NotLoaded, Reason::Fault);
        } else if reading.manual {
            self.demote(State::Hidden, Reason::Guard);
        }
        if let Some(file) = &mut self.file {
            file.reading = reading;
        }
    }

    pub(super) fn summary(&self) -> Option<&Summary> {
        Some(&self.file.as_ref()?.summary)
    }

    /// The `name` that the host has read in the frontmatter.
    pub(super) fn declared_name(&self) -> Option<&str> {
        self.reading()?.name.as_deref()
    }

    pub(super) fn description_or_empty(&self) -> &str {
        self.description.as_deref().unwrap_or_default()
    }

    /// Moves the entry to a worse state. One that is already worse off keeps its own reason.
    pub(super) fn demote(&mut self, state: State, reason: Reason) {
        if state <= self.state {
            return;
        }
        self.state = state;
        self.reason = Some(reason);
        if state >= State::NameOnly {
            self.description = None;
        }
        if state >= State::Omitted {
            self.cost = 0;
        }
    }

    pub(super) fn refuse(&mut self, cause: impl Into<Cow<'static, str>>) {
        self.demote(State::NotLoaded, Reason::Place(cause.into()));
    }

    /// A setting that hides the skill says more than its own guard does, so it becomes the reason.
    pub(super) fn apply_setting(&mut self, effect: SettingEffect, words: &'static str) {
        let reason = Reason::Setting { effect, words };
        match effect {
            SettingEffect::NameOnly => self.demote(State::NameOnly, reason),
            _ if self.state == State::Hidden => self.reason = Some(reason),
            _ => self.demote(State::Hidden, reason),
        }
    }

    pub(super) fn rename(&mut self, name: impl Into<Substr>) {
        self.name = name.into();
        self.label = self.name.clone();
    }

    pub(super) fn use_declared_name(&mut self) {
        if let Some(declared) = self.declared_name()
            && declared != self.name
        {
            self.rename(declared.to_owned());
        }
    }

    pub(super) fn price(&mut self, cost: usize) {
        self.full_cost = cost;
        self.cost = if self.is_listed() { cost } else { 0 };
    }
}

impl Listing {
    pub fn unit(&self) -> Unit {
        self.budget
            .as_ref()
            .map_or(Unit::Characters, |budget| budget.unit)
    }

    pub fn used(&self) -> usize {
        match &self.budget {
            Some(budget) => budget.used,
            None => self.entries.iter().map(|entry| entry.cost).sum(),
        }
    }

    pub fn needed(&self) -> usize {
        self.budget
            .as_ref()
            .map_or_else(|| self.used(), |budget| budget.needed)
    }

    pub fn limit(&self) -> Option<usize> {
        self.budget.as_ref().map(|budget| budget.limit)
    }

    /// What it needs, in millionths of its limit. `None` without a budget.
    pub fn fullness(&self) -> Option<u64> {
        Some(self.needed() as u64 * 1_000_000 / self.limit()?.max(1) as u64)
    }

    /// Whether the budget takes nothing from any skill.
    pub fn fits(&self) -> bool {
        self.limit().is_none_or(|limit| self.needed() <= limit)
            && !self.entries.iter().any(Entry::lost_to_budget)
    }

    /// The least setting under which it fits, if a file of the repository can hold that.
    pub fn raise_in_repository(&self) -> Option<&Raise> {
        self.budget
            .as_ref()?
            .raise
            .as_ref()
            .filter(|raise| raise.file.is_some())
    }

    /// The model on which it would overflow, though it fits on its own.
    pub fn overflows_on(&self) -> Option<SmallModel> {
        let small = self.budget.as_ref()?.small_model?;
        (self.fits() && self.needed() > small.limit).then_some(small)
    }

    /// Why a whole file, plugin or path plays no part in it, each as a sentence without its stop.
    pub fn refusals(&self) -> impl Iterator<Item = &str> {
        let is_refusal = |problem: &&Problem| {
            matches!(
                problem.kind,
                ProblemKind::Discarded(_)
                    | ProblemKind::BrokenPath(Flaw {
                        is_harmless: false,
                        ..
                    })
            )
        };
        self.problems
            .iter()
            .filter(is_refusal)
            .map(|problem| &*problem.message)
    }

    /// The entries that are not built in.
    pub fn own_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| entry.scope != Scope::Builtin)
    }

    pub fn cost_of_built_ins(&self) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.scope == Scope::Builtin)
            .map(Entry::weight)
            .sum()
    }

    /// The entries that the budget has brought to this state.
    pub fn victims(&self, state: State) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(move |entry| entry.state == state && entry.lost_to_budget())
    }
}

/// Keeps the first entry that loads each real file.
pub(super) fn drop_repeated_files(entries: &mut Vec<Entry>) {
    let mut seen = FxHashSet::default();
    entries.retain(|entry| match entry.file() {
        Some(file) if entry.is_loaded() => seen.insert(RealPath::clone(file)),
        _ => true,
    });
}

/// Of the entries that `compete`, the first of each name wins. A built-in or the winner's own file
/// just gives way.
pub(super) fn shadow(entries: &mut Vec<Entry>, competes: impl Fn(&Entry) -> bool) {
    let mut fates = fates(entries, competes).into_iter();
    entries.retain_mut(|entry| match fates.next() {
        Some(Fate::Vanishes) => false,
        Some(Fate::Loses(reason)) => {
            entry.demote(State::NotLoaded, reason);
            true
        }
        Some(Fate::Stays) | None => true,
    })
}

enum Fate {
    Stays,
    Loses(Reason),
    Vanishes,
}

fn fates(entries: &[Entry], competes: impl Fn(&Entry) -> bool) -> Vec<Fate> {
    let mut winners = FxHashMap::with_capacity_and_hasher(entries.len(), Default::default());
    let mut fates = Vec::with_capacity(entries.len());
    for (at, entry) in entries.iter().enumerate() {
        let winner = if competes(entry) {
            *winners.entry(&entry.name).or_insert(at)
        } else {
            at
        };
        fates.push(if winner == at {
            Fate::Stays
        } else {
            fate_of_loser(entry, &entries[winner])
        });
    }
    fates
}

fn fate_of_loser(loser: &Entry, winner: &Entry) -> Fate {
    match (loser.file(), winner.file()) {
        (Some(own), Some(other)) if own != other => {
            Fate::Loses(Reason::Shadowed(RealPath::clone(other)))
        }
        (Some(_), None) => Fate::Loses(Reason::Place("a built-in skill has that name".into())),
        _ => Fate::Vanishes,
    }
}
