//! The words and commands that show a side effect: `rules/side-effects.txt`, and what the config adds to it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::workspace::config::{Effect, Options};

const BUILT_IN: &str = include_str!("../../../rules/side-effects.txt");

type Text = &'static str;

#[derive(Default)]
pub struct Lexicon {
    /// By program; `*` is any program.
    pub(super) commands: FxHashMap<Text, Vec<Pattern>>,
    /// By verb.
    pub(super) phrases: FxHashMap<Text, Vec<Pattern>>,
    /// For scripts that do not set their words apart: the verbs, and what must come with one.
    pub(super) unspaced: Vec<(Text, Pattern)>,
    cues: FxHashMap<Text, FxHashSet<Text>>,
}

#[derive(Clone, Copy)]
pub(super) struct Pattern {
    pub effect: Effect,
    /// A command's arguments, or a verb's objects.
    pub rest: Text,
    /// The repository's own, which needs no second sign.
    pub is_configured: bool,
}

impl Lexicon {
    pub fn extended_by<'a>(options: impl Iterator<Item = &'a Options>) -> Self {
        let mut lexicon = Self::default();
        for section in BUILT_IN.split("\n[").skip(1) {
            let (header, lines) = section.split_once(']').expect("a section has a header");
            let lines = lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
            match header.split_once(' ').expect("a header has two words") {
                ("words", name) => drop(lexicon.cues.insert(name, lines.flat_map(str::split_ascii_whitespace).collect())),
                (table, effect) => {
                    let effect = Effect::deserialize(StrDeserializer::<Error>::new(effect)).expect("a header names a kind of effect");
                    lines.for_each(|line| lexicon.add(table == "commands", effect, line, false));
                }
            }
        }
        for (is_command, added) in options.flat_map(|options| [(true, &options.commands), (false, &options.phrases)]) {
            for (effect, line) in added.iter().flatten().flat_map(|(effect, lines)| lines.iter().map(move |line| (*effect, line.trim()))) {
                // A run has one lexicon, so its few added lines may live as long as the built-in ones.
                let line = if is_command { line.to_owned() } else { line.to_lowercase() }.leak();
                lexicon.add(is_command, effect, line, true);
            }
        }
        lexicon
    }

    fn add(&mut self, is_command: bool, effect: Effect, line: Text, is_configured: bool) {
        let (heads, rest) = line.split_once(' ').unwrap_or((line, ""));
        let pattern = Pattern { effect, rest: rest.trim(), is_configured };
        match is_command {
            false if heads.contains(|character| character >= '\u{2e80}') => self.unspaced.push((heads, pattern)),
            false => heads.split('|').for_each(|verb| self.phrases.entry(verb).or_default().push(pattern)),
            true => heads.split('|').for_each(|program| self.commands.entry(crate::paths::name(program)).or_default().push(pattern)),
        }
    }

    pub(super) fn words(&self, list: &str) -> &FxHashSet<Text> {
        &self.cues[list]
    }

    pub(super) fn is(&self, word: &str, list: &str) -> bool {
        with_lowercase(word, |word| self.words(list).contains(word))
    }

    /// Whether `text` has a word of `list`. Words of scripts without spaces may stand anywhere.
    pub(super) fn mentions(&self, text: &str, list: &str) -> bool {
        let words = self.words(list);
        let has_unspaced = || text.contains(|character| character >= '\u{2700}') && words.iter().any(|word| word.starts_with(|first| first >= '\u{2700}') && text.contains(word));
        crate::skill::prose::words(text).any(|word| with_lowercase(word, |word| words.contains(word))) || has_unspaced()
    }
}

pub(super) fn with_lowercase<T>(word: &str, read: impl FnOnce(&str) -> T) -> T {
    if word.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) { read(word) } else { read(&word.to_lowercase().replace('’', "'")) }
}
