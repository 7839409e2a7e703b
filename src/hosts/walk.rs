//! The search of one root for skills. Hosts differ only in the settings of `Walk`.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::conventions::is_put_aside;
use crate::files::{Ignores, Kind, MAX_FOLDER_DEPTH, Node, Tree, Unreached};
use crate::paths;
use crate::skill::SKILL_FILE;

/// Links can reach one folder in exponentially many ways; past this many, the rest are not tried.
const MAX_WAYS_TO_A_FOLDER: u8 = 8;
const NEAR_MISSES: &[&str] = &["skill.md", "skills.md"];

#[derive(Clone)]
pub(super) struct Walk {
    /// How many folders below the root a `SKILL.md` counts.
    pub depth: RangeInclusive<usize>,
    /// How many of one folder's subfolders it goes into.
    pub breadth: usize,
    /// Whether it goes into a folder of this name.
    pub enters: fn(&str) -> bool,
    /// Whether it looks for more skills in a skill's folder.
    pub inside_skills: bool,
    /// Whether a `SKILL.md` may be a link.
    pub linked_files: bool,
    /// The depths at which any other `*.md` file is a skill too.
    pub loose: Option<RangeInclusive<usize>>,
    /// The names of the ignore files that it obeys.
    pub ignore_files: &'static [&'static str],
}

pub(super) struct Found<'t> {
    pub file: &'t Node,
    pub path: String,
    /// Why the host passes over what was plainly meant as a skill.
    pub miss: Option<Cow<'static, str>>,
}

pub(super) const ANY_DEPTH: RangeInclusive<usize> = 0..=MAX_FOLDER_DEPTH;

pub(super) fn is_visible(name: &str) -> bool {
    !name.starts_with('.')
}

pub(super) fn is_visible_and_no_dependency(name: &str) -> bool {
    is_visible(name) && name != "node_modules"
}

pub(super) fn misnamed(name: &str) -> String {
    format!("it is named `{name}`, and only `{SKILL_FILE}` counts")
}

impl Walk {
    pub const DEFAULT: Self = Self {
        depth: ANY_DEPTH,
        breadth: usize::MAX,
        enters: is_visible,
        inside_skills: false,
        linked_files: true,
        loose: None,
        ignore_files: &[],
    };

    /// Depth first, in byte order.
    pub fn run<'t>(&self, tree: &'t Tree, root: &str) -> Vec<Found<'t>> {
        let mut walker = Walker {
            walk: self,
            tree,
            found: Vec::new(),
            trail: Vec::new(),
            ways: FxHashMap::default(),
            ignores: Ignores::default(),
            root,
        };
        match tree.reach(tree.root(), root) {
            Ok(folder) if folder.is_folder() => {
                walker.folder(folder, root, Way::default());
                let files = tree
                    .all_entries(folder)
                    .filter(|entry| entry.kind == Kind::File);
                for file in files.filter(|file| !file.name().contains('.')) {
                    walker.link_as_text(file, paths::join(root, file.name()));
                }
            }
            Ok(file) => walker.link_as_text(file, root.to_owned()),
            Err(why) => {
                if let Some(link) = tree
                    .parent(root)
                    .and_then(|parent| tree.child(parent, paths::name(root)))
                {
                    walker.broken_link(link, root.to_owned(), why);
                }
            }
        }
        walker.found
    }
}

struct Walker<'t, 'w> {
    walk: &'w Walk,
    tree: &'t Tree,
    root: &'w str,
    found: Vec<Found<'t>>,
    /// The real folders from the root down to the present one.
    trail: Vec<&'t str>,
    /// How often links have led to each real folder.
    ways: FxHashMap<&'t str, u8>,
    ignores: Ignores,
}

/// What the walk has passed on its way to a folder.
#[derive(Clone, Copy, Default)]
struct Way {
    in_skill: bool,
    through_link: bool,
    past_breadth: bool,
}

impl<'t> Walker<'t, '_> {
    fn folder(&mut self, folder: &'t Node, path: &str, mut way: Way) {
        if way.through_link && !self.may_enter_again(folder) {
            return;
        }
        if let Some(error) = self.tree.listing_error(folder) {
            return self.miss(
                folder,
                path.to_owned(),
                format!("the folder cannot be read: {error}"),
            );
        }
        self.read_ignore_files(folder, path);
        let depth = self.trail.len();
        let counts_here = depth >= *self.walk.depth.start();
        let is_skill = counts_here && self.skill_file(folder, path, way);
        way.in_skill |= is_skill;
        let is_at_limit = depth >= *self.walk.depth.end();
        let ends_here = (is_skill && !self.walk.inside_skills) || (way.in_skill && is_at_limit);
        if ends_here && is_skill && depth > 0 {
            self.skills_inside(folder, path);
        }
        if ends_here || depth >= MAX_FOLDER_DEPTH {
            return;
        }
        self.trail.push(&folder.path);
        let mut subfolders = 0;
        for entry in self.tree.entries(folder) {
            subfolders += usize::from(entry.kind != Kind::File && (self.walk.enters)(entry.name()));
            way.past_breadth |= subfolders > self.walk.breadth;
            let is_taken = counts_here && entry.name() == SKILL_FILE;
            let is_a_skills_asset = way.in_skill && entry.kind == Kind::File;
            if !is_taken && !is_a_skills_asset {
                self.entry(folder, entry, paths::join(path, entry.name()), way);
            }
        }
        self.trail.pop();
    }

    fn may_enter_again(&mut self, folder: &'t Node) -> bool {
        let ways = self.ways.entry(&folder.path).or_default();
        if *ways >= MAX_WAYS_TO_A_FOLDER || self.trail.contains(&&*folder.path) {
            return false;
        }
        *ways += 1;
        true
    }

    /// One entry of `folder`, which is the last of the trail.
    fn entry(&mut self, folder: &'t Node, entry: &'t Node, path: String, way: Way) {
        let (name, depth, deepest) = (entry.name(), self.trail.len() - 1, *self.walk.depth.end());
        let real = match self.tree.follow(entry) {
            Ok(real) => real,
            Err(why) => {
                let may_be_a_skills_folder =
                    !way.in_skill && depth <= deepest && !name.contains('.');
                if may_be_a_skills_folder {
                    self.broken_link(entry, path, why);
                }
                return;
            }
        };
        if self.ignores.matches(&path, real.is_folder()) {
            return;
        }
        if !real.is_folder() {
            if !way.in_skill {
                self.other_file(real, path, depth);
            }
            return;
        }
        // Past the host's limit the walk goes on only to report what the host misses.
        let is_left_alone = depth >= deepest && self.is_meant_to_be_skipped(folder, name);
        if (self.walk.enters)(name) && !is_left_alone {
            let through_link = way.through_link || entry.kind == Kind::Link;
            self.folder(
                real,
                &path,
                Way {
                    through_link,
                    ..way
                },
            );
        }
    }

    /// Takes the folder's `SKILL.md`, and says whether it has one.
    fn skill_file(&mut self, folder: &'t Node, path: &str, way: Way) -> bool {
        let Some(entry) = self.tree.child(folder, SKILL_FILE) else {
            return false;
        };
        let (path, depth, deepest) = (
            paths::join(path, SKILL_FILE),
            self.trail.len(),
            *self.walk.depth.end(),
        );
        match self.tree.follow(entry) {
            Ok(_) if self.ignores.matches(&path, false) => return false,
            Ok(real) if real.is_folder() => self.miss(real, path, "SKILL.md is a folder"),
            Ok(real) if depth > deepest => self.miss(
                real,
                path,
                format!(
                    "it lies {depth} folders below `{}`, and the search ends at {deepest}",
                    paths::name(self.root)
                ),
            ),
            Ok(real) if way.past_breadth => self.miss(
                real,
                path,
                format!(
                    "the search ends after {} folders side by side",
                    self.walk.breadth
                ),
            ),
            Ok(real) if entry.kind == Kind::Link && !self.walk.linked_files => self.miss(
                real,
                path,
                "its SKILL.md is a link, and only linked folders are followed",
            ),
            Ok(file) => self.found.push(Found {
                file,
                path,
                miss: None,
            }),
            Err(why) if !way.in_skill => self.broken_link(entry, path, why),
            Err(_) => {}
        }
        true
    }

    /// A file outside any skill's folder: a skill to some hosts, or a near miss of one.
    fn other_file(&mut self, file: &'t Node, path: String, depth: usize) {
        let name = paths::name(&path);

        let is_markdown = name.ends_with(".md");
        let takes_loose_files = self
            .walk
            .loose
            .as_ref()
            .is_some_and(|depths| depths.contains(&depth));
        if is_markdown && is_visible(name) && takes_loose_files {
            // A README among the skills is tried and dropped; that is nobody's mistake.
            if self.has_description(file) || name.eq_ignore_ascii_case(SKILL_FILE) {
                self.found.push(Found {
                    file,
                    path,
                    miss: None,
                });
            }
        } else if depth > 0 {
            let is_named_for_folder = name.strip_suffix(".md") == Some(paths::folder_name(&path));
            if NEAR_MISSES
                .iter()
                .any(|near| name.eq_ignore_ascii_case(near))
                || (is_named_for_folder && self.has_description(file))
            {
                self.miss(file, path.clone(), misnamed(name));
            }
        } else if is_markdown
            && !name.eq_ignore_ascii_case("README.md")
            && self.has_description(file)
        {
            self.miss(file, path, "it has no folder of its own");
        }
    }

    /// Those right inside a skill's folder. One that the outer skill names is a part of it.
    fn skills_inside(&mut self, outer: &'t Node, path: &str) {
        let tree = self.tree;
        let outer_skill = LazyCell::new(|| tree.open_at(&paths::join(&outer.path, SKILL_FILE)));
        for folder in tree.entries(outer).iter().filter(|entry| entry.is_folder()) {
            let Some(file) = tree.join(folder, SKILL_FILE) else {
                continue;
            };
            let name = folder.name();
            let is_named = outer_skill
                .as_ref()
                .is_none_or(|outer| outer.text.contains(name));
            if !is_named && !is_put_aside(name) && self.has_description(file) {
                let path = paths::join(&paths::join(path, name), SKILL_FILE);
                self.miss(file, path, "it lies in another skill's folder");
            }
        }
    }

    /// Where git cannot make a link, it writes a file that holds the link's target.
    fn link_as_text(&mut self, file: &'t Node, path: String) {
        let tree = self.tree;
        let (Some(document), Some(folder)) = (tree.open(file), tree.parent(&file.path)) else {
            return;
        };
        let target = &document.text;
        let is_path = target.contains('/') && !target.contains('\n');
        if is_path && tree.join(folder, target).is_some_and(Node::is_folder) {
            let cause =
                "it is a text file in place of a link, as git writes without `core.symlinks`";
            self.miss(file, path, cause);
        }
    }

    fn has_description(&self, file: &Node) -> bool {
        self.tree
            .summary(file)
            .frontmatter
            .field("description")
            .is_some()
    }

    fn is_meant_to_be_skipped(&self, folder: &Node, name: &str) -> bool {
        is_put_aside(name)
            || is_put_aside(folder.name())
            || self.tree.child(folder, ".claude-plugin").is_some()
    }

    fn broken_link(&mut self, link: &'t Node, path: String, why: Unreached) {
        match why {
            Unreached::Missing => self.miss(link, path, "it is a link that leads nowhere"),
            Unreached::Loop => self.miss(link, path, "it is a link that leads back to itself"),
            Unreached::Outside | Unreached::Ignored => {}
        }
    }

    fn miss(&mut self, file: &'t Node, path: String, cause: impl Into<Cow<'static, str>>) {
        self.found.push(Found {
            file,
            path,
            miss: Some(cause.into()),
        });
    }

    /// As pi reads them: every pattern counts from the root, behind the path of the folder that
    /// holds it.
    fn read_ignore_files(&mut self, folder: &'t Node, path: &str) {
        for file in self
            .walk
            .ignore_files
            .iter()
            .filter_map(|name| self.tree.join(folder, name))
        {
            let prefix = paths::within(path, self.root).unwrap_or_default();
            let lines = self
                .tree
                .document(file)
                .text
                .lines()
                .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
            let patterns = lines.map(|line| {
                let (sign, pattern) = line
                    .strip_prefix('!')
                    .map_or(("", line), |pattern| ("!", pattern));
                format!(
                    "{sign}{}",
                    paths::join(prefix, pattern.trim_start_matches('/'))
                )
            });
            self.ignores = self.ignores.with(self.root, patterns);
        }
    }
}
