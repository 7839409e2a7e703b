//! A finding as reports and editors get it: with lines, columns and its excerpt.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Edit;
use crate::rules::{Fix, Severity};
use crate::text::{Position, sha256};

pub struct Finding {
    pub rule: Arc<str>,
    pub severity: Severity,
    pub subject: Subject,
    /// One sentence that names the fault, without its full stop.
    pub title: String,
    pub details: Vec<String>,
    /// What the location marks.
    pub label: Option<String>,
    pub help: Option<String>,
    pub location: Location,
    /// The ids of the hosts on which it is a fault.
    pub hosts: Vec<&'static str>,
    /// The other files that have the same fault because they are the same skill.
    pub copies: Vec<String>,
    pub fix: Option<Fix>,
    /// Unique in the run, and the same after lines have moved.
    pub fingerprint: String,
    pub(crate) excerpt: Excerpt,
    /// Those of its fix, if they were asked for and the fix only edits text.
    pub(crate) edits: Vec<Edit>,
    /// Tells it from the rule's others on the same subject.
    pub(super) key: String,
}

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    File,
    /// A whole listing. The location then only shows a good place to start.
    Listing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// From the repository's root; absolute for a file outside it.
    pub path: String,
    pub start: Position,
    pub end: Position,
}

/// The line on which a finding starts, cut to fit a terminal.
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Finding {
    /// The title and the details as one paragraph.
    pub fn message(&self) -> String {
        let mut message = self.title.clone();
        if !message.ends_with(['.', '?', '!']) {
            message.push('.');
        }
        for detail in &self.details {
            message.extend([" ", detail]);
        }
        message
    }

    /// The gravest first, and those by path and place.
    pub(crate) fn rank(&self) -> impl Ord + use<'_> {
        let Location { path, start, .. } = &self.location;
        (Reverse(self.severity), path, start.line, start.column)
    }

    fn identity(&self) -> String {
        let path = match self.subject {
            Subject::File => &self.location.path,
            Subject::Listing => "",
        };
        [&*self.rule, path, &self.key].join("\0")
    }
}

/// Findings of one identity are told apart by their rank.
pub(super) fn give_fingerprints<'a>(findings: impl Iterator<Item = &'a mut Finding>) {
    let mut findings: Vec<_> = findings.collect();
    findings.sort_by(|a, b| a.rank().cmp(&b.rank()));
    let mut times_seen = FxHashMap::<String, usize>::default();
    for finding in findings {
        let identity = finding.identity();
        let earlier = times_seen.entry(identity.clone()).or_default();
        finding.fingerprint = sha256(format!("{identity}\0{earlier}").as_bytes())[..32].to_owned();
        *earlier += 1;
    }
}
