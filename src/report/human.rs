//! The report for a terminal: each finding with its source, and the lost text marked.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError,
    MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};
use rayon::prelude::*;

use super::fold::{self, Block};
use super::{Look, gauges, hosts_line, sentences_on_silenced, verdict, why};
use crate::analysis::{Analysis, Finding, Location, Subject};
use crate::fix::Applied;
use crate::rules::{Safety, Severity};
use crate::text::{self, count, printable, printable_lines};

pub fn render(analysis: &Analysis, look: Look) -> String {
    let mut findings: Vec<_> = analysis.shown().collect();
    // The worst come last, where a terminal leaves them in view, and the budget's after all others.
    findings.sort_by_key(|finding| (finding.subject == Subject::Listing, finding.severity));
    let blocks = fold::blocks(&findings);
    let drawn = blocks.par_iter().map(|block| match block {
        Block::Full(finding) => one(finding, look),
        Block::Folded(findings) => folded(findings, look),
    });
    drawn.collect::<String>() + &look.lines(closing_lines(analysis))
}

fn folded(findings: &[&Finding], look: Look) -> String {
    let Finding { severity, rule, .. } = findings[0];
    let style = heading_style(*severity, look);
    let heading = format!("{}[{rule}]:", severity.as_str());
    let mut lines: Vec<_> = findings.iter().map(|finding| line_for(finding)).collect();
    lines.extend(fold::common_help(findings).map(|help| format!("  help: {help}")));
    format!(
        "{style}{heading}{style:#} {}; name a path to see one in full\n{}\n",
        count(findings.len(), "finding"),
        printable_lines(lines)
    )
}

fn heading_style(severity: Severity, look: Look) -> Style {
    match severity {
        _ if !look.color => Style::new(),
        Severity::Note => AnsiColor::Cyan.on_default(),
        Severity::Warning => AnsiColor::Yellow.on_default(),
        Severity::Error => AnsiColor::Red.on_default(),
    }
}

fn line_for(finding: &Finding) -> String {
    let Location { path, start, .. } = &finding.location;
    let flags = finding
        .fix
        .as_ref()
        .map(|fix| format!(" ({})", fix.safety.flags()));
    // The dash keeps a path from starting a line, where a CI runner might obey it.
    format!(
        "  - {path}:{}:{}: {}{}",
        start.line,
        start.column,
        finding.title,
        flags.unwrap_or_default()
    )
}

fn closing_lines(analysis: &Analysis) -> Vec<String> {
    let mut lines = Vec::new();
    for Applied { rule, path, title } in &analysis.fixed {
        lines.push(format!("Fixed {rule} in {path}: {title}."));
    }
    for Applied { rule, path, title } in &analysis.held_back {
        let why = "it would bring a new error, or crowd a skill out";
        lines.push(format!("Held back {rule} in {path}: {title} ({why})."));
    }
    lines.extend_from_slice(&analysis.notices);
    lines.extend(sentences_on_silenced(analysis));
    lines.push(hosts_line(&analysis.hosts));
    if analysis.shown().count() < analysis.findings.len() {
        lines.push("Notes are only counted; --notes prints them.".to_owned());
    }
    lines.extend(
        analysis
            .spotlight
            .iter()
            .map(|(name, standings)| why::in_brief(name, standings)),
    );
    lines.extend(gauges::lines(&analysis.views));
    lines.push(verdict(analysis));
    lines.extend(how_to_fix(analysis));
    lines
}

fn how_to_fix(analysis: &Analysis) -> Option<String> {
    let (safe, others) = (
        analysis.fixable(Safety::Safe),
        analysis.fixable(Safety::Unsafe),
    );
    let (safe_fixes, other_fixes) = (count(safe, "safe fix"), count(others, "fix"));
    Some(match (safe, others) {
        (0, 0) => return None,
        (_, 0) => format!("--fix applies {safe_fixes}."),
        (0, _) => format!(
            "--fix --unsafe-fixes applies {other_fixes}; review with --diff --unsafe-fixes."
        ),
        _ => format!("--fix applies {safe_fixes}, and with --unsafe-fixes {others} more."),
    })
}

fn one(finding: &Finding, look: Look) -> String {
    let mut drawn = String::new();
    handler(finding, look)
        .render_report(&mut drawn, &Drawing::of(finding))
        .ok();
    let mut out = String::new();
    for line in drawn.lines().skip_while(|line| line.trim().is_empty()) {
        // miette indents the heading, which belongs at the margin.
        let is_heading = line.contains("]:") && !line.contains("╭─");
        let line = if is_heading {
            line.strip_prefix("  ").unwrap_or(line)
        } else {
            line
        };
        out.extend([line.trim_end(), "\n"]);
    }
    out + "\n"
}

/// It writes `error[rule]:` where miette would put an icon.
fn handler(finding: &Finding, look: Look) -> GraphicalReportHandler {
    let mut theme = if look.color {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
    let heading = format!("{}[{}]:", finding.severity.as_str(), finding.rule);
    theme.characters.error.clone_from(&heading);
    theme.characters.warning.clone_from(&heading);
    theme.characters.advice = heading;
    GraphicalReportHandler::new_themed(theme)
        .with_context_lines(0)
        .with_links(false)
        .with_break_words(false)
        .with_word_separator(textwrap::WordSeparator::AsciiSpace)
        .with_word_splitter(textwrap::WordSplitter::NoHyphenation)
        .with_wrap_lines(look.width.is_some())
        .with_width(look.width.unwrap_or(200).max(40))
}

/// A finding in the form that miette draws, with every text made safe for a terminal.
#[derive(Debug)]
struct Drawing {
    severity: Severity,
    message: String,
    help: Option<String>,
    label: Option<String>,
    path: String,
    position: text::Position,
    line: String,
    mark: text::Span,
}

impl Drawing {
    fn of(finding: &Finding) -> Self {
        let before = printable(&finding.excerpt.before);
        let marked = printable(&finding.excerpt.marked);
        let after = printable(&finding.excerpt.after);
        let fix = finding
            .fix
            .as_ref()
            .map(|fix| format!("{} ({})", fix.title, fix.safety.flags()));

        let help = paragraph(finding.help.iter().chain(&fix));
        Self {
            severity: finding.severity,
            message: paragraph([&finding.title].into_iter().chain(&finding.details)),
            help: (!help.is_empty()).then_some(help),
            label: finding
                .label
                .as_deref()
                .map(|label| printable(label).into_owned()),
            path: printable(&finding.location.path).into_owned(),
            position: finding.location.start,
            // Joined, two harmless pieces could spell a command for a CI runner.
            line: format!("{before}{marked}{after}\n").replace("##[", "# ["),
            mark: before.len()..before.len() + marked.len(),
        }
    }
}

fn paragraph<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    lines
        .map(|line| printable(line))
        .collect::<Vec<_>>()
        .join("\n")
}

impl Display for Drawing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Drawing {}

impl Diagnostic for Drawing {
    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.severity {
            Severity::Note => miette::Severity::Advice,
            Severity::Warning => miette::Severity::Warning,
            Severity::Error => miette::Severity::Error,
        })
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

impl SourceCode for Drawing {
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
