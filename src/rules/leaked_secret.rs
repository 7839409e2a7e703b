//! A credential in a text that a model reads.

use rustc_hash::FxHashSet;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::skill::hazards::HazardKind;
use crate::text::sha256;

pub static RULE: Rule = Rule {
    id: "leaked-secret",
    page: include_str!("../../rules/leaked-secret.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

/// Of the credential's digest: enough to tell two apart.
const KEY_LENGTH: usize = 8;

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for (file, document, hazards) in cx.facts.hazardous_files() {
        let mut seen = FxHashSet::default();
        for hazard in hazards {
            let HazardKind::Credential(format) = hazard.kind else {
                continue;
            };
            let credential = &document.text[hazard.span.clone()];
            if !seen.insert(credential) {
                continue;
            }
            let title = format!("This is {}, and a model may read it", format.name);
            let finding = Finding::new(&file.path, hazard.span.clone(), title)
                .key(&sha256(credential.as_bytes())[..KEY_LENGTH])
                .must_be_mended(true)
                .help(
                    "revoke it, and have the command take a new one from an environment variable",
                );
            out.push(finding);
        }
    }
}
