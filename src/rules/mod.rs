//! The rules, one file each: a project in, findings out. `rules/ID.md` is each one's page.
//!
//! No rule imports another. What several must know is in `facts`, and what several must say or
//! offer is in `shared`.

mod runner;
mod shared;

mod body_over_compaction_cap;
mod body_too_long;
mod broken_frontmatter;
mod broken_manifest_path;
mod broken_reference;
mod broken_subagent;
mod code_in_description;
mod conflict_marker;
mod copies_disagree;
mod description_too_long;
mod duplicate_skill;
mod hidden_skill_called;
mod ineffective_setting;
mod inline_command_refused;
mod instructions_cut;
mod instructions_too_long;
mod invalid_name;
mod invalid_settings;
mod invisible_text;
mod leaked_secret;
mod listing_over_budget;
mod lost_description_text;
mod missing_description;
mod misspelled_key;
mod nonportable_frontmatter;
mod overlapping_skills;
mod script_not_executable;
mod shadows_built_in;
mod skill_not_loaded;
mod skill_not_shipped;
mod spec_violation;
mod stale_copy;
mod stale_index;
mod trigger_not_listed;
mod unexpanded_variable;
mod unguarded_side_effect;
mod unknown_skill_called;
mod unportable_path;
mod unreachable_skill;
mod unreferenced_file;
mod unused_suppression;
mod upload_refused;
mod vague_description;
mod versions_disagree;
mod wrong_argument_placeholder;

pub use runner::{
    Policy, Run, check, schema_of_rules, silenceable_files, silencers, without_fixes,
};
pub use shared::{Finding, Fix, Harm, Occurrence, Overflow, Safety, Severity};

use crate::config::Level;
use crate::project::Skill;
use crate::text;
use runner::OptionsType;
use shared::{Context, Unused};

/// In the order in which the docs list them.
pub static RULES: &[&Rule] = &[
    &description_too_long::RULE,
    &listing_over_budget::RULE,
    &body_too_long::RULE,
    &unguarded_side_effect::RULE,
    &broken_frontmatter::RULE,
    &broken_subagent::RULE,
    &nonportable_frontmatter::RULE,
    &lost_description_text::RULE,
    &misspelled_key::RULE,
    &missing_description::RULE,
    &skill_not_loaded::RULE,
    &duplicate_skill::RULE,
    &shadows_built_in::RULE,
    &copies_disagree::RULE,
    &stale_copy::RULE,
    &unreachable_skill::RULE,
    &hidden_skill_called::RULE,
    &unknown_skill_called::RULE,
    &invalid_settings::RULE,
    &broken_manifest_path::RULE,
    &skill_not_shipped::RULE,
    &versions_disagree::RULE,
    &invalid_name::RULE,
    &ineffective_setting::RULE,
    &broken_reference::RULE,
    &unportable_path::RULE,
    &unreferenced_file::RULE,
    &script_not_executable::RULE,
    &inline_command_refused::RULE,
    &unexpanded_variable::RULE,
    &wrong_argument_placeholder::RULE,
    &leaked_secret::RULE,
    &invisible_text::RULE,
    &conflict_marker::RULE,
    &instructions_cut::RULE,
    &body_over_compaction_cap::RULE,
    &code_in_description::RULE,
    &overlapping_skills::RULE,
    &instructions_too_long::RULE,
    &trigger_not_listed::RULE,
    &stale_index::RULE,
    &vague_description::RULE,
    &spec_violation::RULE,
    &upload_refused::RULE,
    &unused_suppression::RULE,
];

pub struct Rule {
    pub id: &'static str,
    pub page: &'static str,
    /// Its default. A rule may also grade each finding by itself.
    pub level: Level,
    /// The type of its table in `skillfit.toml`, beside `severity`.
    options: OptionsType,
    check: Check,
}

/// When a rule is called. Rules run in parallel, and each adds its findings to the list that it is
/// given.
#[derive(Clone, Copy)]
enum Check {
    /// For each skill that can be read.
    Skill(fn(&Context, &Skill, &mut Vec<Finding>)),
    /// Once for a skill together with its copies, for work that would be the same for each of them.
    Copies(fn(&Context, &[&Skill], &mut Vec<Finding>)),
    Project(fn(&Context, &mut Vec<Finding>)),
    /// After all others, for each suppression that has silenced nothing.
    UnusedSuppression(fn(&Context, &Unused, &mut Vec<Finding>)),
}

impl Rule {
    /// The error says which rule may have been meant.
    pub fn by_id(id: &str) -> Result<&'static Self, String> {
        let found = RULES.iter().copied().find(|rule| rule.id == id);
        found.ok_or_else(|| unknown_rule(id, RULES.iter().map(|rule| rule.id)))
    }

    /// The first paragraph of its page.
    pub fn summary(&self) -> String {
        let paragraph: Vec<_> = self
            .page
            .lines()
            .skip(2)
            .take_while(|line| !line.is_empty())
            .collect();
        text::collapse_spaces(&paragraph.join(" "))
    }
}

fn unknown_rule<'a>(id: &str, known: impl Iterator<Item = &'a str>) -> String {
    match text::nearest(id, known) {
        Some(near) => format!("unknown rule `{id}`; did you mean `{near}`?"),
        None => format!("unknown rule `{id}`; `skillfit explain` lists them"),
    }
}
