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
    let source = &document.text[span];
    let may_repair = version == OpenCode::Two || !document.text.starts_with(BOM);
    let attempts = [source.to_owned()]
        .into_iter()
        .chain(may_repair.then(|| repair(source)));
    for parsed in attempts.map(|attempt| parse_leniently(&attempt)) {
        if let Ok(fields) = accepted(&parsed) {
            return take_fields(document, fields, version).map_or_else(Reading::from, |reading| {
                Reading {
                    repaired: true,
                    ..reading
                }
            });
        }
    }
    fault.into()
}

fn block(text: &str) -> Option<Span> {
    let opens = |line: &str| {
        text::without_bom(line)
            .strip_prefix("---")
            .is_some_and(|language| matches!(language.trim(), "" | "yaml" | "yml"))
    };
    let closed =
        frontmatter::between(text, opens, |line| line.starts_with("---")).map(|block| block.yaml);
    closed.or_else(|| opens(text.lines().next()?).then(|| text::next_line(text, 0)..text.len()))
}

/// Its parser takes a tab for white space, not for indentation, and lets quotes run on at the margin.
fn parse_leniently(source: &str) -> Result<Yaml, yaml::Error> {
    let untabbed: String = text::lines_with_ends(source)
        .map(|line| {
            if line.contains(':') || line.contains("\t- ") {
                line.trim_start_matches('\t')
            } else {
                line
            }
        })
        .collect();
    yaml::parse_with_loose_indentation(&untabbed)
}

fn accepted(parsed: &Result<Yaml, yaml::Error>) -> Result<&Value, Fault> {
    let yaml = frontmatter::without_repeats(parsed)?;
    yaml.unknown_tag.clone().map_or(Ok(&yaml.root), |value| {
        Err(Fault::frontmatter(
            "invalid YAML: a leading `!` is an unknown tag",
            value,
        ))
    })
}

/// Turns each top-level value that holds a colon into a block.
fn repair(source: &str) -> String {
    let mend = |line: &str| {
        let (key, value) = line
            .split_once(':')
            .map(|(key, value)| (key.trim_end(), value.trim()))?;
        let is_key = key.starts_with(|first: char| !first.is_ascii_digit())
            && key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        (is_key && value.contains(':') && !value.starts_with(['"', '\'']))
            .then(|| format!("{key}: |-\n  {value}\n"))
    };
    source
        .lines()
        .map(|line| mend(line).unwrap_or_else(|| format!("{line}\n")))
        .collect()
}

fn take_fields(document: &Document, fields: &Value, version: OpenCode) -> Result<Reading, Fault> {
    let text_of = |key| match fields.get_merged(key) {
        Some(value) if is_date(value) => {
            Err(frontmatter::wrong_type(document, key, "a date", "text"))
        }
        Some(value) => value
            .as_str()
            .map(|text| Some(text.to_owned()))
            .ok_or_else(|| frontmatter::wrong_type(document, key, value.type_name(), "text")),
        None => Ok(None),
    };
    let (name, description) = (text_of("name")?, text_of("description")?);
    let description = description.map(|text| {
        frontmatter::at_the_fence(
            document,
            &text,
            &block(&document.text).unwrap_or_default(),
            "\n\n",
        )
        .to_owned()
    });
    if name.is_none() && version == OpenCode::One {
        return Err(Fault::frontmatter(
            "it has no `name`",
            document.span_of("name"),
        ));
    }
    let invited = fields
        .get_merged("metadata")
        .and_then(|metadata| metadata.get("opencode/autoinvoke")?.as_loose_bool());
    let guarded = fields.get_merged(GUARD_KEY).and_then(Value::as_loose_bool) == Some(true);
    Ok(Reading {
        name,
        description: description.map(Into::into),
        manual: version == OpenCode::Two && invited.map_or(guarded, |invited| !invited),
        ..Reading::default()
    })
}

fn is_date(value: &Value) -> bool {
    let parses = |text: &str| {
        text.get(4..5) == Some("-")
            && (text.parse::<jiff::civil::DateTime>().is_ok()
                || text.parse::<jiff::Timestamp>().is_ok())
    };
    value.style == Style::Plain && value.as_str().is_some_and(parses)
}
