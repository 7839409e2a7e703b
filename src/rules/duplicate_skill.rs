//! Two skills of one name in one listing: either one hides the other, or the listing pays for both.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::shared::{Context, Finding, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::wraps;
use crate::hosts::{self, Entry, HostRef, Listing, Scope};
use crate::paths::RealPath;
use crate::project::Skill;

pub static RULE: Rule = Rule {
    id: "duplicate-skill",
    page: include_str!("../../rules/duplicate-skill.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

#[derive(Clone, Copy, PartialEq)]
enum Clash {
    Shadowed,
    ListedTwice,
}

/// The skill at fault, and the one that came before it.
struct Duplicate<'p> {
    skill: &'p Skill<'p>,
    other: &'p Skill<'p>,
    clash: Clash,
    hosts: Vec<HostRef>,
    /// On one of the hosts, something is lost by it.
    is_harmful: bool,
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let mut by_path = BTreeMap::new();
    for view in &cx.views {
        let host = view.listing.host;
        if view.target.is_collection() || view.target.is_set() || !host.is_observed() {
            continue;
        }
        let is_over_budget = view
            .listing
            .limit()
            .is_some_and(|limit| view.listing.needed() > limit);
        for (file, other, clash) in clashes_in(&view.listing) {
            let (Some(skill), Some(other)) = (cx.skill_at(file), cx.skill_at(other)) else {
                continue;
            };
            if clash == Clash::Shadowed && is_harmless(cx, skill, other, host) {
                continue;
            }
            let duplicate = by_path.entry(skill.path).or_insert(Duplicate {
                skill,
                other,
                clash,
                hosts: Vec::new(),
                is_harmful: false,
            });
            duplicate.hosts.push(host);
            duplicate.is_harmful |= match clash {
                Clash::Shadowed => !wraps(cx, skill, other),
                Clash::ListedTwice => is_over_budget || !says_the_same(skill, other),
            };
        }
    }

    out.extend(by_path.into_values().map(finding));
}

/// Then it hardly matters which the model picks: they are copies, or one skill worded for two hosts.
fn says_the_same(a: &Skill, b: &Skill) -> bool {
    let description = a.frontmatter.written("description");
    a.summary.body_digest == b.summary.body_digest
        || (description.is_some() && description == b.frontmatter.written("description"))
}

/// Each as a file, the other file, and how they clash.
fn clashes_in(listing: &Listing) -> Vec<(&RealPath, &RealPath, Clash)> {
    let mut clashes = Vec::new();
    let mut listed = FxHashMap::with_capacity_and_hasher(listing.entries.len(), Default::default());
    for entry in &listing.entries {
        let Some(file) = entry.file() else { continue };
        if let Some(winner) = entry.shadowed_by() {
            clashes.push((file, winner, Clash::Shadowed));
        } else if entry.is_listed()
            && let Some((earlier, other)) = listed.insert(bare_name(entry), (entry, file))
            && is_the_same_to_the_model(earlier, entry)
        {
            clashes.push((file, other, Clash::ListedTwice));
        }
    }
    clashes
}

/// Without its plugin's name.
fn bare_name(entry: &Entry) -> &str {
    match entry.name.split_once(':') {
        Some((_, name)) if entry.scope == Scope::Plugin => name,
        _ => &entry.name,
    }
}

/// Two plugins may well each have a `review` that does something else.
fn is_the_same_to_the_model(a: &Entry, b: &Entry) -> bool {
    a.name == b.name
        || a.reading().map(|reading| &reading.description)
            == b.reading().map(|reading| &reading.description)
}

/// A host that reads several folders sees each one's version of a skill. That is no fault.
fn is_harmless(cx: &Context, shadowed: &Skill, winner: &Skill, host: HostRef) -> bool {
    shadowed.is_copy_of(winner)
        || cx
            .appearances(shadowed)
            .any(|other| other.host != host && other.entry.shadowed_by().is_none())
}

fn finding(
    Duplicate {
        skill,
        other,
        clash,
        hosts,
        is_harmful,
    }: Duplicate,
) -> Finding {
    let hosts = hosts::distinct(hosts);
    let hosts_list = hosts::acting(&hosts, "list");
    let finding = match clash {
        Clash::Shadowed => Finding::at_field(
            skill,
            "name",
            format!(
                "{hosts_list} {} in place of this skill, which has the same name",
                other.path
            ),
        )
        .help("rename one of them, or remove the one that is not wanted"),
        Clash::ListedTwice => Finding::at_field(
            skill,
            "name",
            format!(
                "{hosts_list} `{}` twice, and the listing pays for both",
                skill.name
            ),
        )
        .details((other.path != skill.path).then(|| format!("The other is {}.", other.path)))
        .help("keep one; where hosts read different folders, link to it"),
    };
    finding
        .hosts(hosts)
        .graded(Severity::warning_if(is_harmful))
}
