//! Where a path in a skill's text leads.

use crate::files::{Node, Tree, Unreached};
use crate::hosts::HostRef;
use crate::hosts::conventions::Anchor;
use crate::paths;
use crate::project::{Project, Text};
use crate::skill::references::{Form, Reference};

/// It keeps the work for one path bounded.
const MAX_PLACES_TRIED: usize = 8;

pub struct Resolver<'p> {
    project: &'p Project<'p>,
    pub text: Text<'p>,
}

pub enum Lead<'p> {
    /// `start` is the folder that the path counts from.
    Found { start: &'p str, node: &'p Node },
    /// Nothing is at this path from its likeliest start, nor from any other.
    Missing { start: &'p str, path: String },
    /// It leads out of the repository or to what git ignores, or its start is not known.
    Unknown,
}

impl<'p> Resolver<'p> {
    pub fn new(project: &'p Project<'p>, text: Text<'p>) -> Self {
        Self { project, text }
    }

    pub fn references(&self) -> &'p [Reference] {
        &self.tree().summary(self.text.file).references
    }

    pub fn resolve(&self, reference: &Reference) -> Lead<'p> {
        let tree = self.tree();
        if paths::is_absolute(&reference.path) {
            return Lead::Unknown;
        }
        let starts = self.starts(reference);
        let mut found = starts
            .iter()
            .filter_map(|start| Some((*start, tree.get(&at(start, &reference.path))?)));
        if let Some((start, node)) = found.next() {
            return Lead::Found { start, node };
        }
        let top = reference.path.split('/').next().unwrap_or_default();
        let with_top = starts
            .iter()
            .find(|start| tree.get(&paths::join(start, top)).is_some());
        let Some(start) = with_top
            .filter(|_| reference.variable.is_none())
            .or(starts.first())
        else {
            return Lead::Unknown;
        };
        let path = at(start, &reference.path);
        let is_missing = tree.reach(tree.root(), &path).err() == Some(Unreached::Missing);
        if is_missing && self.is_inside(&path) && !tree.would_ignore(&path) {
            return Lead::Missing { start, path };
        }
        Lead::Unknown
    }

    /// The real folder of a skill that has one.
    pub fn own_folder(&self) -> Option<&'p str> {
        self.text.skill.folder()
    }

    /// The folders of the plugins that bring the skill.
    pub fn plugin_folders(&self) -> impl Iterator<Item = &'p str> + use<'p> {
        let appearances = self.project.appearances(self.text.skill);
        appearances
            .filter_map(|one| one.target.plugin_folder())
            .take(MAX_PLACES_TRIED)
    }

    /// The folders from the skill's own up to the root. The model may work in any of them.
    pub fn folders_above(&self) -> impl Iterator<Item = &'p str> {
        paths::ancestors(paths::parent(&self.text.skill.file.path))
            .take_while(|folder| self.is_inside(folder))
    }

    /// The folders that a variable for `anchor` may stand for, the likeliest first.
    pub fn folders_of(&self, anchor: Anchor) -> Vec<&'p str> {
        match anchor {
            Anchor::Skill => self
                .own_folder()
                .into_iter()
                .chain(self.as_walked())
                .collect(),
            Anchor::Plugin => self.plugin_folders().collect(),
            Anchor::Project => Vec::from_iter(self.folders_above())
                .into_iter()
                .rev()
                .collect(),
            Anchor::Home => Vec::new(),
        }
    }

    /// The path of `file` after a variable that `host` fills in for this skill.
    pub fn by_variable(&self, host: HostRef, file: &Node) -> Option<String> {
        let is_own = self.project.is_own(self.text.skill);
        let anchors = [Anchor::Skill, Anchor::Plugin]
            .into_iter()
            .chain(is_own.then_some(Anchor::Project));
        anchors
            .filter_map(|anchor| {
                let rest = paths::within(&file.path, self.folders_of(anchor).first()?)?;
                Some(paths::normalize(&paths::join(
                    host.variable_for(anchor)?,
                    rest,
                )))
            })
            .next()
    }

    /// The folders that the path may count from, the likeliest first.
    fn starts(&self, reference: &Reference) -> Vec<&'p str> {
        let Some(variable) = &reference.variable else {
            return self.starts_of_relative(reference);
        };
        Anchor::of(variable)
            .map(|anchor| self.folders_of(anchor))
            .unwrap_or_default()
    }

    fn starts_of_relative(&self, reference: &Reference) -> Vec<&'p str> {
        let mut starts = vec![paths::parent(&self.text.file.path)];
        if self.text.is_page() {
            starts.extend(self.own_folder());
            if reference.form != Form::Link && !reference.path.starts_with("..") {
                starts.reverse();
            }
        }
        starts.extend(self.as_walked());
        if !reference.path.starts_with("..") {
            starts.extend(self.folders_above().skip(1));
        }
        starts
    }

    /// The skill's folder by the paths that hosts give their model, which may lead through links.
    fn as_walked(&self) -> impl Iterator<Item = &'p str> {
        let appearances = self.project.appearances(self.text.skill);
        appearances
            .take(MAX_PLACES_TRIED)
            .filter(|one| !one.entry.is_command && one.entry.path != self.text.skill.file.path)
            .map(|one| paths::parent(&one.entry.path))
    }

    fn is_inside(&self, path: &str) -> bool {
        let environment = &self.tree().environment;
        let own = paths::parent(&self.text.skill.file.path);
        paths::within(path, &environment.root)
            .or(paths::within(path, own))
            .is_some()
    }

    fn tree(&self) -> &'p Tree {
        self.project.tree
    }
}

fn at(start: &str, path: &str) -> String {
    paths::normalize(&paths::join(start, path))
}
