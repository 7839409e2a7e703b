//! Skill files that are the same to the byte, whether or not a chosen host reads them.

use rustc_hash::FxHashMap;

use crate::files::{Node, Tree};
use crate::paths;

#[derive(Default)]
pub(super) struct Twins<'t> {
    groups: Vec<Vec<&'t Node>>,
    /// By path, a position in `groups`.
    group_of: FxHashMap<&'t str, usize>,
}

impl<'t> Twins<'t> {
    /// Twins have the same text, and the same name in folders of the same name.
    pub fn among(tree: &'t Tree, files: impl Iterator<Item = &'t Node>) -> Self {
        let likeness = |file: &&'t Node| {
            (
                tree.summary(file).digest,
                paths::folder_name(&file.path),
                file.name(),
            )
        };
        let mut files: Vec<_> = files
            .filter(|file| tree.summary(file).condition.is_editable())
            .collect();
        Node::sort_without_repeats(&mut files);
        files.sort_by_cached_key(likeness);
        let mut twins = Self::default();
        for group in files
            .chunk_by(|a, b| likeness(a) == likeness(b))
            .filter(|group| group.len() > 1)
        {
            twins
                .group_of
                .extend(group.iter().map(|file| (&*file.path, twins.groups.len())));
            twins.groups.push(group.to_vec());
        }
        twins
    }

    /// The file at `path` is among them, unless it has no twin.
    pub fn of(&self, path: &str) -> &[&'t Node] {
        self.group_of
            .get(path)
            .map_or(&[], |group| &self.groups[*group])
    }
}
