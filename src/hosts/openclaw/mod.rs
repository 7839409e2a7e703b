//! OpenClaw: past its budget it cuts all descriptions alike, then drops them, then drops skills.
//!
//! Its workspace is a folder of its own, and not the working folder. A project is taken for that
//! workspace.

mod budget;
mod config;
mod facts;
mod find;
mod gates;
mod plugins;
mod read;
mod transcript;

use config::Config;

use super::listing::shadow;
use super::transcript::Transcripts;
use super::{Entry, Facts, Host, Launch, Listing, Offers, collate, xml};
use crate::files::{Node, Tree};
use crate::skill::{Document, Reading};

pub(super) struct OpenClaw;

impl Host for OpenClaw {
    fn facts(&self) -> &'static Facts {
        &facts::FACTS
    }

    fn read(&self, document: &Document) -> Reading {
        read::read(document).unwrap_or_else(Reading::from)
    }

    fn list(&self, launch: &Launch) -> Listing {
        let config = Config::load(launch);
        let mut entries = find::all(launch, &config);
        shadow(&mut entries, Entry::is_loaded);
        collate(&mut entries, |entry| &entry.name);
        let assumption = gates::apply(launch, &config, &mut entries);
        let budget = budget::fit(&mut entries, &config);
        Listing {
            budget: Some(budget),
            exact: assumption.is_none(),
            assumption,
            ..launch.listing(entries)
        }
    }

    fn render(&self, entry: &Entry) -> String {
        let (name, location) = (xml::escape(&entry.label), xml::escape(&entry.location));
        match entry.description.as_deref().map(xml::escape) {
            Some(description) => xml::skill_element(
                "  ",
                [
                    ("name", &name),
                    ("description", &description),
                    ("location", &location),
                ],
            ),
            None => xml::skill_element("  ", [("name", &name), ("location", &location)]),
        }
    }

    fn plugins<'t>(&self, tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
        plugins::offers(tree, folder)
    }

    fn is_named_by(&self, tree: &Tree, skill_file: &Node) -> bool {
        let Ok(file) = tree.follow(skill_file) else {
            return false;
        };
        // Reading each skill as this host would is the dearer test.
        let metadata = tree
            .summary(file)
            .frontmatter
            .written("metadata")
            .unwrap_or_default();
        read::OWN_KEYS.iter().any(|key| metadata.contains(key))
            && (self as &dyn Host).reading(tree, file).gates.is_some()
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts::Database {
            name: facts::FACTS.id,
            read: transcript::sessions,
        })
    }
}
