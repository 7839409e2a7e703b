//! The advice and the fix of every rule that wants a skill kept from the model.

use super::{Context, Fix, Safety};
use crate::hosts::{self, HostRef};
use crate::project::Skill;
use crate::skill::{FaultKind, GUARD_KEY, keys};

/// What guards the skill on each of these hosts, in words.
pub fn advice(cx: &Context, skill: &Skill, hosts: &[HostRef]) -> String {
    let mut ways = Vec::new();
    for host in hosts {
        if host.reads_guard_key && would_misread_the_key(cx, skill, *host) {
            ways.push("mend the frontmatter, so that a guard in it is read".to_owned());
        } else {
            ways.push(host.guard_advice(cx.files_of(skill)));
        }
    }
    // This puts "set …", which holds for most hosts, before each "for …".
    ways.sort_by(|a, b| b.cmp(a));
    ways.dedup();
    ways.join("; ")
}

/// Where the key is there but misspelled or unreadable, mending that is the fix, and another rule
/// offers it.
pub fn fix(cx: &Context, skill: &Skill, hosts: &[HostRef], safety: Safety) -> Option<Fix> {
    if !skill.is_editable() {
        return None;
    }
    let has_the_key = skill.frontmatter.field(GUARD_KEY).is_some()
        || keys::misspelling_of(skill.frontmatter, GUARD_KEY).is_some();
    let mut hosts = hosts.to_vec();
    hosts.retain(|host| {
        let needs_mending = has_the_key || would_misread_the_key(cx, skill, *host);
        !(host.reads_guard_key && needs_mending)
    });
    let changes = hosts::guard_on(&hosts, cx.files_of(skill))?;
    Some(Fix::new(safety, "make the skill manual", changes).setting(GUARD_KEY))
}

fn would_misread_the_key(cx: &Context, skill: &Skill, host: HostRef) -> bool {
    host.reading(cx.tree, skill.file)
        .has_fault(FaultKind::Frontmatter)
}
