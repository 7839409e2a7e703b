//! A skill goes by its folder's name. A `name` that differs is listed in brackets, unless something
//! else answers to it.

use rustc_hash::FxHashSet;

use super::{columns, facts};
use crate::hosts::{Entry, Scope};
use crate::text::utf16_len;

pub(super) fn show(entries: &mut [Entry], bundles_skills: bool) {
    let mut aliases: Vec<_> = entries
        .iter()
        .enumerate()
        .filter_map(|(at, entry)| Some((at, alias_of(entry)?)))
        .collect();
    if aliases.is_empty() {
        return;
    }
    let commands = facts::COMMANDS
        .split_whitespace()
        .filter(|name| bundles_skills || !facts::BUNDLED_COMMANDS.contains(name));
    let names = entries
        .iter()
        .filter(|entry| is_known(entry))
        .map(|entry| entry.name.as_str());
    let mut taken: FxHashSet<String> = names.chain(commands).map(str::to_owned).collect();
    aliases.retain(|(_, alias)| is_showable(alias) && taken.insert(alias.clone()));
    for (at, alias) in aliases {
        entries[at].label = format!("{} ({alias})", entries[at].name).into();
    }
}

fn is_known(entry: &Entry) -> bool {
    entry.is_loaded() && !entry.waits_on_paths()
}

fn alias_of(entry: &Entry) -> Option<String> {
    let declared = entry.declared_name()?;
    if declared == entry.name || !is_known(entry) {
        return None;
    }
    if entry.scope != Scope::Plugin {
        return (!entry.is_command).then(|| declared.to_owned());
    }
    // A command in a subfolder keeps that part of its name too.
    let (plugin, _) = entry.name.rsplit_once(':')?;
    let bare = declared
        .strip_prefix(&format!("{plugin}:"))
        .unwrap_or(declared);
    Some(format!("{plugin}:{bare}"))
}

fn is_showable(alias: &str) -> bool {
    let is_allowed = |character: char| {
        character.is_alphanumeric() || columns::is_mark(character) || "_.:-".contains(character)
    };
    (1..=facts::MAX_ALIAS).contains(&utf16_len(alias)) && alias.chars().all(is_allowed)
}
