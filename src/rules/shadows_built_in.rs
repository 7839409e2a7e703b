//! A skill or a command with the name of one that the host brings.

use super::shared::{Context, Finding, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::{BuiltIn, Scope};
use crate::project::Skill;

pub static RULE: Rule = Rule {
    id: "shadows-built-in",
    page: include_str!("../../rules/shadows-built-in.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    // A plugin's skill has a prefix, and so does a command in a subfolder.
    let hosts = cx.hosts_where(skill, |one| {
        one.entry.is_loaded() && one.entry.scope != Scope::Plugin && one.entry.name == skill.name
    });
    let is_installed_for = |host| {
        cx.appearances(skill)
            .any(|one| one.host == host && one.target.is_folder())
    };
    for host in hosts {
        let severity = match host.built_in(skill.name) {
            Some(BuiltIn::Control) => Severity::warning_if(is_installed_for(host)),
            // Teams do put their own review or plan in the place of the host's.
            Some(BuiltIn::Task) => Severity::Note,

            Some(BuiltIn::Other) | None => continue,
        };
        let title = format!(
            "This takes the place of {}'s own `/{}`, which can then no longer be called",
            host.name, skill.name
        );
        out.push(
            Finding::at_field(skill, "name", title)
                .graded(severity)
                .hosts([host])
                .help("give this one another name"),
        );
    }
}
