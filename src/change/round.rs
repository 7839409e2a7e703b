//! One round of changes that do not overlap, and the drafts that they lead to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Change;
use crate::files::{Draft, Drafts, Original, Tree};
use crate::skill::Document;
use crate::text::splice;

pub struct Round<'t> {
    /// The files as the earlier rounds have left them.
    tree: &'t Tree,
    /// By path.
    taken: BTreeMap<String, Vec<Change>>,
    /// The files that were looked at, by path; `None` for one that is not there.
    opened: BTreeMap<String, Option<Arc<Document>>>,
}

impl<'t> Round<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        Self {
            tree,
            taken: BTreeMap::new(),
            opened: BTreeMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.taken.is_empty()
    }

    /// Takes all of `changes`, or none if one clashes with a change already taken or none does
    /// anything.
    pub fn offer(&mut self, mut changes: Vec<Change>) -> bool {
        for change in &changes {
            self.opened
                .entry(change.path().to_owned())
                .or_insert_with(|| self.tree.open_at(change.path()));
        }
        changes.retain(|change| {
            !self.is_idle(change) && !self.taken_in(change.path()).contains(change)
        });
        if changes.is_empty() || !changes.iter().all(|change| self.fits(change)) {
            return false;
        }
        for change in changes {
            self.taken
                .entry(change.path().to_owned())
                .or_default()
                .push(change);
        }
        true
    }

    fn taken_in(&self, path: &str) -> &[Change] {
        self.taken.get(path).map_or(&[], Vec::as_slice)
    }

    /// Whether it would put a text in place of the same text.
    fn is_idle(&self, change: &Change) -> bool {
        let Change::Replace { path, span, text } = change else {
            return false;
        };
        self.opened[path]
            .as_ref()
            .is_some_and(|old| old.text.get(span.clone()) == Some(text))
    }

    fn fits(&self, change: &Change) -> bool {
        let needs_the_text = matches!(change, Change::Replace { .. } | Change::Rename { .. });
        let is_editable = self.opened[change.path()]
            .as_ref()
            .is_some_and(|old| old.condition.is_editable());
        (is_editable || !needs_the_text)
            && !self
                .taken_in(change.path())
                .iter()
                .any(|other| clash(change, other))
    }

    /// Adds this round to the drafts of the earlier ones.
    pub fn apply(mut self, drafts: &mut Drafts) {
        for (path, changes) in self.taken {
            let untouched = self
                .opened
                .remove(&path)
                .flatten()
                .map(|content| draft_of(&path, content));
            let draft = drafts.remove(&path).or(untouched).unwrap_or_default();
            let new_path = changes.iter().find_map(|change| match change {
                Change::Rename { to, .. } => Some(to.clone()),
                _ => None,
            });
            if new_path.is_some() {
                drafts.insert(path.clone(), Draft::default());
            }
            drafts.insert(new_path.unwrap_or(path), edited(draft, changes));
        }
    }
}

/// Whether two changes to one file cannot both be made.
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

fn draft_of(path: &str, content: Arc<Document>) -> Draft {
    let original = Original {
        path: path.to_owned(),
        content: Arc::clone(&content),
    };
    Draft {
        content: Some(content),
        original: Some(original),
        made_executable: false,
    }
}

fn edited(mut draft: Draft, changes: Vec<Change>) -> Draft {
    let mut replacements = Vec::new();
    for change in changes {
        match change {
            Change::Replace { span, text, .. } => replacements.push((span, text)),
            Change::Create { text, .. } => {
                draft.content = Some(Arc::new(Document::from_text(text)))
            }
            Change::MakeExecutable { .. } => draft.made_executable = true,
            Change::Rename { .. } => {}
        }
    }
    if let Some(old) = &draft.content
        && !replacements.is_empty()
    {
        draft.content = Some(Arc::new(Document::from_text(splice(
            &old.text,
            replacements,
        ))));
    }
    draft
}
