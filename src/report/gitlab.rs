//! GitLab's Code Quality report.

use serde_json::json;

use super::{Report, to_json};
use crate::text::sha256;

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
    let silenced = report.silenced.iter().map(|silenced| {
        json!({
            "description": silenced.sentence(report.config),
            "check_name": "silenced",
            "fingerprint": sha256([&*silenced.rule, &silenced.path, &silenced.message].join("\0").as_bytes()),
            "severity": "minor",
            "location": {"path": silenced.path, "lines": {"begin": silenced.line, "end": silenced.line}},
        })
    });
    to_json(&items.chain(silenced).collect::<Vec<_>>())
}
