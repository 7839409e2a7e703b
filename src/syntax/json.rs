//! JSON settings: reading them as hosts do, and editing them without disturbing their layout.

use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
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

const JSON5: ParseOptions = ParseOptions {
    allow_loose_object_property_names: true,
    allow_single_quoted_strings: true,
    allow_hexadecimal_numbers: true,
    allow_unary_plus_numbers: true,
    allow_bare_decimal_point_numbers: true,
    allow_non_finite_numbers: true,
    allow_extended_string_escapes: true,
    ..JSONC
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
    parse_loosely(source, &JSONC)
}

pub fn parse_with_comments_only(source: &str) -> Result<Value, SyntaxError> {
    parse_loosely(
        source,
        &ParseOptions {
            allow_trailing_commas: false,
            ..JSONC
        },
    )
}

pub fn parse_json5(source: &str) -> Result<Value, SyntaxError> {
    parse_loosely(source, &JSON5)
}

fn parse_loosely(source: &str, options: &ParseOptions) -> Result<Value, SyntaxError> {
    let json = without_bom(source);
    jsonc_parser::parse_to_serde_value(json, options).map_err(|error| {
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

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The key of a list's item is its position.
pub fn at<'a>(value: &'a Value, keys: &[impl AsRef<str>]) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| match value {
        Value::Array(items) => items.get(key.as_ref().parse::<usize>().ok()?),
        _ => value.get(key.as_ref()),
    })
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

/// Where the keys and values of a JSON text are written.
#[derive(Default)]
pub struct Spans {
    /// Of an item in a list, this is its first line.
    key: Span,
    value: Span,
    members: FxHashMap<String, Spans>,
    /// An earlier member of the same object has this key too.
    is_repeat: bool,
}

impl Spans {
    pub fn of(source: &str) -> Self {
        let json = without_bom(source);
        let parsed = jsonc_parser::parse_to_ast(json, &Default::default(), &JSON5);
        let root = parsed.ok().and_then(|parsed| parsed.value);
        root.map_or_else(Self::default, |root| Self::of_node(&root, 0..0, source))
    }

    /// Of two equal keys the later one stays, as it does for hosts.
    fn of_node(node: &ast::Value, key: Span, source: &str) -> Self {
        let bom = source.len() - without_bom(source).len();
        let span = |range: Range| bom + range.start..bom + range.end;
        let mut members = FxHashMap::default();
        for member in node
            .as_object()
            .into_iter()
            .flat_map(|object| &object.properties)
        {
            let name = member.name.as_str().to_owned();
            let mut spans = Self::of_node(&member.value, span(member.name.range()), source);
            spans.is_repeat = members.contains_key(&name);
            members.insert(name, spans);
        }
        let items = node.as_array().into_iter().flat_map(|list| &list.elements);
        for (at, item) in items.enumerate() {
            let whole = span(item.range());
            let first_line = source[whole.clone()].lines().next().unwrap_or_default();
            let spans = Self::of_node(item, text::span_in(source, first_line), source);
            members.insert(at.to_string(), spans);
        }
        Self {
            key,
            value: span(node.range()),
            members,
            is_repeat: false,
        }
    }

    /// The last of `keys` that is there. They lead down from the top.
    fn nearest(&self, keys: &[impl AsRef<str>]) -> &Self {
        let Some((first, rest)) = keys.split_first() else {
            return self;
        };
        self.members
            .get(first.as_ref())
            .map_or(self, |inner| inner.nearest(rest))
    }

    pub fn of_key(&self, keys: &[impl AsRef<str>]) -> Span {
        self.nearest(keys).key.clone()
    }

    pub fn of_value(&self, keys: &[impl AsRef<str>]) -> Span {
        self.nearest(keys).value.clone()
    }

    pub fn is_repeated(&self, top_key: &str) -> bool {
        self.nearest(&[top_key]).is_repeat
    }
}

pub fn remove(source: &str, keys: &[impl AsRef<str>]) -> Option<String> {
    set(source, keys, None)
}

/// The text with the value at `keys` set, or removed for `None`.
pub fn set(source: &str, keys: &[impl AsRef<str>], value: Option<&Value>) -> Option<String> {
    edit(source, keys, |object, key| {
        match (object.get(key), value) {
            (Some(property), Some(value)) => property.set_value(input(value)),
            (Some(property), None) => property.remove(),
            (None, Some(value)) => drop(object.append(key, input(value))),
            (None, None) => {}
        }
        Some(())
    })
}

pub fn add_item(source: &str, keys: &[impl AsRef<str>], item: &Value) -> Option<String> {
    edit(source, keys, |object, key| {
        object.array_value_or_create(key)?.append(input(item));
        Some(())
    })
}

pub fn remove_item(source: &str, keys: &[impl AsRef<str>], item: &Value) -> Option<String> {
    edit(source, keys, |object, key| {
        let mut items = object.array_value(key)?.elements().into_iter();
        items
            .rfind(|written| written.to_serde_value().as_ref() == Some(item))?
            .remove();
        Some(())
    })
}

/// `change` gets the last key and the object that holds it. Objects on the way are made as needed.
fn edit(
    source: &str,
    keys: &[impl AsRef<str>],
    change: impl FnOnce(CstObject, &str) -> Option<()>,
) -> Option<String> {
    let (last, parents) = keys.split_last()?;
    let json = without_bom(source);
    let root = CstRootNode::parse(json, &JSONC).ok()?;
    let object = parents
        .iter()
        .try_fold(root.object_value_or_create()?, |object, key| {
            object.object_value_or_create(key.as_ref())
        })?;
    change(object, last.as_ref())?;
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
