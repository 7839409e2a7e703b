//! What `accept` has recorded, and what it has left.

use crate::config::CONFIG_FILE;
use crate::fix::accept::{Acceptance, Decision, Record};
use crate::fix::remark::Remark;
use crate::skill::GUARD_KEY;
use crate::text::count;

pub fn decisions(acceptance: &Acceptance) -> Vec<String> {
    acceptance
        .accepted
        .iter()
        .chain(&acceptance.left)
        .map(line)
        .collect()
}

fn line(
    Decision {
        rule,
        path,
        title,
        record,
    }: &Decision,
) -> String {
    let how = match record {
        None => return format!("Left {rule} in {path}: {title}."),
        Some(Record::InFile(Remark::OpenToModel)) => format!("`{GUARD_KEY}: false`"),
        Some(Record::InFile(Remark::Suppression)) => "a comment".to_owned(),
        Some(Record::InConfig) => format!("an entry in {CONFIG_FILE}"),
    };
    format!("Accepted {rule} in {path}, by {how}: {title}.")
}

pub fn verdict(acceptance: &Acceptance, is_written: bool) -> String {
    let findings = count(acceptance.accepted.len(), "finding");
    let files = count(acceptance.drafts.len(), "file");
    let mut verdict = match acceptance.accepted.len() {
        0 => "There is nothing to accept.".to_owned(),
        _ if is_written => format!("Accepted {findings}, and changed {files}."),
        _ => format!("This would accept {findings}, and change {files}."),
    };
    if !acceptance.left.is_empty() {
        let left = count(acceptance.left.len(), "finding");
        verdict += &format!(
            " Left {left} to mend. One that loses a skill or a guard is accepted only with --select RULE."
        );
    }
    verdict
}
