//! A fix as edits of text, in lines and columns: for SARIF, review suggestions and editors.

use rayon::prelude::*;

use super::{Finding, Location};
use crate::change::Change;
use crate::project::Project;
use crate::rules::Fix;
use crate::skill::Document;
use crate::text::{self, Span};

/// GitHub rejects a SARIF file over 10 MB gzipped, so findings past this much text get no edits.
const MAX_INSERTED_BYTES: usize = 8 << 20;
/// So many fixes are worked out at once, between looks at that limit.
const BATCH: usize = 256;

/// A text that takes the place of another. In a new file, it takes the place of nothing.
pub struct Edit {
    pub location: Location,
    pub text: String,
    /// Set if this edit is the whole fix, and its file is there already.
    pub(crate) lines: Option<WholeLines>,
}

/// An edit, widened to the lines that it touches.
pub struct WholeLines {
    pub old: String,
    pub new: String,
}

/// The new findings go first, and among each kind the gravest.
pub(super) fn attach(project: &Project, new_and_old: [&mut Vec<Finding>; 2]) {
    let mut with_fix = Vec::new();
    for findings in new_and_old {
        let start = with_fix.len();
        with_fix.extend(findings.iter_mut().filter(|finding| finding.fix.is_some()));
        with_fix[start..].sort_by(|a, b| a.rank().cmp(&b.rank()));
    }
    let mut inserted = 0;
    for batch in with_fix.chunks_mut(BATCH) {
        let of_each: Vec<_> = batch
            .par_iter()
            .map(|finding| edits_of(project, finding.fix.as_ref()?))
            .collect();
        for (finding, edits) in batch.iter_mut().zip(of_each) {
            let edits = edits.unwrap_or_default();
            inserted += edits.iter().map(|edit| edit.text.len()).sum::<usize>();
            if inserted > MAX_INSERTED_BYTES {
                return;
            }
            finding.edits = edits;
        }
    }
}

/// By path. `None` for a fix that renames a file or changes its mode.
pub fn edits_of(project: &Project, fix: &Fix) -> Option<Vec<Edit>> {
    let changes = fix.changes(project);
    let mut edits = Vec::new();
    for in_file in changes.chunk_by(|a, b| a.path() == b.path()) {
        let path = in_file[0].path();
        let document = project.tree.open_at(path);
        for change in in_file {
            let name = project.relative(path);
            edits.push(match change {
                Change::Replace { span, text, .. } => {
                    let document = document.as_ref()?;
                    let lines =
                        (changes.len() == 1).then(|| whole_lines(&document.text, span, text));
                    Edit {
                        location: Location::of(name, document, span),
                        text: text.clone(),
                        lines,
                    }
                }
                Change::Create { text, .. } => Edit {
                    location: Location::of(name, &Document::default(), &(0..0)),
                    text: text.clone(),
                    lines: None,
                },
                Change::Rename { .. } | Change::MakeExecutable { .. } => return None,
            });
        }
    }
    Some(edits)
}

fn whole_lines(source: &str, span: &Span, inserted: &str) -> WholeLines {
    let removes_line_end = source[span.clone()].ends_with('\n');
    let leaves_next_line_alone =
        removes_line_end && (inserted.is_empty() || inserted.ends_with('\n'));
    let start = text::line_start(source, span.start);
    let end = if leaves_next_line_alone {
        span.end
    } else {
        text::next_line(source, span.end)
    };
    WholeLines {
        old: source[start..end].to_owned(),
        new: [&source[start..span.start], inserted, &source[span.end..end]].concat(),
    }
}
