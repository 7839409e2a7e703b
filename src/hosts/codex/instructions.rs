//! The chain of `AGENTS.md` files from the project's root to the working folder, which share one
//! limit.

use super::config::Config;
use super::facts;
use crate::files::Node;
use crate::hosts::{Cut, Launch};
use crate::paths;
use crate::syntax::json;

/// Of a folder's files it reads the first that is there, even if that is empty.
const FILES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];
pub(super) const LIMIT_KEY: &str = "project_doc_max_bytes";

pub(super) fn cuts<'t>(launch: &Launch<'t>) -> Vec<Cut<'t>> {
    let config = Config::load(launch);
    let limit = config.merged[LIMIT_KEY]
        .as_u64()
        .map_or(facts::INSTRUCTION_BYTES, |bytes| bytes as usize);
    // With 0 the team has switched them off. The person's own file has no limit.
    if limit == 0 || config.home.as_deref() == Some(&launch.cwd.path) {
        return Vec::new();
    }
    let mut cuts = Vec::new();
    let mut needed_bytes = 0;
    for folder in config.folders.iter().rev() {
        let Some(file) = file_in(launch, &config, folder) else {
            continue;
        };
        let document = launch.tree.document(file);
        if document.text.trim().is_empty() {
            continue;
        }
        let room = limit.saturating_sub(needed_bytes);
        needed_bytes += document.condition.size as usize;
        if needed_bytes > limit {
            cuts.push(Cut {
                file,
                kept_bytes: room,
                needed_bytes,
                limit,
                setting: "`project_doc_max_bytes` in .codex/config.toml",
            });
        }
    }
    cuts
}

fn file_in<'t>(launch: &Launch<'t>, config: &Config, folder: &str) -> Option<&'t Node> {
    let fallbacks = json::strings(&config.merged["project_doc_fallback_filenames"]);
    let mut names = FILES.into_iter().chain(fallbacks);
    names.find_map(|name| launch.tree.file(&paths::join(folder, name)))
}
