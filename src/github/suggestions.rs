//! Fixes as review suggestions: only a whole fix in one hunk of the diff, and never twice.

use anyhow::Result;
use serde_json::{Value, json};
use ureq::http::Method;

use super::Api;
use super::api::has_status;
use crate::analysis::{Analysis, Finding, WholeLines};
use crate::report::markup::{escape, fenced};

/// More in one review may trip GitHub's limit on creating content.
const MAX_PER_REVIEW: usize = 30;
const MAX_SUGGESTION_BYTES: usize = 50_000;

pub fn post(api: &Api, pull_request: u64, head: &str, analysis: &Analysis) -> Result<()> {
    let suggestions: Vec<_> = analysis
        .findings
        .iter()
        .filter_map(Suggestion::of)
        .collect();
    if suggestions.is_empty() {
        return Ok(());
    }
    let comments = new_comments(api, pull_request, &suggestions)?;
    if comments.is_empty() {
        return Ok(());
    }
    match review(api, pull_request, head, &comments) {
        // One line that has left the diff voids the whole review, so each then gets its own try.
        Err(error) if is_rejection(&error) && comments.len() > 1 => {}
        outcome => return outcome,
    }
    for alone in comments.chunks(1) {
        if let Err(error) = review(api, pull_request, head, alone)
            && !is_rejection(&error)
        {
            return Err(error);
        }
    }
    Ok(())
}

/// For the suggestions that fit the diff, and that were not made before.
fn new_comments(api: &Api, pull_request: u64, suggestions: &[Suggestion]) -> Result<Vec<Value>> {
    let files = api.list(&format!("pulls/{pull_request}/files"))?;
    let earlier = api.list(&format!("pulls/{pull_request}/comments"))?;
    let mut comments = Vec::new();
    for suggestion in suggestions {
        if comments.len() == MAX_PER_REVIEW {
            break;
        }
        let is_marked = |comment: &&Value| {
            comment["body"]
                .as_str()
                .is_some_and(|body| body.starts_with(&suggestion.marker))
        };
        if api.first_own(earlier.iter().filter(is_marked))?.is_none() {
            comments.extend(suggestion.comment(&files));
        }
    }
    Ok(comments)
}

fn review(api: &Api, pull_request: u64, head: &str, comments: &[Value]) -> Result<()> {
    let review = json!({
        "commit_id": head,
        "event": "COMMENT",
        "body": "skillfit has fixes to suggest.",
        "comments": comments,
    });
    api.send(
        Method::POST,
        &format!("pulls/{pull_request}/reviews"),
        &review,
    )?;
    Ok(())
}

fn is_rejection(error: &anyhow::Error) -> bool {
    has_status(error, &[422])
}

struct Suggestion<'a> {
    path: &'a str,
    /// In the checkout, which is the merge commit and may number its lines differently from the head.
    line: usize,
    old: Vec<&'a str>,
    marker: String,
    body: String,
}

impl<'a> Suggestion<'a> {
    fn of(finding: &'a Finding) -> Option<Self> {
        let fix = finding.fix.as_ref()?;
        let edit = finding.edits.first()?;
        let WholeLines { old, new } = edit.lines.as_ref()?;
        let marker = format!("<!-- skillfit-fix {} -->", finding.fingerprint);
        let heading = format!("**{}** `{}`", finding.severity.as_str(), finding.rule);
        let words = escape(&format!(
            "{}. The {} fix: {}.",
            finding.title,
            fix.safety.as_str(),
            fix.title
        ));
        let block = fenced("suggestion", &new.replace("\r\n", "\n"));
        let body = format!("{marker}\n{heading}: {words}\n\n{block}");
        if old.is_empty() || body.len() > MAX_SUGGESTION_BYTES {
            return None;
        }
        Some(Self {
            path: &edit.location.path,
            line: edit.location.start.line,
            old: old.lines().collect(),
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
