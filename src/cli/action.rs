//! `skillfit action`: all that the GitHub Action does, from one run of the pipeline.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::{Args, ValueEnum};

use super::check::{self, FailOn, Format};
use super::{Common, Outcome, print};
use crate::files::{Access, Login, Repository};
use crate::github::{self, Api, Refused, Run, change, variable};
use crate::hosts::{self, Host};
use crate::report::{self, Report};
use crate::rules::Severity;
use crate::text::{printable, suggestion};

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
    let files = [
        (Format::Sarif, folder.join("skillfit.sarif")),
        (Format::Patch, folder.join("skillfit.patch")),
    ];
    let mut counts = [0, 0];
    let outcome = check_and_publish(&files, &mut counts);
    let [(_, sarif), (_, patch)] = &files;
    append(
        "GITHUB_OUTPUT",
        &format!(
            "errors={}\nwarnings={}\nsarif-file={}\npatch-file={}\n",
            counts[0],
            counts[1],
            sarif.display(),
            patch.display()
        ),
    )?;
    outcome.inspect_err(|error| annotate("error", &format!("{error:#}")))
}

fn check_and_publish(files: &[(Format, PathBuf)], counts: &mut [usize; 2]) -> Result<Outcome> {
    let (run, token) = (Run::current(), input("token"));
    let mut arguments = arguments()?;
    arguments.outputs = files.to_vec();
    enter_checkout(&mut arguments)?;
    let (environment, _) = arguments.common.resolve(&arguments.paths)?;
    let login = variable("GITHUB_SERVER_URL")
        .zip(token.clone())
        .map(|(server, token)| Login { server, token });
    arguments.access = Access::Job(login);
    if environment.has_git {
        choose_commits(&run, &environment.root, &mut arguments)?;
    } else if run.event_name == "pull_request_target" {
        bail!("without git, there is no telling whether the workspace holds the pull request");
    }

    check::with_report(&arguments, Format::Github, |report| {
        if !environment.has_git && report.project.skills.is_empty() {
            bail!("the workspace has no checkout and no skills; run actions/checkout first");
        }
        *counts = [
            report.count(Severity::Error),
            report.count(Severity::Warning),
        ];
        print(&report::github::render(report))?;
        let markdown = report::markdown::render(report);
        append("GITHUB_STEP_SUMMARY", &markdown)?;
        publish(&run, token.as_deref(), report, &markdown, arguments.head());
        Ok(())
    })
}

/// `paths` and `config` count from the workspace, as in any step, or else from the checkout.
fn enter_checkout(arguments: &mut check::Arguments) -> Result<()> {
    let workspace = std::env::current_dir()?;
    let Some(checkout) =
        github::checkout::below(&workspace, arguments.paths.first().map(PathBuf::as_path))?
    else {
        return Ok(());
    };
    let anchored = |path: &Path| {
        Some(workspace.join(path))
            .filter(|path| path.exists())
            .unwrap_or_else(|| checkout.join(path))
    };
    arguments.paths = arguments.paths.iter().map(|path| anchored(path)).collect();
    // The workspace as a whole means all of the checkout.
    arguments.paths.retain(|path| !checkout.starts_with(path));
    let config = &mut arguments.common.config;
    *config = config
        .as_ref()
        .map(|path| anchored(Path::new(path)).to_string_lossy().into_owned());
    std::env::set_current_dir(&checkout)
        .with_context(|| format!("cannot enter {}", checkout.display()))
}

fn choose_commits(run: &Run, root: &str, arguments: &mut check::Arguments) -> Result<()> {
    let repository = Repository::open(root, arguments.access.clone())?;
    arguments.commit = change::commit_to_check(run, &repository)?;
    match change::base(run, &repository, arguments.head()) {
        Ok(base) => arguments.base = base,
        Err(error) => annotate(
            "warning",
            &format!("Every finding counts, as the base commit is not to be had: {error:#}"),
        ),
    }
    Ok(())
}

fn arguments() -> Result<check::Arguments> {
    // A line that names something is one path, spaces and all; any other is split as a shell would.
    let paths_in = |line: &str| {
        if Path::new(line).exists() {
            vec![line.to_owned()]
        } else {
            shlex::split(line).unwrap_or_else(|| vec![line.to_owned()])
        }
    };
    let host = |id: &String| {
        Host::by_id(id)
            .ok_or_else(|| anyhow!("unknown host `{id}`; {}", suggestion(id, &hosts::ids())))
    };
    let fail_on = input("fail-on").map(|word| {
        FailOn::from_str(&word, true)
            .map_err(|_| anyhow!("`fail-on` must be error, warning or never"))
    });
    Ok(check::Arguments {
        paths: input("paths")
            .unwrap_or_default()
            .lines()
            .map(str::trim)
            .flat_map(paths_in)
            .map(PathBuf::from)
            .collect(),
        fail_on: fail_on.transpose()?.unwrap_or_default(),
        unsafe_fixes: is_on("unsafe-fixes"),
        category: input("category"),
        common: Common {
            hosts: words("hosts").iter().map(host).collect::<Result<_>>()?,
            models: words("model"),
            config: input("config"),
            ..Common::default()
        },
        ..check::Arguments::default()
    })
}

/// What was opted into. None of it decides the job's status, since the annotations say the same.
fn publish(run: &Run, token: Option<&str>, report: &Report, markdown: &str, checked: &str) {
    let attempt = |input: &str, what: &str, permission: &str, post: &dyn Fn(&Api) -> Result<()>| {
        if !is_on(input) {
            return;
        }
        if let Err(error) = Api::new(token).and_then(|api| github::until_certain(|| post(&api))) {
            let hint = hint(run, &error, permission)
                .map(|hint| format!(" {hint}"))
                .unwrap_or_default();
            let message = format!(
                "Could not {what} ({error:#}).{hint} The annotations and the job summary have the findings."
            );
            annotate("warning", &message);
        }
    };
    attempt("sarif", "upload the SARIF", "security-events", &|api| {
        github::upload_sarif(api, run, report, checked)
    });
    if let Some((number, head)) = run.pull_request().zip(run.head()) {
        attempt("comment", "comment", "pull-requests", &|api| {
            github::post_comment(api, number, markdown, report::markdown::has_news(report))
        });
        attempt("suggestions", "suggest fixes", "pull-requests", &|api| {
            github::post_suggestions(api, number, head, report)
        });
    }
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
