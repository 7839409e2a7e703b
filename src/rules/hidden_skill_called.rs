use rustc_hash::{FxHashMap, FxHashSet};

use super::{Check, Context, Finding, rule};
use crate::hosts::{self, Reason, State};
use crate::project::Caller;

rule!("hidden-skill-called", Warning, Check::Project(check));

fn check<'t>(cx: &Context<'_, 't>, out: &mut Vec<Finding<'t>>) {
    // The finding of each file and skill, by its position.
    let mut reported = FxHashMap::<_, usize>::default();
    let mut names = FxHashSet::default();
    for skill in cx
        .skills
        .iter()
        .filter(|skill| cx.callers(skill).next().is_some() && names.insert(skill.name))
    {
        let appearances = || {
            cx.named(skill.name)
                .flat_map(|namesake| cx.appearances(namesake))
        };
        let is_hidden = |appearance: &crate::project::Appearance| {
            appearance.entry.state == State::Hidden
                && matches!(
                    appearance.entry.reason,
                    Some(Reason::Guard | Reason::Setting(_))
                )
        };
        let open = hosts::distinct(
            appearances()
                .filter(|appearance| {
                    appearance.entry.is_open_to_model() && !appearance.target.is_collection()
                })
                .map(|appearance| appearance.listing.host),
        );
        let hiding = hosts::distinct(
            appearances()
                .filter(is_hidden)
                .map(|appearance| appearance.listing.host)
                .filter(|host| !open.contains(host)),
        );
        for Caller { file, call } in cx.callers(skill) {
            let reads_caller = |host: &&hosts::Host| {
                cx.skill_at(file).is_none_or(|caller| {
                    cx.appearances(caller).any(|appearance| {
                        appearance.listing.host == *host && appearance.entry.is_loaded()
                    })
                })
            };
            // `$name` is Codex's way to write it.
            let is_for_codex = cx.tree.document(file).text[..call.name.start].ends_with('$');
            let hosts: Vec<_> = hiding
                .iter()
                .copied()
                .filter(|host| !is_for_codex || **host == hosts::codex::HOST)
                .filter(reads_caller)
                .collect();
            if hosts.is_empty() {
                continue;
            }
            let at = *reported
                .entry((&file.path, skill.name))
                .or_insert(out.len());
            if let Some(earlier) = out.get_mut(at) {
                earlier.harm.repeats += 1;
            } else {
                let title = format!(
                    "This tells the model to call `{}`, which {} from it",
                    skill.name,
                    hosts::acting(&hosts, "hide")
                );
                let help = format!(
                    "have the model read {} or ask the user to run it, or let the model start it",
                    skill.path
                );
                out.push(
                    Finding::new(file, call.name.clone(), title)
                        .key(skill.name)
                        .hosts(hosts)
                        .help(help)
                        .repeats(1),
                );
            }
        }
    }
}
