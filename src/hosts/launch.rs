//! One start of one host: where it runs and what is installed for it. A host reads all its files
//! through this.

use std::cell::RefCell;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::listing::EntryFile;
use super::walk::{Found, Walk, misnamed};
use super::{
    Entry, Flaw, HostRef, Listing, Plugin, Problem, ProblemKind, Scope, Supposition, UnreadPlugin,
    conventions,
};
use crate::files::{Environment, Node, Tree};
use crate::paths::{self, RealPath};
use crate::skill::{Document, Fault, FaultKind, Reading, SKILL_FILE};
use crate::syntax::{SyntaxError, json};
use crate::text::js_trim;

/// A host's own state grows with every project that its owner opens.
const MAX_STATE_BYTES: u64 = 128 << 20;
/// Fewer files than this are not worth another thread.
const FILES_PER_THREAD: usize = 64;

pub struct Launch<'t> {
    pub host: HostRef,
    pub tree: &'t Tree,
    pub cwd: &'t Node,
    /// Replaces the model that the settings choose.
    pub model: Option<String>,
    pub install: Install<'t>,
    pub(super) supposition: Supposition,
    notes: RefCell<Notes<'t>>,
}

/// What is installed for a start, beyond what the files and settings say. By default, nothing.
#[derive(Clone, Default)]
pub struct Install<'t> {
    pub plugins: Vec<Plugin<'t>>,
    /// Skills that lie in no host's folder.
    pub skills: Vec<&'t Node>,
    /// No other skills are there, and no settings apply.
    pub is_alone: bool,
}

impl<'t> Install<'t> {
    /// A plugin that is enabled already is not installed a second time.
    pub(super) fn plugins_beyond(&self, enabled: &[Plugin]) -> impl Iterator<Item = &Plugin<'t>> {
        let is_new = |plugin: &&Plugin| enabled.iter().all(|other| other.name != plugin.name);
        self.plugins.iter().filter(is_new)
    }
}

/// How a host reads one kind of settings file.
pub(super) struct SettingsFormat {
    pub parse: fn(&str) -> Result<Value, SyntaxError>,
    /// A guess at what a file meant that does not parse.
    pub mend: fn(&str) -> Option<String>,
    /// What the host does with such a file: "ignores this file".
    pub reaction: &'static str,
}

/// What the host has met on its way to the listing.
#[derive(Default)]
struct Notes<'t> {
    skill_files: Vec<&'t Node>,
    settings_files: Vec<RealPath>,
    problems: Vec<Problem>,
    unread_plugins: Vec<UnreadPlugin>,
}

impl<'t> Launch<'t> {
    pub fn new(
        host: HostRef,
        tree: &'t Tree,
        cwd: &'t Node,
        model: Option<String>,
        install: Install<'t>,
    ) -> Self {
        Self {
            host,
            tree,
            cwd,
            model,
            install,
            supposition: Supposition::default(),
            notes: RefCell::default(),
        }
    }

    pub fn supposing(self, supposition: Supposition) -> Self {
        Self {
            model: supposition.model.clone().or(self.model),
            supposition,
            ..self
        }
    }

    /// The listing, and the files that its entries may stand for.
    pub fn run(self) -> (Listing, Vec<&'t Node>) {
        let mut listing = self.host.list(&self);
        listing.entries.shrink_to_fit();
        (listing, self.notes.into_inner().skill_files)
    }

    /// A listing of these entries with no budget and no cap, and with all that was noted on the
    /// way.
    pub(super) fn listing(&self, entries: Vec<Entry>) -> Listing {
        let mut notes = self.notes.borrow_mut();
        Listing {
            host: self.host,
            model: None,

            exact: self.host.is_observed(),
            entries,
            budget: None,
            cap: None,
            team_cap: None,
            shows_descriptions: true,
            assumption: None,
            settings_files: std::mem::take(&mut notes.settings_files),
            problems: std::mem::take(&mut notes.problems),
            unread_plugins: std::mem::take(&mut notes.unread_plugins),
        }
    }

    pub(super) fn note(&self, problem: Problem) {
        self.notes.borrow_mut().problems.push(problem);
    }

    /// `cause` is what a personal run has found. Any other run has not looked.
    pub(super) fn note_unread_plugin(&self, name: &str, cause: &'static str) {
        let cause = if self.environment().is_personal() {
            cause
        } else {
            "only --user reads installed plugins"
        };
        let name = name.to_owned();
        self.notes
            .borrow_mut()
            .unread_plugins
            .push(UnreadPlugin { name, cause });
    }

    pub(super) fn environment(&self) -> &'t Environment {
        &self.tree.environment
    }
}

/// The folders above the working folder.
impl<'t> Launch<'t> {
    /// The working folder and every folder above it that may be read, nearest first.
    pub(super) fn upward(&self) -> Vec<&'t str> {
        let environment = self.environment();
        let may_be_read = |folder: &&str| {
            environment.is_personal() || paths::within(folder, &environment.root).is_some()
        };
        paths::ancestors(&self.cwd.path)
            .take_while(may_be_read)
            .collect()
    }

    /// Those folders as far as the nearest that holds one of `markers`. A stateless run always ends
    /// at its root.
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

    pub(super) fn is_home(&self, folder: &str) -> bool {
        self.environment().home() == Some(folder)
    }
}

/// From files to entries.
impl<'t> Launch<'t> {
    /// The entries for what `walk` finds in `root`, which need not exist.
    pub(super) fn search(&self, walk: &Walk, root: &str, scope: Scope) -> Vec<Entry> {
        self.entries(walk.run(self.tree, root), scope)
    }

    /// What `find` gives, unless the install is alone. Then the collection.
    pub(super) fn with_collection(&self, find: impl FnOnce() -> Vec<Entry>) -> Vec<Entry> {
        if self.install.is_alone {
            return self.collection();
        }
        let mut entries = find();
        entries.extend(self.collection());
        entries
    }

    /// The install's loose skills, as if they were copied into the host's first root.
    pub(super) fn collection(&self) -> Vec<Entry> {
        let files = &self.install.skills;

        let root = paths::join(&self.cwd.path, self.host.roots[0]);
        let as_installed = |file: &&'t Node| Found {
            file,
            path: format!(
                "{root}/{}/{}",
                conventions::folder_name(self.tree, file),
                file.name()
            ),
            miss: (file.name() != SKILL_FILE).then(|| misnamed(file.name()).into()),
        };
        self.entries(files.iter().map(as_installed).collect(), Scope::Project)
    }

    /// For entries that `entries` has not read.
    pub(super) fn as_supposed(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        for entry in &mut entries {
            self.supposition.apply_to(entry);
        }
        entries
    }

    /// Each is named for its folder, and has what holds on every host applied.
    pub(super) fn entries(&self, found: Vec<Found<'t>>, scope: Scope) -> Vec<Entry> {
        let host = self.host;
        self.entries_read_by(host.id, &|document| host.read(document), found, scope)
    }

    /// The entry of the one file at `path`, whatever its name.
    pub(super) fn entry_at(&self, path: &str, scope: Scope) -> Option<Entry> {
        let file = self.tree.file(path)?;
        self.entries(
            vec![Found {
                file,
                path: path.to_owned(),
                miss: None,
            }],
            scope,
        )
        .pop()
    }

    /// The same as `entries`, for files that the host reads in another way. `reader` names that way.
    pub(super) fn entries_read_by(
        &self,
        reader: &'static str,
        read: &(dyn Fn(&Document) -> Reading + Sync),
        found: Vec<Found<'t>>,
        scope: Scope,
    ) -> Vec<Entry> {
        let (tree, supposition) = (self.tree, &self.supposition);
        self.notes
            .borrow_mut()
            .skill_files
            .extend(found.iter().map(|found| found.file));
        let with_reading = |found: Found| {
            let reading = reading_of(tree, found.file, reader, read);
            let mut entry = entry(tree, found, reading, scope);
            supposition.apply_to(&mut entry);
            entry
        };
        found
            .into_par_iter()
            .with_min_len(FILES_PER_THREAD)
            .map(with_reading)
            .collect()
    }
}

impl dyn super::Host {
    /// What it makes of a file. That is worked out once, and kept with the file's summary.
    pub fn reading(&self, tree: &Tree, file: &Node) -> Arc<Reading> {
        reading_of(tree, file, self.id, &|document| self.read(document))
    }
}

fn reading_of(
    tree: &Tree,
    file: &Node,
    reader: &'static str,
    read: &dyn Fn(&Document) -> Reading,
) -> Arc<Reading> {
    let summary = tree.summary(file);
    summary.reading(reader, || {
        if let Some(cause) = &summary.condition.unreadable {
            return Fault::new(FaultKind::File, &**cause, 0..0).into();
        }
        // The body has been let go, and is nearly never needed.
        if let Some(reading) = summary.head().map(|head| read(&head))
            && !reading.from_body
        {
            return reading;
        }
        tree.open(file)
            .map(|whole| read(&whole))
            .unwrap_or_default()
    })
}

fn entry(
    tree: &Tree,
    Found { file, path, miss }: Found,
    reading: Arc<Reading>,
    scope: Scope,
) -> Entry {
    // There are many entries, so each shares what bytes it can with its file.
    let (path, name) = if file.path == path {
        (file.path.clone(), conventions::folder_name(tree, file))
    } else {
        (RealPath::from(&path), paths::folder_name(&path))
    };
    let name = path.try_substr_from(name).unwrap_or_else(|| name.into());

    let file = EntryFile {
        path: RealPath::clone(&file.path),
        summary: Arc::clone(tree.summary(file)),
        reading: Arc::clone(&reading),
        is_derived: false,
    };
    let mut entry = Entry {
        path,
        scope,
        file: Some(file),
        ..Entry::builtin(name, 0)
    };
    if let Some(cause) = miss {
        entry.refuse(cause);
    }
    entry.take_reading(reading);
    entry
}

/// Settings.
impl<'t> Launch<'t> {
    /// Parses a settings file, if it is there and in force. One that fails is noted as a problem.
    pub(super) fn settings(
        &self,
        path: &str,
        format: &SettingsFormat,
    ) -> Option<(&'t Node, Value)> {
        if self.install.is_alone {
            return None;
        }
        let file = self.tree.file(path)?;
        self.notes
            .borrow_mut()
            .settings_files
            .push(RealPath::clone(&file.path));
        let document = self.tree.document(file);
        let parsed = match document.condition.illegible() {
            Some(cause) => Err(SyntaxError::at_top(cause)),
            None if js_trim(&document.text).is_empty() => return None,
            None => format.parse_object(&document.text),
        };
        match parsed {
            Ok(settings) => Some((file, settings)),
            Err(error) => {
                self.note_discarded(file, error, format);
                None
            }
        }
    }

    fn note_discarded(&self, file: &Node, error: SyntaxError, format: &SettingsFormat) {
        let text = &self.tree.document(file).text;
        let mended = (format.mend)(text).filter(|text| format.parse_object(text).is_ok());
        self.note(Problem {
            kind: ProblemKind::Discarded(Flaw::mended_to(text, mended)),
            file: RealPath::clone(&file.path),
            span: error.span,
            message: format!("{} {}: {}", self.host.name, format.reaction, error.message),
            details: Vec::new(),
            help: "correct it; until then none of its settings apply".into(),
        });
    }

    /// The files that the host has thrown away so far.
    pub(super) fn discarded_files(&self) -> Vec<RealPath> {
        let notes = self.notes.borrow();
        let discarded = notes
            .problems
            .iter()
            .filter(|problem| matches!(problem.kind, ProblemKind::Discarded { .. }));
        discarded
            .map(|problem| RealPath::clone(&problem.file))
            .collect()
    }
}

impl SettingsFormat {
    fn parse_object(&self, text: &str) -> Result<Value, SyntaxError> {
        let settings = (self.parse)(text)?;
        if !settings.is_object() {
            return Err(SyntaxError::at_top("it does not hold an object"));
        }
        Ok(settings)
    }
}

/// A JSON file that the host keeps for itself; null if it is missing or broken.
pub(super) fn state_file(tree: &Tree, path: Option<String>) -> Value {
    let Some(file) = path.and_then(|path| tree.file(&path)) else {
        return Value::Null;
    };
    json::parse(&tree.document_up_to(file, MAX_STATE_BYTES).text).unwrap_or_default()
}
