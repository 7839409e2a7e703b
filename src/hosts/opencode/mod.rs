//! OpenCode 2 and 1: no budget and no cap. They share a parser and a config file, and differ in most else.

mod config;
mod read;

use config::Config;

use super::listing::shadow;
use super::walk::{Walk, is_visible};
use super::{
    Entry, Guard, Host, Launch, Listing, Reason, Scope, State, collate, launch, skill_element,
};
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::text::utf16_len;

const ROOTS: &[&str] = &[
    ".opencode/skills",
    ".opencode/skill",
    ".agents/skills",
    ".claude/skills",
];

/// Version 2 lists no skill of this id, whatever the permissions say.
const RESERVED_ID: &str = "browser";

pub(super) static HOST: Host = Host {
    id: "opencode",
    name: "OpenCode",
    version: Some("2.2.5"),
    markers: &[".opencode", "opencode.json", "opencode.jsonc"],
    roots: ROOTS,
    homes: &[
        ("XDG_CONFIG_HOME", ".config", "opencode"),
        ("XDG_DATA_HOME", ".local/share", "opencode"),
    ],
    guard: Guard::Frontmatter,
    listed_keys: &["description"],
    measure: utf16_len,
    knows_model: |_| false,
    read: |document| read::read(document, Version::Two),
    list: |launch| list(launch, Version::Two),
    plugins: super::no_plugins,
    render: |entry| {
        skill_element(
            "  ",
            [
                ("id", &entry.name),
                ("name", &entry.label),
                (
                    "description",
                    entry.description.as_deref().unwrap_or_default(),
                ),
            ],
        )
    },
};

pub(super) static HOST_V1: Host = Host {
    id: "opencode-v1",
    name: "OpenCode 1",
    version: Some("1.19.5"),
    markers: &[],
    homes: &[],
    guard: Guard::Elsewhere(r#"set "permission": {"skill": {"NAME": "deny"}} in opencode.json"#),
    read: |document| read::read(document, Version::One),
    list: |launch| list(launch, Version::One),
    render: |entry| {
        skill_element(
            "  ",
            [
                ("name", &entry.label),
                (
                    "description",
                    entry.description.as_deref().unwrap_or_default(),
                ),
                ("location", &entry.location),
            ],
        )
    },
    ..HOST
};

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
}

impl Version {
    /// Id, name and length of description.
    fn built_ins(self) -> &'static [(&'static str, &'static str, usize)] {
        match self {
            Self::One => &[("customize-opencode", "customize-opencode", 386)],
            Self::Two => &[("opencode", "OpenCode", 455), ("report", "Report", 168)],
        }
    }

    /// The tags and white space around an entry's three texts.
    fn frame(self) -> usize {
        if self == Self::One { 97 } else { 85 }
    }

    fn walk(self, is_own_root: bool) -> Walk {
        match self {
            Self::One if is_own_root => Walk {
                inside_skills: true,
                ..Walk::DEFAULT
            },
            Self::One => Walk {
                inside_skills: true,
                enters: |_| true,
                ..Walk::DEFAULT
            },
            Self::Two => Walk {
                depth: 0..=6,
                enters: |name| {
                    is_visible(name) && !["node_modules", "venv", "__pycache__"].contains(&name)
                },
                loose: Some(0..=0),
                ..Walk::DEFAULT
            },
        }
    }
}

fn list<'t>(launch: &Launch<'t, '_>, version: Version) -> Listing<'t> {
    let mut listing = Listing::new(launch.host, Vec::new());
    let folders = launch
        .up_to_git()
        .filter(|_| version == Version::One)
        .unwrap_or_else(|| launch.upward());
    let config = Config::load(launch, version, &folders, &mut listing.problems);
    let mut entries = launch
        .collection()
        .unwrap_or_else(|| find(launch, version, &folders, &config));
    entries
        .iter_mut()
        .for_each(|entry| identify(entry, version, launch));
    entries.extend(version.built_ins().iter().map(|&(id, name, length)| {
        let location = if version == Version::One {
            "&lt;built-in&gt;"
        } else {
            id
        };
        Entry {
            label: name.to_owned(),
            ..Entry::builtin(id, version.frame() + name.len() + length + location.len())
        }
    }));
    shadow(&mut entries, Entry::is_loaded);
    // Version 1 loads files concurrently, and whichever comes last wins.
    listing.exact = version == Version::Two
        || !entries
            .iter()
            .any(|entry| matches!(entry.reason, Some(Reason::Shadowed(_))));
    collate(&mut entries, |entry| &entry.name);
    for entry in entries
        .iter_mut()
        .filter(|entry| config.denies(&entry.name))
    {
        entry.switch_off("a `deny` rule");
    }
    Listing { entries, ..listing }
}

/// Skills in order of precedence.
fn find<'t>(
    launch: &Launch<'t, '_>,
    version: Version,
    folders: &[&str],
    config: &Config,
) -> Vec<Entry<'t>> {
    let environment = launch.environment();
    let scope_of = |folder: &str| {
        if Some(folder) == environment.home() {
            Scope::User
        } else {
            Scope::Project
        }
    };
    let mut own: Vec<_> = folders
        .iter()
        .map(|folder| (paths::join(folder, ".opencode"), scope_of(folder)))
        .collect();
    own.extend(
        environment
            .in_home(".opencode")
            .filter(|_| version == Version::One)
            .map(|folder| (folder, Scope::User)),
    );
    own.extend(
        config
            .user_folders
            .iter()
            .rev()
            .map(|folder| (folder.clone(), Scope::User)),
    );

    let mut roots: Vec<_> = config
        .skill_paths
        .iter()
        .rev()
        .map(|(root, scope)| (root.clone(), *scope, true))
        .collect();
    roots.extend(own.iter().flat_map(|(folder, scope)| {
        ["skills", "skill"].map(|name| (paths::join(folder, name), *scope, true))
    }));
    let is_on = |variable| matches!(environment.variable(variable), Some("1" | "true"));
    let no_shared = version == Version::One && is_on("OPENCODE_DISABLE_EXTERNAL_SKILLS");
    let no_claude = no_shared || is_on("OPENCODE_DISABLE_CLAUDE_CODE_SKILLS");
    for (root, _) in [(".agents/skills", no_shared), (".claude/skills", no_claude)]
        .into_iter()
        .filter(|(_, is_off)| !is_off)
    {
        let projects = folders
            .iter()
            .copied()
            .filter(|folder| scope_of(folder) == Scope::Project);
        roots.extend(
            projects
                .chain(environment.home())
                .map(|folder| (paths::join(folder, root), scope_of(folder), false)),
        );
    }
    let search = |(root, scope, is_own): (String, Scope, bool)| {
        let mut entries = launch.search(&version.walk(is_own), &root, scope);
        entries.sort_by(|a, b| b.path.cmp(&a.path));
        entries
    };
    roots.into_iter().flat_map(search).collect()
}

fn identify(entry: &mut Entry, version: Version, launch: &Launch) {
    if version == Version::One {
        launch::use_declared_names(std::slice::from_mut(entry));
        entry.location = launch.environment().as_host_sees(&entry.path);
    } else {
        if let Some(stem) = Some(paths::name(&entry.path))
            .filter(|name| *name != SKILL_FILE)
            .and_then(|name| name.strip_suffix(".md"))
        {
            entry.rename(stem.to_owned());
        }
        if entry.name == RESERVED_ID {
            entry.refuse(format!("the folder name `{RESERVED_ID}` is reserved"));
        }
        if let Some(name) = entry.reading.and_then(|reading| reading.name.as_ref()) {
            entry.label.clone_from(name);
        }
    }
    let third = if version == Version::One {
        &entry.location
    } else {
        &entry.name
    };
    entry.price(
        version.frame()
            + utf16_len(&entry.label)
            + utf16_len(third)
            + entry.description.as_deref().map_or(0, utf16_len),
    );
    if entry.description.is_none() {
        entry.demote(State::Hidden, Reason::Undescribed);
    }
}
