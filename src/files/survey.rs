//! One parallel walk over the repository, to find where skills, hosts' folders and instructions are.

use std::sync::Mutex;

use rayon::prelude::*;

use super::source::Kind;
use super::tree::{Node, Tree, Unreached};
use crate::paths;
use crate::skill::SKILL_FILE;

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
const INSTRUCTIONS: &[&str] = &["CLAUDE.md", "AGENTS.md"];
/// Wherever they lie, some host reads these: by their whole name, or by how it ends.
const PROMPTS: &[&str] = &[
    "claude.md",
    "claude.local.md",
    "agents.md",
    "agents.override.md",
    "agent.md",
    "gemini.md",
    "qwen.md",
    "warp.md",
    "crush.md",
    "copilot-instructions.md",
];
const PROMPT_ENDINGS: &[&str] = &[".instructions.md", ".prompt.md", ".agent.md"];
pub const MAX_FOLDER_DEPTH: usize = 100;

#[derive(Default)]
pub struct Survey<'t> {
    /// Files and links named `SKILL.md`, in any letter case.
    pub skill_files: Vec<&'t Node>,
    /// The root, and each folder that holds a dot folder: wherever a host may have been set up.
    pub sites: Vec<&'t Node>,
    pub instructions: Vec<&'t Node>,
    /// The instruction and prompt files of every host, `instructions` and those that git ignores among them.
    pub prompts: Vec<&'t Node>,
    /// Their skills are taken for fixtures, but an agent that works there still reads their instructions.
    pub test_folders: Vec<&'t Node>,
    /// Skills and folders of them that a stateless run does not read.
    pub left_out: Vec<(&'t Node, Unreached)>,
}

impl<'t> Survey<'t> {
    pub fn take(tree: &'t Tree) -> Self {
        let found = Mutex::default();
        visit(tree, tree.root(), 0, &found);
        let mut survey: Self = found.into_inner().expect("no panic under the lock");
        for nodes in [
            &mut survey.skill_files,
            &mut survey.sites,
            &mut survey.instructions,
        ] {
            nodes.sort_by_key(|node| &node.path);
        }
        survey.left_out.sort_by_key(|(node, _)| &node.path);
        survey
    }
}

fn visit<'t>(tree: &'t Tree, folder: &'t Node, depth: usize, found: &Mutex<Survey<'t>>) {
    let survey = || found.lock().expect("no panic under the lock");
    let mut subfolders = Vec::new();
    let mut is_site = depth == 0;
    for entry in tree.entries(folder) {
        let name = entry.name();
        let is_skill = name.eq_ignore_ascii_case(SKILL_FILE);
        if (entry.kind == Kind::File && !is_skill && !is_prompt(name))
            || (DEPENDENCIES.contains(&name) && folder.name() != "skills")
        {
            continue;
        }
        match tree.follow(entry) {
            Err(why @ (Unreached::Ignored | Unreached::Outside)) => {
                if why == Unreached::Ignored && entry.kind == Kind::File && is_prompt(name) {
                    survey().prompts.push(entry);
                }
                let holds_skills = name.starts_with('.') && tree.child(entry, "skills").is_some();
                if is_skill || holds_skills || name == "skills" || folder.name() == "skills" {
                    survey().left_out.push((entry, why));
                }
            }
            Ok(real) if real.is_folder() => {
                is_site |= name.starts_with('.');
                subfolders.extend(entry.is_folder().then_some(entry));
                if TESTS.contains(&name) {
                    survey().test_folders.push(real);
                }
            }
            real if is_skill => {
                // Reading here keeps both the disk and every core busy while the walk goes on.
                real.map(|real| tree.document(real).prepare()).ok();
                survey().skill_files.push(entry);
            }
            Ok(real) if is_prompt(name) => {
                survey().prompts.push(real);
                survey()
                    .instructions
                    .extend(INSTRUCTIONS.contains(&name).then_some(real));
            }
            _ => {}
        }
    }
    if is_site {
        survey().sites.push(folder);
    }
    if depth < MAX_FOLDER_DEPTH {
        subfolders
            .par_iter()
            .filter(|subfolder| !is_foreign(tree, folder, subfolder))
            .for_each(|subfolder| visit(tree, subfolder, depth + 1, found));
    }
}

pub fn is_prompt(name: &str) -> bool {
    PROMPTS.iter().any(|known| known.eq_ignore_ascii_case(name))
        || PROMPT_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// Whether a folder holds fixtures, dependencies or another repository, and not this one's own skills.
fn is_foreign(tree: &Tree, parent: &Node, folder: &Node) -> bool {
    let holds = |name| tree.child(folder, name).is_some();
    let is_skill = || paths::name(&parent.path) == "skills" || holds(SKILL_FILE);
    match folder.name() {
        name if FIXTURES.contains(&name) => parent.name() != "skills",
        name if TESTS.contains(&name) => {
            !is_skill() && !holds(".claude-plugin") && !holds(".claude")
        }
        "vendor"
            if VENDORING_MANIFESTS
                .iter()
                .any(|name| tree.child(parent, name).is_some()) =>
        {
            true
        }
        _ => holds(".git") && !is_skill(),
    }
}
