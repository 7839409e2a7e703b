//! `skillfit budget`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Common, Outcome, Plain, print};
use crate::report;
use crate::report::budget::Detail;

#[derive(Args)]
pub(super) struct Arguments {
    /// Show only the listings that hold a skill under these paths
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the entries as the model gets them
    #[arg(long)]
    show: bool,
    /// Rank every skill, not only the heaviest
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    plain: Plain,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let ledger = arguments.common.workspace(&arguments.paths)?.ledger()?;
    let detail = if arguments.show {
        Detail::Text
    } else if arguments.all {
        Detail::EverySkill
    } else {
        Detail::Heaviest
    };
    if arguments.plain.is_json() {
        print(&report::budget_json::render(&ledger))?;
    } else {
        print(&report::budget::render(&ledger, detail))?;
    }
    Ok(Outcome::Clean)
}
