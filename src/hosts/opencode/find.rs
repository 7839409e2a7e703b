//! Where OpenCode looks for skills, in order of precedence.

use super::config::Config;
use super::facts::{OpenCode, Owner};
use crate::hosts::{Entry, Launch, Scope};
use crate::paths;

pub(super) fn all(launch: &Launch, config: &Config) -> Vec<Entry> {
    let own = own_roots(launch, config)
        .into_iter()
        .map(|root| (root, Owner::OpenCode));
    let others = other_hosts_roots(launch, config)
        .into_iter()
        .map(|root| (root, Owner::AnotherHost));
    let mut all = Vec::new();
    for ((root, scope), owner) in own.chain(others) {
        let mut entries = launch.search(&config.version.walk(owner), &root, scope);
        // Within one root, the last path wins.
        entries.sort_by(|a, b| b.path.cmp(&a.path));
        all.extend(entries);
    }
    all
}

fn scope_of(launch: &Launch, folder: &str) -> Scope {
    if launch.is_home(folder) {
        Scope::User
    } else {
        Scope::Project
    }
}

fn own_roots(launch: &Launch, config: &Config) -> Vec<(String, Scope)> {
    let mut folders: Vec<_> = config
        .folders
        .iter()
        .map(|folder| (paths::join(folder, ".opencode"), scope_of(launch, folder)))
        .collect();
    if config.version == OpenCode::One {
        folders.extend(
            launch
                .environment()
                .in_home(".opencode")
                .map(|folder| (folder, Scope::User)),
        );
    }
    folders.extend(
        config
            .user_folders
            .iter()
            .rev()
            .map(|folder| (folder.clone(), Scope::User)),
    );
    let mut roots: Vec<_> = config.skill_paths.iter().rev().cloned().collect();
    for (folder, scope) in folders {
        roots.extend(["skills", "skill"].map(|name| (paths::join(&folder, name), scope)));
    }
    roots
}

fn other_hosts_roots(launch: &Launch, config: &Config) -> Vec<(String, Scope)> {
    let environment = launch.environment();
    let is_on = |variable| matches!(environment.variable(variable), Some("1" | "true"));
    let mut roots = Vec::new();
    if config.version == OpenCode::One && is_on("OPENCODE_DISABLE_EXTERNAL_SKILLS") {
        return roots;
    }
    let mut names = vec![".agents/skills"];
    if !is_on("OPENCODE_DISABLE_CLAUDE_CODE_SKILLS") {
        names.push(".claude/skills");
    }
    for name in names {
        let in_project = config
            .folders
            .iter()
            .copied()
            .filter(|folder| !launch.is_home(folder));
        roots.extend(
            in_project
                .chain(environment.home())
                .map(|folder| (paths::join(folder, name), scope_of(launch, folder))),
        );
    }
    roots
}
