//! This machine's skills against its transcripts: `audit`, and the plan of `optimize`.

use anyhow::{Result, bail};

use super::Workspace;
use crate::files::{Overlay, Tree};
use crate::pass::Pass;
use crate::setup::Flags;
use crate::usage::audit::{Audit, Optimization, Saving};
use crate::usage::evidence::Evidence;
use crate::usage::hide::{self, Tracked};
use crate::usage::history::{History, Progress};
use crate::usage::plugins;
use crate::usage::verdict::{self, Criteria, Judged, Verdict};
use crate::{paths, text, tokens};

/// Below the person's config folder.
const KEEP_FILE: &str = "skillfit/keep";

pub struct AuditOptions<'a> {
    pub stale_days: i64,
    /// Patterns for skills that are never hidden.
    pub keep: &'a [String],
    pub progress: &'a dyn Progress,
}

pub struct OptimizeOptions<'a> {
    /// The skills to hide; none for all whose verdict says so.
    pub only: &'a [String],
    pub limit: usize,
}

impl Workspace {
    pub(crate) fn audit(&self, options: &AuditOptions) -> Result<Audit> {
        self.with_verdicts(options, |pass, history, evidence, skills| {
            Ok(Audit::new(
                &pass.project,
                history,
                evidence,
                skills,
                options.stale_days,
            ))
        })
    }

    /// Writes nothing.
    pub(crate) fn optimize(
        &self,
        audit: &AuditOptions,
        options: &OptimizeOptions,
    ) -> Result<Optimization> {
        self.with_verdicts(audit, |before, _, evidence, skills| {
            let warnings = why_left_alone(skills, options.only)?;
            let is_asked_for = |skill: &Judged| {
                options.only.is_empty()
                    || options.only.iter().any(|name| name == skill.profile.name)
            };
            let chosen: Vec<_> = skills
                .iter()
                .filter(|skill| skill.verdict == Verdict::Hide && is_asked_for(skill))
                .map(|skill| &skill.profile)
                .collect();
            let tracked = if options.only.is_empty() {
                Tracked::LeaveAlone
            } else {
                Tracked::MayEdit
            };
            let plan = hide::plan(&before.project, evidence, &chosen, tracked, options.limit);

            let tree = Overlay::tree(before.tree, &plan.drafts);
            let after = Pass::at_cwd(
                &tree,
                &Flags {
                    hosts: before.project.hosts.clone(),
                    ..self.flags.clone()
                },
            )?;
            let views = before.project.views.iter().zip(&after.project.views);
            let savings = views
                .map(|(before, after)| Saving::new(&before.listing, &after.listing))
                .collect();
            let plugins = plugins::verdicts(&after.project, &before.project, skills, &plan);
            Ok(Optimization {
                plugins,
                plan,
                savings,
                warnings,
                notices: evidence.unread_histories(&before.project.hosts),
            })
        })
    }

    /// The verdicts borrow from the pass and the history, so `conclude` makes an owned result of
    /// them.
    fn with_verdicts<T>(
        &self,
        options: &AuditOptions,
        conclude: impl FnOnce(&Pass, &History, &Evidence, &[Judged]) -> Result<T>,
    ) -> Result<T> {
        tokens::warm_up();
        let tree = self.tree();
        let pass = Pass::at_cwd(&tree, &self.flags)?;
        let history = History::read(self.environment(), &pass.project.hosts, options.progress);
        let evidence = Evidence::new(&pass.project, &history);
        let criteria = Criteria {
            now: self.environment().now,
            stale_days: options.stale_days,
            keep: [&personal_keep_list(&tree), &pass.setup.keep, options.keep].concat(),
            triggered: pass
                .setup
                .policy
                .triggers
                .iter()
                .map(|trigger| trigger.skill.to_string())
                .collect(),
        };
        let skills = verdict::judge(&pass.project, &history, &evidence, &criteria);
        let result = conclude(&pass, &history, &evidence, &skills)?;
        tree.ensure_consistent()?;
        Ok(result)
    }
}

fn personal_keep_list(tree: &Tree) -> Vec<String> {
    let folder = tree.environment.user_folder("XDG_CONFIG_HOME", ".config");
    let list = folder
        .and_then(|folder| tree.text(&paths::join(&folder, KEEP_FILE)))
        .unwrap_or_default();
    let lines = text::without_bom(list).lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(str::to_owned)
        .collect()
}

/// A sentence for each named skill whose verdict is not to hide it. An unknown name is an error.
fn why_left_alone(skills: &[Judged], names: &[String]) -> Result<Vec<String>> {
    let mut sentences = Vec::new();
    for name in names {
        let named = skills.iter().filter(|skill| skill.profile.name == name);
        let Some(skill) = named.min_by_key(|skill| skill.verdict) else {
            match text::nearest(name, skills.iter().map(|skill| skill.profile.name)) {
                Some(near) => bail!("there is no skill `{name}`; did you mean `{near}`?"),
                None => bail!("there is no skill `{name}`"),
            }
        };
        if skill.verdict != Verdict::Hide {
            let (verdict, reason) = (skill.verdict.as_str(), &skill.reasons[0]);
            sentences.push(format!(
                "{name} is left alone, as its verdict is {verdict}: {reason}"
            ));
        }
    }
    Ok(sentences)
}
