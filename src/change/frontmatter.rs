//! Setting and removing frontmatter fields, touching no other byte.

use crate::skill::{Document, Field, Frontmatter, GUARD_KEY};
use crate::syntax::yaml::{self, Style, Value};
use crate::text::{self, Replacement, Span};

/// `None` where the frontmatter has a shape in which the guard would not take.
pub fn set_guard(frontmatter: &Frontmatter) -> Option<Replacement> {
    let edit = guard_edit(frontmatter)?;
    let edited = Document::from_text(text::splice(&frontmatter.text, vec![edit.clone()]));
    (edited.frontmatter().flag(GUARD_KEY) == Some(true)).then_some(edit)
}

fn guard_edit(frontmatter: &Frontmatter) -> Option<Replacement> {
    let newline = frontmatter.newline;
    let line = format!("{GUARD_KEY}: true{newline}");
    if frontmatter.opening.is_empty() {
        let top = frontmatter.body_start;
        return Some((top..top, format!("---{newline}{line}---{newline}")));
    }
    let block = frontmatter.span.as_ref()?;
    let (Some(field), Some(value)) = (frontmatter.field(GUARD_KEY), frontmatter.value(GUARD_KEY))
    else {
        return Some((block.end..block.end, line));
    };
    if value.is_null() {
        // What stands in the value's place can only be a comment.
        let text = if field.value.is_empty() {
            ": true"
        } else {
            ": true "
        };
        return Some((field.key.end..field.value.start, text.to_owned()));
    }
    let without_comment = frontmatter.text[field.value.clone()]
        .split(" #")
        .next()?
        .trim_end();
    Some((
        text::span_in(&frontmatter.text, without_comment),
        "true".to_owned(),
    ))
}

/// The field's lines, with the last line end.
pub fn whole_lines(document: &Document, field: &Field) -> Span {
    field.key.start..text::next_line(&document.text, field.value.end)
}

/// Gives a text field a new value, in the style that it has where that can hold it.
pub fn set_text(document: &Document, key: &str, new: &str) -> Option<Replacement> {
    let (field, value) = document.field(key).zip(document.value(key))?;
    let span = field.value.start..value_end(&document.text, field, value);
    let (before, written) = (
        &document.text[field.key.start..span.start],
        &document.text[span.clone()],
    );
    let reads_back = |candidate: &String| {
        let parsed = yaml::parse(format!("{before}{candidate}\n"), 0);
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
fn value_end(text: &str, field: &Field, value: &Value) -> usize {
    text[..value.span.end.clamp(field.value.start, field.value.end)]
        .trim_end()
        .len()
}

/// Where in the file `tail`, the end of the field's value, begins. Folding and indentation change
/// only white space.
pub fn source_offset(frontmatter: &Frontmatter, field: &Field, tail: &str) -> usize {
    let text = &frontmatter.text;
    let end = match frontmatter.value(field.name(text)) {
        Some(value) => value_end(text, field, value) - usize::from(value.style == Style::Enclosed),
        None => field.value.end,
    };
    let source = &text[field.value.start..text.floor_char_boundary(end).max(field.value.start)];
    let visible_in_tail = tail
        .chars()
        .filter(|character| !character.is_whitespace())
        .count();
    let visible_from_end = source
        .char_indices()
        .rev()
        .filter(|(_, character)| !character.is_whitespace());
    let start = visible_from_end
        .take(visible_in_tail)
        .last()
        .map_or(source.len(), |(at, _)| at);
    field.value.start + source[..start].trim_end().len()
}
