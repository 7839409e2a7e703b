//! Frontmatter that the chosen hosts forgive, and others do not.

use super::shared::{Context, Finding, Severity, mending};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::HostFault;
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
    // Other hosts do not read commands.
    let travels = cx.is_published(skill) && !skill.is_command;
    let syntax_error = first_error(skill.frontmatter);
    if syntax_error.is_none() && !(travels && has_other_than_text(skill.frontmatter)) {
        return;
    }
    let faults = cx.facts.frontmatter_faults(skill);
    let mut tolerant = cx.hosts_where(skill, |appearance| appearance.entry.is_loaded());
    tolerant.retain(|host| faults.iter().all(|fault| fault.host != *host));
    let mut refusals: Vec<_> = HOSTS
        .iter()
        .filter_map(|host| refusal(cx, skill, *host))
        .collect();
    if syntax_error.is_none() {
        // A fault at the top of the file is about a missing key, and not about a value.
        refusals.retain(|refusal| refusal.fault.span.start > skill.frontmatter.opening.end);
    }
    let Some(first) = refusals.first().filter(|_| !tolerant.is_empty()) else {
        return;
    };
    let (what, help) = match syntax_error {
        Some(_) => (
            "invalid YAML",
            "put the value in quotes, and give each key once",
        ),
        None => (
            "value",
            "put text in quotes, and write `true` and `false` bare",
        ),
    };
    let (span, cause) = syntax_error.unwrap_or((first.fault.span.clone(), &first.fault.cause));
    let strict = hosts::distinct(refusals.iter().map(|refusal| refusal.host));
    let title = format!(
        "{} with this {what}, but {} would skip the skill",
        hosts::acting(&tolerant, "cope"),
        hosts::names(&strict)
    );
    let finding = Finding::in_skill(skill, span, title)
        .label(cause)
        .hosts(tolerant)
        .graded(Severity::warning_if(travels))
        .help(help)
        .fix(mending::fix(cx, skill))
        .superseded_by("broken-frontmatter", "");
    out.push(finding);
}

/// No host refuses valid YAML whose values are all text.
fn has_other_than_text(frontmatter: &Frontmatter) -> bool {
    let fields = frontmatter
        .yaml
        .as_ref()
        .map_or(&[][..], |yaml| yaml.root.entries());
    fields.iter().any(|(_, value)| value.as_str().is_none())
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

fn refusal(cx: &Context, skill: &Skill, host: HostRef) -> Option<HostFault> {
    let fault = host.reading(cx.tree, skill.file).dropped()?.clone();
    (fault.kind == FaultKind::Frontmatter).then_some(HostFault { host, fault })
}
