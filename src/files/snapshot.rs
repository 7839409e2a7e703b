//! The files of a commit or of the index, as git lists them.

use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Repository;
use super::blobs::Blobs;
use crate::paths;
use crate::skill::Document;
use crate::text::{Span, span_in};

/// Git is asked only whether these changed, since looking at every file of a monorepo takes longer than the check.
const COMPARED_ENDINGS: &[&str] = &[".md", ".json", ".toml", ".yaml", ".gitignore"];
/// How the id of an empty file starts, under SHA-1 and SHA-256.
const EMPTY_BLOBS: [&str; 2] = ["e69de29bb2d1d643", "473a0f4c3be8a936"];
const DIFF_OPTIONS: [&str; 4] = ["-z", "--name-status", "--no-renames", "--ignore-submodules"];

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
    /// What git printed. Objects point into it.
    rows: String,
    /// By the path from the root; each folder's objects by name.
    folders: FxHashMap<String, Vec<Object>>,
    /// The files that may differ in the version that this one was compared with. `None` if any may.
    changed: Option<FxHashSet<String>>,
    submodules: FxHashMap<String, OnceLock<Submodule>>,
    blobs: Mutex<Option<Blobs>>,
}

pub(super) struct Object {
    pub mode: Mode,
    name: Span,
    id: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    File,
    Executable,
    Link,
    Folder,
    Submodule,
}

enum Submodule {
    Read(Box<Snapshot>),
    NotCheckedOut,
    /// It is checked out, but lacks the commit that this snapshot names.
    Lacking,
}

/// One line of `ls-tree` or `ls-files`.
struct Row<'a> {
    mode: &'a str,
    id: &'a str,
    path: &'a str,
}

impl Snapshot {
    /// What a repository holds before its first commit.
    pub fn empty(repository: &Repository) -> Self {
        Self::new(repository, String::new(), FxHashMap::default(), None)
    }

    pub fn of_commit(
        repository: &Repository,
        commit: &str,
        compared_with: &Version,
    ) -> Result<Self> {
        if repository.is_partial() {
            fetch_folders(repository, commit)?;
        }
        let comparison: &[&str] = match compared_with {
            Version::WorkTree => &["diff-index", commit],
            Version::Index => &["diff-index", "--cached", commit],
            Version::Commit(other) => &["diff-tree", "-r", commit, other],
        };
        let (rows, changes) =
            list_and_compare(repository, &["ls-tree", "-r", "-z", commit], comparison)?;
        let left_out = outside_sparse_checkout(repository)?;
        let folders = folders_of(
            &rows,
            commit_rows(&rows).filter(|row| !left_out.contains(row.path)),
        );
        Ok(Self::new(
            repository,
            rows,
            folders,
            Some(changes.into_keys().collect()),
        ))
    }

    /// What `git commit` would commit now, compared with the work tree.
    pub fn of_index(repository: &Repository) -> Result<Self> {
        let (rows, mut changes) = list_and_compare(
            repository,
            &["ls-files", "--stage", "-v", "-z"],
            &["diff-files"],
        )?;
        let mut staged = Vec::new();
        for (tag, row) in index_rows(&rows) {
            if tag.eq_ignore_ascii_case("M") {
                bail!(
                    "{} has a merge conflict, so there is no staged version to check",
                    row.path
                );
            }
            // `git add -N` only announces a file: it is empty in the index, and added or deleted in the work tree.
            let is_announced = EMPTY_BLOBS.iter().any(|id| row.id.starts_with(id))
                && changes
                    .get(row.path)
                    .is_some_and(|status| status == "A" || status == "D");
            if is_announced || (tag.eq_ignore_ascii_case("S") && repository.is_sparse()) {
                continue;
            }
            // Git was told not to look at such a file, so it may well differ.
            if tag != "H" {
                changes.insert(row.path.to_owned(), String::new());
            }
            staged.push(row);
        }
        let folders = folders_of(&rows, staged.into_iter());
        Ok(Self::new(
            repository,
            rows,
            folders,
            Some(changes.into_keys().collect()),
        ))
    }

    fn new(
        repository: &Repository,
        rows: String,
        folders: FxHashMap<String, Vec<Object>>,
        changed: Option<FxHashSet<String>>,
    ) -> Self {
        let mut submodules = FxHashMap::default();
        for (folder, objects) in &folders {
            for object in objects
                .iter()
                .filter(|object| object.mode == Mode::Submodule)
            {
                submodules.insert(
                    paths::join(folder, &rows[object.name.clone()]),
                    OnceLock::new(),
                );
            }
        }
        Self {
            repository: repository.clone(),
            rows,
            folders,
            changed,
            submodules,
            blobs: Mutex::default(),
        }
    }

    /// The snapshot that holds `path`, which is a submodule's if the path lies in one, and the path within it.
    pub(super) fn owner_of<'p>(&self, path: &'p str) -> Option<(&Self, &'p str)> {
        if self.submodules.is_empty() {
            return Some((self, path));
        }
        let Some((top, submodule)) =
            paths::ancestors(path).find_map(|top| Some((top, self.submodules.get(top)?)))
        else {
            return Some((self, path));
        };
        match submodule.get_or_init(|| self.read_submodule(top)) {
            Submodule::Read(inner) => inner.owner_of(paths::within(path, top)?),
            Submodule::NotCheckedOut | Submodule::Lacking => None,
        }
    }

    fn read_submodule(&self, path: &str) -> Submodule {
        let (Some(repository), Some(object)) = (self.repository.submodule(path), self.object(path))
        else {
            return Submodule::NotCheckedOut;
        };
        let commit = &self.rows[object.id.clone()];
        let list = || repository.run(&["ls-tree", "-r", "-z", commit]);
        let Ok(rows) =
            list().or_else(|_| repository.fetch_commits(&[commit], 1).and_then(|()| list()))
        else {
            return Submodule::Lacking;
        };
        let folders = folders_of(&rows, commit_rows(&rows));
        Submodule::Read(Box::new(Self::new(&repository, rows, folders, None)))
    }

    /// The paths of the submodules that were looked into and stand as empty, since they lack the commit.
    pub fn lacking_submodules(&self) -> Vec<String> {
        let mut lacking = Vec::new();
        for (path, submodule) in &self.submodules {
            match submodule.get() {
                Some(Submodule::Lacking) => lacking.push(path.clone()),
                Some(Submodule::Read(inner)) => {
                    lacking.extend(
                        inner
                            .lacking_submodules()
                            .iter()
                            .map(|below| paths::join(path, below)),
                    );
                }
                _ => {}
            }
        }
        lacking.sort();
        lacking
    }

    pub(super) fn objects_in(&self, folder: &str) -> impl Iterator<Item = (&str, Mode)> {
        self.folders
            .get(folder)
            .into_iter()
            .flatten()
            .map(|object| (self.name_of(object), object.mode))
    }

    pub(super) fn object(&self, path: &str) -> Option<&Object> {
        let objects = self.folders.get(paths::parent(path))?;
        let at = objects
            .binary_search_by_key(&paths::name(path), |object| self.name_of(object))
            .ok()?;
        Some(&objects[at])
    }

    fn name_of(&self, object: &Object) -> &str {
        &self.rows[object.name.clone()]
    }

    /// Whether the file is known to be the same in the version that this one was compared with.
    pub(super) fn is_unchanged(&self, path: &str) -> bool {
        let was_compared =
            self.repository.is_partial() || COMPARED_ENDINGS.iter().any(|end| path.ends_with(end));
        was_compared
            && self
                .changed
                .as_ref()
                .is_some_and(|changed| !changed.contains(path))
    }

    pub(super) fn read(&self, object: &Object) -> Result<Document> {
        let id = &self.rows[object.id.clone()];
        let mut blobs = self.blobs.lock().expect("no panic under the lock");
        let running = match &mut *blobs {
            Some(running) => running,
            none => none.insert(Blobs::start(&self.repository)?),
        };
        match running.read(id) {
            Err(_) if self.repository.is_partial() => {
                // One request gets all that this run may need.
                self.repository
                    .fetch_missing(self.ids_that_may_be_read().chain([id]))?;
                blobs.insert(Blobs::start(&self.repository)?).read(id)
            }
            read => read,
        }
    }

    fn ids_that_may_be_read(&self) -> impl Iterator<Item = &str> {
        let objects = self
            .folders
            .iter()
            .flat_map(|(folder, objects)| objects.iter().map(move |one| (folder, one)));
        objects
            .filter(|(_, object)| !matches!(object.mode, Mode::Folder | Mode::Submodule))
            .filter(|(folder, object)| {
                !self.is_unchanged(&paths::join(folder, self.name_of(object)))
            })
            .map(|(_, object)| &self.rows[object.id.clone()])
    }
}

/// A clone without trees lacks even the list of a commit's files.
fn fetch_folders(repository: &Repository, commit: &str) -> Result<()> {
    let object = repository.run(&["cat-file", "commit", commit])?;
    let tree = object
        .lines()
        .find_map(|line| line.strip_prefix("tree "))
        .context("a commit has no tree")?;
    match repository.run(&["cat-file", "-e", tree]) {
        Ok(_) => Ok(()),
        Err(_) => repository.fetch_missing([tree]),
    }
}

/// Runs both commands at once. Returns the listing, and the status letter of each path that differs.
fn list_and_compare(
    repository: &Repository,
    listing: &[&str],
    comparison: &[&str],
) -> Result<(String, FxHashMap<String, String>)> {
    // In a partial clone, a file that is not compared would have to be fetched.
    let endings = if repository.is_partial() {
        &[]
    } else {
        COMPARED_ENDINGS
    };
    let patterns: Vec<_> = endings.iter().map(|ending| format!("*{ending}")).collect();
    let mut arguments = [&comparison[..1], &DIFF_OPTIONS, &comparison[1..], &["--"]].concat();
    arguments.extend(patterns.iter().map(String::as_str));
    let (rows, differences) = std::thread::scope(|scope| {
        let rows = scope.spawn(|| repository.run(listing));
        let differences = repository.run(&arguments);
        (rows.join().expect("git is run without panics"), differences)
    });
    let (rows, differences) = (rows?, differences?);
    let mut parts = differences.split_terminator('\0').map(str::to_owned);
    let changes =
        std::iter::from_fn(|| parts.next().zip(parts.next())).map(|(status, path)| (path, status));
    Ok((rows, changes.collect()))
}

/// The work tree lacks these files, so every other version must go without them too.
fn outside_sparse_checkout(repository: &Repository) -> Result<FxHashSet<String>> {
    if !repository.is_sparse() {
        return Ok(FxHashSet::default());
    }
    let rows = repository.run(&["ls-files", "-t", "-z"])?;
    Ok(rows
        .split_terminator('\0')
        .filter_map(|row| row.strip_prefix("S "))
        .map(str::to_owned)
        .collect())
}

/// Each row is `MODE TYPE ID\tPATH`.
fn commit_rows(rows: &str) -> impl Iterator<Item = Row<'_>> {
    rows.split_terminator('\0').filter_map(|row| {
        let (about, path) = row.split_once('\t')?;
        Some(Row {
            mode: about.split_once(' ')?.0,
            id: about.rsplit_once(' ')?.1,
            path,
        })
    })
}

/// Each row is `TAG MODE ID STAGE\tPATH`.
fn index_rows(rows: &str) -> impl Iterator<Item = (&str, Row<'_>)> {
    rows.split_terminator('\0').filter_map(|row| {
        let (about, path) = row.split_once('\t')?;
        let mut words = about.split(' ');
        Some((
            words.next()?,
            Row {
                mode: words.next()?,
                id: words.next()?,
                path,
            },
        ))
    })
}

fn folders_of<'a>(
    text: &'a str,
    rows: impl Iterator<Item = Row<'a>>,
) -> FxHashMap<String, Vec<Object>> {
    let mut folders = FxHashMap::default();
    for Row { mode, id, path } in rows {
        let mode = match mode {
            "100755" => Mode::Executable,
            "120000" => Mode::Link,
            "160000" => Mode::Submodule,
            _ => Mode::File,
        };
        add(&mut folders, text, path, mode, span_in(text, id));
    }
    folders
        .values_mut()
        .for_each(|objects| objects.sort_by_key(|object| &text[object.name.clone()]));
    folders
}

/// Git lists only files, so each one also adds the folders above it that are not there yet.
fn add(
    folders: &mut FxHashMap<String, Vec<Object>>,
    text: &str,
    path: &str,
    mut mode: Mode,
    id: Span,
) {
    for path in paths::ancestors(path) {
        let object = Object {
            mode,
            name: span_in(text, paths::name(path)),
            id: id.clone(),
        };
        if let Some(objects) = folders.get_mut(paths::parent(path)) {
            return objects.push(object);
        }
        folders.insert(paths::parent(path).to_owned(), vec![object]);
        mode = Mode::Folder;
    }
}
