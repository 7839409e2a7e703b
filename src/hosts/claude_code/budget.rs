//! The cap on one description, the budget for all, and who keeps a description when they do not fit.

use rayon::prelude::*;

use super::columns::width;
use super::facts;
use super::settings::Settings;
use crate::hosts::{Budget, Entry, Launch, Raise, Reason, Scope, State};
use crate::text::{utf16_len, utf16_prefix};

const DAY_MS: f64 = 86_400_000.0;
/// A suggested fraction is a whole number of these.
const FRACTION_STEPS: f64 = 1000.0;

/// Prices the entries, drops what does not fit, and returns the model with its budget.
pub(super) fn fit(entries: &mut [Entry], launch: &Launch, settings: &Settings) -> (String, Budget) {
    let cap = settings.cap();
    entries
        .par_iter_mut()
        .with_min_len(256)
        .for_each(|entry| price(entry, cap));
    let (model, window) = model_and_window(launch.model, settings);
    let limit_at = |fraction: f64| ((window * fraction).floor() as usize).max(1);
    let fixed_limit = number(settings, facts::BUDGET_VARIABLE);
    let limit = fixed_limit.map_or_else(
        || {
            limit_at(
                settings.merged[facts::FRACTION_KEY]
                    .as_f64()
                    .unwrap_or(facts::FRACTION),
            )
        },
        |limit| limit as usize,
    );

    if let Some(last) = entries.iter_mut().rfind(|entry| entry.is_listed()) {
        // The last line has no line end.
        last.price(last.cost - 1);
    }
    let total = |entries: &[Entry]| entries.iter().map(|entry| entry.cost).sum::<usize>();
    let needed = total(entries);
    let mut raise = None;
    if needed > limit {
        drop_descriptions(entries, needed - limit, settings);
        let (keys, value): (&'static [&'static str], _) = match fixed_limit {
            Some(_) => (
                &["env", facts::BUDGET_VARIABLE],
                Some(needed.to_string().into()),
            ),
            None => (
                &[facts::FRACTION_KEY],
                (1..=FRACTION_STEPS as u32)
                    .map(|steps| f64::from(steps) / FRACTION_STEPS)
                    .find(|fraction| limit_at(*fraction) >= needed)
                    .map(Into::into),
            ),
        };
        raise = value.map(|value| Raise {
            file: settings.file_for(keys),
            keys,
            value,
        });
    }
    (
        model,
        Budget {
            unit: "characters",
            limit,
            needed,
            used: total(entries),
            window: Some(window),
            raise,
        },
    )
}

fn builtin(entry: &Entry) -> Option<&'static facts::BuiltIn> {
    (entry.scope == Scope::Builtin).then(|| {
        facts::BUILT_INS
            .iter()
            .find(|builtin| builtin.name == entry.name)
    })?
}

/// `- `, the label and the line end.
fn name_cost(entry: &Entry) -> usize {
    width(&entry.label) + 3
}

fn price(entry: &mut Entry, cap: usize) {
    let mut text = std::borrow::Cow::from(
        entry
            .reading
            .and_then(|reading| reading.description.as_deref())
            .unwrap_or_default(),
    );
    if entry.reading.is_some_and(|reading| reading.from_body)
        && (text.is_empty() || text.starts_with(" - "))
    {
        text = format!(
            "{}{text}",
            if entry.is_command {
                "Custom command"
            } else {
                "Skill"
            }
        )
        .into();
    }
    let mut columns = 0;
    if let Some(builtin) = builtin(entry) {
        let kept = builtin.length.min(cap);
        columns = kept - builtin.newlines.iter().filter(|at| **at + 1 < kept).count();
    } else if text.len() > cap && utf16_len(&text) > cap {
        let (head, split_pair) = utf16_prefix(&text, cap - 1);
        // Half a surrogate pair costs nothing, and reaches the model as U+FFFD.
        columns = width(head) + 1;
        text = format!("{head}{}…", if split_pair { "\u{fffd}" } else { "" }).into();
        entry.demote(State::Cut, Reason::Cap);
    } else if entry.is_loaded() {
        columns = width(&text);
    }
    entry.price(
        name_cost(entry)
            + if entry.state == State::NameOnly {
                0
            } else {
                ": ".len() + columns
            },
    );
    entry.description = entry.description.take().map(|_| text);
}

/// Takes the entries by usage; each keeps its whole description if that still fits.
fn drop_descriptions(entries: &mut [Entry], overflow: usize, settings: &Settings) {
    let now = jiff::Timestamp::now().as_millisecond() as f64;
    let score = |entry: &Entry| {
        let usage = settings.state["skillUsage"].get(&entry.name)?;
        let days = (now - usage["lastUsedAt"].as_f64()?) / DAY_MS;
        Some(usage["usageCount"].as_f64()? * 0.5f64.powf(days / 7.0).max(0.1))
    };
    let last = entries
        .iter()
        .rfind(|entry| entry.is_listed())
        .map(|entry| entry.label.clone());
    let exposed = entries.iter_mut().filter(|entry| {
        entry.state <= State::Cut && !builtin(entry).is_some_and(|builtin| builtin.protected)
    });
    let mut exposed: Vec<_> = exposed
        .map(|entry| {
            (
                score(entry).unwrap_or(0.0),
                entry.cost + usize::from(Some(&entry.label) == last.as_ref()) - name_cost(entry),
                entry,
            )
        })
        .collect();
    exposed.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = exposed
        .iter()
        .map(|(_, extra, _)| extra)
        .sum::<usize>()
        .saturating_sub(overflow);
    for (_, extra, entry) in exposed {
        match left.checked_sub(extra) {
            Some(rest) => left = rest,
            None => {
                entry.demote(State::NameOnly, Reason::Budget);
                entry.cost -= extra;
            }
        }
    }
}

/// The model's id, and its context window in characters.
fn model_and_window(chosen: Option<&str>, settings: &Settings) -> (String, f64) {
    let from_variable = settings.variable("ANTHROPIC_MODEL");
    let written = chosen
        .or(from_variable.as_deref())
        .or(settings.merged["model"].as_str())
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .unwrap_or("default");
    let lower = written.to_ascii_lowercase();
    let (bare, asks_long) = lower
        .strip_suffix("[1m]")
        .map_or((lower.as_str(), false), |bare| (bare, true));
    let alias = facts::MODEL_ALIASES
        .iter()
        .find(|(alias, _)| *alias == bare)
        .map(|(_, model)| *model);
    let id = alias.unwrap_or(bare);
    let is_older = facts::OLDER_MODELS.iter().any(|family| id.contains(family));
    let is_long = (asks_long || !is_older) && !settings.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT");
    let may_be_set = settings.is_on("DISABLE_COMPACT") || (!id.contains("claude-") && !asks_long);
    let tokens = number(settings, "CLAUDE_CODE_MAX_CONTEXT_TOKENS")
        .filter(|_| may_be_set)
        .unwrap_or(if is_long {
            facts::LONG_WINDOW
        } else {
            facts::SHORT_WINDOW
        });
    let shown = [
        alias.unwrap_or(&written[..bare.len()]),
        if asks_long && is_older { "[1m]" } else { "" },
    ]
    .concat();
    (shown, tokens * if is_older { 4.0 } else { 3.0 })
}

/// A variable's number, unless it is 0. It may be hexadecimal, or have an exponent or thousands separators.
fn number(settings: &Settings, variable: &str) -> Option<f64> {
    let value = settings.variable(variable)?;
    let value = value.trim();
    let is_grouped = |separator: &char| {
        let mut groups = value.trim_start_matches(['+', '-']).split(*separator);
        value.contains(*separator)
            && groups
                .next()
                .is_some_and(|first| (1..=3).contains(&first.len()))
            && groups.all(|group| group.len() == 3)
    };
    let digits = ['_', ',', ' '].into_iter().find(is_grouped).map_or_else(
        || value.to_owned(),
        |separator| value.replace(separator, ""),
    );
    let number = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16).ok()? as f64,
        None => digits
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite() || digits.ends_with("Infinity"))?,
    };
    (number != 0.0).then_some(number)
}
