//! The paths that a body names. Whether a file is there is for the rules to find out.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::markdown::decoded;
use super::{Document, prose};
use crate::paths;
use crate::text::{Span, span_in};

const SCRIPT_ENDINGS: &[&str] = &[
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl",
];
const LONGEST_EXTENSION: usize = 5;

pub struct Reference {
    pub form: Form,
    /// Without quotes, and without a link's anchor.
    pub span: Span,
    /// Without `./`, and without the variable.
    pub path: Box<str>,
    /// What stands for the folder that the path starts in, as it is written: `${SKILL_DIR}`, `~`.
    pub variable: Option<Box<str>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// What looks like a link's destination. Only a Markdown parser can tell for sure.
    Link,
    /// A file's path in a code span or in a shell block, or one in prose that is plainly a path.
    Code,
    /// The same with no ending, so probably a folder's. It starts with a variable, or leads through
    /// `skills`.
    Folder,
    /// A script that the body starts by its path, with no interpreter before it.
    Program,
}

pub fn find(document: &Document) -> Vec<Reference> {
    let (text, outline) = (&document.text, document.outline());
    let mut found: Vec<_> = outline
        .link_ends
        .iter()
        .filter_map(|end| link_after(text, *end))
        .collect();
    for snippet in &outline.snippets {
        let code = &text[snippet.clone()];
        if memchr::memchr(b'/', code.as_bytes()).is_none() {
            continue;
        }
        if !code.starts_with('#') {
            let words = code.split_ascii_whitespace();
            found.extend(words.filter_map(|word| named_path(text, word)));
        }

        if may_start_with_path(code) && is_run(document, snippet) {
            found.extend(
                code.split("&&")
                    .filter_map(|command| program_of(text, command)),
            );
        }
    }
    found.extend(after_variables_in_prose(document));
    found.extend(pages_in_prose(document));
    found.sort_by_key(|reference| (reference.span.start, reference.form == Form::Program));
    found.dedup_by_key(|reference| (reference.span.start, reference.form == Form::Program));
    found
}

/// A variable in braces marks a path as well as backticks do.
fn after_variables_in_prose(document: &Document) -> impl Iterator<Item = Reference> {
    let (text, outline) = (&*document.text, document.outline());
    let ends = memchr::memchr_iter(b'}', document.body().as_bytes());
    ends.filter_map(move |end| {
        let end = outline.span.start + end + 1;
        if !text[end..].starts_with('/') || outline.fence_at(end).is_some() {
            return None;
        }
        let (before, _) = prose::line_before(text, end).rsplit_once('{')?;
        let start = span_in(text, before.strip_suffix('$').unwrap_or(before)).end;
        let is_whole = !text[..start].ends_with(['/', '-', '_']);
        named_path(text, word_in_prose(text, start, end)).filter(|_| is_whole)
    })
}

/// Authors often leave the backticks off a path under `references`.
fn pages_in_prose(document: &Document) -> impl Iterator<Item = Reference> {
    static FOLDER: LazyLock<Finder> = LazyLock::new(|| Finder::new("references/"));
    let (text, outline) = (&*document.text, document.outline());
    let starts = FOLDER
        .find_iter(document.body().as_bytes())
        .map(|at| outline.span.start + at);
    // After a name in backticks, it is that other skill's.
    starts
        .filter(|start| {
            outline.fence_at(*start).is_none()
                && text[..*start].trim_end_matches('@').ends_with(' ')
                && !text[..*start].ends_with("` ")
        })
        .filter_map(|start| named_path(text, word_in_prose(text, start, start)))
}

/// The word at `start`, which goes on at least to `from`, without the sentence's punctuation.
fn word_in_prose(text: &str, start: usize, from: usize) -> &str {
    let after = prose::line_after(text, from);
    let rest = after
        .split([' ', '`', ')', ']', '"', ',', '#'])
        .next()
        .unwrap_or_default();
    &text[start..from + rest.trim_end_matches(['.', ':', ';', '*']).len()]
}

/// The file that a link's destination names.
fn file_of_link(destination: &str) -> String {
    let path = destination.split(['#', '?']).next().unwrap_or_default();
    decoded(path).trim_start_matches("./").replace("\\_", "_")
}

pub fn has_extension(path: &str) -> bool {
    let Some((stem, extension)) = paths::name(path).rsplit_once('.') else {
        return false;
    };
    !stem.is_empty()
        && (1..=LONGEST_EXTENSION).contains(&extension.len())
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// `mark` is the offset of the `(` or `:` that follows a link's text.
fn link_after(text: &str, mark: usize) -> Option<Reference> {
    let rest = prose::line_after(text, mark + 1).trim_start();
    let destination = match rest.strip_prefix('<') {
        Some(bracketed) => bracketed.split('>').next()?,
        None => rest.split([')', ' ']).next()?,
    };
    let path = file_of_link(destination);
    let is_address = path.contains(':');
    if path.is_empty() || is_address {
        return None;
    }
    let (variable, path) = split_variable(&path);
    Some(Reference {
        form: Form::Link,
        span: span_in(text, destination.split(['#', '?']).next()?),
        path: path.into(),
        variable: variable.map(Box::from),
    })
}

fn split_variable(path: &str) -> (Option<&str>, &str) {
    match path.split_once('/') {
        Some((first, rest)) if first.starts_with(['$', '{']) || first == "~" => (Some(first), rest),
        _ => (None, path),
    }
}

fn named_path(text: &str, word: &str) -> Option<Reference> {
    let reference = literal_path(text, word, Form::Code)?;
    if has_extension(&reference.path) {
        return Some(reference);
    }
    let is_of_interest = reference.variable.is_some() || reference.path.contains("skills/");
    is_of_interest.then_some(Reference {
        form: Form::Folder,
        ..reference
    })
}

/// `word` as a path that has a folder in it, and no placeholder but at its start.
fn literal_path(text: &str, word: &str, form: Form) -> Option<Reference> {
    if !word.contains('/') {
        return None;
    }
    let word = word.trim_matches(['"', '\'']);
    let (variable, path) = split_variable(word);

    let path = path.trim_start_matches("./");
    let is_literal = path
        .chars()
        .all(|character| character.is_alphanumeric() || "/._-".contains(character));
    if !is_literal || path.is_empty() || path.starts_with('/') || path.contains("...") {
        return None;
    }
    Some(Reference {
        form,
        span: span_in(text, word),
        path: path.into(),
        variable: variable.map(Box::from),
    })
}

fn program_of(text: &str, command: &str) -> Option<Reference> {
    let program = command.split_ascii_whitespace().find(|word| *word != "$")?;
    let reference = literal_path(text, program, Form::Program)?;
    let extension = paths::name(&reference.path)
        .rsplit_once('.')
        .map(|(_, extension)| extension);
    let is_script = extension.is_none_or(|extension| SCRIPT_ENDINGS.contains(&extension));
    is_script.then_some(reference)
}

fn may_start_with_path(code: &str) -> bool {
    let mut words = code.split_ascii_whitespace();
    words.next().is_some_and(|first| first.contains('/'))
        || words.any(|word| word.starts_with(['.', '$', '"', '{']) && word.contains('/'))
}

/// Whether the code is there to be run, and not only named.
fn is_run(document: &Document, snippet: &Span) -> bool {
    let (text, start) = (&document.text, snippet.start);
    let code = &text[snippet.clone()];
    let looks_like_command = code.starts_with(['.', '$']);
    if let Some(fence) = document.outline().fence_at(start) {
        let continues_a_line = text[..start].trim_end().ends_with('\\');
        return !continues_a_line && (looks_like_command || !fence.language.is_empty());
    }
    let before = prose::line_before(text, start);
    if before.trim_start().starts_with('|') {
        return false;
    }
    let has_arguments = code.trim().contains(' ');
    if before.ends_with("!`") || (has_arguments && looks_like_command) {
        return true;
    }
    // Any other path in a code span is a mention, unless the sentence says to run it.
    let is_told_to_run = prose::words(before)
        .last()
        .is_some_and(|verb| prose::is_among(verb, "run execute"));
    is_told_to_run && (has_arguments || looks_like_command || code.ends_with(".sh"))
}
