//! The cap on one description, the budget for all, and who keeps a description when they do not
//! fit.

use rayon::prelude::*;

use arcstr::Substr;

use super::columns::width;
use super::facts::{self, BuiltIn};
use super::model;
use super::settings::Settings;
use crate::hosts::{Budget, Entry, Raise, Reason, Scope, SmallModel, State, Unit};
use crate::text::{utf16_len, utf16_prefix};

const DAY_MS: f64 = 86_400_000.0;
/// A use counts half as much after this many days, but never less than `LEAST_WEIGHT`.
const HALF_LIFE_DAYS: f64 = 7.0;
const LEAST_WEIGHT: f64 = 0.1;
/// A suggested fraction is a whole number of thousandths.
const FRACTION_STEPS: u32 = 1000;
const ENTRIES_PER_THREAD: usize = 256;

/// Prices the entries, and drops the descriptions that do not fit. `window` is in characters.
pub(super) fn fit(
    entries: &mut [Entry],
    window: f64,
    settings: &Settings,
    supposed_limit: Option<usize>,
) -> Budget {
    let cap = settings.cap();
    entries
        .par_iter_mut()
        .with_min_len(ENTRIES_PER_THREAD)
        .for_each(|entry| price(entry, cap));
    let last_listed = entries.iter().rposition(Entry::is_listed);
    if let Some(last) = last_listed {
        // The last line has no line end.
        entries[last].price(entries[last].cost - 1);
    }
    let limit = supposed_limit.unwrap_or_else(|| limit_in(window, settings));

    let needed = total_cost(entries);
    let mut raise = None;
    if needed > limit {
        drop_descriptions(entries, last_listed, needed - limit, settings);
        raise = least_raise(needed, window, settings);
    }
    Budget {
        unit: Unit::Characters,
        limit,
        needed,
        used: total_cost(entries),
        window: Some(window),
        raise,
        small_model: Some(small_model(settings)).filter(|small| small.limit < limit),
    }
}

fn limit_in(window: f64, settings: &Settings) -> usize {
    if let Some(fixed) = settings.number(facts::BUDGET_VARIABLE) {
        return fixed as usize;
    }
    let fraction = settings.merged[facts::FRACTION_KEY].as_f64();
    share_of(window, fraction.unwrap_or(facts::FRACTION))
}

fn small_model(settings: &Settings) -> SmallModel {
    SmallModel {
        name: facts::SMALL_MODEL,
        window: "200K",
        limit: limit_in(
            model::choose(Some(facts::SMALL_MODEL), settings).window,
            settings,
        ),
    }
}

fn total_cost(entries: &[Entry]) -> usize {
    entries.iter().map(|entry| entry.cost).sum()
}

fn share_of(window: f64, fraction: f64) -> usize {
    ((window * fraction).floor() as usize).max(1)
}

fn least_raise(needed: usize, window: f64, settings: &Settings) -> Option<Raise> {
    if settings.number(facts::BUDGET_VARIABLE).is_some() {
        let keys = &["env", facts::BUDGET_VARIABLE];
        return Some(Raise {
            file: settings.file_for(keys),
            personal_file: settings.personal_file_for(keys),
            keys,
            value: needed.to_string().into(),
        });
    }
    let mut fractions =
        (1..=FRACTION_STEPS).map(|steps| f64::from(steps) / f64::from(FRACTION_STEPS));
    let fraction = fractions.find(|fraction| share_of(window, *fraction) >= needed)?;
    let keys = &[facts::FRACTION_KEY];
    Some(Raise {
        file: settings.file_for(keys),
        personal_file: settings.personal_file_for(keys),
        keys,
        value: fraction.into(),
    })
}

fn builtin(entry: &Entry) -> Option<&'static BuiltIn> {
    if entry.scope != Scope::Builtin {
        return None;
    }
    facts::BUILT_INS
        .iter()
        .find(|builtin| builtin.name == entry.name)
}

fn name_cost(entry: &Entry) -> usize {
    "- \n".len() + width(&entry.label)
}

fn price(entry: &mut Entry, cap: usize) {
    let columns = match builtin(entry) {
        Some(builtin) => columns_of_builtin(builtin, cap),
        None => cut_to_cap(entry, cap),
    };
    let description_cost = if entry.state == State::NameOnly {
        0
    } else {
        ": ".len() + columns
    };
    entry.price(name_cost(entry) + description_cost);
}

fn columns_of_builtin(builtin: &BuiltIn, cap: usize) -> usize {
    let kept = builtin.length.min(cap);
    kept - builtin.newlines.iter().filter(|at| **at + 1 < kept).count()
}

/// Gives the entry the description that the host lists, and returns its columns.
fn cut_to_cap(entry: &mut Entry, cap: usize) -> usize {
    let mut text = whole_description(entry);
    let mut columns = 0;
    if text.len() > cap && utf16_len(&text) > cap {
        let (head, splits_a_pair) = utf16_prefix(&text, cap - 1);
        // Half a surrogate pair costs nothing, and reaches the model as U+FFFD.
        columns = width(head) + 1;
        text = format!("{head}{}…", if splits_a_pair { "\u{fffd}" } else { "" }).into();
        entry.demote(State::Cut, Reason::Cap);
    } else if entry.is_loaded() {
        columns = width(&text);
    }
    if entry.description.is_some() {
        entry.description = Some(text);
    }
    columns
}

/// With no description and an empty body, the host says what kind of thing it is.
fn whole_description(entry: &Entry) -> Substr {
    let Some(reading) = entry.reading() else {
        return Substr::new();
    };
    let text = reading.description.clone().unwrap_or_default();
    let has_no_words = reading.from_body && (text.is_empty() || text.starts_with(" - "));
    if !has_no_words {
        return text;
    }
    let kind = match (entry.scope, entry.is_command) {
        (Scope::Plugin, true) => "Plugin command",
        (Scope::Plugin, false) => "Plugin skill",
        (_, true) => "Custom command",
        (_, false) => "Skill",
    };
    format!("{kind}{text}").into()
}

/// A description that the budget may take.
struct AtRisk {
    position: usize,
    cost: usize,
    usage: f64,
}

/// Takes the entries by usage; each keeps its whole description if that still fits.
fn drop_descriptions(
    entries: &mut [Entry],
    last_listed: Option<usize>,
    overflow: usize,
    settings: &Settings,
) {
    let mut at_risk = Vec::new();
    for (position, entry) in entries.iter().enumerate() {
        let is_protected = builtin(entry).is_some_and(|builtin| builtin.protected);
        if entry.state <= State::Cut && !is_protected {
            let missing_line_end = usize::from(Some(position) == last_listed);
            let cost = entry.cost + missing_line_end - name_cost(entry);
            at_risk.push(AtRisk {
                position,
                cost,
                usage: usage(entry, settings).unwrap_or(0.0),
            });
        }
    }
    at_risk.sort_by(|a, b| b.usage.total_cmp(&a.usage));
    let mut room = at_risk
        .iter()
        .map(|one| one.cost)
        .sum::<usize>()
        .saturating_sub(overflow);
    for AtRisk { position, cost, .. } in at_risk {
        if cost <= room {
            room -= cost;
        } else {
            entries[position].demote(State::NameOnly, Reason::Budget);
            entries[position].cost -= cost;
        }
    }
}

fn usage(entry: &Entry, settings: &Settings) -> Option<f64> {
    let record = settings.state["skillUsage"].get(&*entry.name)?;
    let idle_days = (settings.environment.now.as_millisecond() as f64
        - record["lastUsedAt"].as_f64()?)
        / DAY_MS;
    let weight = 0.5f64.powf(idle_days / HALF_LIFE_DAYS).max(LEAST_WEIGHT);
    Some(record["usageCount"].as_f64()? * weight)
}
