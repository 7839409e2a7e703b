//! A `$1` that the host fills with another word than its author meant, or that is no placeholder.

use super::shared::{Context, Finding, Fix, Safety, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::hosts::HostRef;
use crate::project::{Skill, Text};
use crate::skill::{Document, prose};
use crate::text::Span;

pub static RULE: Rule = Rule {
    id: "wrong-argument-placeholder",
    page: include_str!("../../rules/wrong-argument-placeholder.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

/// In a block with one of these, `$1` is a script's or a function's own argument.
const SIGNS_OF_A_PROGRAM: &[&str] = &[
    "#!",
    "() {",
    "(){",
    "function ",
    "shift",
    "awk",
    "sed ",
    "-c '",
];

/// Most calls pass no more words than this.
const USUAL_WORDS: u8 = 3;
const WORDS_OF_MONEY: &str =
    "cost costs price prices free hour month mo spend budget usd fee million billion revenue pay";

/// The bytes of a code block that are searched for such a sign.
const REACH: usize = 1000;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if !skill.summary.may_have_arguments || Text::body_of(skill).teaches() {
        return;
    }
    let Some(document) = cx.open(skill) else {
        return;
    };
    for host in cx.hosts_where(skill, |one| one.is_installed() && one.entry.is_loaded()) {
        let (literal, meant) = tell_apart(skill, &document, host.argument_places(&document));
        out.extend(off_by_one(skill, host, &document, &meant));
        out.extend(replaced_text(skill, host, &document, &literal));
    }
}

fn names_arguments(document: &Document) -> bool {
    document
        .field("argument-hint")
        .or(document.field("arguments"))
        .is_some()
}

fn takes_all_at_once(document: &Document) -> bool {
    document.body().contains("$ARGUMENTS")
}

/// The places that are literal text, and those that are meant for arguments.
fn tell_apart(skill: &Skill, document: &Document, places: Vec<Span>) -> (Vec<Span>, Vec<Span>) {
    if !names_arguments(document) && !skill.is_command {
        return (places, Vec::new());
    }
    let (literal, meant): (Vec<_>, Vec<_>) = places
        .iter()
        .cloned()
        .partition(|place| is_in_a_program(document, place) || is_money(document, place));
    // Where the text takes all arguments at once, a code block's `$1` is more likely its own.
    let is_in_a_block = |place: &Span| document.outline().fence_at(place.start).is_some();
    if !names_arguments(document) && takes_all_at_once(document) && meant.iter().all(is_in_a_block)
    {
        return (places, Vec::new());
    }
    (literal, meant)
}

fn is_in_a_program(document: &Document, place: &Span) -> bool {
    let text = &*document.text;
    let line = prose::line_before(text, place.start);
    if line.contains("SELECT ") || line.contains("WHERE ") {
        return true;
    }
    let Some(fence) = document.outline().fence_at(place.start) else {
        return false;
    };
    let may_take_arguments =
        fence.is_shell(text) || matches!(&text[fence.language.clone()], "markdown" | "md" | "text");
    let start = text
        .ceil_char_boundary(place.start.saturating_sub(REACH))
        .max(fence.span.start);
    let above = &text[start..place.start];
    !may_take_arguments || SIGNS_OF_A_PROGRAM.iter().any(|sign| above.contains(sign))
}

fn is_money(document: &Document, place: &Span) -> bool {
    let text = &*document.text;
    let (before, after) = (
        prose::line_before(text, place.start),
        prose::line_after(text, place.end),
    );
    if after.starts_with(['+', '–', '~'])
        || prose::starts_with_digit(after.trim_start_matches(['-', '$']))
    {
        return true;
    }
    let is_in_code =
        document.outline().fence_at(place.start).is_some() || before.matches('`').count() % 2 == 1;
    if is_in_code {
        return false;
    }
    if before.ends_with(['~', '<', '>', '≈', '–']) {
        return true;
    }
    let hint = document.intended("argument-hint").unwrap_or_default();
    if !hint.is_empty() && usize::from(number(document, place)) <= hint.split_whitespace().count() {
        return false;
    }
    let next_words = prose::words(after.split(". ").next().unwrap_or_default()).take(2);
    let mut near = prose::words(prose::sentence_before(text, place.start)).chain(next_words);
    near.any(|word| prose::is_among(word, WORDS_OF_MONEY))
}

fn number(document: &Document, place: &Span) -> u8 {
    document.text.as_bytes()[place.end - 1] - b'0'
}

fn off_by_one(
    skill: &Skill,
    host: HostRef,
    document: &Document,
    places: &[Span],
) -> Option<Finding> {
    let lowest = places.iter().min_by_key(|place| number(document, place))?;
    // With a hint such as `create|drop NAME`, the first word only chooses a branch.
    let hint = document.intended("argument-hint").unwrap_or_default();
    let starts_with_a_choice = hint
        .split_once(' ')
        .is_some_and(|(first, _)| first.contains('|') && !first.starts_with(['[', '<']));
    let has_the_first = starts_with_a_choice
        || document.body().contains("$ARGUMENTS[0]")
        || document.field("arguments").is_some();
    if number(document, lowest) != 1 || has_the_first {
        return None;
    }
    let lower = |place: &Span| {
        Change::replace(
            &skill.file.path,
            place.clone(),
            format!("${}", number(document, place) - 1),
        )
    };
    let fix = Fix::new(
        Safety::Unsafe,
        "count the arguments from `$0`",
        places.iter().map(lower).collect(),
    );
    let title = format!(
        "{} counts arguments from `$0`, so `$1` is the second and nothing takes the first",
        host.name
    );
    let finding = Finding::in_skill(skill, lowest.clone(), title)
        .help("write `$0` for the first argument, or `$ARGUMENTS` for all");
    Some(finding.key("off-by-one").hosts([host]).fix(Some(fix)))
}

fn replaced_text(
    skill: &Skill,
    host: HostRef,
    document: &Document,
    places: &[Span],
) -> Option<Finding> {
    let first = places.iter().min_by_key(|place| number(document, place))?;
    let written = &document.text[first.clone()];
    let takes_arguments = names_arguments(document) || takes_all_at_once(document);
    let escape = |place: &Span| Change::replace(&skill.file.path, place.start..place.start, "\\");
    let fix = Fix::new(
        Safety::Unsafe,
        "put a backslash before each",
        places.iter().map(escape).collect(),
    );
    let title = format!(
        "{} replaces `{written}` by word {} of a call's arguments",
        host.name,
        number(document, first) + 1
    );
    let finding = Finding::in_skill(skill, first.clone(), title)
        .help(format!("write `\\{written}` to keep it as it is"));
    Some(
        finding
            .key("literal")
            .graded(Severity::warning_if(
                takes_arguments && number(document, first) < USUAL_WORDS,
            ))
            .hosts([host])
            .repeats(places.len())
            .fix(Some(fix)),
    )
}
