//! The ways in which a skill is kept from a host's model.

use super::HostRef;
use crate::change::{Change, frontmatter};
use crate::files::{Node, Tree};
use crate::paths::{self, RealPath};
use crate::skill::{Document, Frontmatter, GUARD_KEY, SKILL_FILE};
use crate::text::Span;

/// A skill's own file, and the way to those beside it.
#[derive(Clone, Copy)]
pub struct SkillFiles<'t> {
    pub tree: &'t Tree,
    pub file: &'t Node,
    pub name: &'t str,
}

/// A file in a skill's folder that holds its guard for one host. It is YAML.
pub struct GuardFile {
    /// From the skill's folder.
    pub path: &'static str,
    /// The top-level key under which the guard stands.
    pub key: &'static str,
    /// Whether such a file keeps the skill from the model.
    pub guards: fn(&Document) -> bool,
}

pub enum Guarding {
    By(Change),
    /// The skill's files have a shape in which the guard would not take.
    Impossible,
    /// Nothing in a skill's files guards it on this host.
    OnlyBySettings,
}

/// One value in a JSON file of a person's own settings.
pub struct Setting {
    pub file: String,
    pub keys: Vec<String>,
    pub value: String,
    pub hiding: Hiding,
    /// The file holds for this project alone.
    pub is_for_project: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hiding {
    /// The value goes under a key of the skill's own, and the user can still start the skill.
    ByOwnKey,
    /// The value is added to a list of skills that nobody can start.
    ByListOfDisabled,
}

/// A mistake in a guard file, with the change that mends it.
pub struct Slip {
    pub kind: SlipKind,
    pub file: RealPath,
    pub span: Span,
    pub message: String,
    pub remedy: String,
    pub change: Change,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SlipKind {
    FileName,
    Key,
}

impl GuardFile {
    /// All files in the folder where the skill's guard file belongs, since a misnamed one lies
    /// there too.
    pub fn candidates<'t>(&self, skill: SkillFiles<'t>) -> Vec<&'t Node> {
        let tree = skill.tree;
        let Some(folder) = skill
            .in_own_folder(paths::parent(self.path))
            .and_then(|folder| tree.get(&folder))
        else {
            return Vec::new();
        };
        tree.all_entries(folder)
            .filter_map(|entry| tree.follow(entry).ok())
            .filter(|file| !file.is_folder())
            .collect()
    }

    /// The one in the folder of the skill's file.
    pub(super) fn beside<'t>(&self, tree: &'t Tree, skill_file: &str) -> Option<&'t Node> {
        tree.join(tree.parent(skill_file)?, self.path)
            .filter(|file| !file.is_folder())
    }
}

impl<'t> SkillFiles<'t> {
    pub(super) fn frontmatter(&self) -> &'t Frontmatter {
        &self.tree.summary(self.file).frontmatter
    }

    /// `None` for a skill that has no folder to itself.
    pub(super) fn in_own_folder(&self, path: &str) -> Option<String> {
        (self.file.name() == SKILL_FILE).then(|| paths::join(paths::parent(&self.file.path), path))
    }
}

pub(super) fn in_frontmatter(skill: SkillFiles) -> Guarding {
    match frontmatter::set_guard(skill.frontmatter()) {
        Some((span, text)) => Guarding::By(Change::replace(&skill.file.path, span, text)),
        None => Guarding::Impossible,
    }
}

/// What makes a skill manual on each of `hosts` that has a guard in the skill. `None` unless all of
/// those can be written.
pub fn guard_on(hosts: &[HostRef], skill: SkillFiles) -> Option<Vec<Change>> {
    let mut changes = Vec::new();
    for host in hosts {
        match host.guard(skill) {
            Guarding::By(change) if !changes.contains(&change) => changes.push(change),
            Guarding::By(_) | Guarding::OnlyBySettings => {}
            Guarding::Impossible => return None,
        }
    }
    changes.sort_by(|a, b| a.path().cmp(b.path()));
    (!changes.is_empty()).then_some(changes)
}

pub(super) fn advice_for_frontmatter() -> String {
    format!("set `{GUARD_KEY}: true`")
}
