//! What a rule reports.

use std::borrow::Cow;

use serde::Serialize;

use super::Fix;
use crate::files::Node;
use crate::hosts::{self, Host};
use crate::project::Skill;
use crate::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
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
    pub fix: Option<Fix>,
    /// Tells this finding from the rule's others in the same file. It survives edits, moves and renames.
    pub key: String,
    /// The other files that have the same fault because they are the same skill.
    pub copies: Vec<&'t Node>,
    pub overflow: Option<Overflow>,
    pub occurrences: Vec<Occurrence<'t>>,
    pub(super) harm: Harm,
    /// Its rule grades each finding, so the rule's default severity does not apply.
    pub(super) is_graded: bool,
}

/// By how much a listing passes its limit.
#[derive(Clone, Copy)]
pub struct Overflow {
    pub view: usize,
    pub amount: usize,
    pub limit: usize,
}

/// What a change can make worse while the finding keeps its rule and its key.
#[derive(Clone, Default)]
pub struct Harm {
    /// What follows from the fault, each kind by a name of the rule's choosing.
    pub effects: Vec<&'static str>,
    pub size: Option<Size>,
    /// How often the file has the fault.
    pub repeats: usize,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub amount: usize,
    pub limit: usize,
}

/// A finding as it was raised for one file, before those of copies became one.
pub struct Occurrence<'t> {
    pub file: &'t Node,
    pub severity: Severity,
    /// Empty for a fault that is the same on any host.
    pub hosts: Vec<&'static Host>,
    pub harm: Harm,
}

impl Size {
    pub fn excess(self) -> usize {
        self.amount.saturating_sub(self.limit)
    }
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        ["note", "warning", "error"][self as usize]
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
            occurrences: Vec::new(),
            harm: Harm::default(),
            is_graded: false,
        }
    }

    /// Points at the value of a frontmatter key.
    pub fn at_field(skill: &Skill<'t>, key: &str, title: impl Into<String>) -> Self {
        Self::new(skill.file, skill.document.span_of(key), title)
    }

    pub fn graded(self, severity: Severity) -> Self {
        Self {
            severity,
            is_graded: true,
            ..self
        }
    }

    pub fn hosts(self, hosts: impl IntoIterator<Item = &'static Host>) -> Self {
        Self {
            hosts: hosts::distinct(hosts),
            ..self
        }
    }

    pub fn details(mut self, sentences: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(sentences);
        self
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: Some(label.into()),
            ..self
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn key(self, key: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            ..self
        }
    }

    pub fn fix(self, fix: Option<Fix>) -> Self {
        Self { fix, ..self }
    }

    /// Where a rule often has a fix, the reader wants to know why this finding has none.
    pub fn fix_or_why_not(self, fix: Result<Fix, Option<String>>) -> Self {
        match fix {
            Ok(fix) => self.fix(Some(fix)),
            Err(reason) => {
                self.details(reason.map(|reason| format!("There is no automatic fix: {reason}.")))
            }
        }
    }

    pub fn effects(mut self, effects: impl IntoIterator<Item = &'static str>) -> Self {
        self.harm.effects.extend(effects);
        self
    }

    pub fn size(mut self, amount: usize, limit: usize) -> Self {
        self.harm.size = Some(Size { amount, limit });
        self
    }

    pub fn repeats(mut self, times: usize) -> Self {
        self.harm.repeats = times;
        self
    }

    /// Whatever `--base` has made of it since.
    pub fn was_raised_as(&self, severity: Severity) -> bool {
        self.occurrences
            .iter()
            .any(|occurrence| occurrence.severity == severity)
    }

    /// The title and the details as running text.
    pub fn message(&self) -> String {
        let title = format!(
            "{}{}",
            self.title,
            if self.title.ends_with(['.', '?', '!']) {
                ""
            } else {
                "."
            }
        );
        self.details
            .iter()
            .fold(title, |message, detail| message + " " + detail)
    }
}
