use super::{Check, Context, Finding, rule};
use crate::hosts::claude_code::{self, COMPACTION_TOKENS};
use crate::project::Skill;
use crate::text::{self, thousands};

rule!("body-over-compaction-cap", Note, Check::Skill(check));

/// An estimate that needs no tokenizer: prose and code come to about four bytes a token in any script.
const BYTES_PER_TOKEN: usize = 4;

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let (document, body) = (skill.document, skill.document.body());
    let kept = COMPACTION_TOKENS * BYTES_PER_TOKEN;
    if body.len() <= kept
        || !cx.appearances(skill).any(|appearance| {
            *appearance.listing.host == claude_code::HOST && appearance.entry.is_loaded()
        })
    {
        return;
    }
    // A checkout with CRLF must mark the same line.
    let mut returns = memchr::memchr_iter(b'\r', body.as_bytes());
    let cut = kept
        + returns
            .clone()
            .enumerate()
            .take_while(|(earlier, at)| at - earlier < kept)
            .count();
    let Some(cut) = (cut < body.len()).then(|| body.floor_char_boundary(cut)) else {
        return;
    };
    let (line, tokens) = (
        &body[text::line_at(body, cut)],
        (body.len() - returns.by_ref().count()) / BYTES_PER_TOKEN,
    );
    let title = format!(
        "The body has about {} tokens, and only the first {} come back after compaction",
        thousands(tokens.next_multiple_of(100)),
        thousands(COMPACTION_TOKENS)
    );
    let finding = Finding::new(skill.file, text::span_in(&document.text, line), title)
        .label("lost from about here")
        .size(tokens, COMPACTION_TOKENS)
        .hosts([&claude_code::HOST]);
    out.push(
        finding.help(
            "put what must hold for a whole session first, and move the rest to `references/`",
        ),
    );
}
