//! Streaming files of JSON lines. Only the few lines that may hold a use are ever parsed.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use memchr::memmem;
use regex::bytes::Regex;
use serde_json::Value;

use super::Session;
use super::session::is_compressed;
use crate::files::Environment;
use crate::text::BOM;

const BLOCK: usize = 256 << 10;
/// A longer line is passed over as torn, which bounds memory.
const MAX_LINE: usize = 32 << 20;
/// A call's result is looked for in this many lines after it.
const PATIENCE: u32 = 40;
/// The working folder and the session's id are looked for in this many lines from the top.
const HEAD: u32 = 20;
const TIMESTAMP: &[u8] = b"\"timestamp\":";

/// How one host writes its transcripts.
pub struct Format {
    pub(in crate::hosts) folders: fn(&Environment) -> Vec<String>,
    /// Which of the JSON lines files in those folders are transcripts.
    pub(in crate::hosts) is_transcript: fn(&Path) -> bool,
    /// The working folder of a transcript, for a host whose records do not give it.
    pub(in crate::hosts) cwd_of: Option<fn(&Path) -> Option<String>>,
    /// A line is parsed only if it holds one of these.
    pub(in crate::hosts) needles: &'static [&'static str],
    /// The key and the value that mark the result of a failed call. That is parsed only while a
    /// call waits.
    pub(in crate::hosts) failure: Option<(&'static str, &'static str)>,
    /// Otherwise the file's own time must do.
    pub(in crate::hosts) writes_times: bool,
    /// Notes what a record shows. False for a shape that is not known.
    pub(in crate::hosts) take: fn(&Value, &mut Session) -> bool,
}

/// A format, ready to read any number of files.
pub struct Reader {
    format: &'static Format,
    needles: Regex,
    failure: Option<(memmem::Finder<'static>, &'static str)>,
}

impl Format {
    /// Each with its size. A folder that cannot be listed is among them, so that reading it fails
    /// and is reported.
    pub fn files(&self, environment: &Environment) -> Vec<(PathBuf, u64)> {
        let mut found = Vec::new();
        let walks = (self.folders)(environment)
            .into_iter()
            .map(|folder| walkdir::WalkDir::new(folder).follow_links(true));
        for entry in walks.flatten() {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((about, path))
                    if about.is_file() && is_json_lines(&path) && (self.is_transcript)(&path) =>
                {
                    found.push((path, about.len()))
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
}

fn is_json_lines(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".jsonl") || (name.contains(".jsonl.") && is_compressed(path))
}

impl Reader {
    pub fn new(format: &'static Format) -> Self {
        let needles: Vec<_> = format
            .needles
            .iter()
            .map(|needle| regex::escape(needle))
            .collect();
        Self {
            format,
            needles: Regex::new(&needles.join("|")).expect("a few short needles"),
            failure: format
                .failure
                .map(|(key, value)| (memmem::Finder::new(key), value)),
        }
    }

    pub fn read_file(&self, path: &Path) -> Session {
        let mut session = Session::default();
        if let Some(cwd) = self.format.cwd_of.and_then(|cwd_of| cwd_of(path)) {
            session.started("", &cwd);
        }
        // A host may delete or compress a transcript while the others are being read.
        if self
            .scan_file(path, &mut session)
            .is_err_and(|error| error.kind() != ErrorKind::NotFound)
        {
            session.could_not_read(path);
        }
        if session.id.is_empty() {
            session.id = path.to_string_lossy().into_owned();
        }
        session
    }

    fn scan_file(&self, path: &Path, session: &mut Session) -> io::Result<()> {
        let file = File::open(path)?;
        let changed = file
            .metadata()?
            .modified()
            .ok()
            .and_then(|time| Timestamp::try_from(time).ok());
        let records = if is_compressed(path) {
            self.scan(zstd::Decoder::new(file)?, session)?
        } else {
            self.scan(file, session)?
        };
        if !self.format.writes_times && session.first.is_none() && records > 0 {
            session.first = changed;
            session.last = changed;
        }
        Ok(())
    }

    /// Returns the number of whole records.
    pub fn scan(&self, mut input: impl Read, session: &mut Session) -> io::Result<u32> {
        let mut scan = Scan {
            reader: self,
            session,
            records: 0,
            lines_to_wait: 0,
            is_in_overlong_line: false,
        };
        let mut buffer = Vec::with_capacity(2 * BLOCK);
        loop {
            let unfinished = buffer.len();
            if input.by_ref().take(BLOCK as u64).read_to_end(&mut buffer)? < BLOCK {
                break;
            }
            if let Some(last_end) = memchr::memrchr(b'\n', &buffer[unfinished..]) {
                scan.take_lines(&buffer[..unfinished + last_end]);
                buffer.drain(..=unfinished + last_end);
            }
            if buffer.len() > MAX_LINE {
                scan.pass_over_long_line();
                buffer = Vec::new();
            }
        }
        scan.take_lines(&buffer);
        scan.session.last = scan.session.last.max(scan.session.first);
        Ok(scan.records)
    }

    fn is_failure(&self, line: &[u8]) -> bool {
        let Some((key, value)) = &self.failure else {
            return false;
        };
        let mut after_key = key
            .find_iter(line)
            .map(|at| line[at + key.needle().len()..].trim_ascii_start());
        after_key.any(|rest| rest.starts_with(value.as_bytes()))
    }
}

/// The state of reading one file.
struct Scan<'a> {
    reader: &'a Reader,
    session: &'a mut Session,
    records: u32,
    /// For the result of the last call.
    lines_to_wait: u32,
    is_in_overlong_line: bool,
}

impl Scan<'_> {
    fn pass_over_long_line(&mut self) {
        if !self.is_in_overlong_line {
            self.session.passed_over.torn_lines += 1;
        }
        self.is_in_overlong_line = true;
    }

    /// One search for needles serves all the lines up to its hit.
    fn take_lines(&mut self, lines: &[u8]) {
        let hit_from = |start| {
            self.reader
                .needles
                .find_at(lines, start)
                .map(|hit| hit.start())
        };
        let mut next_hit = hit_from(0);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', lines).chain([lines.len()]) {
            let has_needle = next_hit.is_some_and(|hit| hit < end);
            if has_needle {
                next_hit = hit_from(end);
            }
            if !self.is_in_overlong_line {
                self.take_line(lines[start..end].trim_ascii(), has_needle);
            }
            self.is_in_overlong_line = false;
            start = end + 1;
        }
        let last_time = memmem::rfind(lines, TIMESTAMP).and_then(|at| time_at(lines, at));
        self.session.last = self.session.last.max(last_time);
    }

    fn take_line(&mut self, line: &[u8], has_needle: bool) {
        let line = line.strip_prefix(BOM.as_bytes()).unwrap_or(line);
        if line.is_empty() {
            return;
        }
        if !line.starts_with(b"{") || !line.ends_with(b"}") {
            self.session.passed_over.torn_lines += 1;
            return;
        }
        self.records = self.records.saturating_add(1);
        self.lines_to_wait = self.lines_to_wait.saturating_sub(1);
        if self.session.first.is_none() {
            self.session.first = memmem::find(line, TIMESTAMP).and_then(|at| time_at(line, at));
        }
        let may_tell_the_start =
            self.records <= HEAD && (self.session.cwd.is_empty() || !self.session.has_known_record);
        if has_needle
            || may_tell_the_start
            || (self.lines_to_wait > 0 && self.reader.is_failure(line))
        {
            self.parse(line);
        }
    }

    fn parse(&mut self, line: &[u8]) {
        let uses_before = self.session.uses.len();
        match serde_json::from_slice(line) {
            Ok(record) => {
                let is_known = (self.reader.format.take)(&record, self.session);
                self.session.count_record(is_known);
            }

            Err(_) => self.session.passed_over.torn_lines += 1,
        }
        if self.session.uses.len() > uses_before {
            self.lines_to_wait = PATIENCE;
        }
    }
}

/// The value of the `TIMESTAMP` key at `key`: a text, or a number of milliseconds.
fn time_at(bytes: &[u8], key: usize) -> Option<Timestamp> {
    const MILLISECOND_DIGITS: usize = 13;
    let value = bytes[key + TIMESTAMP.len()..].trim_ascii_start();
    if let Some(quoted) = value.strip_prefix(b"\"") {
        return std::str::from_utf8(&quoted[..memchr::memchr(b'"', quoted)?])
            .ok()?
            .parse()
            .ok();
    }
    let digits = std::str::from_utf8(value.get(..MILLISECOND_DIGITS)?).ok()?;
    Timestamp::from_millisecond(digits.parse().ok()?).ok()
}
