use super::{
    Check, Context, Finding, Severity, broken_frontmatter, lost_description_text, misspelled_key,
    rule,
};
use crate::hosts::{self, Reason};
use crate::project::{Appearance, Skill};
use crate::skill::FaultKind;
use crate::text::excerpt;

rule!("missing-description", Warning, Check::Skill(check));

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let document = skill.document;
    let has_text = document
        .value("description")
        .is_none_or(|value| value.as_str().is_some() || value.is_null());
    if !has_text
        || document
            .intended("description")
            .is_some_and(|text| !text.trim().is_empty())
    {
        return;
    }
    let is_skipped = |Appearance { entry, .. }: Appearance| {
        let fault = entry
            .reading
            .and_then(|reading| reading.dropped())
            .filter(|_| matches!(entry.reason, Some(Reason::Fault)));
        matches!(entry.reason, Some(Reason::Undescribed))
            || fault.is_some_and(|fault| fault.kind == FaultKind::NoDescription)
    };
    let skipping = cx.hosts_where(skill, is_skipped);
    let guessing = cx.hosts_where(skill, |appearance| {
        appearance.entry.is_open_to_model() && !skipping.contains(&appearance.listing.host)
    });
    let has_other_cause = !broken_frontmatter::faults(cx, skill).is_empty()
        && (document.frontmatter().span.is_none() || document.look_alikes().next().is_some())
        || lost_description_text::eaten(document, "description").is_some()
        || skipping.is_empty() && misspelled_key::misspelling_of(document, "description").is_some();
    if has_other_cause || (skipping.is_empty() && guessing.is_empty()) {
        return;
    }
    let guess = |host: &&hosts::Host| match host
        .read(document)
        .description
        .as_deref()
        .filter(|text| !text.trim().is_empty())
    {
        Some(text) => format!(
            "{} lists \"{}\" from the body instead.",
            host.name,
            excerpt(text, 60)
        ),
        None => format!("{} lists it with nothing to go by.", host.name),
    };
    let skips = (!skipping.is_empty())
        .then(|| format!("{} it from the listing.", hosts::acting(&skipping, "drop")));
    // People type a command, so it does its job without a description.
    let severity = match () {
        () if skill.is_command => Severity::Note,
        () if skipping.is_empty() => Severity::Warning,
        () => Severity::Error,
    };
    let finding = Finding::at_field(
        skill,
        "description",
        format!("`{}` has no description", skill.name),
    )
    .details(skips.into_iter().chain(guessing.iter().map(guess)));
    out.push(
        finding
            .graded(severity)
            .hosts([skipping, guessing].concat())
            .help("add a `description` that says what the skill does and when to use it"),
    );
}
