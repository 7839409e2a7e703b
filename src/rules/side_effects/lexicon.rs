//! The words and commands that show a side effect: `rules/side-effects.txt`, and what the config adds to it.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::config::{Effect, Options};

const BUILT_IN: &str = include_str!("../../../rules/side-effects.txt");

type Text = &'static str;

#[derive(Default)]
pub struct Lexicon {
    /// By program, and for any program by its first argument.
    pub(super) commands: FxHashMap<Text, Vec<Pattern>>,
    pub(super) subcommands: FxHashMap<Text, Pattern>,
    /// By word, so that one look-up says all there is to know of it.
    words: FxHashMap<&'static [u8], Word>,
    /// For scripts that do not set their words apart: the verbs and what must come with one, and the cues.
    pub(super) unspaced: Vec<(Text, Pattern)>,
    unspaced_cues: Vec<(Text, Cue)>,
}

#[derive(Default)]
pub(super) struct Word {
    /// What it means as a verb.
    pub patterns: Vec<Pattern>,
    cues: u32,
}

/// The `[words …]` sections, each of which says there what it is for.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Cue {
    Leads,
    Conditions,
    Stops,
    Breaks,
    Topics,
    TeachingVerbs,
    Teaching,
    Local,
    ReadOnly,
    HandOffs,
    Checkouts,
    Orders,
    StepHeadings,
    Asides,
    AsideHeadings,
}

impl Word {
    pub fn is(&self, cue: Cue) -> bool {
        self.cues & 1 << cue as u32 != 0
    }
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
        let mut lexicon = Self {
            words: FxHashMap::with_capacity_and_hasher(512, Default::default()),
            ..Self::default()
        };
        for section in BUILT_IN.split("\n[").skip(1) {
            let (header, lines) = section.split_once(']').expect("a section has a header");
            let lines = lines
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with('#'));
            match header.split_once(' ').expect("a header has two words") {
                ("words", cue) => {
                    let cue = Cue::deserialize(StrDeserializer::<Error>::new(cue))
                        .expect("a header names a cue");
                    lines
                        .flat_map(str::split_ascii_whitespace)
                        .for_each(|word| lexicon.add_cue(word, cue));
                }
                (table, effect) => {
                    let effect = Effect::deserialize(StrDeserializer::<Error>::new(effect))
                        .expect("a header names a kind of effect");
                    lines.for_each(|line| lexicon.add(table == "commands", effect, line, false));
                }
            }
        }
        for (is_command, added) in
            options.flat_map(|options| [(true, &options.commands), (false, &options.phrases)])
        {
            for (effect, line) in added
                .iter()
                .flatten()
                .flat_map(|(effect, lines)| lines.iter().map(move |line| (*effect, line.trim())))
            {
                // A run has few lexicons, so their added lines may live as long as the built-in ones.
                let line = if is_command {
                    line.to_owned()
                } else {
                    line.to_lowercase()
                }
                .leak();
                lexicon.add(is_command, effect, line, true);
            }
        }
        lexicon
    }

    fn add(&mut self, is_command: bool, effect: Effect, line: Text, is_configured: bool) {
        let (heads, rest) = line.split_once(' ').unwrap_or((line, ""));
        let pattern = Pattern {
            effect,
            rest: rest.trim(),
            is_configured,
        };
        match is_command {
            false if is_unspaced(heads) => self.unspaced.push((heads, pattern)),
            false => choices(heads).for_each(|verb| {
                self.words
                    .entry(verb.as_bytes())
                    .or_default()
                    .patterns
                    .push(pattern)
            }),
            true if heads == "*" => self
                .subcommands
                .extend(choices(pattern.rest).map(|subcommand| (subcommand, pattern))),
            true => choices(heads).for_each(|program| {
                self.commands
                    .entry(crate::paths::name(program))
                    .or_default()
                    .push(pattern)
            }),
        }
    }

    fn add_cue(&mut self, word: Text, cue: Cue) {
        if is_unspaced(word) {
            self.unspaced_cues.push((word, cue));
        } else {
            self.words.entry(word.as_bytes()).or_default().cues |= 1 << cue as u32;
        }
    }

    pub(super) fn word(&self, word: &str) -> Option<&Word> {
        match word.as_bytes() {
            bytes if bytes.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'-')) => {
                self.words.get(bytes)
            }
            bytes if bytes.is_ascii() => self.words.get(&*bytes.to_ascii_lowercase()),
            _ => self
                .words
                .get(word.to_lowercase().replace('’', "'").as_bytes()),
        }
    }

    pub(super) fn is(&self, word: &str, cue: Cue) -> bool {
        self.word(word).is_some_and(|word| word.is(cue))
    }

    pub(super) fn unspaced_cues(&self, wanted: Cue) -> impl Iterator<Item = Text> {
        self.unspaced_cues
            .iter()
            .filter(move |(_, cue)| *cue == wanted)
            .map(|(word, _)| *word)
    }

    pub(super) fn mentions(&self, text: &str, cue: Cue) -> bool {
        crate::skill::prose::words(text).any(|word| self.is(word, cue))
            || (is_unspaced(text) && self.unspaced_cues(cue).any(|word| text.contains(word)))
    }
}

/// Whether the text has Chinese, Japanese, Korean or a symbol, any of which may stand in the middle of a word.
pub(super) fn is_unspaced(text: &str) -> bool {
    !text.is_ascii() && text.contains(|character| character >= '\u{2700}')
}

/// The parts of `a|b|c`.
pub(super) fn choices(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = text
        .bytes()
        .enumerate()
        .filter(|(_, byte)| *byte == b'|')
        .map(|(at, _)| at)
        .chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}
