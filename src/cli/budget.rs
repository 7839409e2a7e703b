//! `skillfit budget`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::{Common, Outcome, With, place, print};
use crate::engine::{CheckOptions, Plugins, Workspace};
use crate::report::budget::terminal::Detail;
use crate::report::budget::{html, json, terminal};

#[derive(Args)]
pub(super) struct Arguments {
    /// Show only the skills under these paths
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    with: With,
    /// Print the entries as the model gets them
    #[arg(long)]
    show: bool,
    /// Rank every plugin and skill, and show the sentences that a plan would move
    #[arg(long)]
    all: bool,
    /// What to print
    #[arg(long, default_value = "human")]
    format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Human,
    Json,
    Html,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let format = if arguments.json {
        Format::Json
    } else {
        arguments.format
    };
    let (mut environment, mut flags) = arguments.common.resolve(&arguments.paths)?;
    flags.with = arguments.with.members(&mut environment);
    // A program can add up for itself, or ask with `--with all`.
    let plugins = if format == Format::Json {
        Plugins::Apart
    } else {
        Plugins::Summed
    };
    let hint = place::hint_on_personal_folder(&environment);
    let mut ledger =
        Workspace::on_disk(environment, flags).ledger(&CheckOptions::default(), plugins)?;
    ledger.notices.extend(hint);
    print(&match format {
        Format::Human => terminal::render(&ledger, arguments.detail(), arguments.common.look()),
        Format::Json => json::render(&ledger),
        Format::Html => html::render(&ledger),
    })?;
    Ok(Outcome::Clean)
}

impl Arguments {
    fn detail(&self) -> Detail {
        if self.show {
            Detail::Text
        } else if self.all {
            Detail::Everything
        } else {
            Detail::Heaviest
        }
    }
}
