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
        "model $schema outputStyle apiKeyHelper language agent plansDirectory attribution.commit \
         attribution.pr",
    ),
    (
        Wanted::Flag,
        "disableBundledSkills includeCoAuthoredBy enableAllProjectMcpServers disableAllHooks \
         alwaysThinkingEnabled spinnerTipsEnabled respectGitignore autoMemoryEnabled \
         includeGitInstructions showThinkingSummaries disableSkillShellExecution fastMode \
         sandbox.enabled",
    ),
    (
        Wanted::List,
        "permissions.allow permissions.deny permissions.ask permissions.additionalDirectories \
         companyAnnouncements availableModels claudeMdExcludes",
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
            span: json::KeySpans::of(source).get(keys),
        })
    };
    if let Some(bad) = bad_values(&settings).first() {
        return error(&bad.keys, format!("must be {}", bad.wanted.in_words()));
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

/// The text without trailing commas, and with each quoted number or boolean unquoted.
pub(super) fn mend(source: &str) -> Option<String> {
    let mut mended = json::without_trailing_commas(source)?;
    let settings = json::parse(&mended).ok()?;
    for BadValue {
        keys,
        wanted,
        value,
    } in bad_values(&settings)
    {
        let unquoted = json::parse(value.as_str()?)
            .ok()
            .filter(|meant| wanted.accepts(meant))?;
        mended = json::set(&mended, &keys, Some(&unquoted))?;
    }
    Some(mended)
}

struct BadValue<'a> {
    keys: Vec<&'a str>,
    wanted: Wanted,
    value: &'a Value,
}

fn bad_values(settings: &Value) -> Vec<BadValue<'_>> {
    let mut bad = Vec::new();
    for &(wanted, paths) in CHECKS {
        for (keys, value) in paths
            .split_whitespace()
            .flat_map(|path| values_at(settings, path))
        {
            if !wanted.accepts(value) {
                bad.push(BadValue {
                    keys,
                    wanted,
                    value,
                });
            }
        }
    }
    bad
}

/// Each with the keys that lead to it.
fn values_at<'a>(settings: &'a Value, path: &'a str) -> Vec<(Vec<&'a str>, &'a Value)> {
    let keys: Vec<_> = path.split('.').collect();
    if let [object, "*"] = keys[..] {
        return json::members(&settings[object])
            .map(|(key, value)| (vec![object, key], value))
            .collect();
    }
    Vec::from_iter(json::at(settings, &keys).map(|value| (keys, value)))
}
