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

pub use finding::{Finding, Harm, Occurrence, Overflow, Severity};
pub use fix::{Fix, Safety};
pub use policy::{Policy, Run};
pub use run::{check, findings};
pub use suppressions::silencers;

use crate::hosts::{self, Host};
use crate::project::{Project, Sight, Skill};
use crate::workspace::config::{Level, Options};

/// Declares each rule's module and lists it, so that a new rule takes one line.
macro_rules! rules {
    ($($module:ident,)*) => {
        $(mod $module;)*
        pub static RULES: &[&Rule] = &[$(&$module::RULE),*];
    };
}

rules! {
    description_too_long,
    listing_over_budget,
    body_too_long,
    unguarded_side_effect,
    broken_frontmatter,
    nonportable_frontmatter,
    lost_description_text,
    misspelled_key,
    missing_description,
    skill_not_loaded,
    duplicate_skill,
    copies_disagree,
    unreachable_skill,
    hidden_skill_called,
    invalid_settings,
    ineffective_setting,
    broken_reference,
    script_not_executable,
    body_over_compaction_cap,
    code_in_description,
    overlapping_skills,
    instructions_too_long,
    trigger_not_listed,
    vague_description,
    spec_violation,
    unused_suppression,
}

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
            level: $crate::workspace::config::Level::$level,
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
            &self.page.lines().skip(2).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" "),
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
    fn hosts_where(&self, skill: &Skill, test: impl Fn(Sight<'_, 't>) -> bool) -> Vec<&'static Host> {
        hosts::distinct(self.sights(skill).filter(|sight| test(*sight)).map(|sight| sight.listing.host))
    }

    /// The hosts that offer the skill to their model along with its description.
    fn hosts_describing(&self, skill: &Skill) -> Vec<&'static Host> {
        self.hosts_where(skill, |sight| sight.listing.shows_descriptions && sight.entry.is_open_to_model())
    }

    /// The sights of a skill but those where the host gets the same skill from another of its folders.
    fn sights_that_matter<'a>(&'a self, skill: &'a Skill<'t>) -> impl Iterator<Item = Sight<'a, 't>> {
        self.sights(skill).filter(move |sight| {
            let is_here = |other: Sight| {
                std::ptr::eq(other.listing, sight.listing)
                    && other.entry.is_loaded()
                    && other.entry.reading.is_some_and(|reading| reading.fault.is_none())
            };
            let serves_another_host =
                || self.sights(skill).any(|own| own.listing.host != sight.listing.host && own.entry.is_loaded());
            sight.entry.is_loaded()
                || !serves_another_host()
                || !self.named(skill.name).take(20).any(|namesake| self.sights(namesake).any(is_here))
        })
    }
}
