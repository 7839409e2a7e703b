//! `skillfit why`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::audit::{self, STALE_DAYS};
use super::{Common, Outcome, Plain, With, place, print};
use crate::analysis::Question;
use crate::engine::Workspace;
use crate::report;

#[derive(Args)]
pub(super) struct Arguments {
    /// The skill's name, or its path
    #[arg(value_name = "NAME")]
    skill: String,
    /// Rank its rivals for this prompt, by the words that they share with it
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
    #[command(flatten)]
    with: With,
    #[command(flatten)]
    plain: Plain,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let path = as_path(&arguments.skill);
    let (mut environment, mut flags) = arguments.common.resolve(path.as_slice())?;
    flags.with = arguments.with.members(&mut environment);
    let hint = place::hint_on_personal_folder(&environment);
    let workspace = Workspace::on_disk(environment, flags);
    let mut story = workspace.story(&Question {
        name: path.is_none().then_some(&arguments.skill),
        prompt: arguments.prompt.as_deref(),
    })?;
    story.notices.extend(hint);

    let mut usage = None;
    if arguments.common.user {
        let audit = audit::with_progress(STALE_DAYS, &[], |options| workspace.audit(options))?;
        usage = audit
            .skills
            .into_iter()
            .find(|skill| skill.files.iter().any(|file| story.paths.contains(file)));
    }
    print(&if arguments.plain.is_json() {
        report::why::json(&story, usage.as_ref())
    } else {
        report::why::human(&story, usage.as_ref(), arguments.common.look())
    })?;
    Ok(Outcome::Clean)
}

/// A bare word is a name, even if some folder has it too. So is `/deploy`, unless it is there.
fn as_path(written: &str) -> Option<PathBuf> {
    let path = Path::new(written);
    let looks_like_one =
        written.contains(['/', '\\']) || written.starts_with('.') || written.ends_with(".md");
    let is_call = written.rfind('/') == Some(0) && !path.exists();
    (looks_like_one && !is_call).then(|| path.to_owned())
}
