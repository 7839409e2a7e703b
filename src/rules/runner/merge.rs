//! Findings of one rule on copies of one skill become one, at the file that people edit.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::hosts;
use crate::paths::RealPath;
use crate::project::{Origin, Project, Skill};
use crate::rules::Finding;
use crate::text::{self, Span, series};

const COPIES_SHOWN: usize = 4;

pub(super) fn copies(project: &Project, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_cached_key(|finding| (finding.file.clone(), finding.span.start));
    let mut merged: Vec<Finding> = Vec::with_capacity(findings.len());
    // By the skill's first copy, the page, the rule and the key: a position in `merged`.
    let mut first_of = FxHashMap::default();
    for mut finding in findings {
        move_to_source(project, &mut finding);
        let text = project
            .text_at(&finding.file)
            .filter(|_| finding.overflow.is_none());
        let Some(text) = text.filter(|text| has_kin(project, text.skill)) else {
            merged.push(finding);
            continue;
        };
        let page = text.is_page().then(|| text.name().to_owned());
        match first_of.entry((
            text.skill.first_copy,
            page,
            finding.rule.clone(),
            finding.key.clone(),
        )) {
            Entry::Occupied(first) => absorb(&mut merged[*first.get()], finding),
            Entry::Vacant(place) => {
                place.insert(merged.len());
                merged.push(finding);
            }
        }
    }
    for finding in &mut merged {
        name_copies(project, finding);
    }
    merged
}

fn skill_of<'p>(project: &'p Project, finding: &Finding) -> Option<&'p Skill<'p>> {
    if finding.overflow.is_some() {
        return None;
    }
    project.skill_at(&finding.file)
}

fn has_kin(project: &Project, skill: &Skill) -> bool {
    project.copies(skill).nth(1).is_some() || matches!(skill.origin, Origin::Source)
}

/// A generated file gets no fix, since the next run of its generator would undo that.
fn move_to_source(project: &Project, finding: &mut Finding) {
    let Some(skill) = skill_of(project, finding) else {
        return;
    };
    let Origin::Generated(source) = skill.origin else {
        return;
    };
    finding.fix = None;
    let Some(source) = source.and_then(|source| project.skill_at(&source.path)) else {
        return finding
            .details
            .push("This file is generated or vendored, so change it at its source.".into());
    };
    match same_place_in(project, skill, source, &finding.span) {
        Some(span) => finding.span = span,
        None => {
            finding.span = 0..0;
            finding.label = None;
        }
    }
    finding.file = RealPath::clone(&source.file.path);
    finding.copies.push(RealPath::clone(&skill.file.path));
}

/// The span in the first place where `source` has the very lines that hold it in `skill`.
fn same_place_in(project: &Project, skill: &Skill, source: &Skill, span: &Span) -> Option<Span> {
    let is_in_frontmatter = span.start < skill.frontmatter.body_start;
    if !is_in_frontmatter && skill.summary.body_digest != source.summary.body_digest {
        return None;
    }
    let (generated, original) = (project.open(skill)?, project.open(source)?);
    let lines =
        text::line_start(&generated.text, span.start)..text::next_line(&generated.text, span.end);
    let there = original.text.find(&generated.text[lines.clone()])?;
    Some(span.start - lines.start + there..span.end - lines.start + there)
}

/// The weightier of the two gives its words and its place.
fn absorb(first: &mut Finding, mut other: Finding) {
    let weight = |finding: &Finding| (finding.severity, finding.fix.is_some(), finding.hosts.len());
    if weight(&other) > weight(first) {
        std::mem::swap(first, &mut other);
    }
    first.hosts = hosts::distinct(first.hosts.drain(..).chain(other.hosts));
    first.occurrences.extend(other.occurrences);
    first.copies.extend(other.copies);
    if other.file != first.file {
        first.copies.push(other.file);
    }
    if let (Some(fix), Some(more)) = (&mut first.fix, other.fix) {
        fix.absorb(more);
    }
}

fn name_copies(project: &Project, finding: &mut Finding) {
    if finding.copies.is_empty() {
        return;
    }
    let copies = series(
        finding.copies.iter().map(|copy| project.relative(copy)),
        COPIES_SHOWN,
    );
    let sentence = match project.skill_at(&finding.file).map(|skill| skill.origin) {
        Some(Origin::Source) => {
            format!("This is the source of {copies}; change it here, and generate them anew.")
        }
        _ => format!("The same holds for {copies}."),
    };
    finding.details.push(sentence);
}
