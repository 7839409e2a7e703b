//! A plan in words.

use crate::analysis::Plan;
use crate::hosts::Listing;
use crate::project::Target;
use crate::text::{count, series, thousands};

pub const FEW_NAMES: usize = 3;

pub fn lead(ways: usize) -> &'static str {
    if ways == 1 {
        "To make it fit"
    } else {
        "Any one of these makes it fit"
    }
}

/// One sentence for each way that would do by itself.
pub fn ways(plan: &Plan, target: &Target, listing: &Listing, most_names: usize) -> Vec<String> {
    let mut ways = Vec::new();
    if let Some(chars) = plan.max_chars {
        let (chars, longer) = (count(chars, "character"), thousands(plan.longer));
        ways.push(format!(
            "Keep every description within {chars}; that shortens {longer}."
        ));
    }
    if let Some(fewest) = plan
        .fewest
        .as_ref()
        .filter(|fewest| fewest.skills.len() < plan.longer)
    {
        let (number, chars) = (
            count(fewest.skills.len(), "description"),
            thousands(fewest.chars),
        );
        let names = series(&fewest.skills, most_names);
        ways.push(format!(
            "Shorten only {number}, to {chars} characters: {names}."
        ));
    }
    if let Some(shorter) = &plan.shorten {
        let descriptions = count(shorter.len(), "description");
        ways.push(format!(
            "Move details from {descriptions} into the body{}.",
            how_to_apply(plan, target, listing)
        ));
    }
    if let Some(manual) = &plan.manual {
        let (skills, names) = (count(manual.len(), "skill"), series(manual, most_names));
        let guard = listing.host.guard_name();
        ways.push(format!("Make {skills} manual, by `{guard}`: {names}."));
    }
    if let Some(setting) = &plan.setting {
        let (key, value, tokens) = (
            &setting.key,
            &setting.value,
            count(setting.more_tokens, "token"),
        );
        let action = match &setting.file {
            Some(file) => format!("Set {key} to {value} in {file}"),
            None => format!("Have each user set {key} to {value}"),
        };
        ways.push(format!("{action}; that adds {tokens} to every request."));
    }
    if ways.is_empty() {
        ways.push("Install fewer skills: no shortening and no setting is enough.".to_owned());
    }
    ways
}

/// The command takes this fix alone.
fn how_to_apply(plan: &Plan, target: &Target, listing: &Listing) -> String {
    if target.is_collection() {
        return String::new();
    }
    let start = "skillfit --fix --unsafe-fixes --select listing-over-budget".split(' ');
    let words = start.chain(plan.arguments.iter().map(String::as_str));
    let command = shlex::try_join(words).unwrap_or_default();
    if plan.needs_bundle {
        return format!(
            ": add a bundle with `plugins = [\"*\"]` to skillfit.toml, and run `{command}`"
        );
    }
    if target.is_folder() && listing.raise_in_repository().is_some() {
        return format!(
            ": set `fix = \"shorten\"` under `[rules.listing-over-budget]` in skillfit.toml, and run `{command}`"
        );
    }
    format!(": `{command}`")
}
