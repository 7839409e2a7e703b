//! A skill that a hosted service would refuse as an upload.

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::upload::{
    LONGEST_DESCRIPTION, LONGEST_NAME, MOST_FILES, RESERVED_WORDS, SERVICE,
};
use crate::project::Skill;
use crate::text::{excerpt, thousands};

pub static RULE: Rule = Rule {
    id: "upload-refused",
    page: include_str!("../../rules/upload-refused.md"),
    level: Level::Off,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const LONGEST_TAG_SHOWN: usize = 40;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let Some(folder) = skill.folder().and_then(|folder| cx.tree.get(folder)) else {
        return;
    };
    let text = |key| skill.frontmatter.intended(key).unwrap_or_default();
    let has_too_many = cx.tree.files_below(folder).nth(MOST_FILES).is_some();
    let faults = [
        ("name", name_fault(text("name").trim())),
        ("description", description_fault(text("description").trim())),
        (
            "files",
            has_too_many.then(|| format!("it has more than {MOST_FILES} files")),
        ),
    ];
    for (key, fault) in faults {
        let title = fault.map(|fault| format!("{SERVICE} would refuse `{}`: {fault}", skill.name));
        out.extend(title.map(|title| Finding::at_field(skill, key, title).key(key)));
    }
}

fn name_fault(name: &str) -> Option<String> {
    let is_plain = |sign: char| sign.is_ascii_lowercase() || sign.is_ascii_digit() || sign == '-';
    if name.is_empty() || name.len() > LONGEST_NAME || !name.chars().all(is_plain) {
        return Some(format!(
            "its name must be 1 to {LONGEST_NAME} lower-case letters, digits and hyphens"
        ));
    }
    let reserved = RESERVED_WORDS.iter().find(|word| name.contains(*word))?;
    Some(format!("its name holds the reserved word `{reserved}`"))
}

fn description_fault(description: &str) -> Option<String> {
    if !(1..=LONGEST_DESCRIPTION).contains(&description.chars().count()) {
        return Some(format!(
            "its description must have 1 to {} characters",
            thousands(LONGEST_DESCRIPTION)
        ));
    }
    let mut after_openings = description.split('<').skip(1);
    let tag = after_openings.find_map(|rest| {
        let is_a_name = rest
            .trim_start_matches('/')
            .starts_with(|first: char| first.is_ascii_alphabetic());
        Some(rest.split_once('>').filter(|_| is_a_name)?.0)
    })?;
    Some(format!(
        "its description has the tag `<{}>`",
        excerpt(tag, LONGEST_TAG_SHOWN)
    ))
}
