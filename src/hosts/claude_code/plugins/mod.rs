//! Plugins: which of them the host takes, and what they bring to the listing.

mod commands;
mod components;
mod dependencies;
mod enabled;
mod manifest;
mod marketplace;

use std::sync::LazyLock;

pub(super) use enabled::enabled;
use manifest::Declared;
pub(super) use marketplace::offers;

use super::folders;
use crate::hosts::listing::drop_repeated_files;
use crate::hosts::{Entry, Launch, Plugin, Reason, State};
use crate::syntax::schema::Schemas;

pub(super) static SCHEMAS: LazyLock<Schemas> =
    LazyLock::new(|| Schemas::new(include_str!("../plugin.schemas.json")));

/// What plugins bring, each kind in the order of the plugins.
#[derive(Default)]
pub(super) struct Brought {
    pub workflows: Vec<Entry>,
    pub commands: Vec<Entry>,
    pub skills: Vec<Entry>,
}

impl Brought {
    fn by<'t>(launch: &Launch<'t>, plugin: &Declared<'_, 't>) -> Self {
        let prefix = plugin.prefix();
        components::note_broken_agents(launch, plugin);
        Self {
            workflows: admit_all(
                launch.as_supposed(components::workflows(launch, plugin)),
                prefix,
            ),
            commands: admit_all(launch.as_supposed(commands::all(launch, plugin)), prefix),
            skills: admit_all(components::skills(launch, plugin), prefix),
        }
    }

    fn in_order(self) -> Vec<Entry> {
        [self.workflows, self.commands, self.skills]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// The `enabled` plugins, then those of the install that are not among them.
pub(super) fn load<'t>(launch: &Launch<'t>, enabled: &[Plugin<'t>]) -> Brought {
    let mut declared: Vec<_> = enabled
        .iter()
        .map(|plugin| Declared::of(launch.tree, plugin))
        .collect();
    dependencies::refuse_unless_enabled(&mut declared);
    for plugin in launch.install.plugins_beyond(enabled) {
        let mut installed = Declared::of(launch.tree, plugin);
        if !installed.is_refused() {
            let stray = installed.accept_stray_manifest(launch.tree).err();
            installed.refusal = stray.or(plugin.unmet_dependency.clone());
        }
        declared.push(installed);
    }

    let mut all = Brought::default();

    for plugin in declared {
        let brought = Brought::by(launch, &plugin);
        if let Some(refusal) = plugin.refusal {
            plugin
                .plugin
                .note_refusal(launch, refusal, &brought.in_order());
        } else if !plugin.plugin.is_out_of_reach {
            all.workflows.extend(brought.workflows);
            all.commands.extend(brought.commands);
            all.skills.extend(brought.skills);
        }
    }
    drop_repeated_files(&mut all.skills);
    all
}

fn admit_all(mut entries: Vec<Entry>, prefix: &str) -> Vec<Entry> {
    for entry in &mut entries {
        folders::refuse_if_large(entry);
        let name = if entry.is_command {
            entry.name.to_string()
        } else {
            sanitised(&entry.name)
        };
        entry.rename(format!("{prefix}:{name}"));
        if is_undescribed(entry) {
            entry.demote(State::Hidden, Reason::Undescribed);
        }
    }
    entries
}

/// Each UTF-16 unit that is no ASCII letter, digit or `_` becomes a `-`.
fn sanitised(name: &str) -> String {
    let mut sanitised = String::new();
    for character in name.chars() {
        if character.is_ascii_alphanumeric() || character == '_' {
            sanitised.push(character);
        } else {
            sanitised += &"-".repeat(character.len_utf16());
        }
    }
    sanitised
}

/// In a plugin, the body's first line does not stand in for a description.
fn is_undescribed(entry: &Entry) -> bool {
    entry
        .reading()
        .is_some_and(|reading| reading.from_body && !reading.says_when)
}
