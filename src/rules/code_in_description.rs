use super::{Check, Context, Finding, rule};
use crate::project::Skill;

rule!("code-in-description", Warning, Check::Skill(check));

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    for key in ["description", "when_to_use"] {
        let Some(text) = skill
            .document
            .intended(key)
            .filter(|text| memchr::memchr3(b'`', b'~', b'|', text.as_bytes()).is_some())
        else {
            continue;
        };
        let is_table_rule = |cell: &str| {
            cell.contains("--") && cell.chars().all(|character| "-: ".contains(character))
        };
        let what = match () {
            () if ["```", "~~~"]
                .iter()
                .any(|fence| text.matches(fence).nth(1).is_some()) =>
            {
                "a code block"
            }
            () if text.contains('|') && text.split('|').any(is_table_rule) => "a table",
            () => continue,
        };
        let mut hosts = cx.hosts_describing(skill);
        hosts.retain(|host| host.listed_keys.contains(&key));
        if !hosts.is_empty() {
            let finding = Finding::at_field(
                skill,
                key,
                format!("`{key}` holds {what}, which every request pays for"),
            )
            .key(key)
            .hosts(hosts);
            out.push(
                finding.help("move it into the body, which is loaded only when the skill is used"),
            );
        }
    }
}
