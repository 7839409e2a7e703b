//! Which hosts a repository or a machine uses, where nobody has said.

use rustc_hash::FxHashSet;

use super::claude_code::ClaudeCode;
use super::codex::Codex;
use super::conventions::lies_in_a_root;
use super::{HOSTS, HostRef, Offers, distinct};
use crate::files::{Node, Tree};
use crate::paths;

/// Several hosts read this folder, so it marks none of them.
const SHARED_ROOT: &str = ".agents/skills";

/// For a repository that shows no sign of any host.
pub const DEFAULT_HOST: HostRef = &ClaudeCode;

/// What a walk over the repository has found.
pub struct Signs<'a, 't> {
    /// The folders in which a host may have been set up.
    pub sites: &'a [&'t Node],
    pub skill_files: &'a [&'t Node],
    pub offered: &'a [Offered<'t>],
}

/// What one folder offers to one host.
pub struct Offered<'t> {
    pub host: HostRef,
    pub folder: &'t Node,
    pub offers: Offers<'t>,
}

pub struct Chosen {
    pub all: Vec<HostRef>,
    /// Those that people start in this repository. It only ships skills to the others.
    pub in_use: Vec<HostRef>,
}

impl Chosen {
    pub fn named(hosts: &[HostRef]) -> Self {
        Self {
            all: hosts.to_vec(),
            in_use: hosts.to_vec(),
        }
    }
}

pub fn in_repository(tree: &Tree, signs: &Signs) -> Chosen {
    let own_sites = sites_outside_plugins(tree, signs);
    let is_set_up = |host: &HostRef| own_sites.iter().any(|site| is_marked(tree, *host, site));
    let mut in_use: Vec<_> = HOSTS.iter().copied().filter(is_set_up).collect();
    let has_shared_root = signs
        .sites
        .iter()
        .any(|site| tree.join(site, SHARED_ROOT).is_some());
    if has_shared_root && !in_use.iter().any(|host| host.roots.contains(&SHARED_ROOT)) {
        in_use.push(&Codex);
    }
    let has_own_skills = |host: HostRef| {
        skills_naming(tree, host, signs)
            .any(|skill| lies_in_a_root(tree.environment.relative(&skill.path), &[host]))
    };
    in_use.extend(
        HOSTS
            .iter()
            .copied()
            .filter(|host| is_installed(tree, *host) || has_own_skills(*host)),
    );

    let is_chosen = |host: &HostRef| in_use.contains(host) || is_shipped_to(tree, *host, signs);
    let all: Vec<_> = HOSTS.iter().copied().filter(is_chosen).collect();
    if all.is_empty() {
        return Chosen::named(&[DEFAULT_HOST]);
    }
    Chosen {
        all,
        in_use: distinct(in_use),
    }
}

/// The hosts that have a folder in the person's home, or a marker in the project.
pub fn on_machine(tree: &Tree) -> Vec<HostRef> {
    let is_there =
        |host: &HostRef| is_installed(tree, *host) || is_marked(tree, *host, tree.root());
    let found: Vec<_> = HOSTS.iter().copied().filter(is_there).collect();
    if found.is_empty() {
        vec![&ClaudeCode, &Codex]
    } else {
        found
    }
}

/// Beside the host's own manifest, its file of instructions is part of the plugin.
pub fn is_marked(tree: &Tree, host: HostRef, site: &Node) -> bool {
    host.markers.iter().any(|marker| {
        marker
            .split(" + ")
            .all(|path| tree.join(site, path).is_some())
            && (*marker != host.instructions.file || !has_plugin_marker(tree, host, site))
    })
}

/// Only a personal run looks at the home folder.
fn is_installed(tree: &Tree, host: HostRef) -> bool {
    let folders = host.user_folders(&tree.environment);
    folders.iter().any(|folder| tree.get(folder).is_some())
}

fn is_shipped_to(tree: &Tree, host: HostRef, signs: &Signs) -> bool {
    let mut offered = signs.offered.iter().filter(|offered| offered.host == host);
    offered.any(|offered| has_plugin_marker(tree, host, offered.folder))
        || signs.sites.iter().any(|site| is_marked(tree, host, site))
        || skills_naming(tree, host, signs).next().is_some()
}

fn has_plugin_marker(tree: &Tree, host: HostRef, folder: &Node) -> bool {
    host.plugin_markers
        .iter()
        .any(|marker| tree.join(folder, marker).is_some())
}

/// The root is the repository's own, even if it is a plugin too.
fn sites_outside_plugins<'t>(tree: &Tree, signs: &Signs<'_, 't>) -> Vec<&'t Node> {
    let plugins = signs
        .offered
        .iter()
        .flat_map(|offered| &offered.offers.plugins);
    let folders = plugins.map(|plugin| &*plugin.folder.path);
    let folders: FxHashSet<_> = folders
        .filter(|folder| *folder != tree.environment.root)
        .collect();
    let is_outside =
        |site: &&Node| !paths::ancestors(&site.path).any(|folder| folders.contains(folder));
    signs.sites.iter().copied().filter(is_outside).collect()
}

fn skills_naming<'a>(
    tree: &'a Tree,
    host: HostRef,
    signs: &'a Signs,
) -> impl Iterator<Item = &'a Node> {
    signs
        .skill_files
        .iter()
        .copied()
        .filter(move |skill| host.is_named_by(tree, skill))
}
