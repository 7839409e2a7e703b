//! Running the rules, and turning what they raise into one finding for each cause.

mod accepted;
mod custom;
mod gate;
mod merge;
mod options;
mod policy;
mod suppress;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub(super) use options::OptionsType;
pub use options::schema_of_rules;
pub(super) use policy::ConfiguredRule;
pub use policy::{Policy, Run};
pub use suppress::{silenceable_files, silencers};

use super::Check;
use super::shared::{Context, Finding, Fixes, Occurrence, Safety, Severity, Unused};
use crate::config::Level;
use crate::facts::Facts;
use crate::paths::{self, RealPath};
use crate::project::{Project, Skill};

/// The findings, by path and place. Each fix that is called safe has passed the gate.
pub fn check(project: &Project, policy: &Policy) -> Vec<Finding> {
    let mut findings = run(project, policy, Fixes::Wanted);
    gate::review(project, &mut findings);
    findings
}

/// The same for callers that use no fix, and so can do without the gate and the costly plans.
pub fn without_fixes(project: &Project, policy: &Policy) -> Vec<Finding> {
    run(project, policy, Fixes::Unwanted)
}

fn run(project: &Project, policy: &Policy, fixes: Fixes) -> Vec<Finding> {
    let facts = Facts::new(project, policy);
    let rules = policy.active_rules().map(|rule| Context {
        project,
        facts: &facts,
        policy,
        rule,
        fixes,
    });
    let rules: Vec<_> = rules.collect();

    let mut findings = raise(project, &rules);
    drop_superseded(&mut findings);
    for unused in suppress::apply(project, policy, &mut findings) {
        findings.extend(raise_on_unused(&rules, &Unused::Comment(unused)));
    }
    // A budget is the whole listing's, whichever file its finding points at.
    findings.retain(|finding| finding.overflow.is_some() || !project.is_excluded(&finding.file));
    for finding in &mut findings {
        complete(project, finding);
    }
    let mut findings = merge::copies(project, findings);
    for unused in accepted::apply(project, policy, &mut findings) {
        for mut finding in raise_on_unused(&rules, &unused) {
            complete(project, &mut finding);
            findings.push(finding);
        }
    }
    findings.sort_by_cached_key(|one| (one.file.clone(), one.span.start, one.rule.clone()));

    findings
}

fn raise(project: &Project, rules: &[Context]) -> Vec<Finding> {
    let of_skills = project
        .skills
        .par_iter()
        .flat_map_iter(|skill| raise_on_skill(project, rules, skill));
    let of_project = rules.par_iter().flat_map_iter(|cx| match cx.rule.check {
        Check::Project(check) => call(cx, |out| check(cx, out)),
        _ => Vec::new(),
    });
    of_project.chain(of_skills).collect()
}

fn raise_on_skill(project: &Project, rules: &[Context], skill: &Skill) -> Vec<Finding> {
    let is_checked = |skill: &Skill| skill.is_ours() && skill.illegible().is_none();
    let mut copies = Vec::new();
    if skill.is_first_copy() {
        copies.extend(project.copies(skill).filter(|copy| is_checked(copy)));
    }
    let mut findings = Vec::new();
    for cx in rules {
        findings.extend(match cx.rule.check {
            Check::Skill(check) if is_checked(skill) => call(cx, |out| check(cx, skill, out)),

            Check::Copies(check) if !copies.is_empty() => call(cx, |out| check(cx, &copies, out)),
            _ => continue,
        });
    }
    findings
}

fn raise_on_unused(rules: &[Context], unused: &Unused) -> Vec<Finding> {
    let mut findings = Vec::new();
    for cx in rules {
        if let Check::UnusedSuppression(check) = cx.rule.check {
            findings.extend(call(cx, |out| check(cx, unused, out)));
        }
    }
    findings
}

/// Calls one rule. What it raises gets its id and the configured severity, or is dropped where the
/// rule is off.
fn call(cx: &Context, check: impl FnOnce(&mut Vec<Finding>)) -> Vec<Finding> {
    let mut findings = Vec::new();
    check(&mut findings);
    findings.retain_mut(|finding| {
        let Some(severity) = severity_of(cx, finding) else {
            return false;
        };
        finding.severity = severity;
        finding.rule = Arc::clone(&cx.rule.id);
        true
    });
    findings
}

/// The config beats the rule's own grade, and that beats its default.
fn severity_of(cx: &Context, finding: &Finding) -> Option<Severity> {
    match cx.policy.level(cx.rule, cx.relative(&finding.file)) {
        Some(configured) => severity_at(configured),
        None => own_severity(cx, finding),
    }
}

/// An error is certain harm on a host that the skill is set up for.
fn own_severity(cx: &Context, finding: &Finding) -> Option<Severity> {
    let severity = if finding.is_graded {
        finding.severity
    } else {
        severity_at(cx.rule.default_level)?
    };
    // Harm on a host that was never observed is not certain either.
    let mut hosts = finding.hosts.clone();
    hosts.retain(|host| host.is_observed());
    let is_on_other_hosts = severity == Severity::Error
        && !hosts.is_empty()
        && cx
            .skill_at(&finding.file)
            .is_some_and(|skill| cx.is_meant_for_others_than(skill, &hosts));
    Some(if is_on_other_hosts {
        Severity::Warning
    } else {
        severity
    })
}

fn severity_at(level: Level) -> Option<Severity> {
    match level {
        Level::Off => None,
        Level::Note => Some(Severity::Note),
        Level::Warning => Some(Severity::Warning),
        Level::Error => Some(Severity::Error),
    }
}

/// This comes after the levels, so that switching one rule off never silences another.
fn drop_superseded(findings: &mut Vec<Finding>) {
    if findings
        .iter()
        .all(|finding| finding.superseders.is_empty())
    {
        return;
    }
    let identity = |file: &RealPath, rule: &str, key: &str| {
        (RealPath::clone(file), rule.to_owned(), key.to_owned())
    };
    let raised: FxHashSet<_> = findings
        .iter()
        .map(|finding| identity(&finding.file, &finding.rule, &finding.key))
        .collect();
    findings.retain(|finding| {
        !finding
            .superseders
            .iter()
            .any(|other| raised.contains(&identity(&finding.file, other.rule, other.key)))
    });
}

/// Fills in what a rule may leave open, and takes away a fix that may not be made.
fn complete(project: &Project, finding: &mut Finding) {
    finding.occurrences = vec![Occurrence {
        file: RealPath::clone(&finding.file),
        severity: finding.severity,
        hosts: finding.hosts.clone(),
        harm: std::mem::take(&mut finding.harm),
    }];
    if finding.hosts.is_empty() {
        finding.hosts = match project.skill_at(&finding.file) {
            Some(skill) => project.hosts_of(skill),
            None => project.hosts.clone(),
        };
    }
    let Some(file) = project.file_at(&finding.file) else {
        return;
    };
    let summary = project.tree.summary(file);
    let condition = &summary.condition;
    if summary.holds_credential() && finding.fix.take().is_some() {
        let why = "There is no automatic fix: its patch could show the credential in this file.";
        finding.details.push(why.into());
    }
    let is_elsewhere = paths::is_absolute(project.relative(&finding.file));
    if is_elsewhere && let Some(fix) = finding.fix.take() {
        finding
            .details
            .push(how_to_fix_elsewhere(project, finding, fix.safety));
    }

    let is_in_bad_file = finding.overflow.is_none() && !condition.is_editable();
    if is_in_bad_file
        || finding
            .fix
            .as_ref()
            .is_some_and(|fix| fix.is_barred(project))
    {
        finding.fix = None;
    }

    if condition.invalid_utf8.is_some() && !finding.title.contains("UTF-") {
        finding
            .details
            .push("The file is not UTF-8, so skillfit will not edit it.".into());
    }
}

/// A run writes only within its own repository, and one that is given a path takes place there.
fn how_to_fix_elsewhere(project: &Project, finding: &Finding, safety: Safety) -> String {
    if finding.overflow.is_some() {
        return "There is no automatic fix, as these skills lie outside the repository.".to_owned();
    }
    let path = project.tree.environment.friendly(&finding.file);
    let flags = safety.flags();
    format!("This run fixes nothing outside the repository; `skillfit check {flags} {path}` does.")
}
