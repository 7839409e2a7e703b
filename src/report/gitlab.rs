//! GitLab's Code Quality report.

use serde_json::json;

use super::{Report, to_json};

pub fn render(report: &Report) -> String {
    let items = report.findings.iter().zip(report.fingerprints(report.findings)).map(|(finding, fingerprint)| {
        let (location, severity) = (report.locate(finding), ["info", "minor", "major"][finding.severity as usize]);
        json!({
            "description": finding.message(),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": severity,
            "location": {"path": location.path, "lines": {"begin": location.start.line, "end": location.end.line}},
        })
    });
    to_json(&items.collect::<Vec<_>>())
}
