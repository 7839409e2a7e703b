//! Frontmatter as OpenClaw reads and repairs it. Every value becomes text.

use crate::hosts::frontmatter;
use crate::skill::{Document, Fault, GUARD_KEY, Reading};
use crate::syntax::json;
use crate::syntax::yaml::{self, Value};
use crate::text::{self, js_trim};

/// Those under `metadata` that hold its gates.
pub(super) const OWN_KEYS: [&str; 2] = ["openclaw", "clawdbot"];

pub(super) fn read(document: &Document) -> Result<Reading, Fault> {
    if let Some(reading) = frontmatter::with_line_feeds(document, read) {
        return reading;
    }
    let block = frontmatter::between_plain_fences(&document.text)
        .ok_or_else(|| frontmatter::unseen(document))?;
    let (source, parsed) = (&document.text[block.clone()], document.yaml(block));
    let fault = match frontmatter::without_repeats(&parsed) {
        Ok(yaml) => return take_fields(&yaml.root, source),
        Err(fault) => fault,
    };
    let repaired = yaml::parse(repair(source), 0);
    let yaml = frontmatter::without_repeats(&repaired).map_err(|_| fault)?;
    Ok(Reading {
        repaired: true,
        ..take_fields(&yaml.root, source)?
    })
}

fn repair(source: &str) -> String {
    let repair_line = |line: &str| {
        let breaks_yaml = || yaml::parse(line.trim_end(), 0).is_err();
        match key_and_value(line) {
            Some((key @ "description", value)) if breaks_yaml() => quoted(key, value),
            Some((key @ ("summary" | "read_when"), value))
                if value.contains(": ") && breaks_yaml() =>
            {
                quoted(key, value)
            }
            _ => line.to_owned(),
        }
    };
    text::lines_with_ends(source).map(repair_line).collect()
}

fn quoted(key: &str, value: &str) -> String {
    format!("{key}: {}\n", yaml::quote(text::without_quotes(value)))
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    Some((text::without_quotes(key.trim_end()), js_trim(value)))
}

fn take_fields(fields: &Value, source: &str) -> Result<Reading, Fault> {
    let text_of =
        |key| Some(as_text(fields.get(key)?, key, source)).filter(|text| !text.is_empty());
    let metadata = text_of("metadata")
        .and_then(|text| json::parse_json5(&text).ok())
        .unwrap_or_default();
    let gates = OWN_KEYS
        .iter()
        .map(|key| &metadata[key])
        .find(|gates| gates.is_object());
    let guard = text_of(GUARD_KEY).unwrap_or_default().to_lowercase();
    Ok(Reading {
        name: text_of("name").map(Into::into),
        description: Some(
            text_of("description")
                .ok_or_else(Fault::no_description)?
                .into(),
        ),
        manual: matches!(guard.as_str(), "true" | "yes" | "on" | "1"),
        gates: gates.cloned().map(Box::new),
        ..Reading::default()
    })
}

/// A null, or a collection with a colon on its key's line, is the rest of that line as written.
fn as_text(value: &Value, key: &str, source: &str) -> String {
    if !value.is_null() && !value.is_collection() {
        return js_trim(&value.to_js_string()).to_owned();
    }
    let line = source
        .lines()
        .filter_map(key_and_value)
        .find(|(written, _)| *written == key);
    let written = line.map_or("", |(_, rest)| rest);
    if value.is_null() || written.contains(':') {
        written.to_owned()
    } else {
        value.to_json().to_string()
    }
}
