//! A source's files as a lazy tree: each folder is listed once, by whoever needs it first.
//!
//! The tree also keeps results the same on every machine: nothing outside the repository and
//! nothing that git ignores can be reached through it. A personal run (`--user`) is the exception,
//! since it takes in the user's own skills and settings.

use std::io::ErrorKind;
use std::sync::{Arc, LazyLock, OnceLock};

use anyhow::{Result, bail};
use elsa::sync::FrozenMap;

use super::MAX_FOLDER_DEPTH;
use super::node::{Folder, Ignored};
use super::{Environment, Kind, Node, Source};
use crate::paths::{self, RealPath};
use crate::skill::{Document, MAX_FILE_BYTES, Summary};
use crate::text::Digest;

const MAX_LINK_HOPS: u32 = 40;

pub struct Tree {
    pub environment: Arc<Environment>,
    pub source: Box<dyn Source>,
    root: Node,
    /// What has been reached outside the root, by real path.
    outside: FrozenMap<String, Box<Node>>,
    /// The first file that was not the same when it was read again.
    changed: OnceLock<RealPath>,
}

/// Why a path leads nowhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreached {
    Missing,
    Loop,
    Outside,
    Ignored,
}

/// How many more links one look-up may follow.
struct Hops(u32);

impl Hops {
    fn new() -> Self {
        Self(MAX_LINK_HOPS)
    }

    fn spend(&mut self) -> Result<(), Unreached> {
        self.0 = self.0.checked_sub(1).ok_or(Unreached::Loop)?;
        Ok(())
    }
}

impl Tree {
    pub fn new(environment: Arc<Environment>, source: impl Source + 'static) -> Self {
        let root = Node::detached(&environment.root, Kind::Folder);
        Self {
            environment,
            source: Box::new(source),
            root,
            outside: FrozenMap::new(),
            changed: OnceLock::new(),
        }
    }

    /// Forgets what was read at a real path and below it. All else that was read stays.
    pub fn invalidate(&mut self, path: &str) {
        self.source.refresh();
        self.outside = FrozenMap::new();
        self.changed = OnceLock::new();
        if let Some(inside) = paths::within(path, &self.environment.root) {
            self.root.forget(inside, &self.environment, &*self.source);
        }
    }

    /// An error if the files did not hold still or could not be had, since every result is then in
    /// doubt.
    pub fn ensure_consistent(&self) -> Result<()> {
        if let Some(failure) = self.source.failure() {
            bail!(failure);
        }
        if let Some(file) = self.changed.get() {
            bail!(
                "{} changed while skillfit was running; run it again",
                self.environment.friendly(file)
            );
        }
        Ok(())
    }
}

/// Listing folders.
impl Tree {
    pub fn root(&self) -> &Node {
        &self.root
    }

    /// A folder's subfolders, links, dot files and Markdown files, in byte order and not yet
    /// followed.
    pub fn entries<'t>(&'t self, folder: &'t Node) -> &'t [Node] {
        &self.folder(folder).entries
    }

    /// `entries`, and then every other file.
    pub fn all_entries<'t>(&'t self, folder: &'t Node) -> impl Iterator<Item = &'t Node> {
        let listed = self.folder(folder);
        listed
            .entries
            .iter()
            .chain(listed.others(folder, &self.environment))
    }

    /// The `entries` of `folder` and of the subfolders whose names `enters` accepts, `levels` deep.
    /// Ignored entries and links that lead nowhere are left out. No link is entered.
    pub fn descendants<'t>(
        &'t self,
        folder: &'t Node,
        levels: usize,
        enters: &dyn Fn(&str) -> bool,
    ) -> Vec<&'t Node> {
        let mut found = Vec::new();
        for entry in self
            .entries(folder)
            .iter()
            .filter(|entry| self.follow(entry).is_ok())
        {
            found.push(entry);
            if entry.is_folder() && levels > 1 && enters(entry.name()) {
                found.extend(self.descendants(entry, levels - 1, enters));
            }
        }
        found
    }

    /// `top` and the folders below it, but for what git ignores and what package managers install. No
    /// link is followed.
    pub fn folders_below<'t>(&'t self, top: &'t Node) -> Vec<&'t Node> {
        let mut folders = vec![top];
        let mut level = 0..1;
        for _ in 0..MAX_FOLDER_DEPTH {
            for at in level.clone() {
                let entries = self
                    .entries(folders[at])
                    .iter()
                    .filter(|entry| entry.is_folder() && self.follow(entry).is_ok());
                folders.extend(entries.filter(|folder| !Self::is_no_content(folder)));
            }
            level = level.end..folders.len();
        }
        folders
    }

    pub fn is_no_content(entry: &Node) -> bool {
        [".git", "node_modules", "__pycache__"].contains(&entry.name())
    }

    /// The files in `folders_below`.
    pub fn files_below<'t>(&'t self, top: &'t Node) -> impl Iterator<Item = &'t Node> {
        let entries = self
            .folders_below(top)
            .into_iter()
            .flat_map(|folder| self.all_entries(folder));
        entries.filter(|entry| entry.kind == Kind::File && self.follow(entry).is_ok())
    }

    /// The names of `all_entries`, at far less cost.
    pub fn names_in<'t>(&'t self, folder: &'t Node) -> impl Iterator<Item = &'t str> {
        let listed = self.folder(folder);
        listed
            .entries
            .iter()
            .map(Node::name)
            .chain(listed.other_names())
    }

    pub fn listing_error(&self, folder: &Node) -> Option<ErrorKind> {
        self.folder(folder).error
    }

    /// One entry of a folder, not yet followed.
    pub fn child<'t>(&'t self, parent: &'t Node, name: &str) -> Option<&'t Node> {
        self.folder(parent).child(name, parent, &self.environment)
    }

    /// Whether every checkout would ignore `path`, which need not exist.
    pub fn would_ignore(&self, path: &str) -> bool {
        let Some(nearest) =
            paths::ancestors(paths::parent(path)).find_map(|folder| self.get(folder))
        else {
            return false;
        };
        let ignores = &self.folder(nearest).ignores;
        // Each of these but `path` itself would be a folder, which matters to rules like `build/`.
        let mut missing_parts =
            paths::ancestors(path).take_while(|part| part.len() > nearest.path.len());
        nearest.ignored == Ignored::Everywhere
            || missing_parts.any(|part| ignores.matches(part, part != path))
    }

    pub(super) fn folder<'t>(&'t self, node: &'t Node) -> &'t Folder {
        static EMPTY: LazyLock<Folder> = LazyLock::new(Folder::default);
        if !node.is_folder() {
            return &EMPTY;
        }
        node.folder
            .get_or_init(|| Box::new(Folder::list(node, &self.environment, &*self.source)))
    }
}

/// Following paths. Each of these gives a real file or folder, never a link.
impl Tree {
    /// What an entry stands for.
    pub fn follow<'t>(&'t self, entry: &'t Node) -> Result<&'t Node, Unreached> {
        self.follow_counting(entry, &mut Hops::new())
    }

    /// What lies at `path`, which is absolute or counts from `from`.
    pub fn reach<'t>(&'t self, from: &'t Node, path: &str) -> Result<&'t Node, Unreached> {
        if paths::is_absolute(path) {
            return self.look_up(path, &mut Hops::new());
        }
        self.walk(from, path, &mut Hops::new())
    }

    pub fn join<'t>(&'t self, from: &'t Node, path: &str) -> Option<&'t Node> {
        self.reach(from, path).ok()
    }

    /// What lies at `path`, which is absolute or counts from the root.
    pub fn get(&self, path: &str) -> Option<&Node> {
        self.join(&self.root, path)
    }

    pub fn file(&self, path: &str) -> Option<&Node> {
        self.get(path).filter(|node| !node.is_folder())
    }

    /// The folder that holds `path`.
    pub fn parent(&self, path: &str) -> Option<&Node> {
        match paths::parent(path) {
            "" => None,
            parent => self.get(parent),
        }
    }

    fn follow_counting<'t>(
        &'t self,
        entry: &'t Node,
        hops: &mut Hops,
    ) -> Result<&'t Node, Unreached> {
        // A tracked file is in every checkout, even if an ignore rule covers it.
        if entry.ignored != Ignored::No
            && !self.source.is_tracked(&self.environment.root, &entry.path)
        {
            return Err(Unreached::Ignored);
        }
        if entry.kind != Kind::Link {
            return Ok(entry);
        }
        hops.spend()?;
        let target = self
            .source
            .link_target(&entry.path)
            .ok_or(Unreached::Missing)?;
        self.look_up(&paths::join(paths::parent(&entry.path), &target), hops)
    }

    fn walk<'t>(
        &'t self,
        mut at: &'t Node,
        path: &str,
        hops: &mut Hops,
    ) -> Result<&'t Node, Unreached> {
        let mut rest = path;
        while !rest.is_empty() {
            let (part, after) = rest.split_once('/').unwrap_or((rest, ""));
            rest = after;
            at = match part {
                "" | "." => at,
                ".." => match paths::within(paths::parent(&at.path), &self.environment.root) {
                    Some(parent) => self.walk(&self.root, parent, hops)?,
                    None => {
                        // `leave` may call `walk` again, so a hop is spent to bound the depth.
                        hops.spend()?;
                        return self.leave(&format!("{}/../{rest}", at.path), hops);
                    }
                },
                name => {
                    self.follow_counting(self.child(at, name).ok_or(Unreached::Missing)?, hops)?
                }
            };
        }
        Ok(at)
    }

    fn look_up(&self, absolute: &str, hops: &mut Hops) -> Result<&Node, Unreached> {
        match paths::within(absolute, &self.environment.root) {
            Some(inside) => self.walk(&self.root, inside, hops),
            None => self.leave(absolute, hops),
        }
    }

    /// Resolves a path that goes outside the repository, though it may come back.
    fn leave(&self, absolute: &str, hops: &mut Hops) -> Result<&Node, Unreached> {
        if !self.environment.is_personal() {
            // Nothing outside but a guest may be looked at, so `..` is resolved from the path's text alone.
            let normalized = paths::normalize(absolute);
            if let Some(inside) = paths::within(&normalized, &self.environment.root) {
                return self.walk(&self.root, inside, hops);
            }
            let mut guests = self.environment.guests.iter();
            let (guest, inside) = guests
                .find_map(|guest| Some((guest, paths::within(&normalized, guest)?)))
                .ok_or(Unreached::Outside)?;
            let top = Box::new(Node::detached(guest, Kind::Folder));
            return self.walk(self.outside.insert(guest.clone(), top), inside, hops);
        }
        let (real, kind) = self.source.locate(absolute).ok_or(Unreached::Missing)?;
        if let Some(inside) = paths::within(&real, &self.environment.root) {
            return self.walk(&self.root, inside, hops);
        }
        let node = Node::detached(&real, kind);
        Ok(self.outside.insert(real, Box::new(node)))
    }
}

/// Reading files. Settings are small and are kept whole; of skills and pages, only the summary is
/// kept.
impl Tree {
    /// Read once, and kept.
    pub fn document<'t>(&'t self, file: &'t Node) -> &'t Arc<Document> {
        self.document_up_to(file, MAX_FILE_BYTES)
    }

    /// The same, for a file that may rightly pass the usual limit. The first read is the one kept,
    /// so a later call's limit has no effect.
    pub fn document_up_to<'t>(&'t self, file: &'t Node, max_bytes: u64) -> &'t Arc<Document> {
        file.document.get_or_init(|| self.read(file, max_bytes))
    }

    /// The text of the file at `path`, read once and kept.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.file(path).map(|file| &*self.document(file).text)
    }

    pub fn summary<'t>(&'t self, file: &'t Node) -> &'t Arc<Summary> {
        file.summary.get_or_init(|| {
            // A link that is dead here may well lead to a file in the tree below.
            if file.kind == Kind::File
                && let Some(shared) = self.source.shared_summary(&file.path)
            {
                return shared;
            }
            Arc::clone(self.read(file, MAX_FILE_BYTES).summary())
        })
    }

    /// The whole file, for as long as the caller holds it.
    ///
    /// `None` if it is no longer what its summary says, whose spans would then be wrong. That fails
    /// `ensure_consistent`.
    pub fn open(&self, file: &Node) -> Option<Arc<Document>> {
        let document = self.read(file, MAX_FILE_BYTES);
        if let Some(summary) = file.summary.get() {
            if summary.digest != Digest::of(&document.text) {
                self.changed.get_or_init(|| RealPath::clone(&file.path));
                return None;
            }
            document.reuse(summary);
        }
        Some(document)
    }

    pub fn open_at(&self, path: &str) -> Option<Arc<Document>> {
        self.open(self.file(path)?)
    }

    pub(super) fn read(&self, file: &Node, max_bytes: u64) -> Arc<Document> {
        match file.document.get() {
            Some(kept) => Arc::clone(kept),
            None if file.kind == Kind::File => self.source.read(&file.path, max_bytes),
            None => Arc::new(Document::unreadable("it is not a regular file")),
        }
    }

    /// For a source that lies on top of this tree: the file at a real path, whether or not the tree
    /// can reach it.
    pub(super) fn lend(&self, path: &str, max_bytes: u64) -> Arc<Document> {
        match self.file(path) {
            Some(file) => self.read(file, max_bytes),
            None => self.source.read(path, max_bytes),
        }
    }

    /// Lets a source on top of this tree share a summary, so that the file is not read twice.
    pub(super) fn lend_summary(&self, path: &str) -> Option<Arc<Summary>> {
        Some(Arc::clone(self.summary(self.file(path)?)))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::files::{Disk, Memory};

    fn in_memory(files: &[(&str, &str)], links: &[(&str, &str)]) -> Tree {
        let mut memory = Memory::default();
        for (path, text) in files {
            memory.add_file(path, *text);
        }
        for (path, target) in links {
            memory.add_link(path, target);
        }
        Tree::new(Arc::new(Environment::of_memory()), memory)
    }

    fn on_disk(files: &[(&str, &str)]) -> (tempfile::TempDir, Tree) {
        let folder = tempfile::tempdir().unwrap();
        let root = paths::canonical(folder.path()).unwrap();
        for (path, text) in files {
            let path = paths::join(&root, path);
            fs::create_dir_all(paths::parent(&path)).unwrap();
            fs::write(path, text).unwrap();
        }
        let mut environment = Environment::of_memory();
        environment.root = root;
        (folder, Tree::new(Arc::new(environment), Disk::default()))
    }

    fn reach<'t>(tree: &'t Tree, path: &str) -> Result<&'t str, Unreached> {
        tree.reach(tree.root(), path)
            .map(|node| tree.environment.relative(&node.path))
    }

    #[test]
    fn a_path_leads_through_links_to_the_real_file() {
        let tree = in_memory(&[("a/b/run.sh", ""), ("a/c.md", "")], &[("link", "a/b")]);
        assert_eq!(reach(&tree, "link/./run.sh"), Ok("a/b/run.sh"));
        assert_eq!(reach(&tree, "link/../c.md"), Ok("a/c.md"));
        assert_eq!(reach(&tree, "link/run"), Err(Unreached::Missing));
    }

    #[test]
    fn a_link_that_loops_or_leaves_says_so() {
        let tree = in_memory(
            &[("a.md", "")],
            &[
                ("loop", "loop"),
                ("out", "../other"),
                ("back", "../memory/a.md"),
            ],
        );
        assert_eq!(reach(&tree, "loop"), Err(Unreached::Loop));
        assert_eq!(reach(&tree, "out"), Err(Unreached::Outside));
        assert_eq!(reach(&tree, "back"), Ok("a.md"));
    }

    #[test]
    fn the_nearest_ignore_rule_decides() {
        let files = [
            (".gitignore", "*.log\nbuild/"),
            ("a/.gitignore", "!kept.log"),
            ("a/kept.log", ""),
            ("a/other.log", ""),
        ];
        let tree = in_memory(&files, &[]);
        assert_eq!(reach(&tree, "a/kept.log"), Ok("a/kept.log"));
        assert_eq!(reach(&tree, "a/other.log"), Err(Unreached::Ignored));
        assert!(
            tree.would_ignore("/memory/a/build/new.md") && !tree.would_ignore("/memory/a/new.md")
        );
    }

    #[test]
    fn a_file_that_changes_after_its_summary_is_not_opened() {
        let (folder, tree) = on_disk(&[("a.md", "Old.")]);
        let file = tree.file("a.md").unwrap();
        tree.summary(file);
        assert!(tree.open(file).is_some() && tree.ensure_consistent().is_ok());
        fs::write(folder.path().join("a.md"), "New.").unwrap();
        assert!(tree.open(file).is_none());
        assert!(
            tree.ensure_consistent()
                .unwrap_err()
                .to_string()
                .starts_with("a.md changed")
        );
    }

    #[test]
    fn invalidating_a_path_reads_it_anew_and_keeps_the_rest() {
        let (folder, mut tree) = on_disk(&[("s/a.md", "Old."), ("s/b.md", "Old.")]);
        assert_eq!(
            [tree.text("s/a.md"), tree.text("s/b.md")],
            [Some("Old."); 2]
        );
        fs::create_dir(folder.path().join("s/new")).unwrap();
        for path in ["s/a.md", "s/b.md", "s/new/c.md"] {
            fs::write(folder.path().join(path), "New.").unwrap();
        }
        for path in ["s/a.md", "s/new/c.md"] {
            tree.invalidate(&paths::join(&tree.environment.root, path));
        }
        let texts = ["s/a.md", "s/b.md", "s/new/c.md"].map(|path| tree.text(path).unwrap());
        assert_eq!(texts, ["New.", "Old.", "New."]);
    }
}
