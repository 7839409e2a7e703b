//! Where Claude Code looks for skills and commands, and which it refuses there.

use super::settings::Settings;
use super::{columns, facts, folders, plugins, workflows};
use crate::files::Tree;
use crate::hosts::listing::drop_repeated_files;
use crate::hosts::{Entry, Launch, Scope, collate};
use crate::paths;
use crate::text::js_trim;

/// Skills, commands, workflows, then what plugins bring.
pub(super) fn all(launch: &Launch, settings: &Settings) -> Vec<Entry> {
    let skill_roots = roots(launch, "skills");
    let mut entries = launch.with_collection(|| skills_and_commands(launch, &skill_roots));

    let mut brought = plugins::load(launch, &plugins::enabled(launch, settings, &skill_roots));
    if settings.has_workflows() {
        entries.append(&mut brought.workflows);
        entries.extend(launch.as_supposed(saved_workflows(launch)));
    }
    entries.extend(brought.commands.into_iter().chain(brought.skills));
    entries
}

fn skills_and_commands(launch: &Launch, skill_roots: &[(String, Scope)]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (root, scope) in skill_roots {
        entries.extend(folders::skills(launch, root, *scope));
        entries.extend(misplaced(launch, root, *scope));
    }
    let mut commands = Vec::new();
    for (root, scope) in roots(launch, "commands") {
        commands.extend(folders::commands(launch, &root, scope));
    }
    collate(&mut commands, |entry| &entry.name);
    entries.extend(commands);
    entries.iter_mut().for_each(admit);
    drop_repeated_files(&mut entries);
    entries
}

/// By name. The nearest project's beats the person's, and a built-in command beats both.
fn saved_workflows(launch: &Launch) -> Vec<Entry> {
    let mut roots = roots(launch, "workflows");
    roots.sort_by_key(|(_, scope)| *scope == Scope::User);
    let mut entries = Vec::new();
    for (root, scope) in roots {
        entries.extend(workflows::at(launch, &root, scope).into_iter().rev());
    }
    entries.retain(|entry| !facts::keeps_name_from_workflows(&entry.name));
    collate(&mut entries, |entry| &entry.name);
    entries.dedup_by(|later, first| later.name == first.name);
    entries
}

/// Those in a folder `skill` beside `root`, which other hosts accept.
fn misplaced(launch: &Launch, root: &str, scope: Scope) -> Vec<Entry> {
    let mut entries = launch.search(&folders::ONE_FOLDER_DOWN, root.trim_end_matches('s'), scope);
    for entry in &mut entries {
        entry.refuse("it lies in `skill`, and the folder must be named `skills`");
    }
    entries
}

/// The user's `kind` folder, then the project's from the working folder upward.
fn roots(launch: &Launch, kind: &str) -> Vec<(String, Scope)> {
    if launch.install.is_alone {
        return Vec::new();
    }
    let in_project = |folder: &str| paths::join(folder, &format!(".claude/{kind}"));
    let folders = launch.up_to_git().unwrap_or_else(|| launch.upward());
    let folders: Vec<_> = folders
        .into_iter()
        .take_while(|folder| !launch.is_home(folder))
        .collect();
    let mut roots = Vec::from_iter(
        facts::HOME
            .join(launch.environment(), kind)
            .map(|root| (root, Scope::User)),
    );
    roots.extend(
        folders
            .iter()
            .map(|folder| (in_project(folder), Scope::Project)),
    );
    // A linked work tree without such a folder gets that of the main checkout.
    if let Some(top) = folders.last()
        && launch.tree.get(&in_project(top)).is_none()
        && let Some(main) = main_checkout(launch.tree, top)
    {
        roots.push((in_project(main), Scope::Project));
    }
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

fn admit(entry: &mut Entry) {
    folders::refuse_if_large(entry);
    if let Some(name) = reserved_name(entry) {
        return entry.refuse(format!("the name `{name}` is reserved"));
    }
    let is_forbidden = |character| matches!(character, '<' | '>') || columns::is_blank(character);
    if js_trim(&entry.name) != entry.name || entry.name.contains(is_forbidden) {
        entry
            .refuse("its folder's name has `<`, `>`, an invisible character or a space at one end");
    }
}

fn reserved_name(entry: &Entry) -> Option<&str> {
    let is_among =
        |name: &str, names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    let first_part = entry.name.split(':').next().unwrap_or_default();
    let is_sync_folder = !entry.is_command && is_among(&entry.name, &[facts::SYNC_FOLDER]);
    if is_sync_folder || is_among(first_part, &[facts::RESERVED_PREFIX]) {
        return Some(first_part);
    }
    if entry.scope != Scope::Project {
        return None;
    }
    let declared = entry.declared_name().filter(|_| !entry.is_command);
    [entry.name.as_str()]
        .into_iter()
        .chain(declared)
        .find(|name| is_among(name, facts::RESERVED_IN_PROJECTS))
}
