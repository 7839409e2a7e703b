use super::{Check, Context, Finding, Fix, Safety, Severity, rule};
use crate::edit::{Change, vacancy};
use crate::files::Node;
use crate::hosts::{self, Reason};
use crate::paths;
use crate::project::{Appearance, Project, Skill};
use crate::skill::markdown::Markdown;
use crate::skill::{FaultKind, SKILL_FILE};

rule!("skill-not-loaded", Error, Check::Skill(check));

/// Why no other rule can judge this file.
pub(super) fn illegible<'t>(skill: &Skill<'t>) -> Option<&'t str> {
    let past_limit = || {
        skill
            .document
            .frontmatter()
            .yaml
            .as_ref()
            .err()
            .filter(|error| error.past_limit)
    };
    skill
        .document
        .illegible()
        .or_else(|| Some(&past_limit()?.syntax.message))
}

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let refusal = |Appearance { listing, entry, .. }: Appearance| {
        let fault = entry
            .reading?
            .dropped()
            .filter(|fault| matches!(fault.kind, FaultKind::File | FaultKind::Name));
        let (cause, span) = match (&entry.reason, illegible(skill), fault) {
            (Some(Reason::Place(cause)), ..) => (cause.to_string(), 0..0),
            (_, Some(cause), _) => (cause.to_owned(), 0..0),
            (.., Some(fault)) => (fault.cause.clone(), fault.span.clone()),
            _ => return None,
        };
        Some((listing.host, cause, span))
    };
    let refusals: Vec<_> = cx
        .appearances_that_matter(skill)
        .filter_map(refusal)
        .collect();
    let Some((_, cause, span)) = refusals.first() else {
        return;
    };
    let hosts = hosts::distinct(refusals.iter().map(|(host, ..)| *host));
    let mut others: Vec<_> = refusals
        .iter()
        .filter(|(_, other, _)| other != cause)
        .map(|(host, other, _)| format!("On {}, {other}.", host.name))
        .collect();
    others.dedup();
    let title = match illegible(skill) {
        Some(illegible) if illegible == cause => {
            format!("`{}` cannot be checked: {cause}", skill.name)
        }
        _ => format!(
            "{} `{}`: {cause}",
            hosts::acting(&hosts, "skip"),
            skill.name
        ),
    };
    let is_certain = illegible(skill).is_some() || hosts.iter().any(|host| host.version.is_some());
    let finding = Finding::new(skill.file, span.clone(), title)
        .details(others)
        .graded(if is_certain {
            Severity::Error
        } else {
            Severity::Warning
        });
    let help = format!(
        "a skill is a UTF-8 file at `{}/NAME/{SKILL_FILE}`",
        hosts[0].roots[0]
    );
    out.push(finding.hosts(hosts).help(help).fix(rename(cx, skill)));
}

/// For a file that lies where it was found, and is in the wrong only by its name.
fn rename(cx: &Context, skill: &Skill) -> Option<Fix> {
    let name = skill.file.name();
    let is_misnamed = name != SKILL_FILE
        && !skill.is_command
        && cx
            .appearances(skill)
            .all(|appearance| paths::name(&appearance.entry.path) == name);
    let has_folder = name.to_lowercase().starts_with("skill")
        && paths::folder_name(&skill.file.path) != "skills";
    let new = if has_folder {
        SKILL_FILE.to_owned()
    } else {
        paths::join(name.strip_suffix(".md")?, SKILL_FILE)
    };
    let to = vacancy(cx.tree, &paths::join(paths::parent(&skill.file.path), &new))
        .filter(|_| is_misnamed)?;
    let (path, title) = (skill.file.path.to_string(), format!("rename it to {new}"));
    Some(Fix::deferred(Safety::Unsafe, title, move |project| {
        let mut changes = project
            .tree
            .file(&path)
            .map(|file| relinked(project, file, &new))
            .unwrap_or_default();
        changes.push(Change::Rename {
            path: path.clone(),
            to: to.clone(),
        });
        changes
    }))
}

/// What keeps the links to and from `file` true once its name is `new`, which may have a folder in it.
fn relinked(project: &Project, file: &Node, new: &str) -> Vec<Change> {
    let mut changes = Vec::new();
    for (page, link) in project.links_to(file) {
        let written = &project.tree.document(page).text[link.written.clone()];
        if let Some((way_there, anchor)) = written.rsplit_once(file.name()) {
            changes.push(Change::replace(
                page,
                link.written.clone(),
                format!("{way_there}{new}{anchor}"),
            ));
        }
    }
    let document = project.tree.document(file);
    for link in Markdown::of(document).links {
        let written = document.text[link.written.clone()].trim_start_matches("./");
        let rewritten = match link.relative_path() {
            Some(path) if path.trim_start_matches("./") == file.name() => {
                written.replacen(file.name(), SKILL_FILE, 1)
            }
            Some(path) if !path.is_empty() && new.contains('/') => format!("../{written}"),
            _ => continue,
        };
        changes.push(Change::replace(file, link.written, rewritten));
    }
    changes
}
