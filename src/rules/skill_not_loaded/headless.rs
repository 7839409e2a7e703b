//! Folders that lie where skills do, and have no `SKILL.md`.

use super::rename_to;
use crate::files::{Kind, Node};
use crate::hosts::conventions::is_put_aside;
use crate::rules::shared::{Context, Finding, Severity};
use crate::skill::SKILL_FILE;

/// A group of skills may lie this deep in a folder.
const LEVELS: usize = 3;
/// Skills keep what they have in common in a folder of such a name.
const SHARED: &[&str] = &[
    "agents",
    "assets",
    "commands",
    "common",
    "docs",
    "lib",
    "references",
    "scripts",
    "shared",
    "templates",
];

pub(super) fn check(cx: &Context, root: &Node) -> Vec<Finding> {
    let tree = cx.tree;
    let folders = || {
        tree.entries(root)
            .iter()
            .filter(|entry| entry.is_folder() && tree.follow(entry).is_ok())
    };
    let is_skill = |folder: &Node| tree.child(folder, SKILL_FILE).is_some();
    let is_among_skills = folders().any(is_skill);
    let candidates = folders().filter(|folder| {
        !is_skill(folder) && !is_put_aside(folder.name()) && !SHARED.contains(&folder.name())
    });
    candidates
        .filter_map(|folder| check_folder(cx, folder, is_among_skills))
        .collect()
}

fn check_folder(cx: &Context, folder: &Node, is_among_skills: bool) -> Option<Finding> {
    let tree = cx.tree;
    let below = tree.descendants(folder, LEVELS, &|_| true);
    let is_seen = |node: &&Node| {
        node.name().eq_ignore_ascii_case(SKILL_FILE) || cx.skill_at(&node.path).is_some()
    };
    if below.iter().any(is_seen) || cx.main_file_of(&folder.path).is_some() {
        return None;
    }
    let name = folder.name();
    let title = format!("No host loads `{name}`: its folder has no `{SKILL_FILE}`");
    let mut pages = tree.entries(folder).iter().filter(|entry| {
        entry.kind == Kind::File && entry.name().ends_with(".md") && tree.follow(entry).is_ok()
    });
    let declares_it = |page: &&Node| {
        let frontmatter = &tree.summary(page).frontmatter;
        frontmatter.has_text("description")
            && frontmatter
                .intended("name")
                .is_some_and(|declared| declared == name)
    };
    if let Some(page) = pages.find(declares_it) {
        let finding = Finding::new(&page.path, 0..0, title)
            .graded(Severity::Warning)
            .help(format!("rename this file to {SKILL_FILE}"));
        return Some(finding.fix(rename_to(cx, page, SKILL_FILE.to_owned())));
    }
    let has_bundle = ["references", "scripts"]
        .iter()
        .any(|bundle| tree.child(folder, bundle).is_some());
    let file = tree
        .files_below(folder)
        .next()
        .filter(|_| has_bundle && is_among_skills)?;
    Some(
        Finding::new(&file.path, 0..0, title)
            .graded(Severity::Note)
            .help("add the file, or delete what is left of the skill"),
    )
}
