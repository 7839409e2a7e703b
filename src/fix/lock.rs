//! Keeping two runs that write apart. A lock lasts until its file is dropped, or the process ends
//! in any way.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

const RETRY_AFTER: Duration = Duration::from_millis(50);
/// Fixing thousands of skills takes some seconds.
const PATIENCE_WITH_FIXES: Duration = Duration::from_secs(60);

/// For one `--fix` at a time in a repository. Take it before reading, so that a second run builds
/// on the first.
pub fn repository(root: &str) -> Result<File> {
    let file = open_for(root).with_context(|| format!("cannot lock {root}"))?;
    wait_for(file, root, PATIENCE_WITH_FIXES)
}

/// The folder itself is locked, which leaves nothing behind in it.
#[cfg(unix)]
fn open_for(root: &str) -> std::io::Result<File> {
    File::open(root)
}

#[cfg(not(unix))]
fn open_for(root: &str) -> std::io::Result<File> {
    File::create(std::env::temp_dir().join(format!(
        "skillfit-{}.lock",
        crate::text::sha256(root.as_bytes())
    )))
}

/// Some network file systems have no locks. Each write still checks there that the file is as it
/// was read.
pub fn wait_for(file: File, place: &str, patience: Duration) -> Result<File> {
    let start = Instant::now();
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if start.elapsed() >= patience {
            bail!("another skillfit run holds the lock in {place}; try again when it has ended");
        }
        std::thread::sleep(RETRY_AFTER);
    }
    Ok(file)
}
