//! The values that Claude Code checks in a settings file. One bad value voids the whole file.
//!
//! Each row was observed. The host knows more keys than these, and forgives bad values for some.

use serde_json::Value;

use super::facts;
use crate::syntax::{SyntaxError, json};

const OVERRIDE_STATES: &[&str] = &["on", "name-only", "user-invocable-only", "off"];

#[derive(Clone, Copy)]
enum Wanted {
    Text,
    Flag,
    List,
    Object,
    ObjectOrFlag,
    FlagOrList,
    Count,
    Fraction,
    OneOf(&'static [&'static str]),
}

/// Keys are paths with dots, and `*` is every member.
const CHECKS: &[(Wanted, &str)] = &[
    (
        Wanted::Object,
        "skillOverrides env enabledPlugins permissions sandbox statusLine worktree",
    ),
    (Wanted::ObjectOrFlag, "attribution"),
    (
        Wanted::Text,
        "model $schema outputStyle apiKeyHelper language agent plansDirectory attribution.commit attribution.pr",
    ),
    (
        Wanted::Flag,
        "disableBundledSkills includeCoAuthoredBy enableAllProjectMcpServers disableAllHooks alwaysThinkingEnabled \
         spinnerTipsEnabled respectGitignore autoMemoryEnabled includeGitInstructions showThinkingSummaries \
         disableSkillShellExecution fastMode sandbox.enabled",
    ),
    (
        Wanted::List,
        "permissions.allow permissions.deny permissions.ask permissions.additionalDirectories companyAnnouncements \
         availableModels claudeMdExcludes",
    ),
    (Wanted::FlagOrList, "enabledPlugins.*"),
    (Wanted::Count, facts::CAP_KEY),
    (Wanted::Count, "cleanupPeriodDays"),
    (Wanted::Fraction, facts::FRACTION_KEY),
    (Wanted::OneOf(OVERRIDE_STATES), "skillOverrides.*"),
    (
        Wanted::OneOf(&[
            "default",
            "manual",
            "acceptEdits",
            "plan",
            "auto",
            "dontAsk",
            "bypassPermissions",
        ]),
        "permissions.defaultMode",
    ),
    (
        Wanted::OneOf(&["latest", "stable", "rc"]),
        "autoUpdatesChannel",
    ),
];

impl Wanted {
    fn accepts(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::List => value.is_array(),
            Self::Object => value.is_object(),
            Self::ObjectOrFlag => value.is_object() || value.is_boolean(),
            Self::FlagOrList => value.is_boolean() || value.is_array(),
            Self::Count => value.as_f64().is_some_and(|number| {
                number.fract() == 0.0 && (1.0..2f64.powi(53)).contains(&number)
            }),
            Self::Fraction => value
                .as_f64()
                .is_some_and(|number| number > 0.0 && number <= 1.0),
            Self::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
        }
    }

    fn in_words(self) -> String {
        match self {
            Self::Text => "text".into(),
            Self::Flag | Self::FlagOrList => "true or false".into(),
            Self::List => "a list".into(),
            Self::Object | Self::ObjectOrFlag => "an object".into(),
            Self::Count => "a whole number above 0".into(),
            Self::Fraction => "a number above 0 and at most 1".into(),
            Self::OneOf(words) => format!("one of {}", words.join(", ")),
        }
    }
}

pub(super) fn parse(source: &str) -> Result<Value, SyntaxError> {
    let settings = json::parse(source)?;
    let error = |keys: &[&str], demand: String| {
        Err(SyntaxError {
            message: format!("`{}` {demand}", keys.join(".")),
            span: json::key_span(source, keys),
        })
    };
    if let Some((keys, wanted, _)) = bad_values(&settings).next() {
        return error(&keys, format!("must be {}", wanted.in_words()));
    }
    if settings
        .get("statusLine")
        .is_some_and(|line| line.get("type").is_none())
    {
        return error(&["statusLine"], "needs a `type`".into());
    }
    // The host forgives other broken hooks, but not one that was meant to stop a tool.
    if settings["hooks"]["PreToolUse"]
        .as_array()
        .is_some_and(|matchers| matchers.iter().any(|matcher| !matcher["hooks"].is_array()))
    {
        return error(
            &["hooks", "PreToolUse"],
            "has an entry without a `hooks` list".into(),
        );
    }
    Ok(settings)
}

/// The text with each quoted number or boolean unquoted, if the host would then accept it.
pub(super) fn mend(source: &str) -> Option<String> {
    let source = json::without_trailing_commas(source)?;
    let settings = json::parse(&source).ok()?;
    let unquote = |source: String, (keys, wanted, value): (Vec<&str>, Wanted, &Value)| {
        json::set(
            &source,
            &keys,
            Some(
                &json::parse(value.as_str()?)
                    .ok()
                    .filter(|meant| wanted.accepts(meant))?,
            ),
        )
    };
    bad_values(&settings)
        .try_fold(source, unquote)
        .filter(|mended| parse(mended).is_ok())
}

fn bad_values(settings: &Value) -> impl Iterator<Item = (Vec<&str>, Wanted, &Value)> {
    let checks = CHECKS
        .iter()
        .flat_map(|(wanted, paths)| paths.split_whitespace().map(move |path| (*wanted, path)));
    checks.flat_map(move |(wanted, path)| {
        let keys: Vec<_> = path.split('.').collect();
        let values: Vec<_> = match keys[..] {
            [object, "*"] => json::members(&settings[object])
                .map(|(key, value)| (vec![object, key], value))
                .collect(),
            _ => Vec::from_iter(json::at(settings, &keys).map(|value| (keys, value))),
        };
        values
            .into_iter()
            .filter(move |(_, value)| !wanted.accepts(value))
            .map(move |(keys, value)| (keys, wanted, value))
    })
}
