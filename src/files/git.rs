//! The git command line, limited to plumbing that runs no hook and fetches nothing by itself.

use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};

pub fn command(root: &str) -> Command {
    let mut git = Command::new("git");
    // A hook of the checked repository must not run, and in a container the mount belongs to
    // another user.
    git.args([
        "-c",
        "core.fsmonitor=false",
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        &format!("safe.directory={root}"),
    ]);
    git.env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_NO_LAZY_FETCH", "1");
    // These would change what a pattern means.
    git.env_remove("GIT_LITERAL_PATHSPECS")
        .env_remove("GIT_NOGLOB_PATHSPECS")
        .env_remove("GIT_GLOB_PATHSPECS");
    git.current_dir(root).stdin(Stdio::null());
    git
}

pub fn run(root: &str, arguments: &[&str]) -> Result<String> {
    run_with(command(root), arguments)
}

pub(super) fn run_with(mut git: Command, arguments: &[&str]) -> Result<String> {
    let output = git
        .args(arguments)
        .output()
        .context("git could not be started; is it installed?")?;
    printed(output, arguments[0])
}

pub(super) fn printed(output: Output, subcommand: &str) -> Result<String> {
    if !output.status.success() {
        bail!(
            "git {subcommand} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
    }
    Ok(String::from_utf8(output.stdout)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// Adds settings through the environment, where a key may hold any character and no process list
/// shows a value.
pub(super) fn configure(git: &mut Command, settings: impl IntoIterator<Item = (String, String)>) {
    let mut count = std::env::var("GIT_CONFIG_COUNT")
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(0_usize);
    for (key, value) in settings {
        git.env(format!("GIT_CONFIG_KEY_{count}"), key)
            .env(format!("GIT_CONFIG_VALUE_{count}"), value);
        count += 1;
    }
    git.env("GIT_CONFIG_COUNT", count.to_string());
}

/// The index's paths in byte order; none if git is not there to ask.
pub fn tracked_files(root: &str) -> Vec<String> {
    run(root, &["ls-files", "-z"])
        .unwrap_or_default()
        .split_terminator('\0')
        .map(str::to_owned)
        .collect()
}

pub fn commit_of(root: &str, reference: &str) -> Result<String> {
    let commit = run(
        root,
        &[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{reference}^{{commit}}"),
        ],
    )?;
    Ok(commit.trim().to_owned())
}

/// A commit's parents as its object names them, which a shallow clone knows too.
pub fn parents_of(root: &str, commit: &str) -> Result<Vec<String>> {
    let object = run(root, &["cat-file", "commit", commit])?;
    let header = object.lines().take_while(|line| !line.is_empty());
    Ok(header
        .filter_map(|line| line.strip_prefix("parent "))
        .map(str::to_owned)
        .collect())
}
