//! What a host finds wrong with its settings and manifests. Rules turn these into findings.

use crate::paths::RealPath;
use crate::text::Span;

pub struct Problem {
    pub kind: ProblemKind,
    pub file: RealPath,
    pub span: Span,
    pub message: String,
    pub details: Vec<String>,
    pub help: String,
}

pub enum ProblemKind {
    /// The host throws the file away, or the plugin that it is the manifest of.
    Discarded {
        /// The text that it would accept, if that is plain.
        mended: Option<String>,
    },
    /// A path in a manifest leads nowhere, or has a form that the host refuses.
    BrokenPath {
        mended: Option<String>,
        /// Nothing is known to be lost by it.
        is_harmless: bool,
    },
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

/// A limit that holds for the whole repository, and so can move to `skillfit.toml`.
pub struct MovableCap {
    pub limit: i64,
    pub settings_without_it: String,
}
