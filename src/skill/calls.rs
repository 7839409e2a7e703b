//! Places where a text names a skill or a subagent, and whether it tells the model to start it.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::prose::{self, NEGATIONS, is_among, mentions};
use super::{Document, SKILL_FILE, namings};
use crate::text::{Span, span_in};

const CALLING: &str = "\
    invoke call use run load activate launch trigger execute apply delegate chain invoking \
    calling";
const FILLER: &str = "the a an to skill tool with via";
/// With these in the sentence it is the user who is to start the skill.
const FOR_THE_USER: &str = "\
    suggest recommend tell ask offer remind prompt they can could may type types manually \
    example e.g";

/// People run a command and use it. Only the model is told to invoke one.
const EITHER_AUDIENCE: &str = "run use execute";
const INSISTING: &str = "always must automatically immediately yourself";

// Each needle lacks its first letter, which may be a capital.
static INVOKE_WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("nvoke `"));
static SKILL_WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("kill"));

pub struct Call {
    /// Without its sign.
    pub name: Box<str>,
    pub span: Span,
    /// The `/` or `$` before the name.
    pub sign: Option<char>,
    pub audience: Audience,
    pub form: Form,
}

impl Call {
    fn new(text: &str, name: &str, form: Form, audience: Audience) -> Self {
        let span = span_in(text, name);
        let sign = text[..span.start]
            .chars()
            .next_back()
            .filter(|before| matches!(before, '/' | '$'));
        Self {
            name: name.into(),
            span,
            sign,
            audience,
            form,
        }
    }

    pub fn starts_a_skill(&self) -> bool {
        self.audience != Audience::Nobody && !self.form.names_a_subagent()
    }
}

/// Who is told to start it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    Model,
    /// "Run `/deploy`" is how one advises a person.
    ProbablyUser,
    /// It is only named.
    Nobody,
}

/// How the text marks a word as a name. The surest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// In a subagent's `skills`, which are loaded as if the model had called them.
    Preload,
    /// The `agent` of a skill that forks.
    Fork,
    /// `subagent_type: name`.
    SubagentType,
    /// `Skill(name)`.
    ToolCall,
    /// "The `name` skill", or "invoke `name`".
    Words,
    /// "The `name` agent".
    SubagentWords,
    /// `/name` or `$name`.
    Sign,
    /// `plugin:name`, or "use `some-name`".
    Unmarked,
}

impl Form {
    pub fn names_a_subagent(self) -> bool {
        matches!(self, Self::Fork | Self::SubagentType | Self::SubagentWords)
    }
}

/// In the order of the text.
pub(super) fn find(document: &Document) -> Vec<Call> {
    let (text, body) = (&document.text, document.body());
    let mut calls = in_frontmatter(document);
    let named = beside_the_word_skill(body)
        .chain(after_a_sign(body))
        .chain(after_invoke(body))
        .chain(namings::of_subagents(body))
        .chain(namings::unmarked(document));
    for (name, form) in named {
        if !name.starts_with(|first: char| first.is_alphanumeric() && !first.is_uppercase()) {
            continue;
        }
        let start = span_in(text, name).start;
        if !form.names_a_subagent()
            && is_an_order(document, start, form)
            && !is_read_by_path(text, name)
        {
            calls.push(Call::new(text, name, form, audience(document, start, form)));
        } else if namings::stands_out(&text[..start], name, form) {
            calls.push(Call::new(text, name, form, Audience::Nobody));
        }
    }
    calls.sort_by_key(|call| (call.span.start, call.audience, call.form));
    calls.dedup_by_key(|call| call.span.start);
    calls
}

fn in_frontmatter(document: &Document) -> Vec<Call> {
    let text = &document.text;
    let forks = document
        .intended("context")
        .is_some_and(|context| context == "fork");
    let keys = [("skills", Form::Preload)]
        .into_iter()
        .chain(forks.then_some(("agent", Form::Fork)));
    let mut calls = Vec::new();
    for (key, form) in keys {
        let written = document
            .field(key)
            .map_or("", |field| &text[field.value.clone()]);
        let items = written
            .lines()
            .flat_map(|line| line.split('#').take(1))
            .flat_map(|line| line.split(','));
        let names =
            items.map(|item| item.trim_matches(|sign| !is_name_character(sign) || sign == '-'));
        for name in names.filter(|name| !name.is_empty() && leading_name(name) == *name) {
            calls.push(Call::new(text, name, form, Audience::Model));
        }
    }
    calls
}

fn beside_the_word_skill(body: &str) -> impl Iterator<Item = (&str, Form)> {
    let ends = SKILL_WORD
        .find_iter(body.as_bytes())
        .filter(|at| body[..*at].ends_with(['s', 'S']));
    ends.flat_map(|at| names_around(body, at - 1))
}

fn after_a_sign(body: &str) -> impl Iterator<Item = (&str, Form)> {
    let signs = memchr::memchr2_iter(b'/', b'$', body.as_bytes())
        .filter(|at| body[..*at].ends_with([' ', '`']));
    signs.filter_map(|at| {
        let name = leading_name(&body[at + 1..]);
        namings::ends_there(&body[at + 1 + name.len()..]).then_some((name, Form::Sign))
    })
}

fn after_invoke(body: &str) -> impl Iterator<Item = (&str, Form)> {
    INVOKE_WORD.find_iter(body.as_bytes()).filter_map(|at| {
        let rest = &body[at + INVOKE_WORD.needle().len()..];
        let name = leading_name(rest);
        rest[name.len()..]
            .starts_with('`')
            .then_some((name, Form::Words))
    })
}

fn audience(document: &Document, offset: usize, form: Form) -> Audience {
    let line = prose::line_before(&document.text, offset).trim_start();
    if form != Form::ToolCall && is_in_a_message(line) {
        return Audience::ProbablyUser;
    }
    if form != Form::Sign {
        return Audience::Model;
    }
    let sentence = prose::sentence_before(&document.text, offset);
    let is_quoted = line.starts_with('>') || sentence.matches(['"', '“', '”']).count() % 2 == 1;
    let is_passed_on = mentions(
        document.lead_in(offset),
        "suggest recommend tell offer remind",
    );
    if is_quoted || is_passed_on || document.is_under(offset, "next usage") {
        return Audience::ProbablyUser;
    }
    let is_step = line.starts_with(|first: char| first.is_ascii_digit());
    let suits_either = prose::words(sentence)
        .last()
        .is_some_and(|verb| is_among(verb, EITHER_AUDIENCE));
    if suits_either && !is_step && !mentions(sentence, INSISTING) {
        return Audience::ProbablyUser;
    }
    Audience::Model
}

/// Whether the line ends within a quotation that the model is to pass on.
fn is_in_a_message(line: &str) -> bool {
    let is_in_quotes = line.matches(['"', '“', '”']).count() % 2 == 1;
    let before_quote = line
        .rsplit_once(['"', '“'])
        .map_or("", |(before, _)| before);
    is_in_quotes && mentions(before_quote, "tell say report print output reply warn")
}

/// The names in `Skill(name)`, "skill `name`" and "the `name` skill". `at` is where the word
/// "skill" starts.
fn names_around(body: &str, at: usize) -> impl Iterator<Item = (&str, Form)> {
    let after = prose::line_after(body, at + "skill".len());
    let is_whole_word = !after.starts_with(char::is_alphanumeric);
    let before = name_at_end(prose::line_before(body, at)).filter(|_| is_whole_word);
    [
        name_in_arguments(after).map(|name| (name, Form::ToolCall)),
        name_in_quotes(after).map(|name| (name, Form::Words)),
        before.map(|name| (name, Form::Words)),
    ]
    .into_iter()
    .flatten()
}

fn name_in_arguments(after: &str) -> Option<&str> {
    let arguments = after
        .strip_prefix('(')
        .filter(|rest| !rest.starts_with("s)"))?
        .trim_start_matches("skill");
    Some(leading_name(
        arguments.trim_start_matches([':', '=', ' ', '"', '\'']),
    ))
}

fn name_in_quotes(mut after: &str) -> Option<&str> {
    for filler in [" tool", " to", " with", " invoke", ":"] {
        after = after.trim_start_matches(filler);
    }
    Some(leading_name(
        after.strip_prefix(' ')?.strip_prefix(['`', '"'])?,
    ))
}

pub(super) fn name_at_end(before: &str) -> Option<&str> {
    let before = before
        .strip_suffix(' ')?
        .trim_end_matches(['`', '*', '"', '\'']);
    let is_a_pattern = before.ends_with([':', '-']);
    (!is_a_pattern).then(|| &before[before.trim_end_matches(is_name_character).len()..])
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_' | ':')
}

pub fn leading_name(text: &str) -> &str {
    text[..text.len() - text.trim_start_matches(is_name_character).len()]
        .trim_end_matches([':', '-'])
}

fn is_an_order(document: &Document, offset: usize, form: Form) -> bool {
    let before = prose::sentence_before(&document.text, offset);
    let fence = document.outline().fence_at(offset);
    let has_the_form = match form {
        // In quotes or in a block of data, `Skill(name)` is a permission.
        Form::ToolCall => {
            !before.contains("\"Skill(") && fence.is_none_or(|fence| fence.language.is_empty())
        }
        Form::Words | Form::Sign => fence.is_none() && ends_in_calling_verb(before),
        _ => false,
    };
    has_the_form
        && !mentions(before, NEGATIONS)
        && !mentions(before, FOR_THE_USER)
        && !document.is_under(offset, "example examples related")
}

/// "Load the `name` skill by reading `name/SKILL.md`" needs no listing.
fn is_read_by_path(text: &str, name: &str) -> bool {
    let start = span_in(text, name).start;
    let path = format!("{name}/{SKILL_FILE}");
    [
        prose::line_before(text, start),
        prose::line_after(text, start),
    ]
    .iter()
    .any(|near| near.contains(&path))
}

/// The verb must not be the user's, as it is in "you can invoke".
fn ends_in_calling_verb(before: &str) -> bool {
    let words: Vec<_> = prose::words(before).collect();
    let mut backwards = words
        .into_iter()
        .rev()
        .skip_while(|word| is_among(word, FILLER));
    backwards.next().is_some_and(|verb| is_among(verb, CALLING))
        && !backwards
            .take(2)
            .any(|word| is_among(word, "user users you"))
}
