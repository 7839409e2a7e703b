//! Drafts as a patch for `git apply`.

use std::fmt::Write;

use rayon::prelude::*;
use similar::{Algorithm, DiffTag};

use crate::files::{Draft, Drafts, Tree};
use crate::text::lines_with_ends;

const CONTEXT_LINES: usize = 3;

pub fn render(tree: &Tree, drafts: &Drafts) -> String {
    let files: Vec<_> = drafts
        .par_iter()
        .filter_map(|(path, draft)| file(tree, path, draft))
        .collect();
    files.concat()
}

fn file(tree: &Tree, path: &str, draft: &Draft) -> Option<String> {
    let new_text = &draft.content.as_ref()?.text;
    let old_text = draft.origin.as_ref().and_then(|origin| tree.text(origin));
    let (old_name, new_name) = (
        tree.environment
            .relative(draft.origin.as_deref().unwrap_or(path)),
        tree.environment.relative(path),
    );
    let mut patch = format!(
        "diff --git {} {}\n",
        quoted("a/", old_name),
        quoted("b/", new_name)
    );
    let header_only = patch.len();
    if old_text.is_none() {
        patch.push_str("new file mode 100644\n");
    } else if draft.made_executable {
        patch.push_str("old mode 100644\nnew mode 100755\n");
    }
    if old_name != new_name {
        write!(
            patch,
            "rename from {}\nrename to {}\n",
            quoted("", old_name),
            quoted("", new_name)
        )
        .ok();
    }
    if old_text != Some(new_text) {
        // Git ends a name that holds a space with a tab.
        let side =
            |prefix, name: &str| quoted(prefix, name) + if name.contains(' ') { "\t" } else { "" };
        write!(
            patch,
            "--- {}\n+++ {}\n",
            old_text.map_or("/dev/null".to_owned(), |_| side("a/", old_name)),
            side("b/", new_name)
        )
        .ok();
        hunks(old_text.unwrap_or_default(), new_text, &mut patch);
    }
    (patch.len() > header_only).then_some(patch)
}

/// Lines end only at LF, as they do for git.
fn hunks(old: &str, new: &str, patch: &mut String) {
    let (old, new): (Vec<_>, Vec<_>) = (
        lines_with_ends(old).collect(),
        lines_with_ends(new).collect(),
    );
    let operations = similar::capture_diff_slices(Algorithm::Patience, &old, &new);
    for group in similar::group_diff_ops(operations, CONTEXT_LINES) {
        let (Some(first), Some(last)) = (group.first(), group.last()) else {
            continue;
        };
        let range = |start: usize, end: usize| {
            format!("{},{}", start + usize::from(end > start), end - start)
        };
        writeln!(
            patch,
            "@@ -{} +{} @@",
            range(first.old_range().start, last.old_range().end),
            range(first.new_range().start, last.new_range().end)
        )
        .ok();
        for (tag, old_range, new_range) in group.iter().map(similar::DiffOp::as_tag_tuple) {
            let (old_sign, added) = if tag == DiffTag::Equal {
                (" ", &new[..0])
            } else {
                ("-", &new[new_range])
            };
            for (sign, line) in old[old_range]
                .iter()
                .map(|line| (old_sign, line))
                .chain(added.iter().map(|line| ("+", line)))
            {
                patch.extend([
                    sign,
                    line,
                    if line.ends_with('\n') {
                        ""
                    } else {
                        "\n\\ No newline at end of file\n"
                    },
                ]);
            }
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
