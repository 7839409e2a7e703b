//! The files of a run, from a work tree, a git revision or a draft of edits; and the configuration.

pub mod config;
pub mod git;
mod ignores;
mod overlay;
mod place;
mod revision;
mod slab;
mod source;
mod survey;
mod tree;

pub use ignores::Ignores;
pub use overlay::{Draft, Drafts, Overlay};
pub use place::{Person, Place, git_root};
pub use revision::{Commit, Revision};
pub use source::{Disk, Kind, Source};
pub use survey::{MAX_FOLDER_DEPTH, Survey};
pub use tree::{Node, Tree, Unreached};
