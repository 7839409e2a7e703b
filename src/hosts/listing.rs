//! A listing: what one host shows its model at one target, and what it leaves out and why.

use std::borrow::{Borrow, BorrowMut, Cow};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Host;
use crate::files::Node;
use crate::skill::Reading;
use crate::text::Span;

pub struct Listing<'t> {
    pub host: &'static Host,
    pub model: Option<String>,
    pub exact: bool,
    /// In the host's order, with the skills that it does not list among them.
    pub entries: Vec<Entry<'t>>,
    pub budget: Option<Budget>,
    /// The most that the host takes of one description.
    pub cap: Option<usize>,
    /// A limit that the team wrote in the host's settings, though the host ignores it.
    pub team_cap: Option<usize>,
    /// Codex lists only names unless told otherwise.
    pub shows_descriptions: bool,
    /// The files whose settings shaped it, weakest first.
    pub settings_files: Vec<&'t Node>,
    pub problems: Vec<Problem<'t>>,
    /// Enabled plugins whose skills could not be read.
    pub unread_plugins: Vec<String>,
}

pub struct Budget {
    pub unit: &'static str,
    pub limit: usize,
    /// What the listing would take with every description whole.
    pub needed: usize,
    pub used: usize,
    /// The model's context window in the same unit, if the limit is a share of it.
    pub window: Option<f64>,
    /// The least setting under which everything fits.
    pub raise: Option<Raise>,
}

pub struct Raise {
    /// The settings file in which it takes effect; `None` if no file of the repository can do that.
    pub file: Option<String>,
    pub keys: &'static [&'static str],
    pub value: serde_json::Value,
}

#[derive(Clone)]
pub struct Entry<'t> {
    /// What the host's settings call the skill.
    pub name: String,
    pub label: String,
    /// The path as the host walked it; empty for a built-in skill.
    pub path: String,
    /// The path that the model is given, where the host gives one.
    pub location: String,
    /// The real file, or the link or folder that stands in its way.
    pub file: Option<&'t Node>,
    pub reading: Option<&'t Reading>,
    pub scope: Scope,
    pub is_command: bool,
    pub state: State,
    pub reason: Option<Reason<'t>>,
    pub description: Option<Cow<'t, str>>,
    /// What it takes of the listing now, and what it would take if listed whole.
    pub cost: usize,
    pub full_cost: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Project,
    User,
    Plugin,
    Builtin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Full,
    Cut,
    NameOnly,
    Omitted,
    Hidden,
    NotLoaded,
}

#[derive(Clone)]
pub enum Reason<'t> {
    Guard,
    /// A setting, in words.
    Setting(Cow<'static, str>),
    Paths,
    Cap,
    Budget,
    Undescribed,
    Shadowed(&'t Node),
    /// The reading has the cause.
    Fault,
    /// Where or under what name it lies, in words.
    Place(Cow<'static, str>),
}

/// Something wrong with a file of settings.
pub struct Problem<'t> {
    pub kind: ProblemKind,
    pub file: &'t Node,
    pub span: Span,
    pub message: String,
    pub help: String,
}

pub enum ProblemKind {
    /// The host throws the file away. It holds the text that the host would accept, if that is plain.
    Discarded(Option<String>),
    /// A manifest that keeps a plugin's skills from loading.
    VoidPlugin,
    /// `maxSkillDescriptionChars`.
    IgnoredCap,
    /// A key of `skillOverrides` that reaches no skill, and the folder that it probably means.
    IdleOverride {
        key: String,
        meant: Option<String>,
    },
    /// A near miss of a key that the host reads.
    Misspelled {
        meant: Option<String>,
    },
    Ignored,
}

impl State {
    pub fn as_str(self) -> &'static str {
        [
            "full",
            "cut",
            "name-only",
            "omitted",
            "hidden",
            "not-loaded",
        ][self as usize]
    }
}

impl<'t> Entry<'t> {
    /// A skill of the host's own. Its text is the host's, so only its cost is known.
    pub(super) fn builtin(name: &str, cost: usize) -> Self {
        Self {
            name: name.to_owned(),
            label: name.to_owned(),
            path: String::new(),
            location: String::new(),
            file: None,
            reading: None,
            scope: Scope::Builtin,
            is_command: false,
            state: State::Full,
            reason: None,
            description: None,
            cost,
            full_cost: cost,
        }
    }

    pub fn is_listed(&self) -> bool {
        self.state <= State::NameOnly
    }

    pub fn is_loaded(&self) -> bool {
        self.state != State::NotLoaded
    }

    /// Whether the model may start the skill, now or once the budget or its `paths` allow.
    pub fn is_open_to_model(&self) -> bool {
        self.state <= State::Omitted || matches!(self.reason, Some(Reason::Paths))
    }

    pub fn lost_to_budget(&self) -> bool {
        matches!(self.reason, Some(Reason::Budget))
    }

    /// Why it is not listed whole, in words.
    pub fn why(&self, show_path: impl Fn(&str) -> String) -> Option<String> {
        Some(match self.reason.as_ref()? {
            Reason::Guard => "manual".into(),
            Reason::Setting(words) | Reason::Place(words) => words.to_string(),
            Reason::Paths => "paths".into(),
            Reason::Cap => "past the description cap".into(),
            Reason::Budget => "over budget".into(),
            Reason::Undescribed => "no description".into(),
            Reason::Shadowed(winner) => format!("shadowed by {}", show_path(&winner.path)),
            Reason::Fault => self.reading?.fault.as_ref()?.cause.clone(),
        })
    }

    /// Moves the entry to a worse state. One that is already worse off keeps its own reason.
    pub(super) fn demote(&mut self, state: State, reason: Reason<'t>) {
        if state > self.state {
            (self.state, self.reason) = (state, Some(reason));
            if state >= State::NameOnly {
                self.description = None;
            }
            if state >= State::Omitted {
                self.cost = 0;
            }
        }
    }

    pub(super) fn refuse(&mut self, cause: impl Into<Cow<'static, str>>) {
        self.demote(State::NotLoaded, Reason::Place(cause.into()));
    }

    pub(super) fn switch_off(&mut self, setting: impl Into<Cow<'static, str>>) {
        let reason = Reason::Setting(setting.into());
        match self.state {
            State::Hidden => self.reason = Some(reason),
            _ => self.demote(State::Hidden, reason),
        }
    }

    pub(super) fn rename(&mut self, name: String) {
        self.label.clone_from(&name);
        self.name = name;
    }

    pub(super) fn price(&mut self, cost: usize) {
        self.full_cost = cost;
        self.cost = if self.is_listed() { cost } else { 0 };
    }
}

impl<'t> Listing<'t> {
    pub(super) fn new(host: &'static Host, entries: Vec<Entry<'t>>) -> Self {
        Self {
            host,
            model: None,
            exact: host.version.is_some(),
            entries,
            budget: None,
            cap: None,
            team_cap: None,
            shows_descriptions: true,
            settings_files: Vec::new(),
            problems: Vec::new(),
            unread_plugins: Vec::new(),
        }
    }

    pub fn unit(&self) -> &'static str {
        self.budget
            .as_ref()
            .map_or("characters", |budget| budget.unit)
    }

    pub fn used(&self) -> usize {
        self.budget.as_ref().map_or_else(
            || self.entries.iter().map(|entry| entry.cost).sum(),
            |budget| budget.used,
        )
    }

    pub fn needed(&self) -> usize {
        self.budget
            .as_ref()
            .map_or_else(|| self.used(), |budget| budget.needed)
    }

    /// The entries that are not built in.
    pub fn own_entries(&self) -> impl Iterator<Item = &Entry<'t>> {
        self.entries
            .iter()
            .filter(|entry| entry.scope != Scope::Builtin)
    }
}

/// Keeps the first entry that loads each real file.
pub(super) fn drop_repeated_files(entries: &mut Vec<Entry>) {
    let mut seen = FxHashSet::with_capacity_and_hasher(entries.len(), Default::default());
    entries.retain(|entry| {
        !entry.is_loaded() || entry.file.is_none_or(|file| seen.insert(&file.path))
    });
}

/// Of the entries that `compete`, the first of each name wins. A built-in or the winner's own file just gives way.
pub(super) fn shadow<'t>(
    entries: &mut Vec<impl BorrowMut<Entry<'t>>>,
    competes: impl Fn(&Entry<'t>) -> bool,
) {
    let mut winners = FxHashMap::with_capacity_and_hasher(entries.len(), Default::default());
    let beaten_by: Vec<_> = (entries.iter().map(Borrow::borrow).enumerate())
        .map(|(at, entry): (_, &Entry<'t>)| {
            let (winner_at, winner) =
                *competes(entry).then(|| winners.entry(&entry.name).or_insert((at, entry.file)))?;
            (winner_at != at).then_some(winner)
        })
        .collect();
    let mut beaten_by = beaten_by.into_iter();
    entries.retain_mut(|entry| {
        let entry: &mut Entry<'t> = entry.borrow_mut();
        match (beaten_by.next().flatten(), entry.file) {
            (None, _) => {}
            (Some(Some(winner)), Some(file)) if winner.path != file.path => {
                entry.demote(State::NotLoaded, Reason::Shadowed(winner))
            }
            (Some(None), Some(_)) => entry.refuse("a built-in skill has that name"),
            _ => return false,
        }
        true
    });
}
