//! Places where a text tells the model to start a skill by name.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Document;
use super::prose::{self, NEGATIONS, is_among, mentions};
use crate::text::{Span, span_in};

const CALLING: &str = "invoke call use run load activate launch trigger execute apply delegate chain invoking calling";
const FILLER: &str = "the a an to skill tool with via";
/// With these in the sentence it is the user who is to start the skill.
const FOR_THE_USER: &str = "suggest recommend tell ask offer remind prompt they can could may type types manually example e.g";

/// People run a command and use it. Only the model is told to invoke one.
const EITHER_AUDIENCE: &str = "run use execute";
const INSISTING: &str = "always must automatically immediately yourself";

static INVOKE_WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("nvoke `"));
static SKILL_WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("kill"));

pub struct Call {
    /// The name, without `/` or `$`.
    pub name: Span,
    pub audience: Audience,
}

/// Who is told to start the skill.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    Model,
    /// "Run `/deploy`" is how one advises a person.
    ProbablyUser,
}

/// How the text marks a word as a skill's name.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `Skill(name)`.
    ToolCall,
    /// "The `name` skill", or "invoke `name`".
    Words,
    /// `/name` or `$name`.
    Sign,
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
            (!body[at + 1 + name.len()..].starts_with('/')).then_some((name, Form::Sign))
        });
    let by_verb = INVOKE_WORD.find_iter(body.as_bytes()).filter_map(|at| {
        let rest = &body[at + INVOKE_WORD.needle().len()..];
        let name = leading_name(rest);
        rest[name.len()..]
            .starts_with('`')
            .then_some((name, Form::Words))
    });
    let mut calls: Vec<_> = (by_word.chain(by_sign).chain(by_verb))
        .filter(|(name, _)| {
            name.starts_with(|first: char| first.is_alphanumeric() && !first.is_uppercase())
        })
        .map(|(name, form)| (span_in(text, name), form))
        .filter(|(name, form)| is_an_order(document, name.start, *form != Form::ToolCall))
        .map(|(name, form)| Call {
            audience: audience(document, name.start, form),
            name,
        })
        .collect();
    // A subagent's `skills` are loaded for it as if the model had called them.
    let preloaded = document
        .field("skills")
        .into_iter()
        .flat_map(|field| prose::words(&text[field.value.clone()]));
    calls.extend(preloaded.map(|name| Call {
        name: span_in(text, name),
        audience: Audience::Model,
    }));
    calls.sort_by_key(|call| (call.name.start, call.audience));
    calls.dedup_by_key(|call| call.name.start);
    calls
}

fn audience(document: &Document, offset: usize, form: Form) -> Audience {
    let (line, sentence) = (
        prose::line_before(&document.text, offset),
        prose::sentence_before(&document.text, offset),
    );
    let is_reply =
        line.trim_start().starts_with('>') || sentence.matches(['"', '“', '”']).count() % 2 == 1;
    let is_passed_on = || {
        mentions(
            document.lead_in(offset),
            "suggest recommend tell offer remind",
        )
    };
    match form {
        Form::ToolCall | Form::Words => return Audience::Model,
        Form::Sign if is_reply || is_passed_on() || document.is_under(offset, "next usage") => {
            return Audience::ProbablyUser;
        }
        Form::Sign => {}
    }
    let is_step = line
        .trim_start()
        .starts_with(|first: char| first.is_ascii_digit());
    let is_bare_advice = prose::words(sentence)
        .last()
        .is_some_and(|verb| is_among(verb, EITHER_AUDIENCE));
    if is_bare_advice && !is_step && !mentions(sentence, INSISTING) {
        Audience::ProbablyUser
    } else {
        Audience::Model
    }
}

/// The names in `Skill(name)`, "the `name` skill" and "skill `name`".
fn beside_the_word(body: &str, at: usize) -> impl Iterator<Item = (&str, Form)> {
    let after = prose::line_after(body, at + "skill".len());
    let in_call = after.strip_prefix('(').map(|arguments| {
        arguments
            .trim_start_matches("skill")
            .trim_start_matches([':', '=', ' ', '"', '\''])
    });
    let quoted = after
        .trim_start_matches(" tool")
        .trim_start_matches(" to")
        .trim_start_matches(" with")
        .trim_start_matches(" invoke")
        .trim_start_matches(':')
        .strip_prefix(' ')
        .and_then(|rest| rest.strip_prefix(['`', '"']));
    let before = prose::line_before(body, at)
        .strip_suffix(' ')
        .filter(|_| !after.starts_with(char::is_alphanumeric));
    let before = before
        .map(|before| before.trim_end_matches(['`', '*', '"', '\'']))
        .map(|before| &before[before.trim_end_matches(is_name_character).len()..]);
    [
        in_call.map(|rest| (leading_name(rest), Form::ToolCall)),
        quoted.map(|rest| (leading_name(rest), Form::Words)),
        before.map(|name| (name, Form::Words)),
    ]
    .into_iter()
    .flatten()
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_' | ':')
}

fn leading_name(text: &str) -> &str {
    text[..text.len() - text.trim_start_matches(is_name_character).len()]
        .trim_end_matches([':', '-'])
}

fn is_an_order(document: &Document, offset: usize, needs_verb: bool) -> bool {
    let before = prose::sentence_before(&document.text, offset);
    let mut earlier = prose::words(before)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .skip_while(|word| is_among(word, FILLER));
    let has_verb = earlier.next().is_some_and(|word| is_among(word, CALLING))
        && !earlier.take(2).any(|word| is_among(word, "user users you"));
    let is_plain = || {
        !mentions(before, NEGATIONS)
            && !mentions(before, FOR_THE_USER)
            && !document.is_under(offset, "example examples related")
    };
    // In quotes or in a block of data, `Skill(name)` is a permission.
    let fence = document.outline().fence_at(offset);
    let is_a_call =
        || !before.contains("\"Skill(") && fence.is_none_or(|fence| fence.language.is_empty());
    (if needs_verb {
        has_verb && fence.is_none()
    } else {
        is_a_call()
    }) && is_plain()
}
