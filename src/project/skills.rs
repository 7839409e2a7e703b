//! One `Skill` for each real file in any listing, and which files are copies of one another.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::origin::{Origin, Origins};
use super::targets::Views;
use crate::files::{Node, Tree};
use crate::hosts::{Entry, Scope, conventions};
use crate::paths;
use crate::skill::{Frontmatter, GUARD_KEY, SKILL_FILE, Summary};
use crate::text::collapse_spaces;

/// A skill's or a command's file.
pub struct Skill<'t> {
    pub file: &'t Node,
    pub summary: &'t Summary,
    pub frontmatter: &'t Frontmatter,
    /// From the repository's root; absolute for a personal skill.
    pub path: &'t str,
    /// Its folder's name, or a command's stem.
    pub name: &'t str,
    pub is_command: bool,
    pub origin: Origin<'t>,
    /// Its own among the project's skills.
    pub position: usize,
    /// The position of the first of its copies. It is the same for them all, and for no other
    /// skill.
    pub first_copy: usize,
    pub(super) next_copy: Option<usize>,
    pub(super) places: SmallVec<[Place; 2]>,
}

/// The positions of the skills that have each name.
pub(super) type ByName<'t> = FxHashMap<&'t str, SmallVec<[usize; 2]>>;

/// An entry in a view, both by position.
pub(super) struct Place {
    pub view: u32,
    pub entry: u32,
}

impl<'t> Skill<'t> {
    /// `entry` is the first that stands for the file.
    fn new(tree: &'t Tree, file: &'t Node, entry: &Entry, origins: &Origins<'t>) -> Self {
        let path = tree.environment.relative(&file.path);
        let has_folder = file.name().eq_ignore_ascii_case(SKILL_FILE);
        let name = if has_folder {
            conventions::folder_name(tree, file)
        } else {
            file.name().trim_end_matches(".md")
        };
        let is_installed = entry.scope == Scope::Plugin
            && (paths::is_absolute(path) || conventions::is_in_plugin_cache(path));
        let summary = tree.summary(file);
        Self {
            file,
            summary,
            frontmatter: &summary.frontmatter,
            path,
            name,
            is_command: entry.is_command,
            origin: if is_installed {
                Origin::PluginCache
            } else {
                origins.of(file, name)
            },
            position: 0,
            first_copy: 0,
            next_copy: None,
            places: SmallVec::new(),
        }
    }

    /// The real folder of a skill that has one to itself.
    pub fn folder(&self) -> Option<&'t str> {
        (self.file.name() == SKILL_FILE).then(|| paths::parent(&self.file.path))
    }

    /// An installed plugin is someone else's work.
    pub fn is_ours(&self) -> bool {
        !matches!(self.origin, Origin::PluginCache)
    }

    pub fn is_editable(&self) -> bool {
        self.origin.is_edited_here() && self.summary.condition.is_editable()
    }

    pub fn is_first_copy(&self) -> bool {
        self.first_copy == self.position
    }

    pub fn is_copy_of(&self, other: &Skill) -> bool {
        self.first_copy == other.first_copy
    }

    /// Whether its frontmatter means to keep it from the model. A host may still fail to read that.
    pub fn has_guard_key(&self) -> bool {
        self.frontmatter.flag(GUARD_KEY) == Some(true)
    }

    /// Why no rule can judge this file.
    pub fn illegible(&self) -> Option<&'t str> {
        if let Some(cause) = self.summary.condition.illegible() {
            return Some(cause);
        }
        match &self.frontmatter.yaml {
            Err(error) if error.past_limit => Some(&error.syntax.message),
            _ => None,
        }
    }

    /// Whether it is generated from a file of the repository, or is that file.
    pub(super) fn has_source(&self) -> bool {
        matches!(self.origin, Origin::Generated(Some(_)) | Origin::Source)
    }
}

/// The skills by path, and their positions by name.
pub(super) fn gather<'t>(
    tree: &'t Tree,
    views: &Views<'t>,
    origins: &Origins<'t>,
) -> (Vec<Skill<'t>>, ByName<'t>) {
    let mut skills = of_entries(tree, views, origins);
    skills.sort_unstable_by_key(|skill| &skill.file.path);
    let mut by_name = ByName::with_capacity_and_hasher(skills.len(), Default::default());
    for (position, skill) in skills.iter_mut().enumerate() {
        skill.position = position;
        skill.first_copy = position;
        by_name.entry(skill.name).or_default().push(position);
    }
    for namesakes in by_name.values().filter(|namesakes| namesakes.len() > 1) {
        link_copies(&mut skills, namesakes);
    }
    (skills, by_name)
}

fn of_entries<'t>(tree: &'t Tree, views: &Views<'t>, origins: &Origins<'t>) -> Vec<Skill<'t>> {
    // By path: the file, and the position of its skill once it has one.
    let mut files: FxHashMap<_, _> = views
        .files
        .iter()
        .map(|file| (&*file.path, (*file, None)))
        .collect();
    let mut skills = Vec::with_capacity(files.len());
    for (view_number, view) in (0..)
        .zip(&views.all)
        .filter(|(_, view)| !view.target.is_set())
    {
        for (entry_number, entry) in (0..).zip(&view.listing.entries) {
            let Some((file, position)) = entry.skill_file().and_then(|path| files.get_mut(&**path))
            else {
                continue;
            };
            let position = *position.get_or_insert(skills.len());
            if position == skills.len() {
                skills.push(Skill::new(tree, file, entry, origins));
            }
            skills[position].places.push(Place {
                view: view_number,
                entry: entry_number,
            });
        }
    }
    skills
}

/// Copies have the same name, description and body, whatever their other fields and line ends.
fn link_copies(skills: &mut [Skill], namesakes: &[usize]) {
    let mut last_with = FxHashMap::default();
    for &at in namesakes {
        let summary = skills[at].summary;
        if summary.condition.illegible().is_some() {
            continue;
        }
        let description = summary
            .frontmatter
            .intended("description")
            .map(|text| collapse_spaces(&text));
        if let Some(previous) = last_with.insert((description, summary.body_digest), at) {
            skills[previous].next_copy = Some(at);
            skills[at].first_copy = skills[previous].first_copy;
        }
    }
}
