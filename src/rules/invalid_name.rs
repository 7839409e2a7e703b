//! A published skill whose `name` a host or an installer refuses, or that differs from its folder's.

use super::shared::{Context, Finding, Fix, Safety, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::change::{Change, frontmatter};
use crate::project::{Skill, last_part};
use crate::skill::SKILL_FILE;
use crate::text::excerpt;

pub static RULE: Rule = Rule {
    id: "invalid-name",
    page: include_str!("../../rules/invalid-name.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const LONGEST_NAME: usize = 64;
const ALIKE_FOR_AN_EXCEPTION: usize = 3;
const MAX_NEIGHBOURS: usize = 100;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if skill.is_command || !cx.is_published(skill) {
        return;
    }
    let Some(name) = skill
        .frontmatter
        .intended("name")
        .filter(|name| !name.trim().is_empty())
    else {
        return;
    };
    let (name, shown) = (name.trim(), excerpt(&name, LONGEST_NAME));
    let finding = if !loads_everywhere(name) {
        let title = format!("Some hosts skip a skill with the name `{shown}`");
        let demand = "A name has at most 64 ASCII letters, digits, spaces and `._:-`, and starts with a letter or digit.";
        Finding::at_field(skill, "name", title)
            .details([demand.to_owned()])
            .graded(Severity::Warning)
    } else if name != skill.name && has_own_folder(cx, skill) {
        let title = format!(
            "This skill is `{shown}` on some hosts, and `{}`, as its folder, on others",
            skill.name
        );
        Finding::at_field(skill, "name", title).graded(Severity::warning_if(
            has_two_names_in_use(cx, skill) && is_the_exception(cx, skill),
        ))
    } else {
        return;
    };
    let finding =
        finding.help("give it its folder's name, in lower-case letters, digits and hyphens");
    // A name that was chosen on purpose is not one to overwrite.
    let is_a_fault = finding.severity == Severity::Warning;
    out.push(
        finding
            .fix(fix(cx, skill).filter(|_| is_a_fault))
            .superseded_by("broken-frontmatter", "")
            .superseded_by("skill-not-loaded", ""),
    );
}

/// Whether the hosts that the repository ships it to list it under different names.
fn has_two_names_in_use(cx: &Context, skill: &Skill) -> bool {
    let installed = cx
        .appearances(skill)
        .filter(|one| one.is_installed() && one.entry.is_loaded());
    let mut names = installed.map(|one| last_part(&one.entry.name));
    names
        .next()
        .is_some_and(|first| names.any(|other| other != first))
}

/// Whether nearly all the skills beside it have their folders' names, so that this is no habit.
fn is_the_exception(cx: &Context, skill: &Skill) -> bool {
    let Some(root) = skill.folder().and_then(|folder| cx.tree.parent(folder)) else {
        return false;
    };
    let files = cx
        .tree
        .entries(root)
        .iter()
        .take(MAX_NEIGHBOURS)
        .filter_map(|folder| cx.tree.join(folder, SKILL_FILE));
    let neighbours = files.filter_map(|file| cx.skill_at(&file.path));
    let (alike, unlike): (Vec<_>, Vec<_>) = neighbours.partition(|one| {
        one.frontmatter
            .intended("name")
            .is_none_or(|name| name.trim() == one.name)
    });
    alike.len() >= ALIKE_FOR_AN_EXCEPTION * unlike.len().max(1)
}

/// What the strictest host takes.
fn loads_everywhere(name: &str) -> bool {
    name.len() <= LONGEST_NAME
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|sign| sign.is_ascii_alphanumeric() || " ._:-".contains(sign))
}

/// A skill at the top of a plugin or a repository has none.
fn has_own_folder(cx: &Context, skill: &Skill) -> bool {
    let mut tops = cx
        .appearances(skill)
        .filter_map(|one| one.target.plugin_folder());
    skill.folder() != Some(&cx.tree.environment.root)
        && !tops.any(|top| skill.folder() == Some(top))
}

fn fix(cx: &Context, skill: &Skill) -> Option<Fix> {
    if !skill.is_editable() || !has_own_folder(cx, skill) || !loads_everywhere(skill.name) {
        return None;
    }
    let (span, text) = frontmatter::set_text(&skill.summary.head()?, "name", skill.name)?;
    let change = Change::replace(&skill.file.path, span, text);
    Some(
        Fix::new(
            Safety::Unsafe,
            format!("name it `{}`", skill.name),
            vec![change],
        )
        .setting("name"),
    )
}
