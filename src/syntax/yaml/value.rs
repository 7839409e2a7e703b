//! A YAML value, and the ways in which hosts look at one.

use std::borrow::Cow;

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
    Text(String),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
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
            Data::Text(text) => text.into(),
            Data::List(items) => {
                let texts = items.iter().map(|item| {
                    if item.is_null() {
                        "".into()
                    } else {
                        item.to_js_string()
                    }
                });
                texts.collect::<Vec<_>>().join(",").into()
            }
            Data::Map(_) => "[object Object]".into(),
        }
    }

    /// `true`, `yes`, `on` or `1` and their opposites, in any case, quoted or padded.
    pub fn as_loose_bool(&self) -> Option<bool> {
        match text::js_trim(&self.to_js_string())
            .to_ascii_lowercase()
            .as_str()
        {
            _ if self.is_collection() => None,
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

/// The core schema's reading of a plain scalar, unless that is text.
pub(super) fn resolve(plain: &str) -> Option<Data> {
    let in_radix = |digits: &str, radix| {
        let value = digits.chars().try_fold(0.0, |value, digit| {
            Some(value * f64::from(radix) + f64::from(digit.to_digit(radix)?))
        });
        value.filter(|_| !digits.is_empty())
    };
    let number = match plain {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Data::Null),
        "true" | "True" | "TRUE" => return Some(Data::Bool(true)),
        "false" | "False" | "FALSE" => return Some(Data::Bool(false)),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => f64::INFINITY,
        "-.inf" | "-.Inf" | "-.INF" => f64::NEG_INFINITY,
        ".nan" | ".NaN" | ".NAN" => f64::NAN,
        _ if plain.starts_with("0x") => in_radix(&plain[2..], 16)?,
        _ if plain.starts_with("0o") => in_radix(&plain[2..], 8)?,
        _ if plain
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) =>
        {
            plain.parse().ok()?
        }
        _ => return None,
    };
    Some(Data::Number(number))
}
