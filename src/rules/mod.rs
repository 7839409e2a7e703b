//! The rules, one file each: a project in, findings out. `rules/<id>.md` is each one's page.

mod custom;
mod finding;
mod fix;
mod gate;
mod policy;
mod references;
mod run;
mod side_effects;
mod suppressions;

mod body_over_compaction_cap;
mod body_too_long;
mod broken_frontmatter;
mod broken_reference;
mod code_in_description;
mod copies_disagree;
mod description_too_long;
mod duplicate_skill;
mod hidden_skill_called;
mod ineffective_setting;
mod instructions_too_long;
mod invalid_settings;
mod listing_over_budget;
mod lost_description_text;
mod missing_description;
mod misspelled_key;
mod nonportable_frontmatter;
mod overlapping_skills;
mod script_not_executable;
mod skill_not_loaded;
mod spec_violation;
mod trigger_not_listed;
mod unguarded_side_effect;
mod unreachable_skill;
mod unused_suppression;
mod vague_description;

pub use finding::{Finding, Harm, Occurrence, Overflow, Severity};
pub use fix::{Fix, Safety};
pub use policy::{Policy, Run};
pub use run::{check, findings};
pub use suppressions::silencers;

use crate::config::{Level, Options};
use crate::hosts::{self, Host};
use crate::project::{Appearance, Project, Skill};

pub static RULES: &[&Rule] = &[
    &description_too_long::RULE,
    &listing_over_budget::RULE,
    &body_too_long::RULE,
    &unguarded_side_effect::RULE,
    &broken_frontmatter::RULE,
    &nonportable_frontmatter::RULE,
    &lost_description_text::RULE,
    &misspelled_key::RULE,
    &missing_description::RULE,
    &skill_not_loaded::RULE,
    &duplicate_skill::RULE,
    &copies_disagree::RULE,
    &unreachable_skill::RULE,
    &hidden_skill_called::RULE,
    &invalid_settings::RULE,
    &ineffective_setting::RULE,
    &broken_reference::RULE,
    &script_not_executable::RULE,
    &body_over_compaction_cap::RULE,
    &code_in_description::RULE,
    &overlapping_skills::RULE,
    &instructions_too_long::RULE,
    &trigger_not_listed::RULE,
    &vague_description::RULE,
    &spec_violation::RULE,
    &unused_suppression::RULE,
];

pub struct Rule {
    pub id: &'static str,
    pub page: &'static str,
    pub level: Level,
    /// Its keys in `skillfit.toml`, beside `severity`.
    pub options: &'static [&'static str],
    check: Check,
}

enum Check {
    /// Runs for each skill that can be read, in parallel.
    Skill(for<'t> fn(&Context<'_, 't>, &Skill<'t>, &mut Vec<Finding<'t>>)),
    /// Runs once for each skill together with its copies, for work that would be the same for each of them.
    Copies(for<'t> fn(&Context<'_, 't>, &[&Skill<'t>], &mut Vec<Finding<'t>>)),
    Project(for<'t> fn(&Context<'_, 't>, &mut Vec<Finding<'t>>)),
    /// Needs the other rules' findings, so the run itself calls it.
    Last,
}

/// A rule with its page from `rules/`.
macro_rules! rule {
    ($id:literal, $level:ident, $check:expr $(, $option:literal)*) => {
        pub static RULE: $crate::rules::Rule = $crate::rules::Rule {
            id: $id,
            page: include_str!(concat!("../../rules/", $id, ".md")),
            level: $crate::config::Level::$level,
            options: &[$($option),*],
            check: $check,
        };
    };
}
use rule;

impl Rule {
    pub fn by_id(id: &str) -> Option<&'static Self> {
        RULES.iter().copied().find(|rule| rule.id == id)
    }

    /// The first paragraph of its page.
    pub fn summary(&self) -> String {
        crate::text::collapse_spaces(
            &self
                .page
                .lines()
                .skip(2)
                .take_while(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}

struct Context<'p, 't> {
    project: &'p Project<'t>,
    policy: &'p Policy,
    rule: &'static str,
    fixes: Fixes,
}

/// Whether anyone will look at the fixes.
#[derive(Clone, Copy, PartialEq)]
enum Fixes {
    Wanted,
    Unwanted,
}

impl<'p, 't> std::ops::Deref for Context<'p, 't> {
    type Target = Project<'t>;

    fn deref(&self) -> &Project<'t> {
        self.project
    }
}

impl<'t> Context<'_, 't> {
    fn option<T>(&self, path: &str, pick: impl Fn(&Options) -> Option<T>) -> Option<T> {
        self.policy.option(self.rule, path, pick)
    }

    fn lexicon(&self, skill: &Skill) -> &side_effects::Lexicon {
        self.policy.lexicon(skill.path)
    }

    /// The hosts in whose listings `skill` appears as `test` says.
    fn hosts_where(
        &self,
        skill: &Skill,
        test: impl Fn(Appearance<'_, 't>) -> bool,
    ) -> Vec<&'static Host> {
        hosts::distinct(
            self.appearances(skill)
                .filter(|appearance| test(*appearance))
                .map(|appearance| appearance.listing.host),
        )
    }

    /// The hosts that offer the skill to their model along with its description.
    fn hosts_describing(&self, skill: &Skill) -> Vec<&'static Host> {
        self.hosts_where(skill, |appearance| {
            appearance.listing.shows_descriptions && appearance.entry.is_open_to_model()
        })
    }

    /// The appearances of a skill but those where the host gets the same skill from another of its folders.
    fn appearances_that_matter<'a>(
        &'a self,
        skill: &'a Skill<'t>,
    ) -> impl Iterator<Item = Appearance<'a, 't>> {
        self.appearances(skill).filter(move |appearance| {
            let is_here = |other: Appearance| {
                std::ptr::eq(other.listing, appearance.listing)
                    && other.entry.is_loaded()
                    && other
                        .entry
                        .reading
                        .is_some_and(|reading| reading.fault.is_none())
            };
            let serves_another_host = || {
                self.appearances(skill)
                    .any(|own| own.listing.host != appearance.listing.host && own.entry.is_loaded())
            };
            appearance.entry.is_loaded()
                || !serves_another_host()
                || !self
                    .named(skill.name)
                    .take(20)
                    .any(|namesake| self.appearances(namesake).any(is_here))
        })
    }
}
