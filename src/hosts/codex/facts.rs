//! Codex's numbers. Following a release starts here.

use crate::hosts::Home;

pub const VERSION: &str = "0.177.4";

pub const HOME: Home = Home {
    environment_variable: Some("CODEX_HOME"),
    default: ".codex",
    subfolder: "",
};

/// For one description, in characters.
pub const CAP: usize = 1024;
pub const MAX_NAME: usize = 64;
pub const MAX_PREFIXED_NAME: usize = 129;
pub const MAX_DEPTH: usize = 6;

pub const WINDOW_PERCENT: usize = 2;
pub const MAX_TOKENS: usize = 10_000;
pub const BYTES_PER_TOKEN: usize = 4;
pub const CHARACTERS_WITHOUT_WINDOW: usize = 8000;
pub const UNKNOWN_MODEL_WINDOW: usize = 272_000;

/// Slug, window, and the largest window that a setting can ask for. The first is the default.
pub const MODELS: &[(&str, usize, usize)] = &[
    ("gpt-6.3-astra", 272_000, 872_000),
    ("gpt-6.2-astra", 272_000, 872_000),
    ("gpt-6-astra", 272_000, 872_000),
    ("gpt-6-sol", 272_000, 872_000),
    ("gpt-6-luna", 272_000, 872_000),
    ("gpt-5.6-sol", 272_000, 872_000),
    ("gpt-5.6-terra", 272_000, 872_000),
    ("gpt-5.6-luna", 272_000, 872_000),
    ("gpt-daybreak-blue-latest", 272_000, 872_000),
    ("codex-auto-review", 272_000, 872_000),
    ("gpt-6.2-sol", 500_000, 872_000),
    ("gpt-6.1-sol", 500_000, 872_000),
    ("gpt-6.1-terra", 500_000, 872_000),
    ("gpt-daybreak-red-latest", 372_000, 372_000),
    ("gpt-5.5", 272_000, 272_000),
];

/// Name and length of description.
pub const BUILT_INS: &[(&str, usize)] = &[
    ("imagegen", 570),
    ("openai-docs", 624),
    ("skill-creator", 106),
    ("skill-installer", 225),
];

/// The length of the listing's introduction without and with a table of path aliases.
pub const fn introduction(shows_descriptions: bool) -> (usize, usize) {
    if shows_descriptions {
        (451, 310)
    } else {
        (437, 296)
    }
}

/// What it reads of a project's `AGENTS.md` files together.
pub const INSTRUCTION_BYTES: usize = 32_768;
