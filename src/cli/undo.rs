//! `skillfit undo`.

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::{Outcome, Plain, print, warn};
use crate::files::Environment;
use crate::report::{table, to_json};
use crate::text::{count, printable};
use crate::usage::journal::{Journal, Run, State};

#[derive(Args)]
pub(super) struct Arguments {
    /// The run to take back
    #[arg(value_name = "ID|latest", default_value = "latest")]
    id: String,
    /// List the runs instead
    #[arg(long, conflicts_with = "id")]
    list: bool,
    #[command(flatten)]
    plain: Plain,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let journal = Journal::of(&Environment::personal()?)?;
    if arguments.list {
        return list(&journal, arguments.plain.is_json()).map(|()| Outcome::Clean);
    }
    let _lock = journal.lock()?;
    let is_wanted = |run: &Result<Run, (String, _)>| match run {
        _ if arguments.id != "latest" => {
            *run.as_ref().map_or_else(|(id, _)| id, |run| &run.id) == arguments.id
        }
        run => run.as_ref().map_or(true, |run| run.state != State::Undone),
    };
    let found = journal.runs().into_iter().rfind(is_wanted);
    if found.is_none() && arguments.id == "latest" {
        return print(if arguments.plain.is_json() {
            "{\"id\": null, \"conflicts\": []}\n"
        } else {
            "There is nothing to undo.\n"
        })
        .map(|()| Outcome::Clean);
    }
    let mut run = found
        .with_context(|| {
            format!(
                "there is no run `{}`; `skillfit undo --list` shows them",
                arguments.id
            )
        })?
        .map_err(|(_, error)| error)?;
    let waiting = run.waiting();
    let conflicts = journal.undo(&mut run)?;
    if arguments.plain.is_json() {
        print(&to_json(&json!({"id": run.id, "conflicts": conflicts})))?;
    } else {
        for conflict in &conflicts {
            let backup = conflict
                .backup
                .as_ref()
                .map_or("It did not exist before.".to_owned(), |backup| {
                    format!("Its backup is {}", backup.display())
                });
            print(&format!(
                "{}\n",
                printable(&format!(
                    "Conflict: our edit to {} has been changed, so the file is left alone. {backup}",
                    conflict.path.display()
                ))
            ))?;
        }
        let again = if conflicts.is_empty() {
            String::new()
        } else {
            format!(
                " Settle the {} and run `skillfit undo {}` again.",
                count(conflicts.len(), "conflict"),
                run.id
            )
        };
        print(&format!(
            "Restored {} of run {}.{again}\n",
            count(waiting - conflicts.len(), "file"),
            run.id
        ))?;
    }
    Ok(if conflicts.is_empty() {
        Outcome::Clean
    } else {
        Outcome::Findings
    })
}

fn list(journal: &Journal, as_json: bool) -> Result<()> {
    let runs: Vec<_> = journal
        .runs()
        .into_iter()
        .filter_map(|run| {
            run.map_err(|(_, error)| warn(&format!("warning: {error:#}")))
                .ok()
        })
        .collect();
    let state = |run: &Run| match run.state {
        State::Undone => "undone",
        _ if run.waiting() < run.files.len() => "partly undone",
        State::Applied => "applied",
        State::Interrupted => "interrupted",
    };
    print(&match as_json {
        true => to_json(
            &json!({"runs": runs.iter().map(|run| json!({"id": run.id, "time": run.time, "state": state(run), "skills": run.skills})).collect::<Vec<_>>()}),
        ),
        false if runs.is_empty() => "There are no runs.\n".to_owned(),
        false => table(
            &["id", "state", ">skills", ">files"],
            runs.iter().map(|run| {
                vec![
                    run.id.clone(),
                    state(run).to_owned(),
                    run.skills.len().to_string(),
                    run.files.len().to_string(),
                ]
            }),
        ),
    })
}
