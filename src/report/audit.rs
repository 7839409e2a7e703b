//! `audit` for a terminal.

use super::Look;
use super::layout::Column::{Name, Number, Text, Words};
use crate::hosts::transcript::PassedOver;
use crate::text::{count, series, thousands};
use crate::usage::audit::{Audit, AuditedSkill, HostHistory, Summary};
use crate::usage::verdict::{Verdict, date};

/// For each verdict, unless all are asked for.
const ROWS: usize = 10;

pub fn render(audit: &Audit, shows_all: bool, look: Look) -> String {
    let mut out = look.lines(overview(audit).lines());
    let columns = [
        Text("host"),
        Number("listed"),
        Number("tokens a request"),
        Number("sessions"),
        Text("since"),
        Words("passed over"),
    ];
    out += &look.table(&columns, audit.history.iter().map(host_row));
    out += &look.lines(&audit.notices);

    // The most pressing come last, where a terminal leaves them in view.
    for verdict in [
        Verdict::Keep,
        Verdict::RemoveCandidate,
        Verdict::Review,
        Verdict::Hide,
    ] {
        out += &group(audit, verdict, shows_all, look);
    }
    if audit
        .skills
        .iter()
        .any(|skill| skill.verdict == Verdict::Hide)
    {
        out += "\n`skillfit optimize` shows how it would hide them, and what that saves.\n";
    }
    out
}

fn overview(audit: &Audit) -> String {
    let Summary {
        visible,
        used,
        stale,
        never_used,
        ..
    } = audit.summary;
    let skills = count(audit.summary.skills, "skill");
    let installations = count(audit.summary.installations, "installation");
    let days = count(audit.stale_days as usize, "day");
    let history = audit.span.in_words();
    let duplicates = count(audit.summary.duplicates, "duplicate");
    let broken = count(audit.summary.broken, "broken install");
    format!(
        "{skills} in {installations}, of which the model sees {visible}.\n\
         {used} used within {days} of the last session, {stale} stale, \
         {never_used} never used in {history}.\n\
         {duplicates}, {broken}.\n\n"
    )
}

fn host_row(history: &HostHistory) -> Vec<String> {
    vec![
        history.host.to_owned(),
        thousands(history.listed),
        thousands(history.resident_tokens),
        thousands(history.sessions),
        history.since.map_or("no history".into(), date),
        in_words(history.passed_over),
    ]
}

fn in_words(passed_over: PassedOver) -> String {
    let plain_files = passed_over.unreadable_files - passed_over.compressed_files;
    let kinds = [
        (passed_over.torn_lines, "torn line"),
        (passed_over.unknown_records, "unknown record"),
        (plain_files, "locked or unreadable file"),
        (passed_over.compressed_files, "unreadable compressed file"),
    ];
    let met = kinds.iter().filter(|(number, _)| *number > 0);
    series(met.map(|(number, noun)| count(*number, noun)), kinds.len())
}

fn group(audit: &Audit, verdict: Verdict, shows_all: bool, look: Look) -> String {
    let mut skills: Vec<_> = audit
        .skills
        .iter()
        .filter(|skill| skill.verdict == verdict)
        .collect();
    if skills.is_empty() {
        return String::new();
    }
    let mut heading = format!("{}: {}", verdict.as_str(), count(skills.len(), "skill"));
    if !shows_all && skills.len() > ROWS {
        skills.truncate(ROWS);
        heading += &format!(", the {ROWS} costliest; --all lists every one");
    }
    let mut lines = vec![heading];
    let common = common_reason(&skills);
    lines.extend(common.map(|reason| format!("  Each: {reason}.")));
    let rows = look.table(
        &[
            Name("skill"),
            Number("tokens"),
            Number("uses"),
            Text("last use"),
            Words("why"),
        ],
        skills.into_iter().map(|skill| skill_row(skill, common)),
    );
    format!("\n{}{rows}", look.lines(lines))
}

/// One that several skills all have is said only once.
fn common_reason<'a>(skills: &[&'a AuditedSkill]) -> Option<&'a String> {
    let (first, others) = skills
        .split_first()
        .filter(|(_, others)| !others.is_empty())?;
    first
        .reasons
        .iter()
        .find(|reason| others.iter().all(|other| other.reasons.contains(reason)))
}

fn skill_row(skill: &AuditedSkill, said: Option<&String>) -> Vec<String> {
    let mut reasons = skill.reasons.clone();
    reasons.retain(|reason| Some(reason) != said);
    vec![
        skill.name.clone(),
        thousands(skill.tokens),
        thousands(skill.all_uses()),
        skill.last_used.map_or("never".into(), date),
        reasons.join("; "),
    ]
}
