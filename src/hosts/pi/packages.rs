//! The packages that pi's settings name: where each lies, and which of its skills are chosen.

use serde_json::Value;

use super::filters::{Filters, apply_in_turn};
use super::package;
use crate::hosts::{Entry, Launch, Plugin};
use crate::paths;
use crate::syntax::json;

/// One entry of `packages`.
pub(super) struct Choice {
    written: Value,
    /// The same for one package in the project's settings and the person's.
    identity: String,
    folder: String,
    pinned_version: Option<String>,
}

impl Choice {
    /// `base` is the folder of the settings.
    pub fn new(launch: &Launch, written: &Value, base: &str) -> Option<Self> {
        let source = source_of(written)?;
        let (identity, pinned_version) = match source.strip_prefix("npm:") {
            Some(package) => {
                let (name, version) = without_version(package);
                (
                    format!("npm/node_modules/{name}"),
                    semver::Version::parse(version).ok(),
                )
            }
            None => match repository(source) {
                Some(repository) => (format!("git/{repository}"), None),
                None => (
                    paths::normalize(&launch.environment().expand(source, base)?),
                    None,
                ),
            },
        };
        Some(Self {
            written: written.clone(),
            folder: paths::join(base, &identity),
            pinned_version: pinned_version.map(|version| version.to_string()),
            identity,
        })
    }

    /// It changes what the person's entry for the same package has chosen.
    fn is_only_a_change(&self) -> bool {
        self.written["autoload"] == false
    }

    fn skills(&self, launch: &Launch) -> Vec<Entry> {
        let is_right_version = |folder| {
            let has_version = |version: &String| {
                package::manifest(launch.tree, folder)
                    .is_some_and(|manifest| manifest["version"] == **version)
            };
            self.pinned_version.as_ref().is_none_or(has_version)
        };
        let Some(folder) = launch
            .tree
            .get(&self.folder)
            .filter(|folder| is_right_version(folder))
        else {
            launch.note_unread_plugin(
                source_of(&self.written).unwrap_or_default(),
                "it is not installed, or not in the version that is asked for",
            );
            return Vec::new();
        };
        let mut entries =
            package::skills(launch, &Plugin::new(&self.identity, folder), &self.written);
        match self.filters() {
            Some(filters) if !self.is_only_a_change() && !filters.is_empty() => {
                Filters::new(&folder.path, &filters).apply(&mut entries)
            }
            None if !self.is_only_a_change() => {}
            filters => apply_in_turn(
                &mut entries,
                &folder.path,
                &filters.unwrap_or_default(),
                false,
            ),
        }
        entries
    }

    fn filters(&self) -> Option<Vec<&str>> {
        Some(json::strings(self.written.get("skills")?).collect())
    }
}

/// The project's choices come first, and the first for a package counts.
pub(super) fn skills(launch: &Launch, choices: &[Choice]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (at, choice) in choices.iter().enumerate() {
        let is_same = |other: &&Choice| other.identity == choice.identity;
        if choices[..at].iter().any(|earlier| is_same(&earlier)) {
            continue;
        }
        match choices[at + 1..]
            .iter()
            .find(is_same)
            .filter(|_| choice.is_only_a_change())
        {
            Some(personal) => {
                let mut chosen = personal.skills(launch);
                apply_in_turn(
                    &mut chosen,
                    &personal.folder,
                    &choice.filters().unwrap_or_default(),
                    true,
                );
                entries.extend(chosen);
            }
            None => entries.extend(choice.skills(launch)),
        }
    }
    entries
}

fn source_of(written: &Value) -> Option<&str> {
    written.as_str().or(written["source"].as_str())
}

/// A scope's `@` at the start is part of the name.
fn without_version(name: &str) -> (&str, &str) {
    name.rsplit_once('@')
        .filter(|(before, _)| !before.is_empty())
        .unwrap_or((name, ""))
}

/// `HOST/PATH`, for a source that is a git repository.
fn repository(source: &str) -> Option<String> {
    let address = match source.split_once("://") {
        Some((_, address)) => address,
        None => source.strip_prefix("git:")?,
    };
    let (host, path) = address.trim_start_matches("git@").split_once(['/', ':'])?;
    Some(format!(
        "{host}/{}",
        without_version(path).0.trim_end_matches(".git")
    ))
}
