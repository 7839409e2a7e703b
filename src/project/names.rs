//! Finding skills' names in any text, however people write them.

use aho_corasick::AhoCorasick;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::{finder, span_in};

/// "deploy-skill" still means `deploy`, as German writes it. "deploy-docs" is another name.
const KINDS: &[&str] = &[
    "skill", "command", "cmd", "tool", "workflow", "agent", "befehl", "kommando",
];

/// A word is common if it comes more often than once in this many bytes.
const COMMON_WITHIN: usize = 4000;

/// The names to look for, as a tree of their words in lower case.
pub(super) struct Names {
    /// An uncommon word of each name. Most texts have none, and need no closer look.
    clues: AhoCorasick,
    first_words: AhoCorasick,
    /// The empty one comes first.
    prefixes: Vec<Prefix>,
}

/// The first words of a name, or all of them.
#[derive(Default)]
struct Prefix {
    /// By the next word, the position of each longer prefix.
    longer: FxHashMap<String, usize>,
    /// The numbers of the skills whose whole name this is.
    skills: Vec<usize>,
}

/// One name in the tree. Several skills may have it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct NameId(usize);

impl Names {
    /// The skills are numbered in the order in which they come. `sample` is like the texts to be
    /// searched.
    pub fn new(
        of_each_skill: impl Iterator<Item = impl Iterator<Item = String>>,
        sample: &str,
    ) -> Self {
        let sample = sample.to_ascii_lowercase();
        let mut prefixes = vec![Prefix::default()];
        let mut clues = FxHashSet::default();
        for (skill, names) in of_each_skill.enumerate() {
            let spellings: FxHashSet<_> = names.flat_map(|name| spellings(&name)).collect();
            for spelling in spellings {
                clues.extend(clue(&spelling, &sample).map(str::to_owned));
                let whole = insert(&mut prefixes, &spelling);
                if prefixes[whole].skills.last() != Some(&skill) {
                    prefixes[whole].skills.push(skill);
                }
            }
        }
        Self {
            clues: finder(&clues),
            first_words: finder(prefixes[0].longer.keys()),
            prefixes,
        }
    }

    pub fn skills_with(&self, name: NameId) -> &[usize] {
        &self.prefixes[name.0].skills
    }

    /// Each name in `text`, with its first offset.
    pub fn find_in(&self, text: &str) -> FxHashMap<NameId, usize> {
        let lower = text.to_ascii_lowercase();
        let mut first_offsets = FxHashMap::default();
        if !self.clues.is_match(&lower) {
            return first_offsets;
        }
        for hit in self
            .first_words
            .find_iter(&lower)
            .filter(|hit| starts_a_name(&lower, hit.start()))
        {
            let first_word = &lower[hit.range()];
            let mut reached = Some((self.prefixes[0].longer[first_word], first_word));
            while let Some((at, last_word)) = reached {
                let end = span_in(&lower, last_word).end;
                if !self.prefixes[at].skills.is_empty() && ends_a_name(&lower, end) {
                    first_offsets.entry(NameId(at)).or_insert(hit.start());
                }
                reached = self.prefixes[at].continued_by(&lower[end..]);
            }
        }
        first_offsets
    }
}

/// The first word of a name that is not common, or else its first word.
fn clue<'n>(name: &'n str, sample: &str) -> Option<&'n str> {
    let most = sample.len() / COMMON_WITHIN;
    let is_common = |word: &str| {
        memmem::find_iter(sample.as_bytes(), word)
            .nth(most + 1)
            .is_some()
    };
    words_of(name)
        .find(|word| !is_common(word))
        .or_else(|| words_of(name).next())
}

fn words_of(name: &str) -> impl Iterator<Item = &str> {
    name.split(is_joint).filter(|word| !word.is_empty())
}

/// Adds the prefixes that a name lacks, and returns the position of its last.
fn insert(prefixes: &mut Vec<Prefix>, name: &str) -> usize {
    let mut at = 0;
    for word in words_of(name) {
        let unused = prefixes.len();
        at = *prefixes[at].longer.entry(word.to_owned()).or_insert(unused);
        if at == unused {
            prefixes.push(Prefix::default());
        }
    }
    at
}

impl Prefix {
    /// The longest word after a joint with which a known name goes on. In Chinese no space ends a
    /// word.
    fn continued_by<'a>(&self, rest: &'a str) -> Option<(usize, &'a str)> {
        const LONGEST_WORD: usize = 64;
        let rest = &rest[..rest.floor_char_boundary(LONGEST_WORD * 4)];
        let word = rest
            .strip_prefix(is_joint)?
            .trim_start_matches(is_joint)
            .split(is_joint)
            .next()?;
        let ends = word
            .char_indices()
            .map(|(at, character)| at + character.len_utf8());
        let mut words = ends
            .rev()
            .filter(|end| !splits_a_word(word, *end))
            .map(|end| &word[..end]);
        words.find_map(|word| Some((*self.longer.get(word)?, word)))
    }
}

/// Texts are searched with only their ASCII in lower case, so other scripts need their capital too.
fn spellings(name: &str) -> [String; 3] {
    let lower = name.to_lowercase();
    let mut letters = lower.chars();
    let capitalised: String = letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect();
    [name, &capitalised, &lower].map(str::to_ascii_lowercase)
}

/// People write `ship-docs` as "ship docs" and `ship_docs` too.
fn is_joint(character: char) -> bool {
    matches!(character, '-' | '_') || character.is_whitespace()
}

fn splits_a_word(text: &str, at: usize) -> bool {
    let is_letter = |character: char| character.is_ascii_alphanumeric();
    text[..at].ends_with(is_letter) && text[at..].starts_with(is_letter)
}

fn starts_a_name(text: &str, at: usize) -> bool {
    let before = &text[..at];
    // In JSON and in scripts, `\n` ends the line before.
    if before.ends_with("\\n") {
        return true;
    }
    match before.strip_suffix('-') {
        Some(joined) if joined.ends_with(|last: char| last.is_ascii_alphanumeric()) => {
            KINDS.iter().any(|kind| joined.ends_with(kind))
        }
        _ => !splits_a_word(text, at),
    }
}

fn ends_a_name(text: &str, at: usize) -> bool {
    match text[at..].strip_prefix('-') {
        Some(joined) if joined.starts_with(|first: char| first.is_ascii_alphanumeric()) => {
            KINDS.iter().any(|kind| joined.starts_with(kind))
        }
        _ => !splits_a_word(text, at),
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    fn is_found(name: &str, text: &str) -> bool {
        let is_found_with = |sample| {
            let names = Names::new([[name.to_owned()].into_iter()].into_iter(), sample);
            !names.find_in(text).is_empty()
        };
        let is_found = is_found_with("");
        assert_eq!(
            is_found,
            is_found_with("ship ship ship 部署 部署 部署"),
            "a sample changes only the speed"
        );
        is_found
    }

    #[test]
    fn a_name_is_found_however_it_is_written() {
        for text in [
            "/ship-docs.",
            "the Ship Docs skill",
            "kit:ship_docs",
            "den ship-docs-Skill",
            "用ship-docs来",
        ] {
            assert!(is_found("ship-docs", text), "{text}");
        }
        assert!(
            is_found("выкладка", "Выкладка в конце") && is_found("部署-文档", "请用部署-文档技能")
        );
        assert!(
            is_found("team:ship:two", "Run `/team:ship:two`")
                && is_found("ship", r#""First.\nship it""#)
        );
    }

    #[test]
    fn a_longer_word_or_name_is_not_it() {
        for text in ["shipping", "reship", "ship-docs", "pre-ship", "ship2"] {
            assert!(!is_found("ship", text), "{text}");
        }
        assert!(!is_found("ship-docs", "ship the docs, ship docsite"));
    }
}
