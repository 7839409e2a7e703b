//! On which hosts the model may start a skill without its author having decided that it should.

use super::Preferences;
use crate::hosts::{HOSTS, HostRef};
use crate::project::{Origin, Project, Skill};
use crate::skill::GUARD_KEY;

/// Each copy looks at no more than this many of its kin, which keeps thousands of copies linear.
pub const MAX_KIN: usize = 20;

pub(super) fn of(project: &Project, preferences: &dyn Preferences, skill: &Skill) -> Vec<HostRef> {
    // Only what is generated from a source gets installed.
    let is_only_a_source = matches!(skill.origin, Origin::Source) && project.has_namesake(skill);
    if is_only_a_source || is_left_open_on_purpose(project, preferences, skill) {
        return Vec::new();
    }
    let is_invited = |host: HostRef| {
        host.invites_model(project.files_of(skill))
            && preferences.heeds(&skill.file.path, host.guard_name())
    };
    let mut hosts = project.hosts_where(skill, |appearance| appearance.entry.is_open_to_model());
    hosts.retain(|host| !host.asks_consent && !is_invited(*host));
    hosts
}

/// `disable-model-invocation: false` in one copy speaks for the others, and for every host.
fn is_left_open_on_purpose(
    project: &Project,
    preferences: &dyn Preferences,
    skill: &Skill,
) -> bool {
    let opts_out = |copy: &Skill| {
        copy.frontmatter.flag(GUARD_KEY) == Some(false)
            && preferences.heeds(&copy.file.path, GUARD_KEY)
    };
    !skill.has_guard_key() && project.kin(skill).take(MAX_KIN).any(opts_out)
}

/// The keys and files by which the skill says that the model may start it.
pub fn opt_outs(project: &Project, skill: &Skill) -> Vec<&'static str> {
    let inviting = HOSTS
        .iter()
        .filter(|host| host.invites_model(project.files_of(skill)));
    inviting.map(|host| host.guard_name()).collect()
}
