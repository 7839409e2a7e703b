//! A body of which a host keeps only the start, once it compacts a long conversation.

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::project::Skill;
use crate::text::{self, thousands};

pub static RULE: Rule = Rule {
    id: "body-over-compaction-cap",
    page: include_str!("../../rules/body-over-compaction-cap.md"),
    level: Level::Note,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

/// An estimate that needs no tokenizer: prose and code come to about four bytes a token in any
/// script.
const BYTES_PER_TOKEN: usize = 4;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    for host in &cx.hosts {
        let Some(cap) = host.compaction_tokens else {
            continue;
        };
        let is_loaded = || {
            cx.appearances(skill)
                .any(|appearance| appearance.host == *host && appearance.entry.is_loaded())
        };
        if skill.summary.body.bytes > cap * BYTES_PER_TOKEN && is_loaded() {
            out.extend(past_the_cap(cx, skill, cap).map(|finding| finding.hosts([*host])));
        }
    }
}

/// Carriage returns do not count, so that a checkout with CRLF gets the same finding.
fn past_the_cap(cx: &Context, skill: &Skill, cap: usize) -> Option<Finding> {
    let document = cx.open(skill)?;
    let body = document.body();
    let mut cut = cap * BYTES_PER_TOKEN;
    let mut bytes = body.len();
    for carriage_return in memchr::memchr_iter(b'\r', body.as_bytes()) {
        cut += usize::from(carriage_return < cut);
        bytes -= 1;
    }
    if cut >= body.len() {
        return None;
    }
    let line = &body[text::line_at(body, body.floor_char_boundary(cut))];
    let tokens = bytes / BYTES_PER_TOKEN;
    let title = format!(
        "The body has about {} tokens, and only the first {} come back after compaction",
        thousands(tokens.next_multiple_of(100)),
        thousands(cap)
    );
    let finding = Finding::in_skill(skill, text::span_in(&document.text, line), title)
        .label("lost from about here")
        .size(tokens, cap)
        .help("put what must hold for a whole session first, and move the rest to `references/`")
        .superseded_by("body-too-long", "");
    Some(finding)
}
