//! A commit or the index as a source of files, read without touching the work tree.

use std::io;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::git_listing::{Mode, Object};
use super::snapshot::Snapshot;
use super::{Kind, Source, Tree};
use crate::paths;
use crate::skill::{Document, Summary};

pub struct Revision {
    snapshot: Arc<Snapshot>,
    /// The version that the snapshot was compared with. It lends the files that are the same, with
    /// their summaries, and everything outside the repository.
    other: Arc<Tree>,
    failure: OnceLock<String>,
}

impl Revision {
    pub fn tree(snapshot: Arc<Snapshot>, other: &Arc<Tree>) -> Arc<Tree> {
        let revision = Self {
            snapshot,
            other: Arc::clone(other),
            failure: OnceLock::new(),
        };
        Arc::new(Tree::new(Arc::clone(&other.environment), revision))
    }

    /// The snapshot that holds `path`, which may be a submodule's, and the path within it.
    fn owner_of<'p>(&self, path: &'p str) -> Option<(&Snapshot, &'p str)> {
        self.snapshot
            .owner_of(paths::within(path, &self.other.environment.root)?)
    }

    fn object(&self, path: &str) -> Option<(&Snapshot, &Object)> {
        let (snapshot, inside) = self.owner_of(path)?;
        Some((snapshot, snapshot.listing.object(inside)?))
    }

    fn is_same_in_other(&self, file: &str) -> bool {
        self.owner_of(file)
            .is_some_and(|(snapshot, inside)| snapshot.listing.is_unchanged(inside))
            && self.other.file(file).is_some()
    }

    fn read_object(&self, snapshot: &Snapshot, object: &Object) -> Document {
        // After one failure, more tries would only repeat a slow fetch.
        if self.failure.get().is_some() {
            return Document::default();
        }
        snapshot.read(object).unwrap_or_else(|error| {
            self.failure
                .get_or_init(|| format!("git could not hand over a file: {error:#}"));
            Document::default()
        })
    }
}

impl Source for Revision {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        if paths::within(folder, &self.other.environment.root).is_none() {
            return self.other.source.list(folder, visit);
        }
        let Some((snapshot, inside)) = self.owner_of(folder) else {
            return Ok(());
        };
        for object in snapshot.listing.objects_in(inside) {
            let name = snapshot.listing.name_of(object);
            let kind = match object.mode {
                Mode::File | Mode::Executable => Kind::File,
                Mode::Link => Kind::Link,
                Mode::Folder | Mode::Submodule => Kind::Folder,
            };
            visit(name, kind);
        }
        if inside.is_empty() {
            visit(".git", Kind::Special);
        }
        Ok(())
    }

    fn read(&self, file: &str, max_bytes: u64) -> Arc<Document> {
        match self.object(file) {
            Some((snapshot, object)) if !self.is_same_in_other(file) => {
                Arc::new(self.read_object(snapshot, object))
            }
            _ => self.other.lend(file, max_bytes),
        }
    }

    fn shared_summary(&self, file: &str) -> Option<Arc<Summary>> {
        if self.object(file).is_some() && !self.is_same_in_other(file) {
            return None;
        }
        self.other.lend_summary(file)
    }

    fn link_target(&self, link: &str) -> Option<String> {
        match self.object(link) {
            Some((snapshot, object)) => Some(self.read_object(snapshot, object).text),
            None => self.other.source.link_target(link),
        }
    }

    fn is_executable(&self, file: &str) -> bool {
        match self.object(file) {
            Some((_, object)) => object.mode == Mode::Executable,
            None => self.other.source.is_executable(file),
        }
    }

    fn is_read_only(&self, file: &str) -> bool {
        self.other.source.is_read_only(file)
    }

    fn last_changed(&self, _: &str) -> Option<Timestamp> {
        None
    }

    /// A revision has no other files, so no ignore rule hides one.
    fn is_tracked(&self, _: &str, _: &str) -> bool {
        true
    }

    fn locate(&self, path: &str) -> Option<(String, Kind)> {
        self.other.source.locate(path)
    }

    fn failure(&self) -> Option<String> {
        self.failure
            .get()
            .cloned()
            .or_else(|| self.other.source.failure())
    }
}
