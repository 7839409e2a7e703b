//! Token counts for the three layers of a skill. They use OpenAI's `cl100k_base`, so they are estimates.

use std::cell::RefCell;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::files::{Kind, Node, Tree};
use crate::hosts::{Entry, Host, State};
use crate::project::{Project, Skill};

/// The tokenizer's pattern recurses, and a very long run of one character would overflow it.
const MAX_PIECE: usize = 256;
const BYTES_PER_TOKEN: usize = 4;

thread_local! {
    /// No token spans the start of a word, and most words recur.
    static COUNTED: RefCell<FxHashMap<Box<str>, usize>> = RefCell::default();
}

/// Starts building the vocabulary, which takes longer than reading a repository.
pub fn warm_up() {
    std::thread::spawn(tiktoken_rs::cl100k_base_singleton);
}

pub fn count(text: &str) -> usize {
    COUNTED.with_borrow_mut(|counted| {
        let of_piece = |piece: &str| {
            counted.get(piece).copied().unwrap_or_else(|| {
                *counted
                    .entry(piece.into())
                    .or_insert(tiktoken_rs::cl100k_base_singleton().count_ordinary(piece))
            })
        };
        pieces(text).map(of_piece).sum()
    })
}

/// Splits before the last space ahead of each word.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let reach = text.floor_char_boundary(MAX_PIECE);
        let starts_word = |pair: &[u8]| pair[0] == b' ' && !pair[1].is_ascii_whitespace();
        let piece;
        (piece, text) = text.split_at(
            text.as_bytes()
                .get(1..reach)?
                .windows(2)
                .position(starts_word)
                .map_or(reach, |at| at + 1),
        );
        Some(piece)
    })
}

/// What an entry puts into every request. A built-in's text is not known, only its length.
pub fn of_entry(host: &Host, unit: &str, entry: &Entry) -> usize {
    match entry.file {
        _ if entry.state >= State::Omitted => 0,
        _ if unit == "tokens" => entry.cost,
        Some(_) => count(&(host.render)(entry)),
        None => entry.cost.div_ceil(BYTES_PER_TOKEN),
    }
}

#[derive(Clone, Copy, Default)]
pub struct Layers {
    /// Loaded when the skill is invoked.
    pub body: usize,
    /// The other text files in its folder, read on demand.
    pub files: usize,
}

/// By the path of each skill's file.
pub fn layers<'t>(project: &Project<'t>) -> FxHashMap<&'t str, Layers> {
    let measure = |skill: &Skill<'t>| {
        let folder = skill
            .folder()
            .and_then(|folder| project.tree.get(folder))
            .filter(|folder| folder.path != project.tree.root().path);
        let files = folder.map_or(0, |folder| bundled(project.tree, folder, skill.file));
        (
            &*skill.file.path,
            Layers {
                body: count(skill.document.body()),
                files,
            },
        )
    };
    project.skills.par_iter().map(measure).collect()
}

fn bundled(tree: &Tree, folder: &Node, main: &Node) -> usize {
    let own = tree.all_entries(folder).filter(|entry| {
        !entry.name().starts_with('.')
            && entry.name() != "node_modules"
            && entry.path != main.path
            && tree.follow(entry).is_ok()
    });
    own.map(|entry| match entry.kind {
        Kind::Folder if tree.child(entry, main.name()).is_none() => bundled(tree, entry, main),
        // Read past the tree's cache, since nothing else needs these files.
        Kind::File => Some(tree.source.document(&entry.path))
            .filter(|document| document.is_editable())
            .map_or(0, |document| count(&document.text)),
        _ => 0,
    })
    .sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn counting_by_pieces_agrees_with_the_tokenizer() {
        let text = "# Title\n\nIt's  two   spaces, `code()`, 漢字 and 12345.\n  - item\n";
        assert_eq!(
            super::count(text),
            tiktoken_rs::cl100k_base_singleton().count_ordinary(text)
        );
    }
}
