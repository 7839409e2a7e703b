use rustc_hash::FxHashSet;

use super::{Check, Context, Finding, Fix, Fixes, Safety, rule, side_effects};
use crate::edit::split::{self, FOLDER, Move, Refusal, Split};
use crate::edit::{Change, vacancy};
use crate::files::Node;
use crate::paths;
use crate::project::{Project, Skill};
use crate::skill::{SKILL_FILE, prose};
use crate::text::{self, count, series, thousands};

rule!("body-too-long", Error, Check::Copies(check), "max-lines");

const MAX_LINES: usize = 500;

fn check<'t>(cx: &Context<'_, 't>, copies: &[&Skill<'t>], out: &mut Vec<Finding<'t>>) {
    let limit = |skill: &Skill| {
        cx.option(skill.path, |options| options.max_lines)
            .map_or(MAX_LINES, usize::from)
    };
    let too_long = || {
        copies
            .iter()
            .filter(|skill| skill.document.outline().line_count > limit(skill))
    };
    let Some(strictest) = too_long().min_by_key(|skill| limit(skill)) else {
        return;
    };
    let fix = fix(cx, strictest, limit(strictest));
    for skill in too_long() {
        let (document, lines, max) = (
            skill.document,
            skill.document.outline().line_count,
            limit(skill),
        );
        let first_past = text::lines_with_ends(document.body())
            .nth(max)
            .unwrap_or(document.body());
        let title = format!(
            "The body has {}, and the limit is {}",
            count(lines, "line"),
            thousands(max)
        );
        let finding = Finding::new(skill.file, text::span_in(&document.text, first_past.trim_end()), title)
            .label("the first line past the limit")
            .size(lines, max)
            .help("the whole body is loaded on every use; move what is needed only sometimes to `references/`");
        out.push(finding.fix_or_why_not(fix.clone()));
    }
}

/// One fix for all copies. The error says why there is none, where that is worth saying.
fn fix(cx: &Context, skill: &Skill, max: usize) -> Result<Fix, Option<String>> {
    if cx.fixes == Fixes::Unwanted {
        return Err(None);
    }
    if skill.is_command {
        return Err(Some(
            "a new file beside a command would become a command too".into(),
        ));
    }
    let files = files_to_split(cx, skill.first_copy);
    if files.is_empty() {
        return Err(None);
    }
    if let Some(obstacle) = files.iter().find_map(|file| obstacle(cx, file)) {
        return Err(Some(obstacle));
    }
    let taken: FxHashSet<_> = files
        .iter()
        .flat_map(|file| names_in_references(cx, file))
        .collect();
    let lexicon = cx.lexicon(skill);
    let context = split::Context {
        arguments: cx
            .copies(skill)
            .flat_map(argument_names)
            .collect::<FxHashSet<_>>()
            .into_iter()
            .collect(),
        is_acting_command: &|line| side_effects::is_acting_command(lexicon, line),
    };
    let moves = split::choose(skill.document, max, &context, |name| taken.contains(name))
        .map_err(|refusal| Some(in_words(&refusal)))?;
    let names = series(
        moves
            .iter()
            .map(|one| format!("`{FOLDER}/{}`", one.file_name)),
        4,
    );
    let first_copy = skill.first_copy;
    Ok(Fix::deferred(
        Safety::Unsafe,
        format!("move look-up material to {names}"),
        move |project| {
            let changes: Option<Vec<_>> = files_to_split(project, first_copy)
                .into_iter()
                .map(|file| changes(project, file, &moves))
                .collect();
            changes.unwrap_or_default().concat()
        },
    ))
}

/// The copies, and their twins that no chosen host reads.
fn files_to_split<'t>(project: &Project<'t>, first_copy: usize) -> Vec<&'t Node> {
    let mut seen = FxHashSet::default();
    let mut files = Vec::new();
    for copy in project.editable_copies(first_copy) {
        if !seen.contains(&copy.file.path) {
            let alike = [copy.file]
                .into_iter()
                .chain(project.twins(copy.file).iter().copied());
            files.extend(
                alike.filter(|file| seen.insert(&file.path) && project.may_edit(&file.path)),
            );
        }
    }
    files
}

fn obstacle(cx: &Context, file: &Node) -> Option<String> {
    if file.name() != SKILL_FILE {
        return Some(format!("{} has no folder of its own", cx.relative(file)));
    }
    if cx.is_linked_alone(file) {
        return Some(format!(
            "a link leads to this file alone, and `{FOLDER}/` would not be found from there"
        ));
    }
    let any_page = paths::join(paths::parent(&file.path), &format!("{FOLDER}/skillfit.md"));
    let is_usable =
        vacancy(cx.tree, &any_page).is_some_and(|real| real == any_page) && cx.may_edit(&any_page);
    (!is_usable).then(|| {
        format!(
            "{} is a link, ignored or excluded",
            cx.tree.environment.relative(paths::parent(&any_page))
        )
    })
}

fn names_in_references(cx: &Context, file: &Node) -> Vec<String> {
    let folder = cx.tree.get(&paths::join(paths::parent(&file.path), FOLDER));
    folder
        .into_iter()
        .flat_map(|folder| cx.tree.entries(folder))
        .map(|page| page.name().to_lowercase())
        .collect()
}

fn argument_names(skill: &Skill) -> Vec<String> {
    let written = skill.document.intended("arguments").unwrap_or_default();
    prose::words(&written).map(str::to_owned).collect()
}

fn in_words(
    Refusal {
        movable_lines,
        ties,
    }: &Refusal,
) -> String {
    let movable = match movable_lines {
        0 => "no section is plainly look-up material".to_owned(),
        lines => format!(
            "moving the look-up material would save at most {}",
            count(*lines, "line")
        ),
    };
    if ties.is_empty() {
        movable
    } else {
        format!("{movable}, and the rest has {}", series(ties, ties.len()))
    }
}

fn changes(project: &Project, file: &Node, moves: &[Move]) -> Option<Vec<Change>> {
    let split = Split::new(project.tree.document(file), moves)?;
    let (edits, pages) = split.changes();
    let folder = paths::parent(&file.path);
    let mut changes: Vec<_> = pages
        .into_iter()
        .map(|(name, text)| Change::Create {
            path: paths::join(folder, &name),
            text,
        })
        .collect();
    changes.extend(
        edits
            .into_iter()
            .map(|(span, text)| Change::replace(file, span, text)),
    );
    for (page, link) in project.links_to(file) {
        let written = &project.tree.document(page).text[link.written.clone()];
        let new_place = link.anchor().and_then(|anchor| split.new_place_of(&anchor));
        if let Some(((way_to_folder, _), new_place)) = written.split_once(SKILL_FILE).zip(new_place)
        {
            changes.push(Change::replace(
                page,
                link.written.clone(),
                format!("{way_to_folder}{new_place}"),
            ));
        }
    }
    Some(changes)
}
