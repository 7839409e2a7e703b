//! Which skill each recorded use belongs to.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::checkouts::Checkouts;
use super::transcripts::{History, How, Session, Use};
use crate::hosts::{self, Entry, Scope};
use crate::paths;
use crate::project::{Appearance, Project};
use crate::skill::SKILL_FILE;

#[derive(Clone, Default)]
pub struct Usage<'p> {
    /// Typed, by the model, and read.
    pub counts: [usize; 3],
    /// Calls that Claude Code counted, but whose transcripts it has deleted.
    pub earlier: usize,
    pub last: Option<Timestamp>,
    pub(super) claude_calls: usize,
    pub(super) sessions: BTreeSet<usize>,
    pub(super) folders: BTreeSet<&'p str>,
}

/// The usage of each skill, at its first copy; and by name, the count of uses that belong to no skill seen here.
pub(super) fn attribute<'p>(
    project: &'p Project,
    history: &'p History,
    checkouts: &Checkouts,
) -> (Vec<Usage<'p>>, FxHashMap<&'p str, usize>) {
    let (tree, root) = (project.tree, &project.tree.environment.root);
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    for (skill, Appearance { listing, entry, .. }) in project.skills.iter().flat_map(|skill| {
        project
            .appearances(skill)
            .map(move |appearance| (skill, appearance))
    }) {
        let alias = entry
            .label
            .strip_suffix(')')
            .and_then(|label| label.rsplit_once(" ("))
            .map(|(_, alias)| alias);
        for name in [entry.name.as_str(), skill.name].into_iter().chain(alias) {
            by_name
                .entry(name)
                .or_default()
                .push((skill.first_copy, listing.host.id, entry));
        }
    }
    // A worktree's file stands for the same file of this checkout.
    let file_at = |path: &str| {
        let path = tree.environment.expand(path, root)?;
        let here = checkouts.inside(&path).and_then(|inside| tree.get(inside));
        here.filter(|file| project.skill_at(file).is_some())
            .or_else(|| tree.get(&path))
    };
    let mut by_path = FxHashMap::default();
    let mut identify = |session: &Session, record: &'p Use| {
        let name = record
            .path
            .as_deref()
            .filter(|path| record.name.is_empty() && paths::name(path) == SKILL_FILE)
            .map_or(record.name.as_str(), paths::folder_name);
        let real = record
            .path
            .as_deref()
            .and_then(|path| *by_path.entry(path).or_insert_with(|| file_at(path)));
        // A path that is gone, as after a plugin's update, leaves the name to go by.
        let named = || {
            let is_at_home = |entry: &Entry| {
                entry.scope != Scope::Project
                    || checkouts.hold(&session.cwd)
                    || session.cwd.is_empty()
            };
            let candidates = by_name
                .get(name)?
                .iter()
                .filter(|(.., entry)| is_at_home(entry));
            candidates
                .min_by_key(|(_, host, entry)| {
                    (*host != session.host, entry.name != name, entry.state)
                })
                .map(|(at, ..)| *at)
        };
        // So does another version of it: in a plugin's cache, or where a worktree's branch keeps it.
        let is_old_version = |path: &str| {
            path.contains("/plugins/cache/")
                || (checkouts.inside(path).is_some()
                    && checkouts.inside(path) != paths::within(path, root))
        };
        match real.map(|file| (project.skill_at(file), &file.path)) {
            Some((Some(skill), _)) => Ok(skill.first_copy),
            Some((None, path)) if !is_old_version(path) => Err(name),
            _ => named().ok_or(name),
        }
    };
    let (mut usages, mut strays) = (
        vec![Usage::default(); project.skills.len()],
        FxHashMap::default(),
    );
    for (at, session) in history.sessions.iter().enumerate() {
        for record in &session.uses {
            let is_claude_call =
                usize::from(session.host == hosts::claude_code::HOST.id && record.how != How::Read);
            match identify(session, record) {
                Ok(skill) => {
                    let usage = &mut usages[skill];
                    usage.counts[record.how as usize] += 1;
                    usage.claude_calls += is_claude_call;
                    usage.last = usage.last.max(record.at.or(session.last));
                    usage.sessions.insert(at);
                    usage
                        .folders
                        .extend(Some(session.cwd.as_str()).filter(|cwd| !cwd.is_empty()));
                }
                Err(name) => *strays.entry(name).or_default() += is_claude_call,
            }
        }
    }
    (usages, strays)
}
