//! Where a run takes place: the repository, the working folder and, with `--user`, the person's machine.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use super::{Ignores, excludes, git};
use crate::paths;

/// What a stateless run puts for the real paths, so that hosts that pay for paths cost the same everywhere.
const STAND_IN_HOME: &str = "/home/dev";
const STAND_IN_ROOT: &str = "/home/dev/project";

pub struct Environment {
    pub root: String,
    pub cwd: String,
    pub has_git: bool,
    pub person: Option<Person>,
    /// What this machine alone has git ignore.
    pub(super) excludes: Ignores,
    tracked: OnceLock<Vec<String>>,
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
        if let Some(root) = git_root.filter(|_| person.is_none()) {
            excludes::read(root)
                .iter()
                .for_each(|text| excludes = excludes.with(root, text.lines()));
        }
        Self {
            root: git_root.unwrap_or(cwd).to_owned(),
            cwd: cwd.to_owned(),
            has_git: git_root.is_some(),
            person,
            excludes,
            tracked: OnceLock::new(),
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
        match path.strip_prefix("~/").or((path == "~").then_some("")) {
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
        match self.home().and_then(|home| paths::within(path, home)) {
            Some(rest)
                if self.home() == Some(&self.root) || paths::within(path, &self.root).is_none() =>
            {
                format!("~/{rest}")
            }
            _ => self.relative(path).to_owned(),
        }
    }

    /// Whether `path`, which need not exist, is spelled as if in the repository while a link leads it outside.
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

    /// Whether git tracks this file, or any file in this folder. Git is asked only once something is ignored.
    pub fn tracks(&self, path: &str) -> bool {
        let tracked = self.tracked.get_or_init(|| git::tracked_files(&self.root));
        let path = self.relative(path);
        let first_from =
            |start: &str| tracked.get(tracked.partition_point(|file| file.as_str() < start));
        let folder = format!("{path}/");
        first_from(path).is_some_and(|file| file == path)
            || first_from(&folder).is_some_and(|file| file.starts_with(&folder))
    }
}

pub fn git_root(path: &str) -> Option<&str> {
    paths::ancestors(path).find(|folder| Path::new(folder).join(".git").exists())
}
