use rustc_hash::FxHashMap;

use super::{Check, Context, Finding, rule};
use crate::hosts::{self, Entry, Host, Reason, Scope};
use crate::project::Skill;

rule!("duplicate-skill", Warning, Check::Project(check));

fn check<'t>(cx: &Context<'_, 't>, out: &mut Vec<Finding<'t>>) {
    // For each skill at fault: the other skill, whether that shadows it, and where.
    let mut clashes =
        std::collections::BTreeMap::<_, (&Skill, &Skill, bool, Vec<&'static Host>)>::new();
    for view in cx.views.iter().filter(|view| !view.target.is_collection()) {
        let host = view.listing.host;
        let mut listed =
            FxHashMap::with_capacity_and_hasher(view.listing.entries.len(), Default::default());
        for (entry, file) in view
            .listing
            .entries
            .iter()
            .filter_map(|entry| Some((entry, entry.file?)))
        {
            let (other, is_shadowed) = match entry.reason {
                Some(Reason::Shadowed(winner)) => (winner, true),
                _ if !entry.is_listed() => continue,
                _ => match listed.insert(bare_name(entry), (entry, file)) {
                    Some((first, other))
                        if first.name == entry.name
                            || first
                                .reading
                                .zip(entry.reading)
                                .is_some_and(|(a, b)| a.description == b.description) =>
                    {
                        (other, false)
                    }
                    _ => continue,
                },
            };
            let (Some(skill), Some(other)) = (cx.skill_at(file), cx.skill_at(other)) else {
                continue;
            };
            // A host that reads several folders sees each one's version of a skill. That is no fault.
            let serves_another_host = cx.appearances(skill).any(|appearance| {
                appearance.listing.host != host
                    && !matches!(appearance.entry.reason, Some(Reason::Shadowed(_)))
            });
            if host.version.is_some()
                && !(is_shadowed && (skill.first_copy == other.first_copy || serves_another_host))
            {
                clashes
                    .entry(skill.path)
                    .or_insert((skill, other, is_shadowed, Vec::new()))
                    .3
                    .push(host);
            }
        }
    }
    for (skill, other, is_shadowed, hosts) in clashes.into_values() {
        let hosts = hosts::distinct(hosts);
        let (title, help) = match is_shadowed {
            true => (
                format!(
                    "{} {} in place of this skill, which has the same name",
                    hosts::acting(&hosts, "list"),
                    other.path
                ),
                "rename one of them, or remove the one that is not wanted",
            ),
            false => (
                format!(
                    "{} `{}` twice, and the listing pays for both",
                    hosts::acting(&hosts, "list"),
                    skill.name
                ),
                "keep one; where hosts read different folders, link to it",
            ),
        };
        let also = (!is_shadowed && other.path != skill.path)
            .then(|| format!("The other is {}.", other.path));
        out.push(
            Finding::at_field(skill, "name", title)
                .details(also)
                .hosts(hosts)
                .help(help),
        );
    }
}

fn bare_name<'e>(entry: &'e Entry) -> &'e str {
    entry
        .name
        .split_once(':')
        .filter(|_| entry.scope == Scope::Plugin)
        .map_or(&entry.name, |(_, name)| name)
}
