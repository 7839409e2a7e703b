//! `skillfit init`: a config, a workflow and a hook that fit the repository. It overwrites nothing.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;

use super::{Common, Outcome, ensure_stays_inside, print};
use crate::analysis::ChosenHosts;
use crate::config::CONFIG_FILE;
use crate::engine::Workspace;
use crate::files::git;
use crate::fix::file::{self, Expected};
use crate::rules::Severity;
use crate::text::count;

const HOOKS_FILE: &str = ".pre-commit-config.yaml";
const WORKFLOW_FILE: &str = ".github/workflows/skillfit.yml";
const UNKNOWN_REPOSITORY: &str = "OWNER/skillfit";

#[derive(Args)]
pub(super) struct Arguments {
    /// The GitHub repository that holds the Action [default: the one that built this release]
    #[arg(long, value_name = "OWNER/NAME", value_parser = parse_repository)]
    action: Option<String>,
    #[command(flatten)]
    common: Common,
}

fn parse_repository(text: &str) -> Result<String, &'static str> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    text.split_once('/')
        .filter(|(owner, name)| is_name(owner) && is_name(name))
        .map(|_| text.to_owned())
        .ok_or("expected OWNER/NAME")
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let workspace = arguments.common.workspace(&[])?;
    let analysis = workspace.check()?;
    let errors = analysis.count(Severity::Error);
    let hook_arguments = if errors > 0 { " --base HEAD" } else { "" };
    let hook = include_str!("templates/hook.yml").replace("ARGUMENTS", hook_arguments);
    let workflow = workflow(arguments, &workspace.environment().root);

    let mut said = write(&workspace, CONFIG_FILE, &config(&analysis.hosts))?;
    said += &write(&workspace, WORKFLOW_FILE, &workflow)?;
    said += &match workspace.saved_text(HOOKS_FILE) {
        Some(hooks) if !hooks.contains("skillfit") => {
            format!("Kept {HOOKS_FILE}. Add this under `repos:`\n\n{hook}\n")
        }
        _ => write(&workspace, HOOKS_FILE, &format!("repos:\n{hook}"))?,
    };
    if errors > 0 {
        said += &format!("This repository has {} today. ", count(errors, "error"));
        said += "The workflow and the hook fail only on new ones.\n";
    }
    print(&said)?;
    Ok(Outcome::Clean)
}

/// A host that is named counts as in use. So where some are only shipped to, detection stays on.
fn config(hosts: &ChosenHosts) -> String {
    let ids: Vec<_> = hosts
        .all
        .iter()
        .map(|host| format!("\"{}\"", host.id))
        .collect();
    let sign = if hosts.are_all_in_use { "" } else { "# " };
    include_str!("templates/skillfit.toml").replace(
        "hosts = [HOSTS]",
        &format!("{sign}hosts = [{}]", ids.join(", ")),
    )
}

fn workflow(arguments: &Arguments, root: &str) -> String {
    let built_from = option_env!("SKILLFIT_REPOSITORY").unwrap_or(UNKNOWN_REPOSITORY);
    let repository = arguments.action.as_deref().unwrap_or(built_from);
    let action = format!("{repository}@v{}", env!("CARGO_PKG_VERSION"));
    let quoted_branch = serde_json::Value::from(default_branch(root)).to_string();
    include_str!("templates/workflow.yml")
        .replace("ACTION", &action)
        .replace("BRANCH", &quoted_branch)
}

/// Writes a file unless it is there, and says what it did.
fn write(workspace: &Workspace, name: &str, text: &str) -> Result<String> {
    let path = Path::new(&workspace.environment().root).join(name);
    if path.symlink_metadata().is_ok() {
        return Ok(format!("Kept {name}.\n"));
    }
    ensure_stays_inside(workspace.environment(), &path)?;
    file::make_folders_for(&path)
        .and_then(|()| file::put(&path, Expected::Nothing, text.as_bytes()))
        .with_context(|| format!("cannot write {name}"))?;
    let mut said = format!("Wrote {name}.\n");
    if name == HOOKS_FILE {
        said += "  `pre-commit install` switches it on.\n";
    }
    if text.contains(UNKNOWN_REPOSITORY) {
        said += &format!("  Replace {UNKNOWN_REPOSITORY} in it ");
        said += "with the repository that you got skillfit from.\n";
    }
    Ok(said)
}

fn default_branch(root: &str) -> String {
    let named = |reference| git::run(root, &["symbolic-ref", "--short", reference]).ok();
    named("refs/remotes/origin/HEAD")
        .or_else(|| named("HEAD"))
        .map_or("main".to_owned(), |branch| {
            branch.trim().trim_start_matches("origin/").to_owned()
        })
}
