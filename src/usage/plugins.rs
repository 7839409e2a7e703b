//! One verdict for each installed plugin, since its skills cannot be hidden one by one.

use std::collections::BTreeMap;

use serde::Serialize;

use super::audit::Room;
use super::hide::Plan;
use super::profile::Profile;
use super::verdict::{Judged, Verdict};
use crate::hosts::Supposition;
use crate::project::Project;

#[derive(Serialize)]
pub struct PluginVerdict {
    pub name: String,
    pub skills: usize,
    /// Those whose verdict is to hide them.
    pub unused: usize,
    /// The names of those that are used, or that are to be kept for another reason.
    pub others: Vec<String>,
    pub may_go: bool,
    /// By host, what going would do after the plan, and after the plugins before it have gone.
    pub rooms: BTreeMap<&'static str, Room>,
}

/// The name of the installed plugin that the skill belongs to.
pub fn installed_with<'p>(project: &'p Project, profile: &Profile<'p, '_>) -> Option<&'p str> {
    if profile.copies.iter().any(|copy| copy.is_ours()) {
        return None;
    }
    let mut appearances = profile
        .copies
        .iter()
        .flat_map(|copy| project.appearances(copy));
    appearances.find_map(|appearance| appearance.entry.plugin())
}

/// For the plugins of which `plan` would have hidden a skill, the costliest first. `after` is the
/// project as the plan leaves it.
pub fn verdicts(
    after: &Project,
    before: &Project,
    skills: &[Judged],
    plan: &Plan,
) -> Vec<PluginVerdict> {
    let mut by_plugin = BTreeMap::<_, Vec<_>>::new();
    for skill in skills {
        if let Some(plugin) = installed_with(before, &skill.profile) {
            by_plugin.entry(plugin).or_default().push(skill);
        }
    }
    by_plugin.retain(|name, _| {
        plan.steps
            .iter()
            .any(|step| step.plugin.as_deref() == Some(name))
    });
    let mut plugins = Vec::from_iter(by_plugin);
    plugins.sort_by_key(|(_, skills)| {
        std::cmp::Reverse(
            skills
                .iter()
                .map(|skill| skill.profile.tokens)
                .sum::<usize>(),
        )
    });

    let mut gone = Vec::new();
    let mut verdicts = Vec::new();
    for (name, skills) in plugins {
        let mut verdict = PluginVerdict::of(name, &skills);
        if verdict.may_go {
            verdict.rooms = rooms(after, &gone, name);
            gone.push(name);
        }
        verdicts.push(verdict);
    }
    verdicts
}

impl PluginVerdict {
    fn of(name: &str, skills: &[&Judged]) -> Self {
        // One that is manual and was never used is no reason to keep the plugin.
        let speaks_for_it = |skill: &&&Judged| {
            let profile = &skill.profile;
            skill.verdict != Verdict::Hide
                && (profile.usage.last.is_some() || !profile.listing_hosts.is_empty())
        };
        let others: Vec<_> = skills
            .iter()
            .filter(speaks_for_it)
            .map(|skill| skill.profile.name.to_owned())
            .collect();
        Self {
            name: name.to_owned(),
            skills: skills.len(),
            unused: skills.len() - others.len(),
            may_go: others.is_empty(),
            others,
            rooms: BTreeMap::new(),
        }
    }
}

fn rooms(project: &Project, gone: &[&str], plugin: &str) -> BTreeMap<&'static str, Room> {
    let mut rooms = BTreeMap::new();
    for (at, view) in project.views.iter().enumerate() {
        let without = |plugins: &[&str]| {
            let entries = view.listing.entries.iter();
            let theirs =
                entries.filter(|entry| entry.plugin().is_some_and(|name| plugins.contains(&name)));
            let manual = theirs.filter_map(|entry| entry.file().cloned()).collect();
            project.listing_if(
                at,
                Supposition {
                    manual,
                    ..Supposition::default()
                },
            )
        };
        let room = Room::between(&without(gone), &without(&[gone, &[plugin]].concat()));
        rooms.extend(
            room.filter(|room| room.freed > 0)
                .map(|room| (view.listing.host.id, room)),
        );
    }
    rooms
}
