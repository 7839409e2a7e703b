//! The files with a hazard, of all that a model is given or that a skill tells it to open.

use rayon::prelude::*;

use crate::files::{Kind, Node};
use crate::hosts::conventions;
use crate::project::{Project, Skill};
use crate::skill::hazards::{self, Hazard};

pub struct HazardousFile<'p> {
    pub file: &'p Node,
    pub hazards: Vec<Hazard>,
}

pub(super) fn of<'p>(project: &Project<'p>) -> Vec<HazardousFile<'p>> {
    let skills = project.skills.iter().filter(|skill| skill.is_ours());
    let mut summarised = project.guidance.clone();
    let mut others = Vec::new();
    for skill in skills {
        summarised.push(skill.file);
        summarised.extend(project.pages(skill));
        others.extend(bundled_files(project, skill));
    }
    Node::sort_without_repeats(&mut summarised);
    Node::sort_without_repeats(&mut others);
    others.retain(|file| {
        summarised
            .binary_search_by_key(&&file.path, |known| &known.path)
            .is_err()
    });
    // This is also where pages are first read, on all cores.
    let in_summarised = summarised
        .into_par_iter()
        .filter_map(|file| HazardousFile::new(file, project.tree.summary(file).hazards.to_vec()));
    let in_others = others
        .into_par_iter()
        .filter_map(|file| HazardousFile::new(file, hazards::find(&*project.tree.open(file)?)));
    in_summarised.chain(in_others).collect()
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
