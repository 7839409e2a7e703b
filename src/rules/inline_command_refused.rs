//! A `!` command that the host will not run, so that the skill fails to load.

use rustc_hash::FxHashSet;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::project::Skill;

pub static RULE: Rule = Rule {
    id: "inline-command-refused",
    page: include_str!("../../rules/inline-command-refused.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

/// A page of examples may have dozens.
const MOST_REPORTED: usize = 3;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if !skill.summary.may_have_commands {
        return;
    }
    let Some(document) = cx.open(skill) else {
        return;
    };
    for host in cx.hosts_where(skill, |one| one.entry.is_loaded()) {
        // A plugin or a collection is used where this repository's settings do not count.
        let mut projects = cx.appearances(skill).filter(|one| one.host == host);
        let project = projects.find_map(|one| one.target.working_folder());
        let mut seen = FxHashSet::default();
        let refused = host
            .refused_commands(&document, cx.tree, project)
            .into_iter();
        for command in refused
            .filter(|command| seen.insert(command.cause.clone()))
            .take(MOST_REPORTED)
        {
            let title = format!(
                "Outside auto mode, {} refuses this command and fails to load `{}`: {}",
                host.name, skill.name, command.cause
            );
            out.push(
                Finding::in_skill(skill, command.span, title)
                    .key(command.cause)
                    .help(command.help)
                    .hosts([host]),
            );
        }
    }
}
