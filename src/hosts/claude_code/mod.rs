//! Claude Code: one line a skill, and past its budget whole descriptions are dropped.

mod aliases;
mod budget;
mod columns;
mod facts;
mod find;
mod folders;
mod hooks;
mod idle_keys;
mod ineffective_keys;
mod invocation;
mod model;
mod permission;
mod plugins;
mod read;
mod settings;
mod subagents;
mod transcript;
mod validation;
mod workflows;

use jiff::Timestamp;
use serde_json::Value;
use settings::Settings;

use super::conventions::Anchor;
use super::launch::state_file;
use super::listing::shadow;
use super::transcript::Transcripts;
use super::{
    BuiltIn, Entry, Facts, Hiding, Host, IdleKey, Launch, Listing, Offers, Reason, RefusedCommand,
    Scope, Setting, SettingEffect, State, Subagent, UseCount, UseCounts,
};
use crate::files::{Environment, Node, Tree};
use crate::paths;
use crate::skill::{Document, Frontmatter, Reading};
use crate::syntax::json;
use crate::text::{Span, utf16_len};

pub(super) struct ClaudeCode;

impl Host for ClaudeCode {
    fn facts(&self) -> &'static Facts {
        &facts::FACTS
    }

    fn read(&self, document: &Document) -> Reading {
        read::read(document)
    }

    fn idle_keys(&self, frontmatter: &Frontmatter) -> Vec<IdleKey> {
        idle_keys::find(frontmatter)
    }

    fn variable_for(&self, anchor: Anchor) -> Option<&'static str> {
        invocation::variable_for(anchor)
    }

    fn seems_to_fill(&self, name: &str) -> bool {
        invocation::seems_to_fill(name)
    }

    fn argument_places(&self, document: &Document) -> Vec<Span> {
        invocation::argument_places(document)
    }

    fn refused_commands(
        &self,
        document: &Document,
        tree: &Tree,
        project: Option<&str>,
    ) -> Vec<RefusedCommand> {
        permission::refused(document, tree, project)
    }

    fn subagents<'t>(
        &self,
        tree: &'t Tree,
        folder: &'t Node,
        plugin: Option<&str>,
    ) -> Vec<Subagent<'t>> {
        subagents::find(tree, folder, plugin)
    }

    fn built_in(&self, name: &str) -> Option<BuiltIn> {
        facts::built_in(name)
    }

    fn list(&self, launch: &Launch) -> Listing {
        let settings = Settings::load(launch);
        ineffective_keys::note_misspellings(launch, &settings);
        let mut entries = find::all(launch, &settings);

        let built_ins = facts::BUILT_INS
            .iter()
            .filter(|builtin| settings.enables(builtin));
        entries.extend(built_ins.map(|builtin| Entry::builtin(builtin.name, 0)));
        entries.iter_mut().for_each(hold_until_paths_match);
        aliases::show(&mut entries, settings.bundles_skills());
        ineffective_keys::note_overrides(launch, &settings, &entries);
        let is_denied = settings.denies_skills();
        for entry in &mut entries {
            settings.apply_override(entry);
            if is_denied {
                entry.apply_setting(
                    SettingEffect::UserOnly,
                    "`permissions.deny` has the Skill tool",
                );
            }
        }
        shadow(&mut entries, Entry::is_listed);
        let model = model::choose(launch.model.as_deref(), &settings);
        let budget = budget::fit(
            &mut entries,
            model.window,
            &settings,
            launch.supposition.limit,
        );
        Listing {
            model: Some(model.name),
            budget: Some(budget),
            cap: Some(settings.cap()),
            team_cap: settings.team_cap(),
            ..launch.listing(entries)
        }
    }

    fn render(&self, entry: &Entry) -> String {
        match &entry.description {
            Some(description) => format!("- {}: {description}\n", entry.label),
            None => format!("- {}\n", entry.label),
        }
    }

    fn measure(&self, text: &str) -> usize {
        utf16_len(&columns::clean(text))
    }

    fn knows_model(&self, name: &str) -> bool {
        let mut aliases = facts::MODEL_ALIASES
            .iter()
            .map(|(alias, _)| *alias)
            .filter(|alias| *alias != "default");
        name.contains("claude") || aliases.any(|alias| name.starts_with(alias))
    }

    fn plugins<'t>(&self, tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
        plugins::offers(tree, folder)
    }

    fn guidance_folders(&self, environment: &Environment) -> Vec<String> {
        let in_project =
            [&environment.root, &environment.cwd].map(|folder| paths::join(folder, ".claude"));
        let folders = in_project
            .into_iter()
            .chain(facts::HOME.folder(environment));
        folders
            .flat_map(|folder| ["rules", "agents"].map(|name| paths::join(&folder, name)))
            .collect()
    }

    fn setting_to_hide(&self, entry: &Entry, environment: &Environment) -> Option<Setting> {
        let file = match entry.scope {
            Scope::Plugin => return None,
            Scope::Project => paths::join(&environment.cwd, facts::LOCAL_SETTINGS),
            Scope::User | Scope::Builtin => facts::HOME.join(environment, "settings.json")?,
        };
        Some(Setting {
            file,
            keys: vec!["skillOverrides".into(), entry.name.to_string()],
            value: "user-invocable-only".into(),
            hiding: Hiding::ByOwnKey,
            is_for_project: entry.scope == Scope::Project,
        })
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts::Lines(&transcript::FORMAT))
    }

    /// These outlast its transcripts.
    fn use_counts(&self, tree: &Tree) -> Result<UseCounts, String> {
        let Some(file) = settings::state_path(&tree.environment).and_then(|path| tree.get(&path))
        else {
            return Ok(UseCounts::default());
        };
        let state = state_file(tree, Some(file.path.to_string()));
        let counts = &state["skillUsage"];
        if !state.is_object() || !(counts.is_object() || counts.is_null()) {
            return Err(file.path.to_string());
        }
        Ok(json::members(counts)
            .map(|(name, count)| (name.clone(), use_count(count)))
            .collect())
    }
}

/// `paths` has no effect on a command, or on a plugin's skill.
fn hold_until_paths_match(entry: &mut Entry) {
    let has_paths = entry
        .reading()
        .is_some_and(|reading| reading.waits_on_paths);
    if has_paths && entry.scope != Scope::Plugin && !entry.is_command {
        entry.demote(State::Hidden, Reason::Paths);
    }
}

fn use_count(count: &Value) -> UseCount {
    UseCount {
        calls: count["usageCount"].as_u64().unwrap_or(0) as usize,
        last: count["lastUsedAt"]
            .as_i64()
            .and_then(|time| Timestamp::from_millisecond(time).ok()),
    }
}
