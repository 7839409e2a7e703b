//! The links that lead to a skill's file, for fixes that move the file or a part of it.

use std::sync::OnceLock;

use elsa::sync::FrozenMap;
use rustc_hash::FxHashMap;

use super::Project;
use crate::files::{Kind, MAX_FOLDER_DEPTH, Node};
use crate::paths::{self, RealPath};
use crate::skill::markdown::Markdown;
use crate::skill::references::Form;
use crate::text::Span;

/// Both maps are filled only once a fix asks.
#[derive(Default)]
pub(super) struct Links {
    /// For each skill's file, the skills and instructions that seem to link to it.
    linking_pages: OnceLock<FxHashMap<RealPath, Vec<RealPath>>>,
    /// For each page, its links by where they lead. One page may link to every skill, so it is
    /// parsed once.
    parsed: FrozenMap<RealPath, Box<FxHashMap<RealPath, Vec<IncomingLink>>>>,
}

pub struct IncomingLink {
    pub page: RealPath,
    /// The destination as it is written, and where.
    pub written: String,
    pub span: Span,
    pub anchor: Option<String>,
}

impl<'t> Project<'t> {
    /// Those in other skills, in the instructions, and in the pages of its own folder, as far as
    /// they may be edited.
    pub fn links_to(&self, file: &Node) -> Vec<&IncomingLink> {
        let linking_pages = self
            .links
            .linking_pages
            .get_or_init(|| self.find_linking_pages());
        let elsewhere = linking_pages
            .get(&file.path)
            .into_iter()
            .flatten()
            .filter_map(|page| self.file_at(page));
        let mut pages: Vec<_> = elsewhere.chain(self.pages_beside(file)).collect();
        Node::sort_without_repeats(&mut pages);
        pages.retain(|page| page.path != file.path && self.may_edit(&page.path));
        pages
            .into_iter()
            .filter_map(|page| self.links_in(page).get(&file.path))
            .flatten()
            .collect()
    }

    /// The Markdown files in and below its folder, unless that folder holds all the other skills
    /// too.
    fn pages_beside(&self, file: &Node) -> Vec<&'t Node> {
        let Some(folder) = self
            .tree
            .parent(&file.path)
            .filter(|folder| folder.name() != "skills")
        else {
            return Vec::new();
        };
        let enters = |name: &str| !name.starts_with('.') && name != "node_modules";
        let mut pages = self.tree.descendants(folder, MAX_FOLDER_DEPTH, &enters);
        pages.retain(|page| page.kind == Kind::File && page.name().ends_with(".md"));
        pages
    }

    fn links_in(&self, page: &Node) -> &FxHashMap<RealPath, Vec<IncomingLink>> {
        match self.links.parsed.get(&page.path) {
            Some(known) => known,
            None => self.links.parsed.insert(
                RealPath::clone(&page.path),
                Box::new(self.parse_links(page)),
            ),
        }
    }

    fn parse_links(&self, page: &Node) -> FxHashMap<RealPath, Vec<IncomingLink>> {
        let mut by_target = FxHashMap::<_, Vec<_>>::default();
        let Some(document) = self.tree.open(page) else {
            return by_target;
        };
        if !document.condition.is_editable() || document.outline().link_ends.is_empty() {
            return by_target;
        }
        for link in Markdown::of(&document).links {
            let Some(target) = link
                .relative_path()
                .and_then(|path| self.linked_file(page, &path))
            else {
                continue;
            };
            by_target
                .entry(RealPath::clone(&target.path))
                .or_default()
                .push(IncomingLink {
                    page: RealPath::clone(&page.path),
                    written: document.text[link.written.clone()].to_owned(),
                    anchor: link.anchor(),
                    span: link.written,
                });
        }
        by_target
    }

    fn linked_file(&self, page: &Node, path: &str) -> Option<&'t Node> {
        self.tree
            .file(&paths::join(paths::parent(&page.path), path))
    }

    /// The summaries say what looks like a link, which saves parsing every page.
    fn find_linking_pages(&self) -> FxHashMap<RealPath, Vec<RealPath>> {
        let mut linking = FxHashMap::<_, Vec<_>>::default();
        for page in self
            .skills
            .iter()
            .map(|skill| skill.file)
            .chain(self.guidance.iter().copied())
        {
            let links = self
                .tree
                .summary(page)
                .references
                .iter()
                .filter(|reference| reference.form == Form::Link);
            for target in links.filter_map(|link| self.linked_file(page, &link.path)) {
                if self.skill_at(&target.path).is_some() {
                    linking
                        .entry(RealPath::clone(&target.path))
                        .or_default()
                        .push(RealPath::clone(&page.path));
                }
            }
        }
        linking
    }
}
