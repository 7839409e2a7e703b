//! What a rule reports. `analysis` later gives it lines and columns.

use std::sync::Arc;

use serde::Serialize;

use super::Fix;
use crate::hosts::{self, HostRef};
use crate::paths::RealPath;
use crate::project::Skill;
use crate::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

pub struct Finding {
    /// The runner fills this in.
    pub rule: Arc<str>,
    pub severity: Severity,
    /// One sentence that names the fault, without its full stop.
    pub title: String,
    pub details: Vec<String>,
    /// What the span marks.
    pub label: Option<String>,
    pub help: Option<String>,
    pub file: RealPath,
    /// An empty one stands for its whole line.
    pub span: Span,
    /// A rule leaves this empty for a fault that is the same on any host.
    pub hosts: Vec<HostRef>,
    pub fix: Option<Fix>,
    /// Tells this finding from the rule's others in the same file. It survives edits, moves and
    /// renames.
    pub key: String,
    /// The other files that have the same fault because they are the same skill.
    pub copies: Vec<RealPath>,
    /// The file that this one should follow. A check of that path reports the finding too.
    pub source: Option<RealPath>,
    /// Set if it is about a whole listing. Its file then only stands for that.
    pub overflow: Option<Overflow>,
    pub occurrences: Vec<Occurrence>,
    /// Nobody would choose to live with it, so `accept` takes it only if its rule is named.
    pub must_be_mended: bool,
    pub(in crate::rules) harm: Harm,
    pub(in crate::rules) superseders: Vec<Superseder>,
    /// Its rule grades each finding, so the rule's default severity does not apply.
    pub(in crate::rules) is_graded: bool,
}

/// Another rule's finding in the same file, which says the same better.
pub(in crate::rules) struct Superseder {
    pub rule: &'static str,
    pub key: &'static str,
}

/// By how much a listing passes its limit.
#[derive(Clone, Copy)]
pub struct Overflow {
    /// Its position among the project's views.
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
pub struct Occurrence {
    pub file: RealPath,
    pub severity: Severity,
    /// Empty for a fault that is the same on any host.
    pub hosts: Vec<HostRef>,
    pub harm: Harm,
}

impl Size {
    pub fn excess(self) -> usize {
        self.amount.saturating_sub(self.limit)
    }
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }

    /// A warning if the rule expects harm, else a note.
    pub(crate) fn warning_if(is_likely: bool) -> Self {
        if is_likely { Self::Warning } else { Self::Note }
    }

    /// An error if the rule is sure of harm, else a warning.
    pub(crate) fn error_if(is_sure: bool) -> Self {
        if is_sure { Self::Error } else { Self::Warning }
    }
}

impl Finding {
    pub fn new(file: &RealPath, span: Span, title: impl Into<String>) -> Self {
        Self {
            rule: Arc::default(),
            severity: Severity::Warning,
            title: title.into(),
            details: Vec::new(),
            label: None,
            help: None,
            file: RealPath::clone(file),
            span,
            hosts: Vec::new(),
            fix: None,
            key: String::new(),
            copies: Vec::new(),
            source: None,
            overflow: None,
            occurrences: Vec::new(),
            must_be_mended: false,
            harm: Harm::default(),
            superseders: Vec::new(),
            is_graded: false,
        }
    }

    pub fn in_skill(skill: &Skill, span: Span, title: impl Into<String>) -> Self {
        Self::new(&skill.file.path, span, title)
    }

    /// Points at the value of a frontmatter key.
    pub fn at_field(skill: &Skill, key: &str, title: impl Into<String>) -> Self {
        Self::in_skill(skill, skill.frontmatter.span_of(key), title)
    }

    pub fn graded(self, severity: Severity) -> Self {
        Self {
            severity,
            is_graded: true,
            ..self
        }
    }

    pub fn hosts(self, hosts: impl IntoIterator<Item = HostRef>) -> Self {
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

    pub fn must_be_mended(self, must_be_mended: bool) -> Self {
        Self {
            must_be_mended,
            ..self
        }
    }

    pub fn repeats(mut self, times: usize) -> Self {
        self.harm.repeats = times;
        self
    }

    /// It is dropped if `rule` reports in the same file, with this key, and is not switched off
    /// there.
    pub fn superseded_by(mut self, rule: &'static str, key: &'static str) -> Self {
        debug_assert!(
            crate::rules::Rule::by_id(rule).is_ok(),
            "there is no rule {rule}"
        );
        self.superseders.push(Superseder { rule, key });
        self
    }

    /// Whatever `--base` has made of it since.
    pub fn was_raised_as(&self, severity: Severity) -> bool {
        self.occurrences
            .iter()
            .any(|occurrence| occurrence.severity == severity)
    }

    /// Its own, and those of its copies.
    pub fn files(&self) -> impl Iterator<Item = &RealPath> {
        [&self.file].into_iter().chain(&self.copies)
    }
}
