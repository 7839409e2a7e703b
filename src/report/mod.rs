//! Reports, one file a format. They turn results into text, and read and write nothing.

pub mod audit;
pub mod budget;
pub mod budget_json;
pub mod github;
pub mod gitlab;
pub mod human;
pub mod json;
mod listing_changes;
pub mod markdown;
pub mod markup;
pub mod optimize;
pub mod sarif;

use crate::analysis::{Analysis, ChosenHosts};
use crate::hosts::detect::DEFAULT_HOST;
use crate::rules::Severity;
use crate::text::{count, series};

/// "2 errors and 1 warning in 12 skills."
pub fn verdict(analysis: &Analysis) -> String {
    let new = if analysis.has_base() { "new " } else { "" };
    let mut counts = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let number = analysis.count(severity);
        if number > 0 {
            counts.push(count(number, &format!("{new}{}", severity.as_str())));
        }
    }
    let counts = series(&counts, counts.len());
    let skills = count(analysis.skills, "skill");
    let mut verdict = match (analysis.skills, counts.is_empty()) {
        (0, true) => return no_skills_found(),
        (0, false) => format!("No skills found, but {counts}."),
        (_, true) => format!("No {new}findings in {skills}."),
        (_, false) => format!("{counts} in {skills}."),
    };
    if !analysis.silenced.is_empty() {
        let findings = count(analysis.silenced.len(), "finding");
        verdict += &format!(" This change silences {findings} of its own.");
    }
    if !analysis.old.is_empty() {
        let findings = count(analysis.old.len(), "finding");
        verdict += &format!(" Not shown: {findings} that the base already had.");
    }
    verdict
}

fn no_skills_found() -> String {
    let root = DEFAULT_HOST.roots[0];
    format!("No skills found. A skill is a folder with a SKILL.md, such as {root}/NAME/.")
}

/// A sentence for each finding that the change silences.
pub fn silencings(analysis: &Analysis) -> Vec<String> {
    analysis
        .silenced
        .iter()
        .map(|silenced| silenced.sentence(&analysis.config))
        .collect()
}

/// Which hosts were chosen, and how to change that.
fn hosts_line(hosts: &ChosenHosts) -> String {
    let ids: Vec<_> = hosts.all.iter().map(|host| host.id).collect();
    let how = if hosts.were_detected {
        " (detected; choose with --host, or `hosts` in skillfit.toml)"
    } else {
        ""
    };
    format!("Hosts: {}{how}.", ids.join(", "))
}

/// `part` of `whole` as a bar `width` cells long.
pub fn bar(part: usize, whole: usize, width: usize) -> String {
    let filled = (part as f64 / whole.max(1) as f64 * width as f64)
        .ceil()
        .min(width as f64) as usize;
    "█".repeat(filled) + &"░".repeat(width - filled)
}

/// Pretty JSON, safe to print: terminals and CI runners find nothing to obey in it.
pub fn to_json(value: &impl serde::Serialize) -> String {
    let mut json = serde_json::to_string_pretty(value).expect("reports have only text keys") + "\n";
    if memchr::memmem::find(json.as_bytes(), b"##[").is_some() {
        json = json.replace("##[", "##\\u005b");
    }
    let is_risky =
        |character: char| character >= '\u{7f}' && crate::text::is_unprintable(character);
    if memchr::memchr3(0x7f, 0xc2, 0xe2, json.as_bytes()).is_none() || !json.contains(is_risky) {
        return json;
    }
    json.chars()
        .map(|character| {
            if is_risky(character) {
                format!("\\u{:04x}", u32::from(character))
            } else {
                character.to_string()
            }
        })
        .collect()
}

/// A borderless table. Columns whose heading starts with `>` are aligned right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(
        headings
            .iter()
            .map(|heading| heading.trim_start_matches('>')),
    );
    table.add_rows(rows.into_iter().map(|row| {
        row.iter()
            .map(|cell| crate::text::printable(cell).replace("::", ": :"))
            .collect::<Vec<_>>()
    }));
    for (column, _) in table
        .column_iter_mut()
        .zip(headings)
        .filter(|(_, heading)| heading.starts_with('>'))
    {
        column.set_cell_alignment(comfy_table::CellAlignment::Right);
    }
    table.trim_fmt() + "\n"
}
