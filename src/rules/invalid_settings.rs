use super::{Check, Context, Finding, Fix, Safety, rule};
use crate::edit::Change;
use crate::hosts::{Problem, ProblemKind};

rule!("invalid-settings", Error, Check::Project(check));

fn check<'t>(cx: &Context<'_, 't>, out: &mut Vec<Finding<'t>>) {
    for (problem, finding) in problems(cx) {
        let fix = |mended: &String| {
            let change =
                Change::rewrite(problem.file, &cx.tree.document(problem.file).text, mended);
            Fix::new(
                Safety::Unsafe,
                "make the file valid, which brings all that it holds to life",
                vec![change],
            )
        };
        match &problem.kind {
            ProblemKind::Discarded(mended) => out.push(finding.fix(mended.as_ref().map(fix))),
            ProblemKind::VoidPlugin => out.push(finding),
            _ => {}
        }
    }
}

/// Each problem that the hosts met in their settings, once, with a finding that words it.
pub(super) fn problems<'p, 't>(cx: &Context<'p, 't>) -> Vec<(&'p Problem<'t>, Finding<'t>)> {
    let mut met: Vec<_> = cx
        .project
        .views
        .iter()
        .flat_map(|view| {
            view.listing
                .problems
                .iter()
                .map(|problem| (problem, view.listing.host))
        })
        .collect();
    let place = |problem: &Problem<'t>| (&problem.file.path, problem.span.start);
    met.sort_by_key(|(problem, _)| place(problem));
    let finding = |same: &[(&'p Problem<'t>, _)]| {
        let problem = same[0].0;
        (
            problem,
            Finding::new(problem.file, problem.span.clone(), &problem.message)
                .help(&problem.help)
                .hosts(same.iter().map(|(_, host)| *host)),
        )
    };
    met.chunk_by(|a, b| place(a.0) == place(b.0))
        .map(finding)
        .collect()
}
