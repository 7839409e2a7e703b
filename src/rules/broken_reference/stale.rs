//! Paths to a project's files. Most that lead nowhere are imagined, or are the user's, so each needs
//! a sign that the file was once there.

use rustc_hash::FxHashSet;

use super::pointers::{Aim, Pointer};
use crate::facts::{Lead, Likeness, Meant, Resolver};
use crate::files::Node;
use crate::paths;
use crate::project::Project;
use crate::skill::Document;
use crate::skill::illustration::{has_stand_in, is_executed, is_told_to_read, stands_alone};

/// What lies in these is written as a skill runs.
const RUN_TIME_FOLDERS: &[&str] = &[
    "cache", "logs", "memory", "out", "output", "results", "state", "tmp",
];
/// With this many paths that lead to the repository's files, a text describes it.
const FEWEST_LIVE_PATHS: usize = 3;

pub(super) struct Sources<'a> {
    project: &'a Project<'a>,
    document: &'a Document,
    is_own: bool,
    /// If most of the text's paths lead somewhere, the folders that they lead into.
    described: FxHashSet<&'a str>,
}

impl<'a> Sources<'a> {
    pub fn new(
        project: &'a Project,
        resolver: &Resolver<'a>,
        document: &'a Document,
        dead: &[Pointer],
    ) -> Self {
        let is_own = project.is_own(resolver.text.skill);
        let dead = dead.iter().filter(|pointer| pointer.aim == Aim::Source);
        let dead = FxHashSet::from_iter(dead.map(|pointer| &pointer.missing)).len();
        let mut described = FxHashSet::default();
        if is_own && dead > 0 {
            let live = live_files(project, resolver);
            if live.len() >= FEWEST_LIVE_PATHS.max(dead) {
                described.extend(live.into_iter().map(paths::parent));
            }
        }
        Self {
            project,
            document,
            is_own,
            described,
        }
    }

    pub fn is_stale(&self, pointer: &Pointer, meant: Option<&Meant>) -> bool {
        let (reference, missing) = (pointer.reference, &*pointer.missing);
        if self.is_not_meant_to_be_there(pointer) {
            return false;
        }
        let is_alone = stands_alone(self.document, reference);
        if let Some(meant) = meant {
            let has_moved = meant.likeness == Likeness::Moved && stays_near(meant.file, pointer);
            let is_used = is_alone || is_executed(self.document, reference);
            if meant.likeness == Likeness::LetterCase || (has_moved && is_used) {
                return true;
            }
        }
        if self.is_own && self.is_a_script_to_run(pointer) {
            return true;
        }
        is_alone
            && (self.described.contains(paths::parent(missing))
                || self.is_a_skills_page(pointer)
                || self.is_required_reading(pointer))
    }

    fn is_not_meant_to_be_there(&self, pointer: &Pointer) -> bool {
        let path = &pointer.reference.path;
        // An import names the file that a compiler makes.
        let source = pointer
            .missing
            .strip_suffix(".js")
            .map(|stem| format!("{stem}.ts"));
        has_stand_in(path)
            || path
                .split('/')
                .any(|folder| RUN_TIME_FOLDERS.contains(&folder))
            || source.is_some_and(|source| self.project.tree.get(&source).is_some())
    }

    fn is_a_script_to_run(&self, pointer: &Pointer) -> bool {
        let reference = pointer.reference;
        let has_folder =
            reference.variable.is_some() || self.project.tree.parent(&pointer.missing).is_some();
        reference.path.starts_with("scripts/")
            && has_folder
            && is_executed(self.document, reference)
    }

    fn is_a_skills_page(&self, pointer: &Pointer) -> bool {
        let path = &pointer.reference.path;
        path.contains("skills/")
            && path.ends_with(".md")
            && self.project.main_file_of(&pointer.missing).is_some()
    }

    /// A workflow also reads what an earlier step has written, but not among the documentation.
    fn is_required_reading(&self, pointer: &Pointer) -> bool {
        let path = &pointer.reference.path;
        self.is_own
            && path.ends_with(".md")
            && path.split('/').any(|folder| folder == "docs")
            && self.project.tree.parent(&pointer.missing).is_some()
            && is_told_to_read(self.document, pointer.reference)
    }
}

/// Those that the text names outside any skill.
fn live_files<'a>(project: &Project, resolver: &Resolver<'a>) -> FxHashSet<&'a str> {
    let leads = resolver
        .references()
        .iter()
        .map(|one| resolver.resolve(one));
    let files = leads.filter_map(|lead| match lead {
        Lead::Found { node, .. } => Some(&*node.path),
        _ => None,
    });
    files
        .filter(|file| project.main_file_of(file).is_none())
        .collect()
}

/// Whether `file` lies under the same top folder as the missing one, and as deep.
fn stays_near(file: &Node, pointer: &Pointer) -> bool {
    let top = pointer.reference.path.split('/').next().unwrap_or_default();
    let top = paths::join(pointer.start, top);
    let depth = |path| paths::within(path, &top).map(|rest: &str| rest.matches('/').count());
    let expected = depth(&pointer.missing);
    expected.is_some_and(|levels| levels > 0) && depth(&file.path) == expected
}
