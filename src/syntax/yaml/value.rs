//! A YAML value, and the ways in which hosts look at one.

use std::borrow::Cow;

use arcstr::Substr;

use crate::text::{self, Span};

#[derive(Clone, Debug)]
pub struct Value {
    pub data: Data,
    pub style: Style,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Number(f64),
    /// Where it can, it shares the bytes of its source.
    Text(Substr),
    List(Box<[Value]>),
    Map(Box<[(Value, Value)]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// In quotes, brackets or braces.
    Enclosed,
    Block,
}

impl Value {
    pub const NULL: Self = Self {
        data: Data::Null,
        style: Style::Plain,
        span: 0..0,
    };

    pub fn as_str(&self) -> Option<&str> {
        if let Data::Text(text) = &self.data {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(value) = self.data {
            Some(value)
        } else {
            None
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.data, Data::List(_) | Data::Map(_))
    }

    pub fn entries(&self) -> &[(Value, Value)] {
        if let Data::Map(entries) = &self.data {
            entries
        } else {
            &[]
        }
    }

    /// A list's items, or any other value alone.
    pub fn items(&self) -> &[Value] {
        if let Data::List(items) = &self.data {
            items
        } else {
            std::slice::from_ref(self)
        }
    }

    /// A list's items, or a mapping's keys and values.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let items = match &self.data {
            Data::List(items) => &items[..],
            _ => &[],
        };
        let entries = self.entries().iter().flat_map(|(key, value)| [key, value]);
        items.iter().chain(entries)
    }

    /// The last value of `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries()
            .iter()
            .rfind(|(name, _)| name.as_str() == Some(key))
            .map(|(_, value)| value)
    }

    /// Like `get`, looking through `<<` merge keys too.
    pub fn get_merged(&self, key: &str) -> Option<&Value> {
        self.get(key).or_else(|| {
            self.get("<<")?
                .items()
                .iter()
                .find_map(|base| base.get_merged(key))
        })
    }

    /// What JavaScript's `String(value)` gives.
    pub fn to_js_string(&self) -> Cow<'_, str> {
        match &self.data {
            Data::Null => "null".into(),
            Data::Bool(value) => value.to_string().into(),
            Data::Number(number) => ryu_js::Buffer::new().format(*number).to_owned().into(),
            Data::Text(text) => text.as_str().into(),
            Data::List(items) => {
                let texts: Vec<_> = items.iter().map(Self::to_js_item).collect();
                texts.join(",").into()
            }
            Data::Map(_) => "[object Object]".into(),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.data {
            Data::Null => serde_json::Value::Null,
            Data::Bool(value) => (*value).into(),
            // As JavaScript writes it, without a `.0`.
            Data::Number(_) => self.to_js_string().parse().unwrap_or_default(),
            Data::Text(text) => text.as_str().into(),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.to_js_string(), value.to_json()))
                .collect(),
        }
    }

    fn to_js_item(&self) -> Cow<'_, str> {
        if self.is_null() {
            return "".into();
        }
        self.to_js_string()
    }

    /// `true`, `yes`, `on` or `1` and their opposites, in any case, quoted or padded.
    pub fn as_loose_bool(&self) -> Option<bool> {
        if self.is_collection() {
            return None;
        }
        let word = text::js_trim(&self.to_js_string()).to_ascii_lowercase();
        match word.as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self.data {
            Data::Null => "empty",
            Data::Bool(_) => "a boolean",
            Data::Number(_) => "a number",
            Data::Text(_) => "text",
            Data::List(_) => "a list",
            Data::Map(_) => "a mapping",
        }
    }
}

impl Data {
    /// What a scalar without quotes is, by YAML's core schema.
    pub(super) fn of_plain(plain: Substr) -> Self {
        match &*plain {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "true" | "True" | "TRUE" => Self::Bool(true),
            "false" | "False" | "FALSE" => Self::Bool(false),
            other => number(other).map_or(Self::Text(plain), Self::Number),
        }
    }
}

fn number(plain: &str) -> Option<f64> {
    if let Some(digits) = plain.strip_prefix("0x") {
        return in_radix(digits, 16);
    }
    if let Some(digits) = plain.strip_prefix("0o") {
        return in_radix(digits, 8);
    }
    match plain {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN),
        _ if plain.bytes().all(is_in_decimals) => plain.parse().ok(),
        _ => None,
    }
}

fn is_in_decimals(byte: u8) -> bool {
    byte.is_ascii_digit() || b"+-.eE".contains(&byte)
}

fn in_radix(digits: &str, radix: u32) -> Option<f64> {
    let mut value = 0.0;
    for digit in digits.chars() {
        value = value * f64::from(radix) + f64::from(digit.to_digit(radix)?);
    }
    (!digits.is_empty()).then_some(value)
}
