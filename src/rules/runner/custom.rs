//! `[[custom]]` rules: a field, or a pattern in the body, that each skill must have or must not.

use std::borrow::Cow;

use regex::{Regex, RegexBuilder};

use crate::config::{Custom, Level, Word, error_at};
use crate::project::Skill;
use crate::rules::shared::Context;
use crate::rules::{Finding, Rule};
use crate::skill::Frontmatter;
use crate::syntax::SyntaxError;
use crate::syntax::yaml::Value;
use crate::text::{Span, excerpt, span_in};

const LONGEST_VALUE_SHOWN: usize = 60;

pub struct CustomRule {
    pub id: String,
    pub level: Level,
    subject: Subject,
    /// What the subject describes must be absent, and not present.
    forbids: bool,
    message: String,
}

enum Subject {
    /// Dots in the key reach into mappings.
    Field {
        key: String,
        pattern: Option<Regex>,
    },
    Body(Regex),
}

impl CustomRule {
    pub fn new(written: Custom) -> Result<Self, SyntaxError> {
        if !is_free_id(written.id.get_ref()) {
            let problem =
                "a custom rule needs an id of its own, made of letters, digits, `-` and `_`";
            return Err(error_at(&written.id, problem.into()));
        }
        let subject = match (written.field, &written.matches, &written.body) {
            (Some(key), matches, None) => Subject::Field {
                key,
                pattern: matches
                    .as_ref()
                    .map(|pattern| compile(pattern, false))
                    .transpose()?,
            },
            (None, None, Some(pattern)) => Subject::Body(compile(pattern, true)?),
            _ => {
                let problem =
                    "a custom rule has either `field`, with or without `matches`, or `body`";
                return Err(error_at(&written.id, problem.into()));
            }
        };
        Ok(Self {
            id: written.id.into_inner(),
            level: written.severity.unwrap_or(Level::Error),
            subject,
            forbids: written.forbid,
            message: written.message,
        })
    }
}

fn is_free_id(id: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    !id.is_empty() && id.bytes().all(is_allowed) && Rule::by_id(id).is_err()
}

/// With `by_line`, `^` and `$` hold at the ends of each line, whichever kind the file has.
fn compile(pattern: &Word, by_line: bool) -> Result<Regex, SyntaxError> {
    RegexBuilder::new(pattern.get_ref())
        .multi_line(by_line)
        .crlf(by_line)
        .build()
        .map_err(|error| {
            // The lines above the last one only repeat the pattern.
            let report = error.to_string();
            let cause = report
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            error_at(pattern, format!("bad regular expression: {cause}"))
        })
}

pub(super) fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let Some(rule) = &cx.rule.custom else { return };
    if skill.is_command {
        return;
    }
    let finding = match (&rule.subject, rule.forbids) {
        (Subject::Field { key, pattern }, false) => {
            rule.lacking_field(skill, key, pattern.as_ref())
        }
        (Subject::Field { key, pattern }, true) => {
            rule.forbidden_field(skill, key, pattern.as_ref())
        }
        (Subject::Body(pattern), _) => rule.in_body(cx, skill, pattern),
    };
    out.extend(finding);
}

impl CustomRule {
    fn finding(&self, skill: &Skill, span: Span, cause: String) -> Finding {
        Finding::in_skill(skill, span, &self.message).details([cause])
    }

    fn lacking_field(&self, skill: &Skill, key: &str, pattern: Option<&Regex>) -> Option<Finding> {
        let (text, span) = look_up(skill.frontmatter, key);
        let Some(text) = text else {
            return Some(self.finding(skill, span, format!("`{key}` is missing.")));
        };
        let pattern = pattern.filter(|pattern| !pattern.is_match(&text))?;
        let value = excerpt(&text, LONGEST_VALUE_SHOWN);
        let cause = format!("`{key}` is \"{value}\", which does not match `{pattern}`.");
        Some(self.finding(skill, span, cause))
    }

    fn forbidden_field(
        &self,
        skill: &Skill,
        key: &str,
        pattern: Option<&Regex>,
    ) -> Option<Finding> {
        let (text, span) = look_up(skill.frontmatter, key);
        let cause = match pattern {
            Some(pattern) if pattern.is_match(&text?) => format!("`{key}` matches `{pattern}`."),
            None if is_written(skill.frontmatter, key) => format!("`{key}` is not allowed."),
            _ => return None,
        };
        Some(self.finding(skill, span, cause))
    }

    fn in_body(&self, cx: &Context, skill: &Skill, pattern: &Regex) -> Option<Finding> {
        let document = cx.open(skill)?;
        let mut matches = pattern.find_iter(document.body());
        match (matches.next(), self.forbids) {
            (None, false) => {
                let cause = format!("Nothing in the body matches `{pattern}`.");
                Some(self.finding(skill, 0..0, cause))
            }
            (Some(first), true) => {
                let span = span_in(&document.text, first.as_str());
                let finding = self.finding(skill, span, format!("This matches `{pattern}`."));
                Some(finding.repeats(1 + matches.count()))
            }
            _ => None,
        }
    }
}

/// Even with no value.
fn is_written(frontmatter: &Frontmatter, field: &str) -> bool {
    frontmatter.field(field).is_some() || value_at(frontmatter, field).is_some()
}

fn value_at<'f>(frontmatter: &'f Frontmatter, field: &str) -> Option<&'f Value> {
    let mut keys = field.split('.');
    let top = frontmatter.value(keys.next()?)?;
    keys.try_fold(top, |value, key| value.get_merged(key))
}

/// The field's text if it has one, and where to point in any case.
fn look_up<'f>(frontmatter: &'f Frontmatter, field: &str) -> (Option<Cow<'f, str>>, Span) {
    let top = field.split('.').next().unwrap_or_default();
    let value = value_at(frontmatter, field);

    let span = value.map_or_else(|| frontmatter.span_of(top), |value| value.span.clone());
    if top == field {
        return (frontmatter.intended(top), span);
    }
    (
        value
            .filter(|value| !value.is_null())
            .map(|value| value.to_js_string()),
        span,
    )
}
