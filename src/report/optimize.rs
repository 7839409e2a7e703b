//! `optimize`, for people and for programs. `run` is the journal's id, once the plan is carried
//! out.

use serde_json::json;

use super::to_json;
use crate::files::Environment;
use crate::text::{count, printable_lines, series};
use crate::usage::audit::{Optimization, Saving};
use crate::usage::hide::Step;

const FILES_SHOWN: usize = 4;
const NAMES_SHOWN: usize = 30;

pub fn json(optimization: &Optimization, run: Option<&str>) -> String {
    to_json(&json!({
        "applied": run.is_some(),
        "id": run,
        "skills": optimization.plan.steps,
        "savings": optimization.savings,
        "notices": optimization.notices,
    }))
}

pub fn human(optimization: &Optimization, environment: &Environment, run: Option<&str>) -> String {
    let verb = if run.is_some() { "Hid" } else { "Would hide" };
    let has_edits = !optimization.plan.drafts.is_empty();
    let mut lines = Vec::new();
    for step in &optimization.plan.steps {
        lines.extend(step_lines(step, verb, environment));
    }
    if has_edits {
        lines.extend(optimization.savings.iter().flat_map(saving_lines));
    }
    lines.extend_from_slice(&optimization.notices);
    let stay_startable = optimization
        .plan
        .steps
        .iter()
        .all(|step| step.turned_off_on.is_empty());
    lines.push(what_next(run, has_edits, stay_startable));
    printable_lines(lines)
}

fn step_lines(step: &Step, verb: &str, environment: &Environment) -> Vec<String> {
    let mut lines = Vec::new();
    if !step.files.is_empty() {
        let files = series(
            step.files.iter().map(|file| environment.friendly(file)),
            FILES_SHOWN,
        );
        lines.push(format!("{verb} {}: {files}", step.name));
        for host in &step.turned_off_on {
            lines.push(format!(
                "  {host} can only turn it off, so there it cannot be started by hand either."
            ));
        }
        if let Some(caveat) = &step.caveat {
            lines.push(format!("  It may have gone unused because {caveat}."));
        }
    }
    for obstacle in &step.obstacles {
        lines.push(format!("{} stays listed: {obstacle}.", step.name));
    }
    lines
}

fn saving_lines(saving: &Saving) -> Vec<String> {
    let size = |skills, tokens| format!("{} in {}", count(skills, "skill"), count(tokens, "token"));
    let before = size(saving.listed_before, saving.tokens_before);
    let after = size(saving.listed_after, saving.tokens_after);
    let mut lines = vec![format!(
        "{}: from {before} to {after} a request.",
        saving.host
    )];
    if !saving.descriptions_back.is_empty() {
        let names = series(&saving.descriptions_back, NAMES_SHOWN);
        lines.push(format!("  These get their descriptions back: {names}."));
    }
    lines
}

fn what_next(run: Option<&str>, has_edits: bool, stay_startable: bool) -> String {
    if let Some(id) = run {
        let comfort = if stay_startable {
            "Each can still be started by hand. "
        } else {
            ""
        };
        return format!("{comfort}`skillfit undo {id}` takes this back.");
    }
    if !has_edits {
        return "Nothing to hide. `skillfit audit` gives the reasons.".to_owned();
    }
    "This was a dry run. --apply makes the changes, and `skillfit undo` takes them back.".to_owned()
}
