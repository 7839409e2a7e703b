//! The file system as a source.

use std::fs::{self, File};
use std::io::{self, Read};
use std::sync::Arc;

use elsa::sync::FrozenMap;
use jiff::Timestamp;

use super::{Kind, Source, git};
use crate::paths;
use crate::skill::Document;

#[derive(Default)]
pub struct Disk {
    /// By repository, in byte order. Git is asked only once something is ignored.
    tracked: FrozenMap<String, Vec<String>>,
}

impl Source for Disk {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        list_folder(folder, visit)
    }

    fn read(&self, file: &str, max_bytes: u64) -> Arc<Document> {
        let failed =
            |error: io::Error| Document::unreadable(format!("it cannot be read: {}", error.kind()));
        Arc::new(read_file(file, max_bytes).unwrap_or_else(failed))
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

    fn is_read_only(&self, file: &str) -> bool {
        fs::metadata(file).is_ok_and(|found| found.permissions().readonly())
    }

    fn last_changed(&self, file: &str) -> Option<Timestamp> {
        Timestamp::try_from(fs::metadata(file).ok()?.modified().ok()?).ok()
    }

    fn is_tracked(&self, root: &str, path: &str) -> bool {
        let Some(path) = paths::within(path, root) else {
            return false;
        };
        let tracked = match self.tracked.get(root) {
            Some(known) => known,
            None => self
                .tracked
                .insert_with(root.to_owned(), || git::tracked_files(root)),
        };
        let first_from =
            |start: &str| tracked.get(tracked.partition_point(|file| file.as_str() < start));
        let as_folder = format!("{path}/");
        first_from(path).is_some_and(|file| file == path)
            || first_from(&as_folder).is_some_and(|file| file.starts_with(&as_folder))
    }

    fn locate(&self, path: &str) -> Option<(String, Kind)> {
        Some((
            paths::canonical(path).ok()?,
            kind_of(fs::metadata(path).ok()?.file_type()),
        ))
    }

    fn refresh(&mut self) {
        *self = Self::default();
    }
}

fn read_file(file: &str, max_bytes: u64) -> io::Result<Document> {
    let handle = File::open(file)?;
    let size = handle.metadata()?.len();
    if size > max_bytes {
        return Ok(Document::larger_than(max_bytes));
    }
    let mut bytes = vec![0; size as usize];
    (&handle).read_exact(&mut bytes)?;
    Ok(Document::new(bytes))
}

fn kind_of(file_type: fs::FileType) -> Kind {
    if file_type.is_file() {
        Kind::File
    } else if file_type.is_dir() {
        Kind::Folder
    } else if file_type.is_symlink() {
        Kind::Link
    } else {
        Kind::Special
    }
}

/// This way allocates nothing for an entry. With `read_dir`, a check of `monorepo` takes 13%
/// longer.
#[cfg(target_os = "linux")]
fn list_folder(folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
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
            // Some file systems do not say.
            _ => fs::symlink_metadata(paths::join(folder, &name))
                .map_or(Kind::Special, |found| kind_of(found.file_type())),
        };
        if name != "." && name != ".." {
            visit(&name, kind);
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn list_folder(folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        visit(
            &entry.file_name().to_string_lossy(),
            kind_of(entry.file_type()?),
        );
    }
    Ok(())
}
