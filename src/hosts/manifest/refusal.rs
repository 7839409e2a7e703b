//! Why a host passes over a marketplace, a plugin or a path.

use crate::files::Node;
use crate::hosts::{Flaw, Problem, ProblemKind};
use crate::paths::RealPath;
use crate::text::{Span, count, series};

const NAMES_SHOWN: usize = 4;

#[derive(Clone)]
pub(in crate::hosts) struct Refusal(Box<Parts>);

#[derive(Clone)]
struct Parts {
    file: RealPath,
    span: Span,
    cause: String,
    details: Vec<String>,
    help: String,
    is_about_a_path: bool,
    flaw: Flaw,
}

impl Refusal {
    pub fn new(file: &Node, span: Span, cause: impl Into<String>, flaw: Flaw) -> Self {
        Self(Box::new(Parts {
            file: RealPath::clone(&file.path),
            span,
            cause: cause.into(),
            details: Vec::new(),
            help: "correct the manifest".into(),
            is_about_a_path: false,
            flaw,
        }))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = help.into();
        self
    }

    pub(super) fn details(mut self, sentences: impl Iterator<Item = String>) -> Self {
        self.0.details.extend(sentences);
        self
    }

    pub(super) fn about_a_path(mut self, is_about_a_path: bool) -> Self {
        self.0.is_about_a_path = is_about_a_path;
        self
    }

    pub(super) fn harmless(mut self, is_harmless: bool) -> Self {
        self.0.flaw.is_harmless = is_harmless;
        self
    }

    pub(super) fn of_plugin(mut self, name: Option<&str>) -> Self {
        self.0.flaw.plugin = name.map(str::to_owned);
        self
    }

    /// `noun` is what each of `names` is.
    pub(super) fn losing(mut self, noun: &str, names: &[&str]) -> Self {
        if !names.is_empty() {
            let (lost, names) = (count(names.len(), noun), series(names, NAMES_SHOWN));
            self.0
                .details
                .insert(0, format!("Its users lose {lost}: {names}."));
        }
        self
    }

    /// `outcome` is what the host then does.
    pub fn leading_to(self, outcome: &str) -> Problem {
        let Parts {
            file,
            span,
            cause,
            details,
            help,
            is_about_a_path,
            flaw,
        } = *self.0;
        let kind = if is_about_a_path {
            ProblemKind::BrokenPath(flaw)
        } else {
            ProblemKind::Discarded(flaw)
        };
        Problem {
            kind,
            file,
            span,
            message: format!("{outcome}: {cause}"),
            details,
            help,
        }
    }
}
