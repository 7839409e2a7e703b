//! The commit that a run is about and the one that its change starts from, fetched if the checkout lacks them.

use anyhow::{Context, Result, bail};

use super::Run;
use crate::files::{Repository, git};

/// Enough history for a branch's own head to meet its base.
const BRANCH_DEPTH: usize = 300;

/// The pull request's head, if the work tree does not hold it and so must not be what is checked.
pub fn commit_to_check(run: &Run, repository: &Repository) -> Result<Option<String>> {
    let Some(head) = run.head().filter(|head| is_commit_id(head)) else {
        return Ok(None);
    };
    let checked_out = git::commit_of(&repository.root, "HEAD")?;
    // On other events, a job may well check out something else on purpose.
    let shows_the_base =
        run.event_name == "pull_request_target" || run.base() == Some(&checked_out);
    if !shows_the_base || holds(repository, &checked_out, head)? {
        return Ok(None);
    }
    if git::commit_of(&repository.root, head).is_err() {
        repository.fetch_commits(&[head], BRANCH_DEPTH).with_context(|| {
            format!("the checkout does not hold the pull request, and its head {head} could not be fetched")
        })?;
    }
    Ok(Some(head.to_owned()))
}

fn holds(repository: &Repository, commit: &str, head: &str) -> Result<bool> {
    let is_ancestor = || {
        git::run(
            &repository.root,
            &["merge-base", "--is-ancestor", head, commit],
        )
        .is_ok()
    };
    Ok(commit == head
        || git::parents_of(&repository.root, commit)?
            .iter()
            .any(|parent| parent == head)
        || is_ancestor())
}

/// `None` if the event has no base, as on a schedule or a branch's first push.
pub fn base(run: &Run, repository: &Repository, checked: &str) -> Result<Option<String>> {
    let root = &repository.root;
    let (checked, parents) = (
        git::commit_of(root, checked)?,
        git::parents_of(root, checked)?,
    );
    let is_merge_ref = parents.len() == 2
        && run.event_name.starts_with("pull_request")
        && run.head() != Some(&checked);
    let base = match run.base() {
        // The merge commit is newer than the event, so its first parent beats the event's base.
        _ if is_merge_ref => Some(parents[0].as_str()),
        Some(base) => Some(base),
        None => run.event["merge_group"]["base_sha"]
            .as_str()
            .or(run.event["before"].as_str()),
    };
    let Some(base) = base.filter(|base| is_commit_id(base)) else {
        return Ok(None);
    };
    let is_branch = !is_merge_ref && run.base().is_some();
    if is_branch
        && repository.is_shallow()?
        && git::run(root, &["merge-base", base, &checked]).is_err()
    {
        repository
            .fetch_commits(&[base, &checked], BRANCH_DEPTH)
            .ok();
    }
    if git::commit_of(root, base).is_err() {
        repository.fetch_commits(&[base], 1)?;
    }
    if git::commit_of(root, base).is_err() {
        bail!("the server did not send {base}");
    }
    Ok(Some(base.to_owned()))
}

/// A branch's first push has only zeros for its `before`.
fn is_commit_id(id: &str) -> bool {
    id.len() >= 40
        && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        && id.bytes().any(|byte| byte != b'0')
}
