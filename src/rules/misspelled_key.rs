use super::{Check, Context, Finding, Fix, Safety, Severity, rule};
use crate::edit::Change;
use crate::edit::frontmatter::set_guard;
use crate::hosts::codex::Sidecar;
use crate::hosts::{self, Guard};
use crate::project::Skill;
use crate::skill::{Document, Field, GUARD_KEY, HOST_KEYS};
use crate::syntax::yaml::{self, Value};
use crate::text::excerpt;

rule!("misspelled-key", Warning, Check::Skill(check));

const SIDECAR_GUARD: &str = "allow_implicit_invocation";

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let document = skill.document;
    for field in &document.frontmatter().fields {
        let written = field.name(&document.text);
        let Some(key) = meant_key(written).filter(|key| document.field(key).is_none()) else {
            continue;
        };
        let loses_guard = key == GUARD_KEY && document.flag(written) != Some(false);
        let title = format!("No host reads `{written}`; the key is `{key}`");
        let rename = vec![Change::replace(skill.file, field.key.clone(), key)];
        let safety = Safety::when(is_plainly_meant(skill, written, key));
        let fix = Fix::new(safety, format!("rename it to `{key}`"), rename)
            .setting(written)
            .setting(key);
        let is_only_one = misspelling_of(document, key).is_some_and(|first| first.key == field.key);
        let finding = Finding::new(skill.file, field.key.clone(), title)
            .key(key)
            .fix(is_only_one.then_some(fix));
        out.push(if loses_guard {
            lost_guard(finding)
        } else {
            finding
        });
    }
    out.extend(
        ["user-invocable", GUARD_KEY]
            .into_iter()
            .filter_map(|key| misread_flag(cx, skill, key)),
    );
    out.extend(misspelled_fork(skill));
    out.extend(nested_guard(skill));
    out.extend(misspelled_in_sidecar(cx, skill));
}

fn lost_guard(finding: Finding) -> Finding {
    finding
        .graded(Severity::Error)
        .details(["The guard does nothing, so the model may start the skill unasked.".into()])
}

/// Whether the field can only be `key`, and bringing it to life changes no more than what a listing says.
fn is_plainly_meant(skill: &Skill, written: &str, key: &str) -> bool {
    let Some(value) = skill
        .document
        .value(written)
        .filter(|_| is_slip(written, key))
    else {
        return false;
    };
    match key {
        "name" => value.as_str() == Some(skill.name),
        "description" | "when_to_use" | "argument-hint" => value.as_str().is_some(),
        GUARD_KEY | "user-invocable" => value.as_loose_bool().is_some(),
        // `Model`, `Context` or `Paths` may be the author's own notes, and the real keys change how the skill runs.
        _ => false,
    }
}

fn is_near(written: &str, key: &str) -> bool {
    written != key
        && written.is_ascii()
        && (is_slip(written, key) || (key == GUARD_KEY && rewords_guard(written)))
}

fn letters(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

fn is_slip(written: &str, key: &str) -> bool {
    // Short keys are too like ordinary words for anything but case to count as a slip.
    let slips = match key.len() {
        0..10 => 0,
        10..14 => 1,
        _ => 2,
    };
    written.len().abs_diff(key.len()) <= 3
        && strsim::osa_distance(&letters(written), &letters(key)) <= slips
}

/// `disable-auto-invoke` means the guard. `disable-invocation-logging` goes on to mean something else.
fn rewords_guard(written: &str) -> bool {
    let letters = letters(written);
    let Some(rest) = letters.strip_prefix("disable") else {
        return false;
    };
    let rest = ["model", "automatic", "auto", "implicit"]
        .iter()
        .find_map(|who| rest.strip_prefix(who))
        .unwrap_or(rest);
    ["invocation", "invoke", "invoking"]
        .iter()
        .any(|word| strsim::osa_distance(rest, word) <= 2)
}

fn meant_key(written: &str) -> Option<&'static str> {
    let is_known = HOST_KEYS.contains(&written)
        || matches!(
            written,
            "license" | "metadata" | "version" | "compatibility"
        );
    (!is_known).then(|| HOST_KEYS.iter().copied().find(|key| is_near(written, key)))?
}

pub(super) fn misspelling_of<'d>(document: &'d Document, key: &str) -> Option<&'d Field> {
    document
        .frontmatter()
        .fields
        .iter()
        .find(|field| meant_key(field.name(&document.text)) == Some(key))
}

/// A value that means true or false, spelled so that a host takes it for the opposite.
fn misread_flag<'t>(
    cx: &Context<'_, 't>,
    skill: &Skill<'t>,
    key: &'static str,
) -> Option<Finding<'t>> {
    let value = skill
        .document
        .value(key)
        .filter(|value| value.as_bool().is_none() && !value.is_null() && !value.is_collection())?;
    let word = value.to_js_string().trim().to_lowercase();
    let is_true = value.as_loose_bool() == Some(true)
        || matches!(&*word, "y" | "t" | "enabled")
        || strsim::osa_distance(&word, "true") == 1;
    let hosts = cx.hosts_where(skill, |appearance| {
        let misreads = |reading: &crate::skill::Reading| {
            reading.fault.is_none()
                && if key == GUARD_KEY {
                    !reading.manual
                } else {
                    reading.model_only
                }
        };
        is_true
            && appearance.listing.host.guard == Guard::Frontmatter
            && appearance.entry.reading.is_some_and(misreads)
    });
    // "Enabled" may as well speak of the invocation as of the guard.
    let safety = Safety::when(value.as_loose_bool().is_some() || has_same_letters(&word, "true"));
    let fix = Fix::new(
        safety,
        "write `true`",
        vec![Change::replace(skill.file, value.span.clone(), "true")],
    )
    .setting(key);
    let title = format!(
        "{} `{}` for false; write a bare `true`",
        hosts::acting(&hosts, "take"),
        excerpt(&skill.document.text[value.span.clone()], 20)
    );
    let finding = (!hosts.is_empty()).then(|| {
        Finding::at_field(skill, key, title)
            .key(key)
            .hosts(hosts)
            .fix(Some(fix))
    })?;
    Some(if key == GUARD_KEY {
        lost_guard(finding)
    } else {
        finding
    })
}

fn has_same_letters(written: &str, word: &str) -> bool {
    written.len() == word.len()
        && word
            .chars()
            .all(|letter| written.to_lowercase().contains(letter))
}

fn misspelled_fork<'t>(skill: &Skill<'t>) -> Option<Finding<'t>> {
    let value = skill.document.value("context")?;
    let word = value.as_str().filter(|word| {
        *word != "fork"
            && word.len() <= 6
            && (strsim::osa_distance(&word.to_lowercase(), "fork") <= 1 || *word == "forked")
            && *word != "work"
    })?;
    let safety = Safety::when(has_same_letters(word, "fork") || word == "forked");
    let fix = Fix::new(
        safety,
        "write `fork`",
        vec![Change::replace(skill.file, value.span.clone(), "fork")],
    );
    Some(
        Finding::at_field(
            skill,
            "context",
            format!("No host knows `context: {word}`; the value is `fork`"),
        )
        .key("fork")
        .fix(Some(fix.setting("context"))),
    )
}

fn nested_guard<'t>(skill: &Skill<'t>) -> Option<Finding<'t>> {
    let document = skill.document;
    let is_guard = |(key, value): &&(Value, Value)| {
        key.as_str()
            .is_some_and(|key| key == GUARD_KEY || is_near(key, GUARD_KEY))
            && value.as_loose_bool() == Some(true)
    };
    let (key, _) = document
        .value("metadata")?
        .entries()
        .iter()
        .find(is_guard)
        .filter(|_| document.field(GUARD_KEY).is_none())?;
    let fix = set_guard(document).map(|(span, text)| {
        Fix::new(
            Safety::Safe,
            "set it at the top level too",
            vec![Change::replace(skill.file, span, text)],
        )
        .setting(GUARD_KEY)
    });
    Some(lost_guard(
        Finding::new(
            skill.file,
            key.span.clone(),
            format!("No host reads `{GUARD_KEY}` under `metadata`"),
        )
        .key(GUARD_KEY)
        .fix(fix),
    ))
}

fn misspelled_in_sidecar<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>) -> Option<Finding<'t>> {
    let host = cx
        .appearances(skill)
        .find(|appearance| {
            appearance.listing.host.guard == Guard::Sidecar && appearance.entry.is_open_to_model()
        })?
        .listing
        .host;
    let file = Sidecar::beside(cx.tree, skill.file)?;
    let root = yaml::parse(&cx.tree.document(file).text, 0).ok()?.root;
    let policy = root
        .get("policy")
        .filter(|policy| policy.get(SIDECAR_GUARD).is_none())?;
    let (key, _) = policy.entries().iter().find(|(key, value)| {
        key.as_str().is_some_and(|key| is_near(key, SIDECAR_GUARD))
            && value.as_bool() == Some(false)
    })?;
    let fix = Fix::new(
        Safety::Safe,
        format!("rename it to `{SIDECAR_GUARD}`"),
        vec![Change::replace(file, key.span.clone(), SIDECAR_GUARD)],
    );
    let title = format!(
        "{} does not read `{}`; the key is `{SIDECAR_GUARD}`",
        host.name,
        key.to_js_string()
    );
    Some(lost_guard(
        Finding::new(file, key.span.clone(), title)
            .hosts([host])
            .fix(skill.is_editable().then_some(fix)),
    ))
}
