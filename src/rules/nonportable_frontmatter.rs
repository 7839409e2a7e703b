use super::broken_frontmatter::{faults, mend_fix};
use super::{Check, Context, Finding, rule};
use crate::hosts::{self, HOSTS};
use crate::project::Skill;
use crate::skill::FaultKind;

rule!("nonportable-frontmatter", Warning, Check::Skill(check));

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let (span, cause) = match &skill.document.frontmatter().yaml {
        Err(error) => (skill.document.look_alikes().next()).map_or(
            (error.syntax.span.clone(), error.syntax.message.as_str()),
            |odd| (odd.span, odd.cause),
        ),
        Ok(yaml) => match &yaml.repeated_key {
            Some(key) => (key.clone(), "a key is repeated"),
            None => return,
        },
    };
    let tolerant = cx.hosts_where(skill, |appearance| appearance.entry.is_loaded());
    if tolerant.is_empty() || !faults(cx, skill).is_empty() {
        return;
    }
    let rejects = |host: &&hosts::Host| {
        host.read(skill.document)
            .dropped()
            .is_some_and(|fault| fault.kind == FaultKind::Frontmatter)
    };
    let strict: Vec<_> = HOSTS.iter().copied().filter(rejects).collect();
    if !strict.is_empty() {
        let title = format!(
            "{} with this invalid YAML, but {} would skip the skill",
            hosts::acting(&tolerant, "cope"),
            hosts::names(&strict)
        );
        out.push(
            Finding::new(skill.file, span, title)
                .label(cause)
                .hosts(tolerant)
                .help("put the value in quotes, and give each key once")
                .fix(mend_fix(cx, skill, true)),
        );
    }
}
