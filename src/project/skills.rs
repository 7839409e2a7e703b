//! One `Skill` for each real file in any listing, and which files are copies of one another.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::View;
use super::origin::{Origin, Origins};
use crate::files::{Node, Tree};
use crate::hosts::Scope;
use crate::paths;
use crate::skill::{Document, SKILL_FILE};

pub struct Skill<'t> {
    pub file: &'t Node,
    pub document: &'t Document,
    /// From the repository's root; absolute for a personal skill.
    pub path: &'t str,
    /// Its folder's name, or a command's stem.
    pub name: &'t str,
    pub is_command: bool,
    pub origin: Origin<'t>,
    /// The same for all copies of one skill, and for no other.
    pub first_copy: usize,
    pub(super) next_copy: Option<usize>,
    /// Views, and entries in them, by position.
    pub(super) appearances: Vec<(u32, u32)>,
}

impl<'t> Skill<'t> {
    /// The real folder of a skill that has one to itself.
    pub fn folder(&self) -> Option<&'t str> {
        (self.file.name() == SKILL_FILE).then(|| paths::parent(&self.file.path))
    }

    pub fn is_editable(&self) -> bool {
        self.origin.is_edited_here() && self.document.is_editable()
    }

    /// Whether it is generated from a file of the repository, or is that file.
    pub(super) fn has_source(&self) -> bool {
        matches!(self.origin, Origin::Generated(Some(_)) | Origin::Source)
    }
}

pub(super) fn gather<'t>(
    tree: &'t Tree,
    views: &[View<'t>],
    origins: &Origins<'t>,
) -> (Vec<Skill<'t>>, FxHashMap<&'t str, Vec<usize>>) {
    let mut positions = FxHashMap::default();
    let mut skills: Vec<Skill> = Vec::new();
    for (view, View { listing, .. }) in views.iter().enumerate() {
        for (at, (entry, file)) in listing
            .entries
            .iter()
            .enumerate()
            .filter_map(|(at, entry)| Some((at, (entry, entry.file?))))
        {
            let position = *positions.entry(&*file.path).or_insert_with(|| {
                let path = tree.environment.relative(&file.path);
                let is_cached = entry.scope == Scope::Plugin
                    && (paths::is_absolute(path) || path.contains("/plugins/cache/"));
                let has_folder = file.name().eq_ignore_ascii_case(SKILL_FILE);
                let name = if has_folder {
                    paths::folder_name(&file.path)
                } else {
                    file.name().trim_end_matches(".md")
                };
                let origin = if is_cached {
                    Origin::PluginCache
                } else {
                    Origin::Authored
                };
                skills.push(Skill {
                    file,
                    document: tree.document(file),
                    path,
                    name,
                    is_command: entry.is_command,
                    origin,
                    first_copy: 0,
                    next_copy: None,
                    appearances: Vec::new(),
                });
                skills.len() - 1
            });
            skills[position].appearances.push((view as u32, at as u32));
        }
    }
    skills.sort_by_key(|skill| &skill.file.path);
    skills.par_iter_mut().with_min_len(32).for_each(|skill| {
        // Worked out here to have it done in parallel.
        skill.document.calls();
        if matches!(skill.origin, Origin::Authored) {
            skill.origin = origins.of(skill.file, skill.name);
        }
    });
    let mut by_name =
        FxHashMap::<_, Vec<_>>::with_capacity_and_hasher(skills.len(), Default::default());
    for (at, skill) in skills.iter_mut().enumerate() {
        skill.first_copy = at;
        by_name.entry(skill.name).or_default().push(at);
    }
    by_name
        .values()
        .filter(|namesakes| namesakes.len() > 1)
        .for_each(|namesakes| link_copies(&mut skills, namesakes));
    (skills, by_name)
}

/// Copies have the same description and body, whatever their other fields and line ends.
fn link_copies(skills: &mut [Skill], namesakes: &[usize]) {
    let mut last_with = FxHashMap::default();
    for &at in namesakes {
        let document = skills[at].document;
        let description = document
            .intended("description")
            .map(|text| crate::text::collapse_spaces(&text));
        let body: Vec<_> = document.body().trim().lines().collect();
        if let Some(previous) = document
            .illegible()
            .is_none()
            .then(|| last_with.insert((description, body), at))
            .flatten()
        {
            skills[previous].next_copy = Some(at);
            skills[at].first_copy = skills[previous].first_copy;
        }
    }
}
