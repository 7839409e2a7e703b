//! Where a host makes less of a skill's frontmatter than its author wrote.

use crate::hosts::HostRef;
use crate::project::{Appearance, Project, Skill};
use crate::skill::{Fault, FaultKind, Frontmatter, GUARD_KEY, Reading};

/// Looking at no more keeps thousands of skills of one name linear.
const MAX_NAMESAKES: usize = 20;

pub struct HostFault {
    pub host: HostRef,
    pub fault: Fault,
}

pub(super) fn of(project: &Project, skill: &Skill) -> Vec<HostFault> {
    let mut faults = Vec::new();
    for Appearance { host, entry, .. } in appearances_that_matter(project, skill) {
        let fault = entry
            .reading()
            .and_then(|reading| fault_in(reading, host, skill.frontmatter));
        faults.extend(fault.map(|fault| HostFault { host, fault }));
    }
    faults
}

fn fault_in(reading: &Reading, host: HostRef, frontmatter: &Frontmatter) -> Option<Fault> {
    if let Some(fault) = &reading.fault {
        return (fault.kind == FaultKind::Frontmatter).then(|| fault.clone());
    }
    // What follows, the host does not take for a fault itself.
    let quiet_loss =
        |cause: &str, key| Fault::frontmatter(cause, frontmatter.span_of(key)).survived();
    let is_guarded = frontmatter
        .value(GUARD_KEY)
        .and_then(|guard| guard.as_bool())
        == Some(true);
    if is_guarded && host.reads_guard_key && reading.repaired && !reading.manual {
        return Some(quiet_loss(
            "its repair of invalid YAML turns the guard and its comment into text",
            GUARD_KEY,
        ));
    }
    let description = frontmatter
        .value("description")
        .filter(|value| reading.from_body && value.is_collection())?;
    Some(quiet_loss(
        &format!("`description` is {}, not text", description.type_name()),
        "description",
    ))
}

/// All of a skill's appearances, but those where it is another host's version and this host has its
/// own.
pub fn appearances_that_matter<'p>(
    project: &'p Project,
    skill: &'p Skill,
) -> impl Iterator<Item = Appearance<'p>> {
    project.appearances(skill).filter(|appearance| {
        appearance.entry.is_loaded()
            || !serves_another_host(project, skill, appearance.host)
            || !has_sound_namesake(project, skill, *appearance)
    })
}

fn serves_another_host(project: &Project, skill: &Skill, host: HostRef) -> bool {
    project
        .appearances(skill)
        .any(|appearance| appearance.host != host && appearance.entry.is_loaded())
}

/// Whether the same listing has a skill of this name that loads without fault.
fn has_sound_namesake(project: &Project, skill: &Skill, here: Appearance) -> bool {
    let mut of_namesakes = project
        .named(skill.name)
        .take(MAX_NAMESAKES)
        .flat_map(|namesake| project.appearances(namesake));
    of_namesakes.any(|other| {
        other.shares_listing_with(here)
            && other.entry.is_loaded()
            && other
                .entry
                .reading()
                .is_some_and(|reading| reading.fault.is_none())
    })
}
