//! The command line: arguments, one file a command, and the only place that prints.

mod action;
mod audit;
mod budget;
mod check;
mod explain;
mod init;
mod optimize;
mod undo;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ColorChoice, CommandFactory, Parser, Subcommand};

use crate::files::{Environment, Person, git_root};
use crate::fix::write::Interrupted;
use crate::hosts::{self, Host};
use crate::paths;
use crate::report::human::Look;
use crate::setup::Flags;
use crate::text::printable;

/// Lints agent skills against what each coding agent really shows its model.
///
/// Without a command, skillfit runs `check`. It exits with 0 if all is well, 1 on findings, and 2 if it could not run.
#[derive(Parser)]
#[command(
    name = "skillfit",
    version,
    args_conflicts_with_subcommands = true,
    max_term_width = 100
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: check::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Lint the skills and settings of a repository
    Check(check::Arguments),
    /// Show what each host's listing costs, and who is cut or dropped
    Budget(budget::Arguments),
    /// Compare this machine's skills with its transcripts, and give each a verdict
    #[command(visible_alias = "recommend")]
    Audit(audit::Arguments),
    /// Hide the skills that `audit` says to hide; a dry run without --apply
    Optimize(optimize::Arguments),
    /// Take an `optimize` back
    Undo(undo::Arguments),
    /// Print a rule's page, or the list of rules
    Explain(explain::Arguments),
    /// Write a config, a workflow and a hook for this repository
    Init(init::Arguments),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Print the JSON Schema of skillfit.toml
    Schema,
    /// Run as the GitHub Action, with its inputs in the environment
    #[command(hide = true)]
    Action(action::Arguments),
}

#[derive(Args, Clone, Default)]
struct Common {
    /// A host to predict; repeatable [default: those that the repository shows signs of]
    #[arg(long = "host", value_name = "ID", value_delimiter = ',', value_parser = PossibleValuesParser::new(hosts::ids()).try_map(|id| Host::by_id(&id).ok_or("unknown host")))]
    hosts: Vec<&'static Host>,
    /// A model to take the budget from; repeatable [default: the one that the settings choose]
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// Add the personal layers: home folder, environment, git-ignored files and links that lead outside
    #[arg(long)]
    user: bool,
    /// The config to use [default: skillfit.toml at the root]
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

/// The choice of commands that print either for people or for programs.
#[derive(Args)]
struct Plain {
    /// How to print the result
    #[arg(long, value_parser = ["human", "json"], default_value = "human")]
    format: String,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl Plain {
    fn is_json(&self) -> bool {
        self.json || self.format == "json"
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Clean,
    Findings,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command.unwrap_or(Command::Check(cli.check)) {
        Command::Check(arguments) => check::run(&arguments),
        Command::Budget(arguments) => budget::run(&arguments),
        Command::Audit(arguments) => audit::run(&arguments),
        Command::Optimize(arguments) => optimize::run(&arguments),
        Command::Undo(arguments) => undo::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Action(arguments) => action::run(&arguments),
        Command::Completions { shell } => print_generated(|out| {
            clap_complete::Generator::try_generate(&shell, &built_command(), out)
        }),
        Command::Man => print_generated(|out| clap_mangen::Man::new(built_command()).render(out)),
        Command::Schema => print(&explain::schema()).map(|()| Outcome::Clean),
    };
    match outcome {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Err(error) => {
            warn(&format!("error: {error:#}"));
            ExitCode::from(if error.root_cause().is::<Interrupted>() {
                130
            } else {
                2
            })
        }
    }
}

fn built_command() -> clap::Command {
    let mut command = Cli::command().bin_name("skillfit");
    command.build();
    command
}

fn print_generated(generate: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<Outcome> {
    let mut text = Vec::new();
    generate(&mut text)?;
    print(&String::from_utf8_lossy(&text)).map(|()| Outcome::Clean)
}

/// A reader that has closed the pipe has seen all it wants; the exit status still tells the truth.
fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the output")
        }
        _ => Ok(()),
    }
}

fn warn(message: &str) {
    writeln!(std::io::stderr(), "{}", printable(message)).ok();
}

impl Common {
    fn look(&self) -> Look {
        let stdout = std::io::stdout();
        let is_wanted = || anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
        let color =
            self.color == ColorChoice::Always || (self.color == ColorChoice::Auto && is_wanted());
        Look {
            color,
            width: stdout
                .is_terminal()
                .then(terminal_size::terminal_size)
                .flatten()
                .map(|(width, _)| width.0.into()),
        }
    }

    /// The place of the run, and its flags. A path in another repository takes the run there.
    fn resolve(&self, paths: &[PathBuf]) -> Result<(Environment, Flags)> {
        let real = |path: &PathBuf| {
            // A link that leads nowhere is still something to report on.
            let as_link = |error| {
                path.symlink_metadata()
                    .map_err(|_| error)
                    .and_then(|_| unresolved(path))
            };
            paths::canonical(path)
                .or_else(as_link)
                .with_context(|| format!("cannot find {}", path.display()))
        };
        let mut chosen = paths.iter().map(real).collect::<Result<Vec<_>>>()?;
        let person = self.user.then(Person::current).transpose()?;
        let mut environment = Environment::around(
            &paths::canonical(".").context("the working folder is gone")?,
            person.clone(),
        );
        let as_typed: Vec<_> = paths
            .iter()
            .filter_map(|path| unresolved(path).ok())
            .collect();
        let is_here = |path: &String| {
            paths::within(path, &environment.root).is_some()
                && git_root(path).is_none_or(|root| root == environment.root)
        };
        if let Some(first) = chosen.first().filter(|first| {
            !is_here(first)
                && (paths::within(first, &environment.root).is_some()
                    || as_typed
                        .first()
                        .is_none_or(|typed| paths::within(typed, &environment.root).is_none()))
        }) {
            environment =
                Environment::around(git_root(first).unwrap_or_else(|| project_of(first)), person);
        }
        if let Some(stray) = chosen.iter().zip(&as_typed).find(|(real, typed)| {
            !self.user
                && [real, typed]
                    .iter()
                    .all(|path| paths::within(path, &environment.root).is_none())
        }) {
            anyhow::bail!(
                "{} is outside {}; check one repository at a time",
                stray.0,
                environment.root
            );
        }
        chosen.extend(as_typed);
        Ok((
            environment,
            Flags {
                hosts: self.hosts.clone(),
                models: self.models.clone(),
                config: self.config.clone(),
                paths: chosen,
                ..Flags::default()
            },
        ))
    }
}

/// The absolute path, with no link followed.
fn unresolved(path: &Path) -> std::io::Result<String> {
    Ok(paths::normalize(&paths::from_native(&std::path::absolute(
        path,
    )?)))
}

/// Without git: the folder above a host's folder in `path`, else the folder that `path` names.
fn project_of(path: &str) -> &str {
    let is_hosts_folder = |folder: &&str| {
        hosts::HOSTS
            .iter()
            .flat_map(|host| host.roots)
            .any(|root| paths::parent(root) == paths::name(folder))
    };
    paths::ancestors(path).find(is_hosts_folder).map_or(
        if Path::new(path).is_dir() {
            path
        } else {
            paths::parent(path)
        },
        paths::parent,
    )
}

/// Refuses a path in the repository that a link would lead out of it.
fn ensure_stays_inside(environment: &Environment, path: &Path) -> Result<()> {
    anyhow::ensure!(
        !environment.is_left_by_link(path)?,
        "{} leads out of the repository through a link, so it is not written",
        path.display()
    );
    Ok(())
}
