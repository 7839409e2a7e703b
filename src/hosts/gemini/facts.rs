//! Gemini CLI's numbers and names. Following a release starts here.

use crate::hosts::{Facts, Home, Instructions};

pub static FACTS: Facts = Facts {
    id: "gemini",
    name: "Gemini CLI",
    version: Some("0.72.0"),
    markers: &[".gemini", "GEMINI.md", ".geminiignore"],
    plugin_markers: &[super::extensions::MANIFEST],
    roots: &[".gemini/skills", ".agents/skills"],
    homes: &[HOME],
    listed_keys: &["description"],
    description_cap: None,
    reads_guard_key: false,
    asks_consent: true,
    guard_file: None,
    instructions: Instructions {
        file: "GEMINI.md",
        more: &[],
        import_hops: 5,
    },
    compaction_tokens: None,
    call_sign: None,
};

pub const HOME: Home = Home {
    environment_variable: Some("GEMINI_CLI_HOME"),
    default: "",
    subfolder: ".gemini",
};

/// The tags and white space around an entry's three texts.
pub const FRAME: usize = 97;
/// Where a global install has its built-in skills.
pub const BUILT_IN_ROOT: &str = "/usr/local/lib/node_modules/@google/gemini-cli/bundle/builtin";
/// Name and length of description.
pub const BUILT_INS: &[(&str, usize)] = &[("skill-creator", 230), ("antigravity-support", 273)];
