//! The ways of working out a fix's changes. Nothing here writes a file.

mod fields;
pub mod meaning;
mod meant;
pub mod mend;
mod rename;
pub mod shorten;
pub mod split;
pub mod twins;

use std::sync::Arc;

use crate::change::Change;
use crate::paths::RealPath;
use crate::project::{Project, Skill};
use crate::skill::lost_text;
use crate::syntax::yaml;
use shorten::Shortening;
use split::Move;

/// What a fix does, as plain data. Most reports need only its title, so costly changes are worked
/// out when asked for.
#[derive(Clone)]
pub enum Edit {
    /// These changes are already worked out.
    Ready(Vec<Change>),
    /// Makes the same edit in a skill and in each of its copies, so that they stay copies.
    InCopies { skill: RealPath, edit: CopyEdit },
    /// Gives a skill's file a new name, which may have a folder in it, and mends the links to and
    /// from it.
    Rename { file: RealPath, new_name: String },
}

/// An edit that each copy of a skill gets.
#[derive(Clone)]
pub enum CopyEdit {
    /// Puts the value of this key in quotes.
    Quote(&'static str),
    /// Shortens the description, and moves what it cuts into the body.
    Shorten(Arc<Shortening>),
    /// Moves sections of the body into files of their own.
    Split(Arc<[Move]>),
}

impl Edit {
    pub fn in_copies(skill: &Skill, edit: CopyEdit) -> Self {
        Self::InCopies {
            skill: RealPath::clone(&skill.file.path),
            edit,
        }
    }

    /// Works out the changes. There are none if the files turn out not to allow the edit.
    pub fn changes(&self, project: &Project) -> Vec<Change> {
        let changes = match self {
            Self::Ready(changes) => Some(changes.clone()),
            Self::Rename { file, new_name } => rename::changes(project, file, new_name),
            Self::InCopies { skill, edit } => match edit {
                CopyEdit::Quote(key) => Some(
                    project
                        .editable_copies(skill)
                        .filter_map(|copy| quote(copy, key))
                        .collect(),
                ),
                CopyEdit::Shorten(shortening) => shortening.changes(project, skill),
                CopyEdit::Split(moves) => split::changes(project, skill, moves),
            },
        };
        changes.unwrap_or_default()
    }

    /// Whether the two are one edit, which the findings of several copies share.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::InCopies { skill: a, .. }, Self::InCopies { skill: b, .. }) => a == b,
            _ => false,
        }
    }
}

/// Puts all that was written for `key` in quotes, so that YAML drops none of it.
fn quote(skill: &Skill, key: &str) -> Option<Change> {
    let written = lost_text::in_field(skill.frontmatter, key)?.written;
    let value = folded(&skill.frontmatter.text[written.clone()]);
    Some(Change::replace(
        &skill.file.path,
        written,
        yaml::quote(&value),
    ))
}

/// As YAML joins the lines of a plain value: with a space, or with a line end for each blank line.
fn folded(written: &str) -> String {
    let mut value = String::new();
    for line in written.lines().map(str::trim) {
        if line.is_empty() {
            value.push('\n');
        } else if !value.is_empty() && !value.ends_with('\n') {
            value.push(' ');
        }
        value += line;
    }
    value
}
