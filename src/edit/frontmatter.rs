//! Setting and removing frontmatter fields, touching no other byte.

use crate::skill::{Document, Field, GUARD_KEY};
use crate::syntax::yaml::{self, Style, Value};
use crate::text::{self, Span};

pub type Replacement = (Span, String);

/// `None` where the frontmatter has a shape in which the guard would not take.
pub fn set_guard(document: &Document) -> Option<Replacement> {
    let (frontmatter, newline) = (document.frontmatter(), text::newline_of(&document.text));
    let line = format!("{GUARD_KEY}: true{newline}");
    let (span, text) = match (
        &frontmatter.span,
        document.value(GUARD_KEY).zip(document.field(GUARD_KEY)),
    ) {
        (Some(_), Some((value, field))) if value.is_null() => (
            field.key.end..field.value.start,
            if field.value.is_empty() {
                ": true"
            } else {
                ": true "
            }
            .to_owned(),
        ),
        (Some(_), Some((_, field))) => (
            text::span_in(
                &document.text,
                document.text[field.value.clone()]
                    .split(" #")
                    .next()?
                    .trim_end(),
            ),
            "true".to_owned(),
        ),
        (Some(block), None) => (block.end..block.end, line),
        (None, _) if frontmatter.opening.is_empty() => (
            frontmatter.body_start..frontmatter.body_start,
            format!("---{newline}{line}---{newline}"),
        ),
        (None, _) => return None,
    };
    let head = [
        &document.text[..span.start],
        &text,
        &document.text[span.end..frontmatter.body_start],
    ]
    .concat();
    (Document::from_text(head).flag(GUARD_KEY) == Some(true)).then_some((span, text))
}

/// The field's lines, with the last line end.
pub fn whole_lines(document: &Document, field: &Field) -> Span {
    field.key.start..text::next_line(&document.text, field.value.end)
}

/// Gives a text field a new value, in the style that it has where that can hold it.
pub fn set_text(document: &Document, key: &str, new: &str) -> Option<Replacement> {
    let (field, value) = document.field(key).zip(document.value(key))?;
    let span = field.value.start..value_end(document, field, value);
    let (before, written) = (
        &document.text[field.key.start..span.start],
        &document.text[span.clone()],
    );
    let reads_back = |candidate: &String| {
        let parsed = yaml::parse(&format!("{before}{candidate}\n"), 0);
        parsed.is_ok_and(|yaml| {
            yaml.root
                .get(key)
                .and_then(Value::as_str)
                .is_some_and(|read| read.trim_end() == new)
        })
    };
    let in_its_style = match value.style {
        Style::Enclosed if written.starts_with('\'') => {
            Some(format!("'{}'", new.replace('\'', "''")))
        }
        Style::Enclosed if !new.contains("---") => Some(serde_json::Value::from(new).to_string()),
        Style::Enclosed => None,
        Style::Plain | Style::Block => Some(laid_out_like(document, &span, new)),
    };
    Some((
        span,
        in_its_style
            .filter(reads_back)
            .unwrap_or_else(|| yaml::quote(new)),
    ))
}

/// `new` with the header, the indentation and the line width of the text in `old`.
fn laid_out_like(document: &Document, old: &Span, new: &str) -> String {
    let lines: Vec<_> = document.text[old.clone()].lines().collect();
    let Some(second) = lines.iter().skip(1).find(|line| !line.trim().is_empty()) else {
        return new.to_owned();
    };
    let indent = &second[..second.len() - second.trim_start().len()];
    let header = Some(lines[0]).filter(|first| first.starts_with(['|', '>']));
    let is_literal = header.is_some_and(|header| header.starts_with('|'));
    let width = lines
        .iter()
        .map(|line| line.trim().chars().count())
        .max()
        .unwrap_or_default();
    let mut laid_out = Vec::from_iter(header.map(str::to_owned));
    for (at, paragraph) in new.split('\n').enumerate() {
        // Where lines are folded, it takes a blank one to break the text.
        laid_out.extend((!is_literal && at > 0).then(String::new));
        match is_literal {
            true => laid_out.push(paragraph.to_owned()),
            false => laid_out.extend(wrapped(paragraph, width)),
        }
    }
    laid_out
        .iter_mut()
        .skip(1)
        .filter(|line| !line.is_empty())
        .for_each(|line| line.insert_str(0, indent));
    laid_out.join(text::newline_of(&document.text))
}

fn wrapped(paragraph: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut used = 0;
    for word in paragraph.split(' ').filter(|_| !paragraph.is_empty()) {
        let length = word.chars().count();
        match lines.last_mut().filter(|_| used + 1 + length <= width) {
            Some(line) => {
                line.extend([" ", word]);
                used += 1 + length;
            }
            None => {
                lines.push(word.to_owned());
                used = length;
            }
        }
    }
    lines
}

/// Where the value ends and a comment may begin.
fn value_end(document: &Document, field: &Field, value: &Value) -> usize {
    document.text[..value.span.end.clamp(field.value.start, field.value.end)]
        .trim_end()
        .len()
}

/// Where in the file `tail`, the end of the field's value, begins. Folding and indentation change only white space.
pub fn source_offset(document: &Document, field: &Field, tail: &str) -> usize {
    let value = document.value(field.name(&document.text));
    let end = value.map_or(field.value.end, |value| {
        value_end(document, field, value) - usize::from(value.style == Style::Enclosed)
    });
    let source = &document.text[field.value.start
        ..document
            .text
            .floor_char_boundary(end)
            .max(field.value.start)];
    let visible = tail
        .chars()
        .filter(|character| !character.is_whitespace())
        .count();
    let start = source
        .char_indices()
        .rev()
        .filter(|(_, character)| !character.is_whitespace())
        .take(visible)
        .last()
        .map_or(source.len(), |(at, _)| at);
    field.value.start + source[..start].trim_end().len()
}
