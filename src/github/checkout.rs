//! Finding the repository in the job's workspace, where `actions/checkout` may have put it into a
//! subfolder.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::variable;
use crate::files::git;
use crate::paths;
use crate::text::series;

const DEEPEST_CHECKOUT: usize = 4;
const CHECKOUTS_SHOWN: usize = 5;

/// `None` if the workspace is a checkout itself, or has none below it. `chosen` is the first path
/// to report on.
pub fn below(workspace: &Path, chosen: Option<&Path>) -> Result<Option<PathBuf>> {
    if workspace.join(".git").exists() {
        return Ok(None);
    }
    let mut checkouts = all_below(workspace);
    if checkouts.len() <= 1 {
        return Ok(checkouts.pop());
    }
    if let Some(path) = chosen
        && let Some(holder) = checkouts
            .iter()
            .find(|root| workspace.join(path).starts_with(root))
    {
        return Ok(Some(holder.clone()));
    }
    let own: Vec<_> = checkouts.iter().filter(|root| is_this_runs(root)).collect();
    if let [only] = own[..] {
        return Ok(Some(only.clone()));
    }
    let relative = checkouts
        .iter()
        .map(|root| root.strip_prefix(workspace).unwrap_or(root));
    let names = series(relative.map(paths::from_native), CHECKOUTS_SHOWN);
    bail!("the workspace has several checkouts ({names}); name one with `paths`")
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
    variable("GITHUB_REPOSITORY").is_some_and(|name| is_clone_of(&root, &name))
        || variable("GITHUB_SHA").is_some_and(|commit| is_at(&root, &commit))
}

/// `name` is `OWNER/REPOSITORY`.
fn is_clone_of(root: &str, name: &str) -> bool {
    let origin = git::run(root, &["config", "--get", "remote.origin.url"]).unwrap_or_default();
    let origin = origin.trim().to_lowercase();
    let server = origin
        .trim_end_matches(".git")
        .strip_suffix(&name.to_lowercase());
    server.is_some_and(|server| server.ends_with(['/', ':']))
}

fn is_at(root: &str, commit: &str) -> bool {
    git::commit_of(root, "HEAD").is_ok_and(|head| head == commit)
}
