//! `skillfit undo`.

use anyhow::{Result, ensure};
use clap::Args;

use super::{Outcome, Plain, print, warn};
use crate::files::Environment;
use crate::report::undo as report;
use crate::usage::journal::{Journal, Run, State};

const LATEST: &str = "latest";

#[derive(Args)]
pub(super) struct Arguments {
    /// The run to take back
    #[arg(value_name = "ID|latest", default_value = LATEST)]
    id: String,
    /// List the runs instead
    #[arg(long, conflicts_with = "id")]
    list: bool,
    #[command(flatten)]
    plain: Plain,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let journal = Journal::of(&Environment::personal()?)?;
    let is_json = arguments.plain.is_json();
    if arguments.list {
        let runs = readable_runs(&journal);
        print(&if is_json {
            report::runs_as_json(&runs)
        } else {
            report::runs(&runs)
        })?;
        return Ok(Outcome::Clean);
    }
    let _lock = journal.lock()?;
    let Some(mut run) = find(&journal, &arguments.id)? else {
        print(if is_json {
            report::NOTHING_AS_JSON
        } else {
            report::NOTHING
        })?;
        return Ok(Outcome::Clean);
    };
    let waiting = run.waiting();
    let conflicts = journal.undo(&mut run)?;
    if is_json {
        print(&report::undone_as_json(&run, &conflicts))?;
    } else {
        print(&report::undone(&run, waiting - conflicts.len(), &conflicts))?;
    }
    if conflicts.is_empty() {
        return Ok(Outcome::Clean);
    }
    Ok(Outcome::Findings)
}

/// `None` if the latest run is asked for, and all are undone. A run that cannot be read is never
/// passed over.
fn find(journal: &Journal, id: &str) -> Result<Option<Run>> {
    let wants_latest = id == LATEST;
    for run in journal.runs().into_iter().rev() {
        match run {
            Ok(run) if run.id == id => return Ok(Some(run)),
            Ok(run) if wants_latest && run.state != State::Undone => return Ok(Some(run)),
            Err((its_id, error)) if wants_latest || its_id == id => return Err(error),
            _ => {}
        }
    }
    ensure!(
        wants_latest,
        "there is no run `{id}`; `skillfit undo --list` shows them"
    );
    Ok(None)
}

fn readable_runs(journal: &Journal) -> Vec<Run> {
    let mut runs = Vec::new();
    for run in journal.runs() {
        match run {
            Ok(run) => runs.push(run),
            Err((_, error)) => warn(&format!("warning: {error:#}")),
        }
    }
    runs
}
