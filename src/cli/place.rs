//! Where a run takes place: in the repository of the working folder, or of the first path given.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::files::{Environment, Person, git_root};
use crate::hosts::{HOSTS, conventions};
use crate::paths;

/// A path from the command line. Both forms are absolute.
struct Given {
    real: String,
    /// With no link followed.
    as_typed: String,
}

/// The place, and the paths to report on in both of their forms.
pub(super) fn of_run(
    paths: &[PathBuf],
    person: Option<Person>,
) -> Result<(Environment, Vec<String>)> {
    let given: Vec<_> = paths
        .iter()
        .map(|path| Given::new(path))
        .collect::<Result<_>>()?;
    let cwd = paths::canonical(".").context("the working folder is gone")?;
    let mut environment = Environment::around(&cwd, person.clone());
    if let Some(first) = given.first()
        && first.belongs_elsewhere(&environment.root)
    {
        let root = git_root(&first.real).unwrap_or_else(|| project_of(&first.real));
        environment = Environment::around(root, person);
    }
    let root = &environment.root;
    if !environment.is_personal()
        && let Some(stray) = given.iter().find(|path| path.is_outside(root))
    {
        bail!(
            "{} is outside {root}; check one repository at a time",
            stray.real
        );
    }
    let chosen = given
        .into_iter()
        .flat_map(|path| [path.real, path.as_typed])
        .collect();
    Ok((environment, chosen))
}

/// The real path of the folder that the user has written, if it is one. The checked repository does
/// not get to choose it by a link.
pub(super) fn named_folder(written: &str, environment: &Environment) -> Option<String> {
    // A shell expands `~` only at the start of a word, and not after a comma.
    let path = match written.strip_prefix("~/") {
        Some(rest) => std::env::home_dir()?.join(rest),
        None => PathBuf::from(written),
    };
    let may_be_read = environment.is_personal() || !environment.is_left_by_link(&path).ok()?;
    paths::canonical(&path)
        .ok()
        .filter(|_| path.is_dir() && may_be_read)
}

/// For a run without `--user` in the home folder, or in a host's folder there.
pub(super) fn hint_on_personal_folder(environment: &Environment) -> Option<String> {
    if environment.is_personal() {
        return None;
    }
    let cwd = &environment.cwd;
    let personal = Environment::around(cwd, Some(Person::current().ok()?));
    let mut folders = HOSTS.iter().flat_map(|host| host.user_folders(&personal));
    let is_personal =
        personal.home() == Some(cwd) || folders.any(|folder| paths::within(cwd, &folder).is_some());
    is_personal.then(|| "This is a personal folder. --user shows what your hosts list, with your settings and plugins.".to_owned())
}

impl Given {
    fn new(path: &Path) -> Result<Self> {
        let not_found = || format!("cannot find {}", path.display());
        let absolute = std::path::absolute(path).with_context(not_found)?;
        let as_typed = paths::normalize(&paths::from_native(&absolute));
        let real = match paths::canonical(path) {
            // A link that leads nowhere is still something to report on.
            Err(_) if path.symlink_metadata().is_ok() => as_typed.clone(),
            real => real.with_context(not_found)?,
        };
        Ok(Self { real, as_typed })
    }

    fn is_outside(&self, root: &str) -> bool {
        paths::within(&self.real, root).is_none() && paths::within(&self.as_typed, root).is_none()
    }

    /// Whether it lies outside the repository at `root`, or in another repository below that.
    fn belongs_elsewhere(&self, root: &str) -> bool {
        if paths::within(&self.real, root).is_none() {
            return self.is_outside(root);
        }
        git_root(&self.real).is_some_and(|own| own != root)
    }
}

/// Without git: the folder above a host's folder in `path`, else the folder that `path` names.
fn project_of(path: &str) -> &str {
    let mut folders = paths::ancestors(path);
    match folders.find(|folder| conventions::is_hosts_folder(paths::name(folder))) {
        Some(hosts_folder) => paths::parent(hosts_folder),
        None if Path::new(path).is_dir() => path,
        None => paths::parent(path),
    }
}
