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

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if !skill.summary.may_have_arguments
        || (Text {
            skill,
            file: skill.file,
        })
        .teaches()
    {
        return;
    }
    let Some(document) = cx.open(skill) else {
        return;
    };
    let names_arguments = ["argument-hint", "arguments"]
        .iter()
        .any(|key| document.field(key).is_some());
    for host in cx.hosts_where(skill, |one| one.is_installed() && one.entry.is_loaded()) {
        let places = host.argument_places(&document).into_iter();
        let may_have_placeholders = names_arguments || skill.is_command;
        let (mut literal, mut meant): (Vec<_>, Vec<_>) =
            places.partition(|place| !may_have_placeholders || is_literal(&document, place));
        // Where the text takes all arguments at once, a code block's `$1` is more likely its own.
        let is_in_block = |place: &Span| document.outline().fence_at(place.start).is_some();
        if !names_arguments
            && meant.iter().all(is_in_block)
            && document.body().contains("$ARGUMENTS")
        {
            literal.append(&mut meant);
            literal.sort_by_key(|place| place.start);
        }
        let takes_arguments = names_arguments || document.body().contains("$ARGUMENTS");
        out.extend(off_by_one(skill, host, &document, &meant));
        let is_likely = takes_arguments
            && literal
                .iter()
                .any(|place| number(&document, place) < USUAL_WORDS);
        out.extend(
            replaced_text(skill, host, &document, &literal)
                .map(|finding| finding.graded(Severity::warning_if(is_likely))),
        );
    }
}

/// Whether it is an amount of money, or belongs to a program in a code block.
fn is_literal(document: &Document, place: &Span) -> bool {
    let text = &*document.text;
    let (before, after) = (
        prose::line_before(text, place.start),
        prose::line_after(text, place.end),
    );
    if let Some(fence) = document.outline().fence_at(place.start) {
        let is_prose = matches!(&text[fence.language.clone()], "markdown" | "md" | "text");
        let above = &text[text
            .ceil_char_boundary(place.start.saturating_sub(1000))
            .max(fence.code.start.min(place.start))..place.start];
        if !(fence.is_shell(text) || is_prose)
            || SIGNS_OF_A_PROGRAM.iter().any(|sign| above.contains(sign))
        {
            return true;
        }
    }
    let is_outside_code =
        document.outline().fence_at(place.start).is_none() && before.matches('`').count() % 2 == 0;
    let sentence_after = after.split(". ").next().unwrap_or_default();
    let mut near = prose::words(prose::sentence_before(text, place.start))
        .chain(prose::words(sentence_after).take(2));
    let hint = document.intended("argument-hint").unwrap_or_default();
    let is_hinted =
        usize::from(number(document, place)) <= hint.split_whitespace().count() && !hint.is_empty();
    let has_unit = after.starts_with(['+', '–', '~'])
        || after
            .trim_start_matches(['-', '$'])
            .starts_with(|next: char| next.is_ascii_digit());
    has_unit
        || (is_outside_code && before.ends_with(['~', '<', '>', '≈', '–']))
        || before.contains("SELECT ")
        || before.contains("WHERE ")
        || (is_outside_code && !is_hinted && near.any(|word| prose::is_among(word, WORDS_OF_MONEY)))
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
            .hosts([host])
            .repeats(places.len())
            .fix(Some(fix)),
    )
}
