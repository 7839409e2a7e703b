//! One parallel walk over the repository, to find where skills, hosts' folders and instructions
//! are.

use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::files::{Kind, MAX_FOLDER_DEPTH, Node, Tree, Unreached};
use crate::hosts::HOSTS;
use crate::hosts::conventions::{
    CALLABLE_FOLDERS, is_instructions, is_prompt, is_set_up_for_agents,
};
use crate::paths;
use crate::skill::SKILL_FILE;

pub(super) const MAX_SKILLS: usize = 100_000;
const DEPENDENCIES: &[&str] = &[
    ".git",
    "node_modules",
    "bower_components",
    ".venv",
    "venv",
    "site-packages",
    "__pycache__",
    "third_party",
];

const FIXTURES: &[&str] = &[
    "fixtures",
    "__fixtures__",
    "test-fixtures",
    "test_fixtures",
    "testdata",
    "test-data",
    "__tests__",
];

const TESTS: &[&str] = &["test", "tests"];

/// Beside one of these, `vendor` is a package manager's.
const VENDORING_MANIFESTS: &[&str] = &["go.mod", "composer.json", "Gemfile", "Cargo.toml"];

#[derive(Default)]
pub(super) struct Survey<'t> {
    /// Files and links named `SKILL.md`, in any letter case.
    pub skill_files: Vec<&'t Node>,
    /// How many more of those there are than `MAX_SKILLS`.
    pub past_limit: usize,
    /// The real paths behind each `SKILL.md` that is a link.
    pub linked_alone: FxHashSet<&'t str>,
    /// The root, and each folder that holds a dot folder: wherever a host may have been set up.
    pub sites: Vec<&'t Node>,
    pub instructions: Vec<&'t Node>,
    /// The instruction and prompt files of every host, `instructions` and those that git ignores
    /// among them.
    pub prompts: Vec<&'t Node>,
    /// Their skills are taken for fixtures, but an agent that works there still reads their
    /// instructions.
    pub test_folders: Vec<&'t Node>,
    /// Those named `commands`, `agents` or the like, for whichever host.
    pub callable_folders: Vec<&'t Node>,
    /// Those named `skills`.
    pub skill_roots: Vec<&'t Node>,
    /// Skills and folders of them that a stateless run does not read.
    pub left_out: Vec<(&'t Node, Unreached)>,
}

impl<'t> Survey<'t> {
    pub fn take(tree: &'t Tree) -> Self {
        let walk = Walk {
            tree,
            found: Mutex::default(),
        };
        walk.visit(tree.root(), 0);
        let mut survey = walk.found.into_inner().expect("no panic under the lock");
        for nodes in [
            &mut survey.skill_files,
            &mut survey.sites,
            &mut survey.skill_roots,
            &mut survey.instructions,
        ] {
            Node::sort_without_repeats(nodes);
        }
        survey.left_out.sort_by_key(|(node, _)| &node.path);
        survey.past_limit = survey.skill_files.len().saturating_sub(MAX_SKILLS);
        survey.skill_files.truncate(MAX_SKILLS);
        survey
    }

    /// The sites, and each folder above a skill's, since a manifest need not lie in a dot folder.
    pub fn possible_plugins(&self, tree: &'t Tree) -> Vec<&'t Node> {
        let mut folders = self.sites.clone();
        let mut seen = FxHashSet::from_iter(folders.iter().map(|site| &*site.path));
        for skill in &self.skill_files {
            let above = paths::ancestors(&skill.path).skip(2);
            let new = above.take_while(|folder| folder.len() > tree.environment.root.len());
            folders.extend(
                new.filter(|folder| seen.insert(folder))
                    .filter_map(|folder| tree.get(folder)),
            );
        }
        folders.sort_by_key(|folder| &folder.path);
        folders
    }

    /// With no walk: only the person's own instructions, and the project's from the working folder
    /// upward.
    pub fn at_cwd(tree: &'t Tree) -> Self {
        let environment = &tree.environment;
        let homes = HOSTS.iter().flat_map(|host| host.user_folders(environment));
        let mut instructions = Vec::new();
        for folder in homes.chain(paths::ancestors(&environment.cwd).map(str::to_owned)) {
            let names = HOSTS.iter().flat_map(|host| {
                [&host.instructions.file]
                    .into_iter()
                    .chain(host.instructions.more)
            });
            instructions.extend(names.filter_map(|name| tree.file(&paths::join(&folder, name))));
        }
        Node::sort_without_repeats(&mut instructions);
        let sites = [tree.root()]
            .into_iter()
            .chain(tree.get(&environment.cwd))
            .collect();
        Self {
            instructions,
            sites,
            ..Self::default()
        }
    }
}

struct Walk<'t> {
    tree: &'t Tree,
    found: Mutex<Survey<'t>>,
}

impl<'t> Walk<'t> {
    fn found(&self) -> MutexGuard<'_, Survey<'t>> {
        self.found.lock().expect("no panic under the lock")
    }

    fn visit(&self, folder: &'t Node, depth: usize) {
        let mut subfolders = Vec::new();
        let mut is_site = depth == 0;
        for entry in self
            .tree
            .entries(folder)
            .iter()
            .filter(|entry| is_of_interest(folder, entry))
        {
            match self.tree.follow(entry) {
                Ok(real) if real.is_folder() => {
                    is_site |= entry.name().starts_with('.');
                    if entry.is_folder() {
                        subfolders.push(entry);
                    }
                    if TESTS.contains(&entry.name()) {
                        self.found().test_folders.push(real);
                    } else if CALLABLE_FOLDERS.contains(&entry.name()) {
                        self.found().callable_folders.push(real);
                    } else if entry.name() == "skills" {
                        self.found().skill_roots.push(real);
                    }
                }
                Ok(real) => self.take_file(entry, real),
                Err(why) => self.take_unreached(folder, entry, why),
            }
        }
        if is_site {
            self.found().sites.push(folder);
        }
        if depth < MAX_FOLDER_DEPTH {
            let own = subfolders
                .par_iter()
                .filter(|subfolder| !is_foreign(self.tree, folder, subfolder));
            own.for_each(|subfolder| self.visit(subfolder, depth + 1));
        }
    }

    /// `real` is what `entry` leads to.
    fn take_file(&self, entry: &'t Node, real: &'t Node) {
        if is_skill_file(entry) {
            // Reading here keeps both the disk and every core busy while the walk goes on.
            self.tree.summary(real);
            let mut found = self.found();
            found.skill_files.push(entry);
            if entry.kind == Kind::Link {
                found.linked_alone.insert(&real.path);
            }
        } else if is_prompt(entry.name()) {
            let mut found = self.found();
            found.prompts.push(real);
            if is_instructions(entry.name()) {
                found.instructions.push(real);
            }
        }
    }

    fn take_unreached(&self, folder: &Node, entry: &'t Node, why: Unreached) {
        let name = entry.name();
        if matches!(why, Unreached::Missing | Unreached::Loop) {
            if is_skill_file(entry) {
                self.found().skill_files.push(entry);
            }
            return;
        }
        if why == Unreached::Ignored && entry.kind == Kind::File && is_prompt(name) {
            self.found().prompts.push(entry);
        }
        let holds_skills = name == "skills"
            || (name.starts_with('.') && self.tree.child(entry, "skills").is_some());
        if holds_skills || is_skill_file(entry) || folder.name() == "skills" {
            self.found().left_out.push((entry, why));
        }
    }
}

fn is_skill_file(entry: &Node) -> bool {
    entry.name().eq_ignore_ascii_case(SKILL_FILE)
}

fn is_of_interest(folder: &Node, entry: &Node) -> bool {
    if entry.kind == Kind::File {
        return is_skill_file(entry) || is_prompt(entry.name());
    }
    // A skill may well be named `venv`.
    folder.name() == "skills" || !DEPENDENCIES.contains(&entry.name())
}

/// Whether a folder holds fixtures, dependencies or another repository, and not this one's own
/// skills.
fn is_foreign(tree: &Tree, parent: &Node, folder: &Node) -> bool {
    let is_skill = || parent.name() == "skills" || tree.child(folder, SKILL_FILE).is_some();
    match folder.name() {
        name if FIXTURES.contains(&name) => parent.name() != "skills",
        name if TESTS.contains(&name) => !is_skill() && !is_set_up_for_agents(tree, folder),
        "vendor"
            if VENDORING_MANIFESTS
                .iter()
                .any(|name| tree.child(parent, name).is_some()) =>
        {
            true
        }
        _ => tree.child(folder, ".git").is_some() && !is_skill(),
    }
}
