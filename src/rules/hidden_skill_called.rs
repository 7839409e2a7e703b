//! A text that tells the model to call a skill which its host hides from it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shared::{Context, Finding, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::{self, Entry, HOSTS, HostRef, Reason, State};
use crate::project::{Caller, Skill};
use crate::skill::CallForm;

pub static RULE: Rule = Rule {
    id: "hidden-skill-called",
    page: include_str!("../../rules/hidden-skill-called.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let mut names = FxHashSet::default();
    for skill in &cx.skills {
        // A call goes by name, so the first skill of each name stands for all.
        if cx.callers(skill).next().is_some() && names.insert(skill.name) {
            check_calls(cx, skill, out);
        }
    }
}

/// One finding for each calling file.
fn check_calls(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let hiding = hosts_hiding(cx, skill.name);
    // A setting is often there to be switched.
    let mut appearances = cx
        .named(skill.name)
        .flat_map(|namesake| cx.appearances(namesake));
    let is_guarded = appearances.any(|one| matches!(one.entry.reason, Some(Reason::Guard)));
    // Positions in `out`.
    let mut by_file = FxHashMap::default();
    for caller in cx.callers(skill) {
        let hosts: Vec<_> = hiding
            .iter()
            .copied()
            .filter(|host| is_addressed_to(cx, caller, *host))
            .collect();
        if hosts.is_empty() {
            continue;
        }
        let position = *by_file.entry(&caller.file.path).or_insert(out.len());
        if position == out.len() {
            let severity = Severity::warning_if(is_guarded && !is_in_a_manual_chain(cx, caller));
            out.push(finding(skill, caller, hosts).graded(severity));
        }
        out[position].harm.repeats += 1;
    }
}

/// The hosts on which a skill of this name is hidden on purpose, and no other of that name is open.
fn hosts_hiding(cx: &Context, name: &str) -> Vec<HostRef> {
    let appearances = || cx.named(name).flat_map(|namesake| cx.appearances(namesake));
    let open = appearances().filter(|one| one.entry.is_open_to_model() && one.is_installed());
    let open = hosts::distinct(open.map(|one| one.host));
    let hidden =
        appearances().filter(|one| is_hidden_on_purpose(one.entry) && !open.contains(&one.host));
    hosts::distinct(hidden.map(|one| one.host))
}

fn is_hidden_on_purpose(entry: &Entry) -> bool {
    entry.state == State::Hidden
        && matches!(entry.reason, Some(Reason::Guard | Reason::Setting { .. }))
}

/// A host with a sign of its own has no tool that refuses the call. Its model, once started on a
/// manual skill, can read the next one from the folder beside it.
fn is_in_a_manual_chain(cx: &Context, caller: Caller) -> bool {
    let sign = caller.call.sign;
    let mut appearances = cx
        .skill_at(&caller.file.path)
        .into_iter()
        .flat_map(|calling| cx.appearances(calling));
    sign.is_some()
        && appearances.any(|one| one.host.call_sign == sign && is_hidden_on_purpose(one.entry))
}

/// The host must load the calling file, and the call must not be in another host's spelling.
fn is_addressed_to(cx: &Context, caller: Caller, host: HostRef) -> bool {
    let sign = caller.call.sign;
    let is_one_hosts_sign = sign.is_some() && HOSTS.iter().any(|owner| owner.call_sign == sign);
    if is_one_hosts_sign && host.call_sign != sign {
        return false;
    }
    let Some(calling) = cx.text_at(&caller.file.path) else {
        return true;
    };
    cx.appearances(calling.skill)
        .any(|appearance| appearance.host == host && appearance.entry.is_loaded())
}

fn finding(skill: &Skill, caller: Caller, hosts: Vec<HostRef>) -> Finding {
    let (name, hide) = (skill.name, hosts::acting(&hosts, "hide"));
    let title = match caller.call.form {
        CallForm::Preload => {
            format!("This subagent preloads `{name}`, which {hide} from the model")
        }
        _ => format!("This tells the model to call `{name}`, which {hide} from it"),
    };
    Finding::new(&caller.file.path, caller.call.span.clone(), title)
        .key(skill.name)
        .hosts(hosts)
        .help(format!(
            "have the model read {} or ask the user to run it, or let the model start it",
            skill.path
        ))
}
