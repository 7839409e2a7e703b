//! Changes to files as plain data, and the ways of working them out. Nothing here touches a disk.

pub mod frontmatter;
pub mod meaning;
mod meant;
pub mod mend;
pub mod shorten;
pub mod split;
pub mod twins;

use crate::files::{Node, Tree, Unreached};
use crate::hosts::codex::{SIDECAR, Sidecar};
use crate::hosts::{Guard, Host};
use crate::paths;
use crate::project::{Project, Skill};
use crate::text::{self, Span};

/// Every path is absolute and real.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Replace {
        path: String,
        span: Span,
        text: String,
    },
    Create {
        path: String,
        text: String,
    },
    Rename {
        path: String,
        to: String,
    },
    MakeExecutable {
        path: String,
    },
}

impl Change {
    pub fn replace(file: &Node, span: Span, text: impl Into<String>) -> Self {
        Self::Replace {
            path: file.path.to_string(),
            span,
            text: text.into(),
        }
    }

    /// The least change that gives `file` the text `new`.
    pub fn rewrite(file: &Node, old: &str, new: &str) -> Self {
        let (span, text) = text::difference(old, new);
        Self::replace(file, span, text)
    }

    /// Edits the file at `path`, or makes it from `blank`. `None` if it cannot or may not be written.
    pub fn upsert(
        tree: &Tree,
        path: &str,
        blank: &str,
        edit: impl FnOnce(&str) -> Option<String>,
    ) -> Option<Self> {
        match tree.get(path) {
            Some(file) => {
                let document =
                    Some(tree.document(file)).filter(|document| document.is_editable())?;
                Some(Self::rewrite(file, &document.text, &edit(&document.text)?))
            }
            None => Some(Self::Create {
                path: vacancy(tree, path)?,
                text: edit(blank)?,
            }),
        }
    }

    pub fn path(&self) -> &str {
        let (Self::Replace { path, .. }
        | Self::Create { path, .. }
        | Self::Rename { path, .. }
        | Self::MakeExecutable { path }) = self;
        path
    }

    pub fn is_allowed(&self, project: &Project) -> bool {
        match self {
            Self::Rename { path, to } => project.may_edit(path) && project.may_edit(to),
            _ => project.may_edit(self.path()),
        }
    }

    /// The same change, made in the folder `to` in place of the folder `from`.
    fn moved(&self, from: &str, to: &str) -> Self {
        let moved = |path: &str| {
            paths::within(path, from).map_or(path.to_owned(), |inside| paths::join(to, inside))
        };
        match self {
            Self::Replace { path, span, text } => Self::Replace {
                path: moved(path),
                span: span.clone(),
                text: text.clone(),
            },
            Self::Create { path, text } => Self::Create {
                path: moved(path),
                text: text.clone(),
            },
            Self::Rename { path, to } => Self::Rename {
                path: moved(path),
                to: moved(to),
            },
            Self::MakeExecutable { path } => Self::MakeExecutable { path: moved(path) },
        }
    }
}

/// The real path at which a new file `path` would lie, if nothing is in its way: no dead link, and no ignore rule.
pub fn vacancy(tree: &Tree, path: &str) -> Option<String> {
    let (above, found) = paths::ancestors(path)
        .map(|above| (above, tree.reach(tree.root(), above)))
        .find(|(_, found)| found.err() != Some(Unreached::Missing))?;
    let (folder, rest) = (
        found.ok().filter(|folder| folder.is_folder())?,
        paths::within(path, above)?,
    );
    let real = paths::join(&folder.path, rest);
    (!rest.is_empty()
        && tree.child(folder, rest.split('/').next()?).is_none()
        && !tree.would_ignore(&real))
    .then_some(real)
}

/// What makes `skill` manual on each of `hosts` that has a guard in the skill. `None` if one of them cannot be written.
pub fn guard(tree: &Tree, skill: &Skill, hosts: &[&Host]) -> Option<Vec<Change>> {
    let needs = |guard| hosts.iter().any(|host| host.guard == guard);
    let mut changes = Vec::new();
    if needs(Guard::Frontmatter) {
        let (span, text) = frontmatter::set_guard(skill.document)?;
        changes.push(Change::replace(skill.file, span, text));
    }
    if needs(Guard::Sidecar) {
        changes.push(Change::upsert(
            tree,
            &paths::join(skill.folder()?, SIDECAR),
            "",
            Sidecar::guarded,
        )?);
    }
    Some(changes).filter(|changes| !changes.is_empty() && skill.is_editable())
}

/// `text` with the replacements made. They must not overlap; those at one place keep their order.
pub fn splice<T: AsRef<str>>(text: &str, mut replacements: Vec<(Span, T)>) -> String {
    replacements.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut spliced, mut done) = (String::with_capacity(text.len()), 0);
    for (span, new) in &replacements {
        spliced.extend([&text[done..span.start.max(done)], new.as_ref()]);
        done = done.max(span.end);
    }
    spliced + &text[done..]
}
