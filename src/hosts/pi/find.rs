//! Where pi looks for skills: the project's layer, then the person's, then the packages of both.

use globset::GlobBuilder;
use serde_json::Value;

use super::facts;
use crate::files::MAX_FOLDER_DEPTH;
use crate::hosts::launch::{SettingsFormat, state_file};
use crate::hosts::walk::{Found, Walk, is_visible};
use crate::hosts::{Entry, Launch, Scope, SettingEffect};
use crate::paths;
use crate::syntax::json;

const SETTINGS: SettingsFormat = SettingsFormat {
    parse: json::parse,
    mend: json::without_trailing_commas,
    reaction: "ignores this file",
};
const OWN_ROOT: Walk = Walk {
    enters: |name| is_visible(name) && name != "node_modules",
    loose: Some(0..=0),
    ignore_files: &[".gitignore", ".ignore", ".fdignore"],
    ..Walk::DEFAULT
};
const SHARED_ROOT: Walk = Walk {
    loose: Some(1..=MAX_FOLDER_DEPTH),
    ..OWN_ROOT
};
/// In `skills`, these start a filter: `!` a glob to leave out, `+` a path to keep, and `-` a path
/// to leave out.
const FILTER_SIGNS: [char; 3] = ['!', '+', '-'];

struct Layer {
    scope: Scope,
    /// The folder of its `settings.json`.
    own: String,
    /// The `.agents` folders that go with it.
    shared: Vec<String>,
}

pub(super) fn all(launch: &Launch) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut packaged = Vec::new();
    for layer in layers(launch) {
        let file = launch.settings(&paths::join(&layer.own, "settings.json"), &SETTINGS);
        let settings = file.map(|(_, settings)| settings).unwrap_or_default();
        entries.extend(skills_of(launch, &layer, &settings));
        packaged.extend(skills_in_packages(launch, &layer, &settings));
    }
    entries.extend(packaged);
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
        json::strings(&settings["skills"]).partition(|item| item.starts_with(FILTER_SIGNS));
    let mut entries = Vec::new();
    for path in added
        .into_iter()
        .filter_map(|path| resolve(launch, path, &layer.own))
    {
        entries.extend(match launch.tree.file(&path) {
            Some(file) => launch.entries(
                vec![Found {
                    file,
                    path,
                    miss: None,
                }],
                layer.scope,
            ),
            None => launch.search(&OWN_ROOT, &path, layer.scope),
        });
    }
    entries.extend(launch.search(&OWN_ROOT, &paths::join(&layer.own, "skills"), layer.scope));
    apply_filters(&mut entries, &layer.own, &filters);
    for base in &layer.shared {
        let mut shared = launch.search(&SHARED_ROOT, &paths::join(base, "skills"), layer.scope);
        apply_filters(&mut shared, base, &filters);
        entries.extend(shared);
    }
    entries
}

/// Only a package in a local folder can be read.
fn skills_in_packages(launch: &Launch, layer: &Layer, settings: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    for package in settings["packages"].as_array().into_iter().flatten() {
        let Some(source) = package.as_str().or(package["source"].as_str()) else {
            continue;
        };
        match resolve(launch, source, &layer.own).filter(|folder| launch.tree.get(folder).is_some())
        {
            Some(folder) => entries.extend(launch.search(
                &OWN_ROOT,
                &paths::join(&folder, "skills"),
                Scope::Plugin,
            )),
            None => launch.note_unread_plugin(source),
        }
    }
    entries
}

fn resolve(launch: &Launch, path: &str, base: &str) -> Option<String> {
    Some(paths::normalize(&launch.environment().expand(path, base)?))
}

fn apply_filters(entries: &mut [Entry], base: &str, filters: &[&str]) {
    for entry in entries
        .iter_mut()
        .filter(|entry| is_filtered_out(&entry.path, base, filters))
    {
        entry.apply_setting(SettingEffect::Off, "`skills` in pi's settings");
    }
}

/// A filter may name the file or its folder, in full or from `base`. A glob may also match the name
/// alone.
fn is_filtered_out(file: &str, base: &str, filters: &[&str]) -> bool {
    let folder = paths::parent(file);
    let from_base = |path| paths::within(path, base).unwrap_or(path);
    let spellings = [file, from_base(file), folder, from_base(folder)];
    let signed = |sign| {
        filters
            .iter()
            .filter_map(move |filter| filter.strip_prefix(sign))
    };
    let is_named =
        |sign| signed(sign).any(|path| spellings.contains(&path.trim_start_matches("./")));
    if is_named('-') {
        return true;
    }
    let candidates = [&spellings[..], &[paths::name(file), paths::name(folder)]].concat();
    !is_named('+') && signed('!').any(|glob| matches_any(glob, &candidates))
}

fn matches_any(glob: &str, candidates: &[&str]) -> bool {
    let Ok(glob) = GlobBuilder::new(glob).literal_separator(true).build() else {
        return false;
    };
    let matcher = glob.compile_matcher();
    candidates
        .iter()
        .any(|candidate| matcher.is_match(candidate))
}
