//! `skillfit check`: the whole pipeline, from files to reports and edits.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use super::{Common, Outcome, ensure_stays_inside, print, warn};
use crate::baseline::Baseline;
use crate::fix::{self, Fixer, Plan};
use crate::project::Project;
use crate::report::human::Look;
use crate::report::{self, Report};
use crate::rules::{Finding, Safety, Severity};
use crate::setup::{Flags, Setup};
use crate::text::{count, printable_lines, series};
use crate::workspace::{Commit, Disk, Overlay, Place, Revision, Tree};

#[derive(Args, Default)]
pub(super) struct Arguments {
    /// Report only on these paths; budgets still count the whole repository
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// What to print
    #[arg(long, default_value = "human")]
    pub format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Also write a report to a file; repeatable
    #[arg(long = "output", value_name = "FORMAT=FILE", value_parser = parse_output)]
    pub outputs: Vec<(Format, PathBuf)>,
    /// Apply the safe fixes
    #[arg(long)]
    pub fix: bool,
    /// Print the fixes as a patch for `git apply`, and change nothing
    #[arg(long, conflicts_with_all = ["fix", "format", "json"])]
    pub diff: bool,
    /// With --fix or --diff, take the fixes that need a review too
    #[arg(long)]
    pub unsafe_fixes: bool,
    /// Report only what is new since the merge base with this revision
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// The least severity that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    pub fail_on: FailOn,
    /// Run only these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub select: Vec<String>,
    /// Do not run these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub ignore: Vec<String>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Human,
    Json,
    Sarif,
    Github,
    Markdown,
    Gitlab,
    Patch,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum FailOn {
    #[default]
    Error,
    Warning,
    Never,
}

fn parse_output(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text
        .split_once('=')
        .filter(|(_, file)| !file.is_empty())
        .ok_or("expected FORMAT=FILE, such as sarif=skillfit.sarif")?;
    let names: Vec<_> = Format::value_variants()
        .iter()
        .filter_map(|format| Some(format.to_possible_value()?.get_name().to_owned()))
        .collect();
    Ok((
        Format::from_str(format, false)
            .map_err(|_| format!("unknown format `{format}`; expected one of {}", names.join(", ")))?,
        file.into(),
    ))
}

impl Format {
    pub fn render(self, report: &Report, look: Look) -> String {
        match self {
            Self::Human => report::human::render(report, look),
            Self::Json => report::json::render(report),
            Self::Sarif => report::sarif::render(report, report::sarif::OWN_FINGERPRINT),
            Self::Github => report::github::render(report),
            Self::Markdown => report::markdown::render(report),
            Self::Gitlab => report::gitlab::render(report),
            Self::Patch => report.patch.to_owned(),
        }
    }
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let format = if arguments.diff {
        Format::Patch
    } else if arguments.json {
        Format::Json
    } else {
        arguments.format
    };
    with_report(arguments, format, |report| {
        let text = format.render(report, arguments.common.look());
        // A patch must be exact for git, but harmless in a terminal.
        let is_shown_patch = format == Format::Patch && std::io::stdout().is_terminal();
        print(&if is_shown_patch { printable_lines(text.lines()) } else { text })?;
        if format == Format::Patch
            || (report.skills == 0 && matches!(format, Format::Sarif | Format::Gitlab | Format::Json))
        {
            warn(&report.verdict());
        }
        if format == Format::Patch && !arguments.unsafe_fixes && report.fixable(Safety::Unsafe) > 0 {
            warn(&format!("--unsafe-fixes adds {}.", count(report.fixable(Safety::Unsafe), "fix")));
        }
        Ok(())
    })
}

/// Checks, fixes if asked to, writes the `--output` files, and hands the report to `publish`.
pub(super) fn with_report(
    arguments: &Arguments,
    format: Format,
    publish: impl FnOnce(&Report) -> Result<()>,
) -> Result<Outcome> {
    let (place, flags) = arguments.common.resolve(&arguments.paths)?;
    let flags = Flags { select: arguments.select.clone(), ignore: arguments.ignore.clone(), ..flags };
    arguments.outputs.iter().try_for_each(|(_, file)| ensure_stays_inside(&place, file))?;
    // The process ends with this command, and taking a large tree apart first would only cost time.
    let place: &Place = Box::leak(Box::new(place));
    let tree: &Tree = Box::leak(Box::new(Tree::new(place, &Disk)));
    let setup = Setup::load(tree, &flags)?;
    let (project, findings, commit) = std::thread::scope(|scope| {
        let commit = arguments.base.as_ref().map(|reference| scope.spawn(|| Commit::base(place, reference)));
        let project: &Project = Box::leak(Box::new(Project::load(tree, &setup.request)));
        (project, setup.check(project), commit.map(|commit| commit.join().expect("git is run without panics")))
    });
    let baseline = commit.map(|commit| baseline(project, &setup, &commit?)).transpose()?;
    let (findings, old) = split(project, baseline.as_ref(), findings);

    let formats = || arguments.outputs.iter().map(|(format, _)| *format).chain([format]);
    let wants_patch = formats().any(|format| matches!(format, Format::Patch | Format::Markdown));
    let fixer =
        Fixer { tree, flags: &flags, baseline: baseline.as_ref(), safety: Safety::when(!arguments.unsafe_fixes) };
    let plan = if arguments.fix || wants_patch { fixer.plan(&findings, &old)? } else { Plan::default() };
    let patch = if wants_patch { fix::patch::render(tree, &plan.drafts) } else { String::new() };
    let written = if arguments.fix && !plan.drafts.is_empty() {
        fix::write::drafts(tree, &plan.drafts).map(|()| true)
    } else {
        Ok(false)
    };

    let facts = Report {
        project,
        findings: &findings,
        old: &old,
        baseline: baseline.as_ref(),
        skills: setup.skill_count(project),
        fixed: &[],
        held_back: &plan.held_back,
        patch: &patch,
    };
    let outcome = if matches!(written, Ok(true)) {
        let overlay = Overlay { base: tree, drafts: &plan.drafts };
        let tree = Tree::new(place, &overlay);
        let setup = Setup::load(&tree, &flags)?;
        let project = &Project::load(&tree, &setup.request);
        let (findings, old) = &split(project, facts.baseline, setup.check(project));
        let Report { baseline, held_back, patch, .. } = facts;
        conclude(
            arguments,
            &Report {
                project,
                findings,
                old,
                baseline,
                skills: setup.skill_count(project),
                fixed: &plan.applied,
                held_back,
                patch,
            },
            publish,
        )
    } else {
        conclude(arguments, &facts, publish)
    };
    written?;
    if arguments.fix && !plan.read_only.is_empty() {
        bail!("not fixed, being read-only: {}", series(plan.read_only.iter().map(|path| place.relative(path)), 5));
    }
    outcome
}

fn split<'t>(
    project: &Project<'t>,
    baseline: Option<&Baseline>,
    findings: Vec<Finding<'t>>,
) -> (Vec<Finding<'t>>, Vec<Finding<'t>>) {
    match baseline {
        Some(baseline) => baseline.split(project, findings),
        None => (findings, Vec::new()),
    }
}

/// The same pipeline on the base commit, under today's config.
fn baseline(work: &Project, setup: &Setup, commit: &Commit) -> Result<Baseline> {
    let revision = Revision::new(commit, work.tree);
    let tree = Tree::new(work.tree.place, &revision);
    let project = Project::load(&tree, &setup.request);
    let baseline = Baseline::new(&project, &crate::rules::check(&project, &setup.policy), work.tree);
    revision.ensure_complete().map(|()| baseline)
}

fn conclude(arguments: &Arguments, report: &Report, publish: impl FnOnce(&Report) -> Result<()>) -> Result<Outcome> {
    for (format, file) in &arguments.outputs {
        let text = format.render(report, Look::default());
        // A device or a pipe cannot be replaced, only written to.
        let is_plain_file = file.symlink_metadata().map_or(true, |found| found.is_file());
        let folder_is_there = file.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written = folder_is_there.and_then(|()| {
            if is_plain_file { fix::write::atomically(file, text.as_bytes()) } else { std::fs::write(file, text) }
        });
        written.with_context(|| format!("cannot write {}", file.display()))?;
    }
    publish(report)?;
    let fails = |finding: &Finding| match arguments.fail_on {
        FailOn::Error => finding.severity >= Severity::Error,
        FailOn::Warning => finding.severity >= Severity::Warning,
        FailOn::Never => false,
    };
    Ok(if report.findings.iter().any(fails) { Outcome::Findings } else { Outcome::Clean })
}
