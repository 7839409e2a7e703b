//! A commit or the index as a source of files, read without touching the work tree.

use std::io;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};

use super::Tree;
use super::snapshot::{Mode, Object, Snapshot};
use super::source::{Kind, Source};
use crate::paths;
use crate::skill::Document;

pub struct Revision<'a> {
    snapshot: &'a Snapshot,
    /// The version that the snapshot was compared with. It lends the files that are the same, with all that was
    /// worked out about them, and everything outside the repository.
    other: &'a Tree<'a>,
    failure: OnceLock<String>,
}

impl<'a> Revision<'a> {
    pub fn new(snapshot: &'a Snapshot, other: &'a Tree<'a>) -> Self {
        Self {
            snapshot,
            other,
            failure: OnceLock::new(),
        }
    }

    /// An error if git failed to hand over a file, since every result is then worthless.
    pub fn ensure_complete(&self) -> Result<()> {
        match self.failure.get() {
            Some(failure) => bail!("git could not hand over a file: {failure}"),
            None => Ok(()),
        }
    }

    fn inside<'p>(&self, path: &'p str) -> Option<&'p str> {
        paths::within(path, &self.other.environment.root)
    }

    fn object(&self, path: &str) -> Option<(&'a Snapshot, &'a Object)> {
        let (snapshot, path) = self.snapshot.owner_of(self.inside(path)?)?;
        Some((snapshot, snapshot.object(path)?))
    }

    fn is_unchanged(&self, path: &str) -> bool {
        let owner = self
            .inside(path)
            .and_then(|path| self.snapshot.owner_of(path));
        owner.is_some_and(|(snapshot, path)| snapshot.is_unchanged(path))
    }

    fn read(&self, snapshot: &Snapshot, object: &Object) -> Document {
        // After one failure, more tries would only repeat a slow fetch.
        if self.failure.get().is_some() {
            return Document::default();
        }
        snapshot.read(object).unwrap_or_else(|error| {
            self.failure.get_or_init(|| format!("{error:#}"));
            Document::default()
        })
    }
}

impl Source for Revision<'_> {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        let Some(inside) = self.inside(folder) else {
            return self.other.source.list(folder, visit);
        };
        let Some((snapshot, folder)) = self.snapshot.owner_of(inside) else {
            return Ok(());
        };
        for (name, mode) in snapshot.objects_in(folder) {
            let kind = match mode {
                Mode::File | Mode::Executable => Kind::File,
                Mode::Link => Kind::Link,
                Mode::Folder | Mode::Submodule => Kind::Folder,
            };
            visit(name, kind);
        }
        if folder.is_empty() {
            visit(".git", Kind::Special);
        }
        Ok(())
    }

    fn document(&self, file: &str) -> Arc<Document> {
        if self.is_unchanged(file)
            && let Some(same) = self.other.file(file)
        {
            return Arc::clone(self.other.document(same));
        }
        match self.object(file) {
            Some((snapshot, object)) => Arc::new(self.read(snapshot, object)),
            None => self.other.source.document(file),
        }
    }

    fn link_target(&self, link: &str) -> Option<String> {
        match self.object(link) {
            Some((snapshot, object)) => Some(self.read(snapshot, object).text.into_owned()),
            None => self.other.source.link_target(link),
        }
    }

    fn is_executable(&self, file: &str) -> bool {
        match self.object(file) {
            Some((_, object)) => object.mode == Mode::Executable,
            None => self.other.source.is_executable(file),
        }
    }

    fn locate(&self, path: &str) -> Option<(String, Kind)> {
        self.other.source.locate(path)
    }

    fn has_only_tracked_files(&self) -> bool {
        true
    }
}
