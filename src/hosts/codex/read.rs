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
    if let Some(at) = document.invalid_utf8 {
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
    if let Some(error) = document
        .yaml(block.yaml.clone())
        .as_ref()
        .as_ref()
        .err()
        .filter(|error| error.past_limit)
    {
        return frontmatter::fault_of(error).into();
    }
    let source = &text[block.yaml.clone()];
    let (fields, repaired) = match parse::<Fields>(source)
        .map(|fields| (fields, false))
        .or_else(|error| {
            parse(&repair(source))
                .map(|fields| (fields, true))
                .map_err(|_| error)
        }) {
        Ok(parsed) => parsed,
        Err(error) => return frontmatter::fault_in(&block.yaml, &error).into(),
    };
    let tidy = |text: Option<String>| {
        text.map(|text| collapse_spaces(&text))
            .filter(|text| !text.is_empty())
    };
    let (name, description) = (tidy(fields.name), tidy(fields.description));
    Reading {
        name,
        fault: description.is_none().then(Fault::no_description),
        description,
        repaired,
        ..Reading::default()
    }
}

/// Single-quotes each one-line value that holds a colon, or that starts oddly and is not YAML on its own.
fn repair(source: &str) -> String {
    let mut block_indent = None;
    let mut mend = |line: &str| {
        let indent = line.len() - line.trim_start_matches(' ').len();
        if block_indent.is_some_and(|block| indent > block || line.trim().is_empty()) {
            return None;
        }
        block_indent = None;
        let (_, rest) = line.split_once(':').filter(|(key, rest)| {
            !key.trim().is_empty() && rest.starts_with(char::is_whitespace)
        })?;
        let comment = rest
            .match_indices('#')
            .find(|(at, _)| rest[..*at].ends_with(char::is_whitespace));
        let value = rest[..comment.map_or(rest.len(), |(at, _)| at)].trim();
        if value.starts_with(['|', '>']) {
            block_indent = Some(indent);
        }
        let has_colon = value
            .match_indices(':')
            .any(|(at, _)| value[at + 1..].starts_with(char::is_whitespace));
        let needs_quotes = has_colon
            || (value.starts_with(['[', '{', '@', '`']) && parse::<IgnoredAny>(value).is_err());
        let span = text::span_in(line, value);
        (needs_quotes && !value.starts_with(['|', '>', '"', '\''])).then(|| {
            format!(
                "{}'{}'{}",
                &line[..span.start],
                value.replace('\'', "''"),
                &line[span.end..]
            )
        })
    };
    source
        .lines()
        .map(|line| mend(line).unwrap_or_else(|| line.to_owned()) + "\n")
        .collect()
}
