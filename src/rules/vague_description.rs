//! A description that does not say when to use the skill.

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::project::Skill;
use crate::skill::prose::mentions;

pub static RULE: Rule = Rule {
    id: "vague-description",
    page: include_str!("../../rules/vague-description.md"),
    level: Level::Off,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const CONDITIONS: &str = "\
    when whenever if before after while during trigger triggers triggered use used invoke \
    cuando si quand wenn quando";
const CONDITIONS_WITHOUT_SPACES: &[&str] = &[
    "当", "时", "時", "用于", "とき", "場合", "際", "때", "경우", "사용",
];

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if skill.is_command || skill.frontmatter.intended("when_to_use").is_some() {
        return;
    }
    let Some(description) = skill.frontmatter.intended("description") else {
        return;
    };
    let hosts = cx.hosts_describing(skill);
    if description.trim().is_empty() || has_condition(&description) || hosts.is_empty() {
        return;
    }
    let finding = Finding::at_field(
        skill,
        "description",
        "The description does not say when to use the skill",
    )
    .hosts(hosts)
    .help("add a sentence such as \"Use when the user asks …\"");
    out.push(finding);
}

fn has_condition(description: &str) -> bool {
    mentions(description, CONDITIONS)
        || CONDITIONS_WITHOUT_SPACES
            .iter()
            .any(|word| description.contains(word))
}
