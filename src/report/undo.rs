//! What `undo` has done, and the runs that it can take back.

use serde_json::{Value, json};

use super::layout::Column::{Number, Text};
use super::{Look, to_json};
use crate::text::{count, printable};
use crate::usage::journal::{Conflict, Run, State};

pub const NOTHING: &str = "There is nothing to undo.\n";
pub const NOTHING_AS_JSON: &str = "{\"id\": null, \"conflicts\": []}\n";

pub fn undone(run: &Run, restored: usize, conflicts: &[Conflict]) -> String {
    let mut text = String::new();
    for conflict in conflicts {
        text.extend([&printable(&conflict_in_words(conflict)), "\n"]);
    }
    let id = &run.id;
    text += &format!("Restored {} of run {id}.", count(restored, "file"));
    if !conflicts.is_empty() {
        let conflicts = count(conflicts.len(), "conflict");
        text += &format!(" Settle the {conflicts} and run `skillfit undo {id}` again.");
    }
    text + "\n"
}

fn conflict_in_words(conflict: &Conflict) -> String {
    let backup = match &conflict.backup {
        Some(backup) => format!("Its backup is {}", backup.display()),
        None => "It did not exist before.".to_owned(),
    };
    let path = conflict.path.display();
    format!("Conflict: our edit to {path} has been changed, so the file is left alone. {backup}")
}

pub fn undone_as_json(run: &Run, conflicts: &[Conflict]) -> String {
    to_json(&json!({"id": run.id, "conflicts": conflicts}))
}

pub fn runs(runs: &[Run]) -> String {
    if runs.is_empty() {
        return "There are no runs.\n".to_owned();
    }
    Look::default().table(
        &[Text("id"), Text("state"), Number("skills"), Number("files")],
        runs.iter().map(row),
    )
}

fn row(run: &Run) -> Vec<String> {
    let (skills, files) = (run.skills.len().to_string(), run.files.len().to_string());
    vec![run.id.clone(), state(run).to_owned(), skills, files]
}

pub fn runs_as_json(runs: &[Run]) -> String {
    let runs: Vec<_> = runs.iter().map(object).collect();
    to_json(&json!({"runs": runs}))
}

fn object(run: &Run) -> Value {
    json!({"id": run.id, "time": run.time, "state": state(run), "skills": run.skills})
}

fn state(run: &Run) -> &'static str {
    match run.state {
        State::Undone => "undone",
        _ if run.waiting() < run.files.len() => "partly undone",
        State::Applied => "applied",
        State::Interrupted => "interrupted",
    }
}
