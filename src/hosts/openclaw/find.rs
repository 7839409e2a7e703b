//! Where OpenClaw looks for skills, and which it refuses there.

use super::config::Config;
use super::{facts, plugins};
use crate::files::Environment;
use crate::hosts::walk::{Walk, is_visible_and_no_dependency};
use crate::hosts::{Entry, Launch, Scope, collate};
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::syntax::json;
use crate::text::thousands;

pub(super) struct Root {
    pub path: String,
    pub scope: Scope,
    pub depth: usize,
    /// Whether a linked folder may lie anywhere.
    pub trusts_links: bool,
}

impl Root {
    pub fn new(folder: &str, path: &str, scope: Scope) -> Self {
        Self {
            path: paths::normalize(&paths::join(folder, path)),
            scope,
            depth: facts::DEPTH,
            trusts_links: false,
        }
    }
}

/// In the order in which they win a name.
pub(super) fn all(launch: &Launch, config: &Config) -> Vec<Entry> {
    let in_roots = |roots: Vec<Root>| -> Vec<_> {
        roots
            .iter()
            .flat_map(|root| in_root(launch, config, root))
            .collect()
    };
    let mut entries = launch.with_collection(|| in_roots(own_roots(launch)));
    entries.extend(built_ins(launch.environment(), config));
    if !launch.install.is_alone {
        entries.extend(in_roots(further_roots(launch, config)));
    }
    for plugin in &launch.install.plugins {
        entries.extend(in_roots(plugins::roots(launch, plugin)));
    }

    for entry in entries
        .iter_mut()
        .filter(|entry| entry.scope != Scope::Builtin)
    {
        entry.use_declared_name();
        entry.location = location(launch, entry);
    }
    entries
}

fn own_roots(launch: &Launch) -> Vec<Root> {
    let environment = launch.environment();
    let in_workspace = facts::FACTS
        .roots
        .iter()
        .map(|root| Root::new(&launch.cwd.path, root, Scope::Project));
    let mut roots: Vec<_> = in_workspace.collect();
    let personal = |folder: &str, path| Root {
        trusts_links: true,
        ..Root::new(folder, path, Scope::User)
    };
    if let Some(home) = environment
        .home()
        .filter(|_| environment.variable(facts::HOME_VARIABLE).is_none())
    {
        roots.push(personal(home, ".agents/skills"));
    }
    if let Some(state) = facts::HOME.folder(environment) {
        roots.extend(
            ["skills", "agents/main/agent/workshop-skills"].map(|path| personal(&state, path)),
        );
    }
    roots
}

fn further_roots(launch: &Launch, config: &Config) -> Vec<Root> {
    let mut roots: Vec<_> = plugins::enabled(launch, config)
        .iter()
        .flat_map(|plugin| plugins::roots(launch, plugin))
        .collect();
    for folder in config.folders(launch, "extraDirs").iter().rev() {
        roots.push(Root {
            depth: facts::DEPTH_IN_EXTRA_ROOT,
            ..Root::new(folder, "", Scope::User)
        });
    }
    roots
}

fn built_ins(environment: &Environment, config: &Config) -> Vec<Entry> {
    let allowed: Vec<_> = json::strings(&config.skills()["allowBundled"]).collect();
    let mut entries = Vec::new();
    for facts::BuiltIn {
        name,
        folder,
        plugin,
        ..
    } in facts::BUILT_INS.iter()
    {
        let (is_there, root) = match plugin {
            Some(plugin) => (
                config.wants_plugin(plugin) != Some(false),
                linked_skills(environment),
            ),
            None => (
                allowed.is_empty() || allowed.contains(&name.as_str()),
                paths::join(facts::INSTALL, folder),
            ),
        };
        let location = shown(environment, &paths::join(&root, name));
        entries.extend(is_there.then(|| Entry {
            location,
            ..Entry::builtin(name, 0)
        }));
    }
    entries
}

/// Backward in collation, since the last path wins a name.
fn in_root(launch: &Launch, config: &Config, root: &Root) -> Vec<Entry> {
    let walk = Walk {
        enters: is_visible_and_no_dependency,
        breadth: config.limit(facts::SUBFOLDERS),
        ..Walk::DEFAULT
    };
    let mut entries = launch.search(&walk, &root.path, root.scope);
    if matches!(&entries[..], [only] if !only.is_loaded() && paths::parent(&only.path) == root.path)
    {
        entries.extend(launch.search(&walk, &paths::join(&root.path, "skills"), root.scope));
    }
    let mut allowed = config.folders(launch, "allowSymlinkTargets");
    allowed.push(root.path.clone());
    let allowed: Vec<_> = allowed
        .iter()
        .filter_map(|folder| Some(&*launch.tree.get(folder)?.path))
        .collect();
    collate(&mut entries, |entry| &entry.path);
    let (most, mut loaded) = (config.limit(facts::SKILLS_IN_A_ROOT), 0);
    for entry in entries.iter_mut().filter(|entry| entry.is_loaded()) {
        match refusal(launch, config, root, &allowed, entry) {
            Some(cause) => entry.refuse(cause),
            None if loaded == most => entry.refuse(format!(
                "only the first {most} skills of a folder are loaded"
            )),
            None => loaded += 1,
        }
    }
    entries.reverse();
    entries
}

/// `allowed` are the real folders into which a link may lead.
fn refusal(
    launch: &Launch,
    config: &Config,
    root: &Root,
    allowed: &[&str],
    entry: &Entry,
) -> Option<String> {
    let inside = paths::within(&entry.path, &root.path)?;
    // A top folder named `skills` does not count.
    let (counted, deepest) = inside
        .strip_prefix("skills/")
        .map_or((inside, root.depth), |rest| (rest, facts::DEPTH));
    let depth = counted.matches('/').count();
    if depth > deepest {
        return Some(format!(
            "it lies {depth} folders down, and the search ends at {deepest}"
        ));
    }
    let folder = &launch.tree.parent(&entry.path)?.path;
    if !root.trusts_links
        && !allowed
            .iter()
            .any(|allowed| paths::within(folder, allowed).is_some())
    {
        return Some(format!(
            "it is reached through a link that leaves `{}`",
            paths::name(&root.path)
        ));
    }
    if paths::within(entry.file()?, folder).is_none() {
        return Some("its SKILL.md is a link that leaves its folder".into());
    }
    let most_bytes = config.limit(facts::FILE_BYTES);
    (entry.summary()?.condition.size > most_bytes as u64)
        .then(|| format!("it is larger than {} bytes", thousands(most_bytes)))
}

/// Where it links the skills of its plugins.
fn linked_skills(environment: &Environment) -> String {
    let usual = || paths::join(environment.home_as_host_sees(), facts::HOME.default);
    paths::join(
        &facts::HOME.folder(environment).unwrap_or_else(usual),
        "plugin-skills",
    )
}

/// Only of a person's skill is the real path given.
fn location(launch: &Launch, entry: &Entry) -> String {
    let (environment, walked) = (launch.environment(), paths::parent(&entry.path));
    let folder = match entry.scope {
        Scope::Plugin => paths::join(&linked_skills(environment), paths::name(walked)),
        Scope::User => launch
            .tree
            .get(walked)
            .map_or(walked, |real| &real.path)
            .to_owned(),
        Scope::Project | Scope::Builtin => environment.as_host_sees(walked),
    };
    shown(environment, &folder)
}

fn shown(environment: &Environment, folder: &str) -> String {
    match paths::within(folder, environment.home_as_host_sees()) {
        Some(inside) => format!("~/{inside}/{SKILL_FILE}"),
        None => format!("{folder}/{SKILL_FILE}"),
    }
}
