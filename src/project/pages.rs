//! The Markdown files that skills bundle, which a model reads when a skill sends it there.

use rustc_hash::FxHashMap;

use super::{Project, Skill};
use crate::files::{Kind, Node};
use crate::hosts::conventions::is_put_aside;
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::skill::prose::is_among;

const LEVELS: usize = 4;
const WORD_JOINTS: [char; 4] = ['/', '.', '-', '_'];
/// Where a skill is a whole repository or plugin, only these folders are its own.
const REFERENCE_FOLDERS: &[&str] = &["references", "reference"];

/// A skill's own file, or a page that it bundles.
#[derive(Clone, Copy)]
pub struct Text<'p> {
    pub skill: &'p Skill<'p>,
    pub file: &'p Node,
}

#[derive(Default)]
pub(super) struct Pages<'t> {
    /// By the skill's position, for those that have any.
    of_skill: FxHashMap<usize, Box<[&'t Node]>>,
}

impl<'p> Text<'p> {
    pub fn body_of(skill: &'p Skill<'p>) -> Self {
        Self {
            skill,
            file: skill.file,
        }
    }
    pub fn is_page(&self) -> bool {
        self.file.path != self.skill.file.path
    }

    /// What a sentence about it starts with.
    pub fn subject(&self) -> &'static str {
        if self.is_page() {
            "This page"
        } else {
            "The body"
        }
    }

    /// Its path from the skill's folder.
    pub fn name(&self) -> &str {
        let folder = paths::parent(&self.skill.file.path);
        paths::within(&self.file.path, folder).unwrap_or_default()
    }

    /// A text about writing skills or plugins shows the files and names that imagined ones would
    /// have.
    pub fn teaches(&self) -> bool {
        let page = if self.is_page() { self.name() } else { "" };
        let mut words = [self.skill.name, page]
            .into_iter()
            .flat_map(|name| name.split(WORD_JOINTS));
        words.any(|word| is_among(word, "skill skills plugin plugins hook hooks"))
    }

    /// Whether it tells the model what to do. Templates and examples speak of other projects, and a
    /// README speaks to people.
    pub fn instructs(&self) -> bool {
        const OTHER_USES: &[&str] = &[
            "template",
            "example",
            "sample",
            "asset",
            "eval",
            "test",
            "fixture",
            "readme",
            "changelog",
            "license",
            "contributing",
            "upstream",
        ];
        if !self.is_page() {
            return true;
        }
        let name = self.name().to_ascii_lowercase();
        let mut words = name.split(WORD_JOINTS);
        !words.any(|word| OTHER_USES.contains(&word.trim_end_matches('s')))
    }
}

impl<'t> Project<'t> {
    pub fn pages(&self, skill: &Skill) -> &[&'t Node] {
        self.pages
            .of_skill
            .get(&skill.position)
            .map_or(&[], |pages| pages)
    }

    /// Its own file, and then the pages that instruct the model.
    pub fn texts<'p>(&'p self, skill: &'p Skill) -> impl Iterator<Item = Text<'p>> {
        let files = [skill.file]
            .into_iter()
            .chain(self.pages(skill).iter().copied());
        files
            .map(move |file| Text { skill, file })
            .filter(Text::instructs)
    }

    /// The skill or the page that has this real path.
    pub fn text_at(&self, path: &str) -> Option<Text<'_>> {
        if let Some(skill) = self.skill_at(path) {
            return Some(Text::body_of(skill));
        }
        let skill = paths::ancestors(paths::parent(path))
            .find_map(|folder| self.skill_at(&paths::join(folder, SKILL_FILE)))?;
        let pages = self.pages(skill);
        let at = pages.binary_search_by(|page| (*page.path).cmp(path)).ok()?;
        Some(Text {
            skill,
            file: pages[at],
        })
    }

    pub(super) fn find_pages(&self) -> Pages<'t> {
        let mut pages = Pages::default();
        for skill in self.skills.iter().filter(|skill| skill.is_ours()) {
            let mut found = self.pages_beside_skill(skill);
            if !found.is_empty() {
                Node::sort_without_repeats(&mut found);
                pages.of_skill.insert(skill.position, found.into());
            }
        }
        pages
    }

    fn pages_beside_skill(&self, skill: &Skill) -> Vec<&'t Node> {
        let tree = self.tree;
        let mut found = Vec::new();
        let Some(folder) = skill.folder().and_then(|folder| tree.get(folder)) else {
            return found;
        };
        let holds_more = folder.path == tree.root().path
            || folder.name() == "skills"
            || tree.child(folder, "skills").is_some();
        if !holds_more {
            self.add_pages(folder, LEVELS, &mut found);
            return found;
        }
        for bundle in REFERENCE_FOLDERS
            .iter()
            .filter_map(|name| tree.child(folder, name))
        {
            self.add_pages(bundle, LEVELS - 1, &mut found);
        }
        found
    }

    fn add_pages(&self, folder: &'t Node, levels: usize, found: &mut Vec<&'t Node>) {
        let tree = self.tree;
        for entry in tree
            .entries(folder)
            .iter()
            .filter(|entry| tree.follow(entry).is_ok())
        {
            let name = entry.name();
            if entry.kind == Kind::File {
                let is_page = name.ends_with(".md") && !name.eq_ignore_ascii_case(SKILL_FILE);
                if is_page && self.skill_at(&entry.path).is_none() {
                    found.push(entry);
                }
            } else if levels > 1 && !is_put_aside(name) && tree.child(entry, SKILL_FILE).is_none() {
                self.add_pages(entry, levels - 1, found);
            }
        }
    }
}
