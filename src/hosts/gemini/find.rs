//! Where Gemini CLI looks for skills, and which of one name it takes.

use rustc_hash::FxHashMap;

use super::settings::Settings;
use super::{extensions, facts};
use crate::hosts::listing::shadow;
use crate::hosts::walk::{Walk, is_visible_and_no_dependency};
use crate::hosts::{Entry, Launch, Scope};
use crate::paths;
use crate::skill::SKILL_FILE;

const WALK: Walk = Walk {
    depth: 0..=1,
    enters: is_visible_and_no_dependency,
    inside_skills: true,
    ..Walk::DEFAULT
};

pub(super) fn built_ins() -> Vec<Entry> {
    let entry = |&(name, length): &(&str, usize)| {
        let location = format!("{}/{name}/{SKILL_FILE}", facts::BUILT_IN_ROOT);
        let cost = facts::FRAME + name.len() + length + location.len();
        Entry {
            location,
            ..Entry::builtin(name, cost)
        }
    };
    facts::BUILT_INS.iter().map(entry).collect()
}

/// Extensions', the person's, then the working folder's. It never looks above that.
pub(super) fn all(launch: &Launch, settings: &Settings) -> Vec<Entry> {
    let mut entries = Vec::new();
    for extension in extensions::enabled(launch) {
        entries.extend(extensions::skills(launch, &extension));
    }
    let home = facts::HOME.folder(launch.environment());
    let personal = home
        .as_deref()
        .map(|home| (paths::parent(home), Scope::User));
    let project = settings
        .is_trusted
        .then_some((&*launch.cwd.path, Scope::Project));
    for (folder, scope) in personal.into_iter().chain(project) {
        for root in facts::FACTS.roots {
            entries.extend(in_root(launch, &paths::join(folder, root), scope));
        }
    }
    entries
}

/// The root's own skill, then the others backward.
pub(super) fn in_root(launch: &Launch, root: &str, scope: Scope) -> Vec<Entry> {
    let mut entries = launch.search(&WALK, root, scope);
    entries.reverse();
    entries.sort_by_key(|entry| paths::parent(&entry.path) != root);
    entries
}

/// The last skill of a name wins, and takes the place of the first.
pub(super) fn last_of_each_name(mut entries: Vec<Entry>) -> Vec<Entry> {
    let mut first_places = FxHashMap::default();
    for (at, entry) in entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.is_loaded())
    {
        first_places.entry(entry.name.clone()).or_insert(at);
    }
    entries.reverse();
    shadow(&mut entries, Entry::is_loaded);
    entries.sort_by_key(|entry| first_places.get(&entry.name).copied().unwrap_or(usize::MAX));
    entries
}
