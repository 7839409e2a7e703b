//! The sessions of all hosts on this machine, with each use of a skill counted once.

use std::path::PathBuf;
use std::sync::Mutex;

use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::Environment;
use crate::hosts::transcript::{PassedOver, Reader, Session, Transcripts};
use crate::hosts::{HOSTS, HostRef};
use crate::paths;

/// Its maps go by the id of a host.
#[derive(Default)]
pub struct History {
    pub sessions: Vec<Session>,
    pub passed_over: FxHashMap<&'static str, PassedOver>,
    /// The first of the files that could not be read.
    pub unread: FxHashMap<&'static str, String>,
    /// When each name was first listed.
    first_listed: FxHashMap<&'static str, FxHashMap<String, Timestamp>>,
    /// The files in which no record was of a known kind.
    not_understood: FxHashMap<&'static str, Vec<String>>,
}

/// Hears how many bytes of transcripts there are, and then of each file that is done.
pub trait Progress: Sync {
    fn start(&self, bytes: u64);
    fn advance(&self, bytes: u64);
}

struct TranscriptFile<'r> {
    host: &'static str,
    reader: &'r Reader,
    path: PathBuf,
    bytes: u64,
}

impl History {
    /// A use counts on whichever host it happened, so this reads the transcripts of every host.
    pub fn read(environment: &Environment, chosen: &[HostRef], progress: &dyn Progress) -> Self {
        let mut history = Self::of_files(environment, progress);
        // The sessions in a database that hosts share go to the first of them, and a chosen one
        // goes first.
        let mut databases = FxHashSet::default();
        for host in chosen.iter().chain(HOSTS) {
            if let Some(Transcripts::Database { name, read }) = host.transcripts()
                && databases.insert(name)
            {
                for session in read(environment) {
                    history.add(host.id, session);
                }
            }
        }
        history.drop_repeated_uses();
        history.join_files_of_one_session();
        history
    }

    fn of_files(environment: &Environment, progress: &dyn Progress) -> Self {
        let mut readers = Vec::new();
        for host in HOSTS {
            if let Some(Transcripts::Lines(format)) = host.transcripts() {
                readers.push((host.id, format, Reader::new(format)));
            }
        }
        let mut files = Vec::new();
        for (host, format, reader) in &readers {
            for (path, bytes) in format.files(environment) {
                files.push(TranscriptFile {
                    host,
                    reader,
                    path,
                    bytes,
                });
            }
        }
        // The largest go first, so that no thread is left alone with one at the end.
        files.sort_by_key(|file| std::cmp::Reverse(file.bytes));
        progress.start(files.iter().map(|file| file.bytes).sum());

        let history = Mutex::new(Self::default());
        files.iter().par_bridge().for_each(|file| {
            let session = file.reader.read_file(&file.path);
            history
                .lock()
                .expect("no panic under the lock")
                .add_file(file, session);
            progress.advance(file.bytes);
        });
        let mut history = history.into_inner().expect("no panic under the lock");
        history.doubt_changed_formats(&files);
        history
    }

    /// When a host first listed `name`, and whether an earlier listing shows that it was new then.
    pub fn first_listing(&self, host: &str, name: &str) -> Option<(Timestamp, bool)> {
        let listed = self.first_listed.get(host)?;
        let first = *listed.get(name)?;
        Some((first, listed.values().any(|other| *other < first)))
    }

    fn add_file(&mut self, file: &TranscriptFile, session: Session) {
        if session.is_not_understood() {
            self.not_understood
                .entry(file.host)
                .or_default()
                .push(paths::from_native(&file.path));
        }
        self.add(file.host, session);
    }

    fn add(&mut self, host: &'static str, mut session: Session) {
        session.host = host;
        *self.passed_over.entry(host).or_default() += session.passed_over;
        if let Some(path) = session.unread.take()
            && self.unread.get(host).is_none_or(|first| path < *first)
        {
            self.unread.insert(host, path);
        }
        for (name, at) in std::mem::take(&mut session.listed) {
            let first = self
                .first_listed
                .entry(host)
                .or_default()
                .entry(name)
                .or_insert(at);
            *first = at.min(*first);
        }
        if session.first.is_some() {
            self.sessions.push(session);
        }
    }

    /// One odd file is no cause for doubt. Most of them mean that the host has changed its format.
    fn doubt_changed_formats(&mut self, files: &[TranscriptFile]) {
        for (host, odd) in &self.not_understood {
            let all = files.iter().filter(|file| file.host == *host).count();
            if odd.len() * 2 > all
                && let Some(first) = odd.iter().min()
            {
                self.unread.insert(host, first.clone());
            }
        }
    }

    /// A resumed session repeats records with their times, and a fork may give them new ones.
    fn drop_repeated_uses(&mut self) {
        self.sessions
            .sort_by(|a, b| (a.is_fork, a.last, &a.id).cmp(&(b.is_fork, b.last, &b.id)));
        let mut seen = FxHashSet::default();
        let mut seen_at_time = FxHashSet::default();
        for session in &mut self.sessions {
            session.uses.retain(|record| {
                let key = (
                    session.host,
                    record.id.clone(),
                    record.name.clone(),
                    record.path.clone(),
                );
                let is_known = !seen.insert(key.clone()) && !record.id.is_empty();
                let is_repeat = record.at.is_some_and(|at| !seen_at_time.insert((key, at)));
                let is_inherited = session.is_fork && is_known;
                !is_repeat && !is_inherited
            });
        }
    }

    fn join_files_of_one_session(&mut self) {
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
