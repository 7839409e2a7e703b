//! Every file that some agent reads, on any host: where a skill may be called from.
//!
//! A file too many costs a fix its "safe". A file too few lets that fix break a workflow.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Project;
use crate::files::{Kind, MAX_FOLDER_DEPTH, Node, Tree, Unreached};
use crate::hosts::conventions::{
    self, AGENT_FOLDERS, AGENT_WORDS, HOST_FOLDERS, SETTINGS_FILES, is_prompt,
};
use crate::paths::{self, has_ending};
use crate::skill::{Document, prose};
use crate::text;

/// Where CI jobs and git hooks are written down.
const AUTOMATION: &[&str] = &[
    ".github/workflows",
    ".github/actions",
    ".forgejo/workflows",
    ".gitea/workflows",
    ".gitlab-ci.yml",
    ".gitlab/ci",
    ".circleci",
    ".buildkite",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "Jenkinsfile",
    ".husky",
    ".githooks",
    ".pre-commit-config.yaml",
    "lefthook.yml",
];

/// What a package manager puts there is nobody's instruction.
const INSTALLED_FOLDERS: &[&str] = &["node_modules", ".venv", "site-packages", "__pycache__"];
const PROSE_ENDINGS: &[&str] = &[".md", ".mdc", ".mdx", ".txt", ".rst", ".adoc"];
const YAML_ENDINGS: &[&str] = &[".yml", ".yaml"];
/// How many levels of a folder count as named along with it.
const PAGE_DEPTH: usize = 3;
const CONFIG_ENDINGS: &[&str] = &[".json", ".jsonc", ".toml", ".yml", ".yaml"];

/// Calls `visit` once with each such file, from several threads.
pub(super) fn each<'t>(project: &Project<'t>, visit: &(dyn Fn(&'t Node, &Document) + Sync)) {
    let tree = project.tree;
    let mut seen = FxHashSet::default();
    let mut next = by_their_place(project);
    while !next.is_empty() {
        next.retain(|file| seen.insert(&file.path) && !conventions::is_binary(file.name()));
        let read = |file: &&'t Node| {
            let Some(document) = tree.open(file) else {
                return Vec::new();
            };
            visit(file, &document);
            files_named_in(tree, file, &document)
        };
        next = next.par_iter().flat_map_iter(read).collect();
    }
}

fn by_their_place<'t>(project: &Project<'t>) -> Vec<&'t Node> {
    let (tree, survey) = (project.tree, &project.survey);
    let mut files = Files {
        tree,
        found: survey.prompts.clone(),
        walked: FxHashSet::default(),
    };
    for skill in &project.skills {
        files.add(skill.file, 0);
    }
    for site in &survey.sites {
        files.add_site(site);
    }
    for folder in &survey.test_folders {
        files.add_prompts_below(folder);
    }
    for file in survey
        .skill_files
        .iter()
        .filter_map(|entry| tree.follow(entry).ok())
    {
        // A skill at the root would make the whole repository its folder.
        let folder = tree
            .parent(&file.path)
            .filter(|folder| folder.path != tree.root().path);
        files.add(folder.unwrap_or(file), 0);
    }
    files.found
}

struct Files<'t> {
    tree: &'t Tree,
    found: Vec<&'t Node>,
    walked: FxHashSet<&'t str>,
}

impl<'t> Files<'t> {
    fn add_site(&mut self, site: &'t Node) {
        let tree = self.tree;
        for entry in tree
            .entries(site)
            .iter()
            .filter(|entry| entry.name().starts_with('.') && entry.name() != ".git")
        {
            let Some(folder) = on_this_machine(tree, entry) else {
                continue;
            };
            if HOST_FOLDERS.contains(&entry.name()) {
                self.add(folder, 0);
            } else if entry.name().ends_with("-plugin") {
                self.add_named(site, AGENT_FOLDERS);
                self.add_named(folder, &["plugin.json", "marketplace.json"]);
            } else {
                self.add_named(folder, AGENT_FOLDERS);
            }
        }
        self.add_named(site, SETTINGS_FILES);
        let first_job = self.found.len();
        self.add_named(site, AUTOMATION);
        for job in self.found.split_off(first_job) {
            let scripts =
                paths_in(&tree.document(job).text).flat_map(|path| resolve(tree, job, path));
            let programs = scripts
                .filter(|script| !has_ending(script.name(), PROSE_ENDINGS))
                .chain([job]);
            self.found
                .extend(programs.filter(|program| starts_an_agent(tree, program)));
        }
    }

    fn add_prompts_below(&mut self, folder: &'t Node) {
        let enters = |name: &str| is_searched(name) && !HOST_FOLDERS.contains(&name);
        for entry in self.tree.descendants(folder, MAX_FOLDER_DEPTH, &enters) {
            if is_prompt(entry.name()) || HOST_FOLDERS.contains(&entry.name()) {
                self.add(entry, 0);
            }
        }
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
        let is_foreign = || !is_searched(node.name()) || is_worktree(node);
        if !node.is_folder()
            || depth > MAX_FOLDER_DEPTH
            || is_foreign()
            || !self.walked.insert(&node.path)
        {
            return;
        }
        for entry in tree
            .all_entries(node)
            .filter(|entry| entry.name() != ".git")
        {
            if let Some(real) = on_this_machine(tree, entry) {
                self.add(real, depth + 1);
            }
        }
    }
}

/// What git ignores brings no finding, but the agent on this machine still reads it.
fn on_this_machine<'t>(tree: &'t Tree, entry: &'t Node) -> Option<&'t Node> {
    match tree.follow(entry) {
        Err(Unreached::Ignored) if entry.kind != Kind::Link => Some(entry),
        real => real.ok(),
    }
}

fn is_searched(folder_name: &str) -> bool {
    folder_name != ".git" && !INSTALLED_FOLDERS.contains(&folder_name)
}

fn is_worktree(folder: &Node) -> bool {
    paths::folder_name(&folder.path) == "worktrees"
        && !paths::parent(&folder.path).ends_with("skills/worktrees")
}

fn starts_an_agent(tree: &Tree, file: &Node) -> bool {
    if has_ending(file.name(), PROSE_ENDINGS) {
        return true;
    }
    let Some(document) = tree.open(file) else {
        return false;
    };
    let text = document.text.to_ascii_lowercase();
    AGENT_WORDS.iter().any(|word| text.contains(word))
}

/// The pages that a file sends an agent to, and the scripts whose output an agent gets.
fn files_named_in<'t>(tree: &'t Tree, file: &'t Node, document: &Document) -> Vec<&'t Node> {
    let text = &*document.text;
    if has_ending(file.name(), CONFIG_ENDINGS) {
        return resolve_all(tree, file, paths_in(text));
    }
    let hooks = document.frontmatter().written("hooks");
    let inline_commands =
        memmem::find_iter(text.as_bytes(), "!`").map(|at| prose::line_after(text, at));
    let run_for_agent = hooks.into_iter().chain(inline_commands).flat_map(paths_in);
    let mut found = resolve_all(tree, file, run_for_agent.chain(imports_in(text)));
    let pages = resolve_all(tree, file, pages_named_in(text));
    found.extend(pages.into_iter().filter(|page| is_page(page.name())));
    found
}

fn is_page(name: &str) -> bool {
    has_ending(name, PROSE_ENDINGS) || has_ending(name, YAML_ENDINGS)
}

fn resolve_all<'t, 'p>(
    tree: &'t Tree,
    from: &Node,
    paths: impl Iterator<Item = &'p str>,
) -> Vec<&'t Node> {
    let distinct: BTreeSet<_> = paths.collect();
    distinct
        .into_iter()
        .flat_map(|path| resolve(tree, from, path))
        .collect()
}

fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_in_path(character))
        .filter(|word| word.contains(['/', '.']))
}

/// Each path with a page's ending or a closing slash. In Chinese no space sets it apart from the
/// words around it.
fn pages_named_in(text: &str) -> impl Iterator<Item = &str> {
    static ENDINGS: LazyLock<AhoCorasick> =
        LazyLock::new(|| text::finder([PROSE_ENDINGS, YAML_ENDINGS].concat()));

    let slashes = memchr::memchr_iter(b'/', text.as_bytes());
    let closing_slashes = slashes.filter(|at| !text[at + 1..].starts_with(char::is_alphanumeric));
    let paths = ENDINGS
        .find_iter(text)
        .map(|hit| hit.start())
        .chain(closing_slashes)
        .map(|at| path_around(text, at));
    paths.flat_map(|path| [path, path.trim_matches(|letter: char| !letter.is_ascii())])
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
    let path = text[start..end].trim_end_matches(['.', '*']);
    path.strip_prefix("**").unwrap_or(path)
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "/._-*%".contains(character)
}

/// A path may count from the file's folder or any above it, and may start with a variable for one
/// of those.
fn resolve<'t>(tree: &'t Tree, from: &Node, path: &str) -> Vec<&'t Node> {
    let path = &path.replace("%20", " ");
    let spellings = [Some(&**path), past_variable(path)];
    for folder in paths::ancestors(paths::parent(&from.path)) {
        if paths::within(folder, &tree.environment.root).is_none() {
            break;
        }
        for path in spellings.iter().flatten() {
            let found = files_at(tree, &paths::join(folder, path), from);
            if !found.is_empty() {
                return found;
            }
        }
    }
    Vec::new()
}

/// `a.sh` in `PLUGIN_ROOT/a.sh`.
fn past_variable(path: &str) -> Option<&str> {
    let (first, rest) = path.split_once('/')?;
    let is_variable = !first.contains(|letter: char| letter.is_lowercase() || letter == '.');
    is_variable.then_some(rest)
}

/// A folder, or a pattern such as `docs/*.md`, stands for the pages below it. One that holds
/// `named_in` does not.
fn files_at<'t>(tree: &'t Tree, path: &str, named_in: &Node) -> Vec<&'t Node> {
    let before_star = path.split_once('*').map(|(before, _)| before);
    let is_pattern = before_star.is_some();
    let Some(node) = tree.get(before_star.map_or(path, paths::parent)) else {
        return Vec::new();
    };

    if node.kind == Kind::File {
        return vec![node];
    }
    let is_for_pages = !is_pattern || has_ending(path, PROSE_ENDINGS);
    let is_above = paths::within(&named_in.path, &node.path).is_some()
        && !conventions::may_name_its_own_folder(named_in.name());
    if !is_for_pages || is_above {
        return Vec::new();
    }
    let mut pages = tree.descendants(node, PAGE_DEPTH, &is_searched);
    pages.retain(|page| page.kind == Kind::File && has_ending(page.name(), PROSE_ENDINGS));
    pages
}
