//! Reports, one file a format. They turn results into text and do no I/O of their own.

pub mod audit;
pub mod budget;
pub mod budget_json;
pub mod github;
pub mod gitlab;
pub mod human;
pub mod json;
pub mod markdown;
pub mod sarif;
pub mod tokens;

use crate::baseline::{Baseline, Silenced};
use crate::fix::Applied;
use crate::project::Project;
use crate::rules::{Finding, Safety, Severity};
use crate::text::{Position, count, series, sha256};

pub struct Report<'r, 't> {
    pub project: &'r Project<'t>,
    /// With a baseline, only the new ones.
    pub findings: &'r [Finding<'t>],
    pub old: &'r [Finding<'t>],
    pub baseline: Option<&'r Baseline>,
    pub silenced: &'r [Silenced],
    /// The skills under the chosen paths.
    pub skills: usize,
    pub fixed: &'r [Applied],
    pub held_back: &'r [Applied],
    pub patch: &'r str,
    /// The config's path.
    pub config: &'r str,
    /// For SARIF.
    pub category: Option<&'r str>,
    /// What there is to say of the run, beside the project's own notices.
    pub notices: &'r [String],
}

pub struct Location<'t> {
    pub path: &'t str,
    pub start: Position,
    pub end: Position,
}

impl<'r, 't> Report<'r, 't> {
    pub fn locate(&self, finding: &Finding<'t>) -> Location<'t> {
        let document = self.project.tree.document(finding.file);
        Location {
            path: self.project.relative(finding.file),
            start: document.position(finding.span.start),
            end: document.position(finding.span.end),
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    pub fn fixable(&self, safety: Safety) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.fix.as_ref().is_some_and(|fix| fix.safety == safety))
            .count()
    }

    fn all_notices(&self) -> impl Iterator<Item = String> {
        self.project.notices.iter().chain(self.notices).cloned()
    }

    /// A sentence for each finding that the change silences.
    pub fn silencings(&self) -> Vec<String> {
        self.silenced
            .iter()
            .map(|silenced| silenced.sentence(self.config))
            .collect()
    }

    /// For formats that must stop somewhere.
    fn worst_first(&self) -> Vec<&'r Finding<'t>> {
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| {
            (
                std::cmp::Reverse(finding.severity),
                finding.overflow.is_none(),
            )
        });
        findings
    }

    /// "2 errors and 1 warning in 12 skills."
    pub fn verdict(&self) -> String {
        let new = if self.baseline.is_some() { "new " } else { "" };
        let severities = [Severity::Error, Severity::Warning, Severity::Note]
            .into_iter()
            .filter(|severity| self.count(*severity) > 0);
        let counts = series(
            severities.map(|severity| {
                count(self.count(severity), &format!("{new}{}", severity.as_str()))
            }),
            3,
        );
        let old = if self.old.is_empty() {
            String::new()
        } else {
            format!(
                " Not shown: {} that the base already had.",
                count(self.old.len(), "finding")
            )
        };
        let old = match self.silenced.len() {
            0 => old,
            silenced => format!(
                " This change silences {} of its own.{old}",
                count(silenced, "finding")
            ),
        };
        match (self.skills, counts.is_empty()) {
            (0, true) => {
                "No skills found. A skill is a folder with a SKILL.md, such as .claude/skills/NAME/.".to_owned()
            }
            (0, false) => format!("No skills found, but {counts}.{old}"),
            (skills, true) => format!("No {new}findings in {}.{old}", count(skills, "skill")),
            (skills, false) => format!("{counts} in {}.{old}", count(skills, "skill")),
        }
    }

    /// An id for each finding that is unique, and does not depend on line numbers.
    pub fn fingerprints<'f>(
        &self,
        findings: impl IntoIterator<Item = &'f Finding<'t>>,
    ) -> Vec<String>
    where
        't: 'f,
    {
        let mut seen = rustc_hash::FxHashMap::<_, usize>::default();
        let fingerprint = |finding: &Finding| {
            let identity = [
                &*finding.rule,
                if finding.overflow.is_some() {
                    ""
                } else {
                    self.project.relative(finding.file)
                },
                &finding.key,
            ]
            .join("\0");
            let repeat = *seen
                .entry(identity.clone())
                .and_modify(|repeat| *repeat += 1)
                .or_default();
            sha256(format!("{identity}\0{repeat}").as_bytes())[..32].to_owned()
        };
        findings.into_iter().map(fingerprint).collect()
    }
}

/// Which hosts were chosen, and how to change that.
pub fn hosts_line(project: &Project) -> String {
    let how = if project.hosts_were_detected {
        " (detected; choose with --host, or `hosts` in skillfit.toml)"
    } else {
        ""
    };
    format!(
        "Hosts: {}{how}.",
        project
            .hosts
            .iter()
            .map(|host| host.id)
            .collect::<Vec<_>>()
            .join(", ")
    )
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
