//! A subagent whose frontmatter its host cannot use.

use rustc_hash::FxHashSet;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::project::last_part;

pub static RULE: Rule = Rule {
    id: "broken-subagent",
    page: include_str!("../../rules/broken-subagent.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let mut seen = FxHashSet::default();
    for (host, subagent) in &cx.subagents {
        let Some(fault) = subagent
            .fault
            .as_ref()
            .filter(|_| seen.insert(&subagent.file.path))
        else {
            continue;
        };
        let name = last_part(&subagent.name);
        let title = if fault.drops_skill {
            format!("{} skips the subagent `{name}`: {}", host.name, fault.cause)
        } else {
            format!(
                "{} does not read all the frontmatter of the subagent `{name}`: {}",
                host.name, fault.cause
            )
        };
        let finding = Finding::new(&subagent.file.path, fault.span.clone(), title)
            .hosts([*host])
            .help("give it `name` and `description` in valid YAML; a text of several lines follows `description: |`, indented");
        out.push(finding);
    }
}
