//! Recording today's findings as decisions, so that only new ones are reported.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::remark::{Remark, remarks_in};
use crate::change::{Change, Round};
use crate::edit::twins;
use crate::files::{Drafts, Overlay};
use crate::pass::Pass;
use crate::paths::{self, RealPath};
use crate::rules::{Finding, Severity};
use crate::syntax::toml::append_tables;

/// A decision can uncover a finding that gave way to the accepted one. A later round takes that.
const MAX_ROUNDS: usize = 3;
/// It is about the decisions themselves.
const NEVER_ACCEPTED: &str = "unused-suppression";

#[derive(Default)]
pub struct Acceptance {
    pub drafts: Drafts,
    pub accepted: Vec<Decision>,
    /// The errors and warnings that were not accepted.
    pub left: Vec<Decision>,
}

pub struct Decision {
    pub rule: String,
    /// From the root.
    pub path: String,
    pub title: String,
    /// What records it. `None` for a finding that is left.
    pub record: Option<Record>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Record {
    InFile(Remark),
    InConfig,
}

/// Writes nothing.
pub fn plan(first: &Pass, reason: Option<&str>) -> Result<Acceptance> {
    let mut acceptance = Acceptance::default();
    acceptance.take_round(first, reason, Remarks::Allowed)?;
    for _ in 1..MAX_ROUNDS {
        let tree = Overlay::tree(first.tree, &acceptance.drafts);
        let pass = Pass::new(&tree, &first.setup.flags)?;
        if !acceptance.take_round(&pass, reason, Remarks::Exhausted)? {
            break;
        }
    }
    first.tree.ensure_consistent()?;
    Ok(acceptance)
}

/// What a remark in its file has not settled, an entry in the config must.
#[derive(Clone, Copy, PartialEq)]
enum Remarks {
    Allowed,
    Exhausted,
}

impl Acceptance {
    /// False if there was nothing to accept.
    fn take_round(&mut self, pass: &Pass, reason: Option<&str>, remarks: Remarks) -> Result<bool> {
        let mut findings = pass.findings_without_fixes();
        findings.retain(|finding| finding.severity > Severity::Note);
        let (chosen, left): (Vec<_>, Vec<_>) = findings
            .iter()
            .partition(|finding| may_accept(pass, finding));
        self.left = left
            .iter()
            .map(|finding| decision(pass, finding, None))
            .collect();

        let mut round = Round::new(pass.tree);
        let mut for_config = Vec::new();
        for (file, findings) in by_file(&chosen) {
            let (change, remarked) = match remarks {
                Remarks::Allowed => remarks_in(&pass.project, file, &findings, reason).unzip(),
                Remarks::Exhausted => (None, None),
            };
            if let Some(change) = change {
                round.offer(twins::mirrored(&pass.project, vec![change]));
            }
            for (at, finding) in findings.into_iter().enumerate() {
                let remark = remarked.as_ref().and_then(|remarked| remarked[at]);
                let record = remark.map_or(Record::InConfig, Record::InFile);
                self.accepted.push(decision(pass, finding, Some(record)));
                if record == Record::InConfig {
                    for_config.push(finding);
                }
            }
        }
        if !for_config.is_empty() {
            round.offer(vec![entries_for(pass, &for_config, reason)?]);
        }
        round.apply(&mut self.drafts);
        Ok(!chosen.is_empty())
    }
}

fn may_accept(pass: &Pass, finding: &Finding) -> bool {
    let is_selected = pass
        .setup
        .flags
        .select
        .iter()
        .any(|id| **id == *finding.rule);
    let is_personal = paths::is_absolute(pass.project.relative(&finding.file));
    (is_selected || !finding.must_be_mended) && !is_personal && &*finding.rule != NEVER_ACCEPTED
}

fn by_file<'f>(findings: &[&'f Finding]) -> BTreeMap<&'f RealPath, Vec<&'f Finding>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for &finding in findings {
        by_file.entry(&finding.file).or_default().push(finding);
    }
    by_file
}

fn decision(pass: &Pass, finding: &Finding, record: Option<Record>) -> Decision {
    Decision {
        rule: finding.rule.to_string(),
        path: pass.project.relative(&finding.file).to_owned(),
        title: finding.title.clone(),
        record,
    }
}

fn entries_for(pass: &Pass, findings: &[&Finding], reason: Option<&str>) -> Result<Change> {
    let entries: Vec<_> = findings
        .iter()
        .map(|finding| entry_for(pass, finding, reason))
        .collect();
    let config = &pass.setup.policy.config_path;
    let append = |text: &str| append_tables(text, "accepted", &entries);
    let change = Change::upsert(pass.tree, config, "", append);
    change.with_context(|| {
        format!(
            "cannot add to {}: it must lie in the repository, git must not ignore it, and any \
             `accepted` in it must be written as `[[accepted]]` tables",
            pass.project.relative(config)
        )
    })
}

fn entry_for(
    pass: &Pass,
    finding: &Finding,
    reason: Option<&str>,
) -> Vec<(&'static str, toml::Value)> {
    let mut fields = vec![("rule", (*finding.rule).into())];
    if finding.overflow.is_none() {
        fields.push(("path", pass.project.relative(&finding.file).into()));
    }
    if !finding.key.is_empty() {
        fields.push(("subject", finding.key.as_str().into()));
    }
    if let Some(overflow) = finding.overflow {
        fields.push(("overflow", (overflow.amount as i64).into()));
    }
    fields.extend(reason.map(|reason| ("reason", reason.into())));
    fields
}
