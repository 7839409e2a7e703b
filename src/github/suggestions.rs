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
    let suggestions: Vec<_> = analysis.shown().filter_map(Suggestion::of).collect();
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
    /// In the checkout, which is the merge commit and may number its lines differently from the
    /// head.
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
        let file = files.iter().find(|file| file["filename"] == self.path)?;
        let hunks = Hunk::all_in(file["patch"].as_str()?);
        let starts = hunks.iter().flat_map(|hunk| self.starts_in(hunk));
        let start = starts.min_by_key(|start| start.abs_diff(self.line))?;
        let end = start + self.old.len() - 1;
        let mut comment =
            json!({"path": self.path, "body": self.body, "line": end, "side": "RIGHT"});
        if start < end {
            comment["start_line"] = start.into();
            comment["start_side"] = "RIGHT".into();
        }
        Some(comment)
    }

    /// The head's line numbers at which the old lines may start.
    fn starts_in(&self, hunk: &Hunk) -> Vec<usize> {
        let mut starts = Vec::new();
        for (at, window) in hunk.lines.windows(self.old.len()).enumerate() {
            let start = hunk.first_line + at;
            if window != self.old {
                continue;
            }
            // A bare `---` could be either fence, or a rule in the body.
            let is_closing_fence =
                start > 1 && (start == self.line || ends_in_fields(&hunk.lines[..at]));
            if self.old != ["---"] || is_closing_fence {
                starts.push(start);
            }
        }
        starts
    }
}

fn ends_in_fields(lines: &[&str]) -> bool {
    let mut since_last_fence = lines.iter().rev().take_while(|line| **line != "---");
    since_last_fence.any(|line| line.starts_with("description:") || line.starts_with("name:"))
}

/// The head's side of one hunk of a diff.
struct Hunk<'a> {
    first_line: usize,
    lines: Vec<&'a str>,
}

impl<'a> Hunk<'a> {
    fn all_in(patch: &'a str) -> Vec<Self> {
        let mut hunks: Vec<Self> = Vec::new();
        for line in patch.lines() {
            if let Some(first_line) = first_line_of(line) {
                hunks.push(Self {
                    first_line,
                    lines: Vec::new(),
                });
            } else if let Some(hunk) = hunks.last_mut()
                && !line.starts_with(['-', '\\'])
            {
                hunk.lines.push(line.get(1..).unwrap_or_default());
            }
        }
        hunks
    }
}

/// The 7 in `@@ -1,2 +7,3 @@`, and `None` for a line that is no such header.
fn first_line_of(header: &str) -> Option<usize> {
    let (_, new_side) = header.strip_prefix("@@ -")?.split_once('+')?;
    new_side.split([',', ' ']).next()?.parse().ok()
}
