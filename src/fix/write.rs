//! Writing files so that each is at all times either whole and old, or whole and new.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use crate::workspace::{Draft, Drafts, Tree};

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

pub fn is_read_only(path: &str) -> bool {
    fs::metadata(path).is_ok_and(|found| found.permissions().readonly())
}

/// The file beside `path` that its next content is written to first. A killed run may leave it behind.
pub fn staging_path(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.skillfit-new", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// Replaces or creates a file in one step. It keeps its mode, and its owner where that is allowed.
pub fn atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let staged = tempfile::TempPath::try_from_path(staging_path(path))?;
    fs::remove_file(&staged).ok();
    let mut file = fs::File::create_new(&staged)?;
    if let Ok(old) = fs::metadata(path) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(&file, Some(old.uid()), Some(old.gid())).ok();
        }
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    drop(file);
    staged.persist(path).map_err(|failure| failure.error)
}

/// The folders that must be made before `path` can be written, outermost first.
pub fn missing_folders(path: &Path) -> Vec<PathBuf> {
    let mut missing: Vec<_> = path
        .ancestors()
        .skip(1)
        .take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists())
        .map(Path::to_owned)
        .collect();
    missing.reverse();
    missing
}

type Undo<'a> = Box<dyn FnOnce() -> io::Result<()> + Send + 'a>;

/// Writes all drafts, or on any failure none. `tree` has the files as they were read.
pub fn drafts(tree: &Tree, drafts: &Drafts) -> Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let finished = Arc::new(AtomicBool::new(false));
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&finished))?;
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let writers = rayon::ThreadPoolBuilder::new().num_threads(drafts.len().clamp(1, MAX_WRITERS)).build()?;
    let undos = Mutex::new(Vec::<Undo>::new());
    let write = |(path, draft): (&String, &Draft)| {
        if interrupted.load(Ordering::Relaxed) {
            bail!(Interrupted);
        }
        one(tree, path, draft, &|undo| undos.lock().expect("no panic under the lock").push(undo))
            .with_context(|| format!("cannot write {}", tree.place.friendly(path)))
    };
    let folders: std::collections::BTreeSet<_> =
        drafts.keys().flat_map(|path| missing_folders(Path::new(path))).collect();
    let made = folders
        .iter()
        .try_for_each(|folder| fs::create_dir(folder).with_context(|| format!("cannot make {}", folder.display())));
    // New files come first, so that text which moves is never in no file at all.
    let outcome = made.and_then(|()| {
        [true, false].into_iter().try_for_each(|is_new| {
            writers
                .install(|| drafts.par_iter().filter(|(_, draft)| draft.origin.is_none() == is_new).try_for_each(write))
        })
    });
    let outcome = outcome.map_err(|error| {
        let stuck = undos
            .into_inner()
            .expect("no panic under the lock")
            .into_iter()
            .rev()
            .map(|undo| undo())
            .position(|undone| undone.is_err());
        folders.iter().rev().for_each(|folder| fs::remove_dir(folder).unwrap_or_default());
        error.context(if stuck.is_none() {
            "nothing was changed"
        } else {
            "some files were changed, and each of them is whole"
        })
    });
    finished.store(true, Ordering::Relaxed);
    outcome
}

fn one<'a>(tree: &'a Tree, path: &str, draft: &Draft, on_success: &dyn Fn(Undo<'a>)) -> Result<()> {
    let Some(content) = &draft.content else { return Ok(()) };
    let target = PathBuf::from(path);
    let old = draft.origin.as_ref().and_then(|origin| Some((PathBuf::from(origin), tree.text(origin)?)));
    let is_rewritten = old.as_ref().is_none_or(|(_, old)| *old != content.text);
    match &old {
        Some((origin, old)) if is_rewritten && fs::read(origin)? != old.as_bytes() => {
            bail!("it changed while skillfit was running")
        }
        None if fs::symlink_metadata(&target).is_ok() => bail!("it appeared while skillfit was running"),
        Some((origin, _)) if *origin != target => {
            fs::rename(origin, &target)?;
            let (from, to) = (target.clone(), origin.clone());
            on_success(Box::new(move || fs::rename(from, to)));
        }
        _ => {}
    }
    if is_rewritten {
        atomically(&target, content.text.as_bytes())?;
        let target = target.clone();
        on_success(Box::new(move || {
            old.map_or_else(|| fs::remove_file(&target), |(_, old)| atomically(&target, old.as_bytes()))
        }));
    }
    #[cfg(unix)]
    if draft.made_executable {
        use std::os::unix::fs::PermissionsExt;
        let before = fs::metadata(&target)?.permissions();
        // Whoever may read the script may now run it.
        fs::set_permissions(&target, fs::Permissions::from_mode(before.mode() | (before.mode() & 0o444) >> 2))?;
        on_success(Box::new(move || fs::set_permissions(target, before)));
    }
    Ok(())
}
