//! The files of a run. They come from a [`Source`]: the disk, a git revision, edits on top of
//! those, or memory.
//!
//! A [`Tree`] reads a source lazily, and is all that the layers above see of it.

mod blobs;
mod disk;
mod environment;
mod excludes;
pub mod git;
mod git_listing;
mod ignores;
mod memory;
mod node;
mod overlay;
mod repository;
mod revision;
mod snapshot;
mod source;
mod tree;

pub use disk::Disk;
pub use environment::{Environment, Person, git_root};
pub use excludes::common_git_folder;
pub use ignores::Ignores;
pub use memory::Memory;
pub use node::Node;
pub use overlay::{Draft, Drafts, Original, Overlay};
pub use repository::{Access, Login, Repository};
pub use revision::Revision;
pub use snapshot::{Snapshot, Version};
pub use source::{Kind, Source};
pub use tree::{Tree, Unreached};

/// No walk goes deeper, whatever links there are.
pub const MAX_FOLDER_DEPTH: usize = 100;
