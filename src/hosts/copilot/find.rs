//! Where Copilot looks for skills and commands, and the order in which it lists them.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{facts, read};
use crate::hosts::listing::shadow;
use crate::hosts::walk::{Found, Walk};
use crate::hosts::{Entry, Launch, Scope};
use crate::paths;
use crate::syntax::json;
use crate::text::{is_js_space, js_trim};

/// Neighbouring skills from one origin are sorted together.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Here,
    Parents,
    OwnHome,
    SharedHome,
    Custom,
    BuiltIn,
    CommandsHere,
    ParentCommands,
}

type Group = (Origin, Vec<Entry>);

pub(super) fn all(launch: &Launch, settings: &Value) -> Vec<Entry> {
    let built_ins = (
        Origin::BuiltIn,
        facts::BUILT_INS
            .map(|(name, cost)| Entry::builtin(name, cost))
            .to_vec(),
    );
    let collection = (Origin::Here, launch.collection());
    if launch.install.is_alone {
        return in_listing_order(vec![collection, built_ins]);
    }

    let mut groups = Vec::new();
    for root in facts::FACTS.roots {
        for (path, is_here) in project_roots(launch, root) {
            let origin = if is_here {
                Origin::Here
            } else {
                Origin::Parents
            };
            groups.push((origin, skills(launch, &path, Scope::Project)));
        }
    }
    groups.push(collection);
    groups.extend(personal_skills(launch, settings));
    groups.push(built_ins);
    for (path, is_here) in project_roots(launch, ".claude/commands") {
        let origin = if is_here {
            Origin::CommandsHere
        } else {
            Origin::ParentCommands
        };
        groups.push((origin, commands(launch, &path)));
    }
    in_listing_order(groups)
}

/// `root` in the working folder and in each folder above it, and whether it is the first of those.
fn project_roots(launch: &Launch, root: &str) -> Vec<(String, bool)> {
    let folders = launch.up_to_git().unwrap_or_else(|| up_to_home(launch));
    // Copilot leaves another host's personal folder alone.
    let is_read = |folder: &&str| !(root.starts_with(".claude") && launch.is_home(folder));
    folders
        .into_iter()
        .filter(is_read)
        .map(|folder| (paths::join(folder, root), folder == &*launch.cwd.path))
        .collect()
}

fn up_to_home<'t>(launch: &Launch<'t>) -> Vec<&'t str> {
    let mut folders = launch.upward();
    if let Some(home) = folders.iter().position(|folder| launch.is_home(folder)) {
        folders.truncate(home + 1);
    }
    folders
}

fn personal_skills(launch: &Launch, settings: &Value) -> Vec<Group> {
    let environment = launch.environment();
    let mut roots = Vec::from_iter(
        facts::HOME
            .join(environment, "skills")
            .map(|root| (Origin::OwnHome, root)),
    );
    if environment.variable(facts::HOME_VARIABLE).is_none() {
        roots.extend(
            environment
                .in_home(".agents/skills")
                .map(|root| (Origin::SharedHome, root)),
        );
    }
    let from_variable = environment
        .variable("COPILOT_SKILLS_DIRS")
        .unwrap_or_default()
        .split(',')
        .map(str::trim);
    for root in from_variable
        .chain(json::strings(&settings["skillDirectories"]))
        .filter(|root| !root.is_empty())
    {
        roots.push((Origin::Custom, paths::join(&launch.cwd.path, root)));
    }
    roots
        .into_iter()
        .map(|(origin, root)| (origin, skills(launch, &root, Scope::User)))
        .collect()
}

fn skills(launch: &Launch, root: &str, scope: Scope) -> Vec<Entry> {
    let mut entries = launch.search(&Walk::DEFAULT, root, scope);
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    entries
}

/// The Markdown files directly in `root`.
fn commands(launch: &Launch, root: &str) -> Vec<Entry> {
    let tree = launch.tree;
    let Some(folder) = tree.get(root) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for page in tree
        .entries(folder)
        .iter()
        .filter(|entry| entry.name().ends_with(".md"))
    {
        if let Ok(file) = tree.follow(page)
            && !file.is_folder()
        {
            found.push(Found {
                file,
                path: paths::join(root, page.name()),
                miss: None,
            });
        }
    }
    let mut entries =
        launch.entries_read_by("copilot-command", &read::command, found, Scope::Project);
    for entry in &mut entries {
        let name = paths::name(&entry.path);
        entry.rename(name.strip_suffix(".md").unwrap_or(name).to_owned());
        entry.is_command = true;
    }
    entries
}

/// The loaded ones by origin and name, and then those that were passed over.
fn in_listing_order(groups: Vec<Group>) -> Vec<Entry> {
    let mut entries = Vec::new();
    // By path, which is empty for all the built-ins.
    let mut origins = FxHashMap::default();
    for (origin, group) in groups {
        for mut entry in group {
            admit(&mut entry, origin);
            origins.entry(entry.path.clone()).or_insert(origin);
            entries.push(entry);
        }
    }
    shadow(&mut entries, Entry::is_loaded);
    let (mut loaded, passed_over): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(Entry::is_loaded);
    for run in loaded.chunk_by_mut(|a, b| origins[&a.path] == origins[&b.path]) {
        run.sort_by(|a, b| a.name.cmp(&b.name));
    }
    loaded.extend(passed_over);
    loaded
}

/// Checks the name, and spells it as the host shows it.
fn admit(entry: &mut Entry, origin: Origin) {
    entry.location = match origin {
        Origin::OwnHome | Origin::SharedHome => "user",
        Origin::Custom => "custom",
        Origin::BuiltIn => "builtin",
        _ => "project",
    }
    .into();
    entry.use_declared_name();
    let name = js_trim(&entry.name);
    if !is_valid_name(name) {
        entry.refuse(format!(
            "its name must be 1 to {} ASCII letters, digits, spaces or `._:-`, and start with \
             a letter or digit",
            facts::MAX_NAME
        ));
    } else if entry.name.contains(is_js_space) {
        entry.rename(name.split_whitespace().collect::<Vec<_>>().join("-"));
    }
}

fn is_valid_name(name: &str) -> bool {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || " ._:-".contains(character);
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.len() <= facts::MAX_NAME
        && name.chars().all(is_allowed)
}
