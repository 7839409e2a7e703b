//! A path that starts with a variable which nothing fills in at that place.

use super::shared::{Context, Finding, Severity, repointing};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::Resolver;
use crate::files::Node;
use crate::hosts::HostRef;
use crate::hosts::conventions::{Anchor, variable_name};
use crate::paths;
use crate::project::Skill;
use crate::skill::illustration::is_illustration;
use crate::skill::references::Reference;

pub static RULE: Rule = Rule {
    id: "unexpanded-variable",
    page: include_str!("../../rules/unexpanded-variable.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const ANCHORS: [Anchor; 3] = [Anchor::Skill, Anchor::Plugin, Anchor::Project];

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let mut is_said_of_a_page = false;
    for text in cx.texts(skill) {
        let resolver = Resolver::new(cx, text);
        if resolver
            .references()
            .iter()
            .all(|reference| reference.variable.is_none())
            || text.teaches()
        {
            continue;
        }
        // One host's variables are no fault in a collection.
        for host in cx.hosts_where(skill, |one| one.is_installed() && one.entry.is_loaded()) {
            if !is_said_of_a_page && let Some(finding) = check_text(cx, &resolver, host) {
                is_said_of_a_page = text.is_page();
                out.push(finding);
            }
        }
    }
}

fn check_text(cx: &Context, resolver: &Resolver, host: HostRef) -> Option<Finding> {
    let text = resolver.text;
    let references = resolver.references().iter();
    let mut unfilled: Vec<_> = references
        .filter(|one| is_unfilled(resolver, host, one))
        .collect();
    unfilled.first()?;
    let document = cx.tree.open(text.file)?;
    let variable = |reference: &Reference| reference.variable.clone().unwrap_or_default();
    let is_set = document
        .text
        .contains(&format!("{}=", variable_name(&variable(unfilled[0]))));
    unfilled.retain(|reference| {
        !is_set
            && !is_illustration(&document, reference)
            && (!text.is_page() || meant(cx, resolver, reference).is_some())
    });
    unfilled.dedup_by_key(|reference| reference.span.start);
    let first = *unfilled.first()?;
    let place = if text.is_page() {
        "in a page that the model reads as a file"
    } else {
        "here"
    };
    let title = format!(
        "{} does not fill in `{}` {place}",
        host.name,
        variable(first)
    );
    let finding = Finding::new(&text.file.path, first.span.clone(), title)
        .details([
            "The model gets it as it is written, and a shell has no value for it.".to_owned(),
        ])
        .hosts([host])
        .repeats(unfilled.len());
    if text.is_page() {
        let help = "give the path from the skill's folder, or move the command to SKILL.md";
        return Some(finding.help(help).graded(Severity::Note));
    }
    let right = |reference| {
        Some((
            reference,
            resolver.by_variable(host, meant(cx, resolver, reference)?)?,
        ))
    };
    let rights: Vec<_> = unfilled.into_iter().filter_map(right).collect();
    let help = match rights.first() {
        Some((_, right)) => format!("write `{right}`"),
        None => format!(
            "it fills in {}",
            available(resolver, host).collect::<Vec<_>>().join(" and ")
        ),
    };
    Some(finding.help(help).fix(repointing::all(cx, text, &rights)))
}

fn is_unfilled(resolver: &Resolver, host: HostRef, reference: &Reference) -> bool {
    let Some(variable) = reference.variable.as_deref() else {
        return false;
    };
    let name = variable_name(variable);
    let is_plain = name
        .chars()
        .all(|sign| sign.is_ascii_uppercase() || sign == '_');
    let is_filled = !resolver.text.is_page()
        && available(resolver, host).any(|known| known == variable.trim_end_matches('"'));
    is_plain && host.seems_to_fill(name) && !is_filled
}

/// The variables that the host fills in for this skill.
fn available(resolver: &Resolver, host: HostRef) -> impl Iterator<Item = &'static str> {
    let anchors = ANCHORS
        .into_iter()
        .filter(|anchor| !resolver.folders_of(*anchor).is_empty());
    anchors.filter_map(move |anchor| host.variable_for(anchor))
}

/// The file that the path names from any folder that a variable could stand for.
fn meant<'a>(cx: &'a Context, resolver: &Resolver, reference: &Reference) -> Option<&'a Node> {
    let named = reference.variable.as_deref().and_then(Anchor::of);
    let mut folders = named
        .into_iter()
        .chain(ANCHORS)
        .flat_map(|anchor| resolver.folders_of(anchor));
    folders.find_map(|folder| cx.tree.get(&paths::join(folder, &reference.path)))
}
