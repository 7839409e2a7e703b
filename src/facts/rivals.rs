//! Which skills of a listing match a text, by the words that they share with it. A model goes by
//! meaning, so this is only a hint.

use std::collections::BTreeMap;

use crate::hosts::{Entry, Listing};
use crate::skill::prose;
use crate::text::char_prefix;

const COMMON: &str = "\
    the and for with from that this into about what when how you your can please use used using \
    user users asks wants needs skill should are its their any all not also has have";
/// Words that start alike for this long count as one, so that "migration" finds "migrate".
const STEM: usize = 5;

pub struct Match<'a> {
    pub entry: &'a Entry,
    /// The text's words that the entry has too, the rarest first.
    pub words: Vec<String>,
    /// From 0 to 1: their share of the text, with rare words counting more.
    pub score: f64,
}

/// By its stem, each word that carries meaning.
type Words = BTreeMap<String, String>;

/// The entries that share a word with `text`, the best first. Only what the model gets counts.
pub fn rank<'a>(listing: &'a Listing, text: &str) -> Vec<Match<'a>> {
    let listed = listing.entries.iter().filter(|entry| entry.is_listed());
    let as_shown = |entry: &Entry| {
        format!(
            "{} {}",
            entry.label,
            entry.description.as_deref().unwrap_or_default()
        )
    };
    let entries: Vec<_> = listed
        .map(|entry| (entry, words_of(&as_shown(entry))))
        .collect();
    let rarity = |stem: &String| {
        let having = entries
            .iter()
            .filter(|(_, words)| words.contains_key(stem))
            .count();
        (1.0 + entries.len() as f64 / having.max(1) as f64).ln()
    };
    let mut sought: Vec<_> = words_of(text)
        .into_iter()
        .map(|(stem, word)| (rarity(&stem), stem, word))
        .collect();
    sought.sort_by(|a, b| b.0.total_cmp(&a.0));
    let whole: f64 = sought.iter().map(|(rarity, ..)| rarity).sum();

    let mut matches = Vec::new();
    for (entry, words) in &entries {
        let shared: Vec<_> = sought
            .iter()
            .filter(|(_, stem, _)| words.contains_key(stem))
            .collect();
        if !shared.is_empty() {
            matches.push(Match {
                entry,
                words: shared.iter().map(|(.., word)| word.clone()).collect(),
                score: shared.iter().map(|(rarity, ..)| rarity).sum::<f64>() / whole,
            });
        }
    }
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    matches
}

/// In scripts without spaces, each pair of characters counts as a word.
fn words_of(text: &str) -> Words {
    let mut words = Words::new();
    let text = text.to_lowercase();
    for word in prose::words(&text).flat_map(|word| word.split('-')) {
        if word.contains(is_unspaced) {
            for pair in word.chars().zip(word.chars().skip(1)) {
                let pair = String::from_iter([pair.0, pair.1]);
                words.insert(pair.clone(), pair);
            }
        } else if word.len() > 2 && !prose::is_among(word, COMMON) {
            let stem = char_prefix(word.strip_suffix('s').unwrap_or(word), STEM);
            words
                .entry(stem.to_owned())
                .or_insert_with(|| word.to_owned());
        }
    }
    words
}

/// Thai, Lao, Japanese and Chinese.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}')
}
