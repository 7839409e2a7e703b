//! Skill files that are the same to the byte, whether or not a chosen host reads them.

use rustc_hash::FxHashMap;

use crate::files::{Node, Tree};
use crate::paths;

#[derive(Default)]
pub(super) struct Twins<'t> {
    groups: Vec<Vec<&'t Node>>,
    group_of: FxHashMap<&'t str, usize>,
}

impl<'t> Twins<'t> {
    /// Twins have the same text, and the same name in folders of the same name.
    pub fn among(tree: &'t Tree, files: impl Iterator<Item = &'t Node>) -> Self {
        let mut namesakes = FxHashMap::<_, Vec<&Node>>::default();
        for file in files {
            namesakes
                .entry((paths::folder_name(&file.path), file.name()))
                .or_default()
                .push(file);
        }
        let mut twins = Self::default();
        for mut files in namesakes.into_values().filter(|files| files.len() > 1) {
            files.sort_by_key(|file| &file.path);
            files.dedup_by_key(|file| &file.path);
            if files.len() == 1 {
                continue;
            }
            files.retain(|file| tree.document(file).is_editable());
            files.sort_by_key(|file| &tree.document(file).text);
            for group in files.chunk_by(|a, b| tree.document(a).text == tree.document(b).text) {
                twins
                    .group_of
                    .extend(group.iter().map(|file| (&*file.path, twins.groups.len())));
                twins.groups.push(group.to_vec());
            }
        }
        twins
    }

    /// `file` is among them, unless it has no twin.
    pub fn of(&self, file: &Node) -> &[&'t Node] {
        self.group_of
            .get(&*file.path)
            .map_or(&[], |group| &self.groups[*group])
    }
}
