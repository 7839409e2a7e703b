//! `optimize`, for people and for programs. `run` is the journal's id, once the plan is carried
//! out.

use serde_json::json;

use super::{Look, to_json};
use crate::files::Environment;
use crate::text::{count, series, thousands};
use crate::usage::audit::{Optimization, Room, Saving};
use crate::usage::hide::Step;
use crate::usage::plugins::PluginVerdict;

const FILES_SHOWN: usize = 4;
const NAMES_SHOWN: usize = 30;

pub fn json(optimization: &Optimization, run: Option<&str>) -> String {
    to_json(&json!({
        "applied": run.is_some(),
        "id": run,
        "skills": optimization.plan.steps,
        "savings": optimization.savings,
        "plugins": optimization.plugins,
        "notices": optimization.notices,
    }))
}

pub fn human(
    optimization: &Optimization,
    environment: &Environment,
    run: Option<&str>,
    look: Look,
) -> String {
    let verb = if run.is_some() { "Hid" } else { "Would hide" };
    let has_edits = !optimization.plan.drafts.is_empty();
    let mut lines = Vec::new();
    for step in &optimization.plan.steps {
        lines.extend(step_lines(step, verb, environment));
    }
    if has_edits {
        lines.extend(optimization.savings.iter().flat_map(saving_lines));
    }
    lines.extend(optimization.plugins.iter().flat_map(plugin_lines));
    lines.extend_from_slice(&optimization.notices);
    let stay_startable = optimization
        .plan
        .steps
        .iter()
        .all(|step| step.turned_off_on.is_empty());
    lines.push(what_next(run, has_edits, stay_startable));
    look.lines(lines)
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
    // A plugin gets one verdict for all of its skills.
    for obstacle in step.obstacles.iter().filter(|_| step.plugin.is_none()) {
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
    lines.extend(
        saving
            .room
            .iter()
            .map(|room| format!("  That {}.", in_words(room))),
    );
    if !saving.descriptions_back.is_empty() {
        let names = series(&saving.descriptions_back, NAMES_SHOWN);
        lines.push(format!("  These get their descriptions back: {names}."));
    }
    lines
}

fn in_words(room: &Room) -> String {
    let (freed, needed, limit) = (
        thousands(room.freed),
        thousands(room.needed),
        thousands(room.limit),
    );
    let outcome = if room.fits {
        "then fits"
    } else {
        "still overflows"
    };
    format!(
        "frees {freed} {}, and the listing {outcome}: {needed} of {limit}",
        room.unit
    )
}

fn plugin_lines(plugin: &PluginVerdict) -> Vec<String> {
    let (name, unused, skills) = (&plugin.name, plugin.unused, count(plugin.skills, "skill"));
    if !plugin.may_go {
        let others = series(&plugin.others, FILES_SHOWN);
        return vec![format!(
            "Keep the plugin {name}, for {others}. {unused} of its {skills} could go, but a plugin is only disabled as a whole."
        )];
    }
    let mut lines = vec![format!(
        "Disable the plugin {name} in its host: you use none of its {skills}."
    )];
    for (host, room) in &plugin.rooms {
        lines.push(format!("  On {host} that {}.", in_words(room)));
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
