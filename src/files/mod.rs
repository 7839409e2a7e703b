//! The files of a run, from a work tree, a git revision or a draft of edits; and the configuration.

mod blobs;

mod environment;
mod excludes;
pub mod git;
mod ignores;
mod memory;
mod overlay;
mod repository;
mod revision;
mod slab;
mod snapshot;
mod source;
mod survey;
mod tree;

pub use environment::{Environment, Person, git_root};
pub use excludes::common_git_folder;
pub use ignores::Ignores;
pub use memory::Memory;
pub use overlay::{Draft, Drafts, Overlay};
pub use repository::{Access, Login, Repository};
pub use revision::Revision;
pub use snapshot::{Snapshot, Version};
pub use source::{Disk, Kind, Source};
pub use survey::{MAX_FOLDER_DEPTH, Survey, is_prompt};
pub use tree::{Node, Tree, Unreached};
