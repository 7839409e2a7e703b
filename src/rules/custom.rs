//! `[[custom]]` rules: a frontmatter field that must be there, and may have to match a pattern.

use regex::Regex;

use super::{Finding, Policy, Rule, Severity};
use crate::config::{Custom, Level, error_at};
use crate::project::Skill;
use crate::syntax::SyntaxError;
use crate::text::excerpt;

pub(super) struct CustomRule {
    pub id: String,
    field: String,
    pattern: Option<Regex>,
    message: String,
    pub level: Level,
}

impl CustomRule {
    pub fn new(
        Custom {
            id,
            field,
            matches,
            message,
            severity,
        }: Custom,
    ) -> Result<Self, SyntaxError> {
        let is_id = |id: &str| {
            !id.is_empty()
                && id
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
        };
        if !is_id(id.get_ref()) || Rule::by_id(id.get_ref()).is_some() {
            return Err(error_at(
                &id,
                "a custom rule needs an id of its own, made of letters, digits, `-` and `_`".into(),
            ));
        }
        let compile = |pattern: crate::config::Word| {
            Regex::new(pattern.get_ref()).map_err(|error| {
                error_at(
                    &pattern,
                    format!(
                        "bad regular expression: {}",
                        error
                            .to_string()
                            .lines()
                            .last()
                            .unwrap_or_default()
                            .trim_start_matches("error: ")
                    ),
                )
            })
        };
        Ok(Self {
            id: id.into_inner(),
            field,
            pattern: matches.map(compile).transpose()?,
            message,
            level: severity.unwrap_or(Level::Error),
        })
    }
}

pub(super) fn check<'t>(policy: &Policy, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    for rule in policy
        .custom
        .iter()
        .filter(|rule| !skill.is_command && policy.runs(&rule.id, rule.level))
    {
        let mut keys = rule.field.split('.');
        let top = keys.next().unwrap_or_default();
        let value = skill
            .document
            .value(top)
            .and_then(|value| keys.try_fold(value, |value, key| value.get_merged(key)));
        let text = if top == rule.field {
            skill.document.intended(top)
        } else {
            value
                .filter(|value| !value.is_null())
                .map(|value| value.to_js_string())
        };
        let cause = match (text, &rule.pattern) {
            (None, _) => format!("`{}` is missing.", rule.field),
            (Some(text), Some(pattern)) if !pattern.is_match(&text) => {
                format!(
                    "`{}` is \"{}\", which does not match `{pattern}`.",
                    rule.field,
                    excerpt(&text, 60)
                )
            }
            _ => continue,
        };
        let severity = match rule.level {
            Level::Note => Severity::Note,
            Level::Warning => Severity::Warning,
            Level::Off | Level::Error => Severity::Error,
        };
        let span = value.map_or_else(|| skill.document.span_of(top), |value| value.span.clone());
        out.push(Finding {
            rule: rule.id.clone().into(),
            ..Finding::new(skill.file, span, &rule.message)
                .details([cause])
                .graded(severity)
        });
    }
}
