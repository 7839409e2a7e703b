//! The folders under `[[mirrors]]`, which must have every file of the source's skills.

use rayon::prelude::*;

use super::difference::{differences, named_entries};
use crate::config::Mirror;
use crate::files::{Node, Tree, Unreached};
use crate::paths;
use crate::rules::shared::{Context, Finding, Fix, Safety, Severity};
use crate::skill::SKILL_FILE;
use crate::text::series;

const FILES_SHOWN: usize = 3;
/// A source may keep its skills in groups.
const SKILL_LEVELS: usize = 3;

pub(super) fn check(cx: &Context, mirror: &Mirror, out: &mut Vec<Finding>) {
    let tree = cx.tree;
    let Some(source) = tree
        .get(mirror.source.get_ref())
        .filter(|source| source.is_folder())
    else {
        let title = format!("The source `{}` is not a folder", mirror.source.get_ref());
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
    let mut skills = named_entries(tree, source, SKILL_LEVELS, &|folder| {
        !is_skill(tree, folder)
    });
    skills.retain(|(_, folder)| is_skill(tree, folder));
    for copies in &mirror.copies {
        let Some(root) = real_root(tree, copies.get_ref()) else {
            continue;
        };
        out.par_extend(skills.par_iter().filter_map(|(name, original)| {
            let finding = check_skill(cx, original, &paths::join(&root, name))?;
            Some(match rival_source(cx, mirror, copies.get_ref(), name) {
                Some(rival) => finding
                    .fix(None)
                    .fix_or_why_not(Err(Some(format!("{rival} has a skill for the same place")))),
                None => finding,
            })
        }));
    }
}

fn is_skill(tree: &Tree, folder: &Node) -> bool {
    tree.join(folder, SKILL_FILE).is_some()
}

/// `None` for a folder that no checkout has, since git ignores it.
fn real_root(tree: &Tree, written: &str) -> Option<String> {
    let path = paths::normalize(&paths::join(&tree.environment.root, written));
    match tree.reach(tree.root(), &path) {
        Ok(folder) => Some(folder.path.to_string())
            .filter(|real| !tree.would_ignore(&paths::join(real, "skill"))),
        Err(Unreached::Ignored) => None,
        Err(_) => (!tree.would_ignore(&paths::join(&path, "skill"))).then_some(path),
    }
}

fn rival_source<'c>(cx: &'c Context, own: &Mirror, copies: &str, name: &str) -> Option<&'c str> {
    let has_same_copies = |mirror: &&Mirror| {
        mirror
            .copies
            .iter()
            .any(|other| paths::normalize(other.get_ref()) == paths::normalize(copies))
    };
    let sources = cx
        .policy
        .mirrors
        .iter()
        .filter(has_same_copies)
        .map(|mirror| mirror.source.get_ref().as_str());
    sources
        .filter(|source| source != own.source.get_ref())
        .find(|source| cx.tree.get(&paths::join(source, name)).is_some())
}

fn check_skill(cx: &Context, original: &Node, copy: &str) -> Option<Finding> {
    let main = cx.tree.join(original, SKILL_FILE)?;
    let differences = differences(cx.tree, original, copy);
    let first = differences.first()?;
    let (name, source, place) = (
        paths::name(copy),
        cx.relative(&original.path),
        cx.relative(copy),
    );
    let mut finding = match cx.tree.file(&paths::join(copy, SKILL_FILE)) {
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
            let title = format!("The copy {place} differs from {source} in {files}");
            Finding::new(
                &first.copy.unwrap_or(copied).path,
                first.place(cx.tree).unwrap_or_default(),
                title,
            )
        }
    };
    finding.source = Some(first.original.unwrap_or(main).path.clone());
    let changes: Result<Vec<_>, _> = differences
        .iter()
        .map(|one| one.change(cx.tree, copy))
        .collect();
    let fix = changes.map(|changes| {
        Fix::new(
            Safety::Unsafe,
            format!("write {place} from its source"),
            changes,
        )
        .for_one_copy()
    });
    let finding = finding
        .key(paths::parent(place))
        .graded(Severity::Error)
        .repeats(differences.len())
        .help(format!(
            "make any change in {source}, and copy that folder to {place}"
        ));
    Some(finding.fix_or_why_not(fix.map_err(Some)))
}
