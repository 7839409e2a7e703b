//! OpenCode's two versions, and the numbers and names of each. Following a release starts here.

use crate::hosts::walk::{Walk, is_visible};
use crate::hosts::{Facts, Home, Instructions};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::hosts) enum OpenCode {
    One,
    Two,
}

pub const CONFIG_HOME: Home = Home {
    environment_variable: Some("XDG_CONFIG_HOME"),
    default: ".config",
    subfolder: "opencode",
};
pub const DATA_HOME: Home = Home {
    environment_variable: Some("XDG_DATA_HOME"),
    default: ".local/share",
    subfolder: "opencode",
};
/// Version 2 lists no skill of this id, whatever the permissions say.
pub const RESERVED_ID: &str = "browser";

pub const TWO: Facts = Facts {
    id: "opencode",
    name: "OpenCode",
    version: Some("2.2.5"),
    markers: &[".opencode", "opencode.json", "opencode.jsonc"],
    plugin_markers: &[],
    roots: &[
        ".opencode/skills",
        ".opencode/skill",
        ".agents/skills",
        ".claude/skills",
    ],
    homes: &[CONFIG_HOME, DATA_HOME],
    listed_keys: &["description"],
    description_cap: None,
    reads_guard_key: true,
    asks_consent: false,
    guard_file: None,
    instructions: Instructions::AGENTS_MD,
    compaction_tokens: None,
    call_sign: None,
};

/// Nothing on disk tells it from version 2, so it is used only where it is asked for.
pub const ONE: Facts = Facts {
    id: "opencode-v1",
    name: "OpenCode 1",
    version: Some("1.19.5"),
    markers: &[],
    homes: &[],
    reads_guard_key: false,
    ..TWO
};

pub struct BuiltIn {
    pub id: &'static str,
    pub name: &'static str,
    pub description_length: usize,
}

/// Whose folder a root is.
#[derive(Clone, Copy)]
pub enum Owner {
    OpenCode,
    AnotherHost,
}

impl OpenCode {
    pub(super) fn built_ins(self) -> &'static [BuiltIn] {
        match self {
            Self::One => &[BuiltIn {
                id: "customize-opencode",
                name: "customize-opencode",
                description_length: 386,
            }],
            Self::Two => &[
                BuiltIn {
                    id: "opencode",
                    name: "OpenCode",
                    description_length: 455,
                },
                BuiltIn {
                    id: "report",
                    name: "Report",
                    description_length: 168,
                },
            ],
        }
    }

    /// The tags and white space around an entry's three texts.
    pub(super) fn frame(self) -> usize {
        match self {
            Self::One => 97,
            Self::Two => 85,
        }
    }

    pub(super) fn walk(self, owner: Owner) -> Walk {
        match (self, owner) {
            (Self::One, Owner::OpenCode) => Walk {
                inside_skills: true,
                ..Walk::DEFAULT
            },
            (Self::One, Owner::AnotherHost) => Walk {
                inside_skills: true,
                enters: |_| true,
                ..Walk::DEFAULT
            },
            (Self::Two, _) => Walk {
                depth: 0..=6,
                enters: |name| {
                    is_visible(name) && !["node_modules", "venv", "__pycache__"].contains(&name)
                },
                loose: Some(0..=0),
                ..Walk::DEFAULT
            },
        }
    }
}
