//! Annotations as GitHub Actions workflow commands.

use std::fmt::Write;

use super::{Location, Report, hosts_line};
use crate::rules::Severity;
use crate::text::{count, printable, utf16_prefix};

/// GitHub shows this many of each level from one step.
const MAX_PER_LEVEL: usize = 10;
const MAX_MESSAGE: usize = 4096;

pub fn render(report: &Report) -> String {
    let (mut out, mut shown, mut left_out) = (String::new(), [0; 3], 0);
    // These come first, since no other finding shows that something is wrong there.
    for silenced in report.silenced.iter().take(MAX_PER_LEVEL) {
        shown[Severity::Warning as usize] += 1;
        let properties = format!(
            "file={},line={},title=silenced",
            property(&silenced.path),
            silenced.line
        );
        writeln!(
            out,
            "::warning {properties}::{}",
            data(&printable(&silenced.sentence(report.config)))
        )
        .ok();
    }
    for finding in report.worst_first() {
        shown[finding.severity as usize] += 1;
        if shown[finding.severity as usize] > MAX_PER_LEVEL {
            left_out += 1;
            continue;
        }
        let Location { path, start, end } = report.locate(finding);
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        let properties = format!(
            "file={},line={},endLine={}{columns},title={}",
            property(path),
            start.line,
            end.line,
            property(&finding.rule)
        );
        let lines = [finding.title.clone()]
            .into_iter()
            .chain(finding.details.iter().cloned())
            .chain(finding.help.iter().map(|help| format!("help: {help}")));
        let message = lines
            .map(|line| printable(&line).into_owned())
            .collect::<Vec<_>>()
            .join("\n");
        writeln!(
            out,
            "::{} {properties}::{}",
            ["notice", "warning", "error"][finding.severity as usize],
            data(utf16_prefix(&message, MAX_MESSAGE).0)
        )
        .ok();
    }
    let more = (left_out > 0).then(|| {
        format!(
            "GitHub shows {MAX_PER_LEVEL} annotations of each level, so {left_out} more are left out ({} in all).",
            count(report.findings.len(), "finding")
        )
    });
    for line in report
        .all_notices()
        .chain(more)
        .chain([hosts_line(report.project), report.verdict()])
    {
        writeln!(out, "{}", printable(&line)).ok();
    }
    out
}

/// Text for the message of a workflow command.
pub fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    printable(&data(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
