//! `skillfit budget`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Common, Outcome, Plain, print};
use crate::files::{Disk, Tree};
use crate::project::{Project, View};
use crate::report::budget::Ledger;
use crate::report::{self, tokens};
use crate::setup::Setup;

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
    tokens::warm_up();
    let (environment, flags) = arguments.common.resolve(&arguments.paths)?;
    let tree = Tree::new(&environment, &Disk);
    let setup = Setup::load(&tree, &flags)?;
    let project = Project::load(&tree, &setup.request);
    let is_chosen = |view: &&View| {
        flags.paths.is_empty()
            || view
                .listing
                .entries
                .iter()
                .any(|entry| entry.file.is_some_and(|file| setup.covers(&project, file)))
    };
    let ledger = Ledger::new(&project, project.views.iter().filter(is_chosen).collect());
    print(&if arguments.plain.is_json() {
        report::budget_json::render(&ledger)
    } else {
        report::budget::render(&ledger, arguments.show, arguments.all)
    })?;
    Ok(Outcome::Clean)
}
