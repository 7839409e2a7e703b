use super::side_effects::{self, Verdict};
use super::{Check, Context, Finding, Fix, Safety, Severity, misspelled_key, rule};
use crate::config::Effect;
use crate::edit;
use crate::hosts::codex::{SIDECAR, Sidecar};
use crate::hosts::{self, Guard, Host, Scope};
use crate::project::{Origin, Skill};
use crate::skill::{FaultKind, GUARD_KEY};

rule!(
    "unguarded-side-effect",
    Error,
    Check::Skill(check),
    "commands",
    "phrases"
);

const MAX_KIN: usize = 20;

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let hosts = exposed_on(cx, skill);
    let Some(Verdict {
        effect,
        also,
        span,
        label,
        is_strong,
    }) = (!hosts.is_empty())
        .then(|| side_effects::judge(cx.lexicon(skill), skill.document))
        .flatten()
    else {
        return;
    };
    // The copies' findings become one, so each speaks for all.
    let everywhere = hosts::distinct(
        cx.kin(skill)
            .take(MAX_KIN)
            .flat_map(|copy| exposed_on(cx, copy)),
    );
    let title = format!(
        "`{}` {}, and {} may start it unasked",
        skill.name,
        verb(effect),
        hosts::names(&everywhere)
    );
    let finding = Finding::new(skill.file, span, title)
        .label(label)
        .details(ignored_guard(skill, &hosts))
        .hosts(hosts.clone())
        .effects(also.into_iter().chain(implied_by(effect)).map(verb))
        .effects(missing_brakes(skill));
    let is_grave = side_effects::GRAVE.contains(&effect);
    if let Some(reason) = why_a_guard_would_break_it(cx, skill) {
        let help = format!(
            "have it ask before it acts, and record that decision with `{GUARD_KEY}: false`"
        );
        return out.push(
            finding
                .graded(Severity::Warning)
                .details([format!("A guard would break it: {reason}.")])
                .help(help),
        );
    }
    let opt_out = if skill.document.field(GUARD_KEY).is_none() {
        format!(". If the model is meant to start it, say so with `{GUARD_KEY}: false`")
    } else {
        String::new()
    };
    let is_the_projects_own = cx.appearances(skill).all(|appearance| {
        appearance.target.is_folder() && appearance.entry.scope == Scope::Project
    });
    let finding = finding.graded(if is_grave {
        Severity::Error
    } else {
        Severity::Warning
    });
    out.push(
        finding
            .help(format!("{}{opt_out}", advice(skill, &everywhere)))
            .fix(guard_fix(
                cx,
                skill,
                &hosts,
                Safety::when(is_grave && is_strong && is_the_projects_own),
            )),
    );
}

/// A skill that goes from pushing to only committing has got no worse, nor one that goes from deploying to either.
fn implied_by(effect: Effect) -> impl Iterator<Item = Effect> {
    [Effect::Commit, Effect::Push, Effect::Pr]
        .into_iter()
        .filter(move |lesser| *lesser < effect)
        .chain([effect])
}

/// A change that takes one of these away makes the hazard worse.
fn missing_brakes(skill: &Skill) -> impl Iterator<Item = &'static str> {
    let document = skill.document;
    let tools = document
        .field("allowed-tools")
        .map_or("", |field| &document.text[field.value.clone()]);
    let allows_any_command = tools
        .split([' ', ',', '[', ']', '"', '\'', '\r', '\n'])
        .any(|tool| matches!(tool, "Bash" | "Bash(*)"));
    let is_always_listed = document.field("paths").is_none();
    [
        allows_any_command.then_some("no prompt"),
        is_always_listed.then_some("always listed"),
    ]
    .into_iter()
    .flatten()
}

/// The hosts whose model may start the skill, unless its author decided that it should.
pub(super) fn exposed_on(cx: &Context, skill: &Skill) -> Vec<&'static Host> {
    let opts_out = |copy: &Skill| {
        copy.document.flag(GUARD_KEY) == Some(false) && cx.policy.heeds(copy.file, GUARD_KEY)
    };
    let is_decided =
        skill.document.flag(GUARD_KEY) != Some(true) && cx.kin(skill).take(MAX_KIN).any(opts_out);
    if is_decided || matches!(skill.origin, Origin::Source) && cx.named(skill.name).nth(1).is_some()
    {
        return Vec::new();
    }
    let mut hosts = cx.hosts_where(skill, |appearance| appearance.entry.is_open_to_model());
    let is_invited =
        || Sidecar::invites_model(cx.tree, skill.file) && cx.policy.heeds(skill.file, SIDECAR);
    hosts.retain(|host| host.guard != Guard::Sidecar || !is_invited());
    hosts
}

/// Whether this rule reports the skill wherever it is exposed, so that others need not.
pub(super) fn covers(cx: &Context, skill: &Skill) -> bool {
    cx.policy.runs(RULE.id, RULE.level)
        && side_effects::judge(cx.lexicon(skill), skill.document).is_some()
}

pub(super) fn guard_fix(
    cx: &Context,
    skill: &Skill,
    hosts: &[&Host],
    safety: Safety,
) -> Option<Fix> {
    // Where the guard is there but misspelled or unreadable, mending that is the fix.
    let is_meant = skill.document.field(GUARD_KEY).is_some()
        || misspelled_key::misspelling_of(skill.document, GUARD_KEY).is_some();
    let hosts: Vec<_> = hosts
        .iter()
        .copied()
        .filter(|host| host.guard != Guard::Frontmatter || !(is_meant || is_misread(skill, host)))
        .collect();
    Some(
        Fix::new(
            safety,
            "make the skill manual",
            edit::guard(cx.tree, skill, &hosts)?,
        )
        .setting(GUARD_KEY),
    )
}

fn is_misread(skill: &Skill, host: &Host) -> bool {
    host.read(skill.document)
        .fault
        .as_ref()
        .is_some_and(|fault| fault.kind == FaultKind::Frontmatter)
}

fn why_a_guard_would_break_it(cx: &Context, skill: &Skill) -> Option<String> {
    if skill
        .document
        .value("user-invocable")
        .is_some_and(|value| value.as_loose_bool() != Some(true))
    {
        return Some("with `user-invocable: false`, nobody could start it".into());
    }
    let is_guarded = |copy: &Skill| copy.document.flag(GUARD_KEY) == Some(true);
    let caller = cx
        .callers(skill)
        .next()
        .filter(|_| !cx.kin(skill).take(MAX_KIN).any(is_guarded))?;
    let line = cx
        .tree
        .document(caller.file)
        .position(caller.call.name.start)
        .line;
    Some(format!(
        "{}:{line} tells the model to call it",
        cx.relative(caller.file)
    ))
}

fn ignored_guard(skill: &Skill, hosts: &[&Host]) -> Option<String> {
    (skill.document.flag(GUARD_KEY) == Some(true)).then(|| {
        format!(
            "Its `{GUARD_KEY}` has no effect on {}.",
            hosts::names(hosts)
        )
    })
}

/// What guards the skill on each of these hosts.
pub(super) fn advice(skill: &Skill, hosts: &[&Host]) -> String {
    let mut ways: Vec<_> = (hosts.iter())
        .map(|host| match host.guard {
            Guard::Frontmatter if is_misread(skill, host) => {
                "mend the frontmatter, so that a guard in it is read".to_owned()
            }
            Guard::Frontmatter => format!("set `{GUARD_KEY}: true`"),
            Guard::Sidecar => format!(
                "for {}, set `policy.allow_implicit_invocation: false` in {SIDECAR}",
                host.name
            ),
            Guard::Elsewhere(way) => {
                format!("for {}, {}", host.name, way.replace("NAME", skill.name))
            }
        })
        .collect();
    ways.sort_by(|a, b| b.cmp(a));
    ways.dedup();
    ways.join("; ")
}

fn verb(effect: Effect) -> &'static str {
    match effect {
        Effect::Commit => "commits",
        Effect::Push => "pushes",
        Effect::Pr => "writes to pull requests or issues",
        Effect::Message => "sends messages",
        Effect::Publish => "publishes",
        Effect::Deploy => "deploys",
        Effect::Destroy => "destroys data",
        Effect::Pay => "spends money",
    }
}
