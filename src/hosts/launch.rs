//! One start of one host: where it runs, and what is installed for it.

use std::borrow::Cow;
use std::cell::RefCell;

use rayon::prelude::*;
use serde_json::Value;

use super::walk::{Found, Walk, misnamed};
use super::{Entry, Host, Listing, Problem, ProblemKind, Reason, Scope, State};
use crate::files::{Environment, Node, Tree};
use crate::paths;
use crate::skill::{Reading, SKILL_FILE};
use crate::syntax::SyntaxError;

pub struct Launch<'t, 'a> {
    pub host: &'static Host,
    pub tree: &'t Tree<'t>,
    pub cwd: &'t Node,
    /// Replaces the model that the settings choose.
    pub model: Option<&'a str>,
    /// If set, these skills are installed alone, and no settings apply.
    pub install: Option<Install<'t, 'a>>,
    settings_read: RefCell<Vec<&'t Node>>,
}

#[derive(Clone, Copy)]
pub enum Install<'t, 'a> {
    Plugin(&'a Plugin<'t>),
    Collection(&'a [&'t Node]),
}

pub struct Plugin<'t> {
    pub name: String,
    pub folder: &'t Node,
    /// Its entry in a marketplace, or null.
    pub offer: Value,
}

impl<'t, 'a> Launch<'t, 'a> {
    pub fn new(
        host: &'static Host,
        tree: &'t Tree<'t>,
        cwd: &'t Node,
        model: Option<&'a str>,
        install: Option<Install<'t, 'a>>,
    ) -> Self {
        Self {
            host,
            tree,
            cwd,
            model,
            install,
            settings_read: RefCell::default(),
        }
    }

    pub fn list(&self) -> Listing<'t> {
        let listing = (self.host.list)(self);
        Listing {
            settings_files: self.settings_read.take(),
            ..listing
        }
    }

    pub(super) fn environment(&self) -> &'t Environment {
        self.tree.environment
    }

    /// The working folder and every folder above it that may be read, nearest first.
    pub(super) fn upward(&self) -> Vec<&'t str> {
        let readable = |folder: &&str| {
            self.environment().is_personal()
                || paths::within(folder, &self.environment().root).is_some()
        };
        paths::ancestors(&self.cwd.path)
            .take_while(readable)
            .collect()
    }

    /// Those folders as far as the nearest that holds one of `markers`. A stateless run always ends at its root.
    pub(super) fn up_to(&self, markers: &[&str]) -> Option<Vec<&'t str>> {
        let mut folders = self.upward();
        let is_marked = |folder: &&str| {
            markers
                .iter()
                .any(|marker| self.tree.get(&paths::join(folder, marker)).is_some())
        };
        match folders.iter().position(is_marked) {
            Some(top) => folders.truncate(top + 1),
            None if self.environment().is_personal() => return None,
            None => {}
        }
        Some(folders)
    }

    pub(super) fn up_to_git(&self) -> Option<Vec<&'t str>> {
        self.up_to(&[".git"])
    }

    /// The entries for what `walk` finds in `root`, which need not exist.
    pub(super) fn search(&self, walk: &Walk, root: &str, scope: Scope) -> Vec<Entry<'t>> {
        self.entries(walk.run(self.tree, root), scope)
    }

    /// A collection's skills as if copied into the host's first root.
    pub(super) fn collection(&self) -> Option<Vec<Entry<'t>>> {
        let Install::Collection(files) = self.install? else {
            return None;
        };
        let root = paths::join(&self.cwd.path, self.host.roots[0]);
        let found = |file: &&'t Node| {
            let miss = (file.name() != SKILL_FILE).then(|| misnamed(file.name()).into());
            Found {
                file,
                path: format!("{root}/{}/{}", paths::folder_name(&file.path), file.name()),
                miss,
            }
        };
        Some(self.entries(files.iter().map(found).collect(), Scope::Project))
    }

    pub(super) fn entries(&self, found: Vec<Found<'t>>, scope: Scope) -> Vec<Entry<'t>> {
        let (host, tree) = (self.host, self.tree);
        let read = |found: Found<'t>| {
            let reading = host.read(tree.document(found.file));
            entry(found, reading, scope)
        };
        found.into_par_iter().with_min_len(64).map(read).collect()
    }

    /// Parses a settings file, if it is there and in force. One that fails is noted, with the host's `reaction`.
    pub(super) fn settings(
        &self,
        path: &str,
        parse: fn(&str) -> Result<Value, SyntaxError>,
        reaction: &str,
        problems: &mut Vec<Problem<'t>>,
    ) -> Option<(&'t Node, Value)> {
        let file = self.tree.file(path).filter(|_| self.install.is_none())?;
        self.settings_read.borrow_mut().push(file);
        let document = self.tree.document(file);
        let parsed = match document.illegible() {
            Some(cause) => Err(SyntaxError {
                message: cause.to_owned(),
                span: 0..0,
            }),
            None if crate::text::js_trim(&document.text).is_empty() => return None,
            None => parse(&document.text),
        };
        let error = match parsed {
            Ok(value) if value.is_object() => return Some((file, value)),
            Ok(_) => SyntaxError {
                message: "it does not hold an object".into(),
                span: 0..0,
            },
            Err(error) => error,
        };
        let mended = crate::syntax::json::without_trailing_commas(&document.text)
            .filter(|text| parse(text).is_ok_and(|value| value.is_object()));
        problems.push(Problem {
            kind: ProblemKind::Discarded(mended),
            file,
            span: error.span,
            message: format!("{} {reaction}: {}", self.host.name, error.message),
            help: "correct it; until then none of its settings apply".into(),
        });
        None
    }

    /// A JSON file that the host keeps for itself; null if it is missing or broken.
    pub(super) fn state_file(&self, path: Option<String>) -> Value {
        path.and_then(|path| crate::syntax::json::parse(self.tree.text(&path)?).ok())
            .unwrap_or_default()
    }
}

/// An entry with what holds on every host applied. At first it is named for its folder.
pub(super) fn entry<'t>(
    Found { file, path, miss }: Found<'t>,
    reading: &'t Reading,
    scope: Scope,
) -> Entry<'t> {
    let mut entry = Entry::builtin(paths::folder_name(&path), 0);
    (entry.path, entry.file, entry.reading, entry.scope) = (path, Some(file), Some(reading), scope);
    entry.description = reading.description.as_deref().map(Cow::Borrowed);
    match miss {
        Some(cause) => entry.refuse(cause),
        None if reading.dropped().is_some() => entry.demote(State::NotLoaded, Reason::Fault),
        None if reading.manual => entry.demote(State::Hidden, Reason::Guard),
        None => {}
    }
    entry
}

/// Names each loaded entry as its frontmatter does, if it does.
pub(super) fn use_declared_names(entries: &mut [Entry]) {
    for entry in entries {
        if let Some(name) = entry
            .reading
            .and_then(|reading| reading.name.as_ref())
            .filter(|name| **name != entry.name)
        {
            entry.rename(name.clone());
        }
    }
}

/// The manifest at `path` in `folder`, if it is there and is JSON.
pub(super) fn manifest<'t>(tree: &'t Tree, folder: &'t Node, path: &str) -> Option<Value> {
    crate::syntax::json::parse(&tree.document(tree.join(folder, path)?).text).ok()
}
