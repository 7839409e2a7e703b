//! The findings that a change brings and then silences itself, by the config or by a line in the file.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Baseline;
use crate::files::Node;
use crate::project::Project;
use crate::rules::{self, Finding, Severity};
use crate::setup::Setup;

#[derive(Serialize)]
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

/// Checks today's files again as if the change had left the config alone and added no suppression.
/// `reported` are today's findings, old and new.
pub fn silenced(
    base: &Project,
    now: &Project,
    baseline: &Baseline,
    setup: &Setup,
    reported: &[Finding],
) -> Result<Vec<Silenced>> {
    let added = added_suppressions(base, now, baseline);
    let without_added = |mut setup: Setup| {
        setup.policy.unheeded = added.clone();
        brought_under(&setup, base, now)
    };
    let by_comments = if added.is_empty() {
        Vec::new()
    } else {
        without_added(setup.again(now.tree)?)
    };
    let by_either = setup
        .as_it_was_in(base.tree, now.tree)
        .map(without_added)
        .unwrap_or_default();

    let mut loudest = FxHashMap::default();
    for finding in reported {
        for id in ids(now, finding) {
            loudest
                .entry(id)
                .and_modify(|known| *known = finding.severity.max(*known))
                .or_insert(finding.severity);
        }
    }
    let candidates = (by_comments
        .into_iter()
        .map(|brought| (brought, Silencer::Suppression)))
    .chain(
        by_either
            .into_iter()
            .map(|brought| (brought, Silencer::Config)),
    );
    let mut silenced = Vec::new();
    for (Brought { ids, finding }, by) in candidates {
        if ids.iter().any(|id| {
            loudest
                .get(id)
                .is_none_or(|severity| *severity < finding.severity)
        }) {
            loudest.extend(ids.into_iter().map(|id| (id, finding.severity)));
            silenced.push(Silenced { by, ..finding });
        }
    }
    Ok(silenced)
}

/// A new error or warning, with the rule, key and path of each file that has it.
struct Brought {
    ids: Vec<(String, String, String)>,
    finding: Silenced,
}

fn brought_under(setup: &Setup, base: &Project, now: &Project) -> Vec<Brought> {
    let (base, now) = (
        Project::load(base.tree, &setup.request),
        Project::load(now.tree, &setup.request),
    );
    let baseline = Baseline::new(&base, &rules::findings(&base, &setup.policy), &now);
    let (new, _) = baseline.split(&now, setup.check(&now));
    let brought = |finding: &Finding| Brought {
        ids: ids(&now, finding),
        finding: Silenced {
            rule: finding.rule.to_string(),
            severity: finding.severity,
            message: format!("{}.", finding.title.trim_end_matches('.')),
            path: now.relative(finding.file).to_owned(),
            line: now
                .tree
                .document(finding.file)
                .position(finding.span.start)
                .line,
            by: Silencer::Config,
        },
    };
    new.iter()
        .filter(|finding| finding.severity > Severity::Note)
        .map(brought)
        .collect()
}

fn ids(project: &Project, finding: &Finding) -> Vec<(String, String, String)> {
    let id = |path: &str| {
        (
            finding.rule.to_string(),
            finding.key.clone(),
            path.to_owned(),
        )
    };
    match finding.overflow {
        Some(_) => vec![id("")],
        None => finding
            .occurrences
            .iter()
            .map(|occurrence| id(project.relative(occurrence.file)))
            .collect(),
    }
}

/// The path and the subject of each suppression or opt-out that the file did not have at the base.
fn added_suppressions(
    base: &Project,
    now: &Project,
    baseline: &Baseline,
) -> FxHashSet<(String, String)> {
    let mut added = FxHashSet::default();
    for file in now
        .skills
        .iter()
        .map(|skill| skill.file)
        .chain(now.instructions.iter().copied())
    {
        let today = rules::silencers(now, file);
        if today.is_empty() {
            continue;
        }
        let former: Option<&Node> = baseline
            .moves
            .former_path(now, file)
            .and_then(|path| base.tree.file(&path));
        let before = former
            .map(|former| rules::silencers(base, former))
            .unwrap_or_default();
        let new = today
            .into_iter()
            .filter(|subject| !before.contains(subject));
        added.extend(new.map(|subject| (file.path.to_string(), subject)));
    }
    added
}
