//! A skill that sends the model to a file which is not there.

mod pointers;
mod stale;

use rustc_hash::FxHashMap;

use super::shared::{Context, Finding, Severity, repointing};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::{Likeness, Meant, Resolver};
use crate::paths;
use crate::project::{Skill, Text};
use crate::skill::Document;
use crate::skill::illustration::is_told_to_read;
use crate::text::count;
use pointers::{Aim, Pointer};
use stale::Sources;

pub static RULE: Rule = Rule {
    id: "broken-reference",
    page: include_str!("../../../rules/broken-reference.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

/// With more dead paths than this, a skill's pages were most likely written for another place.
const MOST_IN_OWN_PAGES: usize = 10;
/// A page that lies under more folders than this was copied along with them.
const DEEPEST_OWN_PAGE: usize = 2;
/// It keeps the work for one text bounded.
const MAX_PATHS_JUDGED: usize = 200;

/// A missing file that is sure to have been meant, and each place that names it.
struct Broken<'a> {
    places: Vec<Pointer<'a>>,
    meant: Option<Meant<'a>>,
}

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let mut in_pages = Vec::new();
    for text in cx.texts(skill) {
        let findings = check_text(cx, text);
        if text.is_page() {
            in_pages.extend(findings);
        } else {
            out.extend(findings);
        }
    }
    let total = in_pages.len();
    if total <= MOST_IN_OWN_PAGES {
        return out.append(&mut in_pages);
    }
    let sentence =
        format!("This skill's pages have {total} such paths, as pages copied from a site do.");
    let first = in_pages.swap_remove(0);
    out.push(first.details([sentence]).graded(Severity::Note));
}

fn check_text<'a>(cx: &'a Context, text: Text<'a>) -> Vec<Finding> {
    let resolver = Resolver::new(cx, text);
    let Some((document, dead)) = pointers::dead(cx, &resolver) else {
        return Vec::new();
    };
    let sources = Sources::new(cx, &resolver, &document, &dead);
    let (mut findings, mut misled) = (Vec::new(), Vec::new());
    for places in by_file(dead).into_iter().take(MAX_PATHS_JUDGED) {
        let first = &places[0];
        let meant = cx.facts.meant(&resolver, first.reference, &first.missing);
        let is_sure = match first.aim {
            Aim::Source => sources.is_stale(first, meant.as_ref()),
            Aim::Bundled | Aim::Outside => is_meant(text, &document, first, meant.is_some()),
        };
        let has_wrong_start = meant
            .as_ref()
            .is_some_and(|meant| meant.likeness == Likeness::OtherStart);
        if is_sure && has_wrong_start {
            misled.push(Broken { places, meant });
        } else if is_sure {
            findings.push(finding(cx, text, &[Broken { places, meant }]));
        }
    }
    // Paths that all count from the wrong folder have one cause.
    if !misled.is_empty() {
        findings.push(finding(cx, text, &misled));
    }
    findings
}

/// In the order of the text.
fn by_file(pointers: Vec<Pointer>) -> Vec<Vec<Pointer>> {
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
    for pointer in pointers {
        let position = *positions
            .entry(pointer.missing.clone())
            .or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(pointer);
    }
    groups
}

fn is_meant(text: Text, document: &Document, pointer: &Pointer, has_a_match: bool) -> bool {
    if !has_a_match && text.is_page() && text.name().matches('/').count() > DEEPEST_OWN_PAGE {
        return false;
    }
    match pointer.aim {
        _ if pointer.is_link() => true,
        Aim::Bundled => !text.teaches(),
        _ => has_a_match && is_told_to_read(document, pointer.reference),
    }
}

fn finding(cx: &Context, text: Text, cause: &[Broken]) -> Finding {
    let reference = cause[0].places[0].reference;
    let title = format!(
        "{} points to `{}`, which is missing",
        text.subject(),
        paths::join(
            reference.variable.as_deref().unwrap_or_default(),
            &reference.path
        )
    );
    let others = (cause.len() > 1).then(|| {
        format!(
            "The same slip is in {}.",
            count(cause.len() - 1, "other path")
        )
    });
    let mut rights = Vec::new();
    for Broken { places, meant } in cause {
        if let Some(meant) = meant {
            rights.extend(
                places
                    .iter()
                    .map(|place| (place.reference, place.way_to(meant.file))),
            );
        }
    }
    let help = match rights.first() {
        Some((_, right)) => format!("did you mean `{right}`?"),
        None => "add the file, or correct the path".to_owned(),
    };
    Finding::new(&text.file.path, reference.span.clone(), title)
        .key(&*reference.path)
        .details(others)
        .repeats(cause.iter().map(|one| one.places.len()).sum())
        .help(help)
        .fix(repointing::all(cx, text, &rights))
}
