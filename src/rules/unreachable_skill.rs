use super::{Check, Context, Finding, rule};
use crate::hosts::claude_code::SWITCHED_OFF;
use crate::hosts::{self, Reason};
use crate::project::{Appearance, Skill};

rule!("unreachable-skill", Error, Check::Skill(check));

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let hosts = cx.hosts_where(skill, |Appearance { entry, .. }| {
        let is_kept_from_model = match &entry.reason {
            Some(Reason::Guard) => true,
            Some(Reason::Setting(setting)) => {
                !entry.is_open_to_model()
                    && setting != SWITCHED_OFF
                    && setting.contains("skillOverrides")
            }
            _ => false,
        };
        is_kept_from_model && entry.reading.is_some_and(|reading| reading.model_only)
    });
    if !hosts.is_empty() {
        let title = format!(
            "On {}, neither the model nor the user can start `{}`",
            hosts::names(&hosts),
            skill.name
        );
        let finding = Finding::at_field(skill, "user-invocable", title)
            .label("this keeps out the user, and the skill is manual too")
            .hosts(hosts);
        out.push(
            finding.help("remove `user-invocable: false` for a manual skill, or the guard for background knowledge"),
        );
    }
}
