//! `skillfit audit`, whose verdicts `optimize` builds on.

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::{Common, Outcome, Plain, print};
use crate::files::{Disk, Node, Tree};
use crate::hosts::{self, HOSTS, Host};
use crate::paths;
use crate::project::{Project, Request};
use crate::report::audit::Audit;
use crate::report::tokens;
use crate::setup::Setup;
use crate::usage::evidence::Evidence;
use crate::usage::transcripts::History;
use crate::usage::verdict::{self, Criteria};

const KEEP_FILE: &str = "skillfit/keep";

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
    #[arg(long, value_name = "DAYS", default_value_t = 30, value_parser = clap::value_parser!(i64).range(1..=36_500))]
    stale_days: i64,
    /// Never hide these skills; `*` is a wildcard. ~/.config/skillfit/keep lists more, one a line
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    keep: Vec<String>,
    #[command(flatten)]
    pub plain: Plain,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    with_audit(&arguments.judging, |audit, _| {
        print(&if arguments.judging.plain.is_json() {
            audit.json()
        } else {
            audit.human(arguments.all)
        })
    })?;
    Ok(Outcome::Clean)
}

pub(super) fn with_audit(
    judging: &Judging,
    then: impl FnOnce(&Audit, &Request) -> Result<()>,
) -> Result<()> {
    tokens::warm_up();
    let (environment, flags) = Common {
        user: true,
        ..judging.common.clone()
    }
    .resolve(&[])?;
    let tree = Tree::new(&environment, &Disk);
    let setup = Setup::load(&tree, &flags)?;
    let hosts = if flags.hosts.is_empty() {
        installed_hosts(&tree)
    } else {
        flags.hosts.clone()
    };
    let project = Project::at_cwd(&tree, hosts, instructions(&tree), &setup.request);

    // A use counts on whichever host it happened, also when only some hosts are looked at.
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(
        "Reading transcripts {wide_bar} {bytes}/{total_bytes}",
    )?);
    let history = History::read(
        &environment,
        &project.hosts,
        |total| bar.set_length(total),
        |done| bar.inc(done),
    );
    bar.finish_and_clear();

    let keep_file = environment
        .user_folder("XDG_CONFIG_HOME", ".config")
        .and_then(|config| tree.text(&paths::join(&config, KEEP_FILE)));
    let lasting = crate::text::without_bom(keep_file.unwrap_or_default())
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let keep: Vec<_> = lasting
        .map(str::to_owned)
        .chain(setup.keep.iter().cloned())
        .chain(judging.keep.iter().cloned())
        .collect();
    let criteria = Criteria {
        now: jiff::Timestamp::now(),
        stale_days: judging.stale_days,
        keep: &keep,
        triggered: &setup.triggered,
    };
    let evidence = Evidence::new(&project, &history);
    let skills = verdict::judge(&project, &history, &evidence, &criteria);
    then(
        &Audit::new(&project, &history, &evidence, &criteria, skills),
        &setup.request,
    )
}

fn installed_hosts(tree: &Tree) -> Vec<&'static Host> {
    let is_installed = |host: &&Host| {
        host.user_folders(tree.environment)
            .chain(host.markers.iter().map(|marker| marker.to_string()))
            .any(|path| tree.get(&path).is_some())
    };
    let found: Vec<_> = HOSTS.iter().copied().filter(is_installed).collect();
    if found.is_empty() {
        vec![&hosts::claude_code::HOST, &hosts::codex::HOST]
    } else {
        found
    }
}

/// The person's own instructions, and the project's from the working folder upward.
fn instructions<'t>(tree: &'t Tree) -> Vec<&'t Node> {
    let homes = HOSTS
        .iter()
        .flat_map(|host| host.user_folders(tree.environment));
    let folders = homes.chain(paths::ancestors(&tree.environment.cwd).map(str::to_owned));
    let names = [
        "CLAUDE.md",
        "CLAUDE.local.md",
        ".claude/CLAUDE.md",
        "AGENTS.md",
        "copilot-instructions.md",
        ".github/copilot-instructions.md",
    ];
    folders
        .flat_map(|folder| names.map(|name| tree.file(&paths::join(&folder, name))))
        .flatten()
        .collect()
}
