//! Frontmatter that the Agent Skills specification does not allow, whatever hosts make of it.

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::project::Skill;
use crate::syntax::yaml::{Data, Value};
use crate::text::thousands;

pub static RULE: Rule = Rule {
    id: "spec-violation",
    page: include_str!("../../rules/spec-violation.md"),
    level: Level::Off,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const KEYS: &[&str] = &[
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];
const REQUIRED: [&str; 2] = ["name", "description"];
const MAX_LENGTHS: [(&str, usize); 3] =
    [("name", 64), ("description", 1024), ("compatibility", 500)];
const MAX_UNKNOWN_KEYS_REPORTED: usize = 20;

fn check(_: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if skill.is_command {
        return;
    }
    let frontmatter = skill.frontmatter;
    let mut report = |key: &str, demand: &str| {
        out.push(
            Finding::at_field(
                skill,
                key,
                format!("The Agent Skills specification {demand}"),
            )
            .key(demand),
        );
    };
    for key in REQUIRED {
        if !frontmatter.has_text(key) {
            report(key, &format!("requires `{key}`"));
        }
    }
    for (key, most) in MAX_LENGTHS {
        if frontmatter
            .intended(key)
            .is_some_and(|text| text.trim().chars().count() > most)
        {
            report(
                key,
                &format!("allows at most {} characters in `{key}`", thousands(most)),
            );
        }
    }
    if let Some(demand) = unmet_demand_on_name(skill) {
        report("name", demand);
    }
    if frontmatter
        .value("metadata")
        .is_some_and(|metadata| !maps_to_texts(metadata))
    {
        report("metadata", "requires `metadata` to map texts to texts");
    }
    let keys = frontmatter
        .fields
        .iter()
        .map(|field| field.name(&frontmatter.text));
    for key in keys
        .filter(|key| !KEYS.contains(key))
        .take(MAX_UNKNOWN_KEYS_REPORTED)
    {
        report(key, &format!("has no key `{key}`"));
    }
}

fn unmet_demand_on_name(skill: &Skill) -> Option<&'static str> {
    let name = skill
        .frontmatter
        .intended("name")
        .filter(|name| !name.trim().is_empty())?;
    let is_word = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|letter| letter.is_alphanumeric() && !letter.is_uppercase())
    };
    if !name.split('-').all(is_word) {
        return Some("allows only lower-case letters, digits and single inner hyphens in `name`");
    }
    (name != skill.name).then_some("requires `name` to equal the folder's name")
}

fn maps_to_texts(value: &Value) -> bool {
    matches!(value.data, Data::Map(_))
        && value
            .entries()
            .iter()
            .all(|(_, value)| value.as_str().is_some())
}
