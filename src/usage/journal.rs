//! The record of each `optimize`, written before its first edit, from which `undo` takes it back.
//!
//! A run is a folder: `journal.json`, and each file's bytes before and after in `blobs/`, named by
//! their SHA-256.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::hide::{Plan, Setting};
use super::revert;
use crate::files::Environment;
use crate::fix::file::{self, Expected};
use crate::fix::{lock, write};
use crate::text::sha256;

const FORMAT: u32 = 1;
const JOURNAL_FILE: &str = "journal.json";
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

pub struct Journal {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    format: u32,
    pub id: String,
    pub time: Timestamp,
    pub state: State,
    pub skills: Vec<String>,
    pub files: Vec<Edited>,
    /// Those that the run made, outermost first.
    folders: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// It was killed, so any of its edits may or may not have been made.
    Interrupted,
    Applied,
    Undone,
}

#[derive(Serialize, Deserialize)]
pub struct Edited {
    pub path: PathBuf,
    /// SHA-256; `None` for a file that the run made.
    before: Option<String>,
    after: String,
    /// For a JSON file, the values that were set.
    settings: Vec<Setting>,
    /// What undo wrote, or was about to, for a file that had changed since.
    reverted: Option<String>,
    undone: bool,
}

#[derive(Serialize)]
pub struct Conflict {
    pub path: PathBuf,
    pub backup: Option<PathBuf>,
}

impl Run {
    /// The number of files still to be restored.
    pub fn waiting(&self) -> usize {
        self.files.iter().filter(|file| !file.undone).count()
    }
}

impl Journal {
    pub fn of(environment: &Environment) -> Result<Self> {
        let state = environment
            .user_folder("XDG_STATE_HOME", ".local/state")
            .context("there is no home folder")?;
        Ok(Self {
            folder: Path::new(&state).join("skillfit"),
        })
    }

    /// Keeps other runs out until the file is dropped, or the process ends in any way.
    pub fn lock(&self) -> Result<File> {
        let mut builder = fs::DirBuilder::new();
        // Backups of settings may hold secrets.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let opened = builder
            .recursive(true)
            .create(&self.folder)
            .and_then(|()| File::create(self.folder.join("lock")));
        let file = opened.with_context(|| format!("cannot write to {}", self.folder.display()))?;
        lock::wait_for(file, &self.folder.to_string_lossy(), LOCK_PATIENCE)
    }

    /// Oldest first. A journal that cannot be read gives its id and the cause.
    pub fn runs(&self) -> Vec<Result<Run, (String, anyhow::Error)>> {
        let folders = fs::read_dir(self.folder.join("runs"))
            .into_iter()
            .flatten()
            .flatten();
        let mut ids: Vec<_> = folders
            .filter(|folder| folder.path().join(JOURNAL_FILE).exists())
            .map(|folder| folder.file_name().to_string_lossy().into_owned())
            .collect();
        ids.sort();
        ids.into_iter()
            .map(|id| self.load(&id).map_err(|error| (id, error)))
            .collect()
    }

    fn load(&self, id: &str) -> Result<Run> {
        let path = self.run_folder(id).join(JOURNAL_FILE);
        let read = || {
            let journal: serde_json::Value = serde_json::from_slice(&fs::read(&path)?)?;
            ensure!(
                journal["format"] == FORMAT,
                "it has format {}, and this release knows format {FORMAT}; upgrade skillfit",
                journal["format"]
            );
            Ok(Run {
                id: id.to_owned(),
                ..serde_json::from_value(journal)?
            })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn run_folder(&self, id: &str) -> PathBuf {
        self.folder.join("runs").join(id)
    }

    fn blob(&self, id: &str, hash: &str) -> PathBuf {
        self.run_folder(id).join("blobs").join(hash)
    }

    fn save(&self, run: &Run) -> Result<()> {
        let folder = self.run_folder(&run.id);
        file::put(
            &folder.join(JOURNAL_FILE),
            Expected::Anything,
            &serde_json::to_vec_pretty(run)?,
        )
        .context("cannot write the journal")?;
        // Only Unix can sync a folder, and without that the journal's name may not outlast a power
        // cut.
        [folder.join("blobs"), folder, self.folder.join("runs")]
            .iter()
            .for_each(|folder| {
                File::open(folder)
                    .and_then(|folder| folder.sync_all())
                    .unwrap_or_default()
            });
        Ok(())
    }

    /// Records the plan, then carries it out. On a failure nothing stays changed. Returns the run's
    /// id.
    pub fn apply(&self, environment: &Environment, plan: &Plan) -> Result<String> {
        let time = Timestamp::now();
        let stamp = time.strftime("%Y%m%d-%H%M%S").to_string();
        let id = (1..1000)
            .map(|number| {
                if number == 1 {
                    stamp.clone()
                } else {
                    format!("{stamp}-{number:03}")
                }
            })
            .find(|id| !self.run_folder(id).exists())
            .context("too many runs in one second")?;
        let texts = |path: &String| {
            let draft = &plan.drafts[path];
            let before = draft
                .original
                .as_ref()
                .map(|original| original.content.text.as_str());
            Some((before, &draft.content.as_ref()?.text))
        };
        let edited = |path: &String| {
            let (before, after) = texts(path)?;
            let settings = plan.settings.get(path).cloned().unwrap_or_default();
            Some(Edited {
                path: path.into(),
                before: before.map(|text| sha256(text.as_bytes())),
                after: sha256(after.as_bytes()),
                settings,
                reverted: None,
                undone: false,
            })
        };
        let folders: std::collections::BTreeSet<_> = plan
            .drafts
            .keys()
            .flat_map(|path| file::missing_folders(Path::new(path)))
            .collect();
        let skills = plan
            .steps
            .iter()
            .filter(|step| !step.files.is_empty())
            .map(|step| step.name.clone())
            .collect();
        let mut run = Run {
            format: FORMAT,
            id: id.clone(),
            time,
            state: State::Interrupted,
            skills,
            files: plan.drafts.keys().filter_map(edited).collect(),
            folders: folders.into_iter().collect(),
        };

        let blobs: std::collections::BTreeSet<&str> = plan
            .drafts
            .keys()
            .filter_map(texts)
            .flat_map(|(before, after)| before.into_iter().chain([&**after]))
            .collect();
        let back_up = || {
            fs::create_dir_all(self.blob(&id, ""))?;
            blobs.par_iter().try_for_each(|text| {
                file::put(
                    &self.blob(&id, &sha256(text.as_bytes())),
                    Expected::Anything,
                    text.as_bytes(),
                )
            })
        };
        if let Err(error) = back_up()
            .context("cannot write the backups")
            .and_then(|()| self.save(&run))
        {
            fs::remove_dir_all(self.run_folder(&id)).ok();
            return Err(error.context("nothing was changed"));
        }
        if let Err(error) = write::drafts(environment, &plan.drafts) {
            // The writer has rolled back. This closes the run, and retries whatever it could not.
            self.undo(&mut run).ok();
            return Err(error);
        }
        run.state = State::Applied;
        // The edits stand and can be undone, whether or not this last mark is made.
        self.save(&run).ok();
        Ok(id)
    }

    /// Takes back what it can. It may be run again, after a conflict or a kill.
    pub fn undo(&self, run: &mut Run) -> Result<Vec<Conflict>> {
        let mut conflicts = Vec::new();
        let mut restores = Vec::new();
        for file in run.files.iter_mut().filter(|file| !file.undone) {
            fs::remove_file(file::staging_path(&file.path)).ok();
            match self
                .restoration(&run.id, file, run.state)
                .with_context(|| format!("cannot restore {}", file.path.display()))?
            {
                Restoration::Done => file.undone = true,
                Restoration::Conflict => conflicts.push(Conflict {
                    path: file.path.clone(),
                    backup: file.before.as_ref().map(|hash| self.blob(&run.id, hash)),
                }),
                Restoration::Replace { current, with } => {
                    file.reverted = with.as_deref().map(sha256);
                    restores.push((file.path.clone(), current, with));
                }
            }
        }
        if restores.iter().any(|(.., content)| content.is_some()) {
            self.save(run)?;
        }
        restores
            .par_iter()
            .try_for_each(|(path, current, content)| {
                let restored = match content {
                    Some(bytes) => file::put(path, Expected::Bytes(current), bytes),
                    None => file::remove(path, current),
                };
                restored
                    .with_context(|| format!("cannot restore {}; run undo again", path.display()))
            })?;
        run.folders
            .iter()
            .rev()
            .for_each(|folder| fs::remove_dir(folder).unwrap_or_default());
        run.files.iter_mut().for_each(|file| {
            file.undone = !conflicts.iter().any(|conflict| conflict.path == file.path)
        });
        if conflicts.is_empty() {
            run.state = State::Undone;
        }
        self.save(run).map(|()| conflicts)
    }

    fn restoration(&self, id: &str, file: &Edited, state: State) -> Result<Restoration> {
        let current = match fs::read(&file.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            read => Some(read?),
        };
        let hash = current.as_deref().map(sha256);
        if hash == file.before || (hash.is_some() && hash == file.reverted) {
            return Ok(Restoration::Done);
        }
        let backup = |hash: &String| {
            let path = self.blob(id, hash);
            let bytes = fs::read(&path)
                .with_context(|| format!("its backup {} is missing", path.display()))?;
            if sha256(&bytes) != *hash {
                bail!("its backup {} is damaged", path.display());
            }
            Ok(String::from_utf8(bytes)?)
        };
        let before = file.before.as_ref().map(backup).transpose()?;
        let Some(current) = current.filter(|_| !file.path.is_symlink()) else {
            return Ok(Restoration::Conflict);
        };
        if hash.as_ref() == Some(&file.after) {
            return Ok(Restoration::Replace {
                current,
                with: before.map(String::into_bytes),
            });
        }
        let Ok(current) = String::from_utf8(current) else {
            return Ok(Restoration::Conflict);
        };
        let (before, after) = (before.unwrap_or_default(), backup(&file.after)?);
        Ok(
            match revert::only_ours(&before, &after, &current, &file.settings) {
                revert::Outcome::Reverted(text) => Restoration::Replace {
                    current: current.into_bytes(),
                    with: Some(text.into_bytes()),
                },
                revert::Outcome::Absent if state == State::Interrupted => Restoration::Done,
                revert::Outcome::Absent | revert::Outcome::Altered => Restoration::Conflict,
            },
        )
    }
}

enum Restoration {
    Done,
    /// With other bytes, or with no file.
    Replace {
        current: Vec<u8>,
        with: Option<Vec<u8>>,
    },
    Conflict,
}
