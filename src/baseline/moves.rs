//! Which file of the base each of today's files continues. Each old skill has one successor at
//! most.

use rustc_hash::FxHashMap;

use super::digest;
use crate::paths;
use crate::project::{Project, Skill};
use crate::rules::Finding;
use crate::skill::SKILL_FILE;
use crate::text::Digest;

/// Unrelated skills often share a body that is shorter than this.
const TELLING_BODY_BYTES: usize = 40;
/// Nor do they open with this many equal lines.
const TELLING_LINES: usize = 20;

pub(super) struct Moves {
    /// For each skill that is not as it was, its former path; `None` if it is new.
    skills: FxHashMap<String, Option<String>>,
    /// Other files that had a finding and are gone, by their name and text.
    departed: FxHashMap<(String, Digest), String>,
}

/// What can show that two files are one skill, the surest first.
#[derive(Clone, Copy)]
enum Likeness {
    PathAndContent,
    Content,
    Path,
    Name,
    Description,
    Body,
    Opening,
}

impl Moves {
    pub fn between(base: &Project, old_findings: &[Finding], now: &Project) -> Self {
        let mut departed = FxHashMap::default();
        for Finding { file, .. } in old_findings {
            if base.skill_at(file).is_none()
                && now.tree.get(file).is_none()
                && let Some(id) = name_and_digest(base, file)
            {
                departed.insert(id, file.to_string());
            }
        }
        Self {
            skills: pair_skills(base, now),
            departed,
        }
    }

    /// `None` for a skill that the base did not have.
    pub fn former_path(&self, project: &Project, file: &str) -> Option<String> {
        if let Some(former) = self.skills.get(file) {
            return former.clone();
        }
        if project.skill_at(file).is_some() {
            return Some(file.to_owned());
        }
        // What lies in a skill's folder moves with it.
        for folder in paths::ancestors(paths::parent(file)) {
            if let Some(former) = self.skills.get(&paths::join(folder, SKILL_FILE)) {
                let former_folder = paths::parent(former.as_ref()?);
                return Some(paths::join(former_folder, paths::within(file, folder)?));
            }
        }
        let former = name_and_digest(project, file).and_then(|id| self.departed.get(&id));
        Some(former.map_or(file, String::as_str).to_owned())
    }
}

/// Pairs the skills that changed by each likeness in turn, as far as they have no partner yet.
fn pair_skills(base: &Project, now: &Project) -> FxHashMap<String, Option<String>> {
    let mut unclaimed: Vec<_> = base
        .skills
        .iter()
        .filter(|skill| !is_same_in(now, skill))
        .collect();
    let mut unexplained: Vec<_> = now
        .skills
        .iter()
        .filter(|skill| !is_same_in(base, skill))
        .collect();
    let mut former_paths = FxHashMap::default();
    for likeness in Likeness::ALL {
        if unclaimed.is_empty() || unexplained.is_empty() {
            break;
        }
        let mut by_mark = FxHashMap::<_, Vec<&Skill>>::default();
        for old in unclaimed.drain(..).rev() {
            by_mark
                .entry(likeness.mark(base, old))
                .or_default()
                .push(old);
        }
        for skill in std::mem::take(&mut unexplained) {
            match likeness
                .mark(now, skill)
                .and_then(|mark| by_mark.get_mut(&Some(mark))?.pop())
            {
                Some(old) => {
                    _ = former_paths
                        .insert(skill.file.path.to_string(), Some(old.file.path.to_string()))
                }
                None => unexplained.push(skill),
            }
        }
        unclaimed = by_mark.into_values().flatten().collect();
        unclaimed.sort_by_key(|skill| skill.path);
    }
    former_paths.extend(
        unexplained
            .iter()
            .map(|skill| (skill.file.path.to_string(), None)),
    );
    former_paths
}

impl Likeness {
    const ALL: [Self; 7] = [
        Self::PathAndContent,
        Self::Content,
        Self::Path,
        Self::Name,
        Self::Description,
        Self::Body,
        Self::Opening,
    ];

    /// Equal for skills that are alike in this way. `None` if the skill has too little to go by.
    fn mark(self, project: &Project, skill: &Skill) -> Option<String> {
        let description = skill
            .frontmatter
            .intended("description")
            .unwrap_or_default();
        let body = format!("{:?}", skill.summary.body_digest);
        match self {
            Self::PathAndContent => Some([skill.path, &description, &body].join("\0")),
            Self::Content => Some([&*description, &body].join("\0")),
            Self::Path => Some(skill.path.to_owned()),
            Self::Name => Some(skill.name.to_owned()),
            Self::Description => (!description.is_empty()).then(|| description.to_string()),
            Self::Body => (skill.summary.body.trimmed_bytes >= TELLING_BODY_BYTES).then_some(body),
            Self::Opening => opening(project.open(skill)?.body(), skill.name),
        }
    }
}

/// The start of a long body, without the lines that have the skill's name and so change with it.
fn opening(body: &str, name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let lines: Vec<_> = body
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with("# "))
        .filter(|line| !line.to_lowercase().contains(&name))
        .take(TELLING_LINES)
        .collect();
    (lines.len() == TELLING_LINES).then(|| lines.join("\n"))
}

/// Whether `other` has the skill at the same path, with the same text.
fn is_same_in(other: &Project, skill: &Skill) -> bool {
    other
        .skill_at(&skill.file.path)
        .is_some_and(|there| there.summary.digest == skill.summary.digest)
}

fn name_and_digest(project: &Project, file: &str) -> Option<(String, Digest)> {
    Some((paths::name(file).to_owned(), digest(project, file)?))
}
