//! A tree as it would be after some edits. Unsaved buffers live here, and fixes are tried here
//! before they are written.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Kind, Source, Tree};
use crate::paths;
use crate::skill::{Document, Summary};

/// Edited files by real path.
pub type Drafts = BTreeMap<String, Draft>;

#[derive(Clone, Default)]
pub struct Draft {
    /// `None` for a file that was moved away.
    pub content: Option<Arc<Document>>,
    /// `None` for a new file.
    pub original: Option<Original>,
    pub made_executable: bool,
}

/// The file that a draft continues, under the same name or another, as it was read.
#[derive(Clone)]
pub struct Original {
    pub path: String,
    pub content: Arc<Document>,
}

pub struct Overlay {
    base: Arc<Tree>,
    drafts: Drafts,
}

impl Overlay {
    /// The new tree shares all that `base` has read of the other files.
    pub fn tree(base: &Arc<Tree>, drafts: &Drafts) -> Arc<Tree> {
        let overlay = Self {
            base: Arc::clone(base),
            drafts: drafts.clone(),
        };
        Arc::new(Tree::new(Arc::clone(&base.environment), overlay))
    }

    fn drafted(&self, file: &str) -> Option<&Arc<Document>> {
        self.drafts.get(file)?.content.as_ref()
    }

    /// The names that drafts give to `folder`, or with `None` take from it.
    fn drafted_entries(&self, folder: &str) -> BTreeMap<&str, Option<Kind>> {
        let prefix = paths::join(folder, "");
        let mut entries = BTreeMap::new();
        for (path, draft) in self.drafts.range(prefix.clone()..) {
            let Some(inside) = path.strip_prefix(&prefix) else {
                break;
            };
            match inside.split_once('/') {
                Some((subfolder, _)) => entries.insert(subfolder, Some(Kind::Folder)),
                None => entries.insert(inside, draft.content.as_ref().map(|_| Kind::File)),
            };
        }
        entries
    }

    fn list_base(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        let Some(node) = self.base.get(folder) else {
            return self.base.source.list(folder, visit);
        };
        let listed = self.base.folder(node);
        for entry in &listed.entries {
            visit(entry.name(), entry.kind);
        }
        for name in listed.other_names() {
            visit(name, Kind::File);
        }
        listed.error.map_or(Ok(()), |error| Err(error.into()))
    }
}

impl Source for Overlay {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        let drafted = self.drafted_entries(folder);
        for (name, kind) in &drafted {
            if let Some(kind) = kind {
                visit(name, *kind);
            }
        }
        let outcome = self.list_base(folder, &mut |name, kind| {
            if !drafted.contains_key(name) {
                visit(name, kind);
            }
        });
        // A folder that only drafts make is not there yet.
        if drafted.is_empty() { outcome } else { Ok(()) }
    }

    fn read(&self, file: &str, max_bytes: u64) -> Arc<Document> {
        match self.drafted(file) {
            Some(content) => Arc::clone(content),
            None => self.base.lend(file, max_bytes),
        }
    }

    fn shared_summary(&self, file: &str) -> Option<Arc<Summary>> {
        if self.drafts.contains_key(file) {
            return None;
        }
        self.base.lend_summary(file)
    }

    fn link_target(&self, link: &str) -> Option<String> {
        self.base.source.link_target(link)
    }

    fn is_executable(&self, file: &str) -> bool {
        self.drafts
            .get(file)
            .is_some_and(|draft| draft.made_executable)
            || self.base.source.is_executable(file)
    }

    fn is_read_only(&self, file: &str) -> bool {
        self.base.source.is_read_only(file)
    }

    fn last_changed(&self, file: &str) -> Option<Timestamp> {
        self.base.source.last_changed(file)
    }

    fn is_tracked(&self, root: &str, path: &str) -> bool {
        self.base.source.is_tracked(root, path)
    }

    fn locate(&self, path: &str) -> Option<(String, Kind)> {
        if let Some(found) = self.base.source.locate(path) {
            return Some(found);
        }
        let parent = Some(paths::parent(path)).filter(|parent| !parent.is_empty())?;
        let (folder, _) = self.locate(parent)?;
        let kind = (*self.drafted_entries(&folder).get(paths::name(path))?)?;
        Some((paths::join(&folder, paths::name(path)), kind))
    }

    fn failure(&self) -> Option<String> {
        self.base.source.failure()
    }
}
