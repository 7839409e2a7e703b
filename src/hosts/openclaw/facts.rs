//! OpenClaw's numbers and names. Following a release starts here.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::hosts::{Facts, Home, Instructions};

pub static FACTS: Facts = Facts {
    id: "openclaw",
    name: "OpenClaw",
    version: Some("2026.9.6"),
    markers: &[".openclaw", ".clawhub", "SOUL.md + IDENTITY.md"],
    plugin_markers: &[super::plugins::MANIFEST],
    roots: &["skills", ".agents/skills"],
    homes: &[HOME],
    listed_keys: &["description"],
    description_cap: None,
    reads_guard_key: true,
    asks_consent: false,
    guard_file: None,
    instructions: Instructions {
        more: &["SOUL.md", "IDENTITY.md", "USER.md"],
        ..Instructions::AGENTS_MD
    },
    compaction_tokens: None,
    call_sign: None,
};

pub const HOME_VARIABLE: &str = "OPENCLAW_STATE_DIR";
pub const HOME: Home = Home {
    environment_variable: Some(HOME_VARIABLE),
    default: ".openclaw",
    subfolder: "",
};

/// A number that `skills.limits` can change.
pub struct Limit {
    pub key: &'static str,
    pub default: usize,
}

pub const CHARACTERS: Limit = Limit {
    key: "maxSkillsPromptChars",
    default: 18_000,
};
pub const SKILLS_LISTED: Limit = Limit {
    key: "maxSkillsInPrompt",
    default: 150,
};
pub const SKILLS_IN_A_ROOT: Limit = Limit {
    key: "maxSkillsLoadedPerSource",
    default: 200,
};
pub const SUBFOLDERS: Limit = Limit {
    key: "maxCandidatesPerRoot",
    default: 300,
};
pub const FILE_BYTES: Limit = Limit {
    key: "maxSkillFileBytes",
    default: 256_000,
};

pub const DEPTH: usize = 6;
pub const DEPTH_IN_EXTRA_ROOT: usize = 2;

/// The tags and white space around an entry's name and path, and those around its description.
pub const FRAME: usize = 65;
pub const DESCRIPTION_FRAME: usize = 32;
/// The lengths to which it cuts descriptions.
pub const CUTS: std::ops::RangeInclusive<usize> = 4..=220;

/// Where a global install has its built-in skills.
pub const INSTALL: &str = "/usr/local/lib/node_modules/openclaw";

#[derive(Deserialize)]
pub struct BuiltIn {
    pub name: String,
    /// In the install, unless it is a plugin's.
    pub folder: String,
    pub plugin: Option<String>,
    pub gates: Value,
    /// Its description, with an `x` for each character but white space and those that get escaped.
    pub mask: String,
}

pub static BUILT_INS: LazyLock<Vec<BuiltIn>> =
    LazyLock::new(|| serde_json::from_str(include_str!("built-ins.json")).expect("built-in data"));

pub fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_INS.iter().find(|builtin| builtin.name == name)
}
