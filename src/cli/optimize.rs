//! `skillfit optimize`.

use anyhow::Result;
use clap::Args;

use super::audit::Judging;
use super::{Outcome, print, warn};
use crate::engine::OptimizeOptions;
use crate::report;
use crate::usage::journal::Journal;

#[derive(Args)]
pub(super) struct Arguments {
    /// Make the changes
    #[arg(long)]
    apply: bool,
    /// Hide only these, of the skills whose verdict is `hide`; a file that git tracks may then be
    /// edited
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Hide at most this many, costliest first
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    judging: Judging,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let judging = &arguments.judging;
    let workspace = judging.workspace()?;
    let environment = workspace.environment();
    let journal = Journal::of(environment)?;
    // Taken before anything is read, so that a second run plans on the first one's result.
    let _lock = arguments.apply.then(|| journal.lock()).transpose()?;
    let options = OptimizeOptions {
        only: &arguments.only,
        limit: arguments.limit.unwrap_or(usize::MAX),
    };
    let optimization = judging.with_progress(|audit| workspace.optimize(audit, &options))?;
    for warning in &optimization.warnings {
        warn(warning);
    }

    let mut run = None;
    if arguments.apply && !optimization.plan.drafts.is_empty() {
        run = Some(journal.apply(environment, &optimization.plan)?);
    }
    if judging.plain.is_json() {
        print(&report::optimize::json(&optimization, run.as_deref()))?;
    } else {
        print(&report::optimize::human(
            &optimization,
            environment,
            run.as_deref(),
            judging.common.look(),
        ))?;
    }
    Ok(Outcome::Clean)
}
