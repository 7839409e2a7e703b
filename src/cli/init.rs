//! `skillfit init`: a config, a workflow and a hook that fit the repository. It overwrites nothing.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;

use super::{Common, Outcome, ensure_stays_inside, print};
use crate::config::CONFIG_FILE;
use crate::files::{Disk, Tree, git};
use crate::fix::file::{self, Expected};
use crate::project::Project;
use crate::rules::Severity;
use crate::setup::Setup;
use crate::text::count;

const HOOKS_FILE: &str = ".pre-commit-config.yaml";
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
    let (environment, flags) = arguments.common.resolve(&[])?;
    let tree = Tree::new(&environment, &Disk);
    let setup = Setup::load(&tree, &flags)?;
    let project = Project::load(&tree, &setup.request);
    let errors = setup
        .check(&project)
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .count();
    let repository = arguments
        .action
        .as_deref()
        .or(option_env!("SKILLFIT_REPOSITORY"));

    let hosts: Vec<_> = project
        .hosts
        .iter()
        .map(|host| format!("\"{}\"", host.id))
        .collect();
    let config = include_str!("templates/skillfit.toml").replace("HOSTS", &hosts.join(", "));
    let action = format!(
        "{}@v{}",
        repository.unwrap_or(UNKNOWN_REPOSITORY),
        env!("CARGO_PKG_VERSION")
    );
    let workflow = include_str!("templates/workflow.yml")
        .replace("ACTION", &action)
        .replace(
            "BRANCH",
            &serde_json::Value::from(default_branch(&environment.root)).to_string(),
        );
    let hook = include_str!("templates/hook.yml")
        .replace("ARGUMENTS", if errors > 0 { " --base HEAD" } else { "" });

    let mut said = String::new();
    for (name, text) in [
        (CONFIG_FILE, config),
        (".github/workflows/skillfit.yml", workflow),
        (HOOKS_FILE, format!("repos:\n{hook}")),
    ] {
        let path = Path::new(&environment.root).join(name);
        if path.symlink_metadata().is_ok() {
            let lacks_hook = name == HOOKS_FILE
                && tree
                    .text(name)
                    .is_some_and(|hooks| !hooks.contains("skillfit"));
            said += &if lacks_hook {
                format!("Kept {name}. Add this under `repos:`\n\n{hook}\n")
            } else {
                format!("Kept {name}.\n")
            };
            continue;
        }
        ensure_stays_inside(&environment, &path)?;
        file::make_folders_for(&path)
            .and_then(|()| file::put(&path, Expected::Nothing, text.as_bytes()))
            .with_context(|| format!("cannot write {name}"))?;
        said += &format!("Wrote {name}.\n");
        if name == HOOKS_FILE {
            said += "  `pre-commit install` switches it on.\n";
        }
        if text.contains(UNKNOWN_REPOSITORY) {
            said += &format!(
                "  Replace {UNKNOWN_REPOSITORY} in it with the repository that you got skillfit from.\n"
            );
        }
    }
    if errors > 0 {
        said += &format!(
            "This repository has {} today. The workflow and the hook fail only on new ones.\n",
            count(errors, "error")
        );
    }
    print(&said).map(|()| Outcome::Clean)
}

fn default_branch(root: &str) -> String {
    let named = |reference| git::run(root, &["symbolic-ref", "--short", reference]).ok();
    named("refs/remotes/origin/HEAD")
        .or_else(|| named("HEAD"))
        .map_or("main".to_owned(), |branch| {
            branch.trim().trim_start_matches("origin/").to_owned()
        })
}
