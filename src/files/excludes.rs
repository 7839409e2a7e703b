//! The ignore files that are one machine's own: `.git/info/exclude`, and git's global one.

use std::fs;
use std::path::{Path, PathBuf};

use super::git;

const SYSTEM_CONFIG: &str = "/etc/gitconfig";

/// Their texts, weakest first.
pub(super) fn read(root: &str) -> Vec<String> {
    let git_folder = common_git_folder(root);
    let files = [
        global_file(root, &git_folder),
        Some(git_folder.join("info/exclude")),
    ];
    files
        .iter()
        .flatten()
        .filter_map(|file| text_of(file))
        .collect()
}

/// The `.git` folder that all worktrees of a repository share.
pub fn common_git_folder(root: &str) -> PathBuf {
    let dot_git = Path::new(root).join(".git");
    let pointer = text_of(&dot_git).unwrap_or_default();
    let Some(own) = pointer.strip_prefix("gitdir:") else {
        return dot_git;
    };
    let own = Path::new(root).join(own.trim());
    text_of(&own.join("commondir")).map_or_else(|| own.clone(), |common| own.join(common.trim()))
}

fn global_file(root: &str, git_folder: &Path) -> Option<PathBuf> {
    let home = std::env::home_dir()?;
    let named_folder = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
    let folder = named_folder
        .map_or_else(|| home.join(".config"), PathBuf::from)
        .join("git");
    let configs = [
        SYSTEM_CONFIG.into(),
        folder.join("config"),
        home.join(".gitconfig"),
        git_folder.join("config"),
    ];
    // Starting git takes as long as checking a small repository, so it is asked only if it may know
    // better.
    if may_name_the_file(&configs)
        && let Ok(named) = git::run(root, &["config", "--path", "--get", "core.excludesFile"])
    {
        return Some(Path::new(root).join(named.trim_end_matches(['\r', '\n'])));
    }
    Some(folder.join("ignore"))
}

fn may_name_the_file(configs: &[PathBuf]) -> bool {
    const VARIABLES: [&str; 4] = [
        "GIT_CONFIG_GLOBAL",
        "GIT_CONFIG_SYSTEM",
        "GIT_CONFIG_COUNT",
        "GIT_CONFIG_PARAMETERS",
    ];
    let mut texts = configs
        .iter()
        .filter_map(|config| text_of(config))
        .map(|text| text.to_ascii_lowercase());
    VARIABLES
        .iter()
        .any(|name| std::env::var_os(name).is_some())
        || texts.any(|text| {
            ["excludesfile", "[include", "worktreeconfig"]
                .iter()
                .any(|word| text.contains(word))
        })
}

/// A pipe or a device is never opened.
fn text_of(path: &Path) -> Option<String> {
    let found = fs::metadata(path).ok()?;
    if !found.is_file() || found.len() > crate::skill::MAX_FILE_BYTES {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}
