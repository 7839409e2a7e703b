//! OpenCode 2 and 1: no budget and no cap. They share a parser and a config file, and differ in
//! most else.

mod config;
mod facts;
mod find;
mod read;
mod transcript;

use config::Config;
use facts::BuiltIn;
pub(super) use facts::OpenCode;

use super::listing::shadow;
use super::transcript::Transcripts;
use super::{
    Entry, Facts, Guarding, Hiding, Host, Launch, Listing, Reason, Setting, SettingEffect,
    SkillFiles, State, collate, guard, xml,
};
use crate::files::Environment;
use crate::paths;
use crate::skill::{Document, Reading, SKILL_FILE};
use crate::text::utf16_len;

impl Host for OpenCode {
    fn facts(&self) -> &'static Facts {
        match self {
            Self::One => &facts::ONE,
            Self::Two => &facts::TWO,
        }
    }

    fn read(&self, document: &Document) -> Reading {
        read::read(document, *self)
    }

    fn list(&self, launch: &Launch) -> Listing {
        let config = Config::load(launch, *self);
        let mut entries = launch.with_collection(|| find::all(launch, &config));

        for entry in &mut entries {
            self.admit(entry, launch);
        }
        entries.extend(
            self.built_ins()
                .iter()
                .map(|builtin| self.entry_of(builtin)),
        );
        shadow(&mut entries, Entry::is_loaded);
        // Version 1 loads files concurrently, and whichever comes last wins.
        let exact = *self == Self::Two || entries.iter().all(|entry| entry.shadowed_by().is_none());
        collate(&mut entries, |entry| &entry.name);
        for entry in entries
            .iter_mut()
            .filter(|entry| config.denies(&entry.name))
        {
            entry.apply_setting(SettingEffect::Off, "a `deny` rule");
        }
        Listing {
            exact,
            ..launch.listing(entries)
        }
    }

    fn render(&self, entry: &Entry) -> String {
        xml::skill_element("  ", self.fields(entry))
    }

    fn guard(&self, skill: SkillFiles) -> Guarding {
        match self {
            Self::One => Guarding::OnlyBySettings,
            Self::Two => guard::in_frontmatter(skill),
        }
    }

    fn guard_advice(&self, skill: SkillFiles) -> String {
        match self {
            Self::One => {
                let setting = format!(r#""permission": {{"skill": {{"{}": "deny"}}}}"#, skill.name);
                format!("for OpenCode 1, set {setting} in opencode.json")
            }
            Self::Two => guard::advice_for_frontmatter(),
        }
    }

    /// In version 2, a skill that is denied cannot be started by hand either.
    fn setting_to_hide(&self, entry: &Entry, environment: &Environment) -> Option<Setting> {
        if *self == Self::Two {
            return None;
        }
        Some(Setting {
            file: facts::CONFIG_HOME.join(environment, "opencode.json")?,
            keys: vec!["permission".into(), "skill".into(), entry.name.to_string()],
            value: "deny".into(),
            hiding: Hiding::ByOwnKey,
            is_for_project: false,
        })
    }

    /// Both versions keep their sessions in one database.
    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts::Database {
            name: "opencode",
            read: transcript::sessions,
        })
    }
}

impl OpenCode {
    /// The tags of an entry's element, with their texts.
    fn fields(self, entry: &Entry) -> [(&'static str, &str); 3] {
        let (name, description) = (
            ("name", &*entry.label),
            ("description", entry.description_or_empty()),
        );
        match self {
            Self::One => [name, description, ("location", &entry.location)],
            Self::Two => [("id", &entry.name), name, description],
        }
    }

    fn cost_of(self, entry: &Entry) -> usize {
        self.frame()
            + self
                .fields(entry)
                .iter()
                .map(|(_, text)| utf16_len(text))
                .sum::<usize>()
    }

    fn entry_of(self, builtin: &BuiltIn) -> Entry {
        let mut entry = Entry {
            label: builtin.name.into(),
            location: "&lt;built-in&gt;".to_owned(),
            ..Entry::builtin(builtin.id, 0)
        };
        entry.price(self.cost_of(&entry) + builtin.description_length);
        entry
    }

    fn admit(self, entry: &mut Entry, launch: &Launch) {
        match self {
            Self::One => {
                entry.use_declared_name();
                entry.location = launch.environment().as_host_sees(&entry.path);
            }
            Self::Two => give_id_and_label(entry),
        }
        entry.price(self.cost_of(entry));
        if entry.description.is_none() {
            entry.demote(State::Hidden, Reason::Undescribed);
        }
    }
}

/// In version 2 the id is the name of the folder, or of a loose file. The declared name is only a
/// label.
fn give_id_and_label(entry: &mut Entry) {
    let file_name = paths::name(&entry.path);
    if file_name != SKILL_FILE
        && let Some(stem) = file_name.strip_suffix(".md")
    {
        entry.rename(stem.to_owned());
    }
    if entry.name == facts::RESERVED_ID {
        entry.refuse(format!(
            "the folder name `{}` is reserved",
            facts::RESERVED_ID
        ));
    }
    if let Some(declared) = entry.declared_name() {
        entry.label = declared.into();
    }
}
