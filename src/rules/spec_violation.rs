use super::{Check, Context, Finding, rule};
use crate::project::Skill;
use crate::syntax::yaml::Data;
use crate::text::thousands;

rule!("spec-violation", Off, Check::Skill(check));

const KEYS: &[&str] = &[
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];
const MAX_LENGTHS: [(&str, usize); 3] =
    [("name", 64), ("description", 1024), ("compatibility", 500)];

fn check<'t>(_: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let document = skill.document;
    if skill.is_command {
        return;
    }
    let mut report = |key: &str, demand: String| {
        out.push(
            Finding::at_field(
                skill,
                key,
                format!("The Agent Skills specification {demand}"),
            )
            .key(demand),
        )
    };
    for key in ["name", "description"].into_iter().filter(|key| {
        document
            .intended(key)
            .is_none_or(|text| text.trim().is_empty())
    }) {
        report(key, format!("requires `{key}`"));
    }
    for (key, most) in MAX_LENGTHS.into_iter().filter(|(key, most)| {
        document
            .intended(key)
            .is_some_and(|text| text.trim().chars().count() > *most)
    }) {
        report(
            key,
            format!("allows at most {} characters in `{key}`", thousands(most)),
        );
    }
    if let Some(name) = document
        .intended("name")
        .filter(|name| !name.trim().is_empty())
    {
        if !name.split('-').all(|part| {
            !part.is_empty()
                && part
                    .chars()
                    .all(|character| character.is_alphanumeric() && !character.is_uppercase())
        }) {
            report(
                "name",
                "allows only lower-case letters, digits and single inner hyphens in `name`".into(),
            );
        } else if name != skill.name {
            report("name", "requires `name` to equal the folder's name".into());
        }
    }
    let is_text_map = |data: &Data| matches!(data, Data::Map(entries) if entries.iter().all(|(_, value)| value.as_str().is_some()));
    if document
        .value("metadata")
        .is_some_and(|metadata| !is_text_map(&metadata.data))
    {
        report(
            "metadata",
            "requires `metadata` to map texts to texts".into(),
        );
    }
    for key in document
        .frontmatter()
        .fields
        .iter()
        .map(|field| field.name(&document.text))
        .filter(|key| !KEYS.contains(key))
        .take(20)
    {
        report(key, format!("has no key `{key}`"));
    }
}
