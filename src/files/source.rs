//! Where files come from. Nothing above this trait touches a disk to read, or asks git.

use std::io;
use std::sync::Arc;

use jiff::Timestamp;

use crate::skill::{Document, Summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, socket or device, which is never opened.
    Special,
}

/// All paths are absolute, and but for `locate`'s they lead through no link.
pub trait Source: Send + Sync {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()>;

    /// A file that fails or is too large gives a document that says so.
    fn read(&self, file: &str, max_bytes: u64) -> Arc<Document>;

    /// The file's summary, if another tree has one that holds here too.
    fn shared_summary(&self, _file: &str) -> Option<Arc<Summary>> {
        None
    }

    fn link_target(&self, link: &str) -> Option<String>;

    fn is_executable(&self, file: &str) -> bool;

    fn is_read_only(&self, file: &str) -> bool;

    fn last_changed(&self, file: &str) -> Option<Timestamp>;

    /// Whether the repository at `root` tracks this file, or any file in this folder.
    fn is_tracked(&self, root: &str, path: &str) -> bool;

    /// The real path and kind of something outside the repository.
    fn locate(&self, path: &str) -> Option<(String, Kind)>;

    /// Why nothing that was read from here can be trusted.
    fn failure(&self) -> Option<String> {
        None
    }

    /// Drops whatever the source itself remembers.
    fn refresh(&mut self) {}
}
