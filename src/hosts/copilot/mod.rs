//! GitHub Copilot CLI: strict about types, and past its budget every later skill is listed by name
//! alone.

mod facts;
mod find;
mod read;
mod transcript;

use serde_json::Value;

use super::launch::SettingsFormat;
use super::transcript::Transcripts;
use super::{
    Budget, Entry, Facts, Host, Launch, Listing, Problem, ProblemKind, Raise, Reason,
    SettingEffect, State, Unit, xml,
};
use crate::paths::{self, RealPath};
use crate::skill::{Document, Reading};
use crate::syntax::json::{self, Spans};

const SETTINGS: SettingsFormat = SettingsFormat {
    parse: json::parse_with_comments,
    mend: json::without_trailing_commas,
    reaction: "ignores this file",
};

pub(super) struct Copilot;

impl Host for Copilot {
    fn facts(&self) -> &'static Facts {
        &facts::FACTS
    }

    fn read(&self, document: &Document) -> Reading {
        read::skill(document)
    }

    fn list(&self, launch: &Launch) -> Listing {
        let settings = personal_settings(launch).unwrap_or_default();
        note_repository_settings(launch);
        let mut entries = find::all(launch, &settings);
        let disabled: Vec<_> = json::strings(&settings["disabledSkills"]).collect();
        for entry in &mut entries {
            if entry.file().is_some() {
                entry.price(cost_of(entry));
            }
            if disabled.contains(&entry.name.as_str()) {
                entry.apply_setting(SettingEffect::Off, "`disabledSkills`");
            }
        }
        let budget = fit(
            &mut entries,
            launch.supposition.limit.unwrap_or_else(|| limit(launch)),
        );
        Listing {
            budget: Some(budget),
            cap: Some(facts::CAP),
            ..launch.listing(entries)
        }
    }

    fn render(&self, entry: &Entry) -> String {
        let Some(description) = &entry.description else {
            return format!("{}\n", entry.label);
        };
        xml::skill_element(
            "",
            [
                ("name", &entry.label),
                ("description", &xml::escape(description)),
                ("location", &entry.location),
            ],
        )
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts::Lines(&transcript::FORMAT))
    }
}

fn personal_settings(launch: &Launch) -> Option<Value> {
    let (_, settings) = launch.settings(
        &facts::HOME.join(launch.environment(), "settings.json")?,
        &SETTINGS,
    )?;
    Some(settings)
}

fn note_repository_settings(launch: &Launch) {
    let path = paths::join(&launch.cwd.path, ".github/copilot/settings.json");
    let Some((file, settings)) = launch.settings(&path, &SETTINGS) else {
        return;
    };
    for key in ["disabledSkills", "skillDirectories"]
        .into_iter()
        .filter(|key| settings.get(key).is_some())
    {
        launch.note(Problem {
            kind: ProblemKind::Ignored,
            file: RealPath::clone(&file.path),
            span: Spans::of(&launch.tree.document(file).text).of_key(&[key]),
            message: format!("Copilot ignores `{key}` in a repository's settings"),
            details: Vec::new(),
            help: "it counts only in ~/.copilot/settings.json".into(),
        });
    }
}

fn cost_of(entry: &Entry) -> usize {
    facts::FRAME
        + entry.label.len()
        + xml::escaped_len(entry.description_or_empty())
        + entry.location.len()
}

fn limit(launch: &Launch) -> usize {
    let set = launch
        .environment()
        .variable(facts::BUDGET_VARIABLE)
        .and_then(|limit| limit.trim().parse().ok());
    set.filter(|limit| *limit > 0).unwrap_or(facts::BUDGET)
}

/// From the first skill that does not fit, all go into one line of names, which has a limit of its
/// own.
fn fit(entries: &mut [Entry], limit: usize) -> Budget {
    let mut needed = 0;
    let mut used = 0;
    let mut names_line = facts::NAMES_LEAD_IN;
    for entry in entries.iter_mut().filter(|entry| entry.is_listed()) {
        needed += entry.cost;
        if needed <= limit {
            used = needed;
            continue;
        }
        let separator = if names_line == facts::NAMES_LEAD_IN {
            ""
        } else {
            ", "
        };
        entry.cost = separator.len() + entry.label.len();
        names_line += entry.cost;
        let state = if names_line <= facts::NAMES_LINE {
            State::NameOnly
        } else {
            State::Omitted
        };
        entry.demote(state, Reason::Budget);
    }
    let raise = (needed > limit).then(|| Raise {
        file: None,
        personal_file: None,
        keys: &[facts::BUDGET_VARIABLE],
        value: needed.into(),
    });
    Budget {
        unit: Unit::Characters,
        limit,
        needed,
        used,
        window: None,
        raise,
        small_model: None,
    }
}
