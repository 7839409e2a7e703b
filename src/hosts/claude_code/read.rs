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
    described_as(document, None)
}

/// A plugin's manifest may give a command's description in place of its own.
pub(super) fn described_as(document: &Document, given: Option<&str>) -> Reading {
    let text = &document.text;
    let Some(span) = block(text) else {
        return without_frontmatter(document, given);
    };
    let (source, body) = (&text[span.clone()], &text[span.end + "---".len()..]);
    if source.len() > facts::MAX_FRONTMATTER && utf16_len(source) > facts::MAX_FRONTMATTER {
        let cause = format!(
            "its frontmatter is longer than {} characters",
            thousands(facts::MAX_FRONTMATTER)
        );
        return Fault::new(FaultKind::File, cause, span.start..span.start).into();
    }
    let (reading, fault) = match document.yaml(span.clone()).as_ref() {
        Ok(yaml) => (
            take_fields(&yaml.root, body, given),
            not_a_mapping(&yaml.root, text, &span),
        ),
        Err(error) if error.past_limit => return frontmatter::fault_of(error).into(),
        Err(error) => match second_try(source) {
            Some(yaml) => (
                Reading {
                    repaired: true,
                    ..take_fields(&yaml.root, body, given)
                },
                None,
            ),
            None => (
                take_fields(&Value::NULL, body, given),
                Some(frontmatter::fault_of(error)),
            ),
        },
    };
    Reading {
        fault: closed_early(document, &span).or(fault).map(Fault::survived),
        ..reading
    }
}

fn without_frontmatter(document: &Document, given: Option<&str>) -> Reading {
    let unseen = frontmatter::unseen(document);
    let was_meant_to_have_one = unseen.kind == FaultKind::Frontmatter;
    let fault = was_meant_to_have_one.then(|| unseen.survived());
    Reading {
        fault,
        ..take_fields(&Value::NULL, text::without_bom(&document.text), given)
    }
}

/// The host's block may end before the one that the author meant.
fn closed_early(document: &Document, block: &Span) -> Option<Fault> {
    let meant_end = document.frontmatter().span.as_ref()?.end;
    let unread = &document.text[block.end.min(meant_end)..meant_end];
    if unread.trim().is_empty() {
        return None;
    }
    let dashes = block.end..block.end + "---".len();
    Some(Fault::frontmatter(
        "three dashes end the frontmatter, even in the middle of a line",
        dashes,
    ))
}

fn not_a_mapping(root: &Value, text: &str, block: &Span) -> Option<Fault> {
    if matches!(root.data, Data::Map(_) | Data::Null) {
        return None;
    }
    Some(Fault::frontmatter(
        "the frontmatter is not a mapping",
        text::line_at(text, block.start),
    ))
}

/// What `^---\s*\n(.*?)---` captures.
fn block(text: &str) -> Option<Span> {
    let rest = text::without_bom(text).strip_prefix("---")?;
    let blanks = &rest[..rest.len() - rest.trim_start_matches(is_js_space).len()];
    let start = text.len() - rest.len() + blanks.rfind('\n')? + 1;
    Some(start..start + memchr::memmem::find(&text.as_bytes()[start..], b"---")?)
}

/// Which lines a repair takes on.
#[derive(Clone, Copy, PartialEq)]
enum Repair {
    OnlyLf,
    /// The last try is also warier: it gives up at a value that may be meant as YAML.
    AlsoCrlf,
}

fn second_try(source: &str) -> Option<Yaml> {
    let after = |kind| parse_as_host(&repair(source, kind)?);
    parse_as_host(source)
        .or_else(|| after(Repair::OnlyLf))
        .or_else(|| after(Repair::AlsoCrlf))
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

/// Quotes every top-level value that looks risky, and indents with spaces for tabs.
fn repair(source: &str, kind: Repair) -> Option<String> {
    source
        .split_terminator('\n')
        .map(|line| repair_line(line, kind))
        .collect()
}

fn repair_line(line: &str, kind: Repair) -> Option<String> {
    let line = match kind {
        Repair::OnlyLf => line,
        Repair::AlsoCrlf => line.strip_suffix('\r').unwrap_or(line),
    };
    let Some((key, value)) = key_and_value(line).filter(|(_, value)| needs_quotes(value)) else {
        let content = line.trim_start_matches('\t');
        return Some(format!(
            "{}{content}\n",
            "  ".repeat(line.len() - content.len())
        ));
    };
    if kind == Repair::AlsoCrlf && may_be_meant_as_yaml(value) {
        return None;
    }
    let escaped = value.replace('\\', "\\\\").replace('"', "\\\"");
    Some(format!("{key}: \"{escaped}\"\n"))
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

fn take_fields(fields: &Value, body: &str, given: Option<&str>) -> Reading {
    let set = |key| fields.get_merged(key).filter(|value| !value.is_null());
    let is_true = |value: &Value| value.as_loose_bool() == Some(true);
    let written = set("description")
        .filter(|value| !value.is_collection())
        .map(Value::to_js_string);
    let written = given
        .or(written.as_deref())
        .map(js_trim)
        .filter(|description| !description.is_empty());
    let mut description = columns::clean(&without_escape_sequences(
        &written.map_or_else(|| first_line(body), Cow::Borrowed),
    ));
    let when = set("when_to_use")
        .map(Value::to_js_string)
        .filter(|when| !when.is_empty());
    if let Some(when) = &when {
        description = format!(
            "{description} - {}",
            columns::clean(&without_escape_sequences(when))
        );
    }
    Reading {
        name: set("name").map(|name| name.to_js_string().into()),
        description: Some(description.into()),
        from_body: written.is_none(),
        says_when: when.is_some(),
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
    const ESCAPE: char = '\u{1b}';
    let mut pieces = text.split(ESCAPE);
    let mut kept = Cow::Borrowed(pieces.next().unwrap_or_default());
    for piece in pieces {
        match after_sequence(piece) {
            Some(rest) => kept.to_mut().push_str(rest),
            None => kept
                .to_mut()
                .extend([ESCAPE].into_iter().chain(piece.chars())),
        }
    }
    kept
}

/// `piece` follows an escape character. `None` if it starts no terminal sequence.
fn after_sequence(piece: &str) -> Option<&str> {
    if let Some(control) = piece.strip_prefix('[') {
        return Some(control.split_once(|end| matches!(end, '@'..='~'))?.1);
    }
    if let Some(command) = piece.strip_prefix(']') {
        return Some(command.split_once('\u{7}').map_or("", |(_, rest)| rest));
    }
    piece.strip_prefix('\\')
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
