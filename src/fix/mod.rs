//! Settling fixes in memory, and then printing them as a patch or writing them.

pub mod accept;
pub mod file;
mod fixer;
mod harm;
pub mod lock;
pub mod patch;
pub mod remark;
pub mod write;

pub use fixer::{Applied, Fixer, Plan};

use crate::files::Drafts;

/// The path that a file had before any fix renamed it.
fn original_path(path: &str, drafts: &Drafts) -> String {
    let original = drafts.get(path).and_then(|draft| draft.original.as_ref());
    original.map_or(path, |original| &original.path).to_owned()
}
