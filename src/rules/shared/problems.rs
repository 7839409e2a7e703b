//! What hosts have found wrong with their settings and guard files, worded as findings.

use super::{Context, Finding, Fix, Safety};
use crate::change::Change;
use crate::hosts::{HostRef, Problem, SlipKind};
use crate::project::Skill;

/// Each problem once, with a finding that names all the hosts that met it.
pub fn in_settings<'p>(cx: &Context<'p>) -> Vec<(&'p Problem, Finding)> {
    let mut met: Vec<_> = cx.project.problems().collect();

    let place = |problem: &'p Problem| (&problem.file, problem.span.start);
    met.sort_by_key(|(problem, _)| place(problem));
    let mut worded = Vec::new();
    for same in met.chunk_by(|(a, _), (b, _)| place(a) == place(b)) {
        let (problem, _) = same[0];
        let finding = Finding::new(&problem.file, problem.span.clone(), &problem.message)
            .details(problem.details.iter().cloned())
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

/// Puts `mended` in place of the file's text.
pub fn rewrite(cx: &Context, problem: &Problem, mended: Option<&str>, title: &str) -> Option<Fix> {
    let change = Change::rewrite(&problem.file, cx.tree.text(&problem.file)?, mended?);
    Some(Fix::new(Safety::Unsafe, title, vec![change]))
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
