//! The files of a commit or of the index, those in submodules included.

use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::Repository;
use super::blobs::Blobs;
use super::git_listing::{GitListing, Mode, Object};
use crate::paths;
use crate::skill::Document;

/// One state of a repository's files.
#[derive(Clone, Default, PartialEq)]
pub enum Version {
    #[default]
    WorkTree,
    Index,
    Commit(String),
}

pub struct Snapshot {
    repository: Repository,
    pub(super) listing: GitListing,
    /// The keys are paths from this repository's root. Each is read when it is first looked into.
    submodules: FxHashMap<String, OnceLock<Submodule>>,
    /// The git process that reads files, once one is needed.
    blobs: Mutex<Option<Blobs>>,
}

enum Submodule {
    Read(Box<Snapshot>),
    NotCheckedOut,
    /// It is checked out, but lacks the commit that this snapshot names.
    Lacking,
}

impl Snapshot {
    /// What a repository holds before its first commit.
    pub fn empty(repository: &Repository) -> Self {
        Self::new(repository, GitListing::default())
    }

    /// Notes which files are the same in `compared_with`, so that they need not be read from git.
    pub fn of_commit(
        repository: &Repository,
        commit: &str,
        compared_with: &Version,
    ) -> Result<Self> {
        let listing = GitListing::of_commit(repository, commit, compared_with)?;
        Ok(Self::new(repository, listing))
    }

    /// What `git commit` would commit now, compared with the work tree.
    pub fn of_index(repository: &Repository) -> Result<Self> {
        Ok(Self::new(repository, GitListing::of_index(repository)?))
    }

    fn new(repository: &Repository, listing: GitListing) -> Self {
        let submodules = listing.all(|mode| mode == Mode::Submodule).into_iter();
        Self {
            repository: repository.clone(),
            submodules: submodules
                .map(|(path, _)| (path, OnceLock::new()))
                .collect(),
            listing,
            blobs: Mutex::default(),
        }
    }

    /// The snapshot that holds `path`, which is a submodule's if the path lies in one, and the path
    /// within it. It is `None` if that submodule cannot be read.
    pub(super) fn owner_of<'p>(&self, path: &'p str) -> Option<(&Self, &'p str)> {
        if self.submodules.is_empty() {
            return Some((self, path));
        }
        let Some(submodule_path) =
            paths::ancestors(path).find(|ancestor| self.submodules.contains_key(*ancestor))
        else {
            return Some((self, path));
        };
        match self.submodules[submodule_path].get_or_init(|| self.read_submodule(submodule_path)) {
            Submodule::Read(inner) => inner.owner_of(paths::within(path, submodule_path)?),
            Submodule::NotCheckedOut | Submodule::Lacking => None,
        }
    }

    fn read_submodule(&self, path: &str) -> Submodule {
        let (Some(repository), Some(object)) =
            (self.repository.submodule(path), self.listing.object(path))
        else {
            return Submodule::NotCheckedOut;
        };
        match list_or_fetch(&repository, self.listing.id_of(object)) {
            Ok(listing) => Submodule::Read(Box::new(Self::new(&repository, listing))),
            Err(_) => Submodule::Lacking,
        }
    }

    /// The paths of the submodules that were looked into and stand as empty, since they lack the
    /// commit.
    pub fn lacking_submodules(&self) -> Vec<String> {
        let mut lacking = Vec::new();
        for (path, submodule) in &self.submodules {
            match submodule.get() {
                Some(Submodule::Lacking) => lacking.push(path.clone()),
                Some(Submodule::Read(inner)) => {
                    for below in inner.lacking_submodules() {
                        lacking.push(paths::join(path, &below));
                    }
                }
                Some(Submodule::NotCheckedOut) | None => {}
            }
        }
        lacking.sort();
        lacking
    }

    pub(super) fn read(&self, object: &Object) -> Result<Document> {
        let id = self.listing.id_of(object);
        let mut blobs = self.blobs.lock().expect("no panic under the lock");
        let running = match &mut *blobs {
            Some(running) => running,
            None => blobs.insert(Blobs::start(&self.repository)?),
        };
        let document = running.read(id);
        if document.is_ok() || !self.repository.is_partial() {
            return document;
        }
        // A partial clone may lack the file. One request gets all that this run may need.
        self.repository
            .fetch_missing(self.ids_that_may_be_read().chain([id]))?;
        // The failed read may have ended the git process, so a new one takes its place.
        blobs.insert(Blobs::start(&self.repository)?).read(id)
    }

    /// Unchanged files are left out, since they are read from the version that was compared.
    fn ids_that_may_be_read(&self) -> impl Iterator<Item = &str> {
        let files = self
            .listing
            .all(|mode| !matches!(mode, Mode::Folder | Mode::Submodule));
        files
            .into_iter()
            .filter(|(path, _)| !self.listing.is_unchanged(path))
            .map(|(_, object)| self.listing.id_of(object))
    }
}

/// A shallow submodule may lack the commit. Only its files matter, so a depth of 1 is enough.
fn list_or_fetch(repository: &Repository, commit: &str) -> Result<GitListing> {
    if let Ok(listing) = GitListing::of_commit_alone(repository, commit) {
        return Ok(listing);
    }
    repository.fetch_commits(&[commit], 1)?;
    GitListing::of_commit_alone(repository, commit)
}
