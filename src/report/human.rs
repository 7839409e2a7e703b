//! The report for a terminal: each finding with its source, and the lost text marked.

use std::fmt::{self, Display, Write};

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError,
    MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};
use rayon::prelude::*;

use super::{Report, hosts_line};
use crate::rules::{Finding, Safety, Severity};
use crate::text::{self, char_prefix, count, printable};

/// A description is often one very long line, so only this much is shown around the start of the mark.
const SHOWN_BEFORE: usize = 36;
const SHOWN_IN_ALL: usize = 88;

#[derive(Clone, Copy, Default)]
pub struct Look {
    pub color: bool,
    /// The terminal's width, if there is a terminal to wrap for.
    pub width: Option<usize>,
}

pub fn render(report: &Report, look: Look) -> String {
    let mut findings: Vec<_> = report.findings.iter().collect();
    // The worst come last, where a terminal leaves them in view.
    findings.sort_by_key(|finding| finding.severity);
    let mut out: String = findings
        .par_iter()
        .map(|finding| one(report, finding, look))
        .collect();
    let mut line = |line: String| writeln!(out, "{}", printable(&line)).unwrap_or_default();
    for (verb, fixes, why) in [
        ("Fixed", report.fixed, ""),
        (
            "Held back",
            report.held_back,
            " (it would bring a new error, or crowd a skill out)",
        ),
    ] {
        fixes.iter().for_each(|fix| {
            line(format!(
                "{verb} {} in {}: {}{why}.",
                fix.rule,
                report.project.tree.environment.relative(&fix.path),
                fix.title
            ))
        });
    }
    report
        .all_notices()
        .chain(report.silencings())
        .for_each(&mut line);
    line(hosts_line(report.project));
    line(report.verdict());
    match (report.fixable(Safety::Safe), report.fixable(Safety::Unsafe)) {
        (0, 0) => {}
        (safe, 0) => line(format!("--fix applies {}.", count(safe, "safe fix"))),
        (0, other) => line(format!(
            "--fix --unsafe-fixes applies {}; review with --diff --unsafe-fixes.",
            count(other, "fix")
        )),
        (safe, other) => line(format!(
            "--fix applies {}, and with --unsafe-fixes {other} more.",
            count(safe, "safe fix")
        )),
    }
    out
}

fn one<'t>(report: &Report<'_, 't>, finding: &Finding<'t>, look: Look) -> String {
    let mut theme = if look.color {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
    let heading = format!("{}[{}]:", finding.severity.as_str(), finding.rule);
    (
        theme.characters.error,
        theme.characters.warning,
        theme.characters.advice,
    ) = (heading.clone(), heading.clone(), heading);
    let handler = GraphicalReportHandler::new_themed(theme)
        .with_context_lines(0)
        .with_links(false)
        .with_break_words(false);
    let handler = handler
        .with_wrap_lines(look.width.is_some())
        .with_width(look.width.unwrap_or(200).max(40));
    let mut out = String::new();
    handler
        .render_report(&mut out, &Excerpt::new(report, finding))
        .ok();
    out.lines()
        .skip_while(|line| line.trim().is_empty())
        .flat_map(|line| {
            [
                line.strip_prefix("  ")
                    .filter(|_| line.contains("]:") && !line.contains("╭─"))
                    .unwrap_or(line)
                    .trim_end(),
                "\n",
            ]
        })
        .chain(["\n"])
        .collect()
}

/// A finding with the one line that it starts on. miette would scan the whole file for each span.
#[derive(Debug)]
struct Excerpt {
    severity: Severity,
    message: String,
    help: Option<String>,
    label: Option<String>,
    path: String,
    position: text::Position,
    line: String,
    mark: text::Span,
}

impl Excerpt {
    fn new<'t>(report: &Report<'_, 't>, finding: &Finding<'t>) -> Self {
        let (document, location) = (
            report.project.tree.document(finding.file),
            report.locate(finding),
        );
        let line = if document.illegible().is_some() {
            finding.span.start..finding.span.start
        } else {
            text::line_at(&document.text, finding.span.start)
        };
        let (start, end) = (
            finding.span.start.min(line.end),
            finding.span.end.min(line.end),
        );
        let before = text::without_bom(&document.text[line.start..start]);
        let lead = before.char_indices().rev().nth(SHOWN_BEFORE).map_or_else(
            || before.to_owned(),
            |(at, _)| format!("…{}", &before[at..]),
        );
        let rest = &document.text[start..line.end];
        let shown = char_prefix(rest, SHOWN_IN_ALL - lead.chars().count());
        let (marked, after) = shown.split_at((end - start).min(shown.len()));
        let (lead, marked) = (printable(&lead), printable(marked));
        let fix = finding.fix.as_ref().map(|fix| {
            format!(
                "{} (--fix{})",
                fix.title,
                if fix.safety == Safety::Safe {
                    ""
                } else {
                    " --unsafe-fixes"
                }
            )
        });
        let lines = |lines: &mut dyn Iterator<Item = &String>| {
            lines
                .map(|line| printable(line))
                .collect::<Vec<_>>()
                .join("\n")
        };
        Self {
            severity: finding.severity,
            message: lines(&mut [&finding.title].into_iter().chain(&finding.details)),
            help: Some(lines(&mut finding.help.iter().chain(&fix))).filter(|help| !help.is_empty()),
            label: finding
                .label
                .as_deref()
                .map(|label| printable(label).into_owned()),
            path: printable(location.path).into_owned(),
            position: location.start,
            // Joined, two harmless pieces could spell a command for a CI runner.
            line: format!(
                "{lead}{marked}{}{}\n",
                printable(after),
                if shown.len() < rest.len() { "…" } else { "" }
            )
            .replace("##[", "# ["),
            mark: lead.len()..lead.len() + marked.len(),
        }
    }
}

impl Display for Excerpt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Excerpt {}

impl Diagnostic for Excerpt {
    fn severity(&self) -> Option<miette::Severity> {
        Some(
            [
                miette::Severity::Advice,
                miette::Severity::Warning,
                miette::Severity::Error,
            ][self.severity as usize],
        )
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(
            [LabeledSpan::new_primary_with_span(
                self.label.clone(),
                self.mark.clone(),
            )]
            .into_iter(),
        ))
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let whole = (0..self.line.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(
            self.path.clone(),
            self.line.as_bytes(),
            whole,
            self.position.line - 1,
            self.position.column - 1,
            1,
        )))
    }
}
