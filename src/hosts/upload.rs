//! What claude.ai and the Skills API demand of an uploaded skill, by Anthropic's documentation.

pub const SERVICE: &str = "claude.ai";
/// No name may hold one of these.
pub const RESERVED_WORDS: [&str; 2] = ["anthropic", "claude"];
pub const LONGEST_NAME: usize = 64;
pub const LONGEST_DESCRIPTION: usize = 1024;
/// Users report this limit; it is not documented.
pub const MOST_FILES: usize = 200;
