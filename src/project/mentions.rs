//! Which other file names a skill at all. No reading of prose finds every caller, but every caller
//! needs the name.

use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{NameId, Names};
use super::{Project, Skill, agent_files};
use crate::paths;

const SAMPLE_BYTES: usize = 32 << 10;

/// They sort by path, and then by line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention<'t> {
    pub file: &'t str,
    pub line: usize,
}

impl<'t> Project<'t> {
    /// For each of `skills`, the first mention outside its own folder and its copies.
    pub fn mentions(&self, skills: &[&Skill<'t>]) -> Vec<Option<Mention<'t>>> {
        let mut first = vec![None; skills.len()];
        if skills.is_empty() {
            return first;
        }
        let names = Names::new(
            skills
                .iter()
                .map(|skill| self.kin(skill).flat_map(|copy| self.names_of(copy))),
            &self.sample_of_prose(),
        );
        for (name, mut mentions) in self.search_for(&names) {
            mentions.sort();
            for &number in names.skills_with(name) {
                let elsewhere = mentions
                    .iter()
                    .copied()
                    .find(|mention| !self.belongs_to(mention.file, skills[number]));
                first[number] = first[number].into_iter().chain(elsewhere).min();
            }
        }
        first
    }

    /// Descriptions are at hand, and have much the same words as the bodies.
    fn sample_of_prose(&self) -> String {
        let mut sample = String::new();
        for skill in &self.skills {
            if sample.len() >= SAMPLE_BYTES {
                break;
            }
            sample += &skill
                .frontmatter
                .intended("description")
                .unwrap_or_default();
        }
        sample
    }

    fn search_for(&self, names: &Names) -> FxHashMap<NameId, Vec<Mention<'t>>> {
        let by_name = Mutex::new(FxHashMap::<_, Vec<_>>::default());
        agent_files::each(self, &|file, document| {
            for (name, offset) in names.find_in(&document.text) {
                let mention = Mention {
                    file: &file.path,
                    line: document.position(offset).line,
                };
                by_name
                    .lock()
                    .expect("no panic under the lock")
                    .entry(name)
                    .or_default()
                    .push(mention);
            }
        });
        by_name.into_inner().expect("no panic under the lock")
    }

    /// Its folder's name, the one that it declares, and whatever a link or a host makes of them.
    pub fn names_of(&self, skill: &Skill) -> FxHashSet<String> {
        let mut names = FxHashSet::from_iter([skill.name.to_owned()]);
        names.extend(
            skill
                .frontmatter
                .intended("name")
                .map(|name| name.trim().to_owned()),
        );
        for appearance in self.appearances(skill) {
            let walked = &appearance.entry.path;
            let walked_name = match skill.folder() {
                Some(_) => paths::folder_name(walked),
                None => paths::name(walked).trim_end_matches(".md"),
            };
            names.extend([walked_name.to_owned(), appearance.entry.name.to_string()]);
        }
        names
    }

    /// Whether the file at `path` is the skill's own, or that of a copy, which no chosen host may
    /// read.
    fn belongs_to(&self, path: &str, skill: &Skill) -> bool {
        let Some(main) = self.main_file_of(path) else {
            return false;
        };
        let Some(other) = self.skill_at(&main.path) else {
            return paths::folder_name(&main.path) == skill.name
                && self.tree.summary(main).body_digest == skill.summary.body_digest;
        };
        other.is_copy_of(skill)
            || (other.has_source() && skill.has_source() && other.name == skill.name)
    }
}
