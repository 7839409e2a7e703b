//! Frontmatter as Claude Code finds, parses and repairs it. Whatever fails, the skill still loads.

use std::borrow::Cow;

use super::{columns, facts};
use crate::hosts::frontmatter;
use crate::skill::{Document, Fault, FaultKind, GUARD_KEY, Reading};
use crate::syntax::yaml::{self, Data, Value, Yaml};
use crate::text::{self, Span, is_js_space, js_trim, thousands, utf16_len, utf16_prefix};

const NEEDS_QUOTES: [char; 13] = [
    '{', '}', '[', ']', '*', '&', '#', '!', '|', '>', '%', '@', '`',
];

pub(super) fn read(document: &Document) -> Reading {
    let text = &document.text;
    let survivable = |fault| {
        Some(Fault {
            drops_skill: false,
            ..fault
        })
    };
    let Some(span) = block(text) else {
        let fault = Some(frontmatter::unseen(document))
            .filter(|fault| fault.kind == FaultKind::Frontmatter)
            .and_then(survivable);
        return Reading {
            fault,
            ..take_fields(&Value::NULL, text::without_bom(text))
        };
    };
    let (source, body) = (&text[span.clone()], &text[span.end + 3..]);
    if source.len() > facts::MAX_FRONTMATTER && utf16_len(source) > facts::MAX_FRONTMATTER {
        let cause = format!(
            "its frontmatter is longer than {} characters",
            thousands(facts::MAX_FRONTMATTER)
        );
        return Fault::new(FaultKind::File, cause, span.start..span.start).into();
    }
    let closed_early = document
        .frontmatter()
        .span
        .as_ref()
        .is_some_and(|meant| !text[span.end.min(meant.end)..meant.end].trim().is_empty());
    let early = || {
        closed_early.then(|| {
            Fault::frontmatter(
                "three dashes end the frontmatter, even in the middle of a line",
                span.end..span.end + 3,
            )
        })
    };
    match document.yaml(span.clone()).as_ref() {
        Ok(yaml) => {
            let not_a_map = || {
                (!matches!(yaml.root.data, Data::Map(_) | Data::Null)).then(|| {
                    Fault::frontmatter(
                        "the frontmatter is not a mapping",
                        text::line_at(text, span.start),
                    )
                })
            };
            Reading {
                fault: early().or_else(not_a_map).and_then(survivable),
                ..take_fields(&yaml.root, body)
            }
        }
        Err(error) if error.past_limit => frontmatter::fault_of(error).into(),
        Err(error) => match second_try(source) {
            Some(yaml) => Reading {
                repaired: true,
                fault: early().and_then(survivable),
                ..take_fields(&yaml.root, body)
            },
            None => Reading {
                fault: survivable(early().unwrap_or_else(|| frontmatter::fault_of(error))),
                ..take_fields(&Value::NULL, body)
            },
        },
    }
}

/// What `^---\s*\n(.*?)---` captures.
fn block(text: &str) -> Option<Span> {
    let rest = text::without_bom(text).strip_prefix("---")?;
    let blanks = &rest[..rest.len() - rest.trim_start_matches(is_js_space).len()];
    let start = text.len() - rest.len() + blanks.rfind('\n')? + 1;
    Some(start..start + memchr::memmem::find(&text.as_bytes()[start..], b"---")?)
}

fn second_try(source: &str) -> Option<Yaml> {
    let parse = |source: String| parse_as_host(&source);
    parse_as_host(source)
        .or_else(|| parse(repair(source, false)?))
        .or_else(|| parse(repair(source, true)?))
}

/// The host's parser also takes a comma at the start of a plain value.
fn parse_as_host(source: &str) -> Option<Yaml> {
    let quote_comma = |line: &str| match key_and_value(line.trim_end()) {
        Some((key, value)) if value.starts_with(',') && !value.contains(": ") => {
            format!(
                "{key}: {}\n",
                yaml::quote(value.split(" #").next().unwrap_or(value))
            )
        }
        _ => line.to_owned(),
    };
    yaml::parse_with_controls(
        &text::lines_with_ends(source)
            .map(quote_comma)
            .collect::<String>(),
    )
    .filter(|_| !source.contains('\0'))
}

/// Quotes every top-level value that looks risky. Lines that end in CRLF get their turn only in a warier last try.
fn repair(source: &str, with_crlf: bool) -> Option<String> {
    let mend = |line: &str| {
        let line = line
            .strip_suffix('\r')
            .filter(|_| with_crlf)
            .unwrap_or(line);
        match key_and_value(line).filter(|(_, value)| needs_quotes(value)) {
            Some((_, value)) if with_crlf && may_be_meant_as_yaml(value) => None,
            Some((key, value)) => Some(format!(
                "{key}: \"{}\"\n",
                value.replace('\\', "\\\\").replace('"', "\\\"")
            )),
            None => {
                let content = line.trim_start_matches('\t');
                Some(format!(
                    "{}{content}\n",
                    "  ".repeat(line.len() - content.len())
                ))
            }
        }
    };
    source.split_terminator('\n').map(mend).collect()
}

/// What `^([A-Za-z_-]+):\s+(.+)$` captures.
fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let value = rest.trim_start_matches(is_js_space);
    let is_key = !key.is_empty()
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || byte == b'_' || byte == b'-');
    (is_key
        && value.len() < rest.len()
        && !value.is_empty()
        && !value.contains(['\r', '\u{2028}', '\u{2029}']))
    .then_some((key, value))
}

fn needs_quotes(value: &str) -> bool {
    let is_wrapped = ['"', '\'']
        .into_iter()
        .any(|quote| value.starts_with(quote) && value.ends_with(quote));
    let is_valid = || {
        value.starts_with(['"', '\'', '['])
            && yaml::parse(value, 0)
                .is_ok_and(|yaml| matches!(yaml.root.data, Data::Text(_) | Data::List(_)))
    };
    (value.contains(": ") || value.contains(NEEDS_QUOTES)) && !is_wrapped && !is_valid()
}

fn may_be_meant_as_yaml(value: &str) -> bool {
    let has_comment = value.starts_with('#') || value.contains(" #") || value.contains("\t#");
    let is_alias = value.starts_with('*') && !value.trim_end().contains(' ');
    let is_flow_map = value.starts_with('{') && yaml::parse(value, 0).is_ok();
    let is_open_list = value.starts_with('[') && !value.trim_end().ends_with(']');
    has_comment
        || is_alias
        || is_flow_map
        || is_open_list
        || value.starts_with(['"', '\'', '&', '!', '|', '>'])
}

fn take_fields(fields: &Value, body: &str) -> Reading {
    let set = |key| fields.get_merged(key).filter(|value| !value.is_null());
    let is_true = |value: &Value| value.as_loose_bool() == Some(true);
    let written = set("description")
        .filter(|value| !value.is_collection())
        .map(Value::to_js_string);
    let written = written
        .as_deref()
        .map(js_trim)
        .filter(|description| !description.is_empty());
    let mut description = columns::clean(&without_escape_sequences(
        &written.map_or_else(|| first_line(body), Cow::Borrowed),
    ));
    if let Some(when) = set("when_to_use")
        .map(Value::to_js_string)
        .filter(|when| !when.is_empty())
    {
        description = format!(
            "{description} - {}",
            columns::clean(&without_escape_sequences(&when))
        );
    }
    Reading {
        name: set("name").map(|name| name.to_js_string().into_owned()),
        description: Some(description),
        from_body: written.is_none(),
        manual: set(GUARD_KEY).is_some_and(is_true),
        model_only: fields
            .get_merged("user-invocable")
            .is_some_and(|value| !is_true(value)),
        waits_on_paths: set("paths").is_some_and(narrows_paths),
        ..Reading::default()
    }
}

/// Empty if the body is; the caller then knows whether to say "Skill" or "Custom command".
fn first_line(body: &str) -> Cow<'_, str> {
    let line = body
        .split('\n')
        .map(js_trim)
        .find(|line| !line.is_empty())
        .unwrap_or_default();
    let title = Some(line.trim_start_matches('#'))
        .filter(|title| title.starts_with(is_js_space))
        .map_or(line, js_trim);
    match utf16_prefix(title, facts::MAX_FALLBACK - 3) {
        _ if utf16_len(title) <= facts::MAX_FALLBACK => title.into(),
        (head, split_pair) => format!("{head}{}...", if split_pair { " " } else { "" }).into(),
    }
}

fn without_escape_sequences(text: &str) -> Cow<'_, str> {
    let mut pieces = text.split('\u{1b}');
    let mut kept = Cow::Borrowed(pieces.next().unwrap_or_default());
    for piece in pieces {
        let after_control = piece
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(|end| matches!(end, '@'..='~')));
        let after_command = || {
            piece
                .strip_prefix(']')
                .map(|rest| rest.split_once('\u{7}').unwrap_or_default())
        };
        let rest = after_control
            .or_else(after_command)
            .map(|(_, rest)| rest)
            .or(piece.strip_prefix('\\'));
        kept.to_mut()
            .extend(rest.map_or(["\u{1b}", piece], |rest| ["", rest]));
    }
    kept
}

fn narrows_paths(paths: &Value) -> bool {
    let patterns = paths
        .items()
        .iter()
        .filter_map(Value::as_str)
        .flat_map(|patterns| patterns.split([',', '{', '}']));
    patterns
        .map(str::trim)
        .any(|pattern| !matches!(pattern.strip_suffix("/**").unwrap_or(pattern), "" | "**"))
}
