//! pi: no budget, no cap, no built-in skills, and no repair of invalid YAML.

mod facts;
mod filters;
mod find;
mod package;
mod packages;
mod read;
pub(super) mod transcript;

use serde_json::Value;

use super::listing::{drop_repeated_files, shadow};
use super::transcript::Transcripts;
use super::{Entry, Facts, Host, Launch, Listing, Offers, xml};
use crate::files::{Node, Tree};
use crate::skill::{Document, Reading};

pub(super) struct Pi;

impl Host for Pi {
    fn facts(&self) -> &'static Facts {
        &facts::FACTS
    }

    fn read(&self, document: &Document) -> Reading {
        read::read(document).unwrap_or_else(Reading::from)
    }

    fn list(&self, launch: &Launch) -> Listing {
        let mut entries = launch.with_collection(|| find::all(launch));
        for plugin in &launch.install.plugins {
            entries.extend(package::skills(launch, plugin, &Value::Null));
        }

        drop_repeated_files(&mut entries);
        entries.iter_mut().for_each(Entry::use_declared_name);
        shadow(&mut entries, |entry| {
            entry.is_loaded() && entry.setting().is_none()
        });
        for entry in &mut entries {
            entry.location = launch.environment().as_host_sees(&entry.path);
            entry.price(facts::FRAME + texts_of(entry).map(xml::escaped_len).iter().sum::<usize>());
        }
        launch.listing(entries)
    }

    fn render(&self, entry: &Entry) -> String {
        let [name, description, location] = texts_of(entry).map(xml::escape);
        xml::skill_element(
            "  ",
            [
                ("name", &name),
                ("description", &description),
                ("location", &location),
            ],
        )
    }

    fn plugins<'t>(&self, tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
        package::offers(tree, folder)
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts::Lines(&transcript::FORMAT))
    }
}

fn texts_of(entry: &Entry) -> [&str; 3] {
    [&entry.label, entry.description_or_empty(), &entry.location]
}
