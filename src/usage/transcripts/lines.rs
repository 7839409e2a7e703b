//! Streaming a file of JSON lines. Only the few lines that may hold a use are ever parsed.

use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

use jiff::Timestamp;
use memchr::memmem;
use regex::bytes::Regex;
use serde_json::Value;

use super::Session;
use crate::files::Environment;

const BLOCK: usize = 256 << 10;
/// A longer line is passed over as torn, which bounds memory.
const MAX_LINE: usize = 32 << 20;
/// A call's result is looked for in this many lines after it.
const PATIENCE: u32 = 40;
/// The working folder and the session's id are looked for in this many lines from the top.
const HEAD: u32 = 20;

pub struct Format {
    pub host: &'static str,
    pub(super) folders: fn(&Environment) -> Vec<String>,
    pub(super) is_transcript: fn(&Path) -> bool,
    /// A line is parsed only if it holds one of these.
    pub(super) needles: &'static [&'static str],
    pub(super) finder: &'static OnceLock<Regex>,
    /// What marks the result of a call that failed. It is parsed only while a call waits for its result.
    pub(super) failure: Option<(&'static str, &'static str)>,
    /// Notes what a record shows. False for a shape that is not known.
    pub(super) take: fn(&Value, &mut Session) -> bool,
}

pub(super) fn scan_file(format: &Format, path: &Path) -> Session {
    let mut session = Session {
        host: format.host,
        ..Session::default()
    };
    let scanned = std::fs::File::open(path).and_then(|file| {
        let changed = file
            .metadata()?
            .modified()
            .ok()
            .and_then(|time| Timestamp::try_from(time).ok());
        let has_records = match super::is_compressed(path) {
            true => scan(format, zstd::Decoder::new(file)?, &mut session)?,
            false => scan(format, file, &mut session)?,
        };
        // Cursor writes no times, so the file's own must do.
        if session.first.is_none() && has_records && format.failure.is_none() {
            (session.first, session.last) = (changed, changed);
        }
        Ok(())
    });
    // A host may delete or compress a transcript while the others are being read.
    if scanned.is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        session.could_not_read(path);
    }
    if session.id.is_empty() {
        session.id = path.to_string_lossy().into_owned();
    }
    session
}

/// Says whether there was any whole record.
pub fn scan(format: &Format, mut input: impl Read, session: &mut Session) -> io::Result<bool> {
    let any_needle = || {
        format
            .needles
            .iter()
            .map(|needle| regex::escape(needle))
            .collect::<Vec<_>>()
            .join("|")
    };
    let finder = format
        .finder
        .get_or_init(|| Regex::new(&any_needle()).expect("a few short needles"));
    let failure = format
        .failure
        .map(|(key, value)| (memmem::Finder::new(key), value));
    let mut scanner = Scanner {
        format,
        failure,
        session,
        records: 0,
        waiting: 0,
    };
    let (mut buffer, mut is_overlong) = (Vec::with_capacity(2 * BLOCK), false);
    loop {
        let kept = buffer.len();
        let at_end = input.by_ref().take(BLOCK as u64).read_to_end(&mut buffer)? < BLOCK;
        let whole = if at_end {
            buffer.len()
        } else {
            memchr::memrchr(b'\n', &buffer[kept..]).map_or(0, |at| kept + at + 1)
        };
        let lines = &buffer[..whole];
        let (mut start, mut next_hit) = (0, finder.find(lines).map(|hit| hit.start()));
        for end in memchr::memchr_iter(b'\n', lines).chain(at_end.then_some(whole)) {
            let is_hit = next_hit.is_some_and(|hit| hit < end);
            if is_hit {
                next_hit = finder.find(&lines[end..]).map(|hit| end + hit.start());
            }
            if !std::mem::take(&mut is_overlong) {
                scanner.line(lines[start.min(end)..end].trim_ascii(), is_hit);
            }
            start = end + 1;
        }
        scanner.session.last = scanner
            .session
            .last
            .max(memmem::rfind(lines, TIMESTAMP).and_then(|at| time_at(lines, at)));
        if at_end {
            scanner.session.last = scanner.session.last.max(scanner.session.first);
            return Ok(scanner.records > 0);
        }
        buffer.drain(..whole);
        if buffer.len() > MAX_LINE {
            scanner.session.passed_over.torn_lines += usize::from(!is_overlong);
            (buffer, is_overlong) = (Vec::new(), true);
        }
    }
}

const TIMESTAMP: &[u8] = b"\"timestamp\":";

fn time_at(bytes: &[u8], key: usize) -> Option<Timestamp> {
    let value = bytes[key + TIMESTAMP.len()..].trim_ascii_start();
    match value.strip_prefix(b"\"") {
        Some(quoted) => std::str::from_utf8(&quoted[..memchr::memchr(b'"', quoted)?])
            .ok()?
            .parse()
            .ok(),
        None => {
            Timestamp::from_millisecond(std::str::from_utf8(value.get(..13)?).ok()?.parse().ok()?)
                .ok()
        }
    }
}

struct Scanner<'a> {
    format: &'a Format,
    failure: Option<(memmem::Finder<'a>, &'a str)>,
    session: &'a mut Session,
    records: u32,
    waiting: u32,
}

impl Scanner<'_> {
    fn line(&mut self, line: &[u8], is_hit: bool) {
        let line = line
            .strip_prefix(crate::text::BOM.as_bytes())
            .unwrap_or(line);
        if !line.starts_with(b"{") || !line.ends_with(b"}") {
            self.session.passed_over.torn_lines += usize::from(!line.is_empty());
            return;
        }
        self.records = self.records.saturating_add(1);
        self.waiting = self.waiting.saturating_sub(1);
        if self.session.first.is_none() {
            self.session.first = memmem::find(line, TIMESTAMP).and_then(|at| time_at(line, at));
        }
        let is_failure = |(key, value): &(memmem::Finder, &str)| {
            key.find_iter(line).any(|at| {
                line[at + key.needle().len()..]
                    .trim_ascii_start()
                    .starts_with(value.as_bytes())
            })
        };
        let is_head =
            (self.session.cwd.is_empty() || !self.session.has_known_record) && self.records <= HEAD;
        let is_awaited_failure =
            || self.waiting > 0 && self.failure.as_ref().is_some_and(is_failure);
        if !(is_hit || is_head || is_awaited_failure()) {
            return;
        }
        let uses = self.session.uses.len();
        match serde_json::from_slice(line) {
            Ok(record) if (self.format.take)(&record, self.session) => {
                self.session.has_known_record = true
            }
            Ok(_) => self.session.passed_over.unknown_records += 1,
            Err(_) => self.session.passed_over.torn_lines += 1,
        }
        if self.session.uses.len() > uses {
            self.waiting = PATIENCE;
        }
    }
}
