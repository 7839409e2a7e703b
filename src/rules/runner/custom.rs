//! `[[custom]]` rules: a frontmatter field that must be there, and may have to match a pattern.

use std::borrow::Cow;

use regex::Regex;

use crate::config::{Custom, Level, Word, error_at};
use crate::project::Skill;
use crate::rules::shared::Context;
use crate::rules::{Finding, Rule};
use crate::skill::Frontmatter;
use crate::syntax::SyntaxError;
use crate::text::{Span, excerpt};

const LONGEST_VALUE_SHOWN: usize = 60;

pub struct CustomRule {
    pub id: String,
    pub level: Level,
    /// Dots reach into mappings.
    field: String,
    pattern: Option<Regex>,
    message: String,
}

impl CustomRule {
    pub fn new(written: Custom) -> Result<Self, SyntaxError> {
        if !is_free_id(written.id.get_ref()) {
            let problem =
                "a custom rule needs an id of its own, made of letters, digits, `-` and `_`";
            return Err(error_at(&written.id, problem.into()));
        }
        Ok(Self {
            id: written.id.into_inner(),
            level: written.severity.unwrap_or(Level::Error),
            field: written.field,
            pattern: written.matches.as_ref().map(compile).transpose()?,
            message: written.message,
        })
    }
}

fn is_free_id(id: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    !id.is_empty() && id.bytes().all(is_allowed) && Rule::by_id(id).is_err()
}

fn compile(pattern: &Word) -> Result<Regex, SyntaxError> {
    Regex::new(pattern.get_ref()).map_err(|error| {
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
    let (text, span) = look_up(skill.frontmatter, &rule.field);
    let cause = match (text, &rule.pattern) {
        (None, _) => format!("`{}` is missing.", rule.field),
        (Some(text), Some(pattern)) if !pattern.is_match(&text) => {
            format!(
                "`{}` is \"{}\", which does not match `{pattern}`.",
                rule.field,
                excerpt(&text, LONGEST_VALUE_SHOWN)
            )
        }
        (Some(_), _) => return,
    };
    out.push(Finding::in_skill(skill, span, &rule.message).details([cause]));
}

/// The field's text if it has one, and where to point in any case.
fn look_up<'f>(frontmatter: &'f Frontmatter, field: &str) -> (Option<Cow<'f, str>>, Span) {
    let mut keys = field.split('.');
    let top = keys.next().unwrap_or_default();
    let value = frontmatter
        .value(top)
        .and_then(|value| keys.try_fold(value, |value, key| value.get_merged(key)));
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
