//! `skillfit optimize`.

use anyhow::{Result, bail};
use clap::Args;

use super::audit::{Judging, with_audit};
use super::{Outcome, print, warn};
use crate::files::{Environment, Overlay, Person, Tree};
use crate::project::Project;
use crate::report::audit::{Audit, Saving, optimization};
use crate::text;
use crate::usage::hide;
use crate::usage::journal::Journal;
use crate::usage::verdict::{Judged, Verdict};

#[derive(Args)]
pub(super) struct Arguments {
    /// Make the changes
    #[arg(long)]
    apply: bool,
    /// Hide only these, of the skills whose verdict is `hide`; a file that git tracks may then be edited
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Hide at most this many, costliest first
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    judging: Judging,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let journal = Journal::of(&Environment::around(
        &crate::paths::canonical(".")?,
        Some(Person::current()?),
    ))?;
    // Taken before anything is read, so that a second run plans on the first one's result.
    let _lock = arguments.apply.then(|| journal.lock()).transpose()?;
    with_audit(&arguments.judging, |audit, request| {
        let project = audit.project;
        let plan = hide::plan(
            project,
            audit.evidence,
            &choose(audit, arguments)?,
            !arguments.only.is_empty(),
            arguments.limit.unwrap_or(usize::MAX),
        );
        let overlay = Overlay {
            base: project.tree,
            drafts: &plan.drafts,
        };
        let tree = Tree::new(project.tree.environment, &overlay);
        let after = Project::at_cwd(&tree, project.hosts.clone(), Vec::new(), request);
        let savings: Vec<_> = project
            .views
            .iter()
            .zip(&after.views)
            .map(|(before, after)| Saving::new(&before.listing, &after.listing))
            .collect();
        let run = (arguments.apply && !plan.drafts.is_empty())
            .then(|| journal.apply(project.tree, &plan))
            .transpose()?;
        print(&optimization(
            audit,
            &plan,
            &savings,
            run.as_deref(),
            arguments.judging.plain.is_json(),
        ))
    })?;
    Ok(Outcome::Clean)
}

fn choose<'a, 't>(
    audit: &'a Audit<'a, 't>,
    arguments: &Arguments,
) -> Result<Vec<&'a Judged<'a, 't>>> {
    let skills = || audit.skills.iter().map(|(skill, _)| skill);
    for name in &arguments.only {
        match skills()
            .filter(|skill| skill.name == name)
            .min_by_key(|skill| skill.verdict)
        {
            Some(skill) if skill.verdict != Verdict::Hide => warn(&format!(
                "{name} is left alone, as its verdict is {}: {}",
                skill.verdict.as_str(),
                skill.reasons[0]
            )),
            Some(_) => {}
            None => bail!(
                "there is no skill `{name}`{}",
                text::nearest(name, skills().map(|skill| skill.name))
                    .map(|near| format!("; did you mean `{near}`?"))
                    .unwrap_or_default()
            ),
        }
    }
    Ok(skills()
        .filter(|skill| {
            skill.verdict == Verdict::Hide
                && (arguments.only.is_empty()
                    || arguments.only.iter().any(|name| name == skill.name))
        })
        .collect())
}
