//! The fix of every rule that finds fault with a frontmatter's syntax.

use super::{Context, Fix, Safety};
use crate::change::Change;
use crate::edit::mend::mend;
use crate::project::Skill;
use crate::skill::Document;

/// Fields that give a skill power. A fix that brings them to life is for a person to approve.
const POWERS: [&str; 2] = ["allowed-tools", "hooks"];

pub fn fix(cx: &Context, skill: &Skill) -> Option<Fix> {
    let document = cx.open(skill)?;
    let mended = Document::from_text(mend(&document, skill.name, &cx.hosts_of(skill))?);
    let has_powers = POWERS.iter().any(|key| mended.field(key).is_some());
    let mut failing_hosts = cx
        .facts
        .frontmatter_faults(skill)
        .iter()
        .map(|fault| fault.host);
    let wakes_powers =
        has_powers && failing_hosts.any(|host| host.reading(cx.tree, skill.file).fault.is_some());
    let change = Change::rewrite(&skill.file.path, &document.text, &mended.text);
    let fix = Fix::new(
        Safety::when(!wakes_powers),
        "mend the frontmatter",
        vec![change],
    );
    // Without a `name`, a skill goes by its folder's, which is what the fix writes.
    Some(if document.field("name").is_none() {
        fix.setting("name")
    } else {
        fix
    })
}
