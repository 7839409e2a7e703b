//! Running the rules, and turning what they raise into one finding for each cause.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    Check, Context, Finding, Fixes, Occurrence, Policy, RULES, Rule, Severity, custom, gate,
    skill_not_loaded, suppressions, unused_suppression,
};
use crate::config::Level;
use crate::hosts;
use crate::paths;
use crate::project::{Origin, Project, Skill};
use crate::text::{self, series};

/// The findings, by path and place. Each fix that is called safe has passed the gate.
pub fn check<'t>(project: &Project<'t>, policy: &Policy) -> Vec<Finding<'t>> {
    let mut findings = raise(project, policy, Fixes::Wanted);
    gate::review(project, &mut findings);
    findings
}

/// The same for callers that use no fix, and so can do without the gate and the costly plans.
pub fn findings<'t>(project: &Project<'t>, policy: &Policy) -> Vec<Finding<'t>> {
    raise(project, policy, Fixes::Unwanted)
}

fn raise<'t>(project: &Project<'t>, policy: &Policy, fixes: Fixes) -> Vec<Finding<'t>> {
    let rules: Vec<_> = RULES
        .iter()
        .copied()
        .filter(|rule| policy.runs(rule.id, rule.level))
        .collect();
    let run = |rule: &Rule,
               out: &mut Vec<Finding<'t>>,
               check: &dyn Fn(&Context<'_, 't>, &mut Vec<Finding<'t>>)| {
        let start = out.len();
        check(
            &Context {
                project,
                policy,
                rule: rule.id,
                fixes,
            },
            out,
        );
        out[start..]
            .iter_mut()
            .for_each(|finding| finding.rule = rule.id.into());
    };
    let per_skill = project.skills.par_iter().enumerate().map(|(at, skill)| {
        let mut out = Vec::new();
        let copies: Vec<_> = match skill.first_copy == at {
            true => project
                .copies(skill)
                .filter(|copy| is_judged(copy) && is_legible(copy))
                .collect(),
            false => Vec::new(),
        };
        for rule in &rules {
            // An illegible file has one fault, and only one rule can name it.
            let applies =
                is_judged(skill) && (is_legible(skill) || rule.id == skill_not_loaded::RULE.id);
            match rule.check {
                Check::Skill(check) if applies => {
                    run(rule, &mut out, &|cx, out| check(cx, skill, out))
                }
                Check::Copies(check) if !copies.is_empty() => {
                    run(rule, &mut out, &|cx, out| check(cx, &copies, out))
                }
                _ => {}
            }
        }
        if !is_judged(skill) {
            return (out, Vec::new());
        }
        if is_legible(skill) {
            custom::check(policy, skill, &mut out);
        }
        (out, suppressions::find(skill.file, skill.document))
    });
    let per_project = rules.par_iter().flat_map_iter(|rule| {
        let mut out = Vec::new();
        if let Check::Project(check) = rule.check {
            run(rule, &mut out, &check);
        }
        out
    });
    let ((of_skills, comments), mut findings): ((Vec<_>, Vec<_>), Vec<_>) =
        rayon::join(|| per_skill.unzip(), || per_project.collect());
    findings.extend(of_skills.into_iter().flatten());

    let in_instructions = project
        .instructions
        .iter()
        .flat_map(|file| suppressions::find(file, project.tree.document(file)));
    let comments = comments.into_iter().flatten().chain(in_instructions);
    let heeded = comments
        .filter(|comment| policy.heeds(comment.file, comment.rule))
        .collect();
    let unused = suppressions::apply(project, heeded, &mut findings);
    if policy.runs(unused_suppression::RULE.id, unused_suppression::RULE.level) {
        run(&unused_suppression::RULE, &mut findings, &|cx, out| {
            unused_suppression::check(cx, &unused, out)
        });
    }
    findings.retain_mut(|finding| settle(project, policy, finding));
    findings.sort_by_key(|finding| (&finding.file.path, finding.span.start));
    let mut findings = merge_copies(project, findings);
    findings.sort_by(|a, b| {
        (&a.file.path, a.span.start, &a.rule).cmp(&(&b.file.path, b.span.start, &b.rule))
    });
    findings
}

/// An installed plugin is someone else's work.
fn is_judged(skill: &Skill) -> bool {
    !matches!(skill.origin, Origin::PluginCache)
}

fn is_legible(skill: &Skill) -> bool {
    skill_not_loaded::illegible(skill).is_none()
}

/// Gives a finding its final severity, hosts and fix. False if it is not to be reported.
fn settle<'t>(project: &Project<'t>, policy: &Policy, finding: &mut Finding<'t>) -> bool {
    let path = project.relative(finding.file);
    let default = Rule::by_id(&finding.rule).map_or(Level::Error, |rule| rule.level);
    let configured = policy.level(&finding.rule, default, path);
    finding.severity = match configured.or((!finding.is_graded).then_some(default)) {
        Some(Level::Off) => return false,
        Some(Level::Note) => Severity::Note,
        Some(Level::Warning) => Severity::Warning,
        Some(Level::Error) => Severity::Error,
        None => finding.severity,
    };
    finding.occurrences = vec![Occurrence {
        file: finding.file,
        severity: finding.severity,
        hosts: finding.hosts.clone(),
        harm: std::mem::take(&mut finding.harm),
    }];
    let skill = project.skill_at(finding.file);
    if finding.hosts.is_empty() {
        finding.hosts = skill.map_or_else(
            || project.hosts.clone(),
            |skill| {
                hosts::distinct(
                    project
                        .appearances(skill)
                        .map(|appearance| appearance.listing.host),
                )
            },
        );
    }
    let document = project.tree.document(finding.file);
    let is_barred = finding
        .fix
        .as_ref()
        .is_some_and(|fix| fix.is_barred(project));
    if is_barred
        || paths::is_absolute(path)
        || (finding.overflow.is_none() && !document.is_editable())
    {
        finding.fix = None;
    }
    if document.invalid_utf8.is_some() && !finding.title.contains("UTF-") {
        finding
            .details
            .push("The file is not UTF-8, so skillfit will not edit it.".into());
    }
    if finding.span.is_empty() {
        finding.span = text::line_at(&document.text, finding.span.start);
    }
    // The budget is the whole listing's, whichever file its finding points at.
    finding.overflow.is_some() || !project.is_excluded(path)
}

/// Findings of one rule on copies of one skill become one, at the file that people edit.
fn merge_copies<'t>(project: &Project<'t>, findings: Vec<Finding<'t>>) -> Vec<Finding<'t>> {
    let mut merged: Vec<Finding> = Vec::with_capacity(findings.len());
    let mut first_of = FxHashMap::default();
    for mut finding in findings {
        let Some(mut skill) = project
            .skill_at(finding.file)
            .filter(|_| finding.overflow.is_none())
        else {
            merged.push(finding);
            continue;
        };
        if let Origin::Generated(source) = skill.origin {
            finding.fix = None;
            match source.and_then(|source| project.skill_at(source)) {
                Some(source) => {
                    let (here, there) = (&skill.document.text, &source.document.text);
                    let line = text::line_start(here, finding.span.start)
                        ..text::next_line(here, finding.span.end);
                    match there.find(&here[line.clone()]).filter(|_| {
                        finding.span.start < skill.document.frontmatter().body_start
                            || skill.document.body().trim() == source.document.body().trim()
                    }) {
                        Some(at) => {
                            finding.span = finding.span.start - line.start + at
                                ..finding.span.end - line.start + at
                        }
                        None => (finding.span, finding.label) = (text::line_at(there, 0), None),
                    }
                    finding
                        .copies
                        .push(std::mem::replace(&mut finding.file, source.file));
                    skill = source;
                }
                None => finding
                    .details
                    .push("This file is generated or vendored, so change it at its source.".into()),
            }
        }
        let has_kin =
            project.copies(skill).nth(1).is_some() || matches!(skill.origin, Origin::Source);
        let at = if has_kin {
            *first_of
                .entry((skill.first_copy, finding.rule.clone(), finding.key.clone()))
                .or_insert(merged.len())
        } else {
            merged.len()
        };
        match merged.get_mut(at) {
            Some(first) => absorb(first, finding),
            None => merged.push(finding),
        }
    }
    for finding in merged
        .iter_mut()
        .filter(|finding| !finding.copies.is_empty())
    {
        let is_source = project
            .skill_at(finding.file)
            .is_some_and(|skill| matches!(skill.origin, Origin::Source));
        let copies = series(finding.copies.iter().map(|copy| project.relative(copy)), 4);
        finding.details.push(match is_source {
            true => {
                format!("This is the source of {copies}; change it here, and generate them anew.")
            }
            false => format!("The same holds for {copies}."),
        });
    }
    merged
}

fn absorb<'t>(first: &mut Finding<'t>, mut other: Finding<'t>) {
    if (other.severity, other.fix.is_some(), other.hosts.len())
        > (first.severity, first.fix.is_some(), first.hosts.len())
    {
        std::mem::swap(first, &mut other);
    }
    first.hosts = hosts::distinct(first.hosts.drain(..).chain(other.hosts));
    first.occurrences.extend(other.occurrences);
    first.copies.extend(other.copies);
    first
        .copies
        .extend((other.file.path != first.file.path).then_some(other.file));
    if let (Some(fix), Some(more)) = (&mut first.fix, other.fix) {
        fix.absorb(more);
    }
}
