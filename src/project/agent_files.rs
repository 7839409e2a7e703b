//! Every file that some agent reads, on any host: where a skill may be called from.
//!
//! A file too many costs a fix its "safe". A file too few lets that fix break a workflow.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Project;
use crate::paths;
use crate::skill::{Document, SKILL_FILE};
use crate::workspace::{Kind, MAX_FOLDER_DEPTH, Node, Tree};

/// In a dot folder or a plugin, all that lies in one of these is for an agent.
const AGENT_FOLDERS: &[&str] = &[
    "agent",
    "agents",
    "chatmodes",
    "command",
    "commands",
    "extensions",
    "hooks",
    "instructions",
    "microagents",
    "modes",
    "output-styles",
    "plugin",
    "plugins",
    "prompts",
    "rules",
    "skill",
    "skills",
    "steering",
];
/// So is all that lies in one of these.
const HOST_FOLDERS: &[&str] = &[
    ".agent",
    ".agents",
    ".claude",
    ".clinerules",
    ".codex",
    ".cursor",
    ".gemini",
    ".junie",
    ".opencode",
    ".pi",
    ".roo",
    ".windsurf",
];
const SETTINGS_FILES: &[&str] =
    &["opencode.json", "opencode.jsonc", ".cursorrules", ".windsurfrules", ".clinerules", ".goosehints", ".rules"];
const CI_FILES: &[&str] =
    &[".github/workflows", ".github/actions", ".gitlab-ci.yml", ".gitlab/ci", ".circleci", ".buildkite"];
/// A CI file with none of these starts no agent.
const AGENT_WORDS: &[&str] =
    &["claude", "anthropic", "codex", "copilot", "cursor", "gemini", "opencode", "openclaw", "prompt", "agent", " pi "];
const PROSE_ENDINGS: &[&str] = &[".md", ".mdc", ".mdx", ".txt"];
const CONFIG_ENDINGS: &[&str] = &[".json", ".jsonc", ".toml", ".yml", ".yaml"];
const BINARY_ENDINGS: &[&str] = &[
    ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".zip", ".gz", ".mp3", ".mp4", ".ttf", ".otf", ".woff2",
];

/// Calls `visit` once with each such file, from several threads.
pub(super) fn each<'t>(project: &Project<'t>, visit: &(dyn Fn(&'t Node, &Document) + Sync)) {
    let tree = project.tree;
    let mut seen = FxHashSet::default();
    let mut next = by_their_place(project);
    while !next.is_empty() {
        next.retain(|file| seen.insert(&file.path) && !has_ending(file.name(), BINARY_ENDINGS));
        let read = |file: &&'t Node| {
            let document = read_once(tree, file);
            visit(file, &document);
            files_named_in(tree, file, &document)
        };
        next = next.par_iter().flat_map_iter(read).collect();
    }
}

/// Reference pages can outweigh all skills, so their text is not kept.
fn read_once(tree: &Tree, file: &Node) -> Arc<Document> {
    if file.name() == SKILL_FILE { Arc::clone(tree.document(file)) } else { tree.source.document(&file.path) }
}

fn by_their_place<'t>(project: &Project<'t>) -> Vec<&'t Node> {
    let (tree, survey) = (project.tree, &project.survey);
    let mut files = Files { tree, found: survey.prompts.clone(), walked: FxHashSet::default() };
    project.skills.iter().for_each(|skill| files.add(skill.file, 0));
    for site in &survey.sites {
        files.add_site(site);
    }
    for file in survey.skill_files.iter().filter_map(|entry| tree.follow(entry).ok()) {
        // A skill at the root would make the whole repository its folder.
        let folder = tree.parent(file).filter(|folder| folder.path != tree.root().path);
        files.add(folder.unwrap_or(file), 0);
    }
    files.found
}

struct Files<'t> {
    tree: &'t Tree<'t>,
    found: Vec<&'t Node>,
    walked: FxHashSet<&'t str>,
}

impl<'t> Files<'t> {
    fn add_site(&mut self, site: &'t Node) {
        let tree = self.tree;
        for entry in tree.entries(site).iter().filter(|entry| entry.name().starts_with('.') && entry.name() != ".git") {
            let Ok(folder) = tree.follow(entry) else { continue };
            if HOST_FOLDERS.contains(&entry.name()) {
                self.add(folder, 0);
            } else if entry.name().ends_with("-plugin") {
                self.add_named(site, AGENT_FOLDERS);
                self.add_named(folder, &["plugin.json"]);
            } else {
                self.add_named(folder, AGENT_FOLDERS);
            }
        }
        self.add_named(site, SETTINGS_FILES);
        let first_of_ci = self.found.len();
        self.add_named(site, CI_FILES);
        let of_ci = self.found.split_off(first_of_ci);
        self.found.extend(of_ci.into_iter().filter(|file| starts_an_agent(tree, file)));
    }

    fn add_named(&mut self, folder: &'t Node, names: &[&str]) {
        for node in names.iter().filter_map(|name| self.tree.join(folder, name)) {
            self.add(node, 0);
        }
    }

    /// A file, or all files in a folder.
    fn add(&mut self, node: &'t Node, depth: usize) {
        let tree = self.tree;
        if node.kind == Kind::File {
            return self.found.push(node);
        }
        let is_foreign = || node.name() == "node_modules" || paths::folder_name(&node.path) == "worktrees";
        if !node.is_folder() || depth > MAX_FOLDER_DEPTH || is_foreign() || !self.walked.insert(&node.path) {
            return;
        }
        for entry in tree.all_entries(node).filter(|entry| entry.name() != ".git") {
            if let Ok(real) = tree.follow(entry) {
                self.add(real, depth + 1);
            }
        }
    }
}

fn starts_an_agent(tree: &Tree, file: &Node) -> bool {
    let text = tree.document(file).text.to_lowercase();
    has_ending(file.name(), PROSE_ENDINGS) || AGENT_WORDS.iter().any(|word| text.contains(word))
}

/// The pages that a file sends an agent to, and the scripts that a hook or a workflow runs.
fn files_named_in<'t>(tree: &'t Tree, file: &'t Node, document: &Document) -> Vec<&'t Node> {
    let mut named: Vec<_> = if has_ending(file.name(), CONFIG_ENDINGS) {
        document.text.split(|character| !is_in_path(character)).filter(|word| word.contains(['/', '.'])).collect()
    } else {
        pages_named_in(&document.text).chain(imports_in(&document.text)).collect()
    };
    named.sort_unstable();
    named.dedup();
    named.into_iter().flat_map(|path| resolve(tree, file, path)).collect()
}

fn pages_named_in(text: &str) -> impl Iterator<Item = &str> {
    let endings = [".md", ".txt"].into_iter().flat_map(|ending| memchr::memmem::find_iter(text.as_bytes(), ending));
    endings.map(|at| path_around(text, at))
}

fn imports_in(text: &str) -> impl Iterator<Item = &str> {
    memchr::memchr_iter(b'@', text.as_bytes()).map(|at| path_around(text, at + 1))
}

fn path_around(text: &str, at: usize) -> &str {
    const LONGEST: usize = 300;
    let before = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST))..at];
    let after = &text[at..text.floor_char_boundary(at + LONGEST)];
    let start = at - (before.len() - before.trim_end_matches(is_in_path).len());
    let end = at + (after.len() - after.trim_start_matches(is_in_path).len());
    text[start..end].trim_end_matches(['.', '*']).trim_start_matches("**")
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "/._-*".contains(character)
}

/// A path may count from the file's folder or any above it, and may start with a variable for one of those.
fn resolve<'t>(tree: &'t Tree, from: &Node, path: &str) -> Vec<&'t Node> {
    let after_variable = path
        .split_once('/')
        .filter(|(first, _)| !first.contains(|letter: char| letter.is_lowercase() || letter == '.'));
    let spellings = [Some(path), after_variable.map(|(_, rest)| rest)];
    let folders = paths::ancestors(paths::parent(&from.path));
    for folder in folders.take_while(|folder| paths::within(folder, &tree.place.root).is_some()) {
        for path in spellings.iter().flatten() {
            let found = files_at(tree, &paths::join(folder, path), from);
            if !found.is_empty() {
                return found;
            }
        }
    }
    Vec::new()
}

/// In settings, a pattern such as `docs/*.md` stands for the pages below its folder.
fn files_at<'t>(tree: &'t Tree, path: &str, named_in: &Node) -> Vec<&'t Node> {
    let Some((before_star, _)) = path.split_once('*') else {
        return Vec::from_iter(tree.get(path).filter(|file| file.kind == Kind::File));
    };
    let is_for_pages = has_ending(path, PROSE_ENDINGS) && named_in.name().starts_with("opencode.json");
    let mut files = Files { tree, found: Vec::new(), walked: FxHashSet::default() };
    if let Some(folder) = tree.get(paths::parent(before_star)).filter(|_| is_for_pages) {
        files.add(folder, 0);
    }
    files.found.retain(|file| has_ending(file.name(), PROSE_ENDINGS));
    files.found
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    let ending = name.rfind('.').map_or("", |dot| &name[dot..]);
    endings.iter().any(|known| known.eq_ignore_ascii_case(ending))
}
