use super::{Check, Context, Finding, Fix, Safety, Severity, rule};
use crate::edit::Change;
use crate::edit::mend::mend;
use crate::hosts::{self, Guard, Host};
use crate::project::{Appearance, Skill};
use crate::skill::{Document, Fault, FaultKind, GUARD_KEY};
use crate::text::excerpt;

rule!("broken-frontmatter", Error, Check::Skill(check));

/// Fields that give a skill power. A fix that brings them to life is for a person to approve.
const POWERS: [&str; 2] = ["allowed-tools", "hooks"];

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let faults = faults(cx, skill);
    let Some((_, first)) = faults.iter().min_by_key(|(host, _)| host.version.is_none()) else {
        return;
    };
    let hosts_that = |drops| {
        hosts::distinct(
            faults
                .iter()
                .filter(|(host, fault)| fault.drops_skill == drops && host.version.is_some())
                .map(|(host, _)| *host),
        )
    };
    let (skipping, misreading) = (hosts_that(true), hosts_that(false));
    let hosts = hosts::distinct(faults.iter().map(|(host, _)| *host));
    let is_certain = !skipping.is_empty() || !misreading.is_empty();
    let (span, cause) = (skill.document.look_alikes().next())
        .map_or((first.span.clone(), first.cause.as_str()), |odd| {
            (odd.span, odd.cause)
        });
    let title = format!(
        "{} {} the frontmatter: {cause}",
        hosts::names(&hosts),
        if is_certain {
            "cannot read"
        } else {
            "may not read"
        },
    );
    let skips =
        (!skipping.is_empty()).then(|| format!("{} the skill.", hosts::acting(&skipping, "skip")));
    let loses_guard = misreading.iter().any(|host| loses_guard(cx, skill, host));
    let finding = Finding::new(skill.file, span, title)
        .effects((!skipping.is_empty()).then_some("skipped"))
        .effects(loses_guard.then_some("guard lost"))
        .details(
            misreading
                .iter()
                .flat_map(|host| losses(cx, skill, host))
                .chain(skips),
        );
    let had_powers = hosts
        .iter()
        .all(|host| host.read(skill.document).fault.is_none());
    let finding = finding.hosts(hosts).graded(if is_certain {
        Severity::Error
    } else {
        Severity::Warning
    });
    out.push(finding.help("keep the frontmatter between two `---` lines at the very top, and put any value with punctuation in quotes").fix(mend_fix(cx, skill, had_powers)));
}

/// Each host that fails on the frontmatter, or reads less from it than is written there.
pub(super) fn faults<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>) -> Vec<(&'static Host, Fault)> {
    let document = skill.document;
    let fault = |Appearance { listing, entry, .. }: Appearance| {
        let reading = entry.reading?;
        let quiet_loss = |cause: String, key| Fault {
            drops_skill: false,
            ..Fault::frontmatter(cause, document.span_of(key))
        };
        let fault = match &reading.fault {
            Some(fault) => Some(fault)
                .filter(|fault| fault.kind == FaultKind::Frontmatter)?
                .clone(),
            None if reading.repaired
                && !reading.manual
                && listing.host.guard == Guard::Frontmatter
                && document.value(GUARD_KEY)?.as_bool()? =>
            {
                quiet_loss(
                    "its repair of invalid YAML turns the guard and its comment into text".into(),
                    GUARD_KEY,
                )
            }
            None if reading.from_body => {
                let value = document
                    .value("description")
                    .filter(|value| value.is_collection())?;
                quiet_loss(
                    format!("`description` is {}, not text", value.type_name()),
                    "description",
                )
            }
            None => return None,
        };
        Some((listing.host, fault))
    };
    cx.appearances_that_matter(skill)
        .filter_map(fault)
        .collect()
}

fn is_open_on(cx: &Context, skill: &Skill, host: &Host) -> bool {
    cx.appearances(skill)
        .any(|appearance| appearance.listing.host == host && appearance.entry.is_open_to_model())
}

fn loses_guard(cx: &Context, skill: &Skill, host: &Host) -> bool {
    let document = skill.document;
    let has_guard = document.flag(GUARD_KEY) == Some(true)
        || document.text.contains(&format!("{GUARD_KEY}: true"));
    has_guard && is_open_on(cx, skill, host)
}

/// What a host that still loads the skill gets wrong.
fn losses(cx: &Context, skill: &Skill, host: &Host) -> Vec<String> {
    let reading = host.read(skill.document);
    let is_listed = is_open_on(cx, skill, host);
    let guard = loses_guard(cx, skill, host).then(|| {
        format!(
            "The guard is lost: {} may start the skill unasked.",
            host.name
        )
    });
    let shown = excerpt(reading.description.as_deref().unwrap_or_default(), 60);
    let description = match reading.from_body {
        _ if !is_listed => {
            (!reading.manual).then(|| format!("{} does not list the skill.", host.name))
        }
        true => Some(format!(
            "{} lists \"{shown}\" in place of the description.",
            host.name
        )),
        false => reading
            .fault
            .as_ref()
            .map(|_| format!("{} reads nothing past that point.", host.name)),
    };
    guard.into_iter().chain(description).collect()
}

pub(super) fn mend_fix(cx: &Context, skill: &Skill, had_powers: bool) -> Option<Fix> {
    let mended = Document::from_text(mend(
        skill.document,
        skill.name,
        &cx.hosts_where(skill, |_| true),
    )?);
    let wakes_powers = !had_powers && POWERS.iter().any(|key| mended.field(key).is_some());
    let change = Change::rewrite(skill.file, &skill.document.text, &mended.text);
    let fix = Fix::new(
        Safety::when(!wakes_powers),
        "mend the frontmatter",
        vec![change],
    );
    // Without a `name`, a skill goes by its folder's, which is what the fix writes.
    Some(if skill.document.field("name").is_none() {
        fix.setting("name")
    } else {
        fix
    })
}
