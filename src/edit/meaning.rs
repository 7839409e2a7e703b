//! Whether an edit keeps what a file means: its fields, its comments and its body.

use rustc_hash::{FxHashMap, FxHashSet};

use super::meant::{self, Content, FLAG_KEYS, PROSE_KEYS, TEXT_KEYS};
use super::mend::with_plain_punctuation;
use crate::skill::{Document, Field, MARK};
use crate::syntax::yaml::{Data, Style, Value};
use crate::text::{self, Span, collapse_spaces};

/// What is not as it was, in words. Only the fields in `sets` may take a new meaning.
pub fn difference(before: &Document, after: &Document, sets: &[String]) -> Option<String> {
    let plain = with_plain_punctuation(before);
    let before = plain.as_ref().unwrap_or(before);
    if !has_same_body(before, after) {
        return Some("the body would change".to_owned());
    }
    let (old, new) = (Fields::of(before), Fields::of(after));
    let mut keys = old
        .in_order()
        .chain(new.in_order())
        .filter(|key| !sets.iter().any(|set| set == key));
    if let Some(key) = keys.find(|key| !keeps_meaning(key, &old, &new)) {
        return Some(format!(
            "`{}` may have been meant otherwise",
            text::excerpt(key, 40)
        ));
    }
    let kept: FxHashSet<_> = new.comments().collect();
    let is_lost = |comment: &str| !kept.contains(comment);
    old.comments()
        .any(is_lost)
        .then(|| "what may be a comment would not stay one".to_owned())
}

fn has_same_body(before: &Document, after: &Document) -> bool {
    let above = |document: &'_ Document| {
        text::js_trim(&document.text[..document.frontmatter().opening.start]).to_owned()
    };
    let prose = |document: &Document| -> Vec<String> {
        let text = format!("{}\n{}", above(document), document.body());
        text.lines()
            .map(without_suppression)
            .filter(|line| !line.trim().is_empty())
            .collect()
    };
    (above(before) == above(after) && before.body() == after.body())
        || prose(before) == prose(after)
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

/// A frontmatter's fields, each with its value if that can be read.
struct Fields<'d> {
    document: &'d Document,
    by_key: FxHashMap<&'d str, (&'d Field, Option<Value>)>,
}

impl<'d> Fields<'d> {
    fn of(document: &'d Document) -> Self {
        let frontmatter = document.frontmatter();
        let entries = frontmatter
            .yaml
            .as_ref()
            .map_or(&[][..], |yaml| yaml.root.entries());
        let parsed: FxHashMap<_, _> = entries
            .iter()
            .map(|(key, value)| (key.span.start, value))
            .collect();
        let with_value = |field: &'d Field| {
            let value = parsed.get(&field.key.start).map(|value| (*value).clone());
            (
                field.name(&document.text),
                (field, value.or_else(|| field.parse(&document.text))),
            )
        };
        Self {
            document,
            by_key: frontmatter.fields.iter().map(with_value).collect(),
        }
    }

    fn in_order(&self) -> impl Iterator<Item = &'d str> {
        self.document
            .frontmatter()
            .fields
            .iter()
            .map(|field| field.name(&self.document.text))
    }

    fn written(&self, field: &Field) -> &'d str {
        &self.document.text[field.value.clone()]
    }

    /// Each comment but suppressions. In a value that does not parse, all that may be one counts.
    fn comments(&self) -> impl Iterator<Item = &'d str> {
        let text = &*self.document.text;
        let mut scalars: Vec<Span> = Vec::new();
        for value in self.by_key.values().filter_map(|(_, value)| value.as_ref()) {
            scalars.extend(leaves(value).iter().map(|leaf| leaf.span.clone()));
        }
        scalars.sort_by_key(|span| span.start);
        let is_in_scalar = move |at: usize| {
            scalars[..scalars.partition_point(|span| span.start <= at)]
                .last()
                .is_some_and(|span| at < span.end)
        };
        let block = &text[self.document.frontmatter().span.clone().unwrap_or_default()];
        text::lines_with_ends(block).filter_map(move |line| {
            let start = text::span_in(text, line).start;
            let mut hashes = line.match_indices('#').map(|(at, _)| at);
            let at =
                hashes.find(|at| self.may_start_comment(line, *at) && !is_in_scalar(start + at))?;
            let comment = line[at..]
                .split(MARK)
                .next()?
                .trim_end()
                .trim_end_matches('#')
                .trim_end();
            (!comment.is_empty()).then_some(comment)
        })
    }

    fn may_start_comment(&self, line: &str, at: usize) -> bool {
        let offset = text::span_in(&self.document.text, line).start + at;
        let is_in_sentence = || {
            let mut fields = TEXT_KEYS.iter().filter_map(|key| self.by_key.get(key));
            fields.any(|(field, _)| field.value.contains(&offset))
                && !line[at + 1..].starts_with(' ')
        };
        at == 0 || (line[..at].ends_with([' ', '\t']) && !is_in_sentence())
    }
}

fn keeps_meaning(key: &str, old: &Fields, new: &Fields) -> bool {
    let Some((old_field, old_value)) = old.by_key.get(key) else {
        return false;
    };
    let Some((new_field, new_value)) = new.by_key.get(key) else {
        return old_value.as_ref().is_some_and(Value::is_null);
    };
    let (written, rewritten) = (old.written(old_field), new.written(new_field));
    match (old_value, new_value) {
        (Some(before), Some(after)) if is_same(before, after) => true,
        (Some(before), Some(after)) if FLAG_KEYS.contains(&key) => {
            before.as_loose_bool().is_some() && before.as_loose_bool() == after.as_loose_bool()
        }
        // `argument-hint: [file]` is how hosts themselves write a hint, though YAML takes it for a list.
        (Some(before), Some(after)) => {
            let is_text = !before.is_collection()
                || (key == "argument-hint" && before.style == Style::Enclosed);
            TEXT_KEYS.contains(&key) && is_text && is_plainly(after, written, key)
        }
        (None, _) if written == rewritten => true,
        (None, Some(after)) if after.style == Style::Block && after.is_collection() => {
            keeps_nested_lines(
                &old.document.text,
                old_field,
                &new.document.text,
                new_field,
                after,
            )
        }
        (None, Some(after)) => is_plainly(after, written, key),
        (_, None) => false,
    }
}

fn is_same(a: &Value, b: &Value) -> bool {
    match (&a.data, &b.data) {
        (Data::List(a), Data::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Data::Map(a), Data::Map(b)) => {
            a.len() == b.len()
                && a.iter()
                    .zip(b)
                    .all(|(a, b)| is_same(&a.0, &b.0) && is_same(&a.1, &b.1))
        }
        _ => a.type_name() == b.type_name() && a.to_js_string() == b.to_js_string(),
    }
}

/// Whether `value` is the only thing that `written` can have meant.
fn is_plainly(value: &Value, written: &str, key: &str) -> bool {
    // A suppression after the text is no part of it.
    let written = written.split_once(MARK).map_or(written, |(text, _)| {
        text.trim_end().trim_end_matches('#').trim_end()
    });
    let meant = meant::by(written, key);
    let is_equal = match (&meant.value, &value.data) {
        (Content::Text(meant), Data::Text(text)) if PROSE_KEYS.contains(&key) => {
            collapse_spaces(meant) == collapse_spaces(text)
        }
        (Content::Text(meant), Data::Text(text)) => meant == text,
        (Content::List(meant), Data::List(items)) => meant
            .iter()
            .map(|item| Some(item.as_str()))
            .eq(items.iter().map(Value::as_str)),
        _ => false,
    };
    meant.is_plain && is_equal
}

/// Each line is as it was but for its indentation, or has one whole value put in quotes.
fn keeps_nested_lines(
    old_text: &str,
    old: &Field,
    new_text: &str,
    new: &Field,
    value: &Value,
) -> bool {
    let old_lines: Vec<_> = old_text[text::line_start(old_text, old.value.start)..old.value.end]
        .lines()
        .collect();
    let new_lines: Vec<_> = new_text[text::line_start(new_text, new.value.start)..new.value.end]
        .lines()
        .collect();
    // Among tabs and spaces, nobody knows how deep a line was meant to be.
    let is_mixed = ['\t', ' ']
        .iter()
        .all(|blank| old_lines.iter().any(|line| line.starts_with(*blank)));
    let mut enclosed = FxHashMap::default();
    collect_enclosed(value, &mut enclosed);
    let keeps_line = |(old_line, new_line): (&&str, &&str)| {
        let (old_line, new_line) = (old_line.trim(), new_line.trim());
        let start = text::span_in(new_text, new_line).start;
        let Some((column, quoted)) = (0..new_line.len())
            .rev()
            .find_map(|at| Some((at, enclosed.get(&(start + at))?)))
        else {
            return old_line == new_line;
        };
        let written = old_line.strip_prefix(&new_line[..column]);
        old_line == new_line || written.is_some_and(|written| is_plainly(quoted, written, ""))
    };
    !is_mixed
        && old_lines.len() == new_lines.len()
        && old_lines.iter().zip(&new_lines).all(keeps_line)
}

/// The outermost values in quotes or brackets, by where they start.
fn collect_enclosed<'v>(value: &'v Value, found: &mut FxHashMap<usize, &'v Value>) {
    match &value.data {
        _ if value.style == Style::Enclosed => _ = found.insert(value.span.start, value),
        Data::List(items) => items.iter().for_each(|item| collect_enclosed(item, found)),
        Data::Map(entries) => entries
            .iter()
            .for_each(|(_, value)| collect_enclosed(value, found)),
        _ => {}
    }
}

fn leaves(value: &Value) -> Vec<&Value> {
    match &value.data {
        Data::List(items) => items.iter().flat_map(leaves).collect(),
        Data::Map(entries) => entries
            .iter()
            .flat_map(|(key, value)| [key, value])
            .flat_map(leaves)
            .collect(),
        Data::Null => Vec::new(),
        _ => vec![value],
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
