//! Whether an edit keeps what a file means: its fields, its comments and its body.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::{Fields, ReadField};
use super::meant::{self, Content, FLAG_KEYS, PROSE_KEYS, TEXT_KEYS};
use super::mend::with_plain_punctuation;
use crate::skill::{Document, MARK, before_suppression};
use crate::syntax::yaml::{Data, Style, Value};
use crate::text::{self, collapse_spaces};

const LONGEST_KEY_SHOWN: usize = 40;

/// What is not as it was, in words. Only the fields in `sets` may take a new meaning.
pub fn difference(before: &Document, after: &Document, sets: &[String]) -> Option<String> {
    let plain = with_plain_punctuation(before);
    let before = plain.as_ref().unwrap_or(before);
    if !has_same_body(before, after) {
        return Some("the body would change".to_owned());
    }
    let (old, new) = (Fields::of(before), Fields::of(after));
    for key in old.keys().chain(new.keys()) {
        let may_change = sets.iter().any(|set| set == key);
        if !may_change && !keeps_meaning(key, old.get(key), new.get(key)) {
            let key = text::excerpt(key, LONGEST_KEY_SHOWN);
            return Some(format!("`{key}` may have been meant otherwise"));
        }
    }
    let kept: FxHashSet<_> = new.comments().into_iter().collect();
    if old.comments().iter().any(|comment| !kept.contains(comment)) {
        return Some("what may be a comment would not stay one".to_owned());
    }
    None
}

fn has_same_body(before: &Document, after: &Document) -> bool {
    let is_untouched =
        above_frontmatter(before) == above_frontmatter(after) && before.body() == after.body();
    is_untouched || lines_of_prose(before) == lines_of_prose(after)
}

fn above_frontmatter(document: &Document) -> &str {
    text::js_trim(&document.text[..document.frontmatter().opening.start])
}

/// All but the frontmatter, blank lines and suppressions.
fn lines_of_prose(document: &Document) -> Vec<String> {
    let lines = above_frontmatter(document)
        .lines()
        .chain(document.body().lines());
    lines
        .map(without_suppression)
        .filter(|line| !line.trim().is_empty())
        .collect()
}

fn without_suppression(line: &str) -> String {
    let (mut kept, mut rest) = (String::new(), line);
    while let Some((before, opened)) = rest.split_once("<!--")
        && let Some((comment, after)) = opened.split_once("-->")
    {
        kept += before.trim_end();
        if !comment.trim_start().starts_with(MARK) {
            kept += comment;
        }
        rest = after;
    }
    kept + rest.trim_end()
}

fn keeps_meaning(key: &str, old: Option<&ReadField>, new: Option<&ReadField>) -> bool {
    let Some(old) = old else {
        return false;
    };
    let Some(new) = new else {
        // An empty field may go.
        return old.value.as_ref().is_some_and(Value::is_null);
    };
    match (&old.value, &new.value) {
        (Some(before), Some(after)) => keeps_value(key, before, after, old.written()),
        (Some(_), None) => false,
        (None, _) if old.written() == new.written() => true,
        (None, None) => false,
        (None, Some(after)) if after.style == Style::Block && after.is_collection() => {
            keeps_nested_lines(old, new, after)
        }
        (None, Some(after)) => is_sole_meaning(after, old.written(), key),
    }
}

/// For a field that could be read before the edit too.
fn keeps_value(key: &str, before: &Value, after: &Value, written: &str) -> bool {
    if is_same(before, after) {
        return true;
    }
    if FLAG_KEYS.contains(&key) {
        let flag = before.as_loose_bool();
        return flag.is_some() && flag == after.as_loose_bool();
    }
    // `argument-hint: [file]` is how hosts themselves write a hint, though YAML takes it for a
    // list.
    let is_hint = key == "argument-hint" && before.style == Style::Enclosed;
    let was_text = is_hint || !before.is_collection();
    TEXT_KEYS.contains(&key) && was_text && is_sole_meaning(after, written, key)
}

fn is_same(a: &Value, b: &Value) -> bool {
    if a.type_name() != b.type_name() {
        return false;
    }
    if !a.is_collection() {
        return a.to_js_string() == b.to_js_string();
    }
    a.children().count() == b.children().count()
        && a.children().zip(b.children()).all(|(a, b)| is_same(a, b))
}

/// Whether `value` is the only thing that `written` can have meant.
fn is_sole_meaning(value: &Value, written: &str, key: &str) -> bool {
    let meant = meant::by(before_suppression(written), key);
    let is_equal = match (&meant.value, &value.data) {
        (Content::Text(meant), Data::Text(text)) if PROSE_KEYS.contains(&key) => {
            collapse_spaces(meant) == collapse_spaces(text)
        }
        (Content::Text(meant), Data::Text(text)) => meant == text,
        (Content::List(meant), Data::List(items)) => {
            let meant = meant.iter().map(|item| Some(item.as_str()));
            meant.eq(items.iter().map(Value::as_str))
        }
        _ => false,
    };
    meant.is_certain && is_equal
}

/// Values in quotes or brackets, by where they start in their file.
type Enclosed<'v> = FxHashMap<usize, &'v Value>;

/// Each line is as it was but for its indentation, or has one whole value put in quotes.
fn keeps_nested_lines(old: &ReadField, new: &ReadField, new_value: &Value) -> bool {
    let (old_lines, new_lines) = (old.whole_lines(), new.whole_lines());
    // Among tabs and spaces, nobody knows how deep a line was meant to be.
    let is_indented_by = |blank: char| old_lines.iter().any(|line| line.starts_with(blank));
    if (is_indented_by('\t') && is_indented_by(' ')) || old_lines.len() != new_lines.len() {
        return false;
    }
    let mut enclosed = Enclosed::default();
    collect_outermost(new_value, &mut enclosed);
    old_lines.iter().zip(new_lines).all(|(old_line, new_line)| {
        let new_line = new_line.trim();
        let start = text::span_in(new.file_text, new_line).start;
        keeps_line(old_line.trim(), new_line, start, &enclosed)
    })
}

/// `start` is the new line's place in its file.
fn keeps_line(old: &str, new: &str, start: usize, enclosed: &Enclosed) -> bool {
    if old == new {
        return true;
    }
    let Some(column) = (0..new.len()).rfind(|at| enclosed.contains_key(&(start + at))) else {
        return false;
    };
    let Some(written) = old.strip_prefix(&new[..column]) else {
        return false;
    };
    is_sole_meaning(enclosed[&(start + column)], written, "")
}

fn collect_outermost<'v>(value: &'v Value, found: &mut Enclosed<'v>) {
    if value.style == Style::Enclosed {
        found.insert(value.span.start, value);
        return;
    }
    if let Data::List(items) = &value.data {
        for item in items {
            collect_outermost(item, found);
        }
    }
    for (_, inner) in value.entries() {
        collect_outermost(inner, found);
    }
}

#[cfg(test)]
mod tests {
    use super::{Document, difference};

    fn keeps(before: &str, after: &str) -> bool {
        let document =
            |text: &str| Document::from_text(format!("---\n{}", text.replace('¶', "\n---\n")));
        difference(&document(before), &document(after), &[]).is_none()
    }

    #[test]
    fn quoting_what_is_plain_keeps_the_meaning() {
        for (before, after) in [
            ("description: Use: now¶", "description: \"Use: now\"¶"),
            (
                "description: \"Say \"hi\"\\n\"¶",
                "description: \"Say \\\"hi\\\"\\n\"¶",
            ),
            ("paths: [*.ts, a] # why¶", "paths: [\"*.ts\", \"a\"] # why¶"),
            (
                "metadata:\n  owner: @team # who¶",
                "metadata:\n  owner: \"@team\" # who¶",
            ),
            ("a: 1¶Text. <!-- skillfit: ignore[x] -->\n", "a: 1¶Text.\n"),
        ] {
            assert!(keeps(before, after), "{before}");
        }
    }

    #[test]
    fn each_kind_of_loss_is_seen() {
        for (before, after) in [
            ("a: 1\nb: 2¶", "a: 1\nb: \"2\"¶"),
            ("a: 1\nb: 2¶", "a: 1¶"),
            ("a: 1¶", "a: 1\nb: 2¶"),
            ("tags: [a, b¶", "tags: \"[a, b\"¶"),
            ("description:\n  - a\n  - b¶", "description: \"- a - b\"¶"),
            (
                "description: \"Say \"hi\"\\n\"¶",
                "description: 'Say \"hi\"\\n'¶",
            ),
            ("description: 'It''s Bo's'¶", "description: \"It''s Bo's\"¶"),
            (
                "description: Use: now # why¶",
                "description: \"Use: now # why\"¶",
            ),
            ("allowed-tools: # none\na: 1¶", "a: 1¶"),
            (
                "m:\n  a: @b\n  c: |\n    d: e: f¶",
                "m:\n  a: \"@b\"\n  c: |\n    d: \"e: f\"¶",
            ),
            ("m:\n  a: [@b, {c¶", "m:\n  a: \"[@b, {c\"¶"),
            ("a: 1¶<!-- skillfit: ignore[x]\nText.\n-->\n", "a: 1¶"),
        ] {
            assert!(!keeps(before, after), "{before}");
        }
    }
}
