//! JSON settings: reading them as hosts do, and editing them without disturbing their layout.

use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::{ParseOptions, ast};
use rustc_hash::FxHashMap;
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
    serde_json::from_str(without_bom(source)).map_err(|error| located(source, &error))
}

fn located(source: &str, error: &serde_json::Error) -> SyntaxError {
    let json = without_bom(source);
    let line = text::lines_with_ends(json)
        .take(error.line().max(1))
        .last()
        .unwrap_or(json);
    let column = line.floor_char_boundary(error.column().saturating_sub(1));
    let message = if line[column..].starts_with('/') {
        "JSON has no comments".to_owned()
    } else {
        super::without_position(error)
    };
    SyntaxError {
        message,
        span: text::span_in(source, line.trim()),
    }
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

/// Where the keys of a JSON text are written.
pub struct KeySpans<'a> {
    source: &'a str,
    top: Members,
}

/// By key: where it is written, and the members of its value.
#[derive(Default)]
struct Members(FxHashMap<String, (Span, Members)>);

impl<'a> KeySpans<'a> {
    pub fn of(source: &'a str) -> Self {
        let parsed = jsonc_parser::parse_to_ast(without_bom(source), &Default::default(), &JSONC);
        let root = parsed.ok().and_then(|parsed| parsed.value);
        Self {
            source,
            top: root.as_ref().map(Members::of).unwrap_or_default(),
        }
    }

    /// The last of `keys`, which lead down from the top. Empty if it is not there.
    pub fn get(&self, keys: &[&str]) -> Span {
        let bom = self.source.len() - without_bom(self.source).len();
        let (mut members, mut span) = (&self.top, 0..0);
        for key in keys {
            let Some((written, inner)) = members.0.get(*key) else {
                return 0..0;
            };
            span = bom + written.start..bom + written.end;
            members = inner;
        }
        span
    }
}

impl Members {
    /// Of two equal keys the later one stays, as it does for hosts.
    fn of(value: &ast::Value) -> Self {
        let mut members = Self::default();
        let ast::Value::Object(object) = value else {
            return members;
        };
        for member in &object.properties {
            let written = member.name.start()..member.name.end();
            members.0.insert(
                member.name.as_str().to_owned(),
                (written, Self::of(&member.value)),
            );
        }
        members
    }
}

pub fn remove(source: &str, keys: &[impl AsRef<str>]) -> Option<String> {
    set(source, keys, None)
}

/// The text with the value at `keys` set, or removed for `None`. Objects on the way are made as
/// needed.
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

/// Strict JSON, if trailing commas were all that stood in the way. Comments are text, so they are
/// never dropped.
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
