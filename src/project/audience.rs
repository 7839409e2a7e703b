//! Whom a skill is for: this repository's own agents, or whoever installs it.

use super::{Project, Skill};
use crate::hosts::{HostRef, Scope};

impl Project<'_> {
    /// Whether a host that is started here lists it, with nothing installed.
    pub fn is_own(&self, skill: &Skill) -> bool {
        self.appearances(skill)
            .any(|one| one.target.is_folder() && one.entry.scope != Scope::Plugin)
    }

    /// Whether it is in a plugin or a collection. Its users then choose the host. A skill may be
    /// both this and the repository's own.
    pub fn is_published(&self, skill: &Skill) -> bool {
        self.appearances(skill).any(|one| !one.target.is_folder())
    }

    /// Whether it is set up for other hosts alone, so that these would meet it only if somebody
    /// copied it there.
    pub fn is_meant_for_others_than(&self, skill: &Skill, hosts: &[HostRef]) -> bool {
        let mut installed = self
            .appearances(skill)
            .filter(|one| one.is_installed())
            .peekable();
        installed.peek().is_some() && installed.all(|one| !hosts.contains(&one.host))
    }
}
