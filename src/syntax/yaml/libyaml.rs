//! libyaml's grammar, by way of serde_yaml.

use serde::de::DeserializeOwned;

use super::{Data, Value};
use crate::syntax::SyntaxError;
use crate::text;

/// serde_yaml takes quadratic time over open brackets, and has no limit of its own.
const MAX_BRACKETS: usize = 2000;

/// Parses with libyaml's grammar, which some hosts use. Text must have passed `parse`'s limits
/// first.
pub fn deserialize<T: DeserializeOwned>(source: &str) -> Result<T, SyntaxError> {
    if memchr::memchr2_iter(b'[', b'{', source.as_bytes()).count() > MAX_BRACKETS {
        return Err(SyntaxError {
            message: format!("it holds more than {MAX_BRACKETS} brackets"),
            span: 0..0,
        });
    }
    serde_yaml::from_str(source).map_err(|error| {
        let at =
            source.floor_char_boundary(error.location().map_or(0, |location| location.index()));
        let message = crate::syntax::without_position(&error);
        SyntaxError {
            message,
            span: text::line_at(source, at),
        }
    })
}

impl From<serde_yaml::Value> for Value {
    fn from(value: serde_yaml::Value) -> Self {
        let data = match value {
            serde_yaml::Value::Null => Data::Null,
            serde_yaml::Value::Bool(value) => Data::Bool(value),
            serde_yaml::Value::Number(number) => Data::Number(number.as_f64().unwrap_or_default()),
            serde_yaml::Value::String(text) => Data::Text(text.into()),
            serde_yaml::Value::Sequence(items) => {
                Data::List(items.into_iter().map(Self::from).collect())
            }
            serde_yaml::Value::Mapping(entries) => Data::Map(
                entries
                    .into_iter()
                    .map(|(key, value)| (key.into(), value.into()))
                    .collect(),
            ),
            serde_yaml::Value::Tagged(tagged) => return tagged.value.into(),
        };
        Self { data, ..Self::NULL }
    }
}
