//! `skillfit check`: its arguments, and what is printed and written.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use super::{Common, Outcome, With, ensure_stays_inside, place, print, print_patch, warn};
use crate::analysis::{Analysis, Edits};
use crate::engine::{CheckOptions, Checked, Fixing, Workspace};
use crate::files::{Environment, Version};
use crate::fix::file::{self, Expected};
use crate::fix::{self, Plan};
use crate::report;
use crate::report::Look;
use crate::rules::{Safety, Severity};
use crate::text::{count, series};

/// The most files that one line of a report names.
const FILES_SHOWN: usize = 5;

#[derive(Args)]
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
    /// Check what is staged for the next commit, and not the work tree. With --fix, exit 1 if
    /// anything was written
    #[arg(long, conflicts_with = "user")]
    pub staged: bool,
    /// The category of the SARIF, which keeps several uploads to code scanning apart [default:
    /// skillfit]
    #[arg(long, value_name = "NAME")]
    pub category: Option<String>,
    /// The least severity that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    pub fail_on: FailOn,
    /// Print the notes too, which are otherwise only counted
    #[arg(long)]
    pub notes: bool,
    /// Run only these rules, and print their notes
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub select: Vec<String>,
    /// Do not run these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub ignore: Vec<String>,
    #[command(flatten)]
    with: With,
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

impl FailOn {
    pub fn outcome(self, analysis: &Analysis) -> Outcome {
        let least = match self {
            Self::Error => Severity::Error,
            Self::Warning => Severity::Warning,
            Self::Never => return Outcome::Clean,
        };
        let fails = analysis
            .findings
            .iter()
            .any(|finding| finding.severity >= least);
        if fails {
            Outcome::Findings
        } else {
            Outcome::Clean
        }
    }
}

fn parse_output(text: &str) -> Result<(Format, PathBuf), String> {
    let Some((name, file)) = text.split_once('=').filter(|(_, file)| !file.is_empty()) else {
        return Err("expected FORMAT=FILE, such as sarif=skillfit.sarif".to_owned());
    };
    if let Ok(format) = Format::from_str(name, false) {
        return Ok((format, file.into()));
    }
    let values = Format::value_variants()
        .iter()
        .filter_map(Format::to_possible_value);
    let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
    Err(format!(
        "unknown format `{name}`; expected one of {}",
        names.join(", ")
    ))
}

impl Arguments {
    fn printed_format(&self) -> Format {
        if self.diff {
            Format::Patch
        } else if self.json {
            Format::Json
        } else {
            self.format
        }
    }

    fn wants(&self, format: Format) -> bool {
        self.printed_format() == format
            || self.outputs.iter().any(|(written, _)| *written == format)
    }

    fn options(&self) -> CheckOptions {
        let wants_patch = self.wants(Format::Patch) || self.wants(Format::Markdown);
        let fixing = Fixing {
            safety: Safety::when(!self.unsafe_fixes),
            wants_patch,
            will_write: self.fix,
        };
        CheckOptions {
            version: if self.staged {
                Version::Index
            } else {
                Version::WorkTree
            },
            base: self.base.clone(),
            fixing: (self.fix || wants_patch).then_some(fixing),
            edits: if self.wants(Format::Sarif) {
                Edits::Included
            } else {
                Edits::LeftOut
            },
            ..CheckOptions::default()
        }
    }

    fn render(&self, format: Format, analysis: &Analysis, look: Look) -> String {
        match format {
            Format::Human => report::human::render(analysis, look),
            Format::Json => report::json::render(analysis),
            Format::Sarif => report::sarif::render(analysis, self.category.as_deref()),
            Format::Github => report::github::render(analysis),
            Format::Markdown => report::markdown::render(analysis),
            Format::Gitlab => report::gitlab::render(analysis),
            Format::Patch => analysis.patch.clone(),
        }
    }
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let (mut environment, mut flags) = arguments.common.resolve(&arguments.paths)?;
    flags.with = arguments.with.members(&mut environment);
    flags.select.clone_from(&arguments.select);
    flags.ignore.clone_from(&arguments.ignore);
    flags.notes = arguments.notes;
    for (_, file) in &arguments.outputs {
        ensure_stays_inside(&environment, file)?;
    }
    // Taken before anything is read, so that a second run builds on the first one's result.
    let _lock = arguments
        .fix
        .then(|| fix::lock::repository(&environment.root))
        .transpose()?;
    // The process ends with this command, and taking a large tree apart first would only cost time.
    let workspace = ManuallyDrop::new(Workspace::on_disk(environment, flags));
    let mut checked = ManuallyDrop::new(workspace.check_with(&arguments.options())?);
    conclude(arguments, workspace.environment(), &mut checked)
}

/// Writes the fixes and then the reports, which tell of the files as they are by then.
fn conclude(
    arguments: &Arguments,
    environment: &Environment,
    checked: &mut Checked,
) -> Result<Outcome> {
    let Checked {
        analysis,
        plan,
        once_written,
    } = checked;
    let writing = once_written
        .is_some()
        .then(|| fix::write::drafts(environment, &plan.drafts));
    let has_written = matches!(writing, Some(Ok(())));
    let analysis = once_written
        .as_mut()
        .filter(|_| has_written)
        .unwrap_or(analysis);
    analysis
        .notices
        .extend(place::hint_on_personal_folder(environment));
    if arguments.staged {
        analysis
            .notices
            .extend(what_to_stage(environment, plan, has_written));
    }

    let publishing = publish(arguments, analysis);
    writing.transpose()?;
    if arguments.fix && !plan.read_only.is_empty() {
        bail!(
            "not fixed, being read-only: {}",
            names(environment, &plan.read_only)
        );
    }
    publishing?;
    // The commit lacks the fixes until they are staged, and pre-commit does not notice a new file.
    if arguments.staged && has_written {
        return Ok(Outcome::Findings);
    }
    Ok(arguments.fail_on.outcome(analysis))
}

fn publish(arguments: &Arguments, analysis: &Analysis) -> Result<()> {
    for (format, path) in &arguments.outputs {
        write_report(path, &arguments.render(*format, analysis, Look::default()))?;
    }
    let format = arguments.printed_format();
    if format == Format::Patch {
        return publish_patch(arguments, analysis);
    }
    print(&arguments.render(format, analysis, arguments.common.look()))?;
    let is_for_programs = matches!(format, Format::Sarif | Format::Gitlab | Format::Json);
    if is_for_programs && analysis.skills == 0 {
        warn(&report::verdict(analysis));
    }
    Ok(())
}

/// All but the patch goes to stderr.
fn publish_patch(arguments: &Arguments, analysis: &Analysis) -> Result<()> {
    print_patch(&analysis.patch)?;
    warn(&report::verdict(analysis));
    for line in report::sentences_on_silenced(analysis)
        .iter()
        .chain(&analysis.notices)
    {
        warn(line);
    }
    let unsafe_fixes = analysis.fixable(Safety::Unsafe);
    if !arguments.unsafe_fixes && unsafe_fixes > 0 {
        warn(&format!(
            "--unsafe-fixes adds {}.",
            count(unsafe_fixes, "fix")
        ));
    }
    Ok(())
}

fn what_to_stage(environment: &Environment, plan: &Plan, has_written: bool) -> Vec<String> {
    let mut notices = Vec::new();
    if has_written {
        let files = names(environment, plan.drafts.keys());
        notices.push(format!(
            "The fixes are not staged yet. Review them, and `git add` {files}."
        ));
    }
    if !plan.unstaged.is_empty() {
        let files = names(environment, &plan.unstaged);
        notices.push(format!(
            "Not fixed, as the work tree differs from what is staged; `git add` or stash {files}."
        ));
    }
    notices
}

fn names<'a>(environment: &Environment, paths: impl IntoIterator<Item = &'a String>) -> String {
    series(
        paths.into_iter().map(|path| environment.relative(path)),
        FILES_SHOWN,
    )
}

pub(super) fn write_report(path: &Path, text: &str) -> Result<()> {
    // A device or a pipe cannot be replaced, only written to.
    let outcome = if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        std::fs::write(path, text)
    } else {
        file::make_folders_for(path)
            .and_then(|()| file::put(path, Expected::Anything, text.as_bytes()))
    };
    outcome.with_context(|| format!("cannot write {}", path.display()))
}
