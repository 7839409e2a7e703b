//! The git command line, limited to plumbing that runs no hook.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

pub fn command(root: &str) -> Command {
    let mut git = Command::new("git");
    // A hook of the checked repository must not run, and in a container the mount belongs to another user.
    git.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", &format!("safe.directory={root}")]);
    git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0").current_dir(root).stdin(Stdio::null());
    // These would change what a pattern means.
    git.env_remove("GIT_LITERAL_PATHSPECS").env_remove("GIT_NOGLOB_PATHSPECS").env_remove("GIT_GLOB_PATHSPECS");
    git
}

pub fn run(root: &str, arguments: &[&str]) -> Result<String> {
    let output = command(root).args(arguments).output().context("git could not be started; is it installed?")?;
    if !output.status.success() {
        bail!("git {} failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8(output.stdout).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// The index's paths in byte order; none if git is not there to ask.
pub fn tracked_files(root: &str) -> Vec<String> {
    run(root, &["ls-files", "-z"]).unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
}

pub fn commit_of(root: &str, reference: &str) -> Result<String> {
    let commit =
        run(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")])?;
    Ok(commit.trim().to_owned())
}
