//! Names of subagents, and names of skills that no word around them marks as such.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::calls::{Form, leading_name, name_at_end};
use super::{Document, prose};

const QUOTES: [char; 3] = ['`', '"', '\''];

// Each needle lacks its first letter, which may be a capital.
static AGENT_WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("gent"));
static USE_WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("se `"));

/// The names in `subagent_type: name` and "the `name` agent".
pub(super) fn of_subagents(body: &str) -> impl Iterator<Item = (&str, Form)> {
    AGENT_WORD.find_iter(body.as_bytes()).filter_map(|at| {
        let before = prose::line_before(body, at).strip_suffix(['a', 'A'])?;
        let without_sub = before.strip_suffix("sub");
        let after = prose::line_after(body, at + AGENT_WORD.needle().len());
        if let Some(rest) = without_sub.and(after.strip_prefix("_type")) {
            return Some((value_after_key(rest)?, Form::SubagentType));
        }
        let before = without_sub.unwrap_or(before);
        let is_marked = before.ends_with("` ") || before.ends_with("** ");
        let is_whole_word = leading_name(after).is_empty();
        Some((
            name_at_end(before).filter(|_| is_marked && is_whole_word)?,
            Form::SubagentWords,
        ))
    })
}

fn value_after_key(rest: &str) -> Option<&str> {
    let is_padding = |sign| matches!(sign, ' ' | '*') || QUOTES.contains(&sign);
    let value = rest
        .trim_start_matches(is_padding)
        .strip_prefix([':', '='])?
        .trim_start_matches(is_padding);
    let name = leading_name(value);
    ends_there(&value[name.len()..]).then_some(name)
}

/// Whether `after` does not make the name before it part of a path, an address or a pattern.
pub(super) fn ends_there(after: &str) -> bool {
    let goes_on = after.starts_with(['.', '?']) && after[1..].starts_with(char::is_alphanumeric);
    let is_pattern = after
        .trim_start_matches([':', '-'])
        .starts_with(['<', '{', '[', '$'])
        || after.starts_with("-*")
        || after.starts_with(":*");
    !goes_on && !is_pattern && !after.starts_with(['/', '\\', '…'])
}

/// The names in `plugin:name` and "use `name`". In code they must stand in quotes, since a command
/// has such words too.
pub(super) fn unmarked(document: &Document) -> impl Iterator<Item = (&str, Form)> {
    let body = document.body();
    let colons = memchr::memchr_iter(b':', body.as_bytes()).filter(|at| {
        body.as_bytes()
            .get(at + 1)
            .is_some_and(u8::is_ascii_lowercase)
    });
    let prefixed = colons.map(|at| {
        let before = prose::line_before(body, at);
        at - (before.len() - before.trim_end_matches(is_in_plain_name).len())
    });
    let used = USE_WORD
        .find_iter(body.as_bytes())
        .filter(|at| body[..*at].ends_with(['u', 'U']))
        .map(|at| at + USE_WORD.needle().len());
    prefixed.chain(used).filter_map(|start| {
        let rest = prose::line_after(body, start);
        let name = leading_name(rest);
        let is_quoted = body[..start].ends_with(QUOTES) && rest[name.len()..].starts_with(QUOTES);
        let before = prose::line_before(body, start);
        let is_in_prose = || {
            let is_in_code = before.matches('`').count() % 2 == 1
                || document
                    .outline()
                    .fence_at(document.frontmatter().body_start + start)
                    .is_some();
            before.ends_with([' ', '*']) && !is_in_code && ends_there(&rest[name.len()..])
        };
        (is_quoted || is_in_prose()).then_some((name, Form::Unmarked))
    })
}

fn is_in_plain_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '-'
}

/// Whether a word that nobody is told to start is a name all the same. `before` is the text up to
/// it.
pub(super) fn stands_out(before: &str, name: &str, form: Form) -> bool {
    let is_compound = name.contains(['-', ':']);
    match form {
        Form::Sign => {
            // The backtick must open a code span.
            let outside = before.strip_suffix("`/");
            let opens = outside.is_some_and(|outside| {
                !outside.ends_with(|last: char| last.is_ascii_alphanumeric() || ">)".contains(last))
            });
            opens || (before.ends_with(" /") && is_compound)
        }
        Form::Words | Form::SubagentWords | Form::Unmarked => is_compound,
        Form::Preload | Form::Fork | Form::SubagentType | Form::ToolCall => true,
    }
}
