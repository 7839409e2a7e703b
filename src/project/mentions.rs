//! Which other file names a skill at all. No reading of prose finds every caller, but every caller needs the name.

use std::sync::Mutex;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Project, Skill, agent_files};
use crate::files::Node;
use crate::paths;

/// "deploy-skill" still means `deploy`, as German writes it. "deploy-docs" is another name.
const KINDS: &[&str] = &[
    "skill", "command", "cmd", "tool", "workflow", "agent", "befehl", "kommando",
];

#[derive(Clone, Copy)]
pub struct Mention<'t> {
    pub file: &'t Node,
    pub offset: usize,
}

impl<'t> Mention<'t> {
    fn place(&self) -> (&'t str, usize) {
        (&self.file.path, self.offset)
    }
}

/// The names to look for, word by word and in lower case.
struct Names {
    first_words: AhoCorasick,
    /// The empty one comes first.
    prefixes: Vec<Prefix>,
}

/// The first words of a name, or all of them.
#[derive(Default)]
struct Prefix {
    /// By the next word, the position of each longer prefix.
    longer: FxHashMap<String, usize>,
    /// The positions of the skills whose whole name this is.
    skills: Vec<usize>,
}

impl<'t> Project<'t> {
    /// For each of `skills`, the first mention outside its own folder and its copies.
    pub fn mentions(&self, skills: &[&Skill<'t>]) -> Vec<Option<Mention<'t>>> {
        if skills.is_empty() {
            return Vec::new();
        }
        let names = Names::new(
            skills
                .iter()
                .map(|skill| self.kin(skill).flat_map(|copy| self.names_of(copy))),
        );
        let by_name = Mutex::new(FxHashMap::<usize, Vec<Mention>>::default());
        agent_files::each(self, &|file, document| {
            for (name, offset) in names.find_in(&document.text) {
                by_name
                    .lock()
                    .expect("no panic under the lock")
                    .entry(name)
                    .or_default()
                    .push(Mention { file, offset });
            }
        });
        let mut first = vec![None::<Mention>; skills.len()];
        for (name, mut mentions) in by_name.into_inner().expect("no panic under the lock") {
            mentions.sort_by_key(Mention::place);
            for &at in &names.prefixes[name].skills {
                let elsewhere = mentions
                    .iter()
                    .find(|mention| !self.belongs_to(mention.file, skills[at]));
                first[at] = first[at]
                    .into_iter()
                    .chain(elsewhere.copied())
                    .min_by_key(Mention::place);
            }
        }
        first
    }

    /// Its folder's name, the one that it declares, and whatever a link or a host makes of them.
    pub fn names_of(&self, skill: &Skill) -> FxHashSet<String> {
        let mut names = FxHashSet::from_iter([skill.name.to_owned()]);
        names.extend(
            skill
                .document
                .intended("name")
                .map(|name| name.trim().to_owned()),
        );
        for appearance in self.appearances(skill) {
            let walked = paths::name(&appearance.entry.path).trim_end_matches(".md");
            let walked = if skill.folder().is_some() {
                paths::folder_name(&appearance.entry.path)
            } else {
                walked
            };
            names.extend([walked.to_owned(), appearance.entry.name.clone()]);
        }
        names
    }

    /// Whether `file` is the skill's own, or that of a copy, which no chosen host may read.
    fn belongs_to(&self, file: &Node, skill: &Skill) -> bool {
        let Some(main) = self.main_file_of(&file.path) else {
            return false;
        };
        match self.skill_at(main) {
            Some(other) if other.first_copy == skill.first_copy => true,
            Some(other) if other.has_source() && skill.has_source() => other.name == skill.name,
            Some(_) => false,
            None => {
                paths::folder_name(&main.path) == skill.name
                    && self.tree.document(main).body().trim().lines().eq(skill
                        .document
                        .body()
                        .trim()
                        .lines())
            }
        }
    }
}

impl Names {
    fn new(of_each_skill: impl Iterator<Item = impl Iterator<Item = String>>) -> Self {
        let mut prefixes = vec![Prefix::default()];
        for (skill, names) in of_each_skill.enumerate() {
            for spelling in names.flat_map(|name| spellings(&name)) {
                let mut at = 0;
                for word in spelling.split(is_joint).filter(|word| !word.is_empty()) {
                    let unused = prefixes.len();
                    at = *prefixes[at].longer.entry(word.to_owned()).or_insert(unused);
                    prefixes.extend((at == unused).then(Prefix::default));
                }
                if prefixes[at].skills.last() != Some(&skill) {
                    prefixes[at].skills.push(skill);
                }
            }
        }
        let first_words = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(prefixes[0].longer.keys());
        Self {
            first_words: first_words
                .expect("frontmatter is too small to pass the automaton's limits"),
            prefixes,
        }
    }

    /// Each name in `text` by its position among the prefixes, with its first offset.
    fn find_in(&self, text: &str) -> FxHashMap<usize, usize> {
        let lower = text.to_ascii_lowercase();
        let mut first_offsets = FxHashMap::default();
        for hit in self
            .first_words
            .find_iter(&lower)
            .filter(|hit| starts_a_name(&lower, hit.start()))
        {
            let mut reached = Some((
                self.prefixes[0].longer[&lower[hit.range()]],
                &lower[hit.range()],
            ));
            while let Some((at, last_word)) = reached {
                let end = crate::text::span_in(&lower, last_word).end;
                if !self.prefixes[at].skills.is_empty() && ends_a_name(&lower, end) {
                    first_offsets.entry(at).or_insert(hit.start());
                }
                reached = self.prefixes[at].continued_by(&lower[end..]);
            }
        }
        first_offsets
    }
}

impl Prefix {
    /// The longest word after a joint with which a known name goes on. In Chinese no space ends a word.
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
        !Names::new([[name.to_owned()].into_iter()].into_iter())
            .find_in(text)
            .is_empty()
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
