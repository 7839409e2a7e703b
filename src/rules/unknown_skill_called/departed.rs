//! Texts that still name what a change has deleted or renamed.

use std::collections::BTreeMap;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use crate::change::Change;
use crate::files::Node;
use crate::project::Departed;
use crate::rules::shared::{Context, Finding, Fix, Safety, Severity};
use crate::skill::illustration::is_name_in_doubt;
use crate::skill::{Document, leading_name, prose};
use crate::text::{self, Span};

/// What follows one of these is a name.
const SIGNS: [&str; 5] = ["/", "@agent-", "@", "Task(", "Agent("];

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    if cx.departed().is_empty() {
        return Vec::new();
    }
    let names = text::finder(cx.departed().iter().map(|one| &one.name));
    let files: Vec<_> = cx.calling_files().map(|(file, _)| file).collect();
    files
        .into_par_iter()
        .flat_map_iter(|file| check_file(cx, &names, file))
        .collect()
}

fn check_file(cx: &Context, names: &AhoCorasick, file: &Node) -> Vec<Finding> {
    let Some(document) = cx.tree.open(file) else {
        return Vec::new();
    };
    let calls = &cx.tree.summary(file).calls;
    let is_a_call = |span: &Span| {
        calls
            .binary_search_by_key(&span.start, |call| call.span.start)
            .is_ok()
    };
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for hit in names.find_iter(&document.text) {
        let span = hit.range();
        let is_whole =
            leading_name(prose::line_after(&document.text, span.start)).len() == span.len();
        if is_whole
            && (is_a_call(&span) || is_marked(&document, &span))
            && !is_name_in_doubt(&document, &span)
        {
            places
                .entry(hit.pattern().as_usize())
                .or_default()
                .push(span);
        }
    }
    places
        .into_iter()
        .map(|(number, spans)| finding(file, &cx.departed()[number], &spans))
        .collect()
}

/// Whether it stands as a name, and not as a word or a part of a path.
fn is_marked(document: &Document, span: &Span) -> bool {
    let text = &document.text;
    let (before, after) = (
        prose::line_before(text, span.start),
        prose::line_after(text, span.end),
    );
    if after.starts_with('/')
        || (after.starts_with('.') && after[1..].starts_with(char::is_alphanumeric))
    {
        return false;
    }
    let starts_a_word = |before: &str| {
        !before.ends_with(|last: char| last.is_alphanumeric() || "-_/.~}>".contains(last))
    };
    let mut without_sign = SIGNS.iter().filter_map(|sign| before.strip_suffix(sign));
    if let Some(outside) = without_sign.next() {
        return starts_a_word(outside);
    }
    let has_other_prefix = before
        .strip_suffix(':')
        .is_some_and(|prefix| !starts_a_word(prefix));
    if !starts_a_word(before) || has_other_prefix {
        return false;
    }
    let name = &text[span.clone()];
    let is_called_one = prose::words(after)
        .next()
        .is_some_and(|next| prose::is_among(next, "skill agent subagent"));
    let is_in_code = before.ends_with('`') && after.starts_with('`');
    name.contains(':')
        || (is_in_code && is_called_one)
        || (name.contains('-') && (is_in_code || is_called_one))
}

fn finding(file: &Node, departed: &Departed, places: &[Span]) -> Finding {
    let name = &departed.name;
    let at_first = |title| {
        Finding::new(&file.path, places[0].clone(), title)
            .key(name)
            .repeats(places.len())
            .graded(Severity::Error)
    };
    let Some(successor) = &departed.successor else {
        return at_first(format!(
            "The change removes `{name}`, but this still names it"
        ))
        .help(format!("name something else here, or bring `{name}` back"));
    };
    let changes = places
        .iter()
        .map(|place| Change::replace(&file.path, place.clone(), successor));
    let advice = format!("write `{successor}`");
    at_first(format!(
        "The change renames `{name}`, but this still has the old name"
    ))
    .fix(Some(Fix::new(
        Safety::Unsafe,
        "use the new name",
        changes.collect(),
    )))
    .help(advice)
}
