//! A tree as it would be after some edits. Fixes are tried here before anything is written.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::Tree;
use super::source::{Kind, Source};
use crate::paths;
use crate::skill::Document;

/// Edited files by absolute path.
pub type Drafts = BTreeMap<String, Draft>;

#[derive(Clone, Default)]
pub struct Draft {
    /// `None` for a file that was moved away.
    pub content: Option<Arc<Document>>,
    /// The file on disk that this one continues, under the same name or another.
    pub origin: Option<String>,
    pub made_executable: bool,
}

pub struct Overlay<'a> {
    pub base: &'a Tree<'a>,
    pub drafts: &'a Drafts,
}

impl Overlay<'_> {
    /// The drafts in and below `folder`, by their paths from there.
    fn below(&self, folder: &str) -> impl Iterator<Item = (&str, &Draft)> {
        let prefix = paths::join(folder, "");
        self.drafts
            .range(prefix.clone()..)
            .map_while(move |(path, draft)| Some((path.strip_prefix(&prefix)?, draft)))
    }
}

impl Source for Overlay<'_> {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        let drafted: BTreeMap<_, _> = (self.below(folder))
            .map(|(path, draft)| match path.split_once('/') {
                Some((subfolder, _)) => (subfolder, Some(Kind::Folder)),
                None => (path, draft.content.as_ref().map(|_| Kind::File)),
            })
            .collect();
        drafted
            .iter()
            .filter_map(|(name, kind)| Some((name, (*kind)?)))
            .for_each(|(name, kind)| visit(name, kind));
        let listed = self.base.source.list(folder, &mut |name, kind| {
            if !drafted.contains_key(name) {
                visit(name, kind);
            }
        });
        listed.or_else(|error| {
            if drafted.is_empty() {
                Err(error)
            } else {
                Ok(())
            }
        })
    }

    fn document(&self, file: &str) -> Arc<Document> {
        let drafted = self
            .drafts
            .get(file)
            .and_then(|draft| draft.content.clone());
        let shared = || {
            self.base
                .file(file)
                .map(|file| Arc::clone(self.base.document(file)))
        };
        drafted
            .or_else(shared)
            .unwrap_or_else(|| self.base.source.document(file))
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

    fn has_only_tracked_files(&self) -> bool {
        self.base.source.has_only_tracked_files()
    }

    fn locate(&self, path: &str) -> Option<(String, Kind)> {
        self.base.source.locate(path).or_else(|| {
            let (folder, _) =
                self.locate(Some(paths::parent(path)).filter(|parent| !parent.is_empty())?)?;
            let real = paths::join(&folder, paths::name(path));
            let kind = if self.drafts.contains_key(&real) {
                Kind::File
            } else {
                self.below(&real).next().map(|_| Kind::Folder)?
            };
            Some((real, kind))
        })
    }
}
