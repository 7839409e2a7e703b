//! SARIF 2.1.0, as GitHub's code scanning wants it.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
use serde_sarif::sarif;

use super::{Report, to_json};
use crate::config::Level;
use crate::edit::Change;
use crate::files::Tree;
use crate::project::Project;
use crate::rules::{Finding, Fix, RULES};
use crate::skill::Document;
use crate::text::Span;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const DEFAULT_CATEGORY: &str = "skillfit";
/// GitHub rejects a run with more.
const MAX_RESULTS: usize = 25_000;
/// GitHub also rejects a file over 10 MB gzipped, so results past this much inserted text go without their fixes.
const MAX_FIX_BYTES: usize = 8 << 20;
pub const RESERVED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// `upload-sarif` works out the one fingerprint that GitHub reads, and warns of any other value for it.
pub const OWN_FINGERPRINT: &str = "skillfit/v1";
pub const GITHUB_FINGERPRINT: &str = "primaryLocationLineHash";

/// Old findings stay in: code scanning closes every alert that an upload lacks.
pub fn render(report: &Report, fingerprint_key: &str) -> String {
    let mut findings: Vec<_> = report.findings.iter().chain(report.old).collect();
    findings.sort_by_key(|finding| {
        (
            std::cmp::Reverse(finding.severity),
            &finding.file.path,
            finding.span.start,
        )
    });
    findings.truncate(MAX_RESULTS);
    let mut rules: Vec<_> = RULES
        .iter()
        .map(|rule| descriptor(rule.id, &rule.summary(), rule.page, rule.level))
        .collect();
    let mut positions: BTreeMap<&str, usize> = RULES.iter().map(|rule| rule.id).zip(0..).collect();
    for finding in &findings {
        positions.entry(&finding.rule).or_insert_with(|| {
            rules.push(descriptor(
                &finding.rule,
                &finding.title,
                &finding.title,
                Level::Error,
            ));
            rules.len() - 1
        });
    }
    let fingerprints = report.fingerprints(findings.iter().copied());
    let fixes = fixes(report.project, &findings);
    let results =
        findings
            .par_iter()
            .zip(fingerprints)
            .zip(fixes)
            .map(|((finding, fingerprint), fix)| {
                let mut result = result(report.project.tree, finding);
                result.fixes = fix.map(|fix| vec![fix]);
                result.rule_index = Some(positions[&*finding.rule] as i64);
                result.partial_fingerprints =
                    Some(BTreeMap::from([(fingerprint_key.to_owned(), fingerprint)]));
                result
            });
    let driver = sarif::ToolComponent::builder()
        .name("skillfit")
        .version(env!("CARGO_PKG_VERSION"))
        .rules(rules)
        .build();
    // GitHub takes what stands before the last slash for the category.
    let category = format!(
        "{}/",
        report
            .category
            .unwrap_or(DEFAULT_CATEGORY)
            .trim_end_matches('/')
    );
    let run = sarif::Run::builder()
        .tool(sarif::Tool::builder().driver(driver).build())
        .automation_details(sarif::RunAutomationDetails::builder().id(category).build())
        .column_kind("unicodeCodePoints")
        .results(results.collect::<Vec<_>>())
        .build();
    to_json(
        &sarif::Sarif::builder()
            .schema(SCHEMA)
            .version("2.1.0")
            .runs(vec![run])
            .build(),
    )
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

fn result(tree: &Tree, finding: &Finding) -> sarif::Result {
    let place = sarif::PhysicalLocation::builder()
        .artifact_location(artifact(tree, &finding.file.path))
        .region(region(tree.document(finding.file), &finding.span))
        .build();
    let help = finding
        .help
        .as_ref()
        .map(|help| format!(" Help: {help}."))
        .unwrap_or_default();
    let level = [
        sarif::ResultLevel::Note,
        sarif::ResultLevel::Warning,
        sarif::ResultLevel::Error,
    ][finding.severity as usize];
    let location = sarif::Location::builder().physical_location(place).build();
    sarif::Result::builder()
        .rule_id(&*finding.rule)
        .level(level)
        .message(message(&(finding.message() + &help)))
        .locations(vec![location])
        .build()
}

/// One for each finding, while there is room.
fn fixes(project: &Project, findings: &[&Finding]) -> Vec<Option<sarif::Fix>> {
    const BATCH: usize = 256;
    let size = |fix: &sarif::Fix| -> usize {
        let replacements = fix
            .artifact_changes
            .iter()
            .flat_map(|change| &change.replacements);
        replacements
            .filter_map(|replacement| replacement.inserted_content.as_ref()?.text.as_ref())
            .map(String::len)
            .sum()
    };
    let mut inserted = 0;
    findings
        .chunks(BATCH)
        .flat_map(|batch| {
            batch
                .par_iter()
                .map(|finding| fix(project, finding.fix.as_ref()?))
                .collect::<Vec<_>>()
        })
        .take_while(|fix| {
            inserted += fix.as_ref().map_or(0, size);
            inserted <= MAX_FIX_BYTES
        })
        .chain(std::iter::repeat(None))
        .take(findings.len())
        .collect()
}

/// `None` for a fix that renames a file or changes its mode, which SARIF cannot say.
fn fix(project: &Project, fix: &Fix) -> Option<sarif::Fix> {
    let tree = project.tree;
    let replacement = |change: &Change| {
        let (deleted, text) = match change {
            Change::Replace { path, span, text } => {
                (region(tree.document(tree.file(path)?), span), text)
            }
            Change::Create { text, .. } => (region(&Document::default(), &(0..0)), text),
            Change::Rename { .. } | Change::MakeExecutable { .. } => return None,
        };
        Some(
            sarif::Replacement::builder()
                .deleted_region(deleted)
                .inserted_content(sarif::ArtifactContent::builder().text(text).build())
                .build(),
        )
    };
    let in_file = |changes: &[Change]| {
        let replacements: Option<Vec<_>> = changes.iter().map(replacement).collect();
        Some(
            sarif::ArtifactChange::builder()
                .artifact_location(artifact(tree, changes[0].path()))
                .replacements(replacements?)
                .build(),
        )
    };
    let changes: Option<Vec<_>> = fix
        .changes(project)
        .chunk_by(|a, b| a.path() == b.path())
        .map(in_file)
        .collect();
    let safety = sarif::PropertyBag::builder()
        .additional_properties(BTreeMap::from([(
            "safety".to_owned(),
            fix.safety.as_str().into(),
        )]))
        .build();
    Some(
        sarif::Fix::builder()
            .description(message(&fix.title))
            .artifact_changes(changes.filter(|changes| !changes.is_empty())?)
            .properties(safety)
            .build(),
    )
}

fn artifact(tree: &Tree, path: &str) -> sarif::ArtifactLocation {
    let path = tree.environment.relative(path);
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

fn region(document: &Document, span: &Span) -> sarif::Region {
    let (start, end) = (document.position(span.start), document.position(span.end));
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
