//! Writing a set of drafts: all of them, or on any failure none.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::file::{self, Expected};
use crate::files::{Draft, Drafts, Environment};

/// A writer mostly waits for the disk, which flushes many files as quickly as one.
const MAX_WRITERS: usize = 16;

/// The run was stopped by a signal, and what it had written is taken back.
#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// Something that this run did to the disk.
enum Step<'a> {
    MadeFolder(PathBuf),
    Created {
        path: &'a Path,
        text: &'a str,
    },
    Replaced {
        path: &'a Path,
        old: &'a str,
        new: &'a str,
    },
    Renamed {
        from: &'a Path,
        to: &'a Path,
    },
    ChangedMode {
        path: &'a Path,
        old: fs::Permissions,
    },
}

struct Transaction<'a> {
    environment: &'a Environment,
    steps: Mutex<Vec<Step<'a>>>,
    is_interrupted: Arc<AtomicBool>,
}

const STOP_SIGNALS: &[i32] = &[
    signal_hook::consts::SIGINT,
    signal_hook::consts::SIGTERM,
    #[cfg(unix)]
    signal_hook::consts::SIGHUP,
];

pub fn drafts(environment: &Environment, drafts: &Drafts) -> Result<()> {
    let transaction = Transaction {
        environment,
        steps: Mutex::default(),
        is_interrupted: Arc::default(),
    };
    let is_finished = Arc::new(AtomicBool::new(false));
    for &signal in STOP_SIGNALS {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_finished))?;
        signal_hook::flag::register(signal, Arc::clone(&transaction.is_interrupted))?;
    }
    let outcome = transaction.write_all(drafts).map_err(|error| {
        error.context(match transaction.roll_back() {
            true => "nothing was changed",
            false => "some files were changed, and each of them is whole",
        })
    });
    is_finished.store(true, Ordering::Relaxed);
    outcome
}

impl<'a> Transaction<'a> {
    fn write_all(&self, drafts: &'a Drafts) -> Result<()> {
        let folders: BTreeSet<_> = drafts
            .keys()
            .flat_map(|path| file::missing_folders(Path::new(path)))
            .collect();
        for folder in folders {
            file::make_folder(&folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
            self.record(Step::MadeFolder(folder));
        }
        let writers = rayon::ThreadPoolBuilder::new()
            .num_threads(drafts.len().clamp(1, MAX_WRITERS))
            .build()?;
        let (new, existing): (Vec<_>, Vec<_>) = drafts
            .iter()
            .partition(|(_, draft)| draft.original.is_none());
        // New files come first, so that text which moves is never in no file at all.
        for batch in [new, existing] {
            writers.install(|| {
                batch.par_iter().try_for_each(|(path, draft)| {
                    if self.is_interrupted.load(Ordering::Relaxed) {
                        bail!(Interrupted);
                    }
                    self.write(Path::new(*path), draft).with_context(|| {
                        format!("cannot write {}", self.environment.friendly(path))
                    })
                })
            })?;
        }
        Ok(())
    }

    fn write(&self, path: &'a Path, draft: &'a Draft) -> io::Result<()> {
        let Some(new) = draft.content.as_ref().map(|content| &*content.text) else {
            return Ok(());
        };
        let Some(original) = &draft.original else {
            file::put(path, Expected::Nothing, new.as_bytes())?;
            self.record(Step::Created { path, text: new });
            return self.set_mode(path, draft);
        };
        let from = Path::new(&original.path);
        if from != path {
            file::rename(from, path)?;
            self.record(Step::Renamed { from, to: path });
        }
        let old = original.content.text.as_str();
        if old != new {
            file::put(path, Expected::Bytes(old.as_bytes()), new.as_bytes())?;
            self.record(Step::Replaced { path, old, new });
        }
        self.set_mode(path, draft)
    }

    fn set_mode(&self, path: &'a Path, draft: &Draft) -> io::Result<()> {
        if draft.made_executable {
            let old = fs::metadata(path)?.permissions();
            fs::set_permissions(path, executable(&old))?;
            self.record(Step::ChangedMode { path, old });
        }
        Ok(())
    }

    fn record(&self, step: Step<'a>) {
        self.steps
            .lock()
            .expect("no panic under the lock")
            .push(step);
    }

    /// Takes back this run's own steps, as far as nobody has built on them. True if that was all of
    /// them.
    fn roll_back(&self) -> bool {
        let mut is_complete = true;
        for step in self
            .steps
            .lock()
            .expect("no panic under the lock")
            .drain(..)
            .rev()
        {
            let undone = match step {
                Step::ChangedMode { path, old } => fs::set_permissions(path, old),
                Step::Replaced { path, old, new } => {
                    file::put(path, Expected::Bytes(new.as_bytes()), old.as_bytes())
                }
                Step::Renamed { from, to } => file::rename(to, from),
                // A file that could not be put back may have moved its text here.
                Step::Created { .. } if !is_complete => continue,
                Step::Created { path, text } => file::remove(path, text.as_bytes()),
                Step::MadeFolder(folder) => fs::remove_dir(folder).or(Ok(())),
            };
            is_complete &= undone.is_ok();
        }
        is_complete
    }
}

/// Whoever may read the script may now run it.
#[cfg(unix)]
fn executable(permissions: &fs::Permissions) -> fs::Permissions {
    use std::os::unix::fs::PermissionsExt;
    fs::Permissions::from_mode(permissions.mode() | (permissions.mode() & 0o444) >> 2)
}

#[cfg(not(unix))]
fn executable(permissions: &fs::Permissions) -> fs::Permissions {
    permissions.clone()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Original;
    use crate::skill::Document;

    #[test]
    fn a_roll_back_spares_a_later_edit_and_the_text_that_it_points_to() {
        let folder = tempfile::tempdir().unwrap();
        let root = crate::paths::canonical(folder.path()).unwrap();
        let (main, page) = (
            format!("{root}/SKILL.md"),
            format!("{root}/references/page.md"),
        );
        fs::write(&main, "Long text.").unwrap();
        let draft = |text: &str, origin: Option<&String>| Draft {
            content: Some(Document::from_text(text.into()).into()),
            original: origin.map(|path| Original {
                path: path.clone(),
                content: Document::from_text("Long text.".into()).into(),
            }),
            made_executable: false,
        };
        let drafts = Drafts::from([
            (main.clone(), draft("Link.", Some(&main))),
            (page.clone(), draft("Long text.", None)),
        ]);
        let environment = Environment::around(&root, None);
        let transaction = Transaction {
            environment: &environment,
            steps: Mutex::default(),
            is_interrupted: Arc::default(),
        };
        transaction.write_all(&drafts).unwrap();
        fs::write(&main, "Link. Mine.").unwrap();
        assert!(!transaction.roll_back());
        assert_eq!(
            [main, page].map(|path| fs::read_to_string(path).unwrap()),
            ["Link. Mine.", "Long text."]
        );
    }
}
