use super::{Check, Context, Finding, Fix, Fixes, Safety, rule, side_effects};
use crate::edit::frontmatter::{Replacement, source_offset};
use crate::edit::shorten::{self, Texts};
use crate::edit::{Change, splice};
use crate::hosts::{Host, Reason, State};
use crate::project::{Appearance, Skill};
use crate::skill::{Document, FaultKind};
use crate::text::{self, thousands};

rule!(
    "description-too-long",
    Error,
    Check::Copies(check),
    "max-chars"
);

/// What Claude Code puts between `description` and `when_to_use`.
const JOINT: usize = " - ".len();

/// One host's count of the text, against the limit that holds there.
#[derive(Clone, Copy)]
struct Excess {
    host: &'static Host,
    length: usize,
    limit: usize,
    /// The host's own cap, if the text passes that too.
    cap: Option<usize>,
    drops_skill: bool,
}

fn check<'t>(cx: &Context<'_, 't>, copies: &[&Skill<'t>], out: &mut Vec<Finding<'t>>) {
    let measured = copies.iter().map(|skill| (*skill, excesses(cx, skill)));
    let too_long: Vec<_> = measured
        .filter(|(_, excesses)| !excesses.is_empty())
        .collect();
    if too_long.is_empty() {
        return;
    }
    let fix = fix(cx, &too_long);
    let findings = too_long
        .iter()
        .filter_map(|(skill, excesses)| finding(skill, excesses));
    out.extend(findings.map(|finding| finding.fix_or_why_not(fix.clone())));
}

fn finding<'t>(skill: &Skill<'t>, excesses: &[Excess]) -> Option<Finding<'t>> {
    let worst = excesses
        .iter()
        .min_by_key(|excess| (!excess.drops_skill, excess.cap.is_none(), excess.limit))?;
    let Excess {
        host,
        length,
        limit,
        cap,
        drops_skill,
    } = *worst;
    let (document, length) = (skill.document, thousands(length));
    let subject = if host.listed_keys.len() > 1 && document.intended("when_to_use").is_some() {
        "`description` and `when_to_use` have"
    } else {
        "The description has"
    };
    let (title, label) = match cap.map(thousands) {
        Some(cap) if drops_skill => (
            format!(
                "{subject} {length} characters, and {} drops a skill that passes {cap}",
                host.name
            ),
            "past the cap",
        ),
        Some(cap) => (
            format!(
                "{subject} {length} characters, and {} cuts the text at {cap}",
                host.name
            ),
            "the model never sees this",
        ),
        None => (
            format!(
                "{subject} {length} characters, and this repository's limit is {}",
                thousands(limit)
            ),
            "past the limit",
        ),
    };
    let others = excesses
        .iter()
        .filter(|other| other.host != host)
        .filter_map(|other| {
            Some(format!(
                "{} cuts it at {}.",
                other.host.name,
                thousands(other.cap?)
            ))
        });
    let own_limit = cap
        .filter(|cap| limit < *cap)
        .map(|_| format!("This repository's limit is {}.", thousands(limit)));
    let finding = Finding::new(
        skill.file,
        lost_span(document, host, cap.map_or(limit, |cap| cap - 1)),
        title,
    )
    .details(others.chain(own_limit))
    .label(label)
    .size(worst.length, limit)
    .effects(cap.map(|_| "past a host's cap"))
    .effects(drops_skill.then_some("dropped"))
    .hosts(excesses.iter().map(|excess| excess.host))
    .help("say what the skill does and when to use it; move the rest into the body");
    Some(finding)
}

fn excesses(cx: &Context, skill: &Skill) -> Vec<Excess> {
    let configured = cx
        .option(skill.path, |options| options.max_chars)
        .map(usize::from);
    let excess = |Appearance { listing, entry, .. }: Appearance| {
        let reading = entry
            .reading
            .filter(|reading| !reading.from_body && listing.shows_descriptions)?;
        let limit = [listing.cap, listing.team_cap, configured]
            .into_iter()
            .flatten()
            .min()?;
        let text = reading
            .description
            .as_deref()
            .filter(|text| text.len() > limit)?;
        let drops_skill = reading
            .fault
            .as_ref()
            .is_some_and(|fault| fault.kind == FaultKind::LongDescription);
        let is_bare_on_purpose =
            entry.state == State::NameOnly && matches!(entry.reason, Some(Reason::Setting(_)));
        let length = (listing.host.measure)(text);
        let matters = drops_skill || (entry.is_open_to_model() && !is_bare_on_purpose);
        (matters && length > limit).then(|| Excess {
            host: listing.host,
            length,
            limit,
            cap: listing.cap.filter(|cap| length > *cap),
            drops_skill,
        })
    };
    let mut excesses: Vec<_> = cx.appearances(skill).filter_map(excess).collect();
    excesses.sort_by_key(|excess| (excess.host.id, excess.limit));
    excesses.dedup_by_key(|excess| excess.host.id);
    excesses
}

/// The greatest of `ends` at which `text` still `fits`.
fn longest(
    text: &str,
    ends: impl Iterator<Item = usize>,
    fits: impl Fn(&str) -> bool,
) -> Option<usize> {
    let ends: Vec<_> = ends.collect();
    ends[..ends.partition_point(|end| fits(text[..*end].trim_end()))]
        .last()
        .copied()
}

fn lost_span(document: &Document, host: &Host, mut room: usize) -> text::Span {
    for key in host.listed_keys {
        let (Some(field), Some(text)) = (document.field(key), document.intended(key)) else {
            continue;
        };
        let Some(left) = room.checked_sub((host.measure)(text.trim())) else {
            let kept = longest(&text, text.char_indices().map(|(at, _)| at), |head| {
                (host.measure)(head) <= room
            })
            .unwrap_or(0);
            let lost =
                &document.text[source_offset(document, field, &text[kept..])..field.value.end];
            return text::span_in(&document.text, lost.trim_start());
        };
        room = left.saturating_sub(JOINT);
    }
    document.span_of("description")
}

/// Shortens every copy in the same way, so that they stay copies. The error says why it cannot.
fn fix(cx: &Context, too_long: &[(&Skill, Vec<Excess>)]) -> Result<Fix, Option<String>> {
    if cx.fixes == Fixes::Unwanted {
        return Err(None);
    }
    let editable = too_long
        .iter()
        .map(|(skill, _)| *skill)
        .filter(|skill| skill.is_editable());
    let skill = editable
        .max_by_key(|skill| {
            skill
                .document
                .intended("when_to_use")
                .map(|text| text.len())
        })
        .ok_or(None)?;
    let text_of = |key| match skill.document.value(key).filter(|value| !value.is_null()) {
        Some(value) => value.as_str().map(str::to_owned).ok_or(None),
        None => Ok(String::new()),
    };
    let texts = Texts {
        description: text_of("description")?,
        when_to_use: text_of("when_to_use")?,
    };
    let mut limits: Vec<_> = too_long.iter().flat_map(|(_, excesses)| excesses).collect();
    limits.sort_by_key(|excess| (excess.host.id, excess.limit));
    limits.dedup_by_key(|excess| excess.host.id);
    // A block of text keeps its last line end, which some hosts count.
    let line_ends = [&texts.description, &texts.when_to_use]
        .iter()
        .filter(|text| text.ends_with('\n'))
        .count();
    let fits = |texts: &Texts| {
        limits
            .iter()
            .all(|excess| listed_length(excess.host, texts) + line_ends <= excess.limit)
    };
    let lexicon = cx.lexicon(skill);
    let shows_action = |sentence: &str| side_effects::announces_action(lexicon, sentence);
    let shortening =
        shorten::plan(&texts, &fits, shows_action).map_err(|reason| Some(reason.to_owned()))?;
    let edits = shortening.edits(skill.document).ok_or(None)?;
    if shows_action(shortening.moved()) && hides_side_effect(cx, skill, edits) {
        return Err(Some(
            "the shorter text would no longer say that the skill acts".to_owned(),
        ));
    }
    let first_copy = skill.first_copy;
    let title = "keep what it does and when to use it, and move the rest into the body";
    Ok(Fix::deferred(Safety::Unsafe, title, move |project| {
        let mut changes = Vec::new();
        for copy in project.editable_copies(first_copy) {
            let Some(edits) = shortening.edits(copy.document) else {
                return Vec::new();
            };
            changes.extend(
                edits
                    .into_iter()
                    .map(|(span, text)| Change::replace(copy.file, span, text)),
            );
        }
        changes
    }))
}

fn listed_length(host: &Host, texts: &Texts) -> usize {
    let has_second_part = host.listed_keys.len() > 1 && !texts.when_to_use.is_empty();
    (host.measure)(&texts.description)
        + if has_second_part {
            JOINT + (host.measure)(&texts.when_to_use)
        } else {
            0
        }
}

fn hides_side_effect(cx: &Context, skill: &Skill, edits: Vec<Replacement>) -> bool {
    let effect = |document: &Document| {
        side_effects::judge(cx.lexicon(skill), document).map(|verdict| verdict.effect)
    };
    effect(&Document::from_text(splice(&skill.document.text, edits))) < effect(skill.document)
}
