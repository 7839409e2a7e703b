//! Which hosts a repository uses, judged by markers that only one host has.

use crate::files::{Survey, Tree};
use crate::hosts::codex::{self, Sidecar};
use crate::hosts::{self, HOSTS, Host, claude_code};

const SHARED_ROOT: &str = ".agents/skills";

pub(super) fn hosts(tree: &Tree, survey: &Survey) -> Vec<&'static Host> {
    let exists = |path: &str| {
        survey
            .sites
            .iter()
            .any(|site| tree.join(site, path).is_some())
    };
    let mut found: Vec<_> = HOSTS
        .iter()
        .copied()
        .filter(|host| host.markers.iter().any(|marker| exists(marker)))
        .collect();
    let shared_root_is_unread =
        exists(SHARED_ROOT) && !found.iter().any(|host| host.roots.contains(&SHARED_ROOT));
    if shared_root_is_unread
        || survey
            .skill_files
            .iter()
            .any(|skill| Sidecar::beside(tree, skill).is_some())
    {
        found.push(&codex::HOST);
    }
    found.extend(found.is_empty().then_some(&claude_code::HOST));
    hosts::distinct(found)
}
