//! Names for the files that sections move to.

use rustc_hash::FxHashSet;

use super::sections::without_number;
use crate::hosts::conventions::is_prompt;
use crate::text;

const LONGEST_STEM: usize = 48;

/// The title's words, without a number before them or a remark in brackets after them.
fn file_stem(title: &str) -> String {
    let title = without_number(title);
    let title = title.split_once(" (").map_or(title, |(before, _)| before);
    let title = title.to_lowercase().replace(['\'', '’'], "");
    let words = title.split(|character: char| !character.is_alphanumeric());
    let mut stem = String::new();
    for word in words.filter(|word| !word.is_empty()) {
        if !stem.is_empty() {
            if stem.len() + word.len() >= LONGEST_STEM {
                break;
            }
            stem.push('-');
        }
        stem += text::char_prefix(word, LONGEST_STEM);
    }
    // A host would take a file of such a name for something else.
    let is_reserved = matches!(&*stem, "skill" | "skills") || is_prompt(&format!("{stem}.md"));
    if stem.is_empty() || is_reserved {
        return "reference".to_owned();
    }
    stem
}

/// `error-codes.md` for "Error codes", or else `error-codes-2.md` and so on. The name is then taken
/// too.
pub(super) fn take_free_name(title: &str, taken: &mut FxHashSet<String>) -> String {
    let stem = file_stem(title);
    let mut name = format!("{stem}.md");
    let mut number = 1;
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{stem}-{number}.md");
    }
    name
}
