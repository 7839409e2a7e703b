//! Renaming a skill's file so that every link to it and from it still holds.

use crate::change::{Change, vacancy};
use crate::files::Node;
use crate::paths;
use crate::project::Project;
use crate::skill::markdown::Markdown;
use crate::skill::{Document, SKILL_FILE};

/// `new_name` is `SKILL.md`, or that in a new folder.
pub(super) fn changes(project: &Project, path: &str, new_name: &str) -> Option<Vec<Change>> {
    let file = project.tree.file(path)?;
    let document = project.tree.open(file)?;
    let to = vacancy(project.tree, &paths::join(paths::parent(path), new_name))?;
    let mut changes = incoming_links(project, file, new_name);
    changes.extend(outgoing_links(file, &document, new_name));
    changes.push(Change::Rename {
        path: path.to_owned(),
        to,
    });
    Some(changes)
}

fn incoming_links(project: &Project, file: &Node, new_name: &str) -> Vec<Change> {
    let mut changes = Vec::new();
    for link in project.links_to(file) {
        if let Some((way_there, anchor)) = link.written.rsplit_once(file.name()) {
            changes.push(Change::replace(
                &link.page,
                link.span.clone(),
                format!("{way_there}{new_name}{anchor}"),
            ));
        }
    }
    changes
}

fn outgoing_links(file: &Node, document: &Document, new_name: &str) -> Vec<Change> {
    let moves_down = new_name.contains('/');
    let mut changes = Vec::new();
    for link in Markdown::of(document).links {
        let written = document.text[link.written.clone()].trim_start_matches("./");
        let rewritten = match link.relative_path() {
            Some(path) if path.trim_start_matches("./") == file.name() => {
                written.replacen(file.name(), SKILL_FILE, 1)
            }
            Some(path) if moves_down && !path.is_empty() => format!("../{written}"),
            _ => continue,
        };
        changes.push(Change::replace(&file.path, link.written, rewritten));
    }
    changes
}
