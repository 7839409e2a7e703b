//! pi's numbers and names. Following a release starts here.

use crate::hosts::{Facts, Home, Instructions};

pub static FACTS: Facts = Facts {
    id: "pi",
    name: "pi",
    version: Some("1.11.0"),
    markers: &[".pi"],
    plugin_markers: &[super::package::MANIFEST],
    roots: &[".pi/skills", ".agents/skills"],
    homes: &[HOME],
    listed_keys: &["description"],
    description_cap: None,
    reads_guard_key: true,
    asks_consent: false,
    guard_file: None,
    instructions: Instructions::AGENTS_MD,
    compaction_tokens: None,
    call_sign: None,
};

pub const HOME: Home = Home {
    environment_variable: Some("PI_CODING_AGENT_DIR"),
    default: ".pi/agent",
    subfolder: "",
};

/// The tags and white space around an entry's three texts.
pub const FRAME: usize = 97;
