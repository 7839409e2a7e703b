//! Skills that wait for a file which the repository does not have.

use globset::{Glob, GlobBuilder, GlobSetBuilder};

use crate::paths;
use crate::project::Skill;
use crate::rules::shared::{Context, Finding, Severity};
use crate::syntax::yaml::Value;

/// One walk serves all skills, and ends once each has a file.
pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let is_waiting = |skill: &&Skill| {
        let mut appearances = cx.appearances(skill);
        !paths::is_absolute(skill.path)
            && appearances.any(|one| one.target.is_folder() && one.entry.waits_on_paths())
    };
    let mut waiting = Vec::new();
    let (mut globs, mut owners) = (GlobSetBuilder::new(), Vec::new());
    for skill in cx.skills.iter().filter(is_waiting) {
        for glob in globs_of(cx, skill).into_iter().flatten() {
            globs.add(glob);
            owners.push(skill.position);
        }
        waiting.extend((owners.last() == Some(&skill.position)).then_some(skill));
    }
    let Some(globs) = globs.build().ok().filter(|globs| !globs.is_empty()) else {
        return Vec::new();
    };
    for file in cx.tree.files_below(cx.tree.root()) {
        let mut matched: Vec<_> = globs
            .matches(cx.relative(&file.path))
            .into_iter()
            .map(|at| owners[at])
            .collect();
        if !matched.is_empty() {
            matched.sort_unstable();
            waiting.retain(|skill| matched.binary_search(&skill.position).is_err());
        }
        if waiting.is_empty() {
            break;
        }
    }
    waiting
        .into_iter()
        .map(|skill| finding(cx, skill))
        .collect()
}

/// They match at any depth, which is more than a host may. `None` if a pattern cannot be judged.
fn globs_of(cx: &Context, skill: &Skill) -> Option<Vec<Glob>> {
    let written = skill
        .frontmatter
        .value("paths")?
        .items()
        .iter()
        .filter_map(Value::as_str);
    let mut globs = Vec::new();
    for pattern in written
        .flat_map(split_list)
        .filter(|pattern| !pattern.is_empty())
    {
        let pattern = pattern
            .trim_start_matches("./")
            .trim_end_matches("/**")
            .trim_matches('/');
        let sample = paths::join(&cx.tree.environment.root, &pattern.replace('*', "x"));
        if cx.tree.would_ignore(&sample) || cx.tree.would_ignore(&paths::join(&sample, "x")) {
            return None;
        }
        for whole in [format!("**/{pattern}"), format!("**/{pattern}/**")] {
            globs.push(
                GlobBuilder::new(&whole)
                    .case_insensitive(true)
                    .build()
                    .ok()?,
            );
        }
    }
    Some(globs)
}

/// At each comma outside braces.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let mut is_in_braces = false;
    let patterns = list.split(move |sign| {
        is_in_braces = sign == '{' || (is_in_braces && sign != '}');
        sign == ',' && !is_in_braces
    });
    patterns.map(str::trim)
}

fn finding(cx: &Context, skill: &Skill) -> Finding {
    let title = format!(
        "`{}` waits for a file that matches `paths`, and this repository has none",
        skill.name
    );
    Finding::at_field(skill, "paths", title)
        .details(["Until one is read, neither the model nor the user can start it.".to_owned()])
        .hosts(cx.hosts_where(skill, |one| one.entry.waits_on_paths()))
        // A kit may wait for a language that the project does not have yet.
        .graded(Severity::Note)
        .key("paths")
        .help("correct the patterns, or delete the key")
}
