//! Characters that make a reviewer see other text than the model gets.

use super::shared::{Context, Finding, Fix, Safety};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::files::Node;
use crate::skill::hazards::{self, Hazard, HazardKind};
use crate::text::{count, excerpt};

pub static RULE: Rule = Rule {
    id: "invisible-text",
    page: include_str!("../../rules/invisible-text.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

const LONGEST_SHOWN: usize = 100;

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for (file, document, hazards) in cx.facts.hazardous_files() {
        let invisible: Vec<_> = hazards
            .iter()
            .filter(|hazard| matches!(hazard.kind, HazardKind::HiddenText | HazardKind::Reversal))
            .collect();
        if !invisible.is_empty() {
            out.push(finding(file, &document.text, &invisible));
        }
    }
}

fn finding(file: &Node, text: &str, invisible: &[&Hazard]) -> Finding {
    let characters: String = invisible
        .iter()
        .map(|hazard| &text[hazard.span.clone()])
        .collect();
    let number = characters.chars().count();
    let effect = match invisible[0].kind {
        HazardKind::Reversal => "so a reviewer sees a line in another order than the model",
        _ => "which the model gets and a reviewer does not see",
    };
    let title = format!(
        "This file has {}, {effect}",
        count(number, "invisible character")
    );
    let spelled = hazards::spelled_by(&characters);
    let quote = (!spelled.is_empty()).then(|| {
        format!(
            "The hidden text is \"{}\".",
            excerpt(&spelled, LONGEST_SHOWN)
        )
    });
    let removals = invisible
        .iter()
        .map(|hazard| Change::replace(&file.path, hazard.span.clone(), ""));
    Finding::new(&file.path, invisible[0].span.clone(), title)
        .details(quote)
        .repeats(number)
        .must_be_mended(true)
        .help("find out who put them there, and delete them")
        .fix(Some(Fix::new(
            Safety::Unsafe,
            "delete the invisible characters",
            removals.collect(),
        )))
}
