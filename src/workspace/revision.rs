//! A commit as a source of files, read from git without touching the work tree.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::source::{Kind, Source};
use super::{Place, Tree, git};
use crate::paths;
use crate::skill::{Document, MAX_FILE_BYTES};

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";
const EXECUTABLE: &str = "100755";
/// Git is asked only whether these changed, since looking at every file of a monorepo takes longer than the check.
const COMPARED_ENDINGS: &[&str] = &[".md", ".json", ".toml", ".yaml", ".gitignore"];

/// What git says of the base commit. It is gathered while the work tree is being checked.
#[derive(Default)]
pub struct Commit {
    /// `git ls-tree`'s rows.
    listing: String,
    /// The compared paths that differ in the work tree, or may.
    changed: FxHashSet<String>,
}

impl Commit {
    /// The merge base of `reference` and `HEAD`.
    pub fn base(place: &Place, reference: &str) -> Result<Self> {
        let root = &place.root;
        if !place.has_git {
            bail!("--base needs a git repository, and {root} is not in one");
        }
        let commit = match git::run(root, &["merge-base", "--end-of-options", reference, "HEAD"]) {
            Ok(commit) => commit.trim().to_owned(),
            Err(error) if error.is::<io::Error>() => return Err(error),
            Err(_) => match git::commit_of(root, reference) {
                // A shallow clone may hold the commit but not the history that joins it to HEAD.
                Ok(commit) => commit,
                Err(_) if reference == "HEAD" => return Ok(Self::default()),
                Err(_) => {
                    let branch = reference.strip_prefix("origin/").unwrap_or(reference);
                    bail!(
                        "git does not know the base `{reference}`; fetch it with `git fetch origin {branch}`, or check out with `fetch-depth: 0`"
                    )
                }
            },
        };
        let (listing, changed) = std::thread::scope(|scope| {
            let listing = scope.spawn(|| git::run(root, &["ls-tree", "-r", "-t", "-z", &commit]));
            let patterns: Vec<_> = COMPARED_ENDINGS.iter().map(|ending| format!("*{ending}")).collect();
            let mut arguments =
                vec!["diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules", &commit, "--"];
            arguments.extend(patterns.iter().map(String::as_str));
            let changed = git::run(root, &arguments);
            (listing.join().expect("git::run does not panic"), changed)
        });
        Ok(Self { listing: listing?, changed: changed?.split_terminator('\0').map(str::to_owned).collect() })
    }
}

struct Object<'c> {
    name: &'c str,
    mode: &'c str,
    id: &'c str,
}

pub struct Revision<'c> {
    commit: &'c Commit,
    /// Unchanged files are shared with the work tree, along with all that was worked out about them.
    work: &'c Tree<'c>,
    folders: FxHashMap<&'c str, Vec<Object<'c>>>,
    blobs: Mutex<Option<Blobs>>,
    failure: Mutex<Option<anyhow::Error>>,
}

impl<'c> Revision<'c> {
    pub fn new(commit: &'c Commit, work: &'c Tree<'c>) -> Self {
        let mut folders = FxHashMap::<_, Vec<_>>::default();
        folders.insert("", Vec::new());
        for (about, path) in commit.listing.split_terminator('\0').filter_map(|row| row.split_once('\t')) {
            let (mode, id) = (&about[..LINK.len()], about.rsplit(' ').next().unwrap_or_default());
            folders.entry(paths::parent(path)).or_default().push(Object { name: paths::name(path), mode, id });
        }
        folders.values_mut().for_each(|objects| objects.sort_by_key(|object| object.name));
        Self { commit, work, folders, blobs: Mutex::default(), failure: Mutex::default() }
    }

    /// An error if git failed to hand over a file, since the comparison is then worthless.
    pub fn ensure_complete(&self) -> Result<()> {
        self.failure.lock().expect("no panic under the lock").take().map_or(Ok(()), Err)
    }

    fn object(&self, path: &str) -> Option<&Object<'c>> {
        let path = paths::within(path, &self.work.place.root)?;
        let objects = self.folders.get(paths::parent(path))?;
        objects.binary_search_by_key(&paths::name(path), |object| object.name).ok().map(|at| &objects[at])
    }

    fn blob(&self, object: &Object) -> Document {
        let mut blobs = self.blobs.lock().expect("no panic under the lock");
        let mut read = || match &mut *blobs {
            Some(blobs) => blobs.read(object.id),
            none => none.insert(Blobs::start(&self.work.place.root)?).read(object.id),
        };
        read().unwrap_or_else(|error| {
            *self.failure.lock().expect("no panic under the lock") =
                Some(error.context("git could not read the base commit"));
            Document::default()
        })
    }
}

/// What the commit does not describe, such as a submodule's files or the home folder, is taken as unchanged.
impl Source for Revision<'_> {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        let inside = paths::within(folder, &self.work.place.root);
        let Some(objects) = inside.and_then(|folder| self.folders.get(folder)) else {
            return self.work.source.list(folder, visit);
        };
        for object in objects {
            let kind = match object.mode {
                LINK => Kind::Link,
                "040000" | SUBMODULE => Kind::Folder,
                _ => Kind::File,
            };
            visit(object.name, kind);
        }
        if inside == Some("") {
            visit(".git", Kind::Special);
        }
        Ok(())
    }

    fn document(&self, file: &str) -> Arc<Document> {
        let is_same = COMPARED_ENDINGS.iter().any(|ending| file.ends_with(ending))
            && !self.commit.changed.contains(self.work.place.relative(file));
        match (is_same.then(|| self.work.file(file)).flatten(), self.object(file)) {
            (Some(same), _) => Arc::clone(self.work.document(same)),
            (None, Some(object)) => Arc::new(self.blob(object)),
            (None, None) => self.work.source.document(file),
        }
    }

    fn link_target(&self, link: &str) -> Option<String> {
        self.object(link)
            .map(|object| self.blob(object).text.into_owned())
            .or_else(|| self.work.source.link_target(link))
    }

    fn is_executable(&self, file: &str) -> bool {
        self.object(file).map_or_else(|| self.work.source.is_executable(file), |object| object.mode == EXECUTABLE)
    }

    fn locate(&self, path: &str) -> Option<(String, Kind)> {
        self.work.source.locate(path)
    }
}

/// One `git cat-file --batch` for all blobs. It ends when its input closes.
struct Blobs {
    git: Child,
    output: BufReader<std::process::ChildStdout>,
}

impl Blobs {
    fn start(root: &str) -> Result<Self> {
        let mut git =
            git::command(root).args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::with_capacity(1 << 16, git.stdout.take().context("no pipe from git")?);
        Ok(Self { git, output })
    }

    fn read(&mut self, id: &str) -> Result<Document> {
        self.git.stdin.as_mut().context("no pipe to git")?.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let size: u64 = header.split_whitespace().nth(2).with_context(|| format!("object {id} is missing"))?.parse()?;
        let mut content = (&mut self.output).take(size + 1);
        if size > MAX_FILE_BYTES {
            io::copy(&mut content, &mut io::sink())?;
            return Ok(Document::too_large());
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        content.read_to_end(&mut bytes)?;
        bytes.pop();
        Ok(Document::new(bytes))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        self.git.wait().ok();
    }
}
