//! Who tells the model to start which skill.

use rustc_hash::FxHashMap;

use super::{Project, Skill};
use crate::files::Node;
use crate::skill::{Audience, Call};

#[derive(Clone, Copy)]
pub struct Caller<'t> {
    pub file: &'t Node,
    pub call: &'t Call,
}

impl<'t> Project<'t> {
    /// The other skills and instructions that tell the model to start this skill.
    pub fn callers(&self, skill: &Skill) -> impl Iterator<Item = Caller<'t>> {
        self.possible_callers(skill)
            .filter(|caller| caller.call.audience == Audience::Model)
    }

    /// Those, and the ones that may be speaking to the user.
    pub fn possible_callers(&self, skill: &Skill) -> impl Iterator<Item = Caller<'t>> {
        let first_namesake = self.by_name.get(skill.name).map(|namesakes| namesakes[0]);
        first_namesake
            .and_then(|at| self.callers.get(&at))
            .into_iter()
            .flatten()
            .copied()
    }
}

/// By the position of the first skill of each name.
pub(super) fn by_skill<'t>(project: &Project<'t>) -> FxHashMap<usize, Vec<Caller<'t>>> {
    let mut by_declared_name = FxHashMap::default();
    for skill in &project.skills {
        if let Some(declared) = skill
            .document
            .intended("name")
            .filter(|declared| declared != skill.name)
        {
            by_declared_name.entry(declared).or_insert(skill.name);
        }
    }
    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for file in project
        .skills
        .iter()
        .map(|skill| skill.file)
        .chain(project.guidance())
    {
        let document = project.tree.document(file);
        for call in document.calls() {
            let written = &document.text[call.name.clone()];
            let without_plugin = written.rsplit(':').next().unwrap_or(written);
            let name = match by_declared_name.get(written) {
                Some(name) if !project.by_name.contains_key(written) => name,
                _ => without_plugin,
            };
            let Some(namesakes) = project.by_name.get(name) else {
                continue;
            };
            if project
                .skill_at(file)
                .is_none_or(|calling| calling.name != name)
            {
                callers
                    .entry(namesakes[0])
                    .or_default()
                    .push(Caller { file, call });
            }
        }
    }
    callers
}
