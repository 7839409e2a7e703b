//! The command line: arguments, one file a command, and the only place that prints.

mod accept;
mod action;
mod audit;
mod budget;
mod check;
mod explain;
mod features;
mod init;
mod optimize;
mod place;
mod undo;
mod why;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ColorChoice, CommandFactory, Parser, Subcommand};

use crate::credentials;
use crate::engine::Workspace;
use crate::files::{Environment, Person};
use crate::fix::write::Interrupted;
use crate::hosts::{self, HOSTS, HostRef};
use crate::project::Member;
use crate::report::Look;
use crate::setup::Flags;
use crate::text::{printable, printable_lines};

/// Lints agent skills against what each coding agent really shows its model.
///
/// Without a command, skillfit runs `check`. It exits with 0 if all is well, 1 on findings, and 2
/// if it could not run.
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
    /// Record today's errors and warnings as decisions, so that only new ones are reported
    Accept(accept::Arguments),
    /// Show what each host's listing costs, who is cut or dropped, and what would make it fit
    Budget(budget::Arguments),
    /// Show how one skill fares on each host, why, and what would change that
    Why(why::Arguments),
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
    /// Print the features by which side effects are judged, for training
    #[command(hide = true)]
    Features(features::Arguments),
}

#[derive(Args, Clone, Default)]
struct Common {
    /// A host to predict; repeatable [default: those that the repository shows signs of]
    #[arg(long = "host", value_name = "ID", value_delimiter = ',', value_parser = host_parser())]
    hosts: Vec<HostRef>,
    /// A model to take the budget from; repeatable [default: the one that the settings choose]
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// Add the personal layers: home folder, environment, git-ignored files and links that lead
    /// outside
    #[arg(long)]
    user: bool,
    /// The config to use [default: skillfit.toml at the root]
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

#[derive(Args)]
struct With {
    /// Add these plugins to the working folder's listing: by name, `all`, or the path of a plugin or
    /// of a folder of skills anywhere
    #[arg(long, value_name = "PLUGIN", value_delimiter = ',')]
    with: Vec<String>,
}

impl With {
    /// Each folder that is named may be read from then on.
    fn members(&self, environment: &mut Environment) -> Vec<Member> {
        let mut members = Vec::new();
        for written in &self.with {
            let folder = place::named_folder(written, environment);
            environment.guests.extend(folder.clone());
            members.push(Member {
                written: written.clone(),
                folder,
                span: None,
            });
        }
        members
    }
}

fn host_parser() -> impl TypedValueParser<Value = HostRef> {
    PossibleValuesParser::new(
        HOSTS
            .iter()
            .map(|host| PossibleValue::new(host.id).help(host.name)),
    )
    .try_map(|id| hosts::by_id(&id))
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
    // With this thread at work too, there is one less to start and one heap less to fill.
    // A caller may have set up the pool already, which does as well.
    let pool = rayon::ThreadPoolBuilder::new().use_current_thread();
    pool.build_global().ok();
    let outcome = match cli.command.unwrap_or(Command::Check(cli.check)) {
        Command::Check(arguments) => check::run(&arguments),
        Command::Accept(arguments) => accept::run(&arguments),
        Command::Budget(arguments) => budget::run(&arguments),
        Command::Why(arguments) => why::run(&arguments),
        Command::Audit(arguments) => audit::run(&arguments),
        Command::Optimize(arguments) => optimize::run(&arguments),
        Command::Undo(arguments) => undo::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Action(arguments) => action::run(&arguments),
        Command::Features(arguments) => features::run(&arguments),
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
        let asked_for = std::env::var("COLUMNS")
            .ok()
            .and_then(|columns| columns.parse().ok());
        let of_terminal =
            || terminal_size::terminal_size_of(&stdout).map(|(width, _)| width.0.into());
        let width = asked_for.filter(|width| *width > 0).or_else(of_terminal);
        Look { color, width }
    }

    fn workspace(&self, paths: &[PathBuf]) -> Result<Workspace> {
        let (environment, flags) = self.resolve(paths)?;
        Ok(Workspace::on_disk(environment, flags))
    }

    fn resolve(&self, paths: &[PathBuf]) -> Result<(Environment, Flags)> {
        let person = self.user.then(Person::current).transpose()?;
        let (environment, paths) = place::of_run(paths, person)?;
        let flags = Flags {
            hosts: self.hosts.clone(),
            models: self.models.clone(),
            config: self.config.clone(),
            paths,
            ..Flags::default()
        };
        Ok((environment, flags))
    }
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

/// A patch must be exact for git, but harmless in a terminal. Only a credential comes first.
fn print_patch(patch: &str) -> Result<()> {
    if std::io::stdout().is_terminal() {
        return print(&printable_lines(patch.lines()));
    }
    print(&credentials::masked(patch))
}
