//! Reports, a file for each format or command. They turn results into text, and do no I/O.

pub mod accept;
pub mod audit;
pub mod budget;

mod fold;
mod gauges;
pub mod github;
pub mod gitlab;
pub mod human;
pub mod json;
pub mod layout;
mod listing_changes;
pub mod markdown;
pub mod markup;
pub mod optimize;
mod rewording;
pub mod sarif;
pub mod undo;
pub mod why;

use std::borrow::Cow;

pub use layout::Look;

use crate::analysis::{Analysis, ChosenHosts};
use crate::credentials;
use crate::hosts::detect::DEFAULT_HOST;
use crate::rules::Severity;
use crate::text::{EVERY_ITEM, count, is_unprintable, series};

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
    let tally = series(&counts, EVERY_ITEM);
    let skills = count(analysis.skills, "skill");
    let mut verdict = match (analysis.skills, counts.is_empty()) {
        (0, true) => no_skills_found(analysis.is_personal),
        (0, false) => format!("{tally}, in no skill's own file."),
        (_, true) => format!("No {new}findings in {skills}."),
        (_, false) => format!("{tally} in {skills}."),
    };
    if !analysis.silenced.is_empty() {
        let findings = count(analysis.silenced.len(), "finding");
        verdict += &format!(" This change brings {findings} that it also silences.");
    }
    if !analysis.old.is_empty() {
        let findings = count(analysis.old.len(), "finding");
        verdict += &format!(" Not shown: {findings} that the base already had.");
    }
    verdict
}

fn no_skills_found(is_personal: bool) -> String {
    let root = DEFAULT_HOST.roots[0];
    let hint = if is_personal {
        ""
    } else {
        " --user reads your personal skills and plugins."
    };
    format!("No skills found. A skill is a folder with a SKILL.md, such as {root}/NAME/.{hint}")
}

/// A sentence for each finding that the change silences.
pub fn sentences_on_silenced(analysis: &Analysis) -> Vec<String> {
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

/// Pretty JSON, safe to print: terminals and CI runners find nothing to obey in it, and credentials
/// are masked.
pub fn to_json(value: &impl serde::Serialize) -> String {
    let mut json = serde_json::to_string_pretty(value).expect("reports have only text keys") + "\n";
    if let Cow::Owned(masked) = credentials::masked(&json) {
        json = masked;
    }
    // GitHub's runner obeys `##[command]` anywhere in a line.
    if memchr::memmem::find(json.as_bytes(), b"##[").is_some() {
        json = json.replace("##[", "##\\u005b");
    }
    // A quick test first: in UTF-8, every character to be escaped starts with one of these bytes.
    let may_need_escapes = memchr::memchr3(0x7f, 0xc2, 0xe2, json.as_bytes()).is_some()
        || memchr::memchr(0xf3, json.as_bytes()).is_some();
    if !may_need_escapes || !json.contains(needs_escape) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if needs_escape(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                escaped += &format!("\\u{unit:04x}");
            }
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// serde_json has already escaped U+0000 to U+001F within strings.
fn needs_escape(character: char) -> bool {
    character >= '\u{7f}' && is_unprintable(character)
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_has_no_unprintable_character_and_reads_back() {
        for character in ('\0'..=char::MAX).filter(|one| super::is_unprintable(*one)) {
            let json = super::to_json(&character);
            assert!(!json.trim_end().contains(super::is_unprintable), "{json:?}");
            assert_eq!(serde_json::from_str::<char>(&json).unwrap(), character);
        }
    }
}
