//! Asking git which files a commit or the index has, and which of them differ elsewhere.

use anyhow::{Context, Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Repository, Version};
use crate::paths;
use crate::text::{Span, span_in};

/// Git is asked only whether these changed, since looking at every file of a monorepo takes longer
/// than the check.
const COMPARED_ENDINGS: &[&str] = &[".md", ".json", ".toml", ".yaml", ".gitignore"];
/// How the id of an empty file starts, under SHA-1 and SHA-256.
const EMPTY_BLOBS: [&str; 2] = ["e69de29bb2d1d643", "473a0f4c3be8a936"];
const DIFF_OPTIONS: [&str; 4] = ["-z", "--name-status", "--no-renames", "--ignore-submodules"];

#[derive(Default)]
pub(super) struct GitListing {
    /// What git printed. Objects point into it.
    output: String,
    /// By the path from the root; each folder's objects by name.
    folders: Folders,
    /// The files that may differ in the version that this one was compared with. `None` if any
    /// may.
    changed: Option<FxHashSet<String>>,
    /// Else only those with the `COMPARED_ENDINGS` were.
    were_all_compared: bool,
}

type Folders = FxHashMap<String, Vec<Object>>;
/// Git's status letter for each path that differs.
type Differences = FxHashMap<String, String>;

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

/// One line of `ls-tree` or `ls-files`.
struct Row<'a> {
    mode: &'a str,
    id: &'a str,
    path: &'a str,
}

impl GitListing {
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
        let (output, differences) =
            list_and_compare(repository, &["ls-tree", "-r", "-z", commit], comparison)?;
        let left_out = outside_sparse_checkout(repository)?;
        let rows = commit_rows(&output).filter(|row| !left_out.contains(row.path));
        Ok(Self {
            folders: folders_of(&output, rows),
            output,
            changed: Some(differences.into_keys().collect()),
            were_all_compared: compares_all(repository),
        })
    }

    /// Compared with nothing.
    pub fn of_commit_alone(repository: &Repository, commit: &str) -> Result<Self> {
        let output = repository.run(&["ls-tree", "-r", "-z", commit])?;
        Ok(Self {
            folders: folders_of(&output, commit_rows(&output)),
            output,
            ..Self::default()
        })
    }

    /// Compared with the work tree.
    pub fn of_index(repository: &Repository) -> Result<Self> {
        let (output, differences) = list_and_compare(
            repository,
            &["ls-files", "--stage", "-v", "-z"],
            &["diff-files"],
        )?;
        let mut changed: FxHashSet<_> = differences.keys().cloned().collect();
        let mut staged = Vec::new();
        for (tag, row) in index_rows(&output) {
            let path = row.path;
            match tag {
                "M" | "m" => {
                    bail!("{path} has a merge conflict, so there is no staged version to check")
                }
                "S" | "s" if repository.is_sparse() => continue,
                _ if is_only_announced(&row, &differences) => continue,
                "H" => {}
                // Git was told not to look at such a file, so it may well differ.
                _ => _ = changed.insert(path.to_owned()),
            }
            staged.push(row);
        }
        Ok(Self {
            folders: folders_of(&output, staged.into_iter()),
            output,
            changed: Some(changed),
            were_all_compared: compares_all(repository),
        })
    }

    pub fn objects_in(&self, folder: &str) -> &[Object] {
        self.folders.get(folder).map_or(&[], Vec::as_slice)
    }

    pub fn object(&self, path: &str) -> Option<&Object> {
        let objects = self.objects_in(paths::parent(path));
        let at = objects.binary_search_by_key(&paths::name(path), |object| self.name_of(object));
        Some(&objects[at.ok()?])
    }

    /// With their paths, and in no order.
    pub fn all(&self, is_wanted: fn(Mode) -> bool) -> Vec<(String, &Object)> {
        let mut all = Vec::new();
        for (folder, objects) in &self.folders {
            for object in objects.iter().filter(|object| is_wanted(object.mode)) {
                all.push((paths::join(folder, self.name_of(object)), object));
            }
        }
        all
    }

    pub fn name_of(&self, object: &Object) -> &str {
        &self.output[object.name.clone()]
    }

    pub fn id_of(&self, object: &Object) -> &str {
        &self.output[object.id.clone()]
    }

    /// Whether the file is known to be the same in the version that this one was compared with.
    pub fn is_unchanged(&self, path: &str) -> bool {
        let Some(changed) = &self.changed else {
            return false;
        };
        let was_compared =
            self.were_all_compared || COMPARED_ENDINGS.iter().any(|end| path.ends_with(end));
        was_compared && !changed.contains(path)
    }
}

/// In a partial clone, a file that is not compared would have to be fetched.
fn compares_all(repository: &Repository) -> bool {
    repository.is_partial()
}

/// After `git add -N`, a file is empty in the index, and added or deleted in the work tree.
fn is_only_announced(row: &Row, differences: &Differences) -> bool {
    EMPTY_BLOBS.iter().any(|id| row.id.starts_with(id))
        && matches!(
            differences.get(row.path).map(String::as_str),
            Some("A" | "D")
        )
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

/// Runs both commands at once.
fn list_and_compare(
    repository: &Repository,
    listing: &[&str],
    comparison: &[&str],
) -> Result<(String, Differences)> {
    std::thread::scope(|scope| {
        let output = scope.spawn(|| repository.run(listing));
        let differences = compare(repository, comparison);
        Ok((
            output.join().expect("git is run without panics")?,
            differences?,
        ))
    })
}

fn compare(repository: &Repository, comparison: &[&str]) -> Result<Differences> {
    let (command, versions) = comparison.split_at(1);
    let mut arguments = [command, &DIFF_OPTIONS, versions, &["--"]].concat();
    let patterns: Vec<_> = COMPARED_ENDINGS
        .iter()
        .map(|end| format!("*{end}"))
        .collect();
    if !compares_all(repository) {
        arguments.extend(patterns.iter().map(String::as_str));
    }
    let output = repository.run(&arguments)?;
    let mut parts = output.split_terminator('\0');
    let mut differences = Differences::default();
    while let (Some(status), Some(path)) = (parts.next(), parts.next()) {
        differences.insert(path.to_owned(), status.to_owned());
    }
    Ok(differences)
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

fn folders_of<'a>(text: &'a str, rows: impl Iterator<Item = Row<'a>>) -> Folders {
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
    for objects in folders.values_mut() {
        objects.sort_by_key(|object| &text[object.name.clone()]);
    }
    folders
}

/// Git lists only files, so each one also adds the folders above it that are not there yet.
fn add(folders: &mut Folders, text: &str, path: &str, mut mode: Mode, id: Span) {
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
