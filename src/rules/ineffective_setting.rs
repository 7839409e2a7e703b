//! A setting or a guard that a host reads past, so that it does nothing.

use rayon::prelude::*;

use super::shared::{Context, Finding, Fix, Safety, Severity, guarding, problems};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::hosts::{self, HostRef, MovableCap, Problem, ProblemKind, Scope, SlipKind};
use crate::project::Skill;
use crate::skill::GUARD_KEY;
use crate::syntax::toml;

pub static RULE: Rule = Rule {
    id: "ineffective-setting",
    page: include_str!("../../rules/ineffective-setting.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

/// Where `skillfit.toml` has the limit for descriptions.
const LIMIT_RULE: &str = "description-too-long";
const LIMIT_KEY: &str = "max-chars";

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for (problem, finding) in problems::in_settings(cx) {
        let fix = match &problem.kind {
            ProblemKind::Discarded { .. } | ProblemKind::BrokenPath { .. } => continue,
            ProblemKind::IneffectiveOverride { skill, .. }
                if applies_further_down(cx, skill, &finding.hosts) =>
            {
                continue;
            }
            ProblemKind::IneffectiveOverride { rename_to, .. }
            | ProblemKind::Misspelled { rename_to } => {
                rename_to.as_ref().map(|key| rename(problem, key))
            }
            ProblemKind::IgnoredCap(cap) => cap.as_ref().and_then(|cap| move_cap(cx, problem, cap)),
            ProblemKind::Ignored => None,
        };
        out.push(finding.key(problems::written(cx, problem)).fix(fix));
    }
    out.par_extend(
        cx.skills
            .par_iter()
            .flat_map_iter(|skill| idle_keys(cx, skill)),
    );
    if cx.hosts.iter().any(|host| !host.reads_guard_key) {
        out.par_extend(
            cx.skills
                .par_iter()
                .flat_map_iter(|skill| idle_guards(cx, skill)),
        );
    }
}

/// A skill in a folder further down joins the listing later, and the override then applies.
fn applies_further_down(cx: &Context, name: &str, hosts: &[HostRef]) -> bool {
    cx.named(name)
        .flat_map(|skill| cx.appearances(skill))
        .any(|appearance| {
            let entry = appearance.entry;
            hosts.contains(&appearance.host)
                && appearance.target.is_folder()
                && entry.name == name
                && entry.scope != Scope::Plugin
        })
}

fn rename(problem: &Problem, key: &str) -> Fix {
    let quoted = serde_json::Value::from(key).to_string();
    Fix::new(
        Safety::Unsafe,
        format!("rename it to `{key}`"),
        vec![Change::replace(&problem.file, problem.span.clone(), quoted)],
    )
}

/// The limit moves to `skillfit.toml`. Renaming the key would make the host cut descriptions.
fn move_cap(cx: &Context, problem: &Problem, cap: &MovableCap) -> Option<Fix> {
    let mut changes = vec![Change::rewrite(
        &problem.file,
        cx.tree.text(&problem.file)?,
        &cap.settings_without_it,
    )];
    let configured = cx
        .policy
        .written_option(LIMIT_RULE, LIMIT_KEY)
        .and_then(|limit| limit.as_integer());
    if configured.is_none_or(|configured| configured > cap.limit) {
        let set_limit = |config: &str| {
            toml::set(
                config,
                &["rules", LIMIT_RULE, LIMIT_KEY],
                cap.limit,
                "severity",
            )
        };
        changes.push(Change::upsert(
            cx.tree,
            &cx.policy.config_path,
            "",
            set_limit,
        )?);
    }
    Some(
        Fix::new(
            Safety::Unsafe,
            "move the limit to `max-chars` in skillfit.toml",
            changes,
        )
        .last(),
    )
}

fn idle_keys(cx: &Context, skill: &Skill) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !skill.origin.is_edited_here() {
        return findings;
    }
    for host in cx.hosts_of(skill) {
        for idle in host.idle_keys(skill.frontmatter) {
            let title = format!(
                "{} ignores `{}` here, so {}",
                host.name, idle.key, idle.effect
            );
            let span = skill
                .frontmatter
                .field(idle.key)
                .map_or(0..0, |field| field.key.clone());
            let finding = Finding::in_skill(skill, span, title)
                .graded(Severity::warning_if(!idle.is_often_harmless))
                .key(idle.key)
                .hosts([host])
                .help(idle.help);
            findings.push(finding);
        }
    }
    findings
}

fn idle_guards(cx: &Context, skill: &Skill) -> Vec<Finding> {
    let in_misnamed_file =
        |host| problems::in_guard_file(cx, skill, host, SlipKind::FileName, Safety::Unsafe);
    ignored_guard_key(cx, skill)
        .into_iter()
        .chain(cx.hosts_of(skill).into_iter().filter_map(in_misnamed_file))
        .collect()
}

/// A guard in the frontmatter, on a host that reads none there.
fn ignored_guard_key(cx: &Context, skill: &Skill) -> Option<Finding> {
    if !skill.has_guard_key() {
        return None;
    }
    let mut hosts = cx.facts.exposure_where_installed(skill);
    hosts.retain(|host| !host.reads_guard_key);
    if hosts.is_empty() {
        return None;
    }
    let title = format!(
        "{} `{GUARD_KEY}`, so the model may still start `{}`",
        hosts::acting(&hosts, "ignore"),
        skill.name
    );
    let span = skill
        .frontmatter
        .field(GUARD_KEY)
        .map_or(0..0, |field| field.span());
    let finding = Finding::in_skill(skill, span, title)
        .help(guarding::advice(cx, skill, &hosts))
        .fix(guarding::fix(cx, skill, &hosts, Safety::Unsafe))
        .hosts(hosts)
        .superseded_by("unguarded-side-effect", "");
    Some(finding)
}
