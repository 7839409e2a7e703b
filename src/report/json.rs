//! `check --format json`.

use serde::Serialize;

use super::{sentences_on_silenced, to_json, verdict};
use crate::analysis::{self, Analysis, Location};
use crate::baseline::Silenced;
use crate::rules::{Safety, Severity};

#[derive(Serialize)]
struct Output<'a> {
    findings: Vec<Finding<'a>>,
    summary: Summary,
    hosts: Vec<&'a str>,
    silenced: &'a [Silenced],
    notices: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Finding<'a> {
    rule: &'a str,
    severity: Severity,
    message: String,
    help: Option<&'a str>,
    path: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    hosts: &'a [&'a str],
    copies: &'a [String],
    fix: Option<Fix<'a>>,
}

#[derive(Serialize)]
struct Fix<'a> {
    safety: Safety,
    title: &'a str,
}

#[derive(Serialize)]
struct Summary {
    skills: usize,
    errors: usize,
    warnings: usize,
    notes: usize,
    old: usize,
    fixed: usize,
}

pub fn render(analysis: &Analysis) -> String {
    let mut notices = [analysis.notices.clone(), sentences_on_silenced(analysis)].concat();
    if analysis.skills == 0 {
        notices.push(verdict(analysis));
    }
    to_json(&Output {
        findings: analysis.findings.iter().map(Finding::of).collect(),
        summary: Summary {
            skills: analysis.skills,
            errors: analysis.count(Severity::Error),
            warnings: analysis.count(Severity::Warning),
            notes: analysis.count(Severity::Note),
            old: analysis.old.len(),
            fixed: analysis.fixed.len(),
        },
        hosts: analysis.hosts.all.iter().map(|host| host.id).collect(),
        silenced: &analysis.silenced,
        notices,
    })
}

impl<'a> Finding<'a> {
    pub(super) fn of(finding: &'a analysis::Finding) -> Self {
        let Location { path, start, end } = &finding.location;
        Self {
            rule: &finding.rule,
            severity: finding.severity,
            message: finding.message(),
            help: finding.help.as_deref(),
            path,
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            hosts: &finding.hosts,
            copies: &finding.copies,
            fix: finding.fix.as_ref().map(|fix| Fix {
                safety: fix.safety,
                title: &fix.title,
            }),
        }
    }
}
