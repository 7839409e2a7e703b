//! `skillfit audit`, whose verdicts `optimize` builds on.

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::{Common, Outcome, Plain, print};
use crate::engine::{AuditOptions, Workspace};
use crate::report;
use crate::usage::history::Progress;

pub(super) const STALE_DAYS: i64 = 30;

#[derive(Args)]
pub(super) struct Arguments {
    /// List every skill, not only the costliest of each verdict
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    judging: Judging,
}

#[derive(Args)]
pub(super) struct Judging {
    /// A skill is stale when its last use is more than this many days ago
    #[arg(long, value_name = "DAYS", default_value_t = STALE_DAYS)]
    #[arg(value_parser = clap::value_parser!(i64).range(1..=36_500))]
    stale_days: i64,
    /// Never hide these skills; `*` is a wildcard. ~/.config/skillfit/keep lists more, one a line
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    keep: Vec<String>,
    #[command(flatten)]
    pub plain: Plain,
    #[command(flatten)]
    pub common: Common,
}

pub(super) fn run(Arguments { all, judging }: &Arguments) -> Result<Outcome> {
    let audit = judging.with_progress(|options| judging.workspace()?.audit(options))?;
    if judging.plain.is_json() {
        print(&report::to_json(&audit))?;
    } else {
        print(&report::audit::render(&audit, *all, judging.common.look()))?;
    }
    Ok(Outcome::Clean)
}

impl Judging {
    /// It always has the personal layers.
    pub fn workspace(&self) -> Result<Workspace> {
        Common {
            user: true,
            ..self.common.clone()
        }
        .workspace(&[])
    }

    pub fn with_progress<T>(&self, work: impl FnOnce(&AuditOptions) -> Result<T>) -> Result<T> {
        with_progress(self.stale_days, &self.keep, work)
    }
}

/// Shows a bar for as long as `work` runs.
pub(super) fn with_progress<T>(
    stale_days: i64,
    keep: &[String],
    work: impl FnOnce(&AuditOptions) -> Result<T>,
) -> Result<T> {
    let style =
        ProgressStyle::with_template("Reading transcripts {wide_bar} {bytes}/{total_bytes}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let outcome = work(&AuditOptions {
        stale_days,
        keep,
        progress: &bar,
    });
    bar.finish_and_clear();
    outcome
}

impl Progress for ProgressBar {
    fn start(&self, bytes: u64) {
        self.set_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.inc(bytes);
    }
}
