//! Telling a skill that acts outward from one that only teaches, reviews or drafts.
//!
//! The lexicon finds signs (`evidence`), and these and the skill's words become `features`. Trained
//! weights (`model`) score them, and `classify` makes a verdict of the scores.

mod approval;
mod classify;
mod commands;
mod evidence;
mod features;
mod judge;
mod lexicon;
mod model;
mod phrases;
mod standing;
mod terms;

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Deserialize;

pub use classify::{Confidence, Verdict};
pub use features::Features;
pub use judge::Judge;
pub use lexicon::{Lexicon, Vocabulary};
pub use model::Model;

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

/// The others stay within the work on the code.
pub const GRAVE: RangeInclusive<Effect> = Effect::Message..=Effect::Pay;

impl Effect {
    fn as_str(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Push => "push",
            Self::Pr => "pr",
            Self::Message => "message",
            Self::Publish => "publish",
            Self::Deploy => "deploy",
            Self::Destroy => "destroy",
            Self::Pay => "pay",
        }
    }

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
