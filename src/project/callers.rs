//! Who tells the model to start which skill.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Project, Skill, Text};
use crate::files::Node;
use crate::paths::RealPath;
use crate::skill::{Audience, Call};

#[derive(Clone, Copy)]
pub struct Caller<'t> {
    pub file: &'t Node,
    pub call: &'t Call,
}

/// By the name of the called skill's folder: each calling file, and the call's position among its
/// own.
pub(super) type Callers = FxHashMap<Box<str>, Vec<(RealPath, usize)>>;

impl<'t> Project<'t> {
    /// The other skills and instructions that tell the model to start this skill.
    pub fn callers(&self, skill: &Skill) -> impl Iterator<Item = Caller<'t>> {
        self.possible_callers(skill).filter(|caller| {
            caller.call.audience == Audience::Model && !self.is_advice_in_a_page(*caller)
        })
    }

    /// Those, and the ones that may be speaking to the user.
    pub fn possible_callers(&self, skill: &Skill) -> impl Iterator<Item = Caller<'t>> {
        let callers = self.callers.get_or_init(|| self.find_callers());
        callers
            .get(skill.name)
            .into_iter()
            .flatten()
            .filter_map(|(path, position)| {
                let file = self.file_at(path)?;
                let call = &self.tree.summary(file).calls[*position];
                Some(Caller { file, call })
            })
    }

    /// A page's numbered steps are as often a guide for people.
    fn is_advice_in_a_page(&self, caller: Caller) -> bool {
        caller.call.sign.is_some()
            && self
                .text_at(&caller.file.path)
                .is_some_and(|text| text.is_page())
    }

    /// Every file that may call a skill, with the skill that it belongs to.
    pub fn calling_files(&self) -> impl Iterator<Item = (&'t Node, Option<&Skill<'t>>)> {
        let of_skills = self.skills.iter().flat_map(|skill| {
            let pages = self.pages(skill).iter().copied();
            let instructing = pages.filter(move |file| Text { skill, file }.instructs());
            [skill.file]
                .into_iter()
                .chain(instructing)
                .map(move |file| (file, Some(skill)))
        });
        of_skills.chain(self.guidance.iter().map(|file| (*file, None)))
    }

    fn find_callers(&self) -> Callers {
        let aliases = self.declared_names();
        let mut callers = Callers::default();
        for (file, owner) in self.calling_files() {
            let calls = self.tree.summary(file).calls.iter().enumerate();
            for (position, call) in calls.filter(|(_, call)| call.starts_a_skill()) {
                let Some(called) = self.called_by(call, &aliases) else {
                    continue;
                };
                if owner.is_none_or(|owner| owner.name != called) {
                    callers
                        .entry(called.into())
                        .or_default()
                        .push((RealPath::clone(&file.path), position));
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
