//! Setting and removing frontmatter fields, touching no other byte.

use crate::skill::{Document, Field, GUARD_KEY};
use crate::syntax::yaml::{self, Style, Value};
use crate::text::{self, Span};

pub type Replacement = (Span, String);

/// `None` where the frontmatter has a shape in which the guard would not take.
pub fn set_guard(document: &Document) -> Option<Replacement> {
    let (frontmatter, newline) = (document.frontmatter(), text::newline_of(&document.text));
    let line = format!("{GUARD_KEY}: true{newline}");
    let (span, text) = match (&frontmatter.span, document.value(GUARD_KEY).zip(document.field(GUARD_KEY))) {
        (Some(_), Some((value, field))) if value.is_null() => {
            (field.key.end..field.value.start, if field.value.is_empty() { ": true" } else { ": true " }.to_owned())
        }
        (Some(_), Some((_, field))) => (
            text::span_in(&document.text, document.text[field.value.clone()].split(" #").next()?.trim_end()),
            "true".to_owned(),
        ),
        (Some(block), None) => (block.end..block.end, line),
        (None, _) if frontmatter.opening.is_empty() => {
            (frontmatter.body_start..frontmatter.body_start, format!("---{newline}{line}---{newline}"))
        }
        (None, _) => return None,
    };
    let head = [&document.text[..span.start], &text, &document.text[span.end..frontmatter.body_start]].concat();
    (Document::from_text(head).flag(GUARD_KEY) == Some(true)).then_some((span, text))
}

/// The field's lines, with the last line end.
pub fn whole_lines(document: &Document, field: &Field) -> Span {
    field.key.start..text::next_line(&document.text, field.value.end)
}

/// Gives a text field the first `length` bytes of its value, in the style that it has.
pub fn shorten(document: &Document, field: &Field, value: &Value, length: usize) -> Option<Replacement> {
    let whole = value.as_str()?;
    let kept = whole[..length].trim_end();
    if value.style != Style::Enclosed {
        let (cut, end) = (source_offset(document, field, &whole[kept.len()..]), value_end(document, field, value));
        let shortened = format!("{}\n", &document.text[field.key.start..cut]);
        let reads_back = |yaml: yaml::Yaml| {
            yaml.root
                .entries()
                .first()
                .and_then(|(_, value)| value.as_str())
                .is_some_and(|read| read.trim_end() == kept)
        };
        if yaml::parse(&shortened, 0).is_ok_and(reads_back) {
            return Some((cut..end, String::new()));
        }
    }
    Some((field.value.start..value_end(document, field, value), yaml::quote(kept)))
}

/// Where the value ends and a comment may begin.
fn value_end(document: &Document, field: &Field, value: &Value) -> usize {
    document.text[..value.span.end.clamp(field.value.start, field.value.end)].trim_end().len()
}

/// Where in the file `tail`, the end of the field's value, begins. Folding and indentation change only white space.
pub fn source_offset(document: &Document, field: &Field, tail: &str) -> usize {
    let value = document.value(field.name(&document.text));
    let end = value.map_or(field.value.end, |value| {
        value_end(document, field, value) - usize::from(value.style == Style::Enclosed)
    });
    let source = &document.text[field.value.start..document.text.floor_char_boundary(end).max(field.value.start)];
    let visible = tail.chars().filter(|character| !character.is_whitespace()).count();
    let start = source
        .char_indices()
        .rev()
        .filter(|(_, character)| !character.is_whitespace())
        .take(visible)
        .last()
        .map_or(source.len(), |(at, _)| at);
    field.value.start + source[..start].trim_end().len()
}
