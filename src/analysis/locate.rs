//! Gives findings their lines, columns and excerpts. Each file is opened once for that.

use rayon::prelude::*;

use super::{Excerpt, Finding, Location, Subject};
use crate::credentials;
use crate::project::Project;
use crate::rules;
use crate::skill::Document;
use crate::text::{self, Span, char_prefix};

/// A description is often one very long line, so an excerpt has only this many characters of it.
const SHOWN_BEFORE: usize = 36;
const SHOWN_IN_ALL: usize = 88;

pub(super) fn all(project: &Project, findings: Vec<rules::Finding>) -> Vec<Finding> {
    let by_file = findings.par_chunk_by(|a, b| a.file == b.file);
    let places: Vec<_> = by_file
        .flat_map_iter(|findings| places_in_file(project, findings))
        .collect();
    findings
        .into_iter()
        .zip(places)
        .map(|(finding, (location, excerpt))| located(project, finding, location, excerpt))
        .collect()
}

fn places_in_file(project: &Project, findings: &[rules::Finding]) -> Vec<(Location, Excerpt)> {
    let path = &findings[0].file;
    let document = project
        .file_at(path)
        .and_then(|file| project.tree.open(file))
        .unwrap_or_default();
    let mut places = Vec::new();
    for finding in findings {
        let span = marked_span(&document.text, &finding.span);
        places.push((
            Location::of(project.relative(path), &document, &span),
            excerpt(&document, &span),
        ));
    }
    places
}

fn marked_span(text: &str, span: &Span) -> Span {
    match text.get(span.clone()) {
        // The file has changed since the rules ran, which fails the run later.
        None => 0..0,
        Some("") => text::line_at(text, span.start),
        Some(_) => span.clone(),
    }
}

impl Location {
    pub(super) fn of(path: &str, document: &Document, span: &Span) -> Self {
        Self {
            path: path.to_owned(),
            start: document.position(span.start),
            end: document.position(span.end),
        }
    }
}

fn excerpt(document: &Document, span: &Span) -> Excerpt {
    let is_legible = document.condition.illegible().is_none();
    let line = if is_legible {
        text::line_at(&document.text, span.start)
    } else {
        span.start..span.start
    };
    // Masked before it is cut, since half a credential would not be known for one.
    let whole = credentials::masked(&document.text[line.clone()]);
    let [start, end] = [span.start, span.end].map(|at| at.min(line.end) - line.start);

    let before = text::without_bom(&whole[..start]);
    let before = match before.char_indices().rev().nth(SHOWN_BEFORE) {
        Some((cut, _)) => format!("…{}", &before[cut..]),
        None => before.to_owned(),
    };
    let rest = &whole[start..];
    let shown = char_prefix(rest, SHOWN_IN_ALL - before.chars().count());
    let (marked, after) = shown.split_at((end - start).min(shown.len()));
    let ellipsis = if shown.len() < rest.len() { "…" } else { "" };
    Excerpt {
        before,
        marked: marked.to_owned(),
        after: [after, ellipsis].concat(),
    }
}

fn located(
    project: &Project,
    finding: rules::Finding,
    location: Location,
    excerpt: Excerpt,
) -> Finding {
    Finding {
        rule: finding.rule,
        severity: finding.severity,
        subject: if finding.overflow.is_some() {
            Subject::Listing
        } else {
            Subject::File
        },
        title: finding.title,
        details: finding.details,
        label: finding.label,
        help: finding.help,
        location,
        hosts: finding.hosts.iter().map(|host| host.id).collect(),
        copies: finding
            .copies
            .iter()
            .map(|copy| project.relative(copy).to_owned())
            .collect(),
        fix: finding.fix,
        fingerprint: String::new(),
        excerpt,
        edits: Vec::new(),
        key: finding.key,
    }
}
