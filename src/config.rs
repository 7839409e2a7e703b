//! `skillfit.toml` as written. Rule and host names are checked by the modules that own them.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::syntax::{self, SyntaxError};
use crate::text;

pub const CONFIG_FILE: &str = "skillfit.toml";

pub type Word = Spanned<String>;
pub type RuleTable = BTreeMap<Word, RuleSetting>;

/// The configuration of skillfit, a linter for agent skills.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The hosts to check for. By default they are detected.
    #[schemars(with = "Vec<String>")]
    pub hosts: Vec<Word>,
    /// Globs of paths that get no findings. Their skills still count in budgets.
    #[schemars(with = "Vec<String>")]
    pub exclude: Vec<Word>,
    /// Globs of skills that another tool writes. They are checked but never edited.
    #[schemars(with = "Vec<String>")]
    pub generated: Vec<Word>,
    /// For each host, the models whose budgets must hold. "default" is the one that the settings choose.
    #[schemars(with = "BTreeMap<String, Vec<String>>")]
    pub models: BTreeMap<Word, Vec<String>>,
    /// Skills that `optimize` never hides.
    pub keep: Vec<String>,
    /// A severity, or a table of options, for each rule.
    #[schemars(with = "BTreeMap<String, RuleSetting>")]
    pub rules: RuleTable,
    /// Rule settings for some paths. Later overrides win.
    pub overrides: Vec<Override>,
    /// Prompts whose skills must stay listed.
    pub triggers: Vec<Trigger>,
    /// Rules of your own about frontmatter fields.
    pub custom: Vec<Custom>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Override {
    #[schemars(with = "Vec<String>")]
    pub paths: Vec<Word>,
    #[schemars(with = "BTreeMap<String, RuleSetting>")]
    pub rules: RuleTable,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    /// What a user might ask.
    pub prompt: String,
    /// The skill that should answer.
    #[schemars(with = "String")]
    pub skill: Word,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Custom {
    #[schemars(with = "String")]
    pub id: Word,
    /// A frontmatter key that must be there; dots reach into mappings.
    pub field: String,
    /// A regular expression that its value must match.
    #[schemars(with = "Option<String>")]
    pub matches: Option<Word>,
    pub message: String,
    /// "error" by default.
    pub severity: Option<Level>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum RuleSetting {
    Level(Level),
    Options(Box<Options>),
}

/// Every option of every rule. A rule lists the ones that are its own.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    #[serde(skip_serializing)]
    pub severity: Option<Level>,
    /// The most characters in a description or an instructions file.
    pub max_chars: Option<std::num::NonZeroUsize>,
    /// The most lines in a body or an instructions file.
    pub max_lines: Option<std::num::NonZeroUsize>,
    /// The share of the context window that the listing may take.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    #[serde(default, deserialize_with = "fraction")]
    pub fraction: Option<f64>,
    /// Room to keep free for people's own skills, in the host's unit.
    pub reserve: Option<usize>,
    /// More commands that have a side effect, by its kind.
    pub commands: Option<BTreeMap<Effect, Vec<String>>>,
    /// More phrases that announce a side effect, by its kind.
    pub phrases: Option<BTreeMap<Effect, Vec<String>>>,
}

/// The kinds of side effect, gravest last.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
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

fn fraction<'de, D: de::Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(deserializer)? {
        fraction if fraction > 0.0 && fraction <= 1.0 => Ok(Some(fraction)),
        _ => Err(de::Error::custom(
            "`fraction` must be above 0 and at most 1",
        )),
    }
}

impl RuleSetting {
    pub fn level(&self) -> Option<Level> {
        match self {
            Self::Level(level) => Some(*level),
            Self::Options(options) => options.severity,
        }
    }

    pub fn options(&self) -> Option<&Options> {
        if let Self::Options(options) = self {
            Some(options)
        } else {
            None
        }
    }
}

/// By hand, because a derived untagged enum would not say which key or word is wrong.
impl<'de> Deserialize<'de> for RuleSetting {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = RuleSetting;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter
                    .write_str("\"off\", \"note\", \"warning\", \"error\" or a table of options")
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<RuleSetting, E> {
                Level::deserialize(de::value::StrDeserializer::new(word)).map(RuleSetting::Level)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<RuleSetting, A::Error> {
                Deserialize::deserialize(de::value::MapAccessDeserializer::new(map))
                    .map(RuleSetting::Options)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl Config {
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        syntax::toml::parse(source).map_err(|mut error| {
            // Serde words these as "unknown field `x`, expected one of `a`, `b`".
            let names: Vec<&str> = error.message.split('`').skip(1).step_by(2).collect();
            if let (true, [unknown, known @ ..]) =
                (error.message.starts_with("unknown "), &names[..])
            {
                let what = if error.message.starts_with("unknown field") {
                    "key"
                } else {
                    "value"
                };
                error.message = format!(
                    "unknown {what} `{unknown}`; {}",
                    text::suggestion(unknown, known)
                );
            }
            error
        })
    }
}

pub fn error_at(word: &Word, message: String) -> SyntaxError {
    SyntaxError {
        message,
        span: word.span(),
    }
}

/// Globs over paths from the root. `*` stays within a folder, and a folder's glob covers what is in it.
#[derive(Clone, Default)]
pub struct Globs(GlobSet);

impl Globs {
    pub fn new(patterns: &[Word]) -> Result<Self, SyntaxError> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let glob =
                GlobBuilder::new(pattern.get_ref().trim_start_matches("./").trim_matches('/'))
                    .literal_separator(true)
                    .build();
            set.add(
                glob.map_err(|error| error_at(pattern, format!("bad glob: {}", error.kind())))?,
            );
        }
        set.build()
            .map(Self)
            .map_err(|error| error_at(&patterns[0], format!("bad globs: {error}")))
    }

    pub fn matches(&self, path: &str) -> bool {
        !self.0.is_empty() && crate::paths::ancestors(path).any(|part| self.0.is_match(part))
    }

    /// The positions of the patterns that cover `path`.
    pub fn matching(&self, path: &str) -> Vec<usize> {
        if self.0.is_empty() {
            return Vec::new();
        }
        crate::paths::ancestors(path)
            .flat_map(|part| self.0.matches(part))
            .collect()
    }
}
