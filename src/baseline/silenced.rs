//! The findings that a change brings and then silences itself, by the config or by a line in the
//! file.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Baseline, FindingId};
use crate::pass::Pass;
use crate::project::Project;
use crate::rules::{self, Finding, Severity};
use crate::setup::Setup;

#[derive(Clone, Serialize)]
pub struct Silenced {
    pub rule: String,
    /// What it would have been.
    pub severity: Severity,
    pub message: String,
    pub path: String,
    pub line: usize,
    pub by: Silencer,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Silencer {
    Config,
    Suppression,
}

impl Silenced {
    pub fn sentence(&self, config_name: &str) -> String {
        let by = match self.by {
            Silencer::Config => format!("its edit to {config_name}"),
            Silencer::Suppression => "a suppression or an opt-out that it adds".to_owned(),
        };
        let Self {
            rule,
            path,
            line,
            message,
            ..
        } = self;
        format!(
            "This change silences its own {} {rule} at {path}:{line}, by {by}: {message}",
            self.severity.as_str()
        )
    }
}

/// A new error or warning, and its id in each file that has it.
struct Brought {
    ids: Vec<FindingId>,
    finding: Silenced,
}

/// Checks today's files again as if the change had added no suppression, and had left the config
/// alone. `reported` are today's findings, old and new.
pub fn silenced(
    base: &Pass,
    now: &Pass,
    baseline: &Baseline,
    reported: &[Finding],
) -> Result<Vec<Silenced>> {
    let added = added_suppressions(&base.project, now, baseline);
    let mut setups = Vec::new();
    if !added.is_empty() {
        setups.push((now.setup.again(now.tree)?, Silencer::Suppression));
    }
    if let Some(former) = now.setup.as_it_was_in(base.tree, now.tree) {
        setups.push((former, Silencer::Config));
    }

    let mut heard = Heard::default();
    for finding in reported {
        heard.add(ids(finding), finding.severity);
    }
    let mut silenced = Vec::new();
    for (mut setup, by) in setups {
        setup.policy.unheeded = added.clone();
        for Brought { ids, finding } in brought_under(setup, by, base, now) {
            if !heard.has_all(&ids, finding.severity) {
                heard.add(ids, finding.severity);
                silenced.push(finding);
            }
        }
    }
    Ok(silenced)
}

/// The findings that the report has so far, each at its highest severity.
#[derive(Default)]
struct Heard(FxHashMap<FindingId, Severity>);

impl Heard {
    fn add(&mut self, ids: Vec<FindingId>, severity: Severity) {
        for id in ids {
            let loudest = self.0.entry(id).or_insert(severity);
            *loudest = severity.max(*loudest);
        }
    }

    fn has_all(&self, ids: &[FindingId], severity: Severity) -> bool {
        ids.iter()
            .all(|id| self.0.get(id).is_some_and(|loudest| *loudest >= severity))
    }
}

fn brought_under(setup: Setup, by: Silencer, base: &Pass, now: &Pass) -> Vec<Brought> {
    let setup = Arc::new(setup);
    let base = Pass::under(base.tree, Arc::clone(&setup));
    let now = Pass::under(now.tree, setup);
    let baseline = Baseline::new(&base.project, &base.all_findings(), &now.project);
    let new = baseline.blame(&now.project, now.findings()).new;
    let serious = new
        .iter()
        .filter(|finding| finding.severity > Severity::Note);
    serious
        .map(|finding| Brought {
            ids: ids(finding),
            finding: describe(&now.project, finding, by),
        })
        .collect()
}

fn describe(project: &Project, finding: &Finding, by: Silencer) -> Silenced {
    let document = project.tree.open_at(&finding.file).unwrap_or_default();
    Silenced {
        rule: finding.rule.to_string(),
        severity: finding.severity,
        message: format!("{}.", finding.title.trim_end_matches('.')),
        path: project.relative(&finding.file).to_owned(),
        line: document
            .position(finding.span.start.min(document.text.len()))
            .line,
        by,
    }
}

fn ids(finding: &Finding) -> Vec<FindingId> {
    // An overflow is the listing's, whichever file it points at.
    if finding.overflow.is_some() {
        return vec![FindingId::of(finding, "")];
    }
    finding
        .occurrences
        .iter()
        .map(|occurrence| FindingId::of(finding, &occurrence.file))
        .collect()
}

/// The path and the subject of each suppression or opt-out that the file did not have at the base.
fn added_suppressions(
    base: &Project,
    now: &Pass,
    baseline: &Baseline,
) -> FxHashSet<(String, String)> {
    let mut added = FxHashSet::default();
    for file in rules::silenceable_files(&now.project, &now.setup.policy) {
        let today = rules::silencers(&now.project, file);
        if today.is_empty() {
            continue;
        }
        let former_path = baseline.moves.former_path(&now.project, &file.path);
        let before = match former_path.and_then(|path| base.tree.file(&path)) {
            Some(former) => rules::silencers(base, former),
            None => Vec::new(),
        };
        for subject in today {
            if !before.contains(&subject) {
                added.insert((file.path.to_string(), subject));
            }
        }
    }
    added
}
