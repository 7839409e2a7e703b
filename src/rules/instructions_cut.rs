//! Instructions whose end never reaches the model.

use rustc_hash::FxHashSet;

use super::shared::{Context, Finding, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::{Cut, HostRef};
use crate::text::{count, lines_with_ends, thousands};

pub static RULE: Rule = Rule {
    id: "instructions-cut",
    page: include_str!("../../rules/instructions-cut.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for &host in &cx.hosts {
        let mut seen = FxHashSet::default();
        for (folder, cut) in cx.cut_instructions(host) {
            if seen.insert(&cut.file.path) {
                out.extend(finding(cx, host, cx.relative(folder), &cut));
            }
        }
    }
}

/// `folder` is where the host is started.
fn finding(cx: &Context, host: HostRef, folder: &str, cut: &Cut) -> Option<Finding> {
    let document = cx.tree.open(cut.file)?;
    let end = document.text.floor_char_boundary(cut.kept_bytes);
    let lost = document.text[end..].trim_end();
    if lost.is_empty() {
        return None;
    }
    let mut title = format!(
        "{} drops {} at the end of {}",
        host.name,
        count(lines_with_ends(lost).count(), "line"),
        cut.file.name()
    );
    if !folder.is_empty() {
        title += &format!(" when it is started in {folder}");
    }
    let limit = format!(
        "It reads {} bytes of instructions in all, from the project's root down, and these take {}.",
        thousands(cut.limit),
        thousands(cut.needed_bytes)
    );
    let finding = Finding::new(&cut.file.path, end..end, title)
        .graded(Severity::warning_if(folder.is_empty()))
        .hosts([host])
        .size(cut.needed_bytes, cut.limit)
        .label("cut in this line")
        .details([limit])
        .help(format!(
            "move what only some tasks need into skills, or raise {}",
            cut.setting
        ));
    Some(finding)
}
