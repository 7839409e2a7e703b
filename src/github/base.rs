//! The commit that a run's change starts from, fetched if the checkout is shallow.

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Run, variable};
use crate::workspace::git;

/// Enough history for a branch that was checked out by its own head to meet its base.
const BRANCH_DEPTH: &str = "--depth=300";

/// `None` if the event has no base, as on a schedule or a branch's first push.
pub fn find(run: &Run, root: &str, token: Option<&str>) -> Result<Option<String>> {
    let head = git::run(root, &["cat-file", "-p", "HEAD"])?;
    let parents: Vec<_> =
        head.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.strip_prefix("parent ")).collect();
    let pull = &run.event["pull_request"];
    let is_own_head =
        || run.head().is_some_and(|head| git::commit_of(root, "HEAD").is_ok_and(|checked_out| checked_out == head));
    let (base, is_branch) = match parents[..] {
        // The merge commit is newer than the event, so its first parent beats the event's base.
        [base, _] if run.event_name.starts_with("pull_request") && !is_own_head() => (Some(base), false),
        _ if pull.is_object() => (pull["base"]["sha"].as_str(), true),
        _ => (run.event["merge_group"]["base_sha"].as_str().or(run.event["before"].as_str()), false),
    };
    let is_commit_id = |id: &&str| {
        id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) && id.bytes().any(|byte| byte != b'0')
    };
    let Some(base) = base.filter(is_commit_id) else { return Ok(None) };
    let is_shallow = git::run(root, &["rev-parse", "--is-shallow-repository"])?.trim() == "true";
    if is_branch && is_shallow && git::run(root, &["merge-base", base, "HEAD"]).is_err() {
        fetch(root, &[BRANCH_DEPTH, "origin", base, &git::commit_of(root, "HEAD")?], token).ok();
    }
    if git::commit_of(root, base).is_err() {
        fetch(root, &["--depth=1", "origin", base][usize::from(!is_shallow)..], token)?;
    }
    Ok(Some(base.to_owned()))
}

/// Tries the checkout's own credentials first. The token goes by the environment, where no process list shows it.
fn fetch(root: &str, what: &[&str], token: Option<&str>) -> Result<()> {
    let mut git = git::command(root);
    git.args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]).args(what);
    let mut output = git.output()?;
    if let (false, Some(token), Some(server)) = (output.status.success(), token, variable("GITHUB_SERVER_URL")) {
        let header = format!("AUTHORIZATION: basic {}", BASE64_STANDARD.encode(format!("x-access-token:{token}")));
        output = git
            .env("GIT_CONFIG_COUNT", "1")
            .env("GIT_CONFIG_KEY_0", format!("http.{server}/.extraheader"))
            .env("GIT_CONFIG_VALUE_0", header)
            .output()?;
    }
    if !output.status.success() {
        bail!("git fetch failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(())
}
