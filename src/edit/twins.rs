//! Keeping identical copies of a skill identical: what a fix does to one, it does to all.

use std::collections::BTreeMap;

use crate::change::{Change, vacancy};
use crate::files::{Node, Tree};
use crate::paths;
use crate::project::Project;

/// `changes` and their mirror images, by path, with none twice.
pub fn mirrored(project: &Project, changes: Vec<Change>) -> Vec<Change> {
    let mut by_path = BTreeMap::<String, Vec<Change>>::new();
    for change in changes {
        let in_file = by_path.entry(change.path().to_owned()).or_default();
        if !in_file.contains(&change) {
            in_file.push(change);
        }
    }
    let mut settled = BTreeMap::new();
    for (path, in_file) in by_path {
        // An earlier twin speaks for this file. If that is not enough here, the next round of fixes
        // adds the rest.
        if settled.contains_key(&path) {
            continue;
        }
        for (from, to) in counterparts(project, &path) {
            let image: Vec<_> = in_file
                .iter()
                .map(|change| change.moved(from, to))
                .collect();
            if in_file
                .iter()
                .zip(&image)
                .all(|(change, image)| fits(project, change, image))
            {
                settled.entry(image[0].path().to_owned()).or_insert(image);
            }
        }
        settled.insert(path, in_file);
    }
    settled.into_values().flatten().collect()
}

/// The folder of the skill that `path` belongs to, paired with the folder of each of its twins.
fn counterparts<'p>(project: &'p Project, path: &str) -> Vec<(&'p str, &'p str)> {
    let Some(main) = project.main_file_of(path) else {
        return Vec::new();
    };
    let folder_of = |file: &'p Node| paths::parent(&file.path);
    let others = project
        .twins(main)
        .iter()
        .filter(|twin| twin.path != main.path);
    others
        .map(|twin| (folder_of(main), folder_of(twin)))
        .collect()
}

/// Whether the twin has the same file there, or lacks it too.
fn fits(project: &Project, change: &Change, image: &Change) -> bool {
    let tree = project.tree;
    let is_free = |path: &str| vacancy(tree, path).as_deref() == Some(path);
    let is_alike = match image {
        Change::Create { path, .. } => is_free(path),
        Change::Rename { path, to } => has_same_text(tree, change.path(), path) && is_free(to),
        Change::Replace { path, .. } => has_same_text(tree, change.path(), path),
        Change::MakeExecutable { path } => {
            has_same_text(tree, change.path(), path) && !tree.source.is_executable(path)
        }
    };
    is_alike && project.allows(image)
}

/// `other` must be a real file itself, and no link to `path`.
fn has_same_text(tree: &Tree, path: &str, other: &str) -> bool {
    let (Some(file), Some(twin)) = (tree.file(path), tree.file(other)) else {
        return false;
    };
    *twin.path == *other && tree.summary(file).digest == tree.summary(twin).digest
}
