//! Which skill each recorded use belongs to.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::checkouts::Checkouts;
use super::history::History;
use crate::files::Node;
use crate::hosts::transcript::{How, Session, Use};
use crate::hosts::{Entry, Scope, conventions};
use crate::paths;
use crate::project::{Appearance, Project};
use crate::skill::SKILL_FILE;

#[derive(Clone, Default)]
pub struct Usage<'p> {
    /// Typed, by the model, and read.
    pub counts: [usize; 3],
    /// Calls that a host has counted, but whose transcripts it has deleted.
    pub earlier: usize,
    pub last: Option<Timestamp>,
    /// By the id of a host, the uses that were calls and not reads.
    pub(super) calls: FxHashMap<&'static str, usize>,
    /// Positions in the history.
    pub(super) sessions: BTreeSet<usize>,
    pub(super) folders: BTreeSet<&'p str>,
}

pub(super) struct Attribution<'p> {
    /// For each of the project's skills. That of copies is with the first.
    pub of_skills: Vec<Usage<'p>>,
    /// By name, the uses that belong to no skill seen here.
    pub strays: FxHashMap<&'p str, Usage<'p>>,
}

/// Finds the skill that a record means, as the position of its first copy.
struct Index<'p> {
    project: &'p Project<'p>,
    checkouts: &'p Checkouts,
    by_name: FxHashMap<&'p str, Vec<(usize, Appearance<'p>)>>,
    /// The paths that were looked up so far.
    by_path: FxHashMap<&'p str, Option<&'p Node>>,
}

pub(super) fn attribute<'p>(
    project: &'p Project,
    history: &'p History,
    checkouts: &'p Checkouts,
) -> Attribution<'p> {
    let mut index = Index::new(project, checkouts);
    let mut of_skills = vec![Usage::default(); project.skills.len()];
    let mut strays = FxHashMap::<_, Usage>::default();
    for (position, session) in history.sessions.iter().enumerate() {
        for record in &session.uses {
            let usage = match index.skill_of(session, record) {
                Some(skill) => &mut of_skills[skill],
                None => strays.entry(name_in(record)).or_default(),
            };
            usage.add(position, session, record);
        }
    }
    Attribution { of_skills, strays }
}

impl<'p> Usage<'p> {
    pub(super) fn calls_on(&self, host: &str) -> usize {
        self.calls.get(host).copied().unwrap_or(0)
    }

    fn add(&mut self, position: usize, session: &'p Session, record: &Use) {
        self.counts[record.how as usize] += 1;
        if record.how != How::Read {
            *self.calls.entry(session.host).or_default() += 1;
        }
        self.last = self.last.max(record.at.or(session.last));
        self.sessions.insert(position);
        if !session.cwd.is_empty() {
            self.folders.insert(&session.cwd);
        }
    }
}

impl<'p> Index<'p> {
    fn new(project: &'p Project, checkouts: &'p Checkouts) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for skill in &project.skills {
            for appearance in project.appearances(skill) {
                let names = [appearance.entry.name.as_str(), skill.name];
                for name in names.into_iter().chain(alias(appearance.entry)) {
                    by_name
                        .entry(name)
                        .or_default()
                        .push((skill.first_copy, appearance));
                }
            }
        }
        Self {
            project,
            checkouts,
            by_name,
            by_path: FxHashMap::default(),
        }
    }

    /// By its path if that is still there, and else by its name, as after a plugin's update.
    fn skill_of(&mut self, session: &Session, record: &'p Use) -> Option<usize> {
        if let Some(file) = record.path.as_deref().and_then(|path| self.file_at(path)) {
            if let Some(skill) = self.project.skill_at(&file.path) {
                return Some(skill.first_copy);
            }
            if !self.may_be_other_version(&file.path) {
                return None;
            }
        }
        self.named(session, name_in(record))
    }

    fn named(&self, session: &Session, name: &str) -> Option<usize> {
        let may_be_in_project = session.cwd.is_empty() || self.checkouts.hold(&session.cwd);
        self.by_name
            .get(name)?
            .iter()
            .filter(|(_, found)| may_be_in_project || found.entry.scope != Scope::Project)
            .min_by_key(|(_, Appearance { host, entry, .. })| {
                (host.id != session.host, entry.name != name, entry.state)
            })
            .map(|(skill, _)| *skill)
    }

    fn file_at(&mut self, path: &'p str) -> Option<&'p Node> {
        if let Some(known) = self.by_path.get(path) {
            return *known;
        }
        let file = self.look_up(path);
        self.by_path.insert(path, file);
        file
    }

    /// A worktree's file stands for the same file of this checkout.
    fn look_up(&self, path: &str) -> Option<&'p Node> {
        let tree = self.project.tree;
        let path = tree.environment.expand(path, &tree.environment.root)?;
        let here = self
            .checkouts
            .inside(&path)
            .and_then(|inside| tree.get(inside));
        here.filter(|file| self.project.skill_at(&file.path).is_some())
            .or_else(|| tree.get(&path))
    }

    /// Whether it lies in a plugin's cache, or in another checkout of this project.
    fn may_be_other_version(&self, path: &str) -> bool {
        let in_this_checkout = paths::within(path, &self.project.tree.environment.root);
        let in_some_checkout = self.checkouts.inside(path);
        conventions::is_in_plugin_cache(path)
            || (in_some_checkout.is_some() && in_some_checkout != in_this_checkout)
    }
}

/// A label such as `plugin:name (alias)` gives the skill a second name.
fn alias(entry: &Entry) -> Option<&str> {
    Some(entry.label.strip_suffix(')')?.rsplit_once(" (")?.1)
}

fn name_in(record: &Use) -> &str {
    match &record.path {
        Some(path) if record.name.is_empty() && paths::name(path) == SKILL_FILE => {
            paths::folder_name(path)
        }
        _ => &record.name,
    }
}
