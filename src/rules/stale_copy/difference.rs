//! How a copy of a skill's folder differs from its source, and what would mend that.

use crate::change::{Change, vacancy};
use crate::files::{Node, Tree};
use crate::paths;
use crate::text::{self, Span};

const FILE_LEVELS: usize = 8;
/// Links can make a folder far larger than it is.
const MAX_ENTRIES: usize = 100_000;

/// A file that is not the same in the source and in the copy.
pub(super) struct Difference<'t> {
    /// From the skill's folder.
    pub name: String,
    pub original: Option<&'t Node>,
    pub copy: Option<&'t Node>,
}

/// What lies in `top` and in the folders that `enters` accepts, each by its path from there. Links
/// are followed, as a copy would have their content.
pub(super) fn named_entries<'t>(
    tree: &'t Tree,
    top: &'t Node,
    levels: usize,
    enters: &dyn Fn(&Node) -> bool,
) -> Vec<(String, &'t Node)> {
    let mut found = Vec::new();
    let mut waiting = vec![(String::new(), top, levels)];
    while let Some((way, folder, levels)) = waiting.pop().filter(|_| found.len() < MAX_ENTRIES) {
        for entry in tree
            .all_entries(folder)
            .filter(|entry| !Tree::is_no_content(entry))
        {
            let Ok(real) = tree.follow(entry) else {
                continue;
            };
            let name = paths::join(&way, entry.name());
            let leads_back_up = paths::within(&folder.path, &real.path).is_some();
            if real.is_folder() && levels > 1 && !leads_back_up && enters(real) {
                waiting.push((name.clone(), real, levels - 1));
            }
            found.push((name, real));
        }
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

pub(super) fn differences<'t>(
    tree: &'t Tree,
    original: &'t Node,
    copy: &str,
) -> Vec<Difference<'t>> {
    let folder = tree.get(copy);
    let files_in = |folder| {
        named_entries(tree, folder, FILE_LEVELS, &|_| true)
            .into_iter()
            .filter(|(_, node)| !node.is_folder())
    };
    let mut found = Vec::new();
    for (name, file) in files_in(original) {
        let copy = folder.and_then(|folder| tree.join(folder, &name));
        if !copy.is_some_and(|copy| {
            has_same_lines(tree, file, copy) && !lacks_the_bit(tree, file, copy)
        }) {
            found.push(Difference {
                name,
                original: Some(file),
                copy,
            });
        }
    }
    let extra = folder
        .into_iter()
        .flat_map(files_in)
        .filter(|(name, _)| tree.join(original, name).is_none());
    found.extend(extra.map(|(name, file)| Difference {
        name,
        original: None,
        copy: Some(file),
    }));
    found
}

/// Git may give the two other line ends. Bytes that are no text all read alike, so their count must
/// agree too.
fn has_same_lines(tree: &Tree, a: &Node, b: &Node) -> bool {
    if a.path == b.path {
        return true;
    }
    let (Some(a), Some(b)) = (tree.open(a), tree.open(b)) else {
        return true;
    };
    a.text.lines().eq(b.text.lines())
        && (a.condition.is_editable() || a.condition.size == b.condition.size)
}

fn lacks_the_bit(tree: &Tree, original: &Node, copy: &Node) -> bool {
    tree.source.is_executable(&original.path) && !tree.source.is_executable(&copy.path)
}

impl Difference<'_> {
    /// The copy's first line that differs.
    pub fn place(&self, tree: &Tree) -> Option<Span> {
        let (original, copy) = (tree.open(self.original?)?, tree.open(self.copy?)?);
        let (_, line) = original
            .text
            .lines()
            .zip(copy.text.lines())
            .find(|(a, b)| a != b)?;
        Some(text::span_in(&copy.text, line)).filter(|_| copy.condition.is_editable())
    }

    /// `folder` is the copy's. A file's mode follows its text, in the next round of fixes. The
    /// error says why the copy must be made by hand.
    pub fn change(&self, tree: &Tree, folder: &str) -> Result<Change, String> {
        let (name, path) = (&self.name, paths::join(folder, &self.name));
        let original = self
            .original
            .ok_or_else(|| format!("only the copy has `{name}`, and no fix deletes a file"))?;
        let real = self
            .copy
            .map_or_else(|| vacancy(tree, &path), |copy| Some(copy.path.to_string()));
        if real.as_ref() != Some(&path) {
            return Err(format!(
                "`{name}` would be written through a link, or where git ignores it"
            ));
        }
        if self
            .copy
            .is_some_and(|copy| has_same_lines(tree, original, copy))
        {
            return Ok(Change::MakeExecutable { path });
        }
        let read = |file| match tree.open(file) {
            Some(document) if document.summary().holds_credential() => {
                Err(format!("`{name}` holds a credential"))
            }
            Some(document) if document.condition.is_editable() => Ok(document),
            _ => Err(format!("`{name}` is not a text file")),
        };
        let wanted = read(original)?;
        let Some(old) = self.copy.map(read).transpose()? else {
            return Ok(Change::Create {
                path,
                text: wanted.text.clone(),
            });
        };
        let lines = wanted
            .text
            .replace("\r\n", "\n")
            .replace('\n', text::newline_of(&old.text));
        Ok(Change::rewrite(&path, &old.text, &lines))
    }
}
