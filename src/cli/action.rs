//! `skillfit action`: all that the GitHub Action does, from one run of the pipeline.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::{Args, ValueEnum};

use super::check::{FailOn, write_report};
use super::{Common, Outcome, ensure_stays_inside, print};
use crate::analysis::{Analysis, Edits};
use crate::engine::{CheckOptions, Fixing, Plugins, Workspace};
use crate::files::{Access, Environment, Login, Repository, Version};
use crate::github::{self, Api, Refused, Run, change, variable};
use crate::rules::{Safety, Severity};
use crate::text::printable;
use crate::{hosts, report};

/// `action.yml` passes each input as `SKILLFIT_` and its name, and an empty one means the default.
#[derive(Args)]
pub(super) struct Arguments {}

fn input(name: &str) -> Option<String> {
    variable(&format!(
        "SKILLFIT_{}",
        name.to_uppercase().replace('-', "_")
    ))
    .map(|value| value.trim().to_owned())
    .filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    input(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

fn words(name: &str) -> Vec<String> {
    input(name)
        .unwrap_or_default()
        .split([',', ' ', '\n', '\r'])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

pub(super) fn run(_: &Arguments) -> Result<Outcome> {
    // A job may use the Action several times, and each use keeps its own files.
    let temporary = variable("RUNNER_TEMP").map_or_else(std::env::temp_dir, PathBuf::from);
    let folder = tempfile::Builder::new()
        .prefix("skillfit-")
        .tempdir_in(temporary)
        .context("cannot make a folder for the reports")?
        .keep();
    let mut outputs = Outputs {
        errors: 0,
        warnings: 0,
        sarif: folder.join("skillfit.sarif"),
        patch: folder.join("skillfit.patch"),
        budget: folder.join("skillfit-budget.html"),
    };
    let outcome = check_and_publish(&mut outputs);
    append("GITHUB_OUTPUT", &outputs.lines())?;
    outcome.inspect_err(|error| annotate("error", &format!("{error:#}")))
}

/// What later steps of the job can read. They are set even if the check could not run.
struct Outputs {
    errors: usize,
    warnings: usize,
    sarif: PathBuf,
    patch: PathBuf,
    budget: PathBuf,
}

impl Outputs {
    fn lines(&self) -> String {
        let Self {
            errors, warnings, ..
        } = self;
        let (sarif, patch) = (self.sarif.display(), self.patch.display());
        let budget = self.budget.display();
        format!(
            "errors={errors}\nwarnings={warnings}\nsarif-file={sarif}\npatch-file={patch}\nbudget-file={budget}\n"
        )
    }
}

/// What can be sent to GitHub.
struct Results<'a> {
    analysis: &'a Analysis,
    sarif: &'a str,
    markdown: &'a str,
    root: &'a str,
    /// The one that was checked.
    commit: &'a str,
}

fn check_and_publish(outputs: &mut Outputs) -> Result<Outcome> {
    let run = Run::current();
    let fail_on = fail_on()?;
    let (mut common, mut paths) = (common()?, paths());
    enter_checkout(&mut paths, &mut common.config)?;
    let (environment, flags) = common.resolve(&paths)?;
    ensure_stays_inside(&environment, &outputs.sarif)?;
    let options = options(&run, &environment)?;
    let workspace = Workspace::on_disk(environment, flags);
    let analysis = &workspace.check_with(&options)?.analysis;

    let sarif = &report::sarif::render(analysis, input("category").as_deref());
    write_report(&outputs.sarif, sarif)?;
    write_report(&outputs.patch, &analysis.patch)?;
    let ledger = workspace.ledger(&options, Plugins::Summed)?;
    write_report(&outputs.budget, &report::budget::html::render(&ledger))?;
    let Environment { root, has_git, .. } = workspace.environment();
    let has_skills = analysis
        .views
        .iter()
        .any(|view| view.listing.own_entries().next().is_some());
    if !has_git && !has_skills {
        bail!("the workspace has no checkout and no skills; run actions/checkout first");
    }
    outputs.errors = analysis.count(Severity::Error);
    outputs.warnings = analysis.count(Severity::Warning);
    print(&report::github::render(analysis))?;
    let markdown = &report::markdown::render(analysis);
    append("GITHUB_STEP_SUMMARY", markdown)?;
    publish(
        &run,
        &Results {
            analysis,
            sarif,
            markdown,
            root,
            commit: options.head(),
        },
    );
    Ok(fail_on.outcome(analysis))
}

fn fail_on() -> Result<FailOn> {
    let Some(word) = input("fail-on") else {
        return Ok(FailOn::default());
    };
    FailOn::from_str(&word, true).map_err(|_| anyhow!("`fail-on` must be error, warning or never"))
}

fn common() -> Result<Common> {
    let hosts: Result<_, _> = words("hosts").iter().map(|id| hosts::by_id(id)).collect();
    Ok(Common {
        hosts: hosts.map_err(anyhow::Error::msg)?,
        models: words("model"),
        config: input("config"),
        ..Common::default()
    })
}

/// A line that names something is one path, spaces and all. Any other is split as a shell would.
fn paths() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for line in input("paths").unwrap_or_default().lines().map(str::trim) {
        match shlex::split(line) {
            Some(words) if !Path::new(line).exists() => {
                paths.extend(words.into_iter().map(PathBuf::from))
            }
            _ => paths.push(line.into()),
        }
    }
    paths
}

/// `paths` and `config` count from the workspace, as in any step, or else from the checkout.
fn enter_checkout(paths: &mut Vec<PathBuf>, config: &mut Option<String>) -> Result<()> {
    let workspace = std::env::current_dir()?;
    let first = paths.first().map(PathBuf::as_path);
    let Some(checkout) = github::checkout::below(&workspace, first)? else {
        return Ok(());
    };
    let anchored = |path: &Path| {
        let in_workspace = workspace.join(path);
        if in_workspace.exists() {
            in_workspace
        } else {
            checkout.join(path)
        }
    };
    *paths = paths.iter().map(|path| anchored(path)).collect();
    // The workspace as a whole means all of the checkout.
    paths.retain(|path| !checkout.starts_with(path));
    if let Some(path) = config {
        *path = anchored(Path::new(path)).to_string_lossy().into_owned();
    }
    std::env::set_current_dir(&checkout)
        .with_context(|| format!("cannot enter {}", checkout.display()))
}

/// The event says which commit is checked, and against which base.
fn options(run: &Run, environment: &Environment) -> Result<CheckOptions> {
    let login = variable("GITHUB_SERVER_URL")
        .zip(input("token"))
        .map(|(server, token)| Login { server, token });
    let mut options = CheckOptions {
        access: Access::Job(login),
        fixing: Some(Fixing {
            safety: Safety::when(!is_on("unsafe-fixes")),
            wants_patch: true,
            will_write: false,
        }),
        edits: Edits::Included,
        ..CheckOptions::default()
    };
    if !environment.has_git {
        if run.event_name == "pull_request_target" {
            bail!("without git, there is no telling whether the workspace holds the pull request");
        }
        return Ok(options);
    }
    let repository = Repository::open(&environment.root, options.access.clone())?;
    if let Some(commit) = change::commit_to_check(run, &repository)? {
        options.version = Version::Commit(commit);
    }
    match change::base(run, &repository, options.head()) {
        Ok(base) => options.base = base,
        Err(error) => annotate(
            "warning",
            &format!("Every finding counts, as the base commit is not to be had: {error:#}"),
        ),
    }
    Ok(options)
}

/// What was opted into. None of it decides the job's status, since the annotations say the same.
fn publish(run: &Run, results: &Results) {
    if is_on("sarif") {
        attempt(run, "upload the SARIF", "security-events", |api| {
            github::upload_sarif(api, run, results.sarif, results.root, results.commit)
        });
    }
    let Some((number, head)) = run.pull_request().zip(run.head()) else {
        return;
    };
    if is_on("comment") {
        let has_news = report::markdown::has_news(results.analysis);
        attempt(run, "comment", "pull-requests", |api| {
            github::post_comment(api, number, results.markdown, has_news)
        });
    }
    if is_on("suggestions") {
        attempt(run, "suggest fixes", "pull-requests", |api| {
            github::post_suggestions(api, number, head, results.analysis)
        });
    }
}

/// A failure becomes a warning, which says what could not be done and what may help.
fn attempt(run: &Run, what: &str, permission: &str, post: impl Fn(&Api) -> Result<()>) {
    let outcome =
        Api::new(input("token").as_deref()).and_then(|api| github::until_certain(|| post(&api)));
    let Err(error) = outcome else { return };
    let mut sentences = vec![format!("Could not {what} ({error:#}).")];
    sentences.extend(hint(run, &error, permission));
    sentences.push("The annotations and the job summary have the findings.".to_owned());
    annotate("warning", &sentences.join(" "));
}

/// What to do about a refusal, where GitHub's own message does not say.
fn hint(run: &Run, error: &anyhow::Error, permission: &str) -> Option<String> {
    let Some(refused) = error.downcast_ref::<Refused>() else {
        let is_untrusted = format!("{error:#}").contains("certificate");
        return is_untrusted
            .then(|| "For a private certificate authority, set SSL_CERT_FILE.".to_owned());
    };
    let is_about_the_token = refused.status == 404 || refused.message.contains("not accessible");
    match (refused.status, run.read_only_opener()) {
        _ if refused.is_rate_limit() => Some("The token's rate limit is used up.".to_owned()),
        (401, _) => Some("The token is wrong, or has expired.".to_owned()),
        (403 | 404, Some(opener)) if !refused.message.contains("enabled") => Some(format!(
            "A pull request from {opener} gets a read-only token."
        )),
        (403 | 404, None) if is_about_the_token => {
            Some(format!("The job needs `{permission}: write`."))
        }
        _ => None,
    }
}

fn annotate(level: &str, message: &str) {
    print(&format!(
        "::{level} title=skillfit::{}\n",
        report::github::data(&printable(message))
    ))
    .ok();
}

/// Adds to one of the runner's files, if there is a runner.
fn append(file_variable: &str, text: &str) -> Result<()> {
    let Some(path) = variable(file_variable) else {
        return Ok(());
    };
    let file = std::fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write to {file_variable}"))
}
