//! Where a run takes place: the repository, the working folder and, with `--user`, the person's
//! machine.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Ignores, Memory, excludes};
use crate::paths;

/// What a stateless run puts for the real paths, so that hosts that pay for paths cost the same
/// everywhere.
const STAND_IN_HOME: &str = "/home/dev";
const STAND_IN_ROOT: &str = "/home/dev/project";

/// All that a run knows of its surroundings. It is read once, at the start.
pub struct Environment {
    /// The repository's real path; without git, the working folder's.
    pub root: String,
    pub cwd: String,
    pub has_git: bool,
    /// Only a personal run has one.
    pub person: Option<Person>,
    /// The real paths of folders elsewhere that the user has named, and that may so be read.
    pub guests: Vec<String>,
    pub now: Timestamp,
    /// What this machine alone has git ignore.
    pub(super) excludes: Ignores,
}

/// The personal layers.
#[derive(Clone)]
pub struct Person {
    pub home: String,
    pub variables: HashMap<String, String>,
}

impl Person {
    pub fn current() -> Result<Self> {
        let home = std::env::home_dir().context("there is no home folder; set HOME")?;
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Ok(Self {
            home: paths::canonical(&home).unwrap_or_else(|_| paths::from_native(&home)),
            variables: std::env::vars_os()
                .map(|(name, value)| (lossy(name), lossy(value)))
                .collect(),
        })
    }
}

impl Environment {
    /// The repository around `cwd`, a real path; without git, that folder itself.
    pub fn around(cwd: &str, person: Option<Person>) -> Self {
        let git_root = git_root(cwd);
        let mut excludes = Ignores::default();
        if let Some(root) = git_root
            && person.is_none()
        {
            for text in excludes::read(root) {
                excludes = excludes.with(root, text.lines());
            }
        }
        Self {
            root: git_root.unwrap_or(cwd).to_owned(),
            cwd: cwd.to_owned(),
            has_git: git_root.is_some(),
            person,
            guests: Vec::new(),
            now: Timestamp::now(),
            excludes,
        }
    }

    /// This machine, seen from the working folder, with its personal layers.
    pub fn personal() -> Result<Self> {
        Ok(Self::around(
            &paths::canonical(".")?,
            Some(Person::current()?),
        ))
    }

    /// For a [`Memory`], which takes nothing from the machine.
    pub fn of_memory() -> Self {
        Self {
            root: Memory::ROOT.to_owned(),
            cwd: Memory::ROOT.to_owned(),
            has_git: true,
            person: None,
            guests: Vec::new(),
            now: Timestamp::UNIX_EPOCH,
            excludes: Ignores::default(),
        }
    }

    pub fn is_personal(&self) -> bool {
        self.person.is_some()
    }

    pub fn home(&self) -> Option<&str> {
        self.person.as_ref().map(|person| person.home.as_str())
    }

    pub fn in_home(&self, path: &str) -> Option<String> {
        self.home().map(|home| paths::join(home, path))
    }

    /// A variable of the environment that is set and not empty.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.person
            .as_ref()?
            .variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// The folder that `variable` names, else `default` in the home folder.
    pub fn user_folder(&self, variable: &str, default: &str) -> Option<String> {
        let named = self
            .variable(variable)
            .map(|folder| paths::join(&self.cwd, &paths::from_native(Path::new(folder))));
        named.or_else(|| self.in_home(default))
    }

    /// A path from a settings file: `~/…`, absolute, or relative to `base`.
    pub fn expand(&self, path: &str, base: &str) -> Option<String> {
        if path == "~" {
            return self.in_home("");
        }
        match path.strip_prefix("~/") {
            Some(rest) => self.in_home(rest),
            None => Some(paths::join(base, path)),
        }
    }

    /// The path as reports give it: relative to the root if it lies there.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        paths::within(path, &self.root).unwrap_or(path)
    }

    /// The path as people write it.
    pub fn friendly(&self, path: &str) -> String {
        let is_in_a_project =
            paths::within(path, &self.root).is_some() && self.home() != Some(&self.root);
        match self.home().and_then(|home| paths::within(path, home)) {
            Some(in_home) if !is_in_a_project => format!("~/{in_home}"),
            _ => self.relative(path).to_owned(),
        }
    }

    /// The name of a folder. Each checkout's root may have another, so that of the root never shows
    /// in a stateless run.
    pub fn name_of_folder<'a>(&self, folder: &'a str) -> &'a str {
        if self.hides_name_of(folder) {
            paths::name(STAND_IN_ROOT)
        } else {
            paths::name(folder)
        }
    }

    pub fn hides_name_of(&self, folder: &str) -> bool {
        folder == self.root && !self.is_personal()
    }

    /// Whether `path`, which need not exist, is spelled as if in the repository while a link leads
    /// it outside.
    pub fn is_left_by_link(&self, path: &Path) -> std::io::Result<bool> {
        let is_inside = |part: &Path| {
            paths::canonical(part).is_ok_and(|real| paths::within(&real, &self.root).is_some())
        };
        let path = std::path::absolute(path)?;
        let mut links = path.ancestors().filter(|part| part.is_symlink());
        Ok(links.any(|link| link.parent().is_some_and(is_inside) && !is_inside(link)))
    }

    /// The absolute path that a host would show its model.
    pub fn as_host_sees(&self, path: &str) -> String {
        match paths::within(path, &self.root) {
            Some(inside) if !self.is_personal() => paths::join(STAND_IN_ROOT, inside),
            _ => path.to_owned(),
        }
    }

    pub fn home_as_host_sees(&self) -> &str {
        self.home().unwrap_or(STAND_IN_HOME)
    }
}

pub fn git_root(path: &str) -> Option<&str> {
    paths::ancestors(path).find(|folder| Path::new(folder).join(".git").exists())
}
