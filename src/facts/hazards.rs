//! The files with a hazard, of all that a model is given or that a skill tells it to open.

use rayon::prelude::*;

use crate::files::{Kind, Node};
use crate::hosts::conventions;
use crate::project::{Origin, Project, Skill};
use crate::skill::hazards::{self, Hazard};

pub struct HazardousFile<'p> {
    pub file: &'p Node,
    pub hazards: Vec<Hazard>,
}

pub(super) fn of<'p>(project: &Project<'p>) -> Vec<HazardousFile<'p>> {
    let skills = project
        .skills
        .iter()
        .filter(|skill| !matches!(skill.origin, Origin::PluginCache));
    let mut others = project.guidance.clone();
    let mut found = Vec::new();
    for skill in skills {
        others.extend(bundled_files(project, skill));
        found.extend(HazardousFile::new(
            skill.file,
            skill.summary.hazards.to_vec(),
        ));
    }
    Node::sort_without_repeats(&mut others);
    found.par_extend(others.into_par_iter().filter_map(|file| {
        if project.skill_at(&file.path).is_some() {
            return None;
        }
        let document = project.tree.open(file)?;
        HazardousFile::new(file, hazards::find(&document))
    }));
    found
}

/// Those that its body names.
fn bundled_files<'p>(project: &Project<'p>, skill: &Skill<'p>) -> impl Iterator<Item = &'p Node> {
    let tree = project.tree;
    let folder = skill.folder().and_then(|_| tree.parent(&skill.file.path));
    let references = skill.summary.references.iter();
    references
        .filter_map(move |reference| tree.join(folder?, &reference.path))
        .filter(|file| file.kind == Kind::File && !conventions::is_binary(file.name()))
}

impl<'p> HazardousFile<'p> {
    fn new(file: &'p Node, hazards: Vec<Hazard>) -> Option<Self> {
        (!hazards.is_empty()).then_some(Self { file, hazards })
    }
}
