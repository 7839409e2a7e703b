//! Cursor, from its documentation alone: it cannot be run against a stub, so its listing is never
//! exact.

mod plugins;
mod transcript;

use super::listing::{drop_repeated_files, shadow};
use super::transcript::Transcripts;
use super::walk::Walk;
use super::{
    Entry, Facts, Home, Host, Instructions, Launch, Listing, Offers, Reason, Scope, State,
    frontmatter,
};
use crate::files::{Node, Tree};
use crate::paths;
use crate::skill::{Document, Fault, GUARD_KEY, Reading};
use crate::syntax::yaml;
use crate::text::{self, utf16_len};

static FACTS: Facts = Facts {
    id: "cursor",
    name: "Cursor",
    version: None,
    markers: &[".cursor"],
    plugin_markers: &[".cursor-plugin"],
    roots: &[
        ".cursor/skills",
        ".agents/skills",
        ".claude/skills",
        ".codex/skills",
    ],
    homes: &[Home {
        environment_variable: None,
        default: ".cursor",
        subfolder: "",
    }],
    listed_keys: &["description"],
    description_cap: None,
    reads_guard_key: true,
    asks_consent: false,
    guard_file: None,
    instructions: Instructions::AGENTS_MD,
    compaction_tokens: None,
    call_sign: None,
};

/// Only these count in a subfolder of the repository.
const NESTED_ROOTS: &[&str] = &[".cursor/skills", ".agents/skills"];
const FRAME: usize = "<agent_skill fullPath=\"\"></agent_skill>\n".len();

pub(super) struct Cursor;

impl Host for Cursor {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    /// Users report that a skill whose frontmatter fails is still listed, by its path alone.
    fn read(&self, document: &Document) -> Reading {
        read(document).unwrap_or_else(|fault| fault.survived().into())
    }

    fn list(&self, launch: &Launch) -> Listing {
        let mut entries = launch.with_collection(|| find(launch));
        for plugin in &launch.install.plugins {
            entries.extend(plugins::skills(launch, plugin));
        }

        drop_repeated_files(&mut entries);
        shadow(&mut entries, |entry| {
            entry.is_loaded() && entry.scope != Scope::User
        });
        for entry in &mut entries {
            entry.location = launch.environment().as_host_sees(&entry.path);
            entry.price(
                FRAME + utf16_len(&entry.location) + utf16_len(entry.description_or_empty()),
            );
            if entry
                .reading()
                .is_some_and(|reading| reading.waits_on_paths)
            {
                entry.demote(State::Hidden, Reason::Paths);
            } else if entry.description.is_none() {
                entry.demote(State::NameOnly, Reason::Fault);
            }
        }
        launch.listing(entries)
    }

    fn render(&self, entry: &Entry) -> String {
        format!(
            "<agent_skill fullPath=\"{}\">{}</agent_skill>\n",
            entry.location,
            entry.description_or_empty()
        )
    }

    fn plugins<'t>(&self, tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
        plugins::offers(tree, folder)
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts::Lines(&transcript::FORMAT))
    }
}

fn find(launch: &Launch) -> Vec<Entry> {
    let folders = launch.up_to_git().unwrap_or_else(|| vec![&launch.cwd.path]);
    let mut entries = Vec::new();
    for folder in folders.iter().filter(|folder| !launch.is_home(folder)) {
        let roots = if Some(folder) == folders.last() {
            FACTS.roots
        } else {
            NESTED_ROOTS
        };
        entries.extend(search(launch, folder, roots, Scope::Project));
    }
    if let Some(home) = launch.environment().home() {
        entries.extend(search(launch, home, FACTS.roots, Scope::User));
    }
    entries
}

fn search(launch: &Launch, folder: &str, roots: &[&str], scope: Scope) -> Vec<Entry> {
    roots
        .iter()
        .flat_map(|root| launch.search(&Walk::DEFAULT, &paths::join(folder, root), scope))
        .collect()
}

fn read(document: &Document) -> Result<Reading, Fault> {
    let opens = |line: &str| text::without_bom(line).trim_end() == "---";
    let Some(block) = frontmatter::between(&document.text, opens, |line| line.starts_with("---"))
    else {
        return Err(frontmatter::unseen(document));
    };
    match document.yaml(block.yaml).as_ref() {
        Ok(yaml) => Ok(take_fields(&yaml.root)),
        Err(error) => Err(frontmatter::fault_of(error)),
    }
}

fn take_fields(fields: &yaml::Value) -> Reading {
    let description = fields.get("description").filter(|value| !value.is_null());
    let patterns = fields
        .get("paths")
        .or(fields.get("globs"))
        .map_or(&[][..], yaml::Value::items);
    Reading {
        description: description.map(|value| value.to_js_string().trim().into()),
        fault: description
            .is_none()
            .then(|| Fault::no_description().survived()),
        manual: fields.get(GUARD_KEY).and_then(yaml::Value::as_bool) == Some(true),
        waits_on_paths: patterns
            .iter()
            .filter_map(yaml::Value::as_str)
            .any(|pattern| !pattern.trim().is_empty()),
        ..Reading::default()
    }
}
