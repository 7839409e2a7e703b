//! The links that lead to a skill's file, for fixes that move the file or a part of it.

use rustc_hash::FxHashMap;

use super::Project;
use crate::files::{Kind, Node};
use crate::paths;
use crate::skill::markdown::{Link, Markdown};
use crate::skill::{SKILL_FILE, prose};

impl<'t> Project<'t> {
    /// Those in other skills, in the instructions, and in the pages of its own folder, as far as they may be edited.
    /// A link that names no more than a `SKILL.md` may be left out.
    pub fn links_to(&self, file: &Node) -> Vec<(&'t Node, Link)> {
        let from_elsewhere = self
            .linking
            .get_or_init(|| self.linking_files())
            .get(&*file.path)
            .into_iter()
            .flatten();
        let mut pages: Vec<_> = from_elsewhere
            .filter_map(|path| self.tree.file(path))
            .collect();
        if paths::folder_name(&file.path) != "skills" {
            self.tree
                .parent(file)
                .into_iter()
                .for_each(|folder| self.add_pages_in(folder, &mut pages));
        }
        pages.sort_by_key(|page| &page.path);
        pages.dedup_by_key(|page| &page.path);
        pages.retain(|page| {
            page.path != file.path && self.tree.document(page).text.contains(file.name())
        });
        let mut found = Vec::new();
        for page in pages
            .into_iter()
            .filter(|page| self.tree.document(page).is_editable() && self.may_edit(&page.path))
        {
            let links = self.links_in(page).get(&*file.path).into_iter().flatten();
            found.extend(links.map(|link| (page, link.clone())));
        }
        found
    }

    /// By the path of the file that they lead to. One page may link to every skill, so it is parsed once.
    fn links_in(&self, page: &Node) -> &FxHashMap<String, Vec<Link>> {
        if let Some(known) = self.links.get(&*page.path) {
            return known;
        }
        let mut by_target = FxHashMap::<_, Vec<_>>::default();
        for link in Markdown::of(self.tree.document(page)).links {
            let path = link
                .relative_path()
                .map(|path| paths::join(paths::parent(&page.path), &path));
            if let Some(target) = path.and_then(|path| self.tree.get(&path)) {
                by_target
                    .entry(target.path.to_string())
                    .or_default()
                    .push(link);
            }
        }
        self.links
            .insert(page.path.to_string(), Box::new(by_target))
    }

    fn add_pages_in(&self, folder: &'t Node, pages: &mut Vec<&'t Node>) {
        for entry in self
            .tree
            .entries(folder)
            .iter()
            .filter(|entry| self.tree.follow(entry).is_ok())
        {
            match entry.kind {
                Kind::File if entry.name().ends_with(".md") => pages.push(entry),
                Kind::Folder
                    if !entry.name().starts_with('.') && entry.name() != "node_modules" =>
                {
                    self.add_pages_in(entry, pages);
                }
                _ => {}
            }
        }
    }

    /// For each file, the skills and instructions that seem to link to it. A rough look saves parsing them all.
    fn linking_files(&self) -> FxHashMap<String, Vec<String>> {
        let mut linking = FxHashMap::<_, Vec<_>>::default();
        for file in self
            .skills
            .iter()
            .map(|skill| skill.file)
            .chain(self.guidance())
        {
            let document = self.tree.document(file);
            for at in &document.outline().link_ends {
                let rest = prose::line_after(&document.text, at + 1).trim_start_matches([' ', '<']);
                let target = rest
                    .split([')', ' ', '>'])
                    .next()
                    .filter(|target| !target.ends_with(SKILL_FILE));
                let path = target
                    .and_then(|target| target.split('#').next())
                    .unwrap_or_default();
                let path = paths::normalize(&paths::join(paths::parent(&file.path), path));
                if let Some(skill) = self
                    .tree
                    .get(&path)
                    .and_then(|target| self.skill_at(target))
                {
                    linking
                        .entry(skill.file.path.to_string())
                        .or_default()
                        .push(file.path.to_string());
                }
            }
        }
        linking
    }
}
