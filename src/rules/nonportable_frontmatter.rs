//! Invalid YAML that the chosen hosts forgive, and others do not.

use super::shared::{Context, Finding, mending};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::{self, HOSTS, HostRef};
use crate::project::Skill;
use crate::skill::{FaultKind, Frontmatter};
use crate::text::Span;

pub static RULE: Rule = Rule {
    id: "nonportable-frontmatter",
    page: include_str!("../../rules/nonportable-frontmatter.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let Some((span, cause)) = first_error(skill.frontmatter) else {
        return;
    };
    let faults = cx.facts.frontmatter_faults(skill);
    let mut tolerant = cx.hosts_where(skill, |appearance| appearance.entry.is_loaded());
    tolerant.retain(|host| faults.iter().all(|fault| fault.host != *host));
    let strict: Vec<_> = HOSTS
        .iter()
        .copied()
        .filter(|host| would_skip(cx, skill, *host))
        .collect();
    if tolerant.is_empty() || strict.is_empty() {
        return;
    }
    let title = format!(
        "{} with this invalid YAML, but {} would skip the skill",
        hosts::acting(&tolerant, "cope"),
        hosts::names(&strict)
    );
    let finding = Finding::in_skill(skill, span, title)
        .label(cause)
        .hosts(tolerant)
        .help("put the value in quotes, and give each key once")
        .fix(mending::fix(cx, skill))
        .superseded_by("broken-frontmatter", "");
    out.push(finding);
}

fn first_error(frontmatter: &Frontmatter) -> Option<(Span, &str)> {
    let error = match &frontmatter.yaml {
        Ok(yaml) => return Some((yaml.repeated_key.clone()?, "a key is repeated")),
        Err(error) => &error.syntax,
    };
    match frontmatter.look_alikes().next() {
        Some(look_alike) => Some((look_alike.span, look_alike.cause)),
        None => Some((error.span.clone(), &error.message)),
    }
}

fn would_skip(cx: &Context, skill: &Skill, host: HostRef) -> bool {
    host.reading(cx.tree, skill.file)
        .dropped()
        .is_some_and(|fault| fault.kind == FaultKind::Frontmatter)
}
