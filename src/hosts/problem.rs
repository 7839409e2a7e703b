//! What a host finds wrong with its settings and manifests. Rules turn these into findings.

use crate::paths::RealPath;
use crate::text::{self, Span};

#[derive(Clone)]
pub struct Problem {
    pub kind: ProblemKind,
    pub file: RealPath,
    pub span: Span,
    pub message: String,
    pub details: Vec<String>,
    pub help: String,
}

#[derive(Clone)]
pub enum ProblemKind {
    /// The host passes over a file, a plugin or a marketplace.
    Discarded(Flaw),
    /// A path in a manifest leads nowhere, or has a form that the host refuses.
    BrokenPath(Flaw),

    /// A limit for descriptions under a key that the host does not read.
    IgnoredCap(Option<MovableCap>),
    /// A setting for one skill that reaches none.
    IneffectiveOverride {
        skill: String,
        /// The key that was probably meant, unless that is set too.
        rename_to: Option<String>,
    },
    /// A near miss of a key that the host reads.
    Misspelled {
        /// That key, unless it is set too.
        rename_to: Option<String>,
    },
    /// A key that counts only in another file.
    Ignored,
}

#[derive(Clone, Default)]
pub struct Flaw {
    /// What to replace so that the host takes it, if that is plain.
    pub mend: Vec<(Span, String)>,
    /// The plugin that is lost. One marketplace can have a flaw for each.
    pub plugin: Option<String>,
    /// How many more faults the same value has.
    pub further_faults: usize,
    /// Nothing is known to be lost by it.
    pub is_harmless: bool,
}

impl Flaw {
    /// `mended` is the whole of `text` as it should be.
    pub(super) fn mended_to(text: &str, mended: Option<String>) -> Self {
        let replacement = mended.map(|mended| {
            let (span, new) = text::difference(text, &mended);
            (span, new.to_owned())
        });
        Self {
            mend: Vec::from_iter(replacement),
            ..Self::default()
        }
    }
}

/// A limit that holds for the whole repository, and so can move to `skillfit.toml`.
#[derive(Clone)]
pub struct MovableCap {
    pub limit: i64,
    pub settings_without_it: String,
}
