//! Words of a description that never reach the model, though the YAML is valid.

use super::shared::{Context, Finding, Fix, Safety, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::edit::{CopyEdit, Edit};
use crate::hosts::HostRef;
use crate::project::Skill;
use crate::skill::{lost_text, prose};
use crate::text::{Span, excerpt, span_in};

pub static RULE: Rule = Rule {
    id: "lost-description-text",
    page: include_str!("../../rules/lost-description-text.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Copies(check),
};

/// After a `#`, these start a remark to oneself.
const REMARKS: &str = "todo fixme note nb xxx hack noqa tbd wip";
const LONGEST_LOSS_SHOWN: usize = 40;

fn check(cx: &Context, copies: &[&Skill], out: &mut Vec<Finding>) {
    for key in ["description", "when_to_use"] {
        let shared_fix = std::cell::LazyCell::new(|| fix(copies, key));
        for skill in copies {
            let lost = || Some(taken_for_syntax(skill, key)?.fix(Some(shared_fix.clone())));
            let Some(finding) = garbled(skill, key).or_else(lost) else {
                continue;
            };
            let hosts = hosts_reading(cx, skill, key);
            if !hosts.is_empty() {
                out.push(finding.key(key).hosts(hosts));
            }
        }
    }
}

/// Those that list the key, and those that drop the skill, perhaps for this very loss.
fn hosts_reading(cx: &Context, skill: &Skill, key: &str) -> Vec<HostRef> {
    cx.hosts_where(skill, |appearance| {
        appearance.host.listed_keys.contains(&key)
            && (appearance.listing.shows_descriptions || !appearance.entry.is_loaded())
    })
}

/// It points at the first character of the value that was not UTF-8.
fn garbled(skill: &Skill, key: &str) -> Option<Finding> {
    skill.summary.condition.invalid_utf8?;
    let first = skill
        .frontmatter
        .written(key)?
        .matches(char::REPLACEMENT_CHARACTER)
        .next()?;
    let title = format!("The file is not UTF-8, so the model gets `{key}` garbled");
    Some(
        Finding::in_skill(skill, span_in(&skill.frontmatter.text, first), title)
            .effects(["garbled"])
            .help("save the file as UTF-8"),
    )
}

fn taken_for_syntax(skill: &Skill, key: &str) -> Option<Finding> {
    let span = lost_text::in_field(skill.frontmatter, key)?.lost;
    let lost = &skill.frontmatter.text[span.clone()];
    let syntax = match lost.as_bytes()[0] {
        b'#' => "a comment",
        b'!' => "a tag",
        _ => "an anchor",
    };
    let title = format!(
        "YAML takes \"{}\" for {syntax}, so `{key}` loses it",
        excerpt(lost, LONGEST_LOSS_SHOWN)
    );
    let is_meant_as_text = !reads_like_remark(&skill.frontmatter.text, span.clone());
    let finding = Finding::in_skill(skill, span, title)
        .graded(Severity::error_if(is_meant_as_text))
        .size(lost.split_whitespace().count(), 0)
        .label("the model never sees this")
        .help("put the value in quotes; a real comment belongs on a line of its own");
    Some(finding)
}

/// Quotes the value in every copy, so that they stay copies.
fn fix(copies: &[&Skill], key: &'static str) -> Fix {
    let may_be_a_comment = copies.iter().any(|copy| {
        lost_text::in_field(copy.frontmatter, key)
            .is_some_and(|loss| reads_like_remark(&copy.frontmatter.text, loss.lost))
    });
    Fix::planned(
        Safety::when(!may_be_a_comment),
        format!("put `{key}` in quotes"),
        Edit::in_copies(copies[0], CopyEdit::Quote(key)),
    )
}

/// Whether the lost text reads like a real comment: set apart from a whole sentence, or opening as
/// remarks do.
fn reads_like_remark(text: &str, lost: Span) -> bool {
    let before = &text[..lost.start];
    let Some(words) = text[lost].strip_prefix('#') else {
        return false;
    };
    let is_set_apart = before.ends_with("  ") || before.trim_end().ends_with(['.', '!', '?', '。']);
    let opens_remark = prose::words(words)
        .next()
        .is_some_and(|first| prose::is_among(first, REMARKS));
    words.starts_with([' ', '#']) || is_set_apart || opens_remark
}
