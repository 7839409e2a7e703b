//! Which files a fix may edit, and which must change together.

use super::{Project, Skill};
use crate::change::Change;
use crate::files::Node;
use crate::paths;
use crate::skill::SKILL_FILE;

impl<'t> Project<'t> {
    pub fn is_excluded(&self, path: &str) -> bool {
        self.exclude.matches(self.tree.environment.relative(path))
    }

    /// Whether the file at `path`, which need not exist, is this repository's own to change.
    pub fn may_edit(&self, path: &str) -> bool {
        let Some(inside) = paths::within(path, &self.tree.environment.root) else {
            return false;
        };
        let is_off_limits = inside
            .split('/')
            .any(|part| part.eq_ignore_ascii_case(".git") || part == "..");
        if is_off_limits
            || self.is_in_submodule(path)
            || self.is_excluded(path)
            || self.origins.generated.matches(inside)
        {
            return false;
        }
        let Some(main) = self.main_file_of(path) else {
            return true;
        };
        let origin = match self.skill_at(&main.path) {
            Some(skill) => skill.origin,
            None => self.origins.of(main, paths::folder_name(&main.path)),
        };
        origin.is_edited_here() && !self.is_excluded(&main.path)
    }

    /// An edit there belongs in another repository's history, and no commit here could hold it.
    fn is_in_submodule(&self, path: &str) -> bool {
        let mut folders = self
            .folders_above(path)
            .filter_map(|folder| self.tree.get(folder));
        self.tree.environment.has_git
            && folders.any(|folder| self.tree.child(folder, ".git").is_some())
    }

    /// Of the copies of the skill at `path`, those that a fix may edit.
    pub fn editable_copies(&self, path: &str) -> impl Iterator<Item = &Skill<'t>> {
        let copies = self
            .skill_at(path)
            .into_iter()
            .flat_map(|skill| self.copies(skill));
        copies.filter(|copy| copy.is_editable() && self.may_edit(&copy.file.path))
    }

    pub fn allows(&self, change: &Change) -> bool {
        match change {
            Change::Rename { path, to } => self.may_edit(path) && self.may_edit(to),
            _ => self.may_edit(change.path()),
        }
    }

    /// The skill or command that `path` is, or in whose folder it lies.
    pub fn main_file_of(&self, path: &str) -> Option<&'t Node> {
        if let Some(skill) = self.skill_at(path) {
            return Some(skill.file);
        }
        self.folders_above(path)
            .find_map(|folder| self.tree.file(&paths::join(folder, SKILL_FILE)))
    }

    /// The nearest first, and without the root.
    fn folders_above<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> {
        paths::ancestors(paths::parent(path))
            .take_while(|folder| folder.len() > self.tree.environment.root.len())
    }

    /// The files that are the same as `file` to the byte. It is among them, unless there is no
    /// other.
    pub fn twins(&self, file: &Node) -> &[&'t Node] {
        self.twins.of(&file.path)
    }

    /// Whether a link leads to this file and not to its folder, so that the files beside it are not
    /// found from there.
    pub fn is_linked_alone(&self, file: &Node) -> bool {
        self.survey.linked_alone.contains(&*file.path)
    }
}
