//! JSON settings: reading them as hosts do, and editing them without disturbing their layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use super::SyntaxError;
use crate::text::{self, Span, without_bom};

/// Comments and trailing commas, and nothing else beyond JSON.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Strict JSON, after an optional byte order mark.
pub fn parse(source: &str) -> Result<Value, SyntaxError> {
    let json = without_bom(source);
    serde_json::from_str(json).map_err(|error| {
        let line = text::lines_with_ends(json)
            .take(error.line().max(1))
            .last()
            .unwrap_or(json);
        let message = error.to_string();
        let message = match message.split(" at line ").next().unwrap_or_default() {
            _ if line[line.floor_char_boundary(error.column().saturating_sub(1))..]
                .starts_with('/') =>
            {
                "JSON has no comments"
            }
            cause => cause,
        };
        SyntaxError {
            message: message.to_owned(),
            span: text::span_in(source, line.trim()),
        }
    })
}

pub fn parse_with_comments(source: &str) -> Result<Value, SyntaxError> {
    let json = without_bom(source);
    jsonc_parser::parse_to_serde_value(json, &JSONC).map_err(|error| {
        let at = source.floor_char_boundary(source.len() - json.len() + error.range().start);
        SyntaxError {
            message: error.kind().to_string(),
            span: text::line_at(source, at),
        }
    })
}

/// The texts of a list, or a lone text.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn at<'a>(value: &'a Value, keys: &[impl AsRef<str>]) -> Option<&'a Value> {
    keys.iter()
        .try_fold(value, |value, key| value.get(key.as_ref()))
}

/// Lays `high` over `low`, object by object.
pub fn merge(low: &mut Value, high: Value) {
    match (low, high) {
        (Value::Object(low), Value::Object(high)) => {
            high.into_iter()
                .for_each(|(key, value)| merge(low.entry(key).or_insert(Value::Null), value));
        }
        (low, high) => *low = high,
    }
}

/// Where the last of `keys` is written, or the deepest one of them that is.
pub fn key_span(source: &str, keys: &[&str]) -> Span {
    let mut span = 0..0;
    for key in keys {
        let quoted = Value::from(*key).to_string();
        let is_key = |(at, _): &(usize, &str)| {
            source[span.end + at + quoted.len()..]
                .trim_start()
                .starts_with(':')
        };
        let Some((at, _)) = source[span.end..].match_indices(&quoted).find(is_key) else {
            break;
        };
        span = span.end + at..span.end + at + quoted.len();
    }
    span
}

/// The text with the value at `keys` set, or removed for `None`. Objects on the way are made as needed.
pub fn set(source: &str, keys: &[impl AsRef<str>], value: Option<&Value>) -> Option<String> {
    let (last, parents) = keys.split_last()?;
    let json = without_bom(source);
    let root = CstRootNode::parse(json, &JSONC).ok()?;
    let object = parents
        .iter()
        .try_fold(root.object_value_or_create()?, |object, key| {
            object.object_value_or_create(key.as_ref())
        })?;
    match (object.get(last.as_ref()), value) {
        (Some(property), Some(value)) => property.set_value(input(value)),
        (Some(property), None) => property.remove(),
        (None, Some(value)) => drop(object.append(last.as_ref(), input(value))),
        (None, None) => {}
    }
    Some(format!("{}{root}", &source[..source.len() - json.len()]))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}

/// Strict JSON, if trailing commas were all that stood in the way. Comments are text, so they are never dropped.
pub fn without_trailing_commas(source: &str) -> Option<String> {
    let json = without_bom(source);
    let mut mended = source[..source.len() - json.len()].to_owned();
    let (mut in_string, mut escaped) = (false, false);
    for (at, character) in json.char_indices() {
        if in_string || character != ',' || !json[at + 1..].trim_start().starts_with(['}', ']']) {
            mended.push(character);
        }
        in_string ^= character == '"' && !escaped;
        escaped = in_string && character == '\\' && !escaped;
    }
    parse(&mended).is_ok().then_some(mended)
}
