//! A key or a value that was meant for a host, and is spelled so that no host takes it.

use super::shared::{Context, Finding, Fix, Safety, Severity, problems};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::change::frontmatter::set_guard;
use crate::hosts::{self, SlipKind};
use crate::project::{Appearance, Skill};
use crate::skill::{Field, GUARD_KEY, keys};
use crate::syntax::yaml::Value;
use crate::text::{Span, excerpt};

pub static RULE: Rule = Rule {
    id: "misspelled-key",
    page: include_str!("../../rules/misspelled-key.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const LONGEST_VALUE_SHOWN: usize = 20;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    out.extend(
        skill
            .frontmatter
            .fields
            .iter()
            .filter_map(|field| misspelled_field(skill, field)),
    );
    out.extend(misread_flag(cx, skill, "user-invocable"));
    out.extend(misread_flag(cx, skill, GUARD_KEY).map(as_lost_guard));
    out.extend(misspelled_fork(skill));
    out.extend(guard_under_metadata(skill).map(as_lost_guard));
    for host in cx.hosts_where(skill, |appearance| {
        appearance.host.guard_file.is_some() && appearance.entry.is_open_to_model()
    }) {
        out.extend(
            problems::in_guard_file(cx, skill, host, SlipKind::Key, Safety::Safe)
                .map(as_lost_guard),
        );
    }
}

fn as_lost_guard(finding: Finding) -> Finding {
    finding
        .graded(Severity::Error)
        .must_be_mended(true)
        .details(["The guard does nothing, so the model may start the skill unasked.".into()])
}

fn replacing(skill: &Skill, span: &Span, text: &str) -> Vec<Change> {
    vec![Change::replace(&skill.file.path, span.clone(), text)]
}

fn misspelled_field(skill: &Skill, field: &Field) -> Option<Finding> {
    let frontmatter = skill.frontmatter;
    let written = field.name(&frontmatter.text);
    let key = keys::meant_by(written).filter(|key| frontmatter.field(key).is_none())?;
    let safety = Safety::when(is_plainly_meant(skill, written, key));
    let fix = Fix::new(
        safety,
        format!("rename it to `{key}`"),
        replacing(skill, &field.key, key),
    )
    .setting(written)
    .setting(key);
    // Of two misspellings of one key, only one can be renamed.
    let is_first =
        keys::misspelling_of(frontmatter, key).is_some_and(|first| first.key == field.key);
    let finding = Finding::in_skill(
        skill,
        field.key.clone(),
        format!("No host reads `{written}`; the key is `{key}`"),
    )
    .key(key)
    .fix(is_first.then_some(fix));
    Some(match (key, frontmatter.flag(written)) {
        // These are what a host assumes anyway.
        (GUARD_KEY, Some(false)) | ("user-invocable", Some(true)) => finding.graded(Severity::Note),
        (GUARD_KEY, _) => as_lost_guard(finding),
        _ => finding,
    })
}

/// Whether the field can only be `key`, and bringing it to life changes no more than what a listing
/// says.
fn is_plainly_meant(skill: &Skill, written: &str, key: &str) -> bool {
    let Some(value) = skill.frontmatter.value(written) else {
        return false;
    };
    let has_fitting_value = match key {
        "name" => value.as_str() == Some(skill.name),
        "description" | "when_to_use" | "argument-hint" => value.as_str().is_some(),
        GUARD_KEY | "user-invocable" => value.as_loose_bool().is_some(),
        // `Model`, `Context` or `Paths` may be the author's own notes, and the real keys change how
        // the skill runs.
        _ => false,
    };
    has_fitting_value && keys::is_slip(written, key)
}

/// A value that means true, spelled so that a host takes it for false.
fn misread_flag(cx: &Context, skill: &Skill, key: &'static str) -> Option<Finding> {
    let value = skill.frontmatter.value(key)?;
    if value.as_bool().is_some() || value.is_null() || value.is_collection() {
        return None;
    }
    let word = value.to_js_string().trim().to_lowercase();
    // "Enabled" may as well speak of the invocation as of the guard.
    let is_surely_true = value.as_loose_bool() == Some(true) || has_same_letters(&word, "true");
    let may_be_true = value.as_loose_bool() == Some(true)
        || matches!(&*word, "y" | "t" | "enabled")
        || strsim::osa_distance(&word, "true") == 1;
    let hosts = cx.hosts_where(skill, |appearance| takes_for_false(appearance, key));
    if !may_be_true || hosts.is_empty() {
        return None;
    }
    let written = excerpt(
        &skill.frontmatter.text[value.span.clone()],
        LONGEST_VALUE_SHOWN,
    );
    let title = format!(
        "{} `{written}` for false; write a bare `true`",
        hosts::acting(&hosts, "take")
    );
    let fix = Fix::new(
        Safety::when(is_surely_true),
        "write `true`",
        replacing(skill, &value.span, "true"),
    )
    .setting(key);
    Some(
        Finding::at_field(skill, key, title)
            .key(key)
            .hosts(hosts)
            .fix(Some(fix)),
    )
}

fn takes_for_false(appearance: Appearance, key: &str) -> bool {
    let Some(reading) = appearance.entry.reading() else {
        return false;
    };
    let is_false = if key == GUARD_KEY {
        !reading.manual
    } else {
        reading.model_only
    };
    is_false && appearance.host.reads_guard_key && reading.fault.is_none()
}

fn has_same_letters(written: &str, word: &str) -> bool {
    written.len() == word.len()
        && word
            .chars()
            .all(|letter| written.to_lowercase().contains(letter))
}

fn misspelled_fork(skill: &Skill) -> Option<Finding> {
    let value = skill.frontmatter.value("context")?;
    let word = value
        .as_str()
        .filter(|word| !matches!(*word, "fork" | "work") && word.len() <= "forked".len())?;
    if word != "forked" && strsim::osa_distance(&word.to_lowercase(), "fork") > 1 {
        return None;
    }
    let safety = Safety::when(has_same_letters(word, "fork") || word == "forked");
    let fix = Fix::new(
        safety,
        "write `fork`",
        replacing(skill, &value.span, "fork"),
    )
    .setting("context");
    let title = format!("No host knows `context: {word}`; the value is `fork`");
    Some(
        Finding::at_field(skill, "context", title)
            .key("fork")
            .fix(Some(fix)),
    )
}

fn guard_under_metadata(skill: &Skill) -> Option<Finding> {
    let frontmatter = skill.frontmatter;
    let (key, _) = frontmatter
        .value("metadata")?
        .entries()
        .iter()
        .find(|(key, value)| is_guard(key, value))?;
    if frontmatter.field(GUARD_KEY).is_some() {
        return None;
    }
    let fix = set_guard(frontmatter).map(|(span, text)| {
        Fix::new(
            Safety::Safe,
            "set it at the top level too",
            replacing(skill, &span, &text),
        )
        .setting(GUARD_KEY)
    });
    Some(
        Finding::in_skill(
            skill,
            key.span.clone(),
            format!("No host reads `{GUARD_KEY}` under `metadata`"),
        )
        .key(GUARD_KEY)
        .fix(fix),
    )
}

fn is_guard(key: &Value, value: &Value) -> bool {
    key.as_str()
        .is_some_and(|key| key == GUARD_KEY || keys::is_near(key, GUARD_KEY))
        && value.as_loose_bool() == Some(true)
}
