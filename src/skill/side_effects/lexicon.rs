//! The words and commands that show a side effect: `rules/side-effects.txt`, and what the config
//! adds to it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::Effect;
use crate::paths;
use crate::skill::prose;

const BUILT_IN: &str = include_str!("../../../rules/side-effects.txt");

/// What a repository adds to the lexicon.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Vocabulary {
    /// More commands that have a side effect, by its kind.
    commands: BTreeMap<Effect, Vec<String>>,
    /// More phrases that announce a side effect, by its kind.
    phrases: BTreeMap<Effect, Vec<String>>,
    #[serde(skip)]
    lexicon: OnceLock<Lexicon>,
}

#[derive(Clone, Default)]
pub struct Lexicon {
    /// By program.
    pub(super) commands: FxHashMap<Box<str>, Vec<Pattern>>,
    /// By the first argument, for any program.
    pub(super) subcommands: FxHashMap<Box<str>, Pattern>,
    /// By word, so that one look-up says all there is to know of it.
    words: FxHashMap<Box<str>, Word>,
    /// For scripts that do not set their words apart: the choice of verbs, and what must come with
    /// one.
    pub(super) unspaced_verbs: Vec<(Box<str>, Pattern)>,
    unspaced_cues: Vec<(Box<str>, Cue)>,
}

#[derive(Clone, Default)]
pub(super) struct Word {
    /// What it means as a verb.
    pub patterns: Vec<Pattern>,
    /// One bit for each `Cue`.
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
    Subjects,
    Orders,
    StepHeadings,
    Asides,
    AsideHeadings,
}

/// What a program or a verb does, if the right words follow it.
#[derive(Clone)]
pub(super) struct Pattern {
    pub effect: Effect,
    /// A command's arguments, or a verb's objects.
    pub rest: Arc<str>,
    /// The repository's own, which needs no second sign.
    pub is_configured: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    Skillfit,
    Repository,
}

impl Word {
    pub fn is(&self, cue: Cue) -> bool {
        self.cues & (1 << cue as u32) != 0
    }
}

impl Vocabulary {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.phrases.is_empty()
    }

    /// The built-in lexicon with these additions.
    pub fn lexicon(&self) -> &Lexicon {
        if self.is_empty() {
            return Lexicon::built_in();
        }
        self.lexicon
            .get_or_init(|| self.extend(Lexicon::built_in().clone()))
    }

    fn extend(&self, mut lexicon: Lexicon) -> Lexicon {
        for (effect, lines) in &self.commands {
            for line in lines {
                lexicon.add_command(line, *effect, Author::Repository);
            }
        }
        for (effect, lines) in &self.phrases {
            for line in lines {
                lexicon.add_phrase(&line.to_lowercase(), *effect, Author::Repository);
            }
        }
        lexicon
    }
}

impl Lexicon {
    pub fn built_in() -> &'static Self {
        static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::parse_built_in);
        &LEXICON
    }

    fn parse_built_in() -> Self {
        let mut lexicon = Self::default();
        for section in BUILT_IN.split("\n[").skip(1) {
            let (header, lines) = section.split_once(']').expect("a section has a header");
            let (table, name) = header.split_once(' ').expect("a header has two words");
            let lines = lines
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with('#'));
            for line in lines {
                match table {
                    "words" => lexicon.add_cues(line, variant_named(name)),
                    "commands" => lexicon.add_command(line, variant_named(name), Author::Skillfit),
                    _ => lexicon.add_phrase(line, variant_named(name), Author::Skillfit),
                }
            }
        }
        lexicon
    }

    fn add_command(&mut self, line: &str, effect: Effect, author: Author) {
        let (programs, pattern) = parse_line(line, effect, author);
        if programs == "*" {
            for subcommand in choices(&pattern.rest) {
                self.subcommands.insert(subcommand.into(), pattern.clone());
            }
            return;
        }
        for program in choices(programs) {
            self.commands
                .entry(paths::name(program).into())
                .or_default()
                .push(pattern.clone());
        }
    }

    fn add_phrase(&mut self, line: &str, effect: Effect, author: Author) {
        let (verbs, pattern) = parse_line(line, effect, author);
        if is_unspaced(verbs) {
            return self.unspaced_verbs.push((verbs.into(), pattern));
        }
        for verb in choices(verbs) {
            self.words
                .entry(verb.into())
                .or_default()
                .patterns
                .push(pattern.clone());
        }
    }

    fn add_cues(&mut self, line: &str, cue: Cue) {
        for word in line.split_ascii_whitespace() {
            if is_unspaced(word) {
                self.unspaced_cues.push((word.into(), cue));
            } else {
                self.words.entry(word.into()).or_default().cues |= 1 << cue as u32;
            }
        }
    }

    /// In any letter case.
    pub(super) fn word(&self, word: &str) -> Option<&Word> {
        if word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'-')) {
            return self.words.get(word);
        }
        if word.is_ascii() {
            return self.words.get(&*word.to_ascii_lowercase());
        }
        self.words.get(&*word.to_lowercase().replace('’', "'"))
    }

    pub(super) fn is(&self, word: &str, cue: Cue) -> bool {
        self.word(word).is_some_and(|word| word.is(cue))
    }

    pub(super) fn unspaced_cues(&self, wanted: Cue) -> impl Iterator<Item = &str> {
        self.unspaced_cues
            .iter()
            .filter(move |(_, cue)| *cue == wanted)
            .map(|(word, _)| &**word)
    }

    pub(super) fn mentions(&self, text: &str, cue: Cue) -> bool {
        prose::words(text).any(|word| self.is(word, cue))
            || (is_unspaced(text) && self.unspaced_cues(cue).any(|word| text.contains(word)))
    }
}

/// A line's first word, which is the choice of programs or verbs, and the pattern that its other
/// words make.
fn parse_line(line: &str, effect: Effect, author: Author) -> (&str, Pattern) {
    let line = line.trim();
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    (
        first,
        Pattern {
            effect,
            rest: rest.trim().into(),
            is_configured: author == Author::Repository,
        },
    )
}

fn variant_named<T: for<'de> Deserialize<'de>>(name: &str) -> T {
    T::deserialize(StrDeserializer::<Error>::new(name)).expect("a header names a cue or an effect")
}

/// Whether the text has Chinese, Japanese, Korean or a symbol, any of which may stand in the middle
/// of a word.
pub(super) fn is_unspaced(text: &str) -> bool {
    !text.is_ascii() && text.contains(|character| character >= '\u{2700}')
}

/// The parts of `a|b|c`.
pub(super) fn choices(text: &str) -> impl Iterator<Item = &str> {
    crate::text::split_at_bytes(text, |byte| byte == b'|')
}
