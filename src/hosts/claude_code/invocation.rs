//! What Claude Code puts into a body when its skill is called.

use crate::hosts::conventions::Anchor;
use crate::skill::{Document, prose};
use crate::text::{self, Span, is_js_space, js_trim, span_in};

const BLOCK_OPENING: &str = "```!";

pub(super) fn variable_for(anchor: Anchor) -> Option<&'static str> {
    match anchor {
        Anchor::Skill => Some("${CLAUDE_SKILL_DIR}"),
        Anchor::Plugin => Some("${CLAUDE_PLUGIN_ROOT}"),
        Anchor::Project => Some("${CLAUDE_PROJECT_DIR}"),
        Anchor::Home => None,
    }
}

pub(super) fn seems_to_fill(name: &str) -> bool {
    let folders = ["CLAUDE_SKILL", "CLAUDE_PLUGIN", "CLAUDE_PROJECT"];
    folders.iter().any(|start| name.starts_with(start)) && name != "CLAUDE_PLUGIN_DATA"
}

/// Places past `$9` are left out, since few calls have so many words.
pub(super) fn argument_places(document: &Document) -> Vec<Span> {
    let (text, body_start) = (&*document.text, document.frontmatter().body_start);
    let signs = memchr::memchr_iter(b'$', document.body().as_bytes()).map(|at| body_start + at);
    signs
        .filter(|at| is_argument(text, *at))
        .map(|at| at..at + "$0".len())
        .collect()
}

fn is_argument(text: &str, sign: usize) -> bool {
    let [digit, after @ ..] = &text.as_bytes()[sign + 1..] else {
        return false;
    };
    let digits_after_next = after
        .iter()
        .skip(1)
        .take_while(|byte| byte.is_ascii_digit())
        .take(4)
        .count();
    let goes_on = match after.first() {
        Some(b'.') => digits_after_next > 0,
        Some(b',') => digits_after_next == 3,
        Some(next) => next.is_ascii_alphanumeric() || *next == b'_',
        None => false,
    };
    if !digit.is_ascii_digit() || goes_on {
        return false;
    }
    let before = prose::line_before(text, sign);
    let is_escaped = before.ends_with('\\') && !before.ends_with("\\\\");
    let is_currency_or_cell = before.ends_with(|last: char| last.is_ascii_uppercase());
    // It spares only some programs of awk, and which is not known.
    !is_escaped && !is_currency_or_cell && !before.contains("awk")
}

/// What it runs before the model gets the body: each `` !`command` `` and `!` block, also in a code
/// block.
pub(super) fn commands(document: &Document) -> Vec<Span> {
    let (text, body) = (&*document.text, document.body());
    let mut found: Vec<_> = text::lines_with_ends(body)
        .flat_map(|line| inline_commands(text, line))
        .collect();
    let mut rest = body;
    while let Some((command, after)) = rest
        .split_once(BLOCK_OPENING)
        .and_then(|(_, block)| block.split_once("```"))
    {
        found.push(js_trim(command));
        rest = after;
    }
    found.retain(|command| !command.is_empty());
    found.sort_by_key(|command| command.as_ptr());
    found
        .into_iter()
        .map(|command| span_in(text, command))
        .collect()
}

/// A `!` within a code span starts none. Such a span ends with its line, and a command need not.
fn inline_commands<'t>(text: &'t str, line: &'t str) -> Vec<&'t str> {
    let mut found = Vec::new();
    let line_start = span_in(text, line).start;
    let mut ticks = memchr::memchr_iter(b'`', line.as_bytes());
    while let Some(opening) = ticks.next() {
        let rest = &text[line_start + opening + 1..];
        if rest.starts_with('`') {
            continue;
        }
        let before = line[..opening].strip_suffix('!');
        if before.is_some_and(|before| before.chars().next_back().is_none_or(is_js_space)) {
            found.extend(rest.split_once('`').map(|(command, _)| js_trim(command)));
            ticks.next();
        } else if !line[..opening].ends_with('`') {
            ticks.next();
        }
    }
    found
}
