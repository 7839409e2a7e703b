//! TOML settings: reading them into the same values as JSON, and setting one key.

use serde::de::DeserializeOwned;
use toml::de::DeTable;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::SyntaxError;
use crate::text::{self, Span, without_bom};

pub fn parse<T: DeserializeOwned>(source: &str) -> Result<T, SyntaxError> {
    toml::from_str(source).map_err(|error| {
        let span = error.span().unwrap_or(0..0);
        let span = source.floor_char_boundary(span.start)
            ..source.ceil_char_boundary(span.end.min(source.len()));
        SyntaxError {
            message: error.message().trim().to_owned(),
            span,
        }
    })
}

/// The text with the whole number at `keys` set. A word that stood where a table is needed moves
/// into it as `word_key`.
pub fn set(source: &str, keys: &[&str], number: i64, word_key: &str) -> Option<String> {
    let (last, parents) = keys.split_last()?;
    let toml = without_bom(source);
    let mut document: DocumentMut = toml.parse().ok()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for key in parents {
        let item = table.entry(key).or_insert_with(|| {
            let mut table = Table::new();
            table.set_implicit(true);
            Item::Table(table)
        });
        if let Some(word) = item.as_value().filter(|value| value.is_str()) {
            let mut inline = toml_edit::Value::from_iter([(word_key, word.as_str()?)]);
            *inline.decor_mut() = word.decor().clone();
            *item = Item::Value(inline);
        }
        table = item.as_table_like_mut()?;
    }
    let mut value = toml_edit::Value::from(number);
    if let Some(old) = table.get(last).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    *table.entry(last).or_insert(Item::None) = Item::Value(value);
    // The editor drops carriage returns.
    let edited = document
        .to_string()
        .replace("\r\n", "\n")
        .replace('\n', text::newline_of(source));
    Some([&source[..source.len() - toml.len()], &edited].concat())
}

/// The text with `[[key]]` tables at its end. `None` if it has that key in another form.
pub fn append_tables(
    source: &str,
    key: &str,
    tables: &[Vec<(&str, toml::Value)>],
) -> Option<String> {
    let mut added = String::new();
    if !source.is_empty() && !source.ends_with('\n') {
        added.push('\n');
    }
    for fields in tables {
        if !source.is_empty() || !added.is_empty() {
            added.push('\n');
        }
        added += &format!("[[{key}]]\n");
        for (name, value) in fields {
            added += &format!("{name} = {value}\n");
        }
    }
    let edited = [source, &added.replace('\n', text::newline_of(source))].concat();
    DeTable::parse(&edited).is_ok().then_some(edited)
}

/// The line on which the last of `keys` is written. They lead down from the top. Empty if it is not
/// there.
pub fn key_line(source: &str, keys: &[&str]) -> Span {
    let span = DeTable::parse(source)
        .ok()
        .and_then(|top| key_span(top.get_ref(), keys));
    span.map(|span| text::line_at(source, span.start))
        .unwrap_or_default()
}

fn key_span(table: &DeTable, keys: &[&str]) -> Option<Span> {
    let (first, rest) = keys.split_first()?;
    let (key, value) = table.get_key_value(*first)?;
    if rest.is_empty() {
        return Some(key.span());
    }
    key_span(value.get_ref().as_table()?, rest)
}
