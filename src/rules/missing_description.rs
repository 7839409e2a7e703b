//! A skill with no description, which a host drops or describes by a guess.

use super::shared::{Context, Finding, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::{self, Entry, HostRef, Reason};
use crate::project::Skill;
use crate::skill::{FaultKind, Frontmatter, lost_text};
use crate::text::excerpt;

pub static RULE: Rule = Rule {
    id: "missing-description",
    page: include_str!("../../rules/missing-description.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const KEY: &str = "description";
const LONGEST_GUESS_SHOWN: usize = 60;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if !lacks_description(skill.frontmatter) {
        return;
    }
    let dropping = cx.hosts_where(skill, |appearance| is_dropped_for_it(appearance.entry));
    let guessing = cx.hosts_where(skill, |appearance| {
        appearance.entry.is_open_to_model() && !dropping.contains(&appearance.host)
    });
    if dropping.is_empty() && guessing.is_empty() {
        return;
    }
    // People type a command, so it does its job without a description.
    let severity = if skill.is_command {
        Severity::Note
    } else {
        Severity::error_if(!dropping.is_empty())
    };
    let mut finding = Finding::at_field(skill, KEY, format!("`{}` has no description", skill.name))
        .details(
            (!dropping.is_empty())
                .then(|| format!("{} it from the listing.", hosts::acting(&dropping, "drop"))),
        )
        .details(guessing.iter().map(|host| what_it_lists(cx, skill, *host)))
        .graded(severity)
        .must_be_mended(!dropping.is_empty())
        .hosts(dropping.iter().chain(&guessing).copied())
        .help("add a `description` that says what the skill does and when to use it");

    // In each of these cases a description was written, and another rule says why it is not read.
    if skill.frontmatter.span.is_none() || skill.frontmatter.look_alikes().next().is_some() {
        finding = finding.superseded_by("broken-frontmatter", "");
    }
    if lost_text::in_field(skill.frontmatter, KEY).is_some() {
        finding = finding.superseded_by("lost-description-text", KEY);
    }
    if dropping.is_empty() {
        finding = finding.superseded_by("misspelled-key", KEY);
    }
    out.push(finding);
}

/// A value that is not text is a fault of another kind.
fn lacks_description(frontmatter: &Frontmatter) -> bool {
    let is_text_or_absent = frontmatter
        .value(KEY)
        .is_none_or(|value| value.as_str().is_some() || value.is_null());
    is_text_or_absent && !frontmatter.has_text(KEY)
}

fn is_dropped_for_it(entry: &Entry) -> bool {
    match entry.reason {
        Some(Reason::Undescribed) => true,
        Some(Reason::Fault) => {
            !entry.is_loaded()
                && entry
                    .reading()
                    .is_some_and(|reading| reading.has_fault(FaultKind::NoDescription))
        }
        _ => false,
    }
}

fn what_it_lists(cx: &Context, skill: &Skill, host: HostRef) -> String {
    match host.reading(cx.tree, skill.file).description.as_deref() {
        Some(guess) if !guess.trim().is_empty() => format!(
            "{} lists \"{}\" from the body instead.",
            host.name,
            excerpt(guess, LONGEST_GUESS_SHOWN)
        ),
        _ => format!("{} lists it with nothing to go by.", host.name),
    }
}
