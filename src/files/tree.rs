//! A source's files as a lazy tree: each folder is listed once, each file read once, by whoever needs it first.
//!
//! The tree also keeps the stateless promise. Unless it is personal, nothing outside the repository and nothing
//! that git ignores can be reached through it.

use std::sync::{Arc, OnceLock};

use elsa::sync::FrozenMap;

use super::environment::Environment;
use super::ignores::Ignores;
use super::source::{Kind, Source};
use crate::paths;
use crate::skill::Document;

const MAX_LINK_HOPS: u32 = 40;

pub struct Tree<'s> {
    pub environment: &'s Environment,
    pub source: &'s dyn Source,
    root: Node,
    outside: FrozenMap<String, Box<Node>>,
}

pub struct Node {
    /// Absolute, with no link before its last part.
    pub path: Box<str>,
    pub kind: Kind,
    name_start: u32,
    ignored: Ignored,
    /// The ignore files above this node.
    ignores: Ignores,
    folder: OnceLock<Box<Folder>>,
    document: OnceLock<Arc<Document>>,
}

#[derive(Default)]
struct Folder {
    /// Folders, links, dot files and Markdown, by name.
    entries: Vec<Node>,
    /// The names of all other files, each before a `/`. Most are never asked for, and so never become nodes.
    other_names: String,
    others: OnceLock<Vec<Node>>,
    ignores: Ignores,
    error: Option<String>,
}

/// Whether an ignore rule covers a path. Git may track it all the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ignored {
    No,
    /// By `.git/info/exclude` or the global excludes, which other checkouts do not have.
    OnThisMachine,
    Everywhere,
}

/// Why a path leads nowhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreached {
    Missing,
    Loop,
    Outside,
    Ignored,
}

impl Node {
    fn new(path: String, kind: Kind, ignored: Ignored, ignores: Ignores) -> Self {
        let name_start = (path.len() - paths::name(&path).len()) as u32;
        Self {
            path: path.into(),
            kind,
            name_start,
            ignored,
            ignores,
            folder: OnceLock::new(),
            document: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.path[self.name_start as usize..]
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}

impl<'s> Tree<'s> {
    pub fn new(environment: &'s Environment, source: &'s dyn Source) -> Self {
        let root = Node::new(
            environment.root.clone(),
            Kind::Folder,
            Ignored::No,
            Ignores::default(),
        );
        Self {
            environment,
            source,
            root,
            outside: FrozenMap::new(),
        }
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    /// A folder's subfolders, links, dot files and Markdown files, in byte order and not yet followed.
    pub fn entries<'t>(&'t self, folder: &'t Node) -> &'t [Node] {
        &self.folder(folder).entries
    }

    /// `entries`, and then every other file.
    pub fn all_entries<'t>(&'t self, folder: &'t Node) -> impl Iterator<Item = &'t Node> {
        self.entries(folder).iter().chain(self.others(folder))
    }

    pub fn listing_error<'t>(&'t self, folder: &'t Node) -> Option<&'t str> {
        self.folder(folder).error.as_deref()
    }

    /// One entry of a folder, not yet followed.
    pub fn child<'t>(&'t self, parent: &'t Node, name: &str) -> Option<&'t Node> {
        let folder = self.folder(parent);
        let among = |nodes: &'t [Node]| {
            nodes
                .binary_search_by(|node| node.name().cmp(name))
                .ok()
                .map(|at| &nodes[at])
        };
        among(&folder.entries).or_else(|| {
            let may_be_other = !is_entry_name(name)
                && (folder.others.get().is_some() || folder.other_names.contains(name));
            may_be_other.then(|| among(self.others(parent))).flatten()
        })
    }

    /// The real file or folder that an entry stands for.
    pub fn follow<'t>(&'t self, entry: &'t Node) -> Result<&'t Node, Unreached> {
        self.follow_within(entry, &mut { MAX_LINK_HOPS })
    }

    /// The real file or folder at `path`, which may be absolute.
    pub fn reach<'t>(&'t self, from: &'t Node, path: &str) -> Result<&'t Node, Unreached> {
        let hops = &mut { MAX_LINK_HOPS };
        if paths::is_absolute(path) {
            self.look_up(path, hops)
        } else {
            self.walk(from, path, hops)
        }
    }

    pub fn join<'t>(&'t self, from: &'t Node, path: &str) -> Option<&'t Node> {
        self.reach(from, path).ok()
    }

    /// The real file or folder at a path that is absolute, or relative to the root.
    pub fn get(&self, path: &str) -> Option<&Node> {
        self.join(&self.root, path)
    }

    pub fn file(&self, path: &str) -> Option<&Node> {
        self.get(path).filter(|node| !node.is_folder())
    }

    pub fn parent(&self, node: &Node) -> Option<&Node> {
        self.get(Some(paths::parent(&node.path)).filter(|parent| !parent.is_empty())?)
    }

    pub fn document<'t>(&'t self, file: &'t Node) -> &'t Arc<Document> {
        file.document.get_or_init(|| match file.kind {
            Kind::File => self.source.document(&file.path),
            _ => Arc::new(Document::unreadable("it is not a regular file")),
        })
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.file(path).map(|file| &*self.document(file).text)
    }

    /// Whether every checkout would ignore `path`, which need not exist.
    pub fn would_ignore(&self, path: &str) -> bool {
        let nearest = paths::ancestors(paths::parent(path)).find_map(|folder| self.get(folder));
        nearest.is_some_and(|folder| {
            let ignores = &self.folder(folder).ignores;
            let mut missing =
                paths::ancestors(path).take_while(|part| part.len() > folder.path.len());
            folder.ignored == Ignored::Everywhere
                || missing.any(|part| ignores.matches(part, part != path))
        })
    }

    fn follow_within<'t>(&'t self, entry: &'t Node, hops: &mut u32) -> Result<&'t Node, Unreached> {
        if entry.ignored != Ignored::No
            && !self.source.has_only_tracked_files()
            && !self.environment.tracks(&entry.path)
        {
            return Err(Unreached::Ignored);
        }
        if entry.kind != Kind::Link {
            return Ok(entry);
        }
        *hops = hops.checked_sub(1).ok_or(Unreached::Loop)?;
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
        hops: &mut u32,
    ) -> Result<&'t Node, Unreached> {
        let mut rest = path;
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_once('/').unwrap_or((rest, ""));
            match (
                part,
                paths::within(paths::parent(&at.path), &self.environment.root),
            ) {
                ("" | ".", _) => {}
                ("..", Some(above)) => at = self.walk(&self.root, above, hops)?,
                ("..", None) => {
                    *hops = hops.checked_sub(1).ok_or(Unreached::Loop)?;
                    return self.leave(&format!("{}/../{rest}", at.path), hops);
                }
                _ => {
                    at =
                        self.follow_within(self.child(at, part).ok_or(Unreached::Missing)?, hops)?
                }
            }
        }
        Ok(at)
    }

    fn look_up(&self, absolute: &str, hops: &mut u32) -> Result<&Node, Unreached> {
        match paths::within(absolute, &self.environment.root) {
            Some(inside) => self.walk(&self.root, inside, hops),
            None => self.leave(absolute, hops),
        }
    }

    /// Resolves a path that goes outside the repository, though it may come back.
    fn leave(&self, absolute: &str, hops: &mut u32) -> Result<&Node, Unreached> {
        let (real, kind) = match self.environment.is_personal() {
            true => self.source.locate(absolute).ok_or(Unreached::Missing)?,
            false => (paths::normalize(absolute), Kind::Special),
        };
        match paths::within(&real, &self.environment.root) {
            Some(inside) => self.walk(&self.root, inside, hops),
            None if self.environment.is_personal() => Ok(self.outside.insert(
                real.clone(),
                Box::new(Node::new(real, kind, Ignored::No, Ignores::default())),
            )),
            None => Err(Unreached::Outside),
        }
    }

    fn folder<'t>(&'t self, node: &'t Node) -> &'t Folder {
        node.folder.get_or_init(|| {
            let mut folder = Box::<Folder>::default();
            if !node.is_folder() {
                return folder;
            }
            let (mut entries, mut has_gitignore) = (Vec::new(), false);
            let listed = self.source.list(&node.path, &mut |name, kind| {
                has_gitignore |= name == ".gitignore" && kind == Kind::File;
                if kind == Kind::File && !is_entry_name(name) {
                    folder.other_names.extend([name, "/"]);
                } else {
                    entries.push((paths::join(&node.path, name), kind));
                }
            });
            folder.error = listed.err().map(|error| error.kind().to_string());
            folder.ignores = match has_gitignore
                && self.environment.has_git
                && !self.environment.is_personal()
            {
                true => node.ignores.with(
                    &node.path,
                    self.source
                        .document(&paths::join(&node.path, ".gitignore"))
                        .text
                        .lines(),
                ),
                false => node.ignores.clone(),
            };
            folder.entries = self.nodes(node, entries.into_iter(), &folder.ignores);
            folder
        })
    }

    fn others<'t>(&'t self, parent: &'t Node) -> &'t [Node] {
        let folder = self.folder(parent);
        let files = || {
            folder
                .other_names
                .split_terminator('/')
                .map(|name| (paths::join(&parent.path, name), Kind::File))
        };
        folder
            .others
            .get_or_init(|| self.nodes(parent, files(), &folder.ignores))
    }

    fn nodes(
        &self,
        parent: &Node,
        entries: impl Iterator<Item = (String, Kind)>,
        ignores: &Ignores,
    ) -> Vec<Node> {
        let mut entries: Vec<_> = entries.collect();
        entries.sort_unstable_by(|a, b| a.0[parent.path.len()..].cmp(&b.0[parent.path.len()..]));
        let node = |(path, kind): (String, Kind)| {
            let is_folder = kind == Kind::Folder;
            let ignored = parent.ignored.max(self.ignored(ignores, &path, is_folder));
            Node::new(
                path,
                kind,
                ignored,
                if is_folder {
                    ignores.clone()
                } else {
                    Ignores::default()
                },
            )
        };
        entries.into_iter().map(node).collect()
    }

    /// As in git, a `.gitignore` beats the machine's own rules.
    fn ignored(&self, ignores: &Ignores, path: &str, is_folder: bool) -> Ignored {
        match ignores.verdict(path, is_folder) {
            Some(true) => Ignored::Everywhere,
            None if self.environment.excludes.matches(path, is_folder) => Ignored::OnThisMachine,
            _ => Ignored::No,
        }
    }
}

fn is_entry_name(name: &str) -> bool {
    name.starts_with('.')
        || name
            .as_bytes()
            .last_chunk::<3>()
            .is_some_and(|end| end.eq_ignore_ascii_case(b".md"))
}
