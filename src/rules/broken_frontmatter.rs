//! Frontmatter that a chosen host skips, or reads otherwise than it is written.

use super::shared::{Context, Finding, Fix, Safety, Severity, mending};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::facts::HostFault;
use crate::hosts::{self, HostRef};
use crate::project::Skill;
use crate::skill::{Fault, Frontmatter, GUARD_KEY, keys};
use crate::text::{self, Span, excerpt, span_in};

pub static RULE: Rule = Rule {
    id: "broken-frontmatter",
    page: include_str!("../../rules/broken-frontmatter.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const LONGEST_DESCRIPTION_SHOWN: usize = 60;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if let Some(finding) = without_fences(cx, skill) {
        return out.push(finding);
    }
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

    let (span, cause) = plainer_cause(skill.frontmatter, first)
        .unwrap_or((first.span.clone(), first.cause.as_str()));

    let fails = if observed.is_empty() {
        "may not read"
    } else {
        "cannot read"
    };
    let title = format!("{} {fails} the frontmatter: {cause}", hosts::names(&hosts));
    let mut finding = Finding::in_skill(skill, span, title)
        .hosts(hosts)
        .graded(Severity::error_if(!observed.is_empty()))
        .must_be_mended(!observed.is_empty())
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

/// A parser's error says little where a character only looks right, or where the block has run on
/// into the body.
fn plainer_cause(frontmatter: &Frontmatter, fault: &Fault) -> Option<(Span, &'static str)> {
    if let Some(look_alike) = frontmatter.look_alikes().next() {
        return Some((look_alike.span, look_alike.cause));
    }
    let opening = frontmatter.opening.clone();
    let has_run_on = match frontmatter.span {
        None => !opening.is_empty() && fault.span.start > opening.end,
        Some(_) => frontmatter
            .text
            .get(..fault.span.start)
            .is_some_and(ends_in_body),
    };
    has_run_on.then_some((opening, "no `---` line closes the frontmatter"))
}

/// Whether a heading, set off by blank lines, has come since the last key.
fn ends_in_body(text: &str) -> bool {
    let lines = text
        .lines()
        .rev()
        .take_while(|line| !keys::starts_field(line));
    let lines: Vec<_> = lines.map(str::trim_end).collect();
    lines
        .windows(3)
        .any(|three| matches!(three, ["", middle, ""] if middle.starts_with('#')))
}

/// The keys are at the top of the file, and both lines of dashes are missing.
fn without_fences(cx: &Context, skill: &Skill) -> Option<Finding> {
    if !skill.frontmatter.opening.is_empty() {
        return None;
    }
    let document = cx.open(skill)?;
    let lines = text::lines_with_ends(document.body().trim_start());
    let keys: Vec<_> = lines
        .take_while(|line| keys::starts_field(line) || line.starts_with("  "))
        .collect();
    if !keys.iter().any(|line| line.starts_with("description:")) {
        return None;
    }
    let (first, last) = (keys[0], keys[keys.len() - 1]);
    let (top, end) = (
        skill.frontmatter.body_start,
        span_in(&document.text, last).end,
    );
    let newline = skill.frontmatter.newline;
    let fenced = format!(
        "---{newline}{}{newline}---{newline}",
        keys.concat().trim_end()
    );
    let change = Change::replace(&skill.file.path, top..end, fenced);
    let title = "No host reads these keys, as no `---` lines enclose them";
    let finding = Finding::in_skill(skill, span_in(&document.text, first.trim_end()), title)
        .must_be_mended(true)
        .help("put a `---` line above the keys, and another below them")
        .fix(Some(Fix::new(
            Safety::Unsafe,
            "add both lines",
            vec![change],
        )));
    Some(finding)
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
