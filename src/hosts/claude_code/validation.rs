//! The values that Claude Code checks in a settings file. One bad value voids the whole file.

use std::sync::LazyLock;

use serde_json::Value;

use super::hooks;
use crate::syntax::SyntaxError;
use crate::syntax::json::{self, Spans};
use crate::syntax::schema::{self, Breach, Schemas};
use crate::text;

/// One for each key. `conformance/run.py settings` writes them.
static SCHEMAS: LazyLock<Schemas> =
    LazyLock::new(|| Schemas::new(include_str!("settings.schemas.json")));

pub(super) fn parse(source: &str) -> Result<Value, SyntaxError> {
    let settings = json::parse(source)?;
    match breaches(&settings).first() {
        None => Ok(settings),
        Some(breach) => Err(SyntaxError {
            message: breach.in_words(),
            span: Spans::of(source).of_key(&breach.keys),
        }),
    }
}

/// The text without trailing commas, and with what was meant in place of each bad value.
pub(super) fn mend(source: &str) -> Option<String> {
    let source = json::without_trailing_commas(source)?;
    let breaches = breaches(&json::parse(&source).ok()?);
    Some(text::splice(
        &source,
        schema::mend(&source, &Spans::of(&source), &breaches),
    ))
}

fn breaches(settings: &Value) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for (key, value) in json::members(settings) {
        let of_key = match key.as_str() {
            "hooks" => hooks::breaches(value),
            key if SCHEMAS.has(key) => SCHEMAS.breaches(key, value),
            key => Vec::from_iter(hooks::beside_the_table(key, value)),
        };
        breaches.extend(of_key.into_iter().map(|breach| breach.under(key)));
    }
    breaches
}
