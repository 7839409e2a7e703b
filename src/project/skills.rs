//! One `Skill` for each real file in any listing; which files are copies of one another, and which are generated.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::View;
use crate::hosts::Scope;
use crate::paths;
use crate::skill::{Document, SKILL_FILE};
use crate::text::char_prefix;
use crate::workspace::config::Globs;
use crate::workspace::{Node, Tree};

const RULESYNC_ROOT: &str = ".rulesync/skills";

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
    pub(super) sights: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub enum Origin<'t> {
    Authored,
    /// Another tool writes it, from this file if that is in the repository.
    Generated(Option<&'t Node>),
    /// It is never installed itself; other files are generated from it.
    Source,
    /// An installed plugin, which an update replaces.
    PluginCache,
}

impl<'t> Skill<'t> {
    /// The real folder of a skill that has one to itself.
    pub fn folder(&self) -> Option<&'t str> {
        (self.file.name() == SKILL_FILE).then(|| paths::parent(&self.file.path))
    }

    pub fn is_editable(&self) -> bool {
        matches!(self.origin, Origin::Authored | Origin::Source) && self.document.is_editable()
    }
}

pub(super) fn gather<'t>(
    tree: &'t Tree,
    views: &[View<'t>],
    generated: &Globs,
) -> (Vec<Skill<'t>>, FxHashMap<&'t str, Vec<usize>>) {
    let mut positions = FxHashMap::default();
    let mut skills: Vec<Skill> = Vec::new();
    for (view, View { listing, .. }) in views.iter().enumerate() {
        for (at, (entry, file)) in
            listing.entries.iter().enumerate().filter_map(|(at, entry)| Some((at, (entry, entry.file?))))
        {
            let position = *positions.entry(&*file.path).or_insert_with(|| {
                let path = tree.place.relative(&file.path);
                let is_cached =
                    entry.scope == Scope::Plugin && (paths::is_absolute(path) || path.contains("/plugins/cache/"));
                let has_folder = file.name().eq_ignore_ascii_case(SKILL_FILE);
                let name =
                    if has_folder { paths::folder_name(&file.path) } else { file.name().trim_end_matches(".md") };
                let origin = if is_cached { Origin::PluginCache } else { Origin::Authored };
                skills.push(Skill {
                    file,
                    document: tree.document(file),
                    path,
                    name,
                    is_command: entry.is_command,
                    origin,
                    first_copy: 0,
                    next_copy: None,
                    sights: Vec::new(),
                });
                skills.len() - 1
            });
            skills[position].sights.push((view as u32, at as u32));
        }
    }
    skills.sort_by_key(|skill| &skill.file.path);
    let sources = tree.get(RULESYNC_ROOT);
    skills.par_iter_mut().with_min_len(32).for_each(|skill| {
        // Worked out here to have it done in parallel.
        skill.document.calls();
        if matches!(skill.origin, Origin::Authored) {
            skill.origin = origin(tree, skill, sources, generated);
        }
    });
    let mut by_name = FxHashMap::<_, Vec<_>>::with_capacity_and_hasher(skills.len(), Default::default());
    for (at, skill) in skills.iter_mut().enumerate() {
        skill.first_copy = at;
        by_name.entry(skill.name).or_default().push(at);
    }
    by_name.values().filter(|namesakes| namesakes.len() > 1).for_each(|namesakes| link_copies(&mut skills, namesakes));
    (skills, by_name)
}

/// Copies have the same description and body, whatever their other fields and line ends.
fn link_copies(skills: &mut [Skill], namesakes: &[usize]) {
    let mut last_with = FxHashMap::default();
    for &at in namesakes {
        let document = skills[at].document;
        let description = document.intended("description").map(|text| crate::text::collapse_spaces(&text));
        let body: Vec<_> = document.body().trim().lines().collect();
        if let Some(previous) =
            document.illegible().is_none().then(|| last_with.insert((description, body), at)).flatten()
        {
            skills[previous].next_copy = Some(at);
            skills[at].first_copy = skills[previous].first_copy;
        }
    }
}

fn origin<'t>(tree: &'t Tree, skill: &Skill, sources: Option<&'t Node>, generated: &Globs) -> Origin<'t> {
    let document = skill.document;
    match sources.and_then(|sources| tree.join(sources, &paths::join(skill.name, SKILL_FILE))) {
        Some(source) if source.path == skill.file.path => Origin::Source,
        Some(source)
            if skill.path.starts_with('.') || tree.document(source).body().trim() == document.body().trim() =>
        {
            Origin::Generated(Some(source))
        }
        _ if generated.matches(skill.path) || says_generated(document) => Origin::Generated(None),
        _ if document.value("metadata").is_some_and(|metadata| metadata.get("github-repo").is_some()) => {
            Origin::Generated(None)
        }
        _ => Origin::Authored,
    }
}

/// Whether a comment in the frontmatter, or at the top of the body, says so.
fn says_generated(document: &Document) -> bool {
    let frontmatter = &document.text[..document.frontmatter().body_start];
    let yaml_comments = memchr::memchr_iter(b'#', frontmatter.as_bytes())
        .filter(|at| frontmatter[..*at].ends_with('\n'))
        .filter_map(|at| frontmatter[at..].lines().next());
    let top = &document.body()[..document.body().floor_char_boundary(600)];
    let html_comments =
        memchr::memchr_iter(b'<', top.as_bytes()).filter_map(|at| top[at..].strip_prefix("<!--")?.split("-->").next());
    yaml_comments.chain(html_comments).map(|comment| char_prefix(comment, 400).to_lowercase()).any(|comment| {
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| comment.contains(phrase));
        let is_about_itself = comment.trim_start_matches(['#', ' ', '\n']).starts_with("generated")
            || has(&["this file", "this skill", "edit"]);
        has(&["auto-generated", "autogenerated", "@generated", "automatically generated"])
            || (has(&["generated"]) && is_about_itself)
    })
}
