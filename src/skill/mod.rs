//! One file, and what can be told from it alone.
//!
//! A [`Document`] is the whole text. A [`Summary`] is what a run keeps of a skill once it has let
//! the text go.

mod calls;
mod document;
mod frontmatter;
mod generated;
pub mod hazards;
pub mod illustration;
pub mod keys;
pub mod lost_text;
pub mod markdown;
mod namings;
mod outline;
pub mod prose;
mod reading;
pub mod references;
pub mod side_effects;
mod summary;
pub mod suppressions;

pub use calls::{Audience, Call, Form as CallForm, leading_name};
pub use document::{Condition, Document, MAX_FILE_BYTES};
pub use frontmatter::{Field, Frontmatter};
pub use keys::{GUARD_KEY, HOST_KEYS};
pub use reading::{Fault, FaultKind, Reading};
pub use summary::Summary;
pub use suppressions::{MARK, before_suppression};

pub const SKILL_FILE: &str = "SKILL.md";
