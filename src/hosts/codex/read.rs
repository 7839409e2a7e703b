//! `SKILL.md` as Codex reads it. Its types show through serde_yaml, so that is used here.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::hosts::frontmatter;
use crate::skill::{Document, Fault, FaultKind, Reading};
use crate::syntax::yaml::deserialize as parse;
use crate::text::{self, collapse_spaces};

#[derive(Deserialize)]
struct Fields {
    name: Option<String>,
    description: Option<String>,
    #[serde(default, rename = "metadata")]
    _metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a mapping")]
struct Metadata {
    #[serde(rename = "short-description")]
    _short_description: Option<String>,
}

pub(super) fn read(document: &Document) -> Reading {
    let text = &document.text;
    if let Some(at) = document.condition.invalid_utf8 {
        return Fault::new(
            FaultKind::File,
            "it is not valid UTF-8",
            at..text.ceil_char_boundary(at + 1),
        )
        .into();
    }
    let is_fence = |line: &str| line.trim() == "---";
    let Some(block) = frontmatter::between(text, is_fence, is_fence) else {
        return frontmatter::unseen(document).into();
    };
    if let Err(error) = document.yaml(block.yaml.clone()).as_ref()
        && error.past_limit
    {
        return frontmatter::fault_of(error).into();
    }
    let source = &text[block.yaml.clone()];
    let error = match parse(source) {
        Ok(fields) => return take_fields(fields),
        Err(error) => error,
    };
    match parse(&repair(source)) {
        Ok(fields) => Reading {
            repaired: true,
            ..take_fields(fields)
        },
        Err(_) => frontmatter::fault_in(&block.yaml, &error).into(),
    }
}

fn take_fields(fields: Fields) -> Reading {
    let tidy = |text: Option<String>| {
        text.map(|text| collapse_spaces(&text))
            .filter(|text| !text.is_empty())
    };
    let description = tidy(fields.description);
    Reading {
        name: tidy(fields.name).map(Into::into),
        fault: description.is_none().then(Fault::no_description),
        description: description.map(Into::into),
        ..Reading::default()
    }
}

/// Single-quotes each one-line value that needs it. The lines of a block of text stay as they are.
fn repair(source: &str) -> String {
    let mut repaired = String::new();
    // How deep the key stands whose block of text this is.
    let mut block_indent = None;
    for line in source.lines() {
        let indent = line.len() - line.trim_start_matches(' ').len();
        let is_in_block =
            block_indent.is_some_and(|block| indent > block || line.trim().is_empty());
        let value = if is_in_block { None } else { value_in(line) };
        if !is_in_block {
            block_indent = value
                .is_some_and(|value| value.starts_with(['|', '>']))
                .then_some(indent);
        }
        match value.filter(|value| needs_quotes(value)) {
            Some(value) => {
                let quoted = format!("'{}'", value.replace('\'', "''"));
                repaired += &text::splice(line, vec![(text::span_in(line, value), quoted)]);
            }
            None => repaired += line,
        }
        repaired.push('\n');
    }
    repaired
}

/// What follows `key: `, without a comment.
fn value_in(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    if key.trim().is_empty() || !rest.starts_with(char::is_whitespace) {
        return None;
    }
    let mut hashes = rest.match_indices('#').map(|(at, _)| at);
    let comment_start = hashes.find(|at| rest[..*at].ends_with(char::is_whitespace));
    Some(rest[..comment_start.unwrap_or(rest.len())].trim())
}

/// It holds a colon before a blank, or it starts oddly and is not YAML on its own.
fn needs_quotes(value: &str) -> bool {
    if value.starts_with(['|', '>', '"', '\'']) {
        return false;
    }
    let has_colon = value
        .match_indices(':')
        .any(|(at, _)| value[at + 1..].starts_with(char::is_whitespace));
    has_colon || (value.starts_with(['[', '{', '@', '`']) && parse::<IgnoredAny>(value).is_err())
}
