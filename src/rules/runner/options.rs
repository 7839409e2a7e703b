//! Each rule has a type of its own for its options. This reads the config's tables as those types.

use std::any::Any;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::config::{self, Level, RuleSetting, Word};
use crate::rules::{RULES, Rule};
use crate::syntax::SyntaxError;
use crate::text;

/// A value of some rule's options type.
pub(super) type AnyOptions = Box<dyn Any + Send + Sync>;

#[derive(Clone, Copy)]
pub struct OptionsType {
    parse: fn(toml::Table) -> Result<AnyOptions, toml::de::Error>,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NoOptions {}

impl OptionsType {
    pub const NONE: Self = Self::of::<NoOptions>();

    /// `T` must deny unknown fields, and must have a default for each of its own.
    pub const fn of<T: DeserializeOwned + JsonSchema + Send + Sync + 'static>() -> Self {
        Self {
            parse: |table| Ok(Box::new(table.try_into::<T>()?)),
            schema: T::json_schema,
        }
    }

    /// Tries each option on its own, so that an error can point at the one that is wrong.
    pub(super) fn validate(self, rule: &Word, setting: &RuleSetting) -> Result<(), SyntaxError> {
        for (key, value) in &setting.options {
            let alone = toml::Table::from_iter([(key.get_ref().clone(), value.get_ref().clone())]);
            let Err(error) = (self.parse)(alone) else {
                continue;
            };
            return Err(match config::unknown_name(error.message()) {
                Some((unknown, known)) if unknown == key.get_ref() => {
                    config::error_at(key, unknown_option(rule, unknown, &known))
                }
                _ => SyntaxError {
                    message: config::with_suggestion(error.message()),
                    span: value.span(),
                },
            });
        }
        Ok(())
    }

    /// `settings` come weakest first, and each has passed `validate`.
    pub(super) fn resolve<'s>(self, settings: impl Iterator<Item = &'s RuleSetting>) -> AnyOptions {
        let mut merged = toml::Table::new();
        for (key, value) in settings.flat_map(|setting| &setting.options) {
            lay_over(&mut merged, key.get_ref(), value.get_ref());
        }
        (self.parse)(merged).expect("options that are valid one by one are valid together")
    }
}

fn unknown_option(rule: &Word, unknown: &str, known: &[&str]) -> String {
    let known = [&["severity"], known].concat();
    match text::nearest(unknown, known.iter().copied()) {
        Some(near) => format!("unknown key `{unknown}`; did you mean `{near}`?"),
        None => format!(
            "`{rule}` has no option `{unknown}`; it takes {}",
            known.join(", ")
        ),
    }
}

/// A later value replaces an earlier one, but lists add up.
fn lay_over(table: &mut toml::Table, key: &str, value: &toml::Value) {
    match (table.get_mut(key), value) {
        (Some(toml::Value::Array(earlier)), toml::Value::Array(later)) => {
            earlier.extend_from_slice(later)
        }
        (Some(toml::Value::Table(earlier)), toml::Value::Table(later)) => {
            for (key, value) in later {
                lay_over(earlier, key, value);
            }
        }
        _ => {
            table.insert(key.to_owned(), value.clone());
        }
    }
}

/// The JSON Schema of a table of rules. Any key but a built-in rule's is taken for a custom one.
pub fn schema_of_rules(generator: &mut SchemaGenerator) -> Value {
    let mut described = serde_json::Map::new();
    for rule in RULES {
        described.insert(rule.id.to_owned(), schema_of_rule(rule, generator));
    }
    let of_custom_rule = json!({"anyOf": forms_of_setting(OptionsType::NONE, generator)});
    json!({"type": "object", "properties": described, "additionalProperties": of_custom_rule})
}

fn schema_of_rule(rule: &Rule, generator: &mut SchemaGenerator) -> Value {
    json!({"description": rule.summary(), "anyOf": forms_of_setting(rule.options, generator)})
}

/// A bare severity, and a table.
fn forms_of_setting(options: OptionsType, generator: &mut SchemaGenerator) -> [Value; 2] {
    let level = generator.subschema_for::<Level>().to_value();
    let mut table = (options.schema)(generator).to_value();
    table["properties"]["severity"] = level.clone();
    [level, table]
}
