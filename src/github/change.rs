//! The commit that a run is about and the one that its change starts from, fetched if the checkout
//! lacks them.

use anyhow::{Context, Result, bail};

use super::Run;
use crate::files::{Repository, git};

/// Enough history for a branch's own head to meet its base.
const BRANCH_DEPTH: usize = 300;
const SHORTEST_COMMIT_ID: usize = 40;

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
        let fetching = repository.fetch_commits(&[head], BRANCH_DEPTH);
        fetching.with_context(|| {
            format!(
                "the checkout does not hold the pull request, \
                 and its head {head} could not be fetched"
            )
        })?;
    }

    Ok(Some(head.to_owned()))
}

fn holds(repository: &Repository, commit: &str, head: &str) -> Result<bool> {
    let root = &repository.root;
    // A shallow clone knows a commit's parents, but no ancestry.
    if commit == head
        || git::parents_of(root, commit)?
            .iter()
            .any(|parent| parent == head)
    {
        return Ok(true);
    }
    Ok(git::run(root, &["merge-base", "--is-ancestor", head, commit]).is_ok())
}

/// `None` if the event has no base, as on a schedule or a branch's first push.
pub fn base(run: &Run, repository: &Repository, checked: &str) -> Result<Option<String>> {
    let checked = git::commit_of(&repository.root, checked)?;
    // The merge commit is newer than the event, so its first parent beats the event's base.
    if let Some(parent) = first_parent_of_merge(run, repository, &checked)? {
        return fetched(repository, &parent).map(Some);
    }
    let base = run
        .base()
        .or(run.event["merge_group"]["base_sha"].as_str())
        .or(run.event["before"].as_str());
    let Some(base) = base.filter(|base| is_commit_id(base)) else {
        return Ok(None);
    };
    if run.base().is_some() {
        deepen_until_they_meet(repository, base, &checked)?;
    }
    fetched(repository, base).map(Some)
}

/// `None` unless `commit` is the merge that GitHub makes to try a pull request.
fn first_parent_of_merge(
    run: &Run,
    repository: &Repository,
    commit: &str,
) -> Result<Option<String>> {
    if !run.event_name.starts_with("pull_request") || run.head() == Some(commit) {
        return Ok(None);
    }
    match &git::parents_of(&repository.root, commit)?[..] {
        [first, _] => Ok(Some(first.clone())),
        _ => Ok(None),
    }
}

fn deepen_until_they_meet(repository: &Repository, base: &str, head: &str) -> Result<()> {
    if repository.is_shallow()? && git::run(&repository.root, &["merge-base", base, head]).is_err()
    {
        // If this fails, the base alone may still be had.
        repository.fetch_commits(&[base, head], BRANCH_DEPTH).ok();
    }
    Ok(())
}

fn fetched(repository: &Repository, commit: &str) -> Result<String> {
    if git::commit_of(&repository.root, commit).is_err() {
        repository.fetch_commits(&[commit], 1)?;
    }
    if git::commit_of(&repository.root, commit).is_err() {
        bail!("the server did not send {commit}");
    }
    Ok(commit.to_owned())
}

/// A branch's first push has only zeros for its `before`.
fn is_commit_id(id: &str) -> bool {
    id.len() >= SHORTEST_COMMIT_ID
        && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        && id.bytes().any(|byte| byte != b'0')
}
