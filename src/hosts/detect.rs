//! Which hosts a repository or a machine uses, where nobody has said.

use super::claude_code::ClaudeCode;
use super::codex::Codex;
use super::{HOSTS, HostRef, distinct};
use crate::files::{Node, Tree};
use crate::paths;

/// Several hosts read this folder, so it marks none of them.
const SHARED_ROOT: &str = ".agents/skills";

/// For a repository that shows no sign of any host.
pub const DEFAULT_HOST: HostRef = &ClaudeCode;

/// `sites` are the folders in which a host may have been set up.
pub fn in_repository(tree: &Tree, sites: &[&Node], skill_files: &[&Node]) -> Vec<HostRef> {
    let exists = |path: &str| sites.iter().any(|site| tree.join(site, path).is_some());
    let is_used = |host: &HostRef| {
        host.markers.iter().any(|marker| exists(marker))
            || owns_working_folder(tree, *host)
            || has_guard_file(tree, *host, skill_files)
    };
    let mut found: Vec<_> = HOSTS.iter().copied().filter(is_used).collect();
    if exists(SHARED_ROOT) && !found.iter().any(|host| host.roots.contains(&SHARED_ROOT)) {
        found.push(&Codex);
    }
    if found.is_empty() {
        found.push(DEFAULT_HOST);
    }
    distinct(found)
}

/// The hosts that have a folder in the person's home, or a marker in the project.
pub fn on_machine(tree: &Tree) -> Vec<HostRef> {
    let is_installed = |host: &HostRef| {
        host.user_folders(&tree.environment)
            .iter()
            .any(|folder| tree.get(folder).is_some())
            || host.markers.iter().any(|marker| tree.get(marker).is_some())
    };
    let found: Vec<_> = HOSTS.iter().copied().filter(is_installed).collect();
    if found.is_empty() {
        vec![&ClaudeCode, &Codex]
    } else {
        found
    }
}

/// In a personal folder such as `~/.claude/skills`, the host's marker lies above the run, not in
/// it.
fn owns_working_folder(tree: &Tree, host: HostRef) -> bool {
    let environment = &tree.environment;
    let mut homes = host
        .user_folders(environment)
        .into_iter()
        .filter_map(|folder| tree.get(&folder));
    homes.any(|home| paths::within(&environment.cwd, &home.path).is_some())
}

fn has_guard_file(tree: &Tree, host: HostRef, skill_files: &[&Node]) -> bool {
    let Some(guard_file) = &host.guard_file else {
        return false;
    };
    skill_files
        .iter()
        .any(|skill| guard_file.beside(tree, &skill.path).is_some())
}
