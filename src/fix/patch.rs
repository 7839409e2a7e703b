//! Drafts as a patch for `git apply`.

use rayon::prelude::*;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::files::{Draft, Drafts, Environment};
use crate::text::{Span, lines_with_ends};

const CONTEXT_LINES: usize = 3;

pub fn render(environment: &Environment, drafts: &Drafts) -> String {
    let files: Vec<_> = drafts
        .par_iter()
        .filter_map(|(path, draft)| file(environment, path, draft))
        .collect();
    files.concat()
}

/// `None` for a draft that changes nothing, and for the old name of a file that was moved.
fn file(environment: &Environment, path: &str, draft: &Draft) -> Option<String> {
    let new_text = draft.content.as_ref()?.text.as_str();
    let new_name = environment.relative(path);
    let original = draft.original.as_ref();
    let old_text = original.map(|original| original.content.text.as_str());
    let old_name = original.map_or(new_name, |original| environment.relative(&original.path));

    let mut changes = String::new();
    if old_text.is_none() {
        let mode = if draft.made_executable {
            "100755"
        } else {
            "100644"
        };
        changes += &format!("new file mode {mode}\n");
    } else if draft.made_executable {
        changes += "old mode 100644\nnew mode 100755\n";
    }
    if old_name != new_name {
        changes += &format!("rename from {}\n", quoted("", old_name));
        changes += &format!("rename to {}\n", quoted("", new_name));
    }
    if old_text != Some(new_text) {
        let old_side = if old_text.is_some() {
            side("a/", old_name)
        } else {
            "/dev/null".to_owned()
        };
        changes += &format!("--- {old_side}\n+++ {}\n", side("b/", new_name));
        add_hunks(old_text.unwrap_or_default(), new_text, &mut changes);
    }
    let (old, new) = (quoted("a/", old_name), quoted("b/", new_name));
    (!changes.is_empty()).then(|| format!("diff --git {old} {new}\n{changes}"))
}

/// Git ends a name that holds a space with a tab.
fn side(prefix: &str, name: &str) -> String {
    quoted(prefix, name) + if name.contains(' ') { "\t" } else { "" }
}

/// Lines end only at LF, as they do for git.
fn add_hunks(old: &str, new: &str, patch: &mut String) {
    let old: Vec<_> = lines_with_ends(old).collect();
    let new: Vec<_> = lines_with_ends(new).collect();
    let operations = similar::capture_diff_slices(Algorithm::Patience, &old, &new);
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else {
            continue;
        };
        let old_lines = line_range(first.old_range().start..last.old_range().end);
        let new_lines = line_range(first.new_range().start..last.new_range().end);
        *patch += &format!("@@ -{old_lines} +{new_lines} @@\n");
        for (tag, old_range, new_range) in hunk.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                add_lines(" ", &old[old_range], patch);
            } else {
                add_lines("-", &old[old_range], patch);
                add_lines("+", &new[new_range], patch);
            }
        }
    }
}

/// The first line and the number of lines. An empty range names the line before it.
fn line_range(lines: Span) -> String {
    let first = if lines.is_empty() {
        lines.start
    } else {
        lines.start + 1
    };
    format!("{first},{}", lines.len())
}

fn add_lines(sign: &str, lines: &[&str], patch: &mut String) {
    for line in lines {
        patch.extend([sign, line]);
        if !line.ends_with('\n') {
            patch.push_str("\n\\ No newline at end of file\n");
        }
    }
}

/// A path as git writes it: in C quotes if it holds anything unusual.
fn quoted(prefix: &str, path: &str) -> String {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
    if path.bytes().all(is_plain) {
        return format!("{prefix}{path}");
    }
    let escaped: String = path
        .bytes()
        .map(|byte| {
            if is_plain(byte) {
                char::from(byte).to_string()
            } else {
                format!("\\{byte:03o}")
            }
        })
        .collect();
    format!("\"{prefix}{escaped}\"")
}
