//! Where pi looks for skills: the project's layer, then the person's, then the packages of both.

use serde_json::Value;

use super::facts;
use super::filters::{self, Filters};
use super::packages::{self, Choice};
use crate::files::MAX_FOLDER_DEPTH;
use crate::hosts::launch::{SettingsFormat, state_file};
use crate::hosts::walk::{Walk, is_visible_and_no_dependency};
use crate::hosts::{Entry, Launch, Scope};
use crate::paths;
use crate::syntax::json;

const SETTINGS: SettingsFormat = SettingsFormat {
    parse: json::parse,
    mend: json::without_trailing_commas,
    reaction: "ignores this file",
};
const OWN_ROOT: Walk = Walk {
    enters: is_visible_and_no_dependency,
    loose: Some(0..=0),
    ignore_files: &[".gitignore", ".ignore", ".fdignore"],
    ..Walk::DEFAULT
};
const SHARED_ROOT: Walk = Walk {
    loose: Some(1..=MAX_FOLDER_DEPTH),
    ..OWN_ROOT
};
struct Layer {
    scope: Scope,
    /// The folder of its `settings.json`.
    own: String,
    /// The `.agents` folders that go with it.
    shared: Vec<String>,
}

pub(super) fn all(launch: &Launch) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut choices = Vec::new();
    for layer in layers(launch) {
        let file = launch.settings(&paths::join(&layer.own, "settings.json"), &SETTINGS);
        let settings = file.map(|(_, settings)| settings).unwrap_or_default();
        entries.extend(skills_of(launch, &layer, &settings));
        choices.extend(
            json::items(&settings["packages"])
                .filter_map(|written| Choice::new(launch, written, &layer.own)),
        );
    }
    entries.extend(packages::skills(launch, &choices));
    entries
}

fn layers(launch: &Launch) -> Vec<Layer> {
    let environment = launch.environment();
    let mut layers = Vec::new();
    if is_trusted(launch) {
        let folders = launch.up_to_git().unwrap_or_else(|| launch.upward());
        let shared = folders
            .into_iter()
            .filter(|folder| !launch.is_home(folder))
            .map(|folder| paths::join(folder, ".agents"));
        layers.push(Layer {
            scope: Scope::Project,
            own: paths::join(&launch.cwd.path, ".pi"),
            shared: shared.collect(),
        });
    }
    if let Some(own) = facts::HOME.folder(environment) {
        layers.push(Layer {
            scope: Scope::User,
            own,
            shared: Vec::from_iter(environment.in_home(".agents")),
        });
    }
    layers
}

/// The nearest recorded decision; without one the project counts as trusted.
fn is_trusted(launch: &Launch) -> bool {
    let decisions = state_file(
        launch.tree,
        facts::HOME.join(launch.environment(), "trust.json"),
    );
    paths::ancestors(&launch.cwd.path)
        .find_map(|folder| decisions[folder].as_bool())
        .unwrap_or(true)
}

fn skills_of(launch: &Launch, layer: &Layer, settings: &Value) -> Vec<Entry> {
    let (filters, added): (Vec<_>, Vec<_>) =
        json::strings(&settings["skills"]).partition(|item| item.starts_with(filters::SIGNS));
    let mut entries = Vec::new();
    for path in added
        .into_iter()
        .filter_map(|path| launch.environment().expand(path, &layer.own))
    {
        entries.extend(at_path(launch, &paths::normalize(&path), layer.scope));
    }
    entries.extend(launch.search(&OWN_ROOT, &paths::join(&layer.own, "skills"), layer.scope));
    Filters::new(&layer.own, &filters).apply(&mut entries);
    for base in &layer.shared {
        let mut shared = launch.search(&SHARED_ROOT, &paths::join(base, "skills"), layer.scope);
        Filters::new(base, &filters).apply(&mut shared);
        entries.extend(shared);
    }
    entries
}

/// A path that pi is given may be a folder of skills, or one skill's file.
pub(super) fn at_path(launch: &Launch, path: &str, scope: Scope) -> Vec<Entry> {
    match launch.entry_at(path, scope) {
        Some(entry) => vec![entry],
        None => launch.search(&OWN_ROOT, path, scope),
    }
}
