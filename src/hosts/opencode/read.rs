//! Frontmatter as OpenCode parses and repairs it.

use super::facts::OpenCode;
use crate::hosts::frontmatter;
use crate::skill::{Document, Fault, FaultKind, GUARD_KEY, Reading};
use crate::syntax::yaml::{self, Style, Value, Yaml};
use crate::text::{self, BOM, Span};

pub(super) fn read(document: &Document, version: OpenCode) -> Reading {
    let Some(span) = block(&document.text) else {
        let fault = frontmatter::unseen(document);
        return Fault {
            drops_skill: version == OpenCode::One || fault.kind != FaultKind::NoDescription,
            ..fault
        }
        .into();
    };
    let parsed = document.yaml(span.clone());
    let fault = match accepted(&parsed) {
        Ok(fields) => return take_fields(document, fields, version).unwrap_or_else(Reading::from),
        Err(fault) if fault.kind == FaultKind::File => return fault.into(),
        Err(fault) => fault,
    };
    let may_repair = version == OpenCode::Two || !document.text.starts_with(BOM);
    let Some(fields) = fields_of_invalid(&document.text[span], may_repair) else {
        return fault.into();
    };
    match take_fields(document, &fields, version) {
        Ok(reading) => Reading {
            repaired: true,
            ..reading
        },
        Err(fault) => fault.into(),
    }
}

/// Without a closing fence, all the rest of the file is frontmatter.
fn block(text: &str) -> Option<Span> {
    if let Some(block) = frontmatter::between(text, is_opening, |line| line.starts_with("---")) {
        return Some(block.yaml);
    }
    is_opening(text.lines().next()?).then(|| text::next_line(text, 0)..text.len())
}

fn is_opening(line: &str) -> bool {
    let language = text::without_bom(line).strip_prefix("---");
    matches!(language.map(str::trim), Some("" | "yaml" | "yml"))
}

/// What the host makes of text that is not YAML by the standard.
fn fields_of_invalid(source: &str, may_repair: bool) -> Option<Value> {
    match parse_leniently(source) {
        None if may_repair => parse_leniently(&repair(source)),
        fields => fields,
    }
}

/// Its parser takes a tab for white space, not for indentation, and lets quotes run on at the
/// margin.
fn parse_leniently(source: &str) -> Option<Value> {
    let untabbed: String = text::lines_with_ends(source).map(without_tabs).collect();
    accepted(&yaml::parse_with_loose_indentation(&untabbed))
        .ok()
        .cloned()
}

fn without_tabs(line: &str) -> &str {
    if line.contains(':') || line.contains("\t- ") {
        return line.trim_start_matches('\t');
    }
    line
}

fn accepted(parsed: &Result<Yaml, yaml::Error>) -> Result<&Value, Fault> {
    let yaml = frontmatter::without_repeats(parsed)?;
    if let Some(span) = yaml.unknown_tag.clone() {
        return Err(Fault::frontmatter(
            "invalid YAML: a leading `!` is an unknown tag",
            span,
        ));
    }
    Ok(&yaml.root)
}

/// Turns each top-level value that holds a colon into a block.
fn repair(source: &str) -> String {
    source
        .lines()
        .map(|line| as_block(line).unwrap_or_else(|| format!("{line}\n")))
        .collect()
}

fn as_block(line: &str) -> Option<String> {
    let (key, value) = line.split_once(':')?;
    let (key, value) = (key.trim_end(), value.trim());
    let is_key = key.starts_with(|first: char| !first.is_ascii_digit())
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_quoted = value.starts_with(['"', '\'']);
    (is_key && value.contains(':') && !is_quoted).then(|| format!("{key}: |-\n  {value}\n"))
}

fn take_fields(document: &Document, fields: &Value, version: OpenCode) -> Result<Reading, Fault> {
    let name = text_of(document, fields, "name")?;
    let description = text_of(document, fields, "description")?;
    if name.is_none() && version == OpenCode::One {
        return Err(Fault::frontmatter(
            "it has no `name`",
            document.span_of("name"),
        ));
    }
    let block = block(&document.text).unwrap_or_default();
    Ok(Reading {
        name: name.map(Into::into),
        description: description
            .map(|text| frontmatter::at_the_fence(document, text, &block, "\n\n").into()),
        manual: version == OpenCode::Two && is_manual(fields),
        ..Reading::default()
    })
}

fn text_of<'v>(
    document: &Document,
    fields: &'v Value,
    key: &str,
) -> Result<Option<&'v str>, Fault> {
    let Some(value) = fields.get_merged(key) else {
        return Ok(None);
    };
    match value.as_str() {
        Some(text) if value.style == Style::Plain && is_date(text) => {
            Err(frontmatter::wrong_type(document, key, "a date", "text"))
        }
        Some(text) => Ok(Some(text)),
        None => Err(frontmatter::wrong_type(
            document,
            key,
            value.type_name(),
            "text",
        )),
    }
}

/// The host's own key beats the common one.
fn is_manual(fields: &Value) -> bool {
    let own_key = fields
        .get_merged("metadata")
        .and_then(|metadata| metadata.get("opencode/autoinvoke"));
    match own_key.and_then(Value::as_loose_bool) {
        Some(is_invited) => !is_invited,
        None => fields.get_merged(GUARD_KEY).and_then(Value::as_loose_bool) == Some(true),
    }
}

fn is_date(text: &str) -> bool {
    let has_dash_after_year = text.get(4..5) == Some("-");
    has_dash_after_year
        && (text.parse::<jiff::civil::DateTime>().is_ok()
            || text.parse::<jiff::Timestamp>().is_ok())
}
