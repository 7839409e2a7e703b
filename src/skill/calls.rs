//! Places where a text tells the model to start a skill by name.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Document;
use super::prose::{self, NEGATIONS, is_among, mentions};
use crate::text::{Span, span_in};

const CALLING: &str = "invoke call use run load activate launch trigger execute apply delegate chain invoking calling";
const FILLER: &str = "the a an to skill tool with via";
/// With these in the sentence it is the user who is to start the skill.
const FOR_THE_USER: &str =
    "suggest recommend tell ask offer remind prompt they can could may type types manually example e.g";

static SKILL_WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("kill"));

pub struct Call {
    /// The name, without `/` or `$`.
    pub name: Span,
}

pub(super) fn find(document: &Document) -> Vec<Call> {
    let (text, start) = (&document.text, document.frontmatter().body_start);
    let body = &text[start..];
    let by_word = SKILL_WORD
        .find_iter(body.as_bytes())
        .filter(|at| body[..*at].ends_with(['s', 'S']))
        .flat_map(|at| beside_the_word(body, at - 1));
    let by_sign = memchr::memchr2_iter(b'/', b'$', body.as_bytes())
        .filter(|at| body[..*at].ends_with([' ', '`']))
        .filter_map(|at| {
            let name = leading_name(&body[at + 1..]);
            (!body[at + 1 + name.len()..].starts_with('/')).then_some((name, true))
        });
    let mut names: Vec<_> = (by_word.chain(by_sign))
        .filter(|(name, _)| name.starts_with(|first: char| first.is_alphanumeric() && !first.is_uppercase()))
        .map(|(name, needs_verb)| (span_in(text, name), needs_verb))
        .filter(|(name, needs_verb)| is_an_order(document, name.start, *needs_verb))
        .map(|(name, _)| name)
        .collect();
    // A subagent's `skills` are loaded for it as if the model had called them.
    let preloaded = document.field("skills").into_iter().flat_map(|field| prose::words(&text[field.value.clone()]));
    names.extend(preloaded.map(|name| span_in(text, name)));
    names.sort_by_key(|name| name.start);
    names.dedup();
    names.into_iter().map(|name| Call { name }).collect()
}

/// The names in `Skill(name)`, "the `name` skill" and "skill `name`", and whether each needs a verb before it.
fn beside_the_word(body: &str, at: usize) -> impl Iterator<Item = (&str, bool)> {
    let after = prose::line_after(body, at + "skill".len());
    let in_call = after
        .strip_prefix('(')
        .map(|arguments| arguments.trim_start_matches("skill").trim_start_matches([':', '=', ' ', '"', '\'']));
    let quoted = after
        .trim_start_matches(" tool")
        .trim_start_matches(" to")
        .trim_start_matches(" with")
        .trim_start_matches(" invoke")
        .trim_start_matches(':')
        .strip_prefix(' ')
        .and_then(|rest| rest.strip_prefix(['`', '"']));
    let before = prose::line_before(body, at).strip_suffix(' ').filter(|_| !after.starts_with(char::is_alphanumeric));
    let before = before
        .map(|before| before.trim_end_matches(['`', '*', '"', '\'']))
        .map(|before| &before[before.trim_end_matches(is_name_character).len()..]);
    [
        in_call.map(|rest| (leading_name(rest), false)),
        quoted.map(|rest| (leading_name(rest), true)),
        before.map(|name| (name, true)),
    ]
    .into_iter()
    .flatten()
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_' | ':')
}

fn leading_name(text: &str) -> &str {
    text[..text.len() - text.trim_start_matches(is_name_character).len()].trim_end_matches([':', '-'])
}

fn is_an_order(document: &Document, offset: usize, needs_verb: bool) -> bool {
    let before = prose::sentence_before(&document.text, offset);
    let mut earlier =
        prose::words(before).collect::<Vec<_>>().into_iter().rev().skip_while(|word| is_among(word, FILLER));
    let has_verb = earlier.next().is_some_and(|word| is_among(word, CALLING))
        && !earlier.take(2).any(|word| is_among(word, "user users you"));
    let is_plain = || {
        !mentions(before, NEGATIONS)
            && !mentions(before, FOR_THE_USER)
            && !document.is_under(offset, "example examples related")
    };
    // In quotes or in a block of data, `Skill(name)` is a permission.
    let fence = document.outline().fence_at(offset);
    let is_a_call = || !before.contains("\"Skill(") && fence.is_none_or(|fence| fence.language.is_empty());
    (if needs_verb { has_verb && fence.is_none() } else { is_a_call() }) && is_plain()
}
