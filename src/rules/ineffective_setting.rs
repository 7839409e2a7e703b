use rayon::prelude::*;

use super::invalid_settings::problems;
use super::unguarded_side_effect::{advice, covers, exposed_on, guard_fix};
use super::{Check, Context, Finding, Fix, Safety, description_too_long, rule};
use crate::edit::Change;
use crate::hosts::claude_code::IGNORED_CAP_KEY;
use crate::hosts::codex::{SIDECAR, Sidecar};
use crate::hosts::{self, Guard, Problem, ProblemKind};
use crate::project::Skill;
use crate::skill::GUARD_KEY;
use crate::syntax::{json, toml};

rule!("ineffective-setting", Warning, Check::Project(check));

fn check<'t>(cx: &Context<'_, 't>, out: &mut Vec<Finding<'t>>) {
    for (problem, finding) in problems(cx) {
        let finding = finding.key(&cx.tree.document(problem.file).text[problem.span.clone()]);
        match &problem.kind {
            ProblemKind::IgnoredCap => out.push(finding.fix(move_cap(cx, problem))),
            // A skill in a folder further down joins the listing later, and the override then applies.
            ProblemKind::IdleOverride { key, .. }
                if cx.named(key).any(|skill| {
                    cx.appearances(skill).any(|appearance| {
                        appearance.entry.name == *key
                            && appearance.target.is_folder()
                            && appearance.entry.scope != hosts::Scope::Plugin
                            && appearance.listing.host == finding.hosts[0]
                    })
                }) => {}
            ProblemKind::IdleOverride { meant, .. } | ProblemKind::Misspelled { meant } => {
                let rename = |name: &String| {
                    Fix::new(
                        Safety::Unsafe,
                        format!("rename it to `{name}`"),
                        vec![Change::replace(
                            problem.file,
                            problem.span.clone(),
                            serde_json::Value::from(&**name).to_string(),
                        )],
                    )
                };
                let is_free = |name: &&String| {
                    json::key_span(&cx.tree.document(problem.file).text, &[name]).is_empty()
                };
                out.push(finding.fix(meant.as_ref().filter(is_free).map(rename)));
            }
            ProblemKind::Ignored => out.push(finding),
            ProblemKind::Discarded(_) | ProblemKind::VoidPlugin => {}
        }
    }
    if cx.hosts.iter().any(|host| host.guard != Guard::Frontmatter) {
        out.par_extend(
            cx.skills
                .par_iter()
                .flat_map_iter(|skill| [ignored_guard(cx, skill), misnamed_sidecar(cx, skill)])
                .flatten_iter(),
        );
    }
}

/// The limit moves to `skillfit.toml`. Renaming the key would make the host cut descriptions.
fn move_cap(cx: &Context, problem: &Problem) -> Option<Fix> {
    let text = &cx.tree.document(problem.file).text;
    let limit = json::parse(text).ok()?[IGNORED_CAP_KEY]
        .as_i64()
        .filter(|limit| *limit > 0 && cx.relative(problem.file) == ".claude/settings.json")?;
    let rule = description_too_long::RULE.id;
    let mut changes = vec![Change::rewrite(
        problem.file,
        text,
        &json::set(text, &[IGNORED_CAP_KEY], None)?,
    )];
    if cx
        .policy
        .option(rule, "", |options| options.max_chars)
        .is_none_or(|set| usize::from(set) > limit as usize)
    {
        changes.push(Change::upsert(
            cx.tree,
            &cx.policy.config_path,
            "",
            |config| toml::set(config, &["rules", rule, "max-chars"], limit, "severity"),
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

/// A guard in the frontmatter, on a host that reads none. With a side effect, `unguarded-side-effect` reports it.
fn ignored_guard<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>) -> Option<Finding<'t>> {
    skill
        .document
        .flag(GUARD_KEY)
        .filter(|is_manual| *is_manual)?;
    let mut hosts = exposed_on(cx, skill);
    hosts.retain(|host| {
        host.guard != Guard::Frontmatter
            && cx.appearances(skill).any(|appearance| {
                appearance.listing.host == *host && !appearance.target.is_collection()
            })
    });
    (!hosts.is_empty() && !covers(cx, skill)).then(|| {
        let title = format!(
            "{} `{GUARD_KEY}`, so the model may still start `{}`",
            hosts::acting(&hosts, "ignore"),
            skill.name
        );
        Finding::new(
            skill.file,
            skill
                .document
                .field(GUARD_KEY)
                .map_or(0..0, |field| field.span()),
            title,
        )
        .help(advice(skill, &hosts))
        .fix(guard_fix(cx, skill, &hosts, Safety::Unsafe))
        .hosts(hosts)
    })
}

fn misnamed_sidecar<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>) -> Option<Finding<'t>> {
    let host = cx
        .appearances(skill)
        .find(|appearance| appearance.listing.host.guard == Guard::Sidecar)?
        .listing
        .host;
    let file = cx
        .tree
        .join(cx.tree.parent(skill.file)?, "agents/openai.yml")
        .filter(|_| Sidecar::beside(cx.tree, skill.file).is_none())?;
    let rename = Change::Rename {
        path: file.path.to_string(),
        to: format!("{}/openai.yaml", crate::paths::parent(&file.path)),
    };
    let fix = skill
        .is_editable()
        .then(|| Fix::new(Safety::Unsafe, "rename it to openai.yaml", vec![rename]));
    Some(
        Finding::new(
            file,
            0..0,
            format!("{} reads only {SIDECAR}, not openai.yml", host.name),
        )
        .hosts([host])
        .fix(fix),
    )
}
