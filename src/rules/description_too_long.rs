use unicode_segmentation::UnicodeSegmentation;

use super::{Check, Context, Finding, Fix, Safety, rule};
use crate::edit::Change;
use crate::edit::frontmatter::{shorten, source_offset, whole_lines};
use crate::hosts::{self, Host, Reason, State};
use crate::project::{Sight, Skill};
use crate::skill::{Document, FaultKind};
use crate::text::{self, thousands};

rule!("description-too-long", Error, Check::Skill(check), "max-chars");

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

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let excesses = excesses(cx, skill);
    let Some(worst) = excesses.iter().min_by_key(|excess| (!excess.drops_skill, excess.cap.is_none(), excess.limit))
    else {
        return;
    };
    let Excess { host, length, limit, cap, drops_skill } = *worst;
    let (document, length) = (skill.document, thousands(length));
    let subject = if host.listed_keys.len() > 1 && document.intended("when_to_use").is_some() {
        "`description` and `when_to_use` have"
    } else {
        "The description has"
    };
    let (title, label) = match cap.map(thousands) {
        Some(cap) if drops_skill => (
            format!("{subject} {length} characters, and {} drops a skill that passes {cap}", host.name),
            "past the cap",
        ),
        Some(cap) => (
            format!("{subject} {length} characters, and {} cuts the text at {cap}", host.name),
            "the model never sees this",
        ),
        None => (
            format!("{subject} {length} characters, and this repository's limit is {}", thousands(limit)),
            "past the limit",
        ),
    };
    let others = excesses
        .iter()
        .filter(|other| other.host != host)
        .filter_map(|other| Some(format!("{} cuts it at {}.", other.host.name, thousands(other.cap?))));
    let own_limit = cap.filter(|cap| limit < *cap).map(|_| format!("This repository's limit is {}.", thousands(limit)));
    let finding = Finding::new(skill.file, lost_span(document, host, cap.map_or(limit, |cap| cap - 1)), title)
        .details(others.chain(own_limit))
        .label(label);
    out.push(
        finding
            .hosts(excesses.iter().map(|excess| excess.host))
            .help("say what the skill does and when to use it; move the rest into the body")
            .fix(fix(cx, skill)),
    );
}

fn excesses(cx: &Context, skill: &Skill) -> Vec<Excess> {
    let configured = cx.option(skill.path, |options| options.max_chars).map(usize::from);
    let excess = |Sight { listing, entry, .. }: Sight| {
        let reading = entry.reading.filter(|reading| !reading.from_body && listing.shows_descriptions)?;
        let limit = [listing.cap, listing.team_cap, configured].into_iter().flatten().min()?;
        let text = reading.description.as_deref().filter(|text| text.len() > limit)?;
        let drops_skill = reading.fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::LongDescription);
        let is_bare_on_purpose = entry.state == State::NameOnly && matches!(entry.reason, Some(Reason::Setting(_)));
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
    let mut excesses: Vec<_> = cx.sights(skill).filter_map(excess).collect();
    excesses.sort_by_key(|excess| (excess.host.id, excess.limit));
    excesses.dedup_by_key(|excess| excess.host.id);
    excesses
}

/// The greatest of `ends` at which `text` still `fits`.
fn longest(text: &str, ends: impl Iterator<Item = usize>, fits: impl Fn(&str) -> bool) -> Option<usize> {
    let ends: Vec<_> = ends.collect();
    ends[..ends.partition_point(|end| fits(text[..*end].trim_end()))].last().copied()
}

fn lost_span(document: &Document, host: &Host, mut room: usize) -> text::Span {
    for key in host.listed_keys {
        let (Some(field), Some(text)) = (document.field(key), document.intended(key)) else { continue };
        let Some(left) = room.checked_sub((host.measure)(text.trim())) else {
            let kept =
                longest(&text, text.char_indices().map(|(at, _)| at), |head| (host.measure)(head) <= room).unwrap_or(0);
            let lost = &document.text[source_offset(document, field, &text[kept..])..field.value.end];
            return text::span_in(&document.text, lost.trim_start());
        };
        room = left.saturating_sub(JOINT);
    }
    document.span_of("description")
}

/// Cuts every copy at the same place, so that they stay copies.
fn fix<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>) -> Option<Fix<'t>> {
    let limits: Vec<_> = cx.copies(skill).flat_map(|copy| excesses(cx, copy)).collect();
    let changes: Option<Vec<_>> = cx
        .copies(skill)
        .filter(|copy| copy.is_editable() && !cx.policy.exclude.matches(copy.path))
        .map(|copy| cut(copy, skill.document, &limits))
        .collect();
    Some(Fix::new(Safety::Unsafe, "cut at a sentence end and move the rest into the body", changes?.concat()))
        .filter(|_| skill.is_editable())
}

fn cut(copy: &Skill, measured: &Document, limits: &[Excess]) -> Option<Vec<Change>> {
    let document = copy.document;
    document.frontmatter().yaml.as_ref().ok()?;
    let (mut changes, mut moved, mut description) = (Vec::new(), Vec::new(), "");
    for key in hosts::claude_code::HOST.listed_keys {
        let (Some(field), Some(value)) = (document.field(key), document.value(key).filter(|value| !value.is_null()))
        else {
            continue;
        };
        let (whole, is_first) = (value.as_str()?, *key == "description");
        let fits = |head: &str| {
            let spent = |host: &Host| if is_first { 0 } else { (host.measure)(description.trim()) + JOINT };
            limits.iter().filter(|excess| excess.host.listed_keys.contains(key)).all(|excess| {
                spent(excess.host)
                    + (excess.host.measure)(head)
                    + usize::from(head.len() < whole.len() && whole.ends_with('\n'))
                    <= excess.limit
            })
        };
        let end_of = |(at, piece): (usize, &str)| at + piece.len();
        let at_word = || {
            longest(whole, whole.split_word_bound_indices().map(end_of), fits)
                .or_else(|| longest(whole, whole.grapheme_indices(true).map(end_of), fits))
        };
        let kept = if fits(whole) {
            Some(whole.len())
        } else {
            longest(whole, sentence_ends(whole), fits).or_else(|| at_word().filter(|_| is_first))
        };
        match kept {
            Some(kept) if whole[kept..].trim().is_empty() && fits(whole) => {}
            Some(kept) => {
                let (span, text) = shorten(document, field, value, kept)?;
                changes.push(Change::replace(copy.file, span, text));
            }
            None if is_first => return None,
            None => changes.push(Change::replace(copy.file, whole_lines(document, field), "")),
        }
        description = &whole[..kept.unwrap_or(0)];
        moved.extend(
            Some(whole[kept.unwrap_or(0)..].trim())
                .filter(|rest| !rest.is_empty() && (is_first || measured.field(key).is_some())),
        );
    }
    let (newline, start) = (text::newline_of(&document.text), document.frontmatter().body_start);
    let closing_end = if document.text[..start].ends_with('\n') { "" } else { newline };
    let paragraphs = format!(
        "\n{}\n{}",
        moved.join("\n\n"),
        if document.body().starts_with(['\r', '\n']) || document.body().is_empty() { "" } else { "\n" }
    );
    changes.extend((!moved.is_empty()).then(|| {
        Change::replace(copy.file, start..start, closing_end.to_owned() + &paragraphs.replace('\n', newline))
    }));
    Some(changes)
}

/// Unicode ends a sentence at every line break and after "e.g."; a description's sentences end only at a full stop.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    let is_whole = |sentence: &str| {
        sentence.trim_end().trim_end_matches(['"', '\'', ')', '”']).ends_with(['.', '!', '?', '。', '！', '？', '।'])
            && !sentence.trim_end().ends_with("e.g.")
    };
    text.split_sentence_bound_indices()
        .filter(move |(_, sentence)| is_whole(sentence))
        .map(|(at, sentence)| at + sentence.len())
}
