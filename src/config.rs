//! `skillfit.toml` as written. Rule and host names are checked by the modules that own them.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use toml::Spanned;

use crate::syntax::{self, SyntaxError};
use crate::{paths, text};

pub const CONFIG_FILE: &str = "skillfit.toml";

/// A string, with its place in the file for error messages.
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
    /// For each host, the models whose budgets must hold. "default" is its settings' choice.
    #[schemars(with = "BTreeMap<String, Vec<String>>")]
    pub models: BTreeMap<Word, Vec<String>>,
    /// Skills that `optimize` never hides.
    pub keep: Vec<String>,
    /// A severity, or a table of options, for each rule.
    #[schemars(with = "serde_json::Value")]
    pub rules: RuleTable,
    /// Rule settings for some paths. Later overrides win.
    pub overrides: Vec<Override>,
    /// Prompts whose skills must stay listed.
    pub triggers: Vec<Trigger>,
    /// Plugins that must fit the budget when they are installed together.
    pub bundles: Vec<Bundle>,
    /// Folders of skills that must stay the same as their source.
    pub mirrors: Vec<Mirror>,
    /// Rules of your own about frontmatter fields.
    pub custom: Vec<Custom>,
    /// Findings that the team has decided to live with. `skillfit accept` writes these.
    pub accepted: Vec<Accepted>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    #[schemars(with = "String")]
    pub rule: Word,
    /// The finding's file, from the root. A finding on a whole listing has none.
    #[serde(default)]
    pub path: String,
    /// What tells the finding from the rule's others there, such as the path of a missing file.
    #[serde(default)]
    pub subject: String,
    /// The most by which a listing may pass its limit, in its host's unit.
    pub overflow: Option<usize>,
    /// For people to read.
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Override {
    #[schemars(with = "Vec<String>")]
    pub paths: Vec<Word>,
    #[schemars(with = "serde_json::Value")]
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
pub struct Bundle {
    #[schemars(with = "String")]
    pub name: Word,
    /// The names of this repository's plugins; `*` is a wildcard.
    #[schemars(with = "Vec<String>")]
    pub plugins: Vec<Word>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mirror {
    /// The folder that holds the skills which people edit, from the root.
    #[schemars(with = "String")]
    pub source: Word,
    /// The folders that must each have the same skills.
    #[schemars(with = "Vec<String>")]
    pub copies: Vec<Word>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Custom {
    #[schemars(with = "String")]
    pub id: Word,
    /// A frontmatter key that must be there; dots reach into mappings.
    pub field: Option<String>,
    /// A regular expression that its value must match.
    #[schemars(with = "Option<String>")]
    pub matches: Option<Word>,
    /// In place of `field`: a regular expression that must match somewhere in the body.
    #[schemars(with = "Option<String>")]
    pub body: Option<Word>,
    /// Turns the rule round: no skill may have this field, this value or this text.
    #[serde(default)]
    pub forbid: bool,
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

/// A bare severity, or a table that may have `severity` among its keys.
#[derive(Default)]
pub struct RuleSetting {
    pub level: Option<Level>,
    /// Only the rule knows which of these it takes, and of what type.
    pub options: BTreeMap<Word, Spanned<toml::Value>>,
}

impl Mirror {
    pub fn validate(&self) -> Result<(), SyntaxError> {
        let source = paths::normalize(self.source.get_ref());
        for folder in [&self.source].into_iter().chain(&self.copies) {
            let path = paths::normalize(folder.get_ref());
            if paths::is_absolute(&path) || path.starts_with("..") {
                return Err(error_at(
                    folder,
                    "a mirror's folder must lie in the repository".into(),
                ));
            }
        }
        let mut copies = self.copies.iter();
        match copies.find(|copy| paths::normalize(copy.get_ref()) == source) {
            Some(copy) => Err(error_at(copy, "this is the source itself".into())),
            None => Ok(()),
        }
    }
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// By hand, because a derived untagged enum would not say which key or word is wrong.
impl<'de> Deserialize<'de> for RuleSetting {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(WordOrTable)
    }
}

struct WordOrTable;

impl<'de> Visitor<'de> for WordOrTable {
    type Value = RuleSetting;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(r#""off", "note", "warning", "error" or a table of options"#)
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<RuleSetting, E> {
        let level = Level::deserialize(de::value::StrDeserializer::new(word))?;
        Ok(RuleSetting {
            level: Some(level),
            ..RuleSetting::default()
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<RuleSetting, A::Error> {
        let mut setting = RuleSetting::default();
        while let Some(key) = table.next_key::<Word>()? {
            if key.get_ref() == "severity" {
                setting.level = Some(table.next_value()?);
            } else {
                setting.options.insert(key, table.next_value()?);
            }
        }
        Ok(setting)
    }
}

impl Config {
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        syntax::toml::parse(source).map_err(|error| SyntaxError {
            message: with_suggestion(&error.message),
            ..error
        })
    }
}

/// Serde says "unknown field `x`, expected one of `a`, `b`". This gives the unknown name and the
/// known ones.
pub fn unknown_name(message: &str) -> Option<(&str, Vec<&str>)> {
    let mut names = message
        .strip_prefix("unknown ")?
        .split('`')
        .skip(1)
        .step_by(2);
    Some((names.next()?, names.collect()))
}

/// Serde's message, but with the nearest known name in place of a list of them all.
pub fn with_suggestion(message: &str) -> String {
    let Some((unknown, known)) = unknown_name(message) else {
        return message.to_owned();
    };
    let what = if message.starts_with("unknown field") {
        "key"
    } else {
        "value"
    };
    format!(
        "unknown {what} `{unknown}`; {}",
        text::suggestion(unknown, &known)
    )
}

pub fn error_at(word: &Word, message: String) -> SyntaxError {
    SyntaxError {
        message,
        span: word.span(),
    }
}

/// Globs over paths from the root. `*` stays within a folder, and a folder's glob covers what is in
/// it.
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
        !self.0.is_empty() && paths::ancestors(path).any(|part| self.0.is_match(part))
    }

    /// The positions of the patterns that cover `path`.
    pub fn matching(&self, path: &str) -> Vec<usize> {
        if self.0.is_empty() {
            return Vec::new();
        }
        paths::ancestors(path)
            .flat_map(|part| self.0.matches(part))
            .collect()
    }
}
