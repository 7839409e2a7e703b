//! A file that was meant as a skill, and that a host skips for its name, its place or its bytes.

mod headless;
mod unseen;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::shared::{Context, Finding, Fix, Safety, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::change::{Change, vacancy};
use crate::edit::Edit;
use crate::facts::appearances_that_matter;
use crate::files::Node;
use crate::hosts::{self, HostRef, Reason, conventions};
use crate::paths::{self, RealPath};
use crate::project::{Appearance, Skill};
use crate::skill::{FaultKind, SKILL_FILE};
use crate::syntax::yaml;
use crate::text::{self, Span};

pub static RULE: Rule = Rule {
    id: "skill-not-loaded",
    page: include_str!("../../../rules/skill-not-loaded.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

struct Refusal<'p> {
    host: HostRef,
    cause: &'p str,
    span: Span,
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let skills = cx.skills.par_iter().filter(|skill| skill.is_ours());
    let findings: Vec<_> = skills
        .filter_map(|skill| Some((shared_cause(cx, skill), check_skill(cx, skill)?)))
        .collect();
    // By the cause, a position in `out`.
    let mut first_with = FxHashMap::default();
    for (cause, finding) in findings {
        match cause.map(|cause| *first_with.entry(cause).or_insert(out.len())) {
            Some(first) if first < out.len() => {
                out[first].harm.repeats += 1;
                out[first].copies.push(finding.file);
            }
            _ => out.push(finding.repeats(1)),
        }
    }
    out.extend(
        cx.skill_roots()
            .iter()
            .flat_map(|root| headless::check(cx, root)),
    );
    out.extend(cx.hosts.iter().filter_map(|host| unseen::check(cx, *host)));
}

/// The plugin and the words, if the way in which a plugin is laid out is all that is wrong with the
/// skill. Its other skills then fail for the same cause.
fn shared_cause<'p>(cx: &'p Context, skill: &'p Skill) -> Option<(&'p str, &'p str)> {
    let mut skipped = cx.appearances(skill).filter(|one| !one.entry.is_loaded());
    let only = skipped.next().filter(|_| skipped.next().is_none())?;
    let is_sound = skill.folder().is_some() && !cx.is_excluded(&skill.file.path);
    match &only.entry.reason {
        Some(Reason::Place(cause)) if is_sound => Some((only.target.plugin_folder()?, cause)),
        _ => None,
    }
}

fn check_skill(cx: &Context, skill: &Skill) -> Option<Finding> {
    let refusals: Vec<_> = appearances_that_matter(cx, skill)
        .filter(|appearance| !is_loaded_by_another_path(cx, skill, *appearance))
        .filter_map(|appearance| refusal(skill, appearance))
        .collect();
    let Refusal { cause, span, .. } = refusals.first()?;
    let is_imported = skill.folder().is_none()
        && cx
            .guidance
            .binary_search_by_key(&&skill.file.path, |file| &file.path)
            .is_ok();
    if skill.illegible().is_none()
        && (is_imported || conventions::is_for_another_agent(cx.tree, skill.file))
    {
        return None;
    }
    let hosts = hosts::distinct(refusals.iter().map(|refusal| refusal.host));
    let title = if skill.illegible() == Some(cause) {
        format!("`{}` cannot be checked: {cause}", skill.name)
    } else {
        format!(
            "{} `{}`: {cause}",
            hosts::acting(&hosts, "skip"),
            skill.name
        )
    };
    let with_other_cause = refusals.iter().filter(|other| other.cause != *cause);
    let mut other_causes: Vec<_> = with_other_cause
        .map(|other| format!("On {}, {}.", other.host.name, other.cause))
        .collect();
    other_causes.dedup();
    let is_certain = skill.illegible().is_some() || hosts.iter().any(|host| host.is_observed());
    let finding = Finding::in_skill(skill, span.clone(), title)
        .details(other_causes)
        .must_be_mended(true)
        .graded(Severity::error_if(is_certain))
        .hosts(hosts.iter().copied());
    if hosts[0]
        .reading(cx.tree, skill.file)
        .has_fault(FaultKind::NoName)
    {
        return Some(finding.help("give it a `name`").fix(add_name(skill)));
    }
    let help = format!(
        "a skill is a UTF-8 file at `{}/NAME/{SKILL_FILE}`",
        hosts[0].roots[0]
    );
    Some(finding.help(help).fix(rename(cx, skill)))
}

/// A link can bring a skill up from where the host does not look.
fn is_loaded_by_another_path(cx: &Context, skill: &Skill, here: Appearance) -> bool {
    matches!(here.entry.reason, Some(Reason::Place(_)))
        && cx
            .appearances(skill)
            .any(|other| other.shares_listing_with(here) && other.entry.is_loaded())
}

fn add_name(skill: &Skill) -> Option<Fix> {
    let start = skill
        .frontmatter
        .span
        .as_ref()
        .filter(|_| skill.is_editable())?
        .start;
    let is_plain =
        yaml::parse(skill.name, 0).is_ok_and(|yaml| yaml.root.as_str() == Some(skill.name));
    let name = if is_plain {
        skill.name.to_owned()
    } else {
        yaml::quote(skill.name)
    };
    let line = format!("name: {name}{}", text::newline_of(&skill.frontmatter.text));
    let change = Change::replace(&skill.file.path, start..start, line);
    Some(Fix::new(Safety::Unsafe, "name it after its folder", vec![change]).setting("name"))
}

fn refusal<'p>(
    skill: &Skill<'p>,
    Appearance { host, entry, .. }: Appearance<'p>,
) -> Option<Refusal<'p>> {
    if let Some(Reason::Place(cause)) = &entry.reason {
        return Some(Refusal {
            host,
            cause,
            span: 0..0,
        });
    }
    if let Some(cause) = skill.illegible() {
        return Some(Refusal {
            host,
            cause,
            span: 0..0,
        });
    }
    let fault = entry
        .reading()?
        .dropped()
        .filter(|fault| matches!(fault.kind, FaultKind::File | FaultKind::NoName))?;
    Some(Refusal {
        host,
        cause: &fault.cause,
        span: fault.span.clone(),
    })
}

/// For a file that lies where it was found, and is in the wrong only by its name.
fn rename(cx: &Context, skill: &Skill) -> Option<Fix> {
    let (path, name) = (&skill.file.path, skill.file.name());
    let is_reached_by_link = cx
        .appearances(skill)
        .any(|appearance| paths::name(&appearance.entry.path) != name);
    let is_markdown = paths::has_ending(name, &[".md"]);
    if name == SKILL_FILE || !is_markdown || skill.is_command || is_reached_by_link {
        return None;
    }
    let folder = paths::folder_name(path);
    let has_own_folder =
        (name.to_lowercase().starts_with("skill") || skill.name == folder) && folder != "skills";
    let new_name = if has_own_folder {
        SKILL_FILE.to_owned()
    } else {
        paths::join(name.strip_suffix(".md")?, SKILL_FILE)
    };
    rename_to(cx, skill.file, new_name)
}

fn rename_to(cx: &Context, file: &Node, new_name: String) -> Option<Fix> {
    vacancy(cx.tree, &paths::join(paths::parent(&file.path), &new_name))?;
    let title = format!("rename it to {new_name}");
    Some(Fix::planned(
        Safety::Unsafe,
        title,
        Edit::Rename {
            file: RealPath::clone(&file.path),
            new_name,
        },
    ))
}
