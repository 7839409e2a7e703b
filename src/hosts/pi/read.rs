//! Frontmatter as pi reads it. Any fault drops the skill.

use std::borrow::Cow;

use crate::hosts::frontmatter;
use crate::skill::{Document, Fault, GUARD_KEY, Reading};
use crate::syntax::yaml::{self, Value, Yaml};
use crate::text::{self, Span, js_trim};

pub(super) fn read(document: &Document) -> Result<Reading, Fault> {
    if let Some(reading) = frontmatter::with_line_feeds(document, read) {
        return reading;
    }

    let block = block(&document.text).ok_or_else(|| frontmatter::unseen(document))?;
    let parsed = parse(document, &block);
    let fields = &frontmatter::without_repeats(&parsed)?.root;
    let description = description_in(document, fields)?;
    Ok(Reading {
        name: fields
            .get("name")
            .and_then(Value::as_str)
            .filter(|name| !name.is_empty())
            .map(Into::into),
        description: Some(frontmatter::at_the_fence(document, description, &block, "\n\n").into()),
        manual: fields.get(GUARD_KEY).and_then(Value::as_bool) == Some(true),
        ..Reading::default()
    })
}

fn block(text: &str) -> Option<Span> {
    let is_fence = |line: &str| line.starts_with("---");
    let block =
        frontmatter::between(text, |line| is_fence(text::without_bom(line)), is_fence)?.yaml;
    // The YAML starts at the fifth character, whatever the fourth is.
    let fifth = text.ceil_char_boundary(text.len() - text::without_bom(text).len() + 4);
    let rest_of_first_line = &text[fifth.min(block.start)..block.start];
    Some(if rest_of_first_line.trim().is_empty() {
        block
    } else {
        fifth..block.end
    })
}

/// Its parser takes control characters for text.
fn parse<'d>(document: &'d Document, block: &Span) -> Cow<'d, Result<Yaml, yaml::Error>> {
    let parsed = document.yaml(block.clone());
    if let Err(error) = parsed.as_ref()
        && !error.past_limit
        && let Some(yaml) = yaml::parse_with_controls(&document.text[block.clone()])
    {
        return Cow::Owned(Ok(Yaml {
            repeated_key: yaml.repeated_key.map(|_| 0..0),
            ..yaml
        }));
    }
    parsed
}

fn description_in<'f>(document: &Document, fields: &'f Value) -> Result<&'f str, Fault> {
    let value = fields
        .get("description")
        .ok_or_else(Fault::no_description)?;
    match value.as_str() {
        None => Err(frontmatter::wrong_type(
            document,
            "description",
            value.type_name(),
            "text",
        )),
        Some(text) if js_trim(text).is_empty() => Err(Fault::no_description()),
        Some(text) => Ok(text),
    }
}
