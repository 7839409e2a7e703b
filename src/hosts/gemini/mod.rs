//! Gemini CLI: no budget, no cap and no guard. It asks the user before the model may start a skill.

mod extensions;
mod facts;
mod find;
mod read;
mod settings;
mod transcript;

use settings::Settings;

use super::transcript::Transcripts;
use super::{
    Entry, Facts, Guarding, Hiding, Host, Launch, Listing, Offers, Scope, Setting, SkillFiles, xml,
};
use crate::files::{Environment, Node, Tree};
use crate::paths;
use crate::skill::{Document, Reading};
use crate::text::utf16_len;

pub(super) struct Gemini;

impl Host for Gemini {
    fn facts(&self) -> &'static Facts {
        &facts::FACTS
    }

    fn read(&self, document: &Document) -> Reading {
        read::read(document).unwrap_or_else(Reading::from)
    }

    fn list(&self, launch: &Launch) -> Listing {
        let settings = Settings::load(launch);
        let mut entries = find::built_ins();
        for plugin in &launch.install.plugins {
            entries.extend(extensions::skills(launch, plugin));
        }
        entries.extend(launch.with_collection(|| find::all(launch, &settings)));

        entries.iter_mut().for_each(Entry::use_declared_name);
        let mut entries = find::last_of_each_name(entries);
        for entry in &mut entries {
            if entry.scope != Scope::Builtin {
                entry.location = launch.environment().as_host_sees(&entry.path);
                entry.description = entry.description.take().map(without_blank_lines);
                entry.price(facts::FRAME + texts_of(entry).map(utf16_len).iter().sum::<usize>());
            }
            settings.apply(entry);
        }
        launch.listing(entries)
    }

    fn render(&self, entry: &Entry) -> String {
        let [name, description, location] = texts_of(entry);
        xml::skill_element(
            "  ",
            [
                ("name", name),
                ("description", description),
                ("location", location),
            ],
        )
    }

    fn plugins<'t>(&self, tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
        extensions::offers(tree, folder)
    }

    fn guard(&self, _: SkillFiles) -> Guarding {
        Guarding::OnlyBySettings
    }

    fn guard_advice(&self, skill: SkillFiles) -> String {
        format!(
            "for Gemini CLI, add `{}` to `skills.disabled` in .gemini/settings.json",
            skill.name
        )
    }

    fn setting_to_hide(&self, entry: &Entry, environment: &Environment) -> Option<Setting> {
        let is_for_project = entry.scope == Scope::Project;
        let folder = if is_for_project {
            paths::join(&environment.cwd, ".gemini")
        } else {
            facts::HOME.folder(environment)?
        };
        Some(Setting {
            file: paths::join(&folder, settings::FILE),
            keys: vec!["skills".into(), "disabled".into()],
            value: entry.name.to_string(),
            hiding: Hiding::ByListOfDisabled,
            is_for_project,
        })
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts::Lines(&transcript::FORMAT))
    }
}

fn texts_of(entry: &Entry) -> [&str; 3] {
    [&entry.label, entry.description_or_empty(), &entry.location]
}

/// In its whole prompt, three or more line ends become two.
fn without_blank_lines(mut description: arcstr::Substr) -> arcstr::Substr {
    while description.contains("\n\n\n") {
        description = description.replace("\n\n\n", "\n\n").into();
    }
    description
}
