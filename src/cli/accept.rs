//! `skillfit accept`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Common, Outcome, print, print_patch, warn};
use crate::engine::Workspace;
use crate::fix;
use crate::report::accept as report;
use crate::skill::MARK;
use crate::text::{is_unprintable, printable_lines};

#[derive(Args)]
pub(super) struct Arguments {
    /// Accept only the findings under these paths
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Accept only the findings of these rules, even those that lose a skill
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    select: Vec<String>,
    /// Why, to be written beside each decision
    #[arg(long, value_name = "TEXT", value_parser = parse_reason)]
    reason: Option<String>,
    /// Print the decisions as a patch for `git apply`, and change nothing
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    common: Common,
}

/// It goes into a comment in the frontmatter, which some hosts end at any three dashes.
fn parse_reason(text: &str) -> Result<String, String> {
    let reason = text.trim();
    if reason.is_empty()
        || reason.contains(is_unprintable)
        || reason.contains("---")
        || reason.contains(MARK)
    {
        return Err(format!(
            "a reason is one line of text, without `---` or `{MARK}`"
        ));
    }
    Ok(reason.to_owned())
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let (environment, mut flags) = arguments.common.resolve(&arguments.paths)?;
    flags.select.clone_from(&arguments.select);
    let will_write = !arguments.diff;
    let _lock = will_write
        .then(|| fix::lock::repository(&environment.root))
        .transpose()?;
    let workspace = Workspace::on_disk(environment, flags);
    let acceptance = workspace.accept(arguments.reason.as_deref())?;
    let verdict = report::verdict(&acceptance, will_write);
    if will_write {
        fix::write::drafts(workspace.environment(), &acceptance.drafts)?;
        print(&printable_lines(
            report::decisions(&acceptance).iter().chain([&verdict]),
        ))?;
    } else {
        print_patch(&fix::patch::render(
            workspace.environment(),
            &acceptance.drafts,
        ))?;
        warn(&verdict);
    }
    Ok(Outcome::Clean)
}
