//! `check --format json`.

use rayon::prelude::*;
use serde::Serialize;

use super::{Report, to_json};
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
struct Finding<'a> {
    rule: &'a str,
    severity: Severity,
    message: String,
    help: Option<&'a str>,
    path: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    hosts: Vec<&'a str>,
    copies: Vec<&'a str>,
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

pub fn render(report: &Report) -> String {
    let project = report.project;
    let findings = report.findings.par_iter().with_min_len(64).map(|finding| {
        let location = report.locate(finding);
        Finding {
            rule: &finding.rule,
            severity: finding.severity,
            message: finding.message(),
            help: finding.help.as_deref(),
            path: location.path,
            line: location.start.line,
            column: location.start.column,
            end_line: location.end.line,
            end_column: location.end.column,
            hosts: finding.hosts.iter().map(|host| host.id).collect(),
            copies: finding
                .copies
                .iter()
                .map(|copy| project.relative(copy))
                .collect(),
            fix: finding.fix.as_ref().map(|fix| Fix {
                safety: fix.safety,
                title: &fix.title,
            }),
        }
    });
    let [errors, warnings, notes] =
        [Severity::Error, Severity::Warning, Severity::Note].map(|severity| report.count(severity));
    to_json(&Output {
        findings: findings.collect(),
        summary: Summary {
            skills: report.skills,
            errors,
            warnings,
            notes,
            old: report.old.len(),
            fixed: report.fixed.len(),
        },
        hosts: project.hosts.iter().map(|host| host.id).collect(),
        silenced: report.silenced,
        notices: report
            .all_notices()
            .chain(report.silencings())
            .chain((report.skills == 0).then(|| report.verdict()))
            .collect(),
    })
}
