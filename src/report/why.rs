//! `why`, for people and for programs.

use serde_json::{Value, json};

use super::budget::{place, plan};
use super::{Look, hosts_line, json, to_json};
use crate::analysis::{Finding, Standing, Story, Subject};
use crate::hosts::State;
use crate::text::{count, difference, excerpt, printable, series, thousands};
use crate::usage::audit::AuditedSkill;
use crate::usage::verdict::date;

const PATHS_SHOWN: usize = 6;
const WORDS_SHOWN: usize = 5;
const LONGEST_TEXT: usize = 1_600;

/// `usage` is what this machine's transcripts say of the skill, if they were read.
pub fn json(story: &Story, usage: Option<&AuditedSkill>) -> String {
    let host = |standing: &Standing| -> Value {
        json!({
            "host": standing.host.id,
            "model": standing.model,
            "target": standing.target.as_ref().map(|target| target.name()),
            "state": standing.state.as_str(),
            "reason": standing.reason,
            "description": standing.description,
            "shadows": standing.shadows,
            "remedies": remedies(standing),
        })
    };
    to_json(&json!({
        "name": story.name,
        "paths": story.paths,
        "hosts": Vec::from_iter(story.standings.iter().map(host)),
        "findings": Vec::from_iter(story.findings.iter().map(json::Finding::of)),
        "rivals": story.rivals,
        "prompt": story.prompt,
        "callers": story.callers,
        "use": usage,
        "notices": story.notices,
    }))
}

pub fn human(story: &Story, usage: Option<&AuditedSkill>, look: Look) -> String {
    let mut parts = vec![vec![format!(
        "{}: {}",
        story.name,
        series(&story.friendly_paths, PATHS_SHOWN)
    )]];
    let mut quoted = Vec::new();
    for standing in &story.standings {
        parts.push(on_host(standing, &mut quoted));
    }
    parts.push(company(story));
    parts.push(story.findings.iter().flat_map(finding_lines).collect());
    parts.extend(usage.map(use_lines));
    parts.push([story.notices.clone(), vec![hosts_line(&story.hosts)]].concat());
    parts.retain(|lines| !lines.is_empty());
    Vec::from_iter(parts.iter().map(|lines| look.lines(lines))).join("\n")
}

/// One sentence with its state on each host.
pub(super) fn in_brief(name: &str, standings: &[Standing]) -> String {
    let state =
        |standing: &Standing| format!("{} on {}", standing.state.in_words(), standing.host.name);
    let mut states: Vec<_> = standings.iter().map(state).collect();
    states.dedup();
    format!(
        "The skill {name} is {}; `skillfit why` says more.",
        states.join(", ")
    )
}

fn remedies(standing: &Standing) -> Vec<String> {
    match (&standing.crowding, &standing.target) {
        (Some((plan, listing)), Some(target)) => plan::ways(plan, target, listing, plan::FEW_NAMES),
        _ => standing.remedies.clone(),
    }
}

/// A text that is among the `quoted` is not repeated.
fn on_host<'a>(standing: &'a Standing, quoted: &mut Vec<&'a str>) -> Vec<String> {
    let mut heading = standing.host.name.to_owned();
    heading.extend(standing.model.iter().map(|model| format!(" on {model}")));
    heading.extend(
        standing
            .target
            .iter()
            .map(|target| format!(", {}", place(target))),
    );
    let reason = standing.reason.as_ref().map(|reason| format!(": {reason}"));
    let mut lines = vec![format!(
        "{}{}.",
        fate(standing.state),
        reason.unwrap_or_default()
    )];
    if let Some((_, listing)) = &standing.crowding {
        let (needed, limit) = (
            thousands(listing.needed()),
            thousands(listing.limit().unwrap_or_default()),
        );
        lines.push(format!(
            "The listing needs {needed} of {limit} {}.",
            listing.unit()
        ));
    }
    match standing.description.as_deref() {
        Some(text) if quoted.contains(&text) => {
            lines.push("The model gets the same text as above.".to_owned())
        }
        Some(text) => {
            lines.push(format!("The model gets: {}", excerpt(text, LONGEST_TEXT)));
            lines.extend(lost_text(standing, text));
            quoted.push(text);
        }
        None => {}
    }
    if !standing.shadows.is_empty() {
        lines.push(format!(
            "It shadows {}.",
            series(&standing.shadows, PATHS_SHOWN)
        ));
    }
    if let Some((small, state)) = standing.on_small_model {
        let (window, name, state) = (small.window, small.name, state.in_words());
        lines.push(format!(
            "On a {window} model it would be {state}: see --model {name}."
        ));
    }
    let remedies = remedies(standing);
    lines.extend((remedies.len() > 1).then(|| "Any one of these brings it back:".to_owned()));
    lines.extend(remedies.iter().map(|remedy| format!("- {remedy}")));
    [heading]
        .into_iter()
        .chain(lines.iter().map(|line| format!("  {line}")))
        .collect()
}

fn fate(state: State) -> &'static str {
    match state {
        State::Full => "Listed in full",
        State::Cut => "Listed with its description cut",
        State::NameOnly => "Listed by name only, without its description",
        State::Omitted => "Omitted from the listing",
        State::Hidden => "Loaded, but hidden from the model",
        State::NotLoaded => "Not loaded",
    }
}

fn lost_text(standing: &Standing, shown: &str) -> Option<String> {
    let whole = printable(
        standing
            .whole_description
            .as_ref()
            .filter(|_| standing.state == State::Cut)?,
    );
    let (lost, _) = difference(&whole, &printable(shown));
    Some(format!(
        "It never sees: {}",
        excerpt(&whole[lost.start..], LONGEST_TEXT)
    ))
}

/// Who calls it, and who competes with it.
fn company(story: &Story) -> Vec<String> {
    let mut lines = Vec::new();
    if !story.callers.is_empty() {
        lines.push(format!(
            "It is called from {}.",
            series(&story.callers, PATHS_SHOWN)
        ));
    }
    let shared = |words: &[String]| series(words, WORDS_SHOWN);
    if let Some(prompt) = &story.prompt {
        lines.push(match prompt.rank {
            Some(rank) => format!("By the words that the model gets of it, it is number {rank} for the prompt: {}.", shared(&prompt.words)),
            None => "What the model gets of it shares no word with the prompt. Put the words that people use early in its description.".to_owned(),
        });
    }
    if !story.rivals.is_empty() {
        let with = if story.prompt.is_some() {
            "the prompt"
        } else {
            "its description"
        };
        lines.push(format!("Rivals, by words shared with {with}:"));
        lines.extend(
            story
                .rivals
                .iter()
                .map(|rival| format!("  - {}: {}", rival.name, shared(&rival.words))),
        );
    }
    lines
}

fn finding_lines(finding: &Finding) -> Vec<String> {
    let (severity, rule, title) = (finding.severity.as_str(), &finding.rule, &finding.title);
    let mut lines = vec![format!("{severity}[{rule}]: {title}")];
    // The plan above says more of an overflow.
    if finding.subject == Subject::File {
        lines.push(format!(
            "  at {}:{}",
            finding.location.path, finding.location.start.line
        ));
        lines.extend(finding.help.iter().map(|help| format!("  help: {help}")));
        lines.extend(finding.fix.iter().map(|fix| {
            format!(
                "  `skillfit check {}` can {}",
                fix.safety.flags(),
                fix.title
            )
        }));
        lines.extend(finding.details.iter().map(|detail| format!("  {detail}")));
    }
    lines
}

fn use_lines(skill: &AuditedSkill) -> Vec<String> {
    let uses = match skill.last_used {
        Some(last) => format!(
            "Used {}, last on {}; the model started it {}.",
            count(skill.all_uses(), "time"),
            date(last),
            count(skill.uses.model, "time")
        ),
        None => "No use is on record.".to_owned(),
    };
    vec![
        uses,
        format!(
            "`skillfit audit` says {} ({}).",
            skill.verdict.as_str(),
            skill.reasons.join("; ")
        ),
    ]
}
