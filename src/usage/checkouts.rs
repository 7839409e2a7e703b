//! The folders in which one project is worked on: its main checkout, its git worktrees and its
//! other clones.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::files::{Environment, common_git_folder, git_root};
use crate::hosts::transcript::Session;
use crate::paths;

pub(super) struct Checkouts {
    /// Longest first, since a worktree may lie inside the main checkout.
    roots: Vec<String>,
    main: String,
}

impl Checkouts {
    pub fn of(environment: &Environment, sessions: &[Session]) -> Self {
        let git_folder = paths::canonical(common_git_folder(&environment.root))
            .ok()
            .filter(|_| environment.has_git);
        let main = git_folder
            .as_deref()
            .and_then(|folder| folder.strip_suffix("/.git"))
            .unwrap_or(&environment.root);
        let mut roots = vec![environment.root.clone(), main.to_owned()];
        roots.extend(git_folder.iter().flat_map(|folder| worktrees(folder)));
        roots.extend(other_clones(main, sessions).filter(|_| environment.has_git));
        roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
        Self {
            roots,
            main: main.to_owned(),
        }
    }

    /// `path` from the root of the checkout that it lies in.
    pub fn inside<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.roots.iter().find_map(|root| paths::within(path, root))
    }

    /// Whether a session in `folder` was one of this project.
    pub fn hold(&self, folder: &str) -> bool {
        self.inside(folder).is_some() || self.was_a_worktree(folder)
    }

    /// Git forgets a worktree that is removed. Tools name theirs `worktrees/…/NAME`, and people
    /// `NAME-topic`.
    fn was_a_worktree(&self, folder: &str) -> bool {
        let name = paths::name(&self.main);
        let is_named_beside = folder
            .strip_prefix(&self.main)
            .is_some_and(|rest| rest.starts_with(['-', '.', '_']));
        let is_a_tools =
            folder.contains("worktree") && folder.split('/').any(|part| part.starts_with(name));
        (is_named_beside || is_a_tools) && !Path::new(folder).exists()
    }
}

/// Each folder under `worktrees` has a `gitdir`, with the path of that worktree's `.git` file.
fn worktrees(git_folder: &str) -> Vec<String> {
    let records = fs::read_dir(paths::join(git_folder, "worktrees"))
        .into_iter()
        .flatten()
        .flatten();
    let root_of = |record: fs::DirEntry| {
        let pointer = Some(record.path().join("gitdir")).filter(|pointer| pointer.is_file())?;
        let dot_git = paths::join(
            &paths::from_native(&record.path()),
            fs::read_to_string(pointer).ok()?.trim(),
        );
        Some(paths::normalize(&dot_git).strip_suffix("/.git")?.to_owned())
    };
    records.filter_map(root_of).collect()
}

/// The repositories in which sessions ran that have the same origin as `main`, or have `main` for
/// their origin.
fn other_clones(main: &str, sessions: &[Session]) -> impl Iterator<Item = String> {
    let folders: BTreeSet<_> = sessions
        .iter()
        .map(|session| session.cwd.as_str())
        .collect();
    let roots: BTreeSet<_> = folders
        .into_iter()
        .filter(|folder| paths::is_absolute(folder))
        .filter_map(git_root)
        .collect();
    let ours = [origin_of(main), Some(main.to_owned())];
    let is_clone =
        move |root: &&str| origin_of(root).is_some_and(|origin| ours.contains(&Some(origin)));
    roots.into_iter().filter(is_clone).map(str::to_owned)
}

/// Read from the file, since starting git in each of a person's projects would take longer than the
/// audit.
fn origin_of(root: &str) -> Option<String> {
    let config = Some(common_git_folder(root).join("config")).filter(|config| config.is_file())?;
    let config = fs::read_to_string(config).ok()?;
    let section = config
        .split_once("[remote \"origin\"]")?
        .1
        .split("\n[")
        .next()?;
    let url = section
        .lines()
        .find_map(|line| line.trim().strip_prefix("url = "))?;
    Some(
        url.trim_end_matches(".git")
            .trim_end_matches(['/', '.'])
            .to_owned(),
    )
}
