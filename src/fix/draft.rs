//! One round of changes that do not overlap, and the drafts that they lead to.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::edit::{Change, splice};
use crate::files::{Draft, Drafts, Tree};
use crate::skill::Document;

#[derive(Default)]
pub struct Round(BTreeMap<String, Vec<Change>>);

impl Round {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes all of `changes`, or none if one clashes with a change already taken or none does anything.
    pub fn offer(&mut self, tree: &Tree, mut changes: Vec<Change>) -> bool {
        let taken = |change: &Change| self.0.get(change.path()).into_iter().flatten();
        let is_idle = |change: &Change| matches!(change, Change::Replace { path, span, text } if tree.text(path).is_some_and(|old| old.get(span.clone()) == Some(text)));
        changes.retain(|change| !is_idle(change) && !taken(change).any(|other| other == change));
        let is_editable = |change: &Change| !matches!(change, Change::Replace { path, .. } | Change::Rename { path, .. } if tree.file(path).is_none_or(|file| !tree.document(file).is_editable()));
        let fits = !changes.is_empty()
            && changes.iter().all(|change| {
                is_editable(change) && !taken(change).any(|other| clash(change, other))
            });
        for change in changes.into_iter().filter(|_| fits) {
            self.0
                .entry(change.path().to_owned())
                .or_default()
                .push(change);
        }
        fits
    }

    /// `tree` must show the files as `drafts` has them.
    pub fn apply(self, tree: &Tree, mut drafts: Drafts) -> Drafts {
        for (mut path, changes) in self.0 {
            let on_disk = || {
                tree.file(&path).map(|file| Draft {
                    content: Some(Arc::clone(tree.document(file))),
                    origin: Some(path.clone()),
                    made_executable: false,
                })
            };
            let mut draft = drafts.remove(&path).or_else(on_disk).unwrap_or_default();
            let mut replacements = Vec::new();
            for change in changes {
                match change {
                    Change::Replace { span, text, .. } => replacements.push((span, text)),
                    Change::Create { text, .. } => {
                        draft.content = Some(Arc::new(Document::from_text(text)))
                    }
                    Change::MakeExecutable { .. } => draft.made_executable = true,
                    Change::Rename { to, .. } => {
                        drop(drafts.insert(std::mem::replace(&mut path, to), Draft::default()))
                    }
                }
            }
            if let Some(old) = draft.content.as_ref().filter(|_| !replacements.is_empty()) {
                draft.content = Some(Arc::new(Document::from_text(splice(
                    &old.text,
                    replacements,
                ))));
            }
            drafts.insert(path, draft);
        }
        drafts
    }
}

fn clash(a: &Change, b: &Change) -> bool {
    match (a, b) {
        (Change::Replace { span: a, .. }, Change::Replace { span: b, .. }) => {
            a.start <= b.end && b.start <= a.end
        }
        (Change::Replace { .. }, Change::Rename { .. })
        | (Change::Rename { .. }, Change::Replace { .. }) => false,
        _ => true,
    }
}
