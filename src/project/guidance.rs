//! The files beside skills that instruct a model, and so may call a skill.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Project;
use crate::files::Node;
use crate::hosts::{Cut, HOSTS, HostRef, Launch, Subagent};
use crate::paths;
use crate::skill::SKILL_FILE;

/// How deep a folder of rules or subagents is read.
const GUIDANCE_LEVELS: usize = 2;

impl<'t> Project<'t> {
    /// An instructions file, and what its `@path` words bring in on the chosen hosts.
    pub fn with_imports(&self, file: &'t Node) -> Vec<&'t Node> {
        let hops = self
            .hosts
            .iter()
            .map(|host| host.instructions.import_hops)
            .max()
            .unwrap_or(0);
        let mut seen = FxHashSet::from_iter([&file.path]);
        let mut loaded = vec![file];
        let mut newest = vec![file];
        for _ in 0..hops {
            newest = newest
                .iter()
                .flat_map(|importer| self.imports_of(importer))
                .collect();
            newest.retain(|imported| seen.insert(&imported.path));
            loaded.extend(&newest);
        }
        loaded
    }

    /// There, no host loads a file of instructions by itself.
    pub fn is_in_a_skills_folder(&self, file: &Node) -> bool {
        let mut folders = paths::ancestors(paths::parent(self.relative(&file.path)))
            .filter(|folder| !folder.is_empty());
        folders.any(|folder| self.tree.get(&paths::join(folder, SKILL_FILE)).is_some())
    }

    /// What the host cuts when it is started at the root, or in a folder that has instructions. The
    /// upper folders come first.
    pub fn cut_instructions(&self, host: HostRef) -> Vec<(&'t str, Cut<'t>)> {
        let tree = self.tree;
        if !self.is_started(host) {
            return Vec::new();
        }
        let files = self.instructions.iter().chain(&self.survey.prompts);
        let folders: BTreeSet<_> = files
            .filter(|file| !self.is_in_a_skills_folder(file))
            .map(|file| paths::parent(&file.path))
            .filter(|folder| paths::within(folder, &tree.environment.root).is_some())
            .chain([&*tree.root().path])
            .collect();
        let mut found = Vec::new();
        for folder in folders.into_iter().filter_map(|folder| tree.get(folder)) {
            let cuts =
                host.cut_instructions(&Launch::new(host, tree, folder, None, Default::default()));
            found.extend(cuts.into_iter().map(|cut| (&*folder.path, cut)));
        }
        found
    }

    /// An `@path` in code is no import.
    fn imports_of(&self, importer: &Node) -> Vec<&'t Node> {
        let tree = self.tree;
        let Some(document) = tree.open(importer) else {
            return Vec::new();
        };
        let outside_code = document
            .outline()
            .prose()
            .flat_map(|prose| document.text[prose].split('`').step_by(2));
        let named = outside_code
            .flat_map(str::split_whitespace)
            .filter_map(|word| word.strip_prefix('@'));
        let folder = paths::parent(&importer.path);
        named
            .filter_map(|path| tree.file(&tree.environment.expand(path, folder)?))
            .collect()
    }

    /// Those that the walk has met, and the further ones of the chosen hosts.
    pub(super) fn find_instructions(&self) -> Vec<&'t Node> {
        let further = self.hosts.iter().flat_map(|host| host.instructions.more);
        let mut files = self.survey.instructions.clone();
        files.extend(further.filter_map(|path| self.tree.file(path)));
        Node::sort_without_repeats(&mut files);
        files
    }

    pub(super) fn find_subagents(&self) -> Vec<(HostRef, Subagent<'t>)> {
        let tree = self.tree;
        let started = self.hosts.iter().filter(|host| self.is_started(**host));
        let of_sites =
            started.flat_map(|host| self.survey.sites.iter().map(|site| (*host, *site, None)));
        let of_plugins = self.offered.iter().flat_map(|offered| {
            let plugins = offered.offers.plugins.iter();
            plugins.map(|plugin| (offered.host, plugin.folder, Some(&*plugin.name)))
        });
        let places: Vec<_> = of_sites.chain(of_plugins).collect();
        let in_place = |(host, folder, plugin): (HostRef, &'t Node, Option<&str>)| {
            let found = host.subagents(tree, folder, plugin).into_iter();
            found.map(move |subagent| (host, subagent))
        };
        places.into_par_iter().flat_map_iter(in_place).collect()
    }

    pub(super) fn find_guidance(&self) -> Vec<&'t Node> {
        let tree = self.tree;
        let mut files: Vec<_> = self
            .instructions
            .iter()
            .flat_map(|file| self.with_imports(file))
            .collect();
        files.extend(self.subagents.iter().map(|(_, subagent)| subagent.file));
        for path in HOSTS
            .iter()
            .flat_map(|host| host.guidance_folders(&tree.environment))
        {
            let Some(folder) = tree.get(&path) else {
                continue;
            };
            let entries = tree.descendants(folder, GUIDANCE_LEVELS, &|_| true);
            let pages = entries
                .into_iter()
                .filter(|entry| entry.name().ends_with(".md"));
            files.extend(pages.filter_map(|page| tree.follow(page).ok()));
        }
        Node::sort_without_repeats(&mut files);
        files
    }
}
