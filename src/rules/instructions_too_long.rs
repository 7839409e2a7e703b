//! An instructions file that puts too much into every request.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::files::Node;
use crate::hosts::conventions;
use crate::paths;
use crate::skill::Document;
use crate::text::{self, count, excerpt, series, thousands};

pub static RULE: Rule = Rule {
    id: "instructions-too-long",
    page: include_str!("../../rules/instructions-too-long.md"),
    level: Level::Note,
    options: OptionsType::of::<Options>(),
    check: Check::Project(check),
};

const MAX_LINES: usize = 300;
const MAX_CHARS: usize = 24_000;
/// A shorter section is not worth a skill of its own.
const MIN_SECTION_LINES: usize = 15;
const SECTIONS_SHOWN: usize = 3;
const LONGEST_TITLE_SHOWN: usize = 40;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Options {
    /// The most lines in an instructions file, with its imports.
    max_lines: Option<NonZeroUsize>,
    /// The most characters in an instructions file, with its imports.
    max_chars: Option<NonZeroUsize>,
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let mut files = cx.instructions.clone();
    files.retain(|file| !cx.is_in_a_skills_folder(file));
    // Those that can import come first, so that an imported file is counted there and not again.
    files.sort_by_key(|file| !conventions::may_import(file.name()));
    let mut counted = FxHashSet::default();
    for file in files {
        if counted.contains(&file.path) {
            continue;
        }
        let loaded = cx.with_imports(file);
        counted.extend(loaded.iter().map(|file| &file.path));
        let documents: Vec<_> = loaded
            .iter()
            .filter_map(|file| cx.tree.open(file))
            .collect();
        out.extend(too_long(cx, file, &documents));
    }
}

/// `documents` are the file and its imports.
fn too_long(cx: &Context, file: &Node, documents: &[Arc<Document>]) -> Option<Finding> {
    let path = cx.relative(&file.path);
    let options = cx.options::<Options>(path);
    let max_lines = options.max_lines.map_or(MAX_LINES, usize::from);
    let max_chars = options.max_chars.map_or(MAX_CHARS, usize::from);
    let text: String = documents
        .iter()
        .map(|document| without_comments(&document.text))
        .collect();
    let lines = text.matches('\n').count();
    let chars = text.chars().filter(|character| *character != '\r').count();
    if lines <= max_lines && chars <= max_chars {
        return None;
    }

    let mut title = format!(
        "{} puts {} and {} characters into every request",
        file.name(),
        count(lines, "line"),
        thousands(chars)
    );
    let folder = paths::parent(path);
    if !folder.is_empty() && !conventions::speaks_for_the_root(folder) {
        title += &format!(" made in {folder}");
    }
    if documents.len() > 1 {
        title += &format!(", with {}", count(documents.len() - 1, "import"));
    }
    let percent_of_limit = (lines * 100 / max_lines).max(chars * 100 / max_chars);
    let finding = Finding::new(&file.path, 0..0, title)
        .size(percent_of_limit, 100)
        .details(what_could_move(documents))
        .help("move what only some tasks need into skills, which load on demand");
    Some(finding)
}

/// Hosts drop HTML comments.
fn without_comments(text: &str) -> String {
    let mut pieces = text.split("<!--");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        kept += piece.split_once("-->").map_or(piece, |(_, after)| after);
    }
    kept
}

fn what_could_move(documents: &[Arc<Document>]) -> Option<String> {
    let mut sections: Vec<_> = documents
        .iter()
        .flat_map(|document| sections(document))
        .collect();
    sections.retain(|(lines, _)| *lines >= MIN_SECTION_LINES);
    sections.sort_by_key(|(lines, _)| Reverse(*lines));
    sections.truncate(SECTIONS_SHOWN);
    if sections.is_empty() {
        return None;
    }
    let named = sections.iter().map(|(lines, title)| {
        format!(
            "\"{}\" ({})",
            excerpt(title, LONGEST_TITLE_SHOWN),
            count(*lines, "line")
        )
    });
    Some(format!(
        "These could be skills: {}.",
        series(named, SECTIONS_SHOWN)
    ))
}

/// The line count and title of each section of the first two levels.
fn sections(document: &Document) -> Vec<(usize, &str)> {
    let text = &document.text;
    let headings: Vec<_> = document
        .outline()
        .headings
        .iter()
        .filter(|heading| heading.level <= 2)
        .collect();
    let ends = headings
        .iter()
        .skip(1)
        .map(|next| next.start)
        .chain([text.len()]);
    let mut sections = Vec::new();
    for (heading, end) in headings.iter().zip(ends) {
        sections.push((
            text::lines_with_ends(&text[heading.start..end]).count(),
            &text[heading.title.clone()],
        ));
    }
    sections
}
