//! Frontmatter as Copilot reads it. One field of the wrong type drops the skill.

use super::facts::CAP;
use crate::hosts::frontmatter::{self, Block};
use crate::skill::{Document, Fault, FaultKind, GUARD_KEY, Reading};
use crate::syntax::yaml::{self, Data, Value};
use crate::text::{self, js_trim, thousands, utf16_len};

/// Without a description, it takes this many lines of the body.
const BODY_LINES: usize = 3;
/// Its parser differs from the shared one only where these occur, and is slower.
const ODD_CHARACTERS: [char; 5] = ['\t', '\\', '\u{85}', '\u{2028}', '\u{2029}'];

/// A key, a test of its value, and that test in words.
type TypeCheck = (&'static str, fn(&Value) -> bool, &'static str);

/// In the order in which the host checks them.
const TYPE_CHECKS: &[TypeCheck] = &[
    (
        "allowed-tools",
        |value| value.items().iter().all(is_text),
        "text or a list of texts",
    ),
    (
        "argument-hint",
        |value| value.is_null() || is_text(value),
        "text",
    ),
    ("name", is_text, "text"),
    (GUARD_KEY, is_flag, "true or false"),
    ("user-invocable", is_flag, "true or false"),
    ("description", is_text, "text"),
];

fn is_text(value: &Value) -> bool {
    value.as_str().is_some()
}

fn is_flag(value: &Value) -> bool {
    value.as_bool().is_some()
}

pub(super) fn skill(document: &Document) -> Reading {
    match block(document) {
        Some(block) => read_block(document, &block).unwrap_or_else(Reading::from),
        None => frontmatter::unseen(document).into(),
    }
}

/// A command needs no frontmatter.
pub(super) fn command(document: &Document) -> Reading {
    match block(document) {
        Some(_) => skill(document),
        None => described_by(text::without_bom(&document.text)),
    }
}

fn block(document: &Document) -> Option<Block> {
    let is_fence = |line: &str| line.trim_end_matches([' ', '\t']) == "---";
    frontmatter::between(
        &document.text,
        |line| is_fence(text::without_bom(line)),
        is_fence,
    )
}

fn read_block(document: &Document, block: &Block) -> Result<Reading, Fault> {
    let source = &document.text[block.yaml.clone()];
    let parsed = document.yaml(block.yaml.clone());
    let shared_fault = match frontmatter::without_repeats(&parsed) {
        Ok(yaml) if !source.contains(ODD_CHARACTERS) => {
            return take_fields(document, &yaml.root, block);
        }
        Err(fault) if fault.kind == FaultKind::File => return Err(fault),
        outcome => outcome.err(),
    };
    match yaml::deserialize::<serde_yaml::Value>(source) {
        Ok(fields) => take_fields(document, &fields.into(), block),
        Err(error) => {
            Err(shared_fault.unwrap_or_else(|| frontmatter::fault_in(&block.yaml, &error)))
        }
    }
}

fn take_fields(document: &Document, fields: &Value, block: &Block) -> Result<Reading, Fault> {
    if !matches!(fields.data, Data::Map(_) | Data::Null) {
        return Err(Fault::frontmatter(
            "the frontmatter is not a mapping",
            block.yaml.clone(),
        ));
    }
    for (key, accepts, wanted) in TYPE_CHECKS {
        if let Some(value) = fields.get(key)
            && !accepts(value)
        {
            return Err(frontmatter::wrong_type(
                document,
                key,
                value.type_name(),
                wanted,
            ));
        }
    }
    let described = match fields.get("description").and_then(Value::as_str) {
        Some(written) => with_description(
            document,
            frontmatter::at_the_fence(document, written, &block.yaml, "\n"),
        ),
        None => described_by(&document.text[block.body_start..]),
    };
    Ok(Reading {
        name: fields.get("name").and_then(Value::as_str).map(Into::into),
        manual: fields.get(GUARD_KEY).and_then(Value::as_bool) == Some(true),
        model_only: fields.get("user-invocable").and_then(Value::as_bool) == Some(false),
        ..described
    })
}

fn with_description(document: &Document, description: &str) -> Reading {
    let mut reading = Reading {
        description: Some(description.into()),
        ..Reading::default()
    };
    if utf16_len(description) > CAP {
        let cause = format!(
            "its description is longer than {} characters",
            thousands(CAP)
        );
        reading.fault = Some(Fault::new(
            FaultKind::LongDescription,
            cause,
            document.span_of("description"),
        ));
    }
    reading
}

fn described_by(body: &str) -> Reading {
    let prose = body
        .lines()
        .map(js_trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let opening = prose.take(BODY_LINES).collect::<Vec<_>>().join(" ");
    let (description, _) = text::utf16_prefix(&opening, CAP);
    Reading {
        description: Some(description.into()),
        from_body: true,
        ..Reading::default()
    }
}
