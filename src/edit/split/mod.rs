//! Moving look-up material out of a long body into `references/`, in whole sections.

mod candidates;
mod choose;
mod file_names;
mod pages;
mod relink;
mod sections;
mod ties;
mod titles;

use std::ops::Range;

use rustc_hash::FxHashSet;

use choose::Refusal;
use pages::Split;

use crate::change::{Change, vacancy};
use crate::files::Node;
use crate::paths;
use crate::project::{Project, Skill};
use crate::skill::side_effects::Lexicon;
use crate::skill::{Document, SKILL_FILE, prose};
use crate::text::{EVERY_ITEM, count, series};

pub const FOLDER: &str = "references";

/// Neighbouring sections that go into one file.
#[derive(Clone)]
pub struct Move {
    /// Their headings, by position among all.
    titles: Range<usize>,
    /// The heading that stands for several sections. A single one keeps its own.
    new_title: Option<String>,
    pub file_name: String,
}

/// The moves that leave at most `max_lines` in the skill and its copies.
///
/// The error says why there are none, where that is worth saying.
pub fn plan(
    project: &Project,
    skill: &Skill,
    document: &Document,
    max_lines: usize,
    lexicon: &Lexicon,
) -> Result<Vec<Move>, Option<String>> {
    if skill.is_command {
        return Err(Some(
            "a new file beside a command would become a command too".into(),
        ));
    }
    let files = files_to_split(project, &skill.file.path);
    if files.is_empty() {
        return Err(None);
    }
    if let Some(obstacle) = files.iter().find_map(|file| obstacle(project, file)) {
        return Err(Some(obstacle));
    }
    let context = ties::Context {
        arguments: project.copies(skill).flat_map(argument_names).collect(),
        calls: skill
            .summary
            .calls
            .iter()
            .map(|call| call.span.start)
            .collect(),
        lexicon,
    };
    let mut moves = choose::choose(document, max_lines, &context)
        .map_err(|refusal| Some(in_words(&refusal)))?;
    let mut taken = files
        .iter()
        .flat_map(|file| names_in_references(project, file))
        .collect();
    for one in &mut moves {
        one.file_name = file_names::take_free_name(&one.file_name, &mut taken);
    }
    Ok(moves)
}

/// To the skill at `path` and to all that must stay like it. `None` if one of them cannot take the
/// moves.
pub(super) fn changes(project: &Project, path: &str, moves: &[Move]) -> Option<Vec<Change>> {
    let mut changes = Vec::new();
    for file in files_to_split(project, path) {
        changes.extend(changes_to_file(project, file, moves)?);
    }
    Some(changes)
}

fn changes_to_file(project: &Project, file: &Node, moves: &[Move]) -> Option<Vec<Change>> {
    let document = project.tree.open(file)?;
    let split = Split::new(&document, moves)?;
    let (edits, pages) = split.changes();
    let folder = paths::parent(&file.path);
    let mut changes = Vec::new();
    for (name, text) in pages {
        changes.push(Change::Create {
            path: paths::join(folder, &name),
            text,
        });
    }
    for (span, text) in edits {
        changes.push(Change::replace(&file.path, span, text));
    }
    for link in project.links_to(file) {
        let Some(new_place) = link
            .anchor
            .as_ref()
            .and_then(|anchor| split.new_place_of(anchor))
        else {
            continue;
        };
        if let Some((way_to_folder, _)) = link.written.split_once(SKILL_FILE) {
            changes.push(Change::replace(
                &link.page,
                link.span.clone(),
                format!("{way_to_folder}{new_place}"),
            ));
        }
    }
    Some(changes)
}

/// The copies, and their twins that no chosen host reads.
fn files_to_split<'t>(project: &Project<'t>, path: &str) -> Vec<&'t Node> {
    let mut seen = FxHashSet::default();
    let mut files = Vec::new();
    for copy in project.editable_copies(path) {
        if seen.contains(&copy.file.path) {
            continue;
        }
        for &file in [copy.file].iter().chain(project.twins(copy.file)) {
            if seen.insert(&file.path) && project.may_edit(&file.path) {
                files.push(file);
            }
        }
    }
    files
}

fn obstacle(project: &Project, file: &Node) -> Option<String> {
    if file.name() != SKILL_FILE {
        return Some(format!(
            "{} has no folder of its own",
            project.relative(&file.path)
        ));
    }
    if project.is_linked_alone(file) {
        return Some(format!(
            "a link leads to this file alone, and `{FOLDER}/` would not be found from there"
        ));
    }
    let folder = paths::join(paths::parent(&file.path), FOLDER);
    let any_page = paths::join(&folder, "skillfit.md");
    let is_usable =
        vacancy(project.tree, &any_page).as_ref() == Some(&any_page) && project.may_edit(&any_page);
    (!is_usable).then(|| {
        format!(
            "{} is a link, ignored or excluded",
            project.relative(&folder)
        )
    })
}

/// In lower case, since some file systems do not tell the cases apart.
fn names_in_references(project: &Project, file: &Node) -> Vec<String> {
    let Some(folder) = project
        .tree
        .get(&paths::join(paths::parent(&file.path), FOLDER))
    else {
        return Vec::new();
    };
    project
        .tree
        .entries(folder)
        .iter()
        .map(|page| page.name().to_lowercase())
        .collect()
}

fn argument_names(skill: &Skill) -> Vec<String> {
    let written = skill.frontmatter.intended("arguments").unwrap_or_default();
    prose::words(&written).map(str::to_owned).collect()
}

fn in_words(refusal: &Refusal) -> String {
    let ties: Vec<_> = refusal.ties.iter().map(|tie| tie.in_words()).collect();
    let movable = match refusal.movable_lines {
        0 => "no section is plainly look-up material".to_owned(),
        lines => format!(
            "moving the look-up material would save at most {}",
            count(lines, "line")
        ),
    };
    if ties.is_empty() {
        movable
    } else {
        format!("{movable}, and the rest has {}", series(ties, EVERY_ITEM))
    }
}
