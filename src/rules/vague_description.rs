use super::{Check, Context, Finding, rule};
use crate::project::Skill;
use crate::skill::prose::mentions;

rule!("vague-description", Off, Check::Skill(check));

const CONDITIONS: &str = "when whenever if before after while during trigger triggers triggered use used invoke cuando si quand wenn quando";
const CONDITIONS_WITHOUT_SPACES: &[&str] = &[
    "当", "时", "時", "用于", "とき", "場合", "際", "때", "경우", "사용",
];

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let Some(description) = skill
        .document
        .intended("description")
        .filter(|text| !text.trim().is_empty() && !skill.is_command)
    else {
        return;
    };
    let has_condition = mentions(&description, CONDITIONS)
        || CONDITIONS_WITHOUT_SPACES
            .iter()
            .any(|word| description.contains(word));
    let hosts = cx.hosts_describing(skill);
    if !has_condition && !hosts.is_empty() && skill.document.intended("when_to_use").is_none() {
        let finding = Finding::at_field(
            skill,
            "description",
            "The description does not say when to use the skill",
        )
        .hosts(hosts);
        out.push(finding.help("add a sentence such as \"Use when the user asks …\""));
    }
}
