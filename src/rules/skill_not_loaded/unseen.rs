//! A host that people use here, and that looks in none of the folders where the skills lie.

use crate::hosts::conventions::lies_in_a_root;
use crate::hosts::{HOSTS, HostRef, Scope};
use crate::paths;
use crate::project::Skill;
use crate::rules::shared::{Context, Finding, Severity};
use crate::text::{count, series};

const NAMES_SHOWN: usize = 3;

/// One finding stands for all the skills. A host that has some of its own was set up with care.
pub(super) fn check(cx: &Context, host: HostRef) -> Option<Finding> {
    let views = cx.views.iter().filter(|view| view.listing.host == host);
    let mut entries = views
        .filter(|view| !view.target.is_collection() && !view.target.is_set())
        .flat_map(|view| &view.listing.entries);
    let has_skills = entries
        .any(|entry| !entry.is_command && matches!(entry.scope, Scope::Project | Scope::Plugin));
    if has_skills || !cx.is_started(host) {
        return None;
    }
    let is_in_another_root = |skill: &&Skill| {
        !skill.is_command && skill.path.starts_with('.') && lies_in_a_root(skill.path, HOSTS)
    };
    let mut unseen: Vec<_> = cx.skills.iter().filter(is_in_another_root).collect();
    let is_called = |skill: &Skill| {
        cx.possible_callers(skill)
            .any(|caller| caller.file.name() == host.instructions.file)
    };
    unseen.sort_by_key(|skill| skill.name);
    unseen.dedup_by_key(|skill| skill.name);
    unseen.sort_by_cached_key(|skill| !is_called(skill));
    let first = *unseen.first()?;
    let (root, own_root) = (paths::parent(paths::parent(first.path)), host.roots[0]);
    let names = series(
        unseen.iter().map(|skill| format!("`{}`", skill.name)),
        NAMES_SHOWN,
    );
    let title = format!(
        "{} does not look in {root}, so it lacks {}: {names}",
        host.name,
        count(unseen.len(), "skill")
    );
    let link = paths::relative(
        &paths::join("/", root),
        &paths::join("/", paths::parent(own_root)),
    );
    let finding = Finding::in_skill(first, 0..0, title)
        .graded(Severity::warning_if(is_called(first)))
        .key(host.id)
        .hosts([host])
        .help(format!(
            "link the folder with `ln -s {link} {own_root}`, or keep copies under `[[mirrors]]`"
        ));
    Some(finding)
}
