//! Paths as strings with `/`, the one form that hosts, reports and git share on every system.

use std::path::Path;

use arcstr::ArcStr;

/// An absolute path with no link before its last part. It is what tells one file from another, and
/// is cheap to clone.
pub type RealPath = ArcStr;

pub fn from_native(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text.into_owned()
    }
}

/// The path with every link resolved, if it exists.
pub fn canonical(path: impl AsRef<Path>) -> std::io::Result<String> {
    dunce::canonicalize(path).map(|real| from_native(&real))
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || Path::new(path).is_absolute()
}

pub fn join(folder: &str, path: &str) -> String {
    match folder {
        _ if folder.is_empty() || is_absolute(path) => path.to_owned(),
        _ if folder.ends_with('/') => [folder, path].concat(),
        _ => [folder, "/", path].concat(),
    }
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folder that holds `path`; empty at the top.
pub fn parent(path: &str) -> &str {
    match path.rfind('/') {
        Some(0) if path.len() > 1 => "/",
        Some(at) => &path[..at],
        None => "",
    }
}

/// The name of the folder that holds `path`.
pub fn folder_name(path: &str) -> &str {
    name(parent(path))
}

/// `path` itself, then each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        Some(parent(path)).filter(|above| !above.is_empty())
    })
}

/// `path` as seen from `folder`, if it is that folder or lies in it.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.is_empty() || folder.ends_with('/') {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// The way from `folder` to `path`. Both are real paths.
pub fn relative(path: &str, folder: &str) -> String {
    let mut way_up = ancestors(folder).enumerate();
    let shared = way_up.find_map(|(steps, above)| Some((steps, within(path, above)?)));
    shared.map_or(path.to_owned(), |(steps, rest)| "../".repeat(steps) + rest)
}

/// Resolves `.` and `..` by spelling alone.
pub fn normalize(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if rooted => {}
            _ => parts.push(part),
        }
    }
    [if rooted { "/" } else { "" }, &parts.join("/")].concat()
}

/// In any letter case. Each ending has its dot.
pub fn has_ending(name: &str, endings: &[&str]) -> bool {
    let ending = name.rfind('.').map_or("", |dot| &name[dot..]);
    endings
        .iter()
        .any(|known| known.eq_ignore_ascii_case(ending))
}
