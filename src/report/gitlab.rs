//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::to_json;
use crate::analysis::{Analysis, Finding, Location};
use crate::baseline::Silenced;
use crate::rules::Severity;
use crate::text::sha256;

pub fn render(analysis: &Analysis) -> String {
    let mut items: Vec<_> = analysis.findings.iter().map(of_finding).collect();
    for silenced in &analysis.silenced {
        items.push(of_silenced(silenced, &analysis.config));
    }
    to_json(&items)
}

fn of_finding(finding: &Finding) -> Value {
    let Location { path, start, end } = &finding.location;
    let severity = match finding.severity {
        Severity::Note => "info",
        Severity::Warning => "minor",
        Severity::Error => "major",
    };
    json!({
        "description": finding.message(),
        "check_name": &*finding.rule,
        "fingerprint": finding.fingerprint,
        "severity": severity,
        "location": {"path": path, "lines": {"begin": start.line, "end": end.line}},
    })
}

fn of_silenced(silenced: &Silenced, config: &str) -> Value {
    let Silenced {
        rule,
        path,
        message,
        line,
        ..
    } = silenced;
    json!({
        "description": silenced.sentence(config),
        "check_name": "silenced",
        "fingerprint": sha256(format!("{rule}\0{path}\0{message}").as_bytes()),
        "severity": "minor",
        "location": {"path": path, "lines": {"begin": line, "end": line}},
    })
}
