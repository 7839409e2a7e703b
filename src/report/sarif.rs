//! SARIF 2.1.0, as GitHub's code scanning wants it.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
use serde_sarif::sarif;

use super::to_json;
use crate::analysis::{Analysis, Edit, Finding, Location};
use crate::config::Level;
use crate::rules::{RULES, Severity};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const DEFAULT_CATEGORY: &str = "skillfit";
/// GitHub rejects a run with more.
const MAX_RESULTS: usize = 25_000;
pub const RESERVED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// `upload-sarif` works out the one fingerprint that GitHub reads, and warns of any other value for
/// it.
const OWN_FINGERPRINT: &str = "skillfit/v1";
const GITHUB_FINGERPRINT: &str = "primaryLocationLineHash";

/// A rendered report for the upload API, which works out no fingerprints and would open each alert
/// anew.
pub fn with_github_fingerprints(sarif: &str) -> String {
    // Inside a text, the quotes would be escaped.
    sarif.replace(
        &format!(" \"{OWN_FINGERPRINT}\": "),
        &format!(" \"{GITHUB_FINGERPRINT}\": "),
    )
}

/// Old findings stay in: code scanning closes every alert that an upload lacks.
pub fn render(analysis: &Analysis, category: Option<&str>) -> String {
    let mut findings: Vec<_> = analysis.findings.iter().chain(&analysis.old).collect();
    findings.sort_by_key(|finding| finding.rank());
    findings.truncate(MAX_RESULTS);
    let rules = descriptors(&findings);
    let results: Vec<_> = findings
        .par_iter()
        .map(|finding| result(finding, &rules))
        .collect();
    let driver = sarif::ToolComponent::builder()
        .name("skillfit")
        .version(env!("CARGO_PKG_VERSION"))
        .rules(rules)
        .build();
    // GitHub takes what stands before the last slash for the category.
    let category = format!(
        "{}/",
        category.unwrap_or(DEFAULT_CATEGORY).trim_end_matches('/')
    );
    let run = sarif::Run::builder()
        .tool(sarif::Tool::builder().driver(driver).build())
        .automation_details(sarif::RunAutomationDetails::builder().id(category).build())
        .column_kind("unicodeCodePoints")
        .results(results)
        .build();
    to_json(
        &sarif::Sarif::builder()
            .schema(SCHEMA)
            .version("2.1.0")
            .runs(vec![run])
            .build(),
    )
}

/// Every built-in rule, and each custom one that has a finding.
fn descriptors(findings: &[&Finding]) -> Vec<sarif::ReportingDescriptor> {
    let mut rules: Vec<_> = RULES
        .iter()
        .map(|rule| descriptor(rule.id, &rule.summary(), rule.page, rule.level))
        .collect();
    for Finding { rule, title, .. } in findings {
        if !rules.iter().any(|known| known.id == **rule) {
            rules.push(descriptor(rule, title, title, Level::Error));
        }
    }
    rules
}

fn descriptor(id: &str, summary: &str, page: &str, level: Level) -> sarif::ReportingDescriptor {
    let plain = |text: &str| {
        sarif::MultiformatMessageString::builder()
            .text(braces(crate::text::char_prefix(text, 500)))
            .build()
    };
    let level_name = match level {
        Level::Error => "error",
        Level::Note => "note",
        Level::Warning | Level::Off => "warning",
    };
    sarif::ReportingDescriptor::builder()
        .id(id)
        .short_description(plain(summary.split(". ").next().unwrap_or(summary)))
        .full_description(plain(summary))
        .help(
            sarif::MultiformatMessageString::builder()
                .text(page)
                .markdown(page)
                .build(),
        )
        .default_configuration(
            sarif::ReportingConfiguration::builder()
                .level(level_name)
                .enabled(level != Level::Off)
                .build(),
        )
        .build()
}

fn result(finding: &Finding, rules: &[sarif::ReportingDescriptor]) -> sarif::Result {
    let place = sarif::PhysicalLocation::builder()
        .artifact_location(artifact(&finding.location.path))
        .region(region(&finding.location))
        .build();
    let mut text = finding.message();
    if let Some(help) = &finding.help {
        text += &format!(" Help: {help}.");
    }
    let level = match finding.severity {
        Severity::Note => sarif::ResultLevel::Note,
        Severity::Warning => sarif::ResultLevel::Warning,
        Severity::Error => sarif::ResultLevel::Error,
    };
    let mut result = sarif::Result::builder()
        .rule_id(&*finding.rule)
        .level(level)
        .message(message(&text))
        .locations(vec![
            sarif::Location::builder().physical_location(place).build(),
        ])
        .partial_fingerprints([(OWN_FINGERPRINT.to_owned(), finding.fingerprint.clone())])
        .build();
    result.rule_index = rules
        .iter()
        .position(|rule| rule.id == *finding.rule)
        .map(|at| at as i64);
    result.fixes = fix(finding).map(|fix| vec![fix]);
    result
}

/// `None` also for a fix that renames a file or changes its mode, which SARIF cannot say.
fn fix(finding: &Finding) -> Option<sarif::Fix> {
    let fix = finding.fix.as_ref().filter(|_| !finding.edits.is_empty())?;
    let by_file = finding
        .edits
        .chunk_by(|a, b| a.location.path == b.location.path);
    let properties = BTreeMap::from([("safety".to_owned(), fix.safety.as_str().into())]);
    Some(
        sarif::Fix::builder()
            .description(message(&fix.title))
            .artifact_changes(by_file.map(change_of_file).collect::<Vec<_>>())
            .properties(
                sarif::PropertyBag::builder()
                    .additional_properties(properties)
                    .build(),
            )
            .build(),
    )
}

fn change_of_file(edits: &[Edit]) -> sarif::ArtifactChange {
    sarif::ArtifactChange::builder()
        .artifact_location(artifact(&edits[0].location.path))
        .replacements(edits.iter().map(replacement).collect::<Vec<_>>())
        .build()
}

fn replacement(edit: &Edit) -> sarif::Replacement {
    sarif::Replacement::builder()
        .deleted_region(region(&edit.location))
        .inserted_content(sarif::ArtifactContent::builder().text(&edit.text).build())
        .build()
}

fn artifact(path: &str) -> sarif::ArtifactLocation {
    let scheme = if crate::paths::is_absolute(path) {
        "file:///"
    } else {
        ""
    };
    sarif::ArtifactLocation::builder()
        .uri(format!(
            "{scheme}{}",
            utf8_percent_encode(path.trim_start_matches('/'), RESERVED_IN_PATHS)
        ))
        .build()
}

fn region(Location { start, end, .. }: &Location) -> sarif::Region {
    sarif::Region::builder()
        .start_line(start.line as i64)
        .start_column(start.column as i64)
        .end_line(end.line as i64)
        .end_column(end.column as i64)
        .build()
}

/// Brackets would start a link, and braces a placeholder.
fn message(text: &str) -> sarif::Message {
    sarif::Message::builder()
        .text(braces(text).replace('[', "\\[").replace(']', "\\]"))
        .build()
}

fn braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
