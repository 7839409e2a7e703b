//! `skillfit check`: the whole pipeline, from files to reports and edits.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use super::{Common, Outcome, ensure_stays_inside, print, warn};
use crate::baseline::{self, Baseline, Silenced};
use crate::files::{
    Access, Disk, Environment, Overlay, Repository, Revision, Snapshot, Tree, Version,
};
use crate::fix::file::{self, Expected};
use crate::fix::{self, Fixer, Plan};
use crate::project::Project;
use crate::report::human::Look;
use crate::report::{self, Report};
use crate::rules::{self, Finding, Safety, Severity};
use crate::setup::{Flags, Setup};
use crate::text::{count, printable_lines, series};

/// The most files that one line of a report names.
const FILES_SHOWN: usize = 5;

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
    /// Check what is staged for the next commit, and not the work tree. With --fix, exit 1 if anything was written
    #[arg(long, conflicts_with = "user")]
    pub staged: bool,
    /// The category of the SARIF, which keeps several uploads to code scanning apart [default: skillfit]
    #[arg(long, value_name = "NAME")]
    pub category: Option<String>,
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
    /// The Action may have a commit checked in place of the work tree.
    #[arg(skip)]
    pub commit: Option<String>,
    #[arg(skip)]
    pub access: Access,
}

impl Arguments {
    /// The commit that is checked, or on which the checked files build.
    pub(super) fn head(&self) -> &str {
        self.commit.as_deref().unwrap_or("HEAD")
    }

    fn version(&self) -> Version {
        match &self.commit {
            Some(commit) => Version::Commit(commit.clone()),
            None if self.staged => Version::Index,
            None => Version::WorkTree,
        }
    }

    fn open_repository(&self, environment: &Environment) -> Result<Repository> {
        if !environment.has_git {
            let flag = if self.staged { "--staged" } else { "--base" };
            bail!(
                "{flag} needs a git repository, and {} is not in one",
                environment.root
            );
        }
        Repository::open(&environment.root, self.access.clone())
    }
}

/// What the base revision says of today's findings.
#[derive(Default)]
struct Comparison {
    baseline: Option<Baseline>,
    silenced: Vec<Silenced>,
    notices: Vec<String>,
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
        Format::from_str(format, false).map_err(|_| {
            format!(
                "unknown format `{format}`; expected one of {}",
                names.join(", ")
            )
        })?,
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
        print(&if is_shown_patch {
            printable_lines(text.lines())
        } else {
            text
        })?;
        if format == Format::Patch
            || (report.skills == 0
                && matches!(format, Format::Sarif | Format::Gitlab | Format::Json))
        {
            warn(&report.verdict());
        }
        if format == Format::Patch {
            report
                .silencings()
                .iter()
                .chain(report.notices)
                .for_each(|line| warn(line));
        }
        if format == Format::Patch && !arguments.unsafe_fixes && report.fixable(Safety::Unsafe) > 0
        {
            warn(&format!(
                "--unsafe-fixes adds {}.",
                count(report.fixable(Safety::Unsafe), "fix")
            ));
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
    let (environment, flags) = arguments.common.resolve(&arguments.paths)?;
    let flags = Flags {
        select: arguments.select.clone(),
        ignore: arguments.ignore.clone(),
        ..flags
    };
    arguments
        .outputs
        .iter()
        .try_for_each(|(_, file)| ensure_stays_inside(&environment, file))?;
    let _lock = arguments
        .fix
        .then(|| fix::lock::repository(&environment.root))
        .transpose()?;
    let environment = lasting(environment);
    let disk = lasting(Tree::new(environment, &Disk));
    let revision = revision_to_check(arguments, disk)?;
    let tree = revision.map_or(disk, |revision| lasting(Tree::new(environment, revision)));
    let setup = Setup::load(tree, &flags)?;
    // Git lists the base while today's files are being checked.
    let (project, findings, base) = std::thread::scope(|scope| {
        let base = arguments
            .base
            .as_ref()
            .map(|reference| scope.spawn(|| base_snapshot(arguments, environment, reference)));
        let project = lasting(Project::load(tree, &setup.request));
        (
            project,
            setup.check(project),
            base.map(|base| base.join().expect("git is run without panics")),
        )
    });
    let comparison = base
        .map(|base| compare(project, &setup, &findings, &base?))
        .transpose()?;
    let Comparison {
        baseline,
        silenced,
        mut notices,
    } = comparison.unwrap_or_default();
    let baseline = baseline.as_ref();
    let (findings, old) = split(project, baseline, findings);

    let formats = || {
        arguments
            .outputs
            .iter()
            .map(|(format, _)| *format)
            .chain([format])
    };
    let wants_patch = formats().any(|format| matches!(format, Format::Patch | Format::Markdown));
    let work_tree = (arguments.fix && arguments.staged).then_some(disk);
    let fixer = Fixer {
        project,
        flags: &flags,
        baseline,
        safety: Safety::when(!arguments.unsafe_fixes),
        work_tree,
    };
    let plan = if arguments.fix || wants_patch {
        fixer.plan(&findings, &old)?
    } else {
        Plan::default()
    };
    revision.map(Revision::ensure_complete).transpose()?;
    let patch = if wants_patch {
        fix::patch::render(tree, &plan.drafts)
    } else {
        String::new()
    };
    let writing =
        (arguments.fix && !plan.drafts.is_empty()).then(|| fix::write::drafts(tree, &plan.drafts));
    let has_written = matches!(writing, Some(Ok(())));
    if arguments.staged {
        notices.extend(what_to_stage(environment, &plan, has_written));
    }

    let unfixed = Report {
        project,
        findings: &findings,
        old: &old,
        baseline,
        silenced: &silenced,
        skills: setup.skill_count(project),
        fixed: &[],
        held_back: &plan.held_back,
        patch: &patch,
        config: environment.relative(setup.config_path()),
        category: arguments.category.as_deref(),
        notices: &notices,
    };
    let outcome = match has_written {
        true => conclude_after_fixes(arguments, &flags, &unfixed, &plan, publish),
        false => conclude(arguments, &unfixed, publish),
    };
    writing.transpose()?;
    if arguments.fix && !plan.read_only.is_empty() {
        let files = series(
            plan.read_only.iter().map(|path| environment.relative(path)),
            FILES_SHOWN,
        );
        bail!("not fixed, being read-only: {files}");
    }
    // The commit lacks the fixes until they are staged, and pre-commit does not notice a new file.
    if arguments.staged && has_written {
        outcome.and(Ok(Outcome::Findings))
    } else {
        outcome
    }
}

/// The process ends with this command, and taking a large tree apart first would only cost time.
fn lasting<'a, T>(value: T) -> &'a T {
    Box::leak(Box::new(value))
}

/// `None` for the work tree.
fn revision_to_check<'t>(
    arguments: &Arguments,
    disk: &'t Tree,
) -> Result<Option<&'t Revision<'t>>> {
    let snapshot = match arguments.version() {
        Version::WorkTree => return Ok(None),
        Version::Index => Snapshot::of_index(&arguments.open_repository(disk.environment)?)?,
        Version::Commit(commit) => Snapshot::of_commit(
            &arguments.open_repository(disk.environment)?,
            &commit,
            &Version::WorkTree,
        )?,
    };
    Ok(Some(lasting(Revision::new(lasting(snapshot), disk))))
}

fn base_snapshot(
    arguments: &Arguments,
    environment: &Environment,
    reference: &str,
) -> Result<Snapshot> {
    let repository = arguments.open_repository(environment)?;
    match repository.merge_base(reference, arguments.head())? {
        Some(commit) => Snapshot::of_commit(&repository, &commit, &arguments.version()),
        None => Ok(Snapshot::empty(&repository)),
    }
}

/// The same pipeline on the base commit, under today's config.
fn compare(
    now: &Project,
    setup: &Setup,
    findings: &[Finding],
    snapshot: &Snapshot,
) -> Result<Comparison> {
    let revision = Revision::new(snapshot, now.tree);
    let tree = Tree::new(now.tree.environment, &revision);
    let base = Project::load(&tree, &setup.request);
    let baseline = Baseline::new(&base, &rules::findings(&base, &setup.policy), now);
    let silenced = baseline::silenced(&base, now, &baseline, setup, findings)?;
    revision.ensure_complete()?;
    let notice = |path: String| {
        format!(
            "The submodule {path} lacks the commit that the base has, so all findings in it count as new."
        )
    };
    Ok(Comparison {
        baseline: Some(baseline),
        silenced,
        notices: snapshot
            .lacking_submodules()
            .into_iter()
            .map(notice)
            .collect(),
    })
}

fn what_to_stage(environment: &Environment, plan: &Plan, has_written: bool) -> Vec<String> {
    let named = |paths: &mut dyn Iterator<Item = &String>| {
        series(paths.map(|path| environment.relative(path)), FILES_SHOWN)
    };
    let mut notices = Vec::new();
    if has_written {
        notices.push(format!(
            "The fixes are not staged yet. Review them, and `git add` {}.",
            named(&mut plan.drafts.keys())
        ));
    }
    if !plan.unstaged.is_empty() {
        let files = named(&mut plan.unstaged.iter());
        notices.push(format!(
            "Not fixed, as the work tree differs from what is staged; `git add` or stash {files}."
        ));
    }
    notices
}

/// Reports on the files as the fixes have left them.
fn conclude_after_fixes(
    arguments: &Arguments,
    flags: &Flags,
    unfixed: &Report,
    plan: &Plan,
    publish: impl FnOnce(&Report) -> Result<()>,
) -> Result<Outcome> {
    let overlay = Overlay {
        base: unfixed.project.tree,
        drafts: &plan.drafts,
    };
    let tree = Tree::new(unfixed.project.tree.environment, &overlay);
    let setup = Setup::load(&tree, flags)?;
    let project = &Project::load(&tree, &setup.request);
    let (findings, old) = &split(project, unfixed.baseline, setup.check(project));
    let report = Report {
        project,
        findings,
        old,
        skills: setup.skill_count(project),
        fixed: &plan.applied,
        ..*unfixed
    };
    conclude(arguments, &report, publish)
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

fn conclude(
    arguments: &Arguments,
    report: &Report,
    publish: impl FnOnce(&Report) -> Result<()>,
) -> Result<Outcome> {
    for (format, path) in &arguments.outputs {
        let text = format.render(report, Look::default());
        write_report(path, &text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    publish(report)?;
    let fails = |finding: &Finding| match arguments.fail_on {
        FailOn::Error => finding.severity >= Severity::Error,
        FailOn::Warning => finding.severity >= Severity::Warning,
        FailOn::Never => false,
    };
    Ok(if report.findings.iter().any(fails) {
        Outcome::Findings
    } else {
        Outcome::Clean
    })
}

fn write_report(path: &Path, text: &str) -> std::io::Result<()> {
    // A device or a pipe cannot be replaced, only written to.
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return std::fs::write(path, text);
    }
    file::make_folders_for(path)?;
    file::put(path, Expected::Anything, text.as_bytes())
}
