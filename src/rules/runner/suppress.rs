//! Dropping the findings that a comment in their file silences.

use rustc_hash::FxHashMap;

use super::Policy;
use crate::facts::{self, Preferences};
use crate::files::Node;
use crate::paths::RealPath;
use crate::project::{Origin, Project, Skill};
use crate::rules::Finding;
use crate::rules::shared::UnusedSuppression;
use crate::skill::suppressions::{self, Suppression};

const HASH_COMMENT_ENDINGS: [&str; 3] = [".toml", ".yaml", ".yml"];

/// The fix of each reads its file again.
const MAX_UNUSED_IN_A_FILE: usize = 100;

/// Every file that a finding may point at, each once.
pub fn silenceable_files<'t>(project: &Project<'t>, policy: &Policy) -> Vec<&'t Node> {
    let mut files = project.guidance.clone();
    for skill in project.skills.iter().filter(|skill| skill.is_ours()) {
        files.push(skill.file);
        files.extend(project.pages(skill));
        for guard_file in project
            .hosts
            .iter()
            .filter_map(|host| host.guard_file.as_ref())
        {
            files.extend(
                guard_file
                    .candidates(project.files_of(skill))
                    .into_iter()
                    .filter(|file| has_hash_comments(file)),
            );
        }
    }
    let settings = project
        .views
        .iter()
        .flat_map(|view| &view.listing.settings_files)
        .map(|path| &**path);
    let settings = settings
        .chain([policy.config_path.as_str()])
        .filter_map(|path| project.tree.file(path));
    files.extend(settings.filter(|file| has_hash_comments(file)));
    Node::sort_without_repeats(&mut files);
    files
}

fn has_hash_comments(file: &Node) -> bool {
    HASH_COMMENT_ENDINGS
        .iter()
        .any(|ending| file.name().ends_with(ending))
}

fn suppressions_in(project: &Project, file: &Node) -> Vec<Suppression> {
    if has_hash_comments(file) {
        return suppressions::in_settings(&project.tree.document(file).text, file.name());
    }
    project.tree.summary(file).suppressions.to_vec()
}

/// What in a file keeps findings away: the rules that it suppresses, and the ways in which it opts
/// out of a guard.
pub fn silencers(project: &Project, file: &Node) -> Vec<String> {
    let mut silencers: Vec<_> = suppressions_in(project, file)
        .iter()
        .map(|one| one.rule.to_string())
        .collect();
    if let Some(skill) = project.skill_at(&file.path) {
        silencers.extend(
            facts::opt_outs(project, skill)
                .into_iter()
                .map(str::to_owned),
        );
    }
    silencers
}

/// Drops the suppressed findings, and returns the suppressions that had none to drop.
pub(super) fn apply(
    project: &Project,
    policy: &Policy,
    findings: &mut Vec<Finding>,
) -> Vec<UnusedSuppression> {
    let mut all = Vec::new();
    for file in silenceable_files(project, policy) {
        let heeded = suppressions_in(project, file)
            .into_iter()
            .filter(|one| policy.heeds(&file.path, &one.rule));
        all.extend(heeded.map(|suppression| UnusedSuppression {
            file: RealPath::clone(&file.path),
            suppression,
        }));
    }
    if all.is_empty() {
        return all;
    }
    let scope = |file: &RealPath, rule: &str| (owner(project, file), rule.to_owned());
    let mut is_used: FxHashMap<_, _> = all
        .iter()
        .map(|one| (scope(&one.file, &one.suppression.rule), false))
        .collect();
    findings.retain(|finding| {
        let Some(used) = is_used.get_mut(&scope(&finding.file, &finding.rule)) else {
            return true;
        };
        *used = true;
        false
    });
    let mut counts = FxHashMap::<_, usize>::default();
    all.retain(|one| {
        let count = counts.entry(RealPath::clone(&one.file)).or_default();
        let is_unused = !is_used[&scope(&one.file, &one.suppression.rule)];
        *count += usize::from(is_unused);
        is_unused && *count <= MAX_UNUSED_IN_A_FILE
    });
    all
}

/// Copies share their suppressions, and a generated file shares its source's. This is the one that
/// speaks for all.
fn owner(project: &Project, file: &RealPath) -> RealPath {
    RealPath::clone(match project.skill_at(file) {
        None
        | Some(Skill {
            origin: Origin::Source,
            ..
        }) => file,
        Some(Skill {
            origin: Origin::Generated(Some(source)),
            ..
        }) => &source.path,
        Some(skill) => &project.skills[skill.first_copy].file.path,
    })
}
