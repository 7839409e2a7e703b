//! One file or folder of a tree, with what has been read of it so far.

use std::sync::{Arc, OnceLock};

use super::{Environment, Ignores, Kind, Source};
use crate::paths::{self, RealPath};
use crate::skill::{Document, MAX_FILE_BYTES, Summary};

const IGNORE_FILE: &str = ".gitignore";

pub struct Node {
    pub path: RealPath,
    pub kind: Kind,
    name_start: u32,
    pub(super) ignored: Ignored,
    /// The ignore files above this node.
    ignores: Ignores,
    pub(super) folder: OnceLock<Box<Folder>>,
    pub(super) document: OnceLock<Arc<Document>>,
    pub(super) summary: OnceLock<Arc<Summary>>,
}

/// Whether an ignore rule covers a path. Git may track it all the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ignored {
    No,
    /// By `.git/info/exclude` or the global excludes, which other checkouts do not have.
    OnThisMachine,
    Everywhere,
}

/// What a folder holds.
#[derive(Default)]
pub(super) struct Folder {
    /// Folders, links, dot files and Markdown, by name.
    pub entries: Box<[Node]>,
    /// The names of all other files, each before a `/`. Most are never asked for, and so never
    /// become nodes.
    other_names: Box<str>,
    others: OnceLock<Box<[Node]>>,
    /// The ignore files down to this folder's own.
    pub ignores: Ignores,
    pub error: Option<std::io::ErrorKind>,
}

impl Node {
    /// By path.
    pub fn sort_without_repeats(nodes: &mut Vec<&Self>) {
        nodes.sort_by_key(|node| &node.path);
        nodes.dedup_by_key(|node| &node.path);
    }

    /// One that no ignore rule covers: the root, or something outside it.
    pub(super) fn detached(path: &str, kind: Kind) -> Self {
        Self {
            path: path.into(),
            kind,
            name_start: (path.len() - paths::name(path).len()) as u32,
            ignored: Ignored::No,
            ignores: Ignores::default(),
            folder: OnceLock::new(),
            document: OnceLock::new(),
            summary: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.path[self.name_start as usize..]
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    /// Drops what was read at the path `inside` and below it, and lists the folders on the way
    /// there anew.
    pub(super) fn forget(&mut self, inside: &str, environment: &Environment, source: &dyn Source) {
        let (name, below) = inside.split_once('/').unwrap_or((inside, ""));
        let Some(old) = self.folder.take() else {
            return;
        };
        // An ignore file has a say in all that lies beside it and below it.
        if name.is_empty() || name == IGNORE_FILE {
            return;
        }
        let mut new = Folder::list(self, environment, source);
        for mut entry in old.entries {
            if entry.name() == name {
                if below.is_empty() {
                    continue;
                }
                entry.forget(below, environment, source);
            }
            new.keep(entry);
        }
        self.folder = Box::new(new).into();
    }
}

impl Folder {
    pub fn list(node: &Node, environment: &Environment, source: &dyn Source) -> Self {
        let mut entries = Vec::new();
        let mut other_names = String::new();
        let outcome = source.list(&node.path, &mut |name, kind| {
            if kind == Kind::File && !is_entry_name(name) {
                other_names.extend([name, "/"]);
            } else {
                entries.push(Node::detached(&paths::join(&node.path, name), kind));
            }
        });
        let mut ignores = node.ignores.clone();
        let heeds_ignore_files = environment.has_git && !environment.is_personal();
        let ignore_file = entries
            .iter()
            .find(|entry| entry.name() == IGNORE_FILE && entry.kind == Kind::File);
        if let Some(file) = ignore_file
            && heeds_ignore_files
        {
            ignores = ignores.with(
                &node.path,
                source.read(&file.path, MAX_FILE_BYTES).text.lines(),
            );
        }
        Self {
            entries: adopt(entries, node, &ignores, environment),
            other_names: other_names.into(),
            others: OnceLock::new(),
            ignores,
            error: outcome.err().map(|error| error.kind()),
        }
    }

    pub fn other_names(&self) -> impl Iterator<Item = &str> {
        self.other_names.split_terminator('/')
    }

    /// The files that are not among `entries`. `node` is this folder's own.
    pub fn others(&self, node: &Node, environment: &Environment) -> &[Node] {
        self.others.get_or_init(|| {
            let files = self
                .other_names()
                .map(|name| Node::detached(&paths::join(&node.path, name), Kind::File));
            adopt(files.collect(), node, &self.ignores, environment)
        })
    }

    pub fn child(&self, name: &str, node: &Node, environment: &Environment) -> Option<&Node> {
        if let Some(at) = position(&self.entries, name) {
            return Some(&self.entries[at]);
        }
        let may_be_other = !is_entry_name(name)
            && (self.others.get().is_some() || self.other_names.contains(name));
        if !may_be_other {
            return None;
        }
        let others = self.others(node, environment);
        position(others, name).map(|at| &others[at])
    }

    /// Takes over an entry from an earlier listing, with all that was read of it, if it is still
    /// there.
    fn keep(&mut self, entry: Node) {
        if let Some(at) = position(&self.entries, entry.name())
            && self.entries[at].kind == entry.kind
        {
            self.entries[at] = entry;
        }
    }
}

fn position(nodes: &[Node], name: &str) -> Option<usize> {
    nodes.binary_search_by(|node| node.name().cmp(name)).ok()
}

/// Sorts the children of `parent`, and applies the ignore rules to them.
fn adopt(
    mut children: Vec<Node>,
    parent: &Node,
    ignores: &Ignores,
    environment: &Environment,
) -> Box<[Node]> {
    children.sort_unstable_by(|a, b| a.name().cmp(b.name()));
    for child in &mut children {
        // As in git, a `.gitignore` beats the machine's own rules.
        let ignored = match ignores.verdict(&child.path, child.is_folder()) {
            Some(true) => Ignored::Everywhere,
            None if environment.excludes.matches(&child.path, child.is_folder()) => {
                Ignored::OnThisMachine
            }
            _ => Ignored::No,
        };
        child.ignored = ignored.max(parent.ignored);
        if child.is_folder() {
            child.ignores = ignores.clone();
        }
    }
    children.into()
}

fn is_entry_name(name: &str) -> bool {
    name.starts_with('.')
        || name
            .as_bytes()
            .last_chunk::<3>()
            .is_some_and(|end| end.eq_ignore_ascii_case(b".md"))
}
