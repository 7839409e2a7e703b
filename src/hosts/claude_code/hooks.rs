//! Hooks, only as far as they void a settings file or a plugin.
//!
//! The host forgives a broken hook, unless it may have been meant to stop a tool. Then it would
//! rather load nothing than run without it.

use serde_json::Value;

use super::plugins::SCHEMAS;
use crate::syntax::json;
use crate::syntax::schema::Breach;

const TABLE: &str = "must be an object with the events' names as its keys";
const GUARD_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// `table` should hold a list of matchers under each event's name.
pub(super) fn breaches(table: &Value) -> Vec<Breach> {
    if is_matcher(table) || json::items(table).any(may_be_hook) {
        return vec![Breach::new(&[], TABLE)];
    }
    let mut breaches = Vec::new();
    for (event, matchers) in json::members(table) {
        let of_event = of_event(event, matchers);
        breaches.extend(of_event.into_iter().map(|breach| breach.under(event)));
    }
    breaches
}

/// A plugin's file of hooks has its table under the key `hooks`.
pub(super) fn breaches_of_file(file: &Value) -> Vec<Breach> {
    if file.is_array() && (holds_guard(file) || json::items(file).any(is_matcher)) {
        return vec![Breach::new(&[], "must be an object with the key `hooks`")];
    }
    let mut all = Vec::new();
    for (key, value) in json::members(file) {
        let of_key = match (key.as_str(), value) {
            ("hooks", Value::Object(_) | Value::Null) if !value["type"].is_string() => {
                breaches(value)
            }
            ("hooks", _) => vec![Breach::new(&[], TABLE)],
            _ => Vec::from_iter(beside_the_table(key, value)),
        };
        all.extend(of_key.into_iter().map(|breach| breach.under(key)));
    }
    all
}

/// For a key that stands beside `hooks`, and not in it.
pub(super) fn beside_the_table(key: &str, value: &Value) -> Option<Breach> {
    let is_guard_event = GUARD_EVENTS
        .iter()
        .any(|event| event.eq_ignore_ascii_case(key));
    let is_misplaced = (is_guard_event && is_set(value)) || holds_guard(value) || is_matcher(value);
    is_misplaced.then(|| Breach::new(&[], "holds hooks, which belong under the key `hooks`"))
}

fn of_event(event: &str, matchers: &Value) -> Vec<Breach> {
    if GUARD_EVENTS.contains(&event) && !matchers.is_null() {
        return SCHEMAS.breaches("matchers", matchers);
    }
    let is_unknown = || !SCHEMAS.breaches("event", &event.into()).is_empty();
    if holds_guard(matchers) || (is_matcher(matchers) && is_unknown()) {
        return vec![Breach::new(
            &[],
            "holds hooks, which belong right under an event's name",
        )];
    }
    Vec::new()
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
}

fn is_matcher(value: &Value) -> bool {
    json::items(&value["hooks"]).next().is_some()
}

fn may_be_hook(value: &Value) -> bool {
    is_matcher(value)
        || holds_guard(value)
        || ["type", "command"].iter().any(|key| value[key].is_string())
}

fn holds_guard(value: &Value) -> bool {
    json::items(value).any(holds_guard)
        || json::members(value).any(|(key, inner)| {
            (GUARD_EVENTS.contains(&key.as_str()) && is_set(inner)) || holds_guard(inner)
        })
}
