//! Evidence of use from the hosts' transcripts. Only names, paths and times leave this module, never their text.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod lines;
mod opencode;
mod pi;
mod shell;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
pub use lines::{Format, scan};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::files::Environment;
use crate::hosts::Host;
use crate::paths;
use crate::skill::SKILL_FILE;

pub static FORMATS: &[&Format] = &[
    &claude_code::FORMAT,
    &codex::FORMAT,
    &pi::FORMAT,
    &copilot::FORMAT,
    &cursor::FORMAT,
];

#[derive(Default)]
pub struct Session {
    pub host: &'static str,
    pub id: String,
    pub cwd: String,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    pub uses: Vec<Use>,
    /// It starts with a copy of another session, whose records may have been given new times.
    is_fork: bool,
    /// When each name was first listed.
    listed: FxHashMap<String, Timestamp>,
    pub passed_over: PassedOver,
    /// The path of its file, if that could not be read.
    unread: Option<String>,
    has_known_record: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Typed,
    Model,
    Read,
}

#[derive(Debug)]
pub struct Use {
    pub how: How,
    /// At least one of these two says which skill it was.
    pub name: String,
    pub path: Option<String>,
    pub at: Option<Timestamp>,
    /// The record's id, which a resumed or forked transcript repeats.
    id: String,
}

#[derive(Clone, Copy, Default, Debug, PartialEq, Serialize)]
pub struct PassedOver {
    pub torn_lines: usize,
    pub unknown_records: usize,
    /// Locked, corrupt or not readable.
    pub unreadable_files: usize,
    /// Those of them that are compressed.
    #[serde(skip_serializing_if = "is_zero")]
    pub compressed_files: usize,
}

#[derive(Default)]
pub struct History {
    pub sessions: Vec<Session>,
    /// For each host, when each name was first listed.
    first_listed: FxHashMap<&'static str, FxHashMap<String, Timestamp>>,
    pub passed_over: FxHashMap<&'static str, PassedOver>,
    /// For each host, the first of the files that could not be read.
    pub unread: FxHashMap<&'static str, String>,
    not_understood: FxHashMap<&'static str, Vec<String>>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Session {
    fn could_not_read(&mut self, path: &Path) {
        self.passed_over.unreadable_files += 1;
        self.passed_over.compressed_files += usize::from(is_compressed(path));
        self.unread = Some(paths::from_native(path));
    }

    fn is_not_understood(&self) -> bool {
        !self.has_known_record && self.passed_over.unknown_records + self.passed_over.torn_lines > 0
    }

    fn used(&mut self, how: How, name: &str, path: Option<&str>, at: Option<Timestamp>, id: &str) {
        let path = path.map(|path| {
            if path.starts_with("~/") {
                path.to_owned()
            } else {
                paths::normalize(&paths::join(&self.cwd, &path.replace('\\', "/")))
            }
        });
        self.uses.push(Use {
            how,
            name: name.to_owned(),
            path,
            at,
            id: id.to_owned(),
        });
    }

    /// Notes a read of `path`, if that is a skill's file.
    fn read(&mut self, path: &str, at: Option<Timestamp>, id: &str) {
        if path.rsplit(['/', '\\']).next() == Some(SKILL_FILE) {
            self.used(How::Read, "", Some(path), at, id);
        }
    }

    fn ran(&mut self, command: &str, at: Option<Timestamp>, id: &str) {
        shell::files_read(command)
            .iter()
            .for_each(|path| self.read(path, at, id));
    }

    fn saw_listed<'a>(&mut self, names: impl Iterator<Item = &'a str>, at: Option<Timestamp>) {
        if let Some(at) = at.or(self.first) {
            names.for_each(|name| _ = self.listed.entry(name.to_owned()).or_insert(at));
        }
    }

    /// The names in a listing made of `<name>` elements.
    fn saw_listed_in_xml(&mut self, listing: &str, at: Option<Timestamp>) {
        self.saw_listed(
            listing
                .split("<name>")
                .skip(1)
                .filter_map(|rest| Some(rest.split_once("</name>")?.0)),
            at,
        );
    }

    /// Takes back the uses of a call that failed or was refused.
    fn failed(&mut self, id: &str) {
        let kept = self
            .uses
            .iter()
            .rposition(|earlier| earlier.id == id)
            .map_or(0..0, |last| {
                self.uses[..last]
                    .iter()
                    .rposition(|earlier| earlier.id != id)
                    .map_or(0, |at| at + 1)..last + 1
            });
        self.uses.drain(kept);
    }
}

impl History {
    /// Reads every host's transcripts. `start` gets their size in bytes, and `progress` that of each as it is done.
    pub fn read(
        environment: &Environment,
        hosts: &[&'static Host],
        start: impl FnOnce(u64),
        progress: impl Fn(u64) + Sync,
    ) -> Self {
        let mut files: Vec<_> = FORMATS
            .iter()
            .flat_map(|format| {
                (format.folders)(environment)
                    .into_iter()
                    .flat_map(|folder| transcripts_in(&folder, format))
                    .map(move |file| (*format, file))
            })
            .collect();
        files.sort_by_key(|(_, (_, size))| std::cmp::Reverse(*size));
        start(files.iter().map(|(_, (_, size))| size).sum());

        let history = std::sync::Mutex::new(Self::default());
        files
            .iter()
            .par_bridge()
            .for_each(|(format, (path, size))| {
                let session = lines::scan_file(format, path);
                let mut history = history.lock().expect("no panic under the lock");
                if session.is_not_understood() {
                    history
                        .not_understood
                        .entry(format.host)
                        .or_default()
                        .push(paths::from_native(path));
                }
                history.add(session);
                progress(*size);
            });
        let mut history = history.into_inner().expect("no panic under the lock");
        // One odd file is no cause for doubt. Most of them mean that the host has changed its format.
        for (host, odd) in std::mem::take(&mut history.not_understood) {
            let all = files
                .iter()
                .filter(|(format, _)| format.host == host)
                .count();
            history.unread.extend(
                odd.iter()
                    .min()
                    .filter(|_| odd.len() * 2 > all)
                    .map(|first| (host, first.clone())),
            );
        }
        // Both versions keep their sessions in one database.
        let opencode = hosts
            .iter()
            .map(|host| host.id)
            .find(|id| id.starts_with("opencode"))
            .unwrap_or("opencode");
        opencode::sessions(environment, opencode)
            .into_iter()
            .for_each(|session| history.add(session));
        history.drop_repeats();
        history
    }

    /// When a host first listed `name`, and whether an earlier listing shows that it was new then.
    pub fn first_listing(&self, host: &str, name: &str) -> Option<(Timestamp, bool)> {
        let listed = self.first_listed.get(host)?;
        listed
            .get(name)
            .map(|first| (*first, listed.values().any(|other| other < first)))
    }

    fn add(&mut self, mut session: Session) {
        let (total, own) = (
            self.passed_over.entry(session.host).or_default(),
            session.passed_over,
        );
        *total = PassedOver {
            torn_lines: total.torn_lines + own.torn_lines,
            unknown_records: total.unknown_records + own.unknown_records,
            unreadable_files: total.unreadable_files + own.unreadable_files,
            compressed_files: total.compressed_files + own.compressed_files,
        };
        if let Some(path) = session.unread.take() {
            let first = self
                .unread
                .entry(session.host)
                .or_insert_with(|| path.clone());
            *first = path.min(first.clone());
        }
        for (name, at) in std::mem::take(&mut session.listed) {
            self.first_listed
                .entry(session.host)
                .or_default()
                .entry(name)
                .and_modify(|first| *first = at.min(*first))
                .or_insert(at);
        }
        if session.first.is_some() {
            self.sessions.push(session);
        }
    }

    /// Joins the files of one session, and counts a use that a fork repeats only where it first happened.
    fn drop_repeats(&mut self) {
        self.sessions
            .sort_by(|a, b| (a.is_fork, a.last, &a.id).cmp(&(b.is_fork, b.last, &b.id)));
        let mut seen = FxHashSet::default();
        for session in &mut self.sessions {
            session.uses.retain(|record| {
                let key = |at| {
                    (
                        session.host,
                        record.id.clone(),
                        record.name.clone(),
                        record.path.clone(),
                        at,
                    )
                };
                let is_new_id = seen.insert(key(None)) || record.id.is_empty();
                (record.at.is_none() || seen.insert(key(record.at)))
                    && (is_new_id || !session.is_fork)
            });
        }
        self.sessions
            .sort_by(|a, b| (a.host, &a.id, a.first).cmp(&(b.host, &b.id, b.first)));
        self.sessions.dedup_by(|later, earlier| {
            let is_same = later.host == earlier.host && later.id == earlier.id;
            if is_same {
                earlier.last = earlier.last.max(later.last);
                earlier.uses.append(&mut later.uses);
            }
            is_same
        });
    }
}

/// Each with its size. A folder that cannot be listed is among them, so that reading it fails and is reported.
fn transcripts_in(folder: &str, format: &Format) -> Vec<(PathBuf, u64)> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true) {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((about, path))
                if about.is_file() && is_json_lines(&path) && (format.is_transcript)(&path) =>
            {
                found.push((path, about.len()));
            }
            Err(error)
                if error
                    .io_error()
                    .is_some_and(|error| error.kind() == ErrorKind::PermissionDenied) =>
            {
                found.extend(error.path().map(|path| (path.to_owned(), 0)));
            }
            _ => {}
        }
    }
    found
}

fn is_json_lines(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".jsonl") || (name.contains(".jsonl.") && is_compressed(path))
}

/// Codex compresses old rollouts with Zstandard. The other endings are people's own doing, and cannot be read.
fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        ["zst", "zstd", "gz", "xz", "bz2"]
            .iter()
            .any(|known| ending == *known)
    })
}

fn time_of(record: &serde_json::Value) -> Option<Timestamp> {
    record["timestamp"].as_str()?.parse().ok()
}

fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A message's blocks; plain text counts as one.
fn blocks(content: &serde_json::Value) -> &[serde_json::Value] {
    content
        .as_array()
        .map_or(std::slice::from_ref(content), Vec::as_slice)
}

fn text_of(block: &serde_json::Value) -> &str {
    block.as_str().unwrap_or_else(|| text(&block["text"]))
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

/// The `SKILL.md` of the folder that a loaded skill names.
fn base_directory(text: &str) -> Option<String> {
    Some(paths::join(
        text.split_once("Base directory for this skill: ")?
            .1
            .lines()
            .next()?
            .trim(),
        SKILL_FILE,
    ))
}
