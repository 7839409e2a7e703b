//! The folders under `[[mirrors]]`, which must have every file of the source's skills.

use rayon::prelude::*;

use crate::change::{Change, vacancy};
use crate::config::Mirror;
use crate::files::Node;
use crate::paths;
use crate::rules::shared::{Context, Finding, Fix, Safety, Severity};
use crate::skill::SKILL_FILE;
use crate::text::{self, Span, series};

const FILES_SHOWN: usize = 3;

/// A file that is not the same in the source and in the copy.
struct Difference<'a> {
    /// From the skill's folder.
    name: &'a str,
    original: Option<&'a Node>,
    copy: Option<&'a Node>,
}

impl Difference<'_> {
    /// The copy's first line that differs.
    fn place(&self, cx: &Context) -> Option<Span> {
        let (original, copy) = (cx.tree.open(self.original?)?, cx.tree.open(self.copy?)?);
        let (_, line) = original
            .text
            .lines()
            .zip(copy.text.lines())
            .find(|(a, b)| a != b)?;
        Some(text::span_in(&copy.text, line))
    }
}

pub(super) fn check(cx: &Context, mirror: &Mirror, out: &mut Vec<Finding>) {
    let tree = cx.tree;
    let Some(source) = tree
        .get(mirror.source.get_ref())
        .filter(|source| source.is_folder())
    else {
        let title = format!("The source `{}` is no folder", mirror.source.get_ref());
        let finding = Finding::new(
            &cx.policy.config_path.as_str().into(),
            mirror.source.span(),
            title,
        );
        return out.push(
            finding
                .key(mirror.source.get_ref())
                .graded(Severity::Error)
                .help("correct `source`"),
        );
    };
    for copies in &mirror.copies {
        let root = paths::normalize(&paths::join(&tree.environment.root, copies.get_ref()));
        out.par_extend(tree.entries(source).par_iter().filter_map(|entry| {
            let original = tree.follow(entry).ok()?;
            check_skill(cx, original, &paths::join(&root, entry.name()))
        }));
    }
}

fn check_skill(cx: &Context, original: &Node, copy: &str) -> Option<Finding> {
    let main = cx.tree.join(original, SKILL_FILE)?;
    let differences = differences(cx, original, copy);
    let first = differences.first()?;
    let (name, source, place) = (
        paths::name(copy),
        cx.relative(&original.path),
        cx.relative(copy),
    );
    let finding = match cx
        .tree
        .get(copy)
        .and_then(|folder| cx.tree.join(folder, SKILL_FILE))
    {
        None => Finding::new(
            &main.path,
            0..0,
            format!("`{name}` has no copy in {}", paths::parent(place)),
        ),
        Some(copied) => {
            let files = series(
                differences.iter().map(|one| format!("`{}`", one.name)),
                FILES_SHOWN,
            );
            let title = format!("This copy of `{name}` differs from {source} in {files}");
            Finding::new(
                &first.copy.unwrap_or(copied).path,
                first.place(cx).unwrap_or_default(),
                title,
            )
        }
    };
    let fix = fix(cx, copy, &differences)
        .map(|changes| Fix::new(Safety::Unsafe, format!("copy it from {source}"), changes));
    let finding = finding
        .key(paths::parent(place))
        .graded(Severity::Error)
        .repeats(differences.len())
        .help(format!(
            "make any change in {source}, and copy that folder to {place}"
        ));
    Some(finding.fix_or_why_not(fix.map_err(Some)))
}

fn differences<'a>(cx: &'a Context, original: &'a Node, copy: &str) -> Vec<Difference<'a>> {
    let tree = cx.tree;
    let folder = tree.get(copy);
    let name_in = |folder: &'a Node, file: &'a Node| {
        paths::within(&file.path, &folder.path).unwrap_or_default()
    };
    let mut found = Vec::new();
    for file in tree.files_below(original) {
        let name = name_in(original, file);
        let copy = folder.and_then(|folder| tree.join(folder, name));
        if !copy.is_some_and(|copy| is_same(cx, file, copy)) {
            found.push(Difference {
                name,
                original: Some(file),
                copy,
            });
        }
    }
    if let Some(folder) = folder {
        let extra = tree
            .files_below(folder)
            .filter(|file| tree.join(original, name_in(folder, file)).is_none());
        found.extend(extra.map(|file| Difference {
            name: name_in(folder, file),
            original: None,
            copy: Some(file),
        }));
    }
    found
}

/// Git may give the two other line ends.
fn is_same(cx: &Context, a: &Node, b: &Node) -> bool {
    if a.path == b.path {
        return true;
    }
    let (Some(a), Some(b)) = (cx.tree.open(a), cx.tree.open(b)) else {
        return true;
    };
    a.text.lines().eq(b.text.lines())
}

/// The error says why the copy must be made by hand.
fn fix(cx: &Context, folder: &str, differences: &[Difference]) -> Result<Vec<Change>, String> {
    let mut changes = Vec::new();
    for Difference {
        name,
        original,
        copy,
    } in differences
    {
        let original = original
            .ok_or_else(|| format!("only the copy has `{name}`, and no fix deletes a file"))?;
        let read = |file| {
            cx.tree.open(file).filter(|document| {
                document.condition.is_editable() && !document.summary().holds_credential()
            })
        };
        let no_text = || format!("`{name}` is no text that a patch may show");
        let wanted = read(original).ok_or_else(no_text)?;
        changes.push(match copy {
            Some(copy) => {
                let old = read(copy).ok_or_else(no_text)?;
                let lines = wanted
                    .text
                    .replace("\r\n", "\n")
                    .replace('\n', text::newline_of(&old.text));
                Change::rewrite(&copy.path, &old.text, &lines)
            }
            None => {
                let path = vacancy(cx.tree, &paths::join(folder, name));
                Change::Create {
                    path: path.ok_or_else(|| format!("`{name}` cannot be put there"))?,
                    text: wanted.text.clone(),
                }
            }
        });
    }
    Ok(changes)
}
