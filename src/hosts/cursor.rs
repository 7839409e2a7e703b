//! Cursor, from its documentation alone: it cannot be run against a stub, so its listing is never exact.

use super::listing::{drop_repeated_files, shadow};
use super::walk::Walk;
use super::{
    Entry, Guard, Host, Install, Launch, Listing, Plugin, Reason, Scope, State, frontmatter, launch,
};
use crate::files::{Node, Tree};
use crate::paths;
use crate::skill::{Document, Fault, GUARD_KEY, Reading};
use crate::text::{self, utf16_len};

pub(super) static HOST: Host = Host {
    id: "cursor",
    name: "Cursor",
    version: None,
    markers: &[".cursor", ".cursor-plugin"],
    roots: &[
        ".cursor/skills",
        ".agents/skills",
        ".claude/skills",
        ".codex/skills",
    ],
    homes: &[("", ".cursor", "")],
    guard: Guard::Frontmatter,
    listed_keys: &["description"],
    measure: utf16_len,
    knows_model: |_| false,
    // Users report that a skill whose frontmatter fails is still listed, by its path alone.
    read: |document| {
        read(document).unwrap_or_else(|fault| {
            Fault {
                drops_skill: false,
                ..fault
            }
            .into()
        })
    },
    list,
    plugins,
    render,
};

/// Only these two count in a subfolder of the repository.
const NESTED_ROOTS: usize = 2;
const FRAME: usize = r#"<agent_skill fullPath=""></agent_skill>"#.len() + 1;

fn list<'t>(launch: &Launch<'t, '_>) -> Listing<'t> {
    let search = |folder: &str, roots: &[&str], scope| -> Vec<_> {
        roots
            .iter()
            .flat_map(|root| launch.search(&Walk::DEFAULT, &paths::join(folder, root), scope))
            .collect()
    };
    let mut entries = launch.collection().unwrap_or_default();
    match launch.install {
        Some(Install::Plugin(plugin)) => {
            entries = search(&plugin.folder.path, &["skills"], Scope::Plugin)
        }
        Some(Install::Collection(_)) => {}
        None => {
            let folders = launch.up_to_git().unwrap_or_else(|| vec![&launch.cwd.path]);
            for (height, folder) in folders
                .iter()
                .enumerate()
                .filter(|(_, folder)| Some(**folder) != launch.environment().home())
            {
                let is_top = height + 1 == folders.len();
                entries.extend(search(
                    folder,
                    if is_top {
                        HOST.roots
                    } else {
                        &HOST.roots[..NESTED_ROOTS]
                    },
                    Scope::Project,
                ));
            }
            entries.extend(
                launch
                    .environment()
                    .home()
                    .into_iter()
                    .flat_map(|home| search(home, HOST.roots, Scope::User)),
            );
        }
    }
    drop_repeated_files(&mut entries);
    shadow(&mut entries, |entry| {
        entry.is_loaded() && entry.scope != Scope::User
    });
    for entry in &mut entries {
        entry.location = launch.environment().as_host_sees(&entry.path);
        entry.price(
            FRAME + utf16_len(&entry.location) + entry.description.as_deref().map_or(0, utf16_len),
        );
        if entry.reading.is_some_and(|reading| reading.waits_on_paths) {
            entry.demote(State::Hidden, Reason::Paths);
        } else if entry.description.is_none() {
            entry.demote(State::NameOnly, Reason::Fault);
        }
    }
    Listing::new(launch.host, entries)
}

fn plugins<'t>(tree: &'t Tree, folder: &'t Node) -> Vec<Plugin<'t>> {
    let plugin = |manifest: serde_json::Value| {
        Some(Plugin {
            name: manifest["name"].as_str()?.to_owned(),
            folder,
            offer: Default::default(),
        })
    };
    Vec::from_iter(launch::manifest(tree, folder, ".cursor-plugin/plugin.json").and_then(plugin))
}

fn read(document: &Document) -> Result<Reading, Fault> {
    let block = frontmatter::between(
        &document.text,
        |line| text::without_bom(line).trim_end() == "---",
        |line| line.starts_with("---"),
    );
    let parsed = document.yaml(block.ok_or_else(|| frontmatter::unseen(document))?.yaml);
    let fields = &parsed
        .as_ref()
        .as_ref()
        .map_err(frontmatter::fault_of)?
        .root;
    let description = fields
        .get("description")
        .filter(|value| !value.is_null())
        .map(|value| value.to_js_string().trim().to_owned());
    let patterns = fields
        .get("paths")
        .or(fields.get("globs"))
        .map_or(&[][..], |patterns| patterns.items());
    Ok(Reading {
        fault: description.is_none().then(|| Fault {
            drops_skill: false,
            ..Fault::no_description()
        }),
        description,
        manual: fields.get(GUARD_KEY).and_then(|guard| guard.as_bool()) == Some(true),
        waits_on_paths: patterns.iter().any(|pattern| {
            pattern
                .as_str()
                .is_some_and(|pattern| !pattern.trim().is_empty())
        }),
        ..Reading::default()
    })
}

fn render(entry: &Entry) -> String {
    format!(
        "<agent_skill fullPath=\"{}\">{}</agent_skill>\n",
        entry.location,
        entry.description.as_deref().unwrap_or_default()
    )
}
