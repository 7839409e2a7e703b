//! A description that passes a host's cap, or the repository's own limit.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::shared::{Context, Finding, Fix, Fixes, Safety, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::change::frontmatter::source_offset;
use crate::edit::shorten::Texts;
use crate::edit::{CopyEdit, Edit};
use crate::fitting::shortening::{self, lists_when_to_use, texts_of};
use crate::hosts::{Facts, HOSTS, HostRef, SettingEffect};
use crate::project::{Appearance, Skill};
use crate::skill::{FaultKind, Frontmatter};
use crate::text::{self, Span, thousands};

pub static RULE: Rule = Rule {
    id: "description-too-long",
    page: include_str!("../../rules/description-too-long.md"),
    level: Level::Error,
    options: OptionsType::of::<Options>(),
    check: Check::Copies(check),
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Options {
    /// The most characters in a description.
    max_chars: Option<NonZeroUsize>,
}

/// One host's count of the text, against the limit that holds there.
#[derive(Clone, Copy)]
struct Excess {
    host: HostRef,
    length: usize,
    limit: usize,
    /// The host's own cap, if the text passes that too.
    cap: Option<usize>,
    drops_skill: bool,
    /// The repository shows no sign of the host, but whoever installs the skill may use it.
    is_elsewhere: bool,
}

fn check(cx: &Context, copies: &[&Skill], out: &mut Vec<Finding>) {
    let measured = copies.iter().map(|skill| (*skill, excesses(cx, skill)));
    let too_long: Vec<_> = measured
        .filter(|(_, excesses)| !excesses.is_empty())
        .collect();
    if too_long.is_empty() {
        return;
    }
    let fix = fix(cx, &too_long);
    for (skill, excesses) in &too_long {
        out.extend(finding(skill, excesses).map(|finding| finding.fix_or_why_not(fix.clone())));
    }
}

fn excesses(cx: &Context, skill: &Skill) -> Vec<Excess> {
    let configured = cx.options::<Options>(skill.path).max_chars.map(usize::from);
    let here = cx
        .appearances(skill)
        .filter_map(|appearance| excess_in(appearance, configured));
    let elsewhere = HOSTS
        .iter()
        .filter_map(|host| excess_elsewhere(cx, skill, *host));
    strictest_of_each_host(here.chain(elsewhere))
}

/// A published skill should load, and be listed whole, on any host.
fn excess_elsewhere(cx: &Context, skill: &Skill, host: HostRef) -> Option<Excess> {
    // No host counts more than a text's bytes.
    let cap = host
        .description_cap
        .filter(|cap| skill.frontmatter.text.len() > *cap)?;
    if cx.hosts.contains(&host) || skill.is_command || !cx.is_published(skill) {
        return None;
    }
    let reading = host.reading(cx.tree, skill.file);
    let drops_skill = reading.has_fault(FaultKind::LongDescription);
    let length = host.measure(reading.description.as_deref()?);
    let is_harmed = drops_skill || (length > cap && !reading.manual && !reading.from_body);
    is_harmed.then_some(Excess {
        host,
        length,
        limit: cap,
        cap: Some(cap),
        drops_skill,
        is_elsewhere: true,
    })
}

fn strictest_of_each_host(excesses: impl Iterator<Item = Excess>) -> Vec<Excess> {
    let mut excesses: Vec<_> = excesses.collect();
    excesses.sort_by_key(|excess| (excess.host.id, excess.limit));
    excesses.dedup_by_key(|excess| excess.host.id);
    excesses
}

fn excess_in(
    Appearance {
        host,
        listing,
        entry,
        ..
    }: Appearance,
    configured: Option<usize>,
) -> Option<Excess> {
    let reading = entry.reading()?;
    let limit = [listing.cap, listing.team_cap, configured]
        .into_iter()
        .flatten()
        .min()?;
    // No host counts more than a text's bytes.
    let text = reading
        .description
        .as_deref()
        .filter(|text| text.len() > limit)?;
    let drops_skill = reading.has_fault(FaultKind::LongDescription);
    let is_shown = entry.is_open_to_model() && entry.setting() != Some(SettingEffect::NameOnly);
    if reading.from_body || !listing.shows_descriptions || !(is_shown || drops_skill) {
        return None;
    }
    let length = host.measure(text);
    let cap = listing.cap.filter(|cap| length > *cap);
    (length > limit).then_some(Excess {
        host,
        length,
        limit,
        cap,
        drops_skill,
        is_elsewhere: false,
    })
}

fn finding(skill: &Skill, excesses: &[Excess]) -> Option<Finding> {
    let worst = excesses.iter().min_by_key(|one| {
        (
            one.is_elsewhere,
            !one.drops_skill,
            one.cap.is_none(),
            one.limit,
        )
    })?;
    let (title, label) = title_and_label(skill, worst);
    // A host that cuts a text ends it with an ellipsis.
    let kept = worst.cap.map_or(worst.limit, |cap| cap - 1);
    let mut details = Vec::new();
    for other in excesses.iter().filter(|other| other.host != worst.host) {
        let Some(cap) = other.cap else { continue };
        let loss = if other.drops_skill {
            "drops the skill past"
        } else {
            "cuts it at"
        };
        details.push(format!("{} {loss} {}.", other.host.name, thousands(cap)));
    }

    if worst.cap.is_some_and(|cap| worst.limit < cap) {
        details.push(format!(
            "This repository's limit is {}.",
            thousands(worst.limit)
        ));
    }
    let finding = Finding::in_skill(skill, lost_span(skill.frontmatter, worst.host, kept), title)
        .details(details)
        .label(label)
        .size(worst.length, worst.limit)
        .must_be_mended(worst.drops_skill && !worst.is_elsewhere)
        .graded(Severity::error_if(
            !worst.is_elsewhere && skill.origin.is_edited_here(),
        ))
        .effects(worst.cap.map(|_| "past a host's cap"))
        .effects(worst.drops_skill.then_some("dropped"))
        .hosts(excesses.iter().map(|excess| excess.host))
        .help("say what the skill does and when to use it; move the rest into the body");
    Some(finding)
}

fn title_and_label(skill: &Skill, excess: &Excess) -> (String, &'static str) {
    let has_two_parts =
        lists_when_to_use(excess.host) && skill.frontmatter.intended("when_to_use").is_some();
    let subject = if has_two_parts {
        "`description` and `when_to_use` have"
    } else {
        "The description has"
    };
    let host = excess.host.name;
    let (consequence, label) = match excess.cap.map(thousands) {
        Some(cap) if excess.drops_skill => (
            format!("{host} drops a skill that passes {cap}"),
            "past the cap",
        ),
        Some(cap) => (
            format!("{host} cuts the text at {cap}"),
            "the model never sees this",
        ),
        None => (
            format!("this repository's limit is {}", thousands(excess.limit)),
            "past the limit",
        ),
    };
    (
        format!(
            "{subject} {} characters, and {consequence}",
            thousands(excess.length)
        ),
        label,
    )
}

/// From where the host's room runs out to the end of that field.
fn lost_span(frontmatter: &Frontmatter, host: HostRef, mut room: usize) -> Span {
    for key in host.listed_keys {
        let (Some(field), Some(text)) = (frontmatter.field(key), frontmatter.intended(key)) else {
            continue;
        };
        if let Some(left) = room.checked_sub(host.measure(text.trim())) {
            room = left.saturating_sub(Facts::KEY_JOINT.len());
            continue;
        }
        let tail = &text[bytes_that_fit(&text, host, room)..];
        let lost = &frontmatter.text[source_offset(frontmatter, field, tail)..field.value.end];
        return text::span_in(&frontmatter.text, lost.trim_start());
    }
    frontmatter.span_of("description")
}

fn bytes_that_fit(text: &str, host: HostRef, room: usize) -> usize {
    let ends: Vec<_> = text.char_indices().map(|(at, _)| at).collect();
    let fitting = ends.partition_point(|end| host.measure(text[..*end].trim_end()) <= room);
    ends[..fitting].last().copied().unwrap_or(0)
}

/// Shortens every copy in the same way, so that they stay copies. The error says why it cannot,
/// where that is worth saying.
fn fix(cx: &Context, too_long: &[(&Skill, Vec<Excess>)]) -> Result<Fix, Option<String>> {
    if cx.fixes == Fixes::Unwanted {
        return Err(None);
    }
    // Copies have the same description, but may differ in `when_to_use`.
    let editable = too_long
        .iter()
        .map(|(skill, _)| *skill)
        .filter(|skill| skill.is_editable());
    let skill = editable
        .max_by_key(|skill| {
            skill
                .frontmatter
                .intended("when_to_use")
                .map(|text| text.len())
        })
        .ok_or(None)?;
    let texts = texts_of(skill.frontmatter).ok_or(None)?;
    let limits =
        strictest_of_each_host(too_long.iter().flat_map(|(_, excesses)| excesses).copied());
    // A block of text keeps its last line end, which some hosts count.
    let line_ends = [&texts.description, &texts.when_to_use]
        .iter()
        .filter(|text| text.ends_with('\n'))
        .count();
    let fits = |texts: &Texts| {
        limits
            .iter()
            .all(|excess| listed_length(excess.host, texts) + line_ends <= excess.limit)
    };
    let shortening = shortening::of(cx.project, cx.facts, skill, &fits)
        .map_err(|reason| reason.map(str::to_owned))?;

    let title = "keep what it does and when to use it, and move the rest into the body";
    Ok(Fix::planned(
        Safety::Unsafe,
        title,
        Edit::in_copies(skill, CopyEdit::Shorten(Arc::new(shortening))),
    ))
}

fn listed_length(host: HostRef, texts: &Texts) -> usize {
    let description = host.measure(&texts.description);
    if !lists_when_to_use(host) || texts.when_to_use.is_empty() {
        return description;
    }
    description + Facts::KEY_JOINT.len() + host.measure(&texts.when_to_use)
}
