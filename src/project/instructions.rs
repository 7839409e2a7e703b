//! The files beside skills that instruct a model, and so may call a skill.

use rustc_hash::FxHashSet;

use super::Project;
use crate::files::Node;
use crate::hosts::claude_code;
use crate::paths;

const MAX_IMPORT_HOPS: usize = 4;

impl<'t> Project<'t> {
    /// An instructions file, and what its `@path` words bring in on Claude Code.
    pub fn with_imports(&self, file: &'t Node) -> Vec<&'t Node> {
        let tree = self.tree;
        let (mut loaded, mut done, mut seen) = (vec![file], 0, FxHashSet::from_iter([&file.path]));
        for _ in (0..MAX_IMPORT_HOPS).filter(|_| self.hosts.contains(&&claude_code::HOST)) {
            let importers = loaded[std::mem::replace(&mut done, loaded.len())..].to_vec();
            for importer in importers {
                let document = tree.document(importer);
                let prose = document
                    .outline()
                    .prose()
                    .flat_map(|prose| document.text[prose].split('`').step_by(2));
                let named = prose
                    .flat_map(str::split_whitespace)
                    .filter_map(|word| word.strip_prefix('@'));
                let imported = named.filter_map(|path| {
                    tree.file(
                        &tree
                            .environment
                            .expand(path, paths::parent(&importer.path))?,
                    )
                });
                loaded.extend(imported.filter(|file| seen.insert(&file.path)));
            }
        }
        loaded
    }

    /// The instructions with their imports, and Claude Code's rules and subagents.
    pub(super) fn guidance(&self) -> Vec<&'t Node> {
        let tree = self.tree;
        let settings = [
            paths::join(&tree.environment.root, ".claude"),
            paths::join(&tree.environment.cwd, ".claude"),
        ]
        .into_iter()
        .chain(claude_code::HOST.user_folders(tree.environment));
        let folders = settings
            .flat_map(|folder| {
                ["rules", "agents"].map(|name| tree.get(&paths::join(&folder, name)))
            })
            .flatten();
        let entries = folders
            .flat_map(|folder| tree.entries(folder))
            .flat_map(|entry| {
                if entry.is_folder() {
                    tree.entries(entry)
                } else {
                    std::slice::from_ref(entry)
                }
            });
        let mut files: Vec<_> = entries
            .filter(|entry| entry.name().ends_with(".md"))
            .filter_map(|entry| tree.follow(entry).ok())
            .collect();
        files.extend(
            self.instructions
                .iter()
                .flat_map(|file| self.with_imports(file)),
        );
        files.sort_by_key(|file| &file.path);
        files.dedup_by_key(|file| &file.path);
        files
    }
}
