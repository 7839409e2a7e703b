//! A code block or a table in text that every request pays for.

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::project::Skill;

pub static RULE: Rule = Rule {
    id: "code-in-description",
    page: include_str!("../../rules/code-in-description.md"),
    level: Level::Note,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    for key in ["description", "when_to_use"] {
        let Some(what) = skill
            .frontmatter
            .intended(key)
            .and_then(|text| bulk_in(&text))
        else {
            continue;
        };
        let mut hosts = cx.hosts_describing(skill);
        hosts.retain(|host| host.listed_keys.contains(&key));
        if hosts.is_empty() {
            continue;
        }
        let finding = Finding::at_field(
            skill,
            key,
            format!("`{key}` holds {what}, which every request pays for"),
        )
        .key(key)
        .hosts(hosts)
        .help("move it into the body, which is loaded only when the skill is used");
        out.push(finding);
    }
}

fn bulk_in(text: &str) -> Option<&'static str> {
    memchr::memchr3(b'`', b'~', b'|', text.as_bytes())?;
    if ["```", "~~~"]
        .iter()
        .any(|fence| text.matches(fence).count() >= 2)
    {
        return Some("a code block");
    }
    (text.contains('|') && text.split('|').any(is_table_rule)).then_some("a table")
}

/// A cell of the line under a table's headings.
fn is_table_rule(cell: &str) -> bool {
    cell.contains("--") && cell.chars().all(|character| "-: ".contains(character))
}
