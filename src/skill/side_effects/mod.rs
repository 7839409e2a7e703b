//! Telling a skill that acts outward from one that only teaches, reviews or drafts. Its name plays
//! no part.
//!
//! It takes two steps. [`evidence`] reads the text and gathers signs; [`classify`] weighs them and
//! reads no text.

mod classify;
mod commands;
mod evidence;
mod lexicon;
mod phrases;
mod standing;

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Deserialize;

pub use classify::{Verdict, classify};
pub use evidence::{Evidence, evidence};
pub use lexicon::{Lexicon, Vocabulary};

/// The kinds of side effect, gravest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Commit,
    Push,
    Pr,
    Message,
    Publish,
    Deploy,
    Destroy,
    Pay,
}

/// These make an error; the others, a warning.
pub const GRAVE: RangeInclusive<Effect> = Effect::Message..=Effect::Pay;

impl Effect {
    /// What a skill with this effect does.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Commit => "commits",
            Self::Push => "pushes",
            Self::Pr => "writes to pull requests or issues",
            Self::Message => "sends messages",
            Self::Publish => "publishes",
            Self::Deploy => "deploys",
            Self::Destroy => "destroys data",
            Self::Pay => "spends money",
        }
    }
}

impl Lexicon {
    /// Whether a line of shell acts outward, however the text around it is meant.
    pub fn is_acting_command(&self, line: &str) -> bool {
        commands::find(self, line.trim()).next().is_some()
    }

    /// Whether a sentence speaks of acting outward.
    pub fn announces_action(&self, sentence: &str) -> bool {
        !phrases::find(self, sentence).is_empty()
    }
}
