//! What hosts share in reading the manifests of plugins and marketplaces, and in saying what is
//! wrong with one.

mod field;
mod plugin;
mod refusal;
mod release;

pub(super) use field::Field;
pub use plugin::{Offers, Plugin};
pub(super) use refusal::Refusal;
pub use release::StatedVersion;

use crate::files::{Node, Tree};

/// That of the open Agent Plugins format.
pub(super) const PORTABLE_MANIFEST: &str = "plugin.json";
const PORTABLE_SCHEMAS: &str = "https://agent-plugins.org/schemas/";
/// Codex and OpenClaw take each of these.
pub(super) const COMMON_MANIFESTS: [&str; 3] = [
    ".codex-plugin/plugin.json",
    ".claude-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
];

const LONGEST_TEXT_SHOWN: usize = 80;

/// Many programs have a `plugin.json`, so only its `$schema` shows that it is this format's.
pub(super) fn portable<'t>(tree: &'t Tree, folder: &'t Node) -> Option<Field<'t>> {
    let manifest = Field::read(tree, folder, PORTABLE_MANIFEST).ok()??;
    manifest["$schema"]
        .as_str()?
        .starts_with(PORTABLE_SCHEMAS)
        .then_some(manifest)
}
