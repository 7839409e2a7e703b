//! What a rule reports.

use std::borrow::Cow;

use serde::Serialize;

use crate::edit::Change;
use crate::hosts::{self, Host};
use crate::project::Skill;
use crate::text::Span;
use crate::workspace::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// A safe fix keeps what the author meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    Safe,
    Unsafe,
}

pub struct Finding<'t> {
    pub rule: Cow<'static, str>,
    pub severity: Severity,
    /// One sentence that names the fault, without its full stop.
    pub title: String,
    pub details: Vec<String>,
    /// What the span marks.
    pub label: Option<String>,
    pub help: Option<String>,
    pub file: &'t Node,
    pub span: Span,
    pub hosts: Vec<&'static Host>,
    pub fix: Option<Fix<'t>>,
    /// Tells this finding from the rule's others in the same file. It survives edits, moves and renames.
    pub key: String,
    /// The other files that have the same fault because they are the same skill.
    pub copies: Vec<&'t Node>,
    pub overflow: Option<Overflow>,
    /// Its rule grades each finding, so the rule's default severity does not apply.
    pub(super) is_graded: bool,
}

/// By how much a listing passes its limit.
#[derive(Clone, Copy)]
pub struct Overflow {
    pub view: usize,
    pub amount: usize,
}

pub struct Fix<'t> {
    pub safety: Safety,
    pub title: String,
    /// It settles what other fixes leave, so it waits for them.
    pub goes_last: bool,
    parts: Vec<Part<'t>>,
}

/// Most reports need only a fix's title, so costly changes are worked out when asked for.
type Part<'t> = Box<dyn Fn() -> Vec<Change> + Send + Sync + 't>;

impl Severity {
    pub fn as_str(self) -> &'static str {
        ["note", "warning", "error"][self as usize]
    }
}

impl Safety {
    pub fn when(is_safe: bool) -> Self {
        if is_safe { Self::Safe } else { Self::Unsafe }
    }

    pub fn as_str(self) -> &'static str {
        ["safe", "unsafe"][self as usize]
    }
}

impl<'t> Fix<'t> {
    pub fn new(safety: Safety, title: impl Into<String>, changes: Vec<Change>) -> Self {
        Self::deferred(safety, title, move || changes.clone())
    }

    pub fn deferred(
        safety: Safety,
        title: impl Into<String>,
        changes: impl Fn() -> Vec<Change> + Send + Sync + 't,
    ) -> Self {
        Self { safety, title: title.into(), goes_last: false, parts: vec![Box::new(changes)] }
    }

    pub fn changes(&self) -> Vec<Change> {
        let mut changes: Vec<_> = self.parts.iter().flat_map(|part| part()).collect();
        changes.sort_by(|a, b| a.path().cmp(b.path()));
        let mut distinct = Vec::new();
        for in_file in changes.chunk_by(|a, b| a.path() == b.path()) {
            distinct.extend(
                in_file
                    .iter()
                    .enumerate()
                    .filter(|(at, change)| !in_file[..*at].contains(change))
                    .map(|(_, change)| change.clone()),
            );
        }
        distinct
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.safety = self.safety.max(other.safety);
        self.parts.extend(other.parts);
    }
}

impl<'t> Finding<'t> {
    pub fn new(file: &'t Node, span: Span, title: impl Into<String>) -> Self {
        Self {
            rule: "".into(),
            severity: Severity::Warning,
            title: title.into(),
            details: Vec::new(),
            label: None,
            help: None,
            file,
            span,
            hosts: Vec::new(),
            fix: None,
            key: String::new(),
            copies: Vec::new(),
            overflow: None,
            is_graded: false,
        }
    }

    /// Points at the value of a frontmatter key.
    pub fn at_field(skill: &Skill<'t>, key: &str, title: impl Into<String>) -> Self {
        Self::new(skill.file, skill.document.span_of(key), title)
    }

    pub fn graded(self, severity: Severity) -> Self {
        Self { severity, is_graded: true, ..self }
    }

    pub fn hosts(self, hosts: impl IntoIterator<Item = &'static Host>) -> Self {
        Self { hosts: hosts::distinct(hosts), ..self }
    }

    pub fn details(mut self, sentences: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(sentences);
        self
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self }
    }

    pub fn fix(self, fix: Option<Fix<'t>>) -> Self {
        Self { fix, ..self }
    }

    /// The title and the details as running text.
    pub fn message(&self) -> String {
        let title = format!("{}{}", self.title, if self.title.ends_with(['.', '?', '!']) { "" } else { "." });
        self.details.iter().fold(title, |message, detail| message + " " + detail)
    }
}
