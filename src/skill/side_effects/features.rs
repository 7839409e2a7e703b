//! A skill as named features, such as `description:deploy` or `sign:step-command grave`.
//!
//! Training and checking both take them from here. After any change, train again.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::evidence::{Evidence, Sign, Source};
use super::{Effect, GRAVE, approval, terms};
use crate::skill::Document;
use crate::text::char_prefix;

const TERMS_IN_TITLE: usize = 6;
const TERMS_IN_INTRODUCTION: usize = 60;
/// Different words in the prose.
const FEW_WORDS: usize = 100;
const WORDS_IN_COMMAND: usize = 3;
/// Without a description, a host lists the start of the body.
const CHARS_FOR_DESCRIPTION: usize = 300;
/// In bytes around a sign.
const CONTEXT_BEFORE: usize = 200;
const CONTEXT_AFTER: usize = 100;
/// Among more terms, each counts for less: by `(terms + DAMPING) ^ -DILUTION`.
const DAMPING: f32 = 3.0;
const DILUTION: f32 = 0.3;

/// Where in a skill a feature was seen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    /// The declared name and the title.
    Name,
    /// The description's first word, which is mostly its verb.
    Lead,
    Description,
    DescriptionPair,
    Introduction,
    Heading,
    /// How a numbered step begins.
    Step,
    Prose,
    Code,
    /// A command's program and subcommands.
    Command,
    /// Where the lexicon's signs stand, and what they show.
    Sign,
    /// The same again, in a skill with a short body.
    ShortSign,
    SignText,
    NearSign,
    /// The kinds of line that may have the model wait for the user.
    Approval,
    ShortApproval,
    ApprovalPair,
}

impl Group {
    pub const ALL: [(Self, &str); 17] = [
        (Self::Name, "name"),
        (Self::Lead, "lead"),
        (Self::Description, "description"),
        (Self::DescriptionPair, "description-pair"),
        (Self::Introduction, "introduction"),
        (Self::Heading, "heading"),
        (Self::Step, "step"),
        (Self::Prose, "prose"),
        (Self::Code, "code"),
        (Self::Command, "command"),
        (Self::Sign, "sign"),
        (Self::ShortSign, "short-sign"),
        (Self::SignText, "sign-text"),
        (Self::NearSign, "near-sign"),
        (Self::Approval, "approval"),
        (Self::ShortApproval, "short-approval"),
        (Self::ApprovalPair, "approval-pair"),
    ];

    /// A feature is known by this number, so that a check makes no text for it.
    pub fn id_of(self, term: &str) -> u64 {
        FxBuildHasher.hash_one((self as u8, term))
    }
}

/// Each feature counts once, however often it occurs.
#[derive(Default)]
pub struct Features {
    by_group: [FxHashSet<u64>; Group::ALL.len()],
    /// Kept only for training.
    terms: Option<Vec<(Group, String)>>,
}

impl Features {
    pub fn for_training() -> Self {
        Self {
            terms: Some(Vec::new()),
            ..Self::default()
        }
    }

    /// Each feature's id, with its value.
    pub(super) fn values(&self) -> impl Iterator<Item = (u64, f32)> {
        Group::ALL.iter().flat_map(|(group, _)| {
            let value = self.value_in(*group);
            self.by_group[*group as usize]
                .iter()
                .map(move |id| (*id, value))
        })
    }

    /// Each as `GROUP:TERM`, with its value.
    pub fn named(&self) -> Vec<(String, f32)> {
        let name = |group: Group, term| format!("{}:{term}", Group::ALL[group as usize].1);
        let terms = self.terms.iter().flatten();
        terms
            .map(|(group, term)| (name(*group, term), self.value_in(*group)))
            .collect()
    }

    /// A body may be long, and yet hold little but data.
    pub(super) fn has_few_words(&self) -> bool {
        self.by_group[Group::Prose as usize].len() < FEW_WORDS
    }

    fn value_in(&self, group: Group) -> f32 {
        if matches!(group, Group::Sign | Group::ShortSign | Group::Lead) {
            return 1.0;
        }
        (self.by_group[group as usize].len() as f32 + DAMPING).powf(-DILUTION)
    }

    pub(super) fn add(&mut self, group: Group, term: &str) {
        let is_new = self.by_group[group as usize].insert(group.id_of(term));
        if is_new && let Some(terms) = &mut self.terms {
            terms.push((group, term.to_owned()));
        }
    }

    fn add_terms(&mut self, group: Group, text: &str) {
        terms::each(text, |term| self.add(group, term));
    }

    /// The two terms in a row for which `is_wanted` holds.
    pub(super) fn add_pairs(&mut self, group: Group, text: &str, is_wanted: impl Fn(&str) -> bool) {
        let (mut pair, mut was_wanted) = (String::new(), false);
        terms::each(text, |term| {
            let wanted = is_wanted(term);
            if !pair.is_empty() && (wanted || was_wanted) {
                pair.extend([" ", term]);
                self.add(group, &pair);
            }
            pair.replace_range(.., term);
            was_wanted = wanted;
        });
    }

    /// What the skill says of itself. This much is worked out for every skill.
    pub(super) fn add_summary(&mut self, document: &Document) {
        self.add_terms(Group::Name, &document.intended("name").unwrap_or_default());
        if let Some(title) = document.outline().headings.first() {
            for term in terms::first(&document.text[title.title.clone()], TERMS_IN_TITLE) {
                self.add(Group::Name, &term);
            }
        }
        let description = description_of(document);
        for term in terms::first(&description, 1) {
            self.add(Group::Lead, &term);
        }
        self.add_terms(Group::Description, &description);
    }

    /// The rest of the skill's own file, but for its signs.
    pub(super) fn add_rest(&mut self, document: &Document, evidence: &Evidence) {
        self.add_pairs(Group::DescriptionPair, &description_of(document), |_| true);
        for term in terms::first(document.body(), TERMS_IN_INTRODUCTION) {
            self.add(Group::Introduction, &term);
        }
        self.add_body(document, &evidence.signs);
    }

    /// Of the skill's file, or of a page that its steps send the model to. `signs` are its own.
    pub(super) fn add_body(&mut self, document: &Document, signs: &[Sign]) {
        let (text, outline) = (&document.text, document.outline());
        for heading in outline.headings.iter().skip(1) {
            self.add_terms(Group::Heading, &text[heading.title.clone()]);
        }
        for step in &outline.numbered {
            self.add_beginnings(Group::Step, &terms::first(&text[step.clone()], 2));
        }
        for prose in outline.prose() {
            self.add_terms(Group::Prose, &text[prose]);
        }
        for snippet in &outline.snippets {
            let code = &text[snippet.clone()];
            self.add_terms(Group::Code, code);
            let words = code
                .split_ascii_whitespace()
                .take_while(|word| is_plain_word(word));
            let words: Vec<_> = words.take(WORDS_IN_COMMAND).map(str::to_owned).collect();
            self.add_beginnings(Group::Command, &words);
        }
        for sign in signs {
            self.add_sign_in_place(document, sign);
        }
        approval::add(self, document, signs);
    }

    /// "gh", "gh pr" and "gh pr merge".
    fn add_beginnings(&mut self, group: Group, words: &[String]) {
        for length in 1..=words.len() {
            self.add(group, &words[..length].join(" "));
        }
    }

    fn add_sign_in_place(&mut self, document: &Document, sign: &Sign) {
        let text = &document.text;
        let words = if sign.source.is_command() {
            WORDS_IN_COMMAND
        } else {
            1
        };
        let said = terms::first(&text[sign.span.clone()], words).join(" ");
        self.add(Group::SignText, &format!("{} {said}", sign.source.as_str()));
        if sign.span.start >= document.frontmatter().body_start {
            let start = text.floor_char_boundary(sign.span.start.saturating_sub(CONTEXT_BEFORE));
            let end = text.floor_char_boundary(sign.span.start + CONTEXT_AFTER);
            self.add_terms(Group::NearSign, &text[start..end]);
        }
    }

    /// What the signs show, one by one and taken together.
    pub(super) fn add_signs(&mut self, evidence: &Evidence) {
        let mut add = |term: String| {
            self.add(Group::Sign, &term);
            // A short skill has few words to go by, so its signs must be able to count for more.
            if evidence.is_short {
                self.add(Group::ShortSign, &term);
            }
        };
        let stance = evidence.stance.as_str();
        for sign in &evidence.signs {
            let (source, effect) = (sign.source.as_str(), sign.effect.as_str());
            let object = if sign.has_object { "with" } else { "without" };
            add(source.to_owned());
            add(effect.to_owned());
            add(format!("{source} {effect}"));
            add(format!("{source} {}", weight_of(sign.effect)));
            add(format!("{source} {object} object"));
            add(format!("{source} in {stance} skill"));

            if evidence.is_borne_out(sign) {
                add(format!("borne out {}", weight_of(sign.effect)));
            }
        }
        let sources: Vec<_> = Source::ALL
            .into_iter()
            .filter(|one| evidence.has(*one))
            .collect();
        for (at, first) in sources.iter().enumerate() {
            for second in &sources[at + 1..] {
                add(format!("{} and {}", first.as_str(), second.as_str()));
            }
        }
        for least in [1, 2, 4, 8]
            .into_iter()
            .filter(|least| evidence.signs.len() >= *least)
        {
            add(format!("at least {least}"));
        }
        for effect in &evidence.only_shown {
            add(format!("only shown {}", weight_of(*effect)));
        }
        for name in evidence.circumstances() {
            add(name.to_owned());
        }
    }
}

fn description_of(document: &Document) -> String {
    let texts = ["description", "when_to_use"].map(|key| document.intended(key));
    match texts {
        [None, None] => char_prefix(document.body(), CHARS_FOR_DESCRIPTION).to_owned(),
        [description, when] => format!(
            "{} {}",
            description.unwrap_or_default(),
            when.unwrap_or_default()
        ),
    }
}

/// Not a flag, a path or a value.
fn is_plain_word(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

fn weight_of(effect: Effect) -> &'static str {
    match effect {
        Effect::Commit => "local",
        _ if GRAVE.contains(&effect) => "grave",
        _ => "shared",
    }
}
