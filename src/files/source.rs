//! Where files come from. The rest of the program sees only this trait.

use std::fs::{self, File};
use std::io::{self, Read};
use std::sync::Arc;

use super::slab;
use crate::paths;
use crate::skill::{Document, MAX_FILE_BYTES, SKILL_FILE};

/// The one file that is rightly huge: it grows with every project that its owner opens.
const CLAUDE_STATE_FILE: &str = "/.claude.json";
const MAX_STATE_BYTES: u64 = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, socket or device, which is never opened.
    Special,
}

/// All paths are absolute, and but for `locate`'s they lead through no link.
pub trait Source: Sync {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()>;
    fn document(&self, file: &str) -> Arc<Document>;
    fn link_target(&self, link: &str) -> Option<String>;
    fn is_executable(&self, file: &str) -> bool;
    /// The real path and kind of something outside the repository.
    fn locate(&self, path: &str) -> Option<(String, Kind)>;
    /// True of a commit and of the index, where no ignore rule hides a file.
    fn has_only_tracked_files(&self) -> bool {
        false
    }
}

pub struct Disk;

impl From<fs::FileType> for Kind {
    fn from(kind: fs::FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Special,
        }
    }
}

impl Source for Disk {
    /// Listing folders is most of the time in a large repository; this way allocates nothing for an entry.
    #[cfg(target_os = "linux")]
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        use rustix::fs::{FileType, Mode, OFlags, RawDir};

        let handle = rustix::fs::open(
            folder,
            OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let mut buffer = [std::mem::MaybeUninit::uninit(); 16 << 10];
        let mut entries = RawDir::new(handle, &mut buffer);
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name().to_string_lossy();
            let kind = match entry.file_type() {
                FileType::RegularFile => Kind::File,
                FileType::Directory => Kind::Folder,
                FileType::Symlink => Kind::Link,
                _ => fs::symlink_metadata(paths::join(folder, &name))
                    .map_or(Kind::Special, |found| found.file_type().into()),
            };
            if name != "." && name != ".." {
                visit(&name, kind);
            }
            // This is how ext4 marks its last entry, which saves asking again.
            if entry.next_entry_cookie() == i64::MAX as u64 {
                break;
            }
        }
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            visit(
                &entry.file_name().to_string_lossy(),
                entry.file_type()?.into(),
            );
        }
        Ok(())
    }

    fn document(&self, file: &str) -> Arc<Document> {
        let read = || -> io::Result<Document> {
            let handle = File::open(file)?;
            let size = handle.metadata()?.len();
            if size > MAX_FILE_BYTES
                && !(file.ends_with(CLAUDE_STATE_FILE) && size <= MAX_STATE_BYTES)
            {
                return Ok(Document::too_large());
            }
            if file.ends_with(SKILL_FILE) {
                return slab::read(handle, size as usize).map(Document::new);
            }
            let mut bytes = Vec::with_capacity(size as usize);
            handle.take(size).read_to_end(&mut bytes)?;
            Ok(Document::new(bytes))
        };
        Arc::new(read().unwrap_or_else(|error| {
            Document::unreadable(format!("it cannot be read: {}", error.kind()))
        }))
    }

    fn link_target(&self, link: &str) -> Option<String> {
        fs::read_link(link)
            .ok()
            .map(|target| paths::from_native(&target))
    }

    #[cfg(unix)]
    fn is_executable(&self, file: &str) -> bool {
        use std::os::unix::fs::PermissionsExt;
        fs::metadata(file).is_ok_and(|found| found.permissions().mode() & 0o100 != 0)
    }

    /// Without mode bits there is nothing to find fault with.
    #[cfg(not(unix))]
    fn is_executable(&self, _: &str) -> bool {
        true
    }

    fn locate(&self, path: &str) -> Option<(String, Kind)> {
        Some((
            paths::canonical(path).ok()?,
            fs::metadata(path).ok()?.file_type().into(),
        ))
    }
}
