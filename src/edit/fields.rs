//! A frontmatter that may be broken, read field by field, and the comments between its values.

use rustc_hash::FxHashMap;

use super::meant::TEXT_KEYS;
use crate::skill::{Document, Field, before_suppression};
use crate::syntax::yaml::Value;
use crate::text::{self, Span};

pub(super) struct Fields<'d> {
    document: &'d Document,
    by_key: FxHashMap<&'d str, ReadField<'d>>,
}

pub(super) struct ReadField<'d> {
    pub file_text: &'d str,
    field: &'d Field,
    /// `None` if it is not YAML.
    pub value: Option<Value>,
}

impl<'d> ReadField<'d> {
    /// All that follows `key:`.
    pub fn written(&self) -> &'d str {
        &self.file_text[self.field.value.clone()]
    }

    /// The lines that the value is on.
    pub fn whole_lines(&self) -> Vec<&'d str> {
        let start = text::line_start(self.file_text, self.field.value.start);
        self.file_text[start..self.field.value.end]
            .lines()
            .collect()
    }
}

impl<'d> Fields<'d> {
    pub fn of(document: &'d Document) -> Self {
        let (file_text, frontmatter) = (&*document.text, document.frontmatter());
        let mut parsed = FxHashMap::default();
        if let Ok(yaml) = &frontmatter.yaml {
            parsed.extend(
                yaml.root
                    .entries()
                    .iter()
                    .map(|(key, value)| (key.span.start, value)),
            );
        }
        let mut by_key = FxHashMap::default();
        for field in &frontmatter.fields {
            let value = match parsed.get(&field.key.start) {
                Some(&value) => Some(value.clone()),
                None => field.parse(file_text),
            };
            by_key.insert(
                field.name(file_text),
                ReadField {
                    file_text,
                    field,
                    value,
                },
            );
        }
        Self { document, by_key }
    }

    /// In the file's order.
    pub fn keys(&self) -> impl Iterator<Item = &'d str> {
        let fields = &self.document.frontmatter().fields;
        fields.iter().map(|field| field.name(&self.document.text))
    }

    pub fn get(&self, key: &str) -> Option<&ReadField<'d>> {
        self.by_key.get(key)
    }

    /// Each comment but suppressions. In a value that does not parse, all that may be one counts.
    pub fn comments(&self) -> Vec<&'d str> {
        let block = self.document.frontmatter().span.clone().unwrap_or_default();
        let scalars = self.scalar_spans();
        text::lines_with_ends(&self.document.text[block])
            .filter_map(|line| self.comment_in(line, &scalars))
            .collect()
    }

    fn comment_in(&self, line: &'d str, scalars: &[Span]) -> Option<&'d str> {
        let line_start = text::span_in(&self.document.text, line).start;
        let (column, _) = line.match_indices('#').find(|(column, _)| {
            self.may_start_comment(line, *column) && !is_within(scalars, line_start + column)
        })?;
        let comment = before_suppression(&line[column..])
            .trim_end()
            .trim_end_matches('#')
            .trim_end();
        (!comment.is_empty()).then_some(comment)
    }

    fn may_start_comment(&self, line: &str, column: usize) -> bool {
        if column == 0 {
            return true;
        }
        if !line[..column].ends_with([' ', '\t']) {
            return false;
        }
        // In a sentence, `#ops` is a word.
        let offset = text::span_in(&self.document.text, line).start + column;
        line[column + 1..].starts_with(' ') || !self.is_in_text_field(offset)
    }

    fn is_in_text_field(&self, offset: usize) -> bool {
        let mut fields = TEXT_KEYS.iter().filter_map(|key| self.get(key));
        fields.any(|read| read.field.value.contains(&offset))
    }

    /// Sorted by their starts.
    fn scalar_spans(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        for value in self.by_key.values().flat_map(|read| &read.value) {
            collect_scalars(value, &mut spans);
        }
        spans.sort_by_key(|span| span.start);
        spans
    }
}

fn collect_scalars(value: &Value, spans: &mut Vec<Span>) {
    if !value.is_collection() && !value.is_null() {
        spans.push(value.span.clone());
    }
    for child in value.children() {
        collect_scalars(child, spans);
    }
}

fn is_within(sorted: &[Span], offset: usize) -> bool {
    let started = &sorted[..sorted.partition_point(|span| span.start <= offset)];
    started.last().is_some_and(|span| offset < span.end)
}
