//! Which file of the base each of today's files continues. Each old skill has one successor at most.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::files::Node;
use crate::paths;
use crate::project::{Project, Skill};
use crate::rules::Finding;
use crate::skill::SKILL_FILE;

/// Unrelated skills often share a body that is shorter than this.
const TELLING_BODY_BYTES: usize = 40;
/// Nor do they open with this many equal lines.
const TELLING_LINES: usize = 20;

pub(super) struct Moves {
    /// For each skill that is not as it was, its former path; `None` if it is new.
    skills: FxHashMap<String, Option<String>>,
    /// Other files that had a finding and are gone, by their name and text.
    departed: FxHashMap<(String, String), String>,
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
        let mut unclaimed: Vec<_> = base
            .skills
            .iter()
            .filter(|skill| !is_unchanged_in(now, base, skill))
            .collect();
        let mut unexplained: Vec<_> = now
            .skills
            .iter()
            .filter(|skill| !is_unchanged_in(base, now, skill))
            .collect();
        let mut skills: FxHashMap<_, _> = unexplained
            .iter()
            .map(|skill| (skill.file.path.to_string(), None))
            .collect();
        for likeness in Likeness::ALL {
            let mut by_mark = FxHashMap::<_, Vec<&Skill>>::default();
            for old in unclaimed.drain(..).rev() {
                by_mark.entry(likeness.mark(old)).or_default().push(old);
            }
            unexplained.retain(|skill| {
                let old = likeness
                    .mark(skill)
                    .and_then(|mark| by_mark.get_mut(&Some(mark))?.pop());
                skills.insert(
                    skill.file.path.to_string(),
                    old.map(|old| old.file.path.to_string()),
                );
                old.is_none()
            });
            unclaimed = by_mark.into_values().flatten().collect();
            unclaimed.sort_by_key(|skill| skill.path);
        }
        let files = old_findings.iter().map(|finding| finding.file);
        let departed = files
            .filter(|file| base.skill_at(file).is_none() && now.tree.get(&file.path).is_none());
        Self {
            skills,
            departed: departed
                .map(|file| (name_and_text(base, file), file.path.to_string()))
                .collect(),
        }
    }

    /// `None` for a skill that the base did not have.
    pub fn former_path(&self, project: &Project, file: &Node) -> Option<String> {
        if let Some(former) = self.skills.get(&*file.path) {
            return former.clone();
        }
        if project.skill_at(file).is_some() {
            return Some(file.path.to_string());
        }
        // What lies in a skill's folder moves with it.
        for folder in paths::ancestors(paths::parent(&file.path)) {
            if let Some(former) = self.skills.get(&paths::join(folder, SKILL_FILE)) {
                return Some(paths::join(
                    paths::parent(former.as_ref()?),
                    paths::within(&file.path, folder)?,
                ));
            }
        }
        Some(
            self.departed
                .get(&name_and_text(project, file))
                .map_or(&*file.path, String::as_str)
                .to_owned(),
        )
    }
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

    /// Equal for skills that are alike in this way.
    fn mark(self, skill: &Skill) -> Option<String> {
        let description = || {
            skill
                .document
                .intended("description")
                .unwrap_or_default()
                .into_owned()
        };
        let body = || skill.document.body().trim().replace("\r\n", "\n");
        match self {
            Self::PathAndContent => Some([skill.path, &description(), &body()].join("\0")),
            Self::Content => Some([description(), body()].join("\0")),
            Self::Path => Some(skill.path.to_owned()),
            Self::Name => Some(skill.name.to_owned()),
            Self::Description => Some(description()).filter(|description| !description.is_empty()),
            Self::Body => Some(body()).filter(|body| body.len() >= TELLING_BODY_BYTES),
            Self::Opening => opening(skill),
        }
    }
}

/// The start of a long body, without the lines that have the skill's name and so change with it.
fn opening(skill: &Skill) -> Option<String> {
    let name = skill.name.to_lowercase();
    let lines = skill
        .document
        .body()
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with("# "));
    let lines: Vec<_> = lines
        .filter(|line| !line.to_lowercase().contains(&name))
        .take(TELLING_LINES)
        .collect();
    (lines.len() == TELLING_LINES).then(|| lines.join("\n"))
}

/// Whether `other` has a skill of `project` at the same path, with the same text.
fn is_unchanged_in(other: &Project, project: &Project, skill: &Skill) -> bool {
    other.skill_at(skill.file).is_some_and(|there| {
        let (here, there) = (
            project.tree.document(skill.file),
            other.tree.document(there.file),
        );
        Arc::ptr_eq(here, there) || here.text == there.text
    })
}

fn name_and_text(project: &Project, file: &Node) -> (String, String) {
    (
        file.name().to_owned(),
        project.tree.document(file).text.to_string(),
    )
}
