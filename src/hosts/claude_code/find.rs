//! Where Claude Code looks for skills and commands, and which it refuses there.

use rustc_hash::FxHashSet;

use super::settings::Settings;
use super::{columns, facts, plugins};
use crate::files::{MAX_FOLDER_DEPTH, Node, Tree};
use crate::hosts::listing::drop_repeated_files;
use crate::hosts::walk::{Found, Walk};
use crate::hosts::{Entry, Launch, Listing, Scope, collate};
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::text::{js_trim, thousands};

pub(super) const ONE_FOLDER_DOWN: Walk = Walk {
    depth: 1..=1,
    enters: |_| true,
    ..Walk::DEFAULT
};

pub(super) fn all<'t>(
    launch: &Launch<'t, '_>,
    settings: &Settings,
    listing: &mut Listing<'t>,
) -> Vec<Entry<'t>> {
    let mut entries = Vec::new();
    let skill_roots = roots(launch, settings, "skills");
    for (root, scope) in &skill_roots {
        entries.extend(skills(launch, root, *scope));
        let mut misplaced = launch.search(&ONE_FOLDER_DOWN, root.trim_end_matches('s'), *scope);
        misplaced.iter_mut().for_each(|entry| {
            entry.refuse("it lies in `skill`, and the folder must be named `skills`")
        });
        entries.extend(misplaced);
    }
    let mut all_commands: Vec<_> = roots(launch, settings, "commands")
        .iter()
        .flat_map(|(root, scope)| commands(launch, root, *scope))
        .collect();
    collate(&mut all_commands, |entry| &entry.name);
    entries.extend(all_commands);
    entries
        .iter_mut()
        .for_each(|entry| admit(launch.tree, entry));
    drop_repeated_files(&mut entries);
    let plugins = plugins::enabled(launch, settings, &skill_roots, &mut listing.unread_plugins);
    entries.extend(plugins::load(launch, &plugins, &mut listing.problems));
    entries
}

/// The user's `kind` folder, then the project's from the working folder upward.
fn roots(launch: &Launch, settings: &Settings, kind: &str) -> Vec<(String, Scope)> {
    let in_project = |folder: &str| format!("{}/{kind}", paths::join(folder, ".claude"));
    let mut folders = launch.up_to_git().unwrap_or_else(|| launch.upward());
    folders.truncate(
        folders
            .iter()
            .position(|folder| Some(*folder) == launch.environment().home())
            .unwrap_or(usize::MAX),
    );
    let mut roots = Vec::from_iter(
        settings
            .home
            .as_ref()
            .map(|home| (paths::join(home, kind), Scope::User)),
    );
    roots.extend(
        folders
            .iter()
            .map(|folder| (in_project(folder), Scope::Project)),
    );
    let lacking = folders
        .last()
        .filter(|top| launch.tree.get(&in_project(top)).is_none());
    roots.extend(
        lacking
            .and_then(|top| main_checkout(launch.tree, top))
            .map(|main| (in_project(main), Scope::Project)),
    );
    roots
}

/// The checkout that a linked work tree belongs to.
fn main_checkout<'t>(tree: &'t Tree, top: &str) -> Option<&'t str> {
    let git_folder = paths::join(
        top,
        tree.text(&paths::join(top, ".git"))?
            .strip_prefix("gitdir:")?
            .trim(),
    );
    let common = tree.get(&paths::join(
        &git_folder,
        tree.text(&paths::join(&git_folder, "commondir"))?.trim(),
    ))?;
    Some(paths::parent(&common.path))
}

pub(super) fn skills<'t>(launch: &Launch<'t, '_>, root: &str, scope: Scope) -> Vec<Entry<'t>> {
    let mut entries = launch.search(&ONE_FOLDER_DOWN, root, scope);
    collate(&mut entries, |entry| &entry.name);
    entries
}

/// Every Markdown file below `root`, named for its path with `:` between the parts.
pub(super) fn commands<'t>(launch: &Launch<'t, '_>, root: &str, scope: Scope) -> Vec<Entry<'t>> {
    let mut found = Vec::new();
    match launch.tree.get(root) {
        Some(folder) if folder.is_folder() => command_files(
            launch.tree,
            folder,
            root,
            &mut FxHashSet::default(),
            &mut found,
        ),
        Some(file) => found.push(Found {
            file,
            path: root.to_owned(),
            miss: None,
        }),
        None => {}
    }
    let mut entries = launch.entries(found, scope);
    for entry in &mut entries {
        let is_skill = paths::name(&entry.path).eq_ignore_ascii_case(SKILL_FILE);
        let named = if is_skill {
            paths::parent(&entry.path)
        } else {
            entry.path.strip_suffix(".md").unwrap_or(&entry.path)
        };
        entry.rename(
            paths::within(named, root)
                .filter(|name| !name.is_empty())
                .unwrap_or(paths::name(named))
                .replace('/', ":"),
        );
        entry.is_command = true;
    }
    entries
}

fn command_files<'t>(
    tree: &'t Tree,
    folder: &'t Node,
    path: &str,
    seen: &mut FxHashSet<&'t str>,
    found: &mut Vec<Found<'t>>,
) {
    if !seen.insert(&folder.path) || path.matches('/').count() > MAX_FOLDER_DEPTH {
        return;
    }
    let is_skill = |entry: &Node| {
        entry.name().eq_ignore_ascii_case(SKILL_FILE) && entry.name().ends_with(".md")
    };
    let holds_skill = tree.entries(folder).iter().any(is_skill);
    for entry in tree
        .entries(folder)
        .iter()
        .filter(|entry| entry.name() != "node_modules")
    {
        let path = paths::join(path, entry.name());
        match tree.follow(entry) {
            Ok(real) if real.is_folder() => command_files(tree, real, &path, seen, found),
            Ok(file) if path.ends_with(".md") && is_skill(entry) == holds_skill => {
                found.push(Found {
                    file,
                    path,
                    miss: None,
                })
            }
            _ => {}
        }
    }
}

fn admit(tree: &Tree, entry: &mut Entry) {
    refuse_if_large(tree, entry);
    let declared = entry
        .reading
        .and_then(|reading| reading.name.as_deref())
        .filter(|_| !entry.is_command);
    let is_reserved =
        |name: &&str| entry.scope == Scope::Project && facts::RESERVED_IN_PROJECTS.contains(name);
    let reserved = Some(entry.name.as_str())
        .filter(|name| facts::RESERVED_NAMES.contains(name) || is_reserved(name))
        .or(declared.filter(is_reserved));
    if let Some(name) = reserved {
        entry.refuse(format!("the name `{name}` is reserved"));
    } else if js_trim(&entry.name) != entry.name
        || entry
            .name
            .contains(|character| matches!(character, '<' | '>') || columns::is_blank(character))
    {
        entry
            .refuse("its folder's name has `<`, `>`, an invisible character or a space at one end");
    }
}

pub(super) fn refuse_if_large(tree: &Tree, entry: &mut Entry) {
    let most = if entry.is_command || entry.scope == Scope::Plugin {
        facts::MAX_COMMAND_BYTES
    } else {
        facts::MAX_SKILL_BYTES
    };
    if entry
        .file
        .is_some_and(|file| tree.document(file).size > most)
    {
        entry.refuse(format!(
            "it is larger than {} bytes",
            thousands(most as usize)
        ));
    }
}
