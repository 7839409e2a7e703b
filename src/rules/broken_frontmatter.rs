//! Frontmatter that a chosen host skips, or reads otherwise than it is written.

use super::shared::{Context, Finding, Severity, mending};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::HostFault;
use crate::hosts::{self, HostRef};
use crate::project::Skill;
use crate::skill::GUARD_KEY;
use crate::text::excerpt;

pub static RULE: Rule = Rule {
    id: "broken-frontmatter",
    page: include_str!("../../rules/broken-frontmatter.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const LONGEST_DESCRIPTION_SHOWN: usize = 60;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let faults = cx.facts.frontmatter_faults(skill);
    let observed: Vec<_> = faults.iter().filter(|one| one.host.is_observed()).collect();
    let Some(HostFault { fault: first, .. }) = observed.first().copied().or(faults.first()) else {
        return;
    };
    let hosts = hosts::distinct(faults.iter().map(|one| one.host));
    let skipping = hosts::distinct(
        observed
            .iter()
            .filter(|one| one.fault.drops_skill)
            .map(|one| one.host),
    );
    let misreading = hosts::distinct(
        observed
            .iter()
            .filter(|one| !one.fault.drops_skill)
            .map(|one| one.host),
    );

    // A parser's error says little where the cause is a character that looks right.
    let (span, cause) = match skill.frontmatter.look_alikes().next() {
        Some(look_alike) => (look_alike.span, look_alike.cause),
        None => (first.span.clone(), first.cause.as_str()),
    };
    let fails = if observed.is_empty() {
        "may not read"
    } else {
        "cannot read"
    };
    let title = format!("{} {fails} the frontmatter: {cause}", hosts::names(&hosts));
    let mut finding = Finding::in_skill(skill, span, title)
        .hosts(hosts)
        .graded(Severity::error_if(!observed.is_empty()))
        .help(
            "keep the frontmatter between two `---` lines at the very top, and put any value \
             with punctuation in quotes",
        )
        .fix(mending::fix(cx, skill));
    for host in misreading {
        if loses_guard(cx, skill, host) {
            finding = finding.effects(["guard lost"]).details([format!(
                "The guard is lost: {} may start the skill unasked.",
                host.name
            )]);
        }
        finding = finding.details(what_it_lists(cx, skill, host));
    }
    if !skipping.is_empty() {
        finding = finding
            .effects(["skipped"])
            .details([format!("{} the skill.", hosts::acting(&skipping, "skip"))]);
    }
    out.push(finding);
}

fn is_open_on(cx: &Context, skill: &Skill, host: HostRef) -> bool {
    cx.appearances(skill)
        .any(|appearance| appearance.host == host && appearance.entry.is_open_to_model())
}

fn loses_guard(cx: &Context, skill: &Skill, host: HostRef) -> bool {
    is_open_on(cx, skill, host) && (skill.has_guard_key() || has_guard_anywhere(cx, skill))
}

/// Where the fences are broken, the guard is no field at all.
fn has_guard_anywhere(cx: &Context, skill: &Skill) -> bool {
    cx.open(skill)
        .is_some_and(|document| document.text.contains(&format!("{GUARD_KEY}: true")))
}

/// For a host that still loads the skill.
fn what_it_lists(cx: &Context, skill: &Skill, host: HostRef) -> Option<String> {
    let reading = host.reading(cx.tree, skill.file);
    if !is_open_on(cx, skill, host) {
        return (!reading.manual).then(|| format!("{} does not list the skill.", host.name));
    }
    if reading.from_body {
        let shown = excerpt(
            reading.description.as_deref().unwrap_or_default(),
            LONGEST_DESCRIPTION_SHOWN,
        );
        return Some(format!(
            "{} lists \"{shown}\" in place of the description.",
            host.name
        ));
    }
    reading
        .fault
        .is_some()
        .then(|| format!("{} reads nothing past that point.", host.name))
}
