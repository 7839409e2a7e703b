//! A merge that was committed before it was finished.

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::skill::hazards::HazardKind;

pub static RULE: Rule = Rule {
    id: "conflict-marker",
    page: include_str!("../../rules/conflict-marker.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for (file, _, hazards) in cx.facts.hazardous_files() {
        let markers: Vec<_> = hazards
            .iter()
            .filter(|hazard| matches!(hazard.kind, HazardKind::ConflictMarker))
            .collect();
        let Some(first) = markers.first() else {
            continue;
        };
        let finding = Finding::new(
            &file.path,
            first.span.clone(),
            "A merge left its markers here",
        )
        .repeats(markers.len())
        .must_be_mended(true)
        .help("keep one side and delete the markers, or the model takes both as instructions");
        out.push(finding);
    }
}
