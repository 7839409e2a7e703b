//! A skill or a plugin that lies in the repository, and that no manifest delivers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::hosts::{HostRef, Plugin, conventions};
use crate::paths;
use crate::project::{Appearance, Skill, Target};
use crate::text::{count, series};

pub static RULE: Rule = Rule {
    id: "skill-not-shipped",
    page: include_str!("../../rules/skill-not-shipped.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

const NAMES_SHOWN: usize = 4;

/// The skills whose folders lie side by side.
#[derive(Default)]
struct Shelf<'p> {
    shipped: usize,
    /// By whose plugins.
    hosts: Vec<HostRef>,
    left_out: Vec<&'p Skill<'p>>,
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    if cx.offered.is_empty() {
        return;
    }
    let shelves = shelves(cx);
    for shelf in shelves
        .values()
        .filter(|shelf| shelf.shipped >= 2 * shelf.left_out.len())
    {
        out.extend(
            shelf
                .left_out
                .iter()
                .map(|skill| forgotten_skill(skill, shelf)),
        );
    }
    out.extend(plugins_without_their_skills(cx, &shelves));
    out.extend(forgotten_plugins(cx));
}

fn shelves<'p>(cx: &Context<'p>) -> FxHashMap<&'p str, Shelf<'p>> {
    let in_a_plugin = |one: Appearance| one.target.is_plugin();
    let mut shelves = FxHashMap::<_, Shelf>::default();
    for skill in &cx.project.skills {
        let Some(folder) = skill.folder() else {
            continue;
        };
        let shelf = shelves.entry(paths::parent(folder)).or_default();
        let hosts = cx.hosts_where(skill, in_a_plugin);
        if !hosts.is_empty() {
            shelf.shipped += 1;
            shelf.hosts = crate::hosts::distinct(shelf.hosts.iter().copied().chain(hosts));
        } else if is_meant_to_ship(cx, skill)
            && !cx
                .named(skill.name)
                .any(|other| cx.appearances(other).any(in_a_plugin))
        {
            shelf.left_out.push(skill);
        }
    }
    shelves
}

fn is_meant_to_ship(cx: &Context, skill: &Skill) -> bool {
    let metadata = skill.frontmatter.value("metadata");
    let is_internal =
        metadata.and_then(|metadata| metadata.get("internal")?.as_loose_bool()) == Some(true);
    !cx.is_own(skill)
        && !is_internal
        && !conventions::is_put_aside(skill.name)
        && !skill.name.contains("template")
}

fn forgotten_skill(skill: &Skill, shelf: &Shelf) -> Finding {
    let title = format!(
        "No plugin delivers `{}`, though one does the {} beside it",
        skill.name,
        count(shelf.shipped, "skill")
    );
    Finding::in_skill(skill, 0..0, title)
        .hosts(shelf.hosts.iter().copied())
        .help(
            "add it to `skills` in the manifest, or mark it with `internal: true` under `metadata`",
        )
}

/// Each that brings no skill, though some lie in its folder or its `skills`, and nothing is known to
/// be wrong with it.
fn plugins_without_their_skills(cx: &Context, shelves: &FxHashMap<&str, Shelf>) -> Vec<Finding> {
    let listed = cx.views.iter().filter_map(|view| match &view.target {
        Target::Plugin { folder, .. } => Some((view, folder)),
        _ => None,
    });
    let has_skills_or_faults = listed.filter(|(view, _)| {
        view.listing.refusals().next().is_some()
            || view.listing.own_entries().any(|entry| !entry.is_command)
    });
    let mut settled: FxHashSet<_> = has_skills_or_faults.map(|(_, folder)| folder).collect();
    let mut findings = Vec::new();
    for offered in cx
        .offered
        .iter()
        .filter(|offered| offered.offers.problems.is_empty())
    {
        for plugin in offered
            .offers
            .plugins
            .iter()
            .filter(|plugin| settled.insert(&plugin.folder.path))
        {
            let places = [
                plugin.folder.path.to_string(),
                paths::join(&plugin.folder.path, "skills"),
            ];
            let unshipped = places
                .iter()
                .filter_map(|place| shelves.get(&**place))
                .filter(|shelf| shelf.shipped == 0);
            let names: Vec<_> = unshipped
                .flat_map(|shelf| &shelf.left_out)
                .map(|skill| skill.name)
                .collect();
            if names.is_empty() {
                continue;
            }
            let title = format!(
                "The plugin `{}` delivers none of its skills: {}",
                plugin.name,
                series(names, NAMES_SHOWN)
            );
            let finding = about_plugin(cx, plugin, offered.host, title);
            findings.extend(
                finding.map(|finding| {
                    finding.help("name their folder under `skills` in the manifest")
                }),
            );
        }
    }
    findings
}

/// Each that lies among those of a marketplace, and is not in it.
fn forgotten_plugins(cx: &Context) -> Vec<Finding> {
    let mut offered_beside = FxHashSet::default();
    let mut known = FxHashSet::default();
    for offered in &cx.offered {
        let host = offered.host.id;
        known.extend(
            offered
                .offers
                .names
                .iter()
                .map(|name| (host, name.as_str())),
        );
        for plugin in offered
            .offers
            .plugins
            .iter()
            .filter(|plugin| plugin.is_in_a_marketplace())
        {
            offered_beside.insert((host, paths::parent(&plugin.folder.path)));
            known.insert((host, &plugin.folder.path));
        }
    }
    let mut findings = Vec::new();
    for offered in &cx.offered {
        let host = offered.host;
        for plugin in &offered.offers.plugins {
            let folder = &*plugin.folder.path;
            let is_known = [folder, &plugin.name]
                .iter()
                .any(|key| known.contains(&(host.id, key)));
            let is_an_example = ["template", "example"]
                .iter()
                .any(|word| paths::name(folder).contains(word));
            if is_known
                || is_an_example
                || conventions::is_put_aside(paths::name(folder))
                || !offered_beside.contains(&(host.id, paths::parent(folder)))
            {
                continue;
            }
            let title = format!(
                "The marketplace for {} has the plugins beside `{}`, but not this one",
                host.name, plugin.name
            );
            let finding = about_plugin(cx, plugin, host, title);
            findings
                .extend(finding.map(|finding| {
                    finding.help("give it an entry, so that people can install it")
                }));
        }
    }
    findings
}

fn about_plugin(cx: &Context, plugin: &Plugin, host: HostRef, title: String) -> Option<Finding> {
    let (file, span) = plugin.declaration(cx.tree)?;
    Some(
        Finding::new(&file.path, span, title)
            .key(&plugin.name)
            .hosts([host]),
    )
}
