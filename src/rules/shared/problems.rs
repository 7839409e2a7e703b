//! What hosts have found wrong with their settings and guard files, worded as findings.

use super::{Context, Finding, Fix, Safety, Severity};
use crate::change::Change;
use crate::hosts::{Flaw, HostRef, Problem, SlipKind};
use crate::project::Skill;
use crate::text::Span;

/// Each problem once, with a finding that names all the hosts that met it.
pub fn in_settings<'p>(cx: &Context<'p>) -> Vec<(&'p Problem, Finding)> {
    let mut met: Vec<_> = cx.project.problems().collect();

    let place = |problem: &'p Problem| (&problem.file, problem.span.start);
    met.sort_by_key(|(problem, _)| place(problem));
    let mut worded = Vec::new();
    for same in met.chunk_by(|(a, _), (b, _)| place(a) == place(b)) {
        let (problem, first_host) = same[0];
        let of_other_hosts = same
            .iter()
            .filter(|(other, host)| *host != first_host && other.message != problem.message);
        let mut also: Vec<_> = of_other_hosts
            .map(|(other, _)| format!("{}.", other.message))
            .collect();
        also.dedup();
        let finding = Finding::new(&problem.file, problem.span.clone(), &problem.message)
            .details(problem.details.iter().cloned().chain(also))
            .help(&problem.help)
            .hosts(same.iter().map(|(_, host)| *host));
        worded.push((problem, finding));
    }
    worded
}

/// The text that the problem points at.
pub fn written<'p>(cx: &Context<'p>, problem: &Problem) -> &'p str {
    cx.tree
        .text(&problem.file)
        .and_then(|text| text.get(problem.span.clone()))
        .unwrap_or_default()
}

/// What both rules on refusals say of a flaw. `title` is that of its fix.
pub fn with_flaw(finding: Finding, flaw: &Flaw, title: &str) -> Finding {
    let severity = match flaw.is_harmless {
        true => Severity::Note,
        false => Severity::error_if(finding.hosts.iter().any(|host| host.is_observed())),
    };
    let replace =
        |(span, text): &(Span, String)| Change::replace(&finding.file, span.clone(), text);
    let changes: Vec<_> = flaw.mend.iter().map(replace).collect();
    let fix = (!changes.is_empty()).then(|| Fix::new(Safety::Unsafe, title, changes));
    finding
        .graded(severity)
        .must_be_mended(severity == Severity::Error)
        .repeats(1 + flaw.further_faults)
        .fix(fix)
}

/// A slip of this kind in the file by which the skill guards itself on `host`.
pub fn in_guard_file(
    cx: &Context,
    skill: &Skill,
    host: HostRef,
    kind: SlipKind,
    safety: Safety,
) -> Option<Finding> {
    let slip = host
        .guard_slip(cx.files_of(skill))
        .filter(|slip| slip.kind == kind)?;
    let fix = skill
        .is_editable()
        .then(|| Fix::new(safety, slip.remedy, vec![slip.change]));
    Some(
        Finding::new(&slip.file, slip.span, slip.message)
            .hosts([host])
            .fix(fix),
    )
}
