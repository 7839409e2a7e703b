//! One conversation with a host, reduced to the skills that it listed and used.

use std::path::Path;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::shell;
use crate::paths;
use crate::skill::SKILL_FILE;

#[derive(Default)]
pub struct Session {
    /// The id of its host.
    pub host: &'static str,
    pub id: String,
    pub cwd: String,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    pub uses: Vec<Use>,
    /// It starts with a copy of another session, whose records may have been given new times.
    pub is_fork: bool,
    /// When each name was first listed.
    pub listed: FxHashMap<String, Timestamp>,
    pub passed_over: PassedOver,
    /// The path of its file, if that could not be read.
    pub unread: Option<String>,
    pub(super) has_known_record: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    /// The user typed its name.
    Typed,
    /// The model called it.
    Model,
    /// The model read its file.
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
    pub id: String,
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

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl std::ops::AddAssign for PassedOver {
    fn add_assign(&mut self, more: Self) {
        self.torn_lines += more.torn_lines;
        self.unknown_records += more.unknown_records;
        self.unreadable_files += more.unreadable_files;
        self.compressed_files += more.compressed_files;
    }
}

impl Session {
    /// It has records, but none of a known shape.
    pub fn is_not_understood(&self) -> bool {
        !self.has_known_record && self.passed_over.unknown_records + self.passed_over.torn_lines > 0
    }
}

/// What a host's reader notes as it goes through the records. `id` is that of the record or the
/// call.
impl Session {
    pub(in crate::hosts) fn named(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            ..Self::default()
        }
    }

    pub(in crate::hosts) fn count_record(&mut self, is_known: bool) {
        self.has_known_record |= is_known;
        self.passed_over.unknown_records += usize::from(!is_known);
    }

    pub(in crate::hosts) fn started(&mut self, id: &str, cwd: &str) {
        self.id = id.to_owned();
        self.cwd = cwd.replace('\\', "/");
    }

    pub(in crate::hosts) fn could_not_read(&mut self, path: &Path) {
        self.passed_over.unreadable_files += 1;
        self.passed_over.compressed_files += usize::from(is_compressed(path));
        self.unread = Some(paths::from_native(path));
    }

    pub(in crate::hosts) fn used(
        &mut self,
        how: How,
        name: &str,
        path: Option<&str>,
        at: Option<Timestamp>,
        id: &str,
    ) {
        let path = path.map(|path| self.absolute(path));
        self.uses.push(Use {
            how,
            name: name.to_owned(),
            path,
            at,
            id: id.to_owned(),
        });
    }

    fn absolute(&self, path: &str) -> String {
        if path.starts_with("~/") {
            return path.to_owned();
        }
        paths::normalize(&paths::join(&self.cwd, &path.replace('\\', "/")))
    }

    /// Notes a read of `path`, if that is a skill's file.
    pub(in crate::hosts) fn read(&mut self, path: &str, at: Option<Timestamp>, id: &str) {
        if path.rsplit(['/', '\\']).next() == Some(SKILL_FILE) {
            self.used(How::Read, "", Some(path), at, id);
        }
    }

    /// Notes the skills that a line of shell reads.
    pub(in crate::hosts) fn ran(&mut self, command: &str, at: Option<Timestamp>, id: &str) {
        for path in shell::files_read(command) {
            self.read(&path, at, id);
        }
    }

    pub(in crate::hosts) fn saw_listed<'a>(
        &mut self,
        names: impl Iterator<Item = &'a str>,
        at: Option<Timestamp>,
    ) {
        let Some(at) = at.or(self.first) else { return };
        for name in names {
            self.listed.entry(name.to_owned()).or_insert(at);
        }
    }

    /// The names in a listing made of `<name>` elements.
    pub(in crate::hosts) fn saw_listed_in_xml(&mut self, listing: &str, at: Option<Timestamp>) {
        let elements = listing
            .split("<name>")
            .skip(1)
            .filter_map(|rest| rest.split_once("</name>"));
        self.saw_listed(elements.map(|(name, _)| name), at);
    }

    /// Whether this call is among the last few, for a host that writes its calls more than once.
    pub(in crate::hosts) fn has_just_noted(&self, id: &str) -> bool {
        const CALLS_IN_A_MESSAGE: usize = 64;
        self.uses
            .iter()
            .rev()
            .take(CALLS_IN_A_MESSAGE)
            .any(|earlier| earlier.id == id)
    }

    /// Takes back the uses of a call that failed or was refused.
    pub(in crate::hosts) fn failed(&mut self, id: &str) {
        let Some(last) = self.uses.iter().rposition(|earlier| earlier.id == id) else {
            return;
        };
        let of_that_call = self.uses[..=last]
            .iter()
            .rev()
            .take_while(|earlier| earlier.id == id)
            .count();
        self.uses.drain(last + 1 - of_that_call..=last);
    }
}

/// Codex compresses old rollouts with Zstandard. The other endings are people's own doing, and
/// cannot be read.
pub(super) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        ["zst", "zstd", "gz", "xz", "bz2"]
            .iter()
            .any(|known| ending == *known)
    })
}
