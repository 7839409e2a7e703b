//! Who tells the model to start which skill.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Project, Skill};
use crate::files::Node;
use crate::skill::{Audience, Call};

#[derive(Clone, Copy)]
pub struct Caller<'t> {
    pub file: &'t Node,
    pub call: &'t Call,
}

/// By the name of the called skill's folder.
pub(super) type Callers<'t> = FxHashMap<&'t str, Vec<Caller<'t>>>;

impl<'t> Project<'t> {
    /// The other skills and instructions that tell the model to start this skill.
    pub fn callers(&self, skill: &Skill) -> impl Iterator<Item = Caller<'t>> {
        self.possible_callers(skill)
            .filter(|caller| caller.call.audience == Audience::Model)
    }

    /// Those, and the ones that may be speaking to the user.
    pub fn possible_callers(&self, skill: &Skill) -> impl Iterator<Item = Caller<'t>> {
        self.callers.get(skill.name).into_iter().flatten().copied()
    }

    pub(super) fn find_callers(&self) -> Callers<'t> {
        let aliases = self.declared_names();
        let mut callers = Callers::default();
        for file in self
            .skills
            .iter()
            .map(|skill| skill.file)
            .chain(self.guidance.iter().copied())
        {
            for call in &self.tree.summary(file).calls {
                let Some(called) = self.called_by(call, &aliases) else {
                    continue;
                };
                let calls_itself = self
                    .skill_at(&file.path)
                    .is_some_and(|calling| calling.name == called);
                if !calls_itself {
                    callers
                        .entry(called)
                        .or_default()
                        .push(Caller { file, call });
                }
            }
        }
        callers
    }

    /// For each `name` that is no folder's, the folder of the first skill that declares it.
    fn declared_names(&self) -> FxHashMap<Cow<'t, str>, &'t str> {
        let mut aliases = FxHashMap::default();
        for skill in &self.skills {
            if let Some(declared) = skill.frontmatter.intended("name")
                && !self.by_name.contains_key(&*declared)
            {
                aliases.entry(declared).or_insert(skill.name);
            }
        }
        aliases
    }

    fn called_by(
        &self,
        call: &Call,
        aliases: &FxHashMap<Cow<'t, str>, &'t str>,
    ) -> Option<&'t str> {
        if let Some(name) = aliases.get(&*call.name) {
            return Some(name);
        }
        let without_plugin = call.name.rsplit(':').next()?;
        Some(self.named(without_plugin).next()?.name)
    }
}
