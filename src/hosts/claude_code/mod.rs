//! Claude Code: one line a skill, and past its budget whole descriptions are dropped.

mod budget;
mod columns;
mod facts;
mod find;
mod plugins;
mod read;
mod settings;
mod validation;

use rustc_hash::FxHashSet;

pub use facts::{COMPACTION_TOKENS, IGNORED_CAP_KEY};
use settings::Settings;
pub use settings::{SWITCHED_OFF, state_file};

use super::listing::shadow;
use super::{Entry, Guard, Host, Install, Launch, Listing, Reason, Scope, State};
use crate::text::utf16_len;

pub static HOST: Host = Host {
    id: "claude-code",
    name: "Claude Code",
    version: Some(facts::VERSION),
    markers: &[".claude", ".claude-plugin"],
    roots: &[".claude/skills", ".claude/commands"],
    homes: &[("CLAUDE_CONFIG_DIR", ".claude", "")],
    guard: Guard::Frontmatter,
    listed_keys: &["description", "when_to_use"],
    measure: |text| utf16_len(&columns::clean(text)),
    knows_model: |model| {
        model.contains("claude")
            || facts::MODEL_ALIASES[1..]
                .iter()
                .any(|(alias, _)| model.starts_with(alias))
    },
    read: read::read,
    list,
    plugins: plugins::offered,
    render: |entry| match &entry.description {
        Some(description) => format!("- {}: {description}\n", entry.label),
        None => format!("- {}\n", entry.label),
    },
};

fn list<'t>(launch: &Launch<'t, '_>) -> Listing<'t> {
    let mut listing = Listing::new(launch.host, Vec::new());
    let settings = Settings::load(launch, &mut listing.problems);
    let mut entries = match launch.install {
        Some(Install::Plugin(plugin)) => {
            plugins::load(launch, std::slice::from_ref(plugin), &mut listing.problems)
        }
        Some(Install::Collection(_)) => launch.collection().unwrap_or_default(),
        None => find::all(launch, &settings, &mut listing),
    };
    entries.extend(
        facts::BUILT_INS
            .iter()
            .filter(|builtin| settings.enables(builtin))
            .map(|builtin| Entry::builtin(builtin.name, 0)),
    );
    for entry in entries.iter_mut().filter(|entry| {
        entry.scope != Scope::Plugin
            && !entry.is_command
            && entry.reading.is_some_and(|reading| reading.waits_on_paths)
    }) {
        entry.demote(State::Hidden, Reason::Paths);
    }
    show_aliases(&mut entries, settings.bundles_skills());
    settings.note_idle_overrides(launch, &entries, &mut listing.problems);
    entries
        .iter_mut()
        .filter(|entry| entry.scope != Scope::Plugin)
        .for_each(|entry| settings.apply_override(entry));
    shadow(&mut entries, Entry::is_listed);
    let (model, budget) = budget::fit(&mut entries, launch, &settings);
    Listing {
        entries,
        model: Some(model),
        budget: Some(budget),
        cap: Some(settings.cap()),
        team_cap: settings.team_cap(),
        ..listing
    }
}

/// Adds a differing `name` to the label, unless something else already answers to it.
fn show_aliases(entries: &mut [Entry], bundles_skills: bool) {
    let is_known =
        |entry: &Entry| entry.is_loaded() && !matches!(entry.reason, Some(Reason::Paths));
    let alias_of = |entry: &Entry| {
        let name = entry
            .reading?
            .name
            .as_ref()
            .filter(|name| **name != entry.name && is_known(entry))?;
        match entry.scope {
            Scope::Plugin => Some(plugins::prefixed(entry.name.split_once(':')?.0, name)),
            _ => (!entry.is_command).then(|| name.clone()),
        }
    };
    let mut aliases: Vec<_> = entries
        .iter()
        .enumerate()
        .filter_map(|(at, entry)| Some((at, alias_of(entry)?)))
        .collect();
    if aliases.is_empty() {
        return;
    }
    let built_in = facts::COMMANDS
        .split_whitespace()
        .filter(|name| bundles_skills || !facts::BUNDLED_COMMANDS.contains(name));
    let names: FxHashSet<_> = entries
        .iter()
        .filter(|entry| is_known(entry))
        .map(|entry| entry.name.as_str())
        .chain(built_in)
        .collect();
    let mut given = FxHashSet::default();
    aliases.retain(|(_, alias)| {
        is_showable(alias) && !names.contains(alias.as_str()) && given.insert(alias.clone())
    });
    for (at, alias) in aliases {
        entries[at].label = format!("{} ({alias})", entries[at].name);
    }
}

fn is_showable(alias: &str) -> bool {
    (1..=facts::MAX_ALIAS).contains(&utf16_len(alias))
        && alias.chars().all(|character| {
            character.is_alphanumeric() || columns::is_mark(character) || "_.:-".contains(character)
        })
}
