//! Annotations as GitHub Actions workflow commands.

use super::{hosts_line, verdict};
use crate::analysis::{Analysis, Finding, Location};
use crate::rules::Severity;
use crate::text::{count, printable, printable_lines, utf16_prefix};

/// GitHub shows this many of each level from one step.
const MAX_PER_LEVEL: usize = 10;
const MAX_MESSAGE: usize = 4096;

pub fn render(analysis: &Analysis) -> String {
    let mut out = String::new();
    let mut shown_by_severity = [0; 3];
    // These come first, since no other finding shows that something is wrong there.
    for silenced in analysis.silenced.iter().take(MAX_PER_LEVEL) {
        shown_by_severity[Severity::Warning as usize] += 1;
        let place = format!("file={},line={}", property(&silenced.path), silenced.line);
        let message = data(&printable(&silenced.sentence(&analysis.config)));
        out += &format!("::warning {place},title=silenced::{message}\n");
    }
    let mut left_out = 0;
    for finding in analysis.worst_first() {
        let shown = &mut shown_by_severity[finding.severity as usize];
        if *shown == MAX_PER_LEVEL {
            left_out += 1;
        } else {
            *shown += 1;
            out += &annotation(finding);
        }
    }
    let mut lines = analysis.notices.clone();
    if left_out > 0 {
        let all = count(analysis.findings.len(), "finding");
        lines.push(format!(
            "GitHub shows {MAX_PER_LEVEL} annotations of each level, \
             so {left_out} more are left out ({all} in all)."
        ));
    }
    lines.extend([hosts_line(&analysis.hosts), verdict(analysis)]);
    out + &printable_lines(lines)
}

fn annotation(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Note => "notice",
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    let Location { path, start, end } = &finding.location;
    let mut place = format!(
        "file={},line={},endLine={}",
        property(path),
        start.line,
        end.line
    );
    if start.line == end.line {
        place += &format!(",col={},endColumn={}", start.column, end.column);
    }
    let mut lines = vec![printable(&finding.title)];
    lines.extend(finding.details.iter().map(|detail| printable(detail)));
    if let Some(help) = &finding.help {
        lines.push(format!("help: {}", printable(help)).into());
    }
    let message = data(utf16_prefix(&lines.join("\n"), MAX_MESSAGE).0);
    format!(
        "::{level} {place},title={}::{message}\n",
        property(&finding.rule)
    )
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
