//! Finding the repository in the job's workspace, where `actions/checkout` may have put it into a subfolder.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::variable;
use crate::files::git;
use crate::paths;
use crate::text::series;

const DEEPEST_CHECKOUT: usize = 4;

/// `None` if the workspace is a checkout itself, or has none below it. `chosen` is the first path to report on.
pub fn below(workspace: &Path, chosen: Option<&Path>) -> Result<Option<PathBuf>> {
    if workspace.join(".git").exists() {
        return Ok(None);
    }
    let checkouts = all_below(workspace);
    if let Some(holder) = chosen.and_then(|path| {
        checkouts
            .iter()
            .find(|root| workspace.join(path).starts_with(root))
    }) {
        return Ok(Some(holder.clone()));
    }
    let own: Vec<_> = checkouts
        .iter()
        .filter(|root| checkouts.len() == 1 || is_this_runs(root))
        .collect();
    match own[..] {
        [only] => Ok(Some(only.clone())),
        _ if checkouts.is_empty() => Ok(None),
        _ => {
            let names = checkouts
                .iter()
                .map(|root| paths::from_native(root.strip_prefix(workspace).unwrap_or(root)));
            bail!(
                "the workspace has several checkouts ({}); name one with `paths`",
                series(names, 5)
            )
        }
    }
}

fn all_below(workspace: &Path) -> Vec<PathBuf> {
    let mut checkouts = Vec::new();
    let mut walk = walkdir::WalkDir::new(workspace)
        .max_depth(DEEPEST_CHECKOUT)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = walk.next() {
        let Some(folder) = entry.ok().filter(|entry| entry.file_type().is_dir()) else {
            continue;
        };
        // A submodule or a worktree has a file of that name, and is no checkout of its own.
        let is_checkout = folder.path().join(".git").is_dir();
        if is_checkout || folder.file_name() == "node_modules" {
            walk.skip_current_dir();
        }
        checkouts.extend(is_checkout.then(|| folder.into_path()));
    }
    checkouts
}

fn is_this_runs(root: &Path) -> bool {
    let root = paths::from_native(root);
    let origin = git::run(&root, &["config", "--get", "remote.origin.url"])
        .unwrap_or_default()
        .to_lowercase();
    let has_its_name = |repository: String| {
        let before = origin
            .trim()
            .trim_end_matches(".git")
            .strip_suffix(&repository.to_lowercase());
        before.is_some_and(|before| before.ends_with(['/', ':']))
    };
    let has_its_commit =
        |commit: String| git::commit_of(&root, "HEAD").is_ok_and(|head| head == commit);
    variable("GITHUB_REPOSITORY").is_some_and(has_its_name)
        || variable("GITHUB_SHA").is_some_and(has_its_commit)
}
