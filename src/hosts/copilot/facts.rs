//! Copilot's numbers and names. Following a release starts here.

use crate::hosts::{Facts, Home, Instructions};

pub static FACTS: Facts = Facts {
    id: "copilot",
    name: "Copilot CLI",
    version: Some("1.0.102"),
    markers: &[
        ".github/skills",
        ".github/copilot-instructions.md",
        "copilot-instructions.md",
    ],
    plugin_markers: &[],
    roots: &[".github/skills", ".agents/skills", ".claude/skills"],
    homes: &[HOME],
    listed_keys: &["description"],
    description_cap: Some(CAP),
    reads_guard_key: true,
    asks_consent: false,
    guard_file: None,
    instructions: Instructions {
        more: &["copilot-instructions.md", ".github/copilot-instructions.md"],
        ..Instructions::AGENTS_MD
    },
    compaction_tokens: None,
    call_sign: None,
};

pub const HOME_VARIABLE: &str = "COPILOT_HOME";
pub const HOME: Home = Home {
    environment_variable: Some(HOME_VARIABLE),
    default: ".copilot",
    subfolder: "",
};

/// A skill with a longer description is dropped.
pub const CAP: usize = 1024;
pub const MAX_NAME: usize = 64;
pub const BUDGET: usize = 15_000;
pub const BUDGET_VARIABLE: &str = "SKILL_CHAR_BUDGET";
/// The tags and white space around an entry's three texts.
pub const FRAME: usize = 87;
/// The words that open the line of bare names, and the most that this line holds.
pub const NAMES_LEAD_IN: usize = 46;
pub const NAMES_LINE: usize = 5000;
/// Name and cost.
pub const BUILT_INS: [(&str, usize); 2] =
    [("customize-cloud-agent", 444), ("github-pr-media", 325)];
