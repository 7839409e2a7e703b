//! Writing one file so that it is at all times whole, and no one else's edit is lost.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// What must be at a path for a write to go ahead.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    Anything,
    Nothing,
    Bytes(&'a [u8]),
}

/// The file beside `path` that its next content is written to first. A killed run may leave it
/// behind.
pub fn staging_path(path: &Path) -> PathBuf {
    path.with_file_name(format!(
        ".{}.skillfit-new",
        path.file_name().unwrap_or_default().to_string_lossy()
    ))
}

/// Replaces or creates a file in one step. It keeps its mode, and its owner where that is allowed.
pub fn put(path: &Path, expected: Expected, bytes: &[u8]) -> io::Result<()> {
    let (mut file, staged) = stage(path)?;
    match fs::metadata(path) {
        Ok(old) => {
            copy_owner(&old, &staged);
            file.set_permissions(old.permissions())?;
        }
        Err(_) => give_to_folders_owner(&staged),
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    // Flushing can take long, so the file is compared only now.
    match expected {
        Expected::Anything => staged.persist(path).map_err(|failure| failure.error),
        Expected::Nothing => {
            staged
                .persist_noclobber(path)
                .map_err(|failure| match failure.error.kind() {
                    io::ErrorKind::AlreadyExists => appeared(),
                    _ => failure.error,
                })
        }
        Expected::Bytes(old) => {
            ensure_holds(path, old)?;
            swap_in(staged, path, old)
        }
    }
}

pub fn remove(path: &Path, expected: &[u8]) -> io::Result<()> {
    ensure_holds(path, expected)?;
    fs::remove_file(path)
}

/// Never replaces another file. Where letter case is ignored, the new name may be the file's own.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let mut siblings = fs::read_dir(to.parent().unwrap_or(to))?;
    if siblings.any(|entry| entry.is_ok_and(|entry| Some(&*entry.file_name()) == to.file_name())) {
        return Err(appeared());
    }
    fs::rename(from, to)
}

/// The folders that must be made before `path` can be written, outermost first.
pub fn missing_folders(path: &Path) -> Vec<PathBuf> {
    let above = path
        .ancestors()
        .skip(1)
        .take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists());
    let mut missing: Vec<_> = above.map(Path::to_owned).collect();
    missing.reverse();
    missing
}

pub fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    give_to_folders_owner(path);
    Ok(())
}

pub fn make_folders_for(file: &Path) -> io::Result<()> {
    missing_folders(file)
        .iter()
        .try_for_each(|folder| make_folder(folder))
}

/// The staging file is locked while it is in use, which tells it from one that a killed run left.
fn stage(path: &Path) -> io::Result<(File, TempPath)> {
    let staging = staging_path(path);
    if let Ok(leftover) = fs::symlink_metadata(&staging) {
        let is_in_use = || {
            File::open(&staging)
                .is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
        };
        if leftover.is_file() && is_in_use() {
            return Err(io::Error::other("another skillfit run is writing it"));
        }
        fs::remove_file(&staging)?;
    }
    let file = File::create_new(&staging)?;
    // On Windows the lock would keep readers out of the finished file.
    if cfg!(unix) {
        file.try_lock().ok();
    }
    Ok((file, TempPath::try_from_path(staging)?))
}

fn ensure_holds(path: &Path, expected: &[u8]) -> io::Result<()> {
    if path.is_symlink() || fs::read(path)? != expected {
        return Err(io::Error::other("it changed while skillfit was running"));
    }
    Ok(())
}

fn appeared() -> io::Error {
    io::Error::other("it appeared while skillfit was running")
}

/// Exchanging the two files keeps the old one in hand, so that an edit in the very last moment is
/// seen and put back.
#[cfg(target_os = "linux")]
fn swap_in(staged: TempPath, path: &Path, old: &[u8]) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;

    let exchange = || renameat_with(CWD, &*staged, CWD, path, RenameFlags::EXCHANGE);
    match exchange() {
        Ok(()) => ensure_holds(&staged, old)
            .or_else(|changed| exchange().map_err(io::Error::from).and(Err(changed))),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            staged.persist(path).map_err(|failure| failure.error)
        }
        Err(other) => Err(other.into()),
    }
}

#[cfg(not(target_os = "linux"))]
fn swap_in(staged: TempPath, path: &Path, _: &[u8]) -> io::Result<()> {
    staged.persist(path).map_err(|failure| failure.error)
}

#[cfg(unix)]
fn copy_owner(from: &fs::Metadata, to: &Path) {
    use std::os::unix::fs::{MetadataExt, lchown};
    lchown(to, Some(from.uid()), Some(from.gid())).ok();
}

/// In a container skillfit runs as root, and the owner of the mounted folder could not edit what it
/// makes.
#[cfg(unix)]
fn give_to_folders_owner(path: &Path) {
    use std::os::unix::fs::MetadataExt;
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    if let (Ok(made), Ok(folder)) = (fs::symlink_metadata(path), fs::metadata(folder))
        && made.uid() == 0
        && folder.uid() != 0
    {
        copy_owner(&folder, path);
    }
}

#[cfg(not(unix))]
fn copy_owner(_: &fs::Metadata, _: &Path) {}

#[cfg(not(unix))]
fn give_to_folders_owner(_: &Path) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_not_as_expected_is_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let [path, other] = ["a", "b"].map(|name| folder.path().join(name));
        fs::write(&path, "Theirs.").unwrap();
        fs::write(&other, "Other.").unwrap();
        assert!(put(&path, Expected::Bytes(b"Old."), b"Ours.").is_err());
        assert!(put(&path, Expected::Nothing, b"Ours.").is_err());
        assert!(remove(&path, b"Ours.").is_err());
        assert!(rename(&other, &path).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "Theirs.");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
