//! Fixes as review suggestions: only a whole fix in one hunk of the diff, and never twice.

use anyhow::Result;
use serde_json::{Value, json};
use ureq::http::Method;

use super::Api;
use super::api::has_status;
use crate::edit::Change;
use crate::report::Report;
use crate::report::markdown::{escape, fenced};
use crate::rules::Finding;
use crate::text;

/// More in one review may trip GitHub's limit on creating content.
const MAX_PER_REVIEW: usize = 30;
const MAX_SUGGESTION_BYTES: usize = 50_000;

pub fn post(api: &Api, pull_request: u64, head: &str, report: &Report) -> Result<()> {
    let fixes = report
        .findings
        .iter()
        .zip(report.fingerprints(report.findings));
    let suggestions: Vec<_> = fixes
        .filter_map(|(finding, fingerprint)| Suggestion::of(report, finding, &fingerprint))
        .collect();
    if suggestions.is_empty() {
        return Ok(());
    }
    let (files, earlier) = (
        api.list(&format!("pulls/{pull_request}/files"))?,
        api.list(&format!("pulls/{pull_request}/comments"))?,
    );
    let mut comments = Vec::new();
    for suggestion in &suggestions {
        let is_marked = |comment: &&Value| {
            comment["body"]
                .as_str()
                .is_some_and(|body| body.starts_with(&suggestion.marker))
        };
        if comments.len() < MAX_PER_REVIEW
            && api.first_own(earlier.iter().filter(is_marked))?.is_none()
        {
            comments.extend(suggestion.comment(&files));
        }
    }
    let review = |comments: &[Value]| {
        let body = json!({"commit_id": head, "event": "COMMENT", "body": "skillfit has fixes to suggest.", "comments": comments});
        api.send(
            Method::POST,
            &format!("pulls/{pull_request}/reviews"),
            &body,
        )
        .map(drop)
    };
    let is_rejected = |outcome: &Result<()>| {
        outcome
            .as_ref()
            .is_err_and(|error| has_status(error, &[422]))
    };
    let outcome = if comments.is_empty() {
        Ok(())
    } else {
        review(&comments)
    };
    // One line that has left the diff voids the whole review, so each then gets its own try.
    if comments.len() > 1 && is_rejected(&outcome) {
        comments
            .chunks(1)
            .map(review)
            .find(|outcome| outcome.is_err() && !is_rejected(outcome))
            .unwrap_or(Ok(()))
    } else {
        outcome
    }
}

struct Suggestion<'t> {
    path: &'t str,
    /// In the checkout, which is the merge commit and may number its lines differently from the head.
    line: usize,
    old: Vec<&'t str>,
    marker: String,
    body: String,
}

impl<'t> Suggestion<'t> {
    fn of(report: &Report<'_, 't>, finding: &Finding<'t>, fingerprint: &str) -> Option<Self> {
        let fix = finding.fix.as_ref()?;
        let [
            Change::Replace {
                path,
                span,
                text: inserted,
            },
        ] = &fix.changes(report.project)[..]
        else {
            return None;
        };
        let file = report.project.tree.file(path)?;
        let source = &report.project.tree.document(file).text;
        let is_whole_lines = !span.is_empty()
            && source[..span.end].ends_with('\n')
            && (inserted.is_empty() || inserted.ends_with('\n'));
        let lines = text::line_start(source, span.start)..if is_whole_lines {
            span.end
        } else {
            text::next_line(source, span.end)
        };
        let new = [
            &source[lines.start..span.start],
            inserted,
            &source[span.end..lines.end],
        ]
        .concat();
        let marker = format!("<!-- skillfit-fix {fingerprint} -->");
        let words = escape(&format!(
            "{}. The {} fix: {}.",
            finding.title,
            fix.safety.as_str(),
            fix.title
        ));
        let body = format!(
            "{marker}\n**{}** `{}`: {words}\n\n{}",
            finding.severity.as_str(),
            finding.rule,
            fenced("suggestion", &new.replace("\r\n", "\n"))
        );
        let old: Vec<_> = source[lines.clone()].lines().collect();
        (!old.is_empty() && body.len() <= MAX_SUGGESTION_BYTES).then(|| Self {
            path: report.project.relative(file),
            line: report
                .project
                .tree
                .document(file)
                .position(lines.start)
                .line,
            old,
            marker,
            body,
        })
    }

    /// `None` unless one hunk of the diff shows the very lines to be replaced.
    fn comment(&self, files: &[Value]) -> Option<Value> {
        let patch = files.iter().find(|file| file["filename"] == self.path)?["patch"].as_str()?;
        let places = format!("\n{patch}")
            .split("\n@@ -")
            .skip(1)
            .filter_map(|hunk| self.places_in(hunk))
            .flatten()
            .collect::<Vec<_>>();
        let (start, _) = places
            .into_iter()
            .filter(|(start, is_sure)| *is_sure || *start == self.line)
            .min_by_key(|(start, _)| start.abs_diff(self.line))?;
        let mut comment = json!({"path": self.path, "body": self.body, "line": start + self.old.len() - 1, "side": "RIGHT"});
        if self.old.len() > 1 {
            (comment["start_line"], comment["start_side"]) = (start.into(), "RIGHT".into());
        }
        Some(comment)
    }

    /// The head's line numbers at which the old lines start, and whether the text alone says that it is the place.
    fn places_in(&self, hunk: &str) -> Option<Vec<(usize, bool)>> {
        let mut lines = hunk.lines();
        let first: usize = lines
            .next()?
            .split_once('+')?
            .1
            .split([',', ' '])
            .next()?
            .parse()
            .ok()?;
        let right: Vec<_> = lines
            .filter(|line| !line.starts_with(['-', '\\']))
            .map(|line| line.get(1..).unwrap_or_default())
            .collect();
        let starts = right
            .windows(self.old.len())
            .enumerate()
            .filter(|(_, window)| *window == self.old)
            .map(|(at, _)| first + at);
        // A bare `---` could be either fence, or a rule in the body.
        let is_fence = self.old == ["---"];
        let is_closing_fence = |start: usize| {
            start > 1
                && right[..start - first]
                    .iter()
                    .rev()
                    .take_while(|line| **line != "---")
                    .any(|line| line.starts_with("description:") || line.starts_with("name:"))
        };
        Some(
            starts
                .filter(|start| !is_fence || *start > 1)
                .map(|start| (start, !is_fence || is_closing_fence(start)))
                .collect(),
        )
    }
}
