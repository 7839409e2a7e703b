//! What rules are written with: their context, findings and fixes, and the wordings and fixes that
//! several offer.

mod context;
mod finding;
mod fix;
pub(super) mod guarding;
pub(super) mod mending;
pub(super) mod problems;
pub(super) mod repointing;

pub(super) use context::{Context, Fixes, Unused, UnusedSuppression};
pub use finding::{Finding, Harm, Occurrence, Overflow, Severity};
pub use fix::{Fix, Safety};
