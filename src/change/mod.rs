//! Changes to files, as plain data. Nothing here touches a disk.

pub mod frontmatter;
mod round;

pub use round::Round;

use crate::files::{Tree, Unreached};
use crate::paths;
use crate::text::{self, Span};

/// One step of a fix. Every path is absolute and real, and every span counts bytes.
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
    pub(crate) fn replace(file: &str, span: Span, text: impl Into<String>) -> Self {
        Self::Replace {
            path: file.to_owned(),
            span,
            text: text.into(),
        }
    }

    /// The least change that turns the file's text from `old` into `new`.
    pub(crate) fn rewrite(file: &str, old: &str, new: &str) -> Self {
        let (span, text) = text::difference(old, new);
        Self::replace(file, span, text)
    }

    /// Edits the settings file at `path`, or makes it from `blank`. `None` if it cannot or may not
    /// be written.
    pub(crate) fn upsert(
        tree: &Tree,
        path: &str,
        blank: &str,
        edit: impl FnOnce(&str) -> Option<String>,
    ) -> Option<Self> {
        let Some(file) = tree.get(path) else {
            return Some(Self::Create {
                path: vacancy(tree, path)?,
                text: edit(blank)?,
            });
        };
        let document = tree.document(file);
        if !document.condition.is_editable() {
            return None;
        }
        Some(Self::rewrite(
            &file.path,
            &document.text,
            &edit(&document.text)?,
        ))
    }

    /// The file that it changes or makes.
    pub fn path(&self) -> &str {
        match self {
            Self::Replace { path, .. }
            | Self::Create { path, .. }
            | Self::Rename { path, .. }
            | Self::MakeExecutable { path } => path,
        }
    }

    /// The same change, made in the folder `to` in place of the folder `from`.
    pub(crate) fn moved(&self, from: &str, to: &str) -> Self {
        let moved = |path: &str| {
            paths::within(path, from).map_or(path.to_owned(), |inside| paths::join(to, inside))
        };
        match self {
            Self::Replace { path, span, text } => Self::replace(&moved(path), span.clone(), text),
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

/// The real path at which a new file `path` would lie, if nothing is in its way: no dead link, and
/// no ignore rule.
pub fn vacancy(tree: &Tree, path: &str) -> Option<String> {
    let nearest = paths::ancestors(path)
        .find(|above| tree.reach(tree.root(), above).err() != Some(Unreached::Missing))?;
    let folder = tree.get(nearest).filter(|found| found.is_folder())?;
    let rest = paths::within(path, nearest).filter(|rest| !rest.is_empty())?;
    let is_blocked_by_dead_link = tree.child(folder, rest.split('/').next()?).is_some();
    let real = paths::join(&folder.path, rest);
    if is_blocked_by_dead_link || tree.would_ignore(&real) {
        return None;
    }
    Some(real)
}
