//! Token counts for the three layers of a skill. They use OpenAI's `cl100k_base`, so they are
//! estimates.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::files::{Kind, Node, Tree};
use crate::hosts::{Entry, Listing, Unit};
use crate::skill::SKILL_FILE;

/// The tokenizer's pattern recurses, and a very long run of one character would overflow it.
const MAX_PIECE: usize = 256;
const BYTES_PER_TOKEN: usize = 4;
/// A thread forgets its counts when it has this many, so that a long-lived process does not grow.
const MAX_COUNTED: usize = 200_000;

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
        if counted.len() > MAX_COUNTED {
            counted.clear();
        }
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
pub fn of_entry(listing: &Listing, entry: &Entry) -> usize {
    if !entry.is_listed() {
        return 0;
    }
    match (listing.unit(), entry.file()) {
        (Unit::Tokens, _) => entry.cost,
        (Unit::Characters, Some(_)) => count(&listing.host.render(entry)),
        (Unit::Characters, None) => entry.cost.div_ceil(BYTES_PER_TOKEN),
    }
}

/// What a listing's skills put into every request, without the built-in ones.
pub fn of_own_entries(listing: &Listing) -> usize {
    listing
        .own_entries()
        .map(|entry| of_entry(listing, entry))
        .sum()
}

/// What a skill costs beyond its entry.
#[derive(Clone, Copy, Default)]
pub struct Layers {
    /// Loaded when the skill is invoked.
    pub body: usize,
    /// The other text files in its folder, read on demand.
    pub files: usize,
}

impl Layers {
    pub fn of(tree: &Tree, file: &Node) -> Self {
        let is_its_own =
            |folder: &&Node| file.name() == SKILL_FILE && *folder.path != tree.environment.root;
        let folder = tree.parent(&file.path).filter(is_its_own);
        Self {
            body: tree.open(file).map_or(0, |document| count(document.body())),
            files: folder.map_or(0, |folder| bundled(tree, folder, file)),
        }
    }
}

fn bundled(tree: &Tree, folder: &Node, main: &Node) -> usize {
    let mut tokens = 0;
    for entry in tree.all_entries(folder) {
        let is_clutter = entry.name().starts_with('.') || entry.name() == "node_modules";
        if is_clutter || entry.path == main.path || tree.follow(entry).is_err() {
            continue;
        }
        if entry.kind == Kind::Folder && tree.child(entry, main.name()).is_none() {
            tokens += bundled(tree, entry, main);
        } else if entry.kind == Kind::File
            && let Some(document) = tree.open(entry)
            && document.condition.is_editable()
        {
            tokens += count(&document.text);
        }
    }
    tokens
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
