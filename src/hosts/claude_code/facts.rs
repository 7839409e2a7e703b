//! Claude Code's numbers and names. Following a release starts here.

use crate::hosts::{self, Facts, Home, Instructions};
use crate::skill::prose::is_among;

pub static FACTS: Facts = Facts {
    id: "claude-code",
    name: "Claude Code",
    version: Some("2.1.358"),
    markers: &[".claude"],
    plugin_markers: &[".claude-plugin"],
    roots: &[".claude/skills", ".claude/commands"],
    homes: &[HOME],
    listed_keys: &["description", "when_to_use"],
    description_cap: Some(CAP),
    reads_guard_key: true,
    asks_consent: false,
    guard_file: None,
    instructions: Instructions {
        file: "CLAUDE.md",
        more: &["CLAUDE.local.md", ".claude/CLAUDE.md"],
        import_hops: 4,
    },
    // Documented, not observed.
    compaction_tokens: Some(5000),
    call_sign: None,
};

pub const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
pub const HOME: Home = Home {
    environment_variable: Some(HOME_VARIABLE),
    default: ".claude",
    subfolder: "",
};
pub const SHARED_SETTINGS: &str = ".claude/settings.json";
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

/// For one description, in UTF-16 units.
pub const CAP: usize = 1536;
/// The listing's share of the context window.
pub const FRACTION: f64 = 0.01;
pub const MAX_SKILL_BYTES: u64 = 1_000_000;
pub const MAX_COMMAND_BYTES: u64 = 1 << 20;
pub const MAX_WORKFLOW_BYTES: u64 = 1 << 19;
pub const MAX_FRONTMATTER: usize = 65_536;
pub const MAX_ALIAS: usize = 256;
/// For a description that is taken from the body.
pub const MAX_FALLBACK: usize = 100;

/// Guides name this key, but the host reads `CAP_KEY`.
pub const IGNORED_CAP_KEY: &str = "maxSkillDescriptionChars";
pub const CAP_KEY: &str = "skillListingMaxDescChars";
pub const FRACTION_KEY: &str = "skillListingBudgetFraction";
pub const BUDGET_VARIABLE: &str = "SLASH_COMMAND_TOOL_CHAR_BUDGET";

pub const LONG_WINDOW: f64 = 1_000_000.0;
pub const SHORT_WINDOW: f64 = 200_000.0;
pub const DEFAULT_MODEL: &str = "claude-opus-5-6";
pub const MODEL_ALIASES: &[(&str, &str)] = &[
    ("default", DEFAULT_MODEL),
    ("opus", DEFAULT_MODEL),
    ("best", DEFAULT_MODEL),
    ("sonnet", "claude-sonnet-5-6"),
    ("opusplan", "claude-sonnet-5-6"),
    ("haiku", "claude-haiku-5-5"),
    ("fable", "claude-fable-5-2"),
    ("claude-opus-4-0", DEFAULT_MODEL),
    ("claude-opus-4-1", DEFAULT_MODEL),
    ("claude-opus-4-20250514", DEFAULT_MODEL),
    ("claude-opus-4-1-20250805", DEFAULT_MODEL),
];
/// These have the short window and count four characters a token; all others, the long one and
/// three.
pub const OLDER_MODELS: &[&str] = &[
    "claude-3-",
    "claude-sonnet-4",
    "claude-haiku-4",
    "claude-opus-4-5",
    "claude-opus-4-6",
];

/// One of those, which stands for all with the short window.
pub const SMALL_MODEL: &str = "claude-sonnet-4-6";

pub const SYNC_FOLDER: &str = "synced";
pub const RESERVED_PREFIX: &str = "anthropic-skills";
pub const RESERVED_IN_PROJECTS: &[&str] = &["claude-api", "workflow-authoring"];

/// What the host calls plugins that come from no marketplace.
pub const OWN_SOURCES: &[&str] = &[
    "inline",
    "builtin",
    "skills-dir",
    "synced",
    "claude-plugin-test",
];
pub const OFFICIAL_MARKETPLACES: &str = "\
    agent-skills anthropic-agent-skills anthropic-marketplace anthropic-plugin-directory \
    anthropic-plugins claude-code-marketplace claude-code-plugins claude-community \
    claude-for-financial-services claude-for-legal claude-plugin-directory \
    claude-plugins-community claude-plugins-official claude-tag-plugins \
    financial-services-plugins first-party-plugins healthcare knowledge-work-plugins life-sciences";

/// Built-in commands. A skill cannot take one of their names as its alias.
pub const COMMANDS: &str = "\
    add-dir agents autocompact background batch branch btw bug cd clear color compact config \
    context copy debug deep-research diff doctor effort exit export fast feedback focus fork \
    goal heapdump help hooks ide init insights keybindings list-agents login logout mcp \
    memory mobile model output-style passes permissions plan plugin powerup radio recap \
    release-notes reload-plugins reload-skills rename resume rewind run-skill-generator \
    sandbox scroll-speed security-review setup-bedrock setup-vertex skills status statusline \
    stickers subtask tasks team-onboarding terminal-setup theme tui usage verify workflows";

/// Those of them by which a user sets up and steers the host itself.
const CONTROLS: &str = "\
    add-dir agents clear compact config context effort exit help hooks login logout mcp \
    memory model permissions plugin resume rewind sandbox skills usage";

/// Those that people use in their daily work.
const TASKS: &str = "branch diff doctor export fork goal plan status tasks";

/// Built-in subagents. Some are there only in a terminal.
const SUBAGENTS: &str =
    "claude claude-code-guide explore fork general-purpose plan statusline-setup";

/// The built-in commands that are bundled skills, and go with the others.
pub const BUNDLED_COMMANDS: &[&str] = &[
    "batch",
    "debug",
    "deep-research",
    "run-skill-generator",
    "verify",
];

/// The built-in skill that goes when workflows are turned off.
pub const WORKFLOW_GUIDE: &str = "workflow-authoring";

pub struct BuiltIn {
    pub name: &'static str,
    /// Of its description, in UTF-16 units.
    pub length: usize,
    /// Where its description has line ends, which cost nothing.
    pub newlines: &'static [usize],
    /// It keeps its description whatever the budget.
    pub protected: bool,
    /// The variable that removes it.
    pub switch: Option<&'static str>,
    /// Its key in `enabledPlugins`, if it is a built-in plugin and not a bundled skill.
    pub plugin: Option<&'static str>,
}

const fn protected(name: &'static str, length: usize) -> BuiltIn {
    BuiltIn {
        name,
        length,
        newlines: &[],
        protected: true,
        switch: None,
        plugin: None,
    }
}

pub const BUILT_INS: &[BuiltIn] = &[
    protected("dataviz", 1436),
    protected("update-config", 690),
    protected("keybindings-help", 228),
    protected("code-review", 1060),
    protected("simplify", 176),
    protected("fewer-permission-prompts", 163),
    BuiltIn {
        switch: Some("CLAUDE_CODE_DISABLE_CRON"),
        ..protected("loop", 336)
    },
    BuiltIn {
        newlines: &[104, 817],
        switch: Some("CLAUDE_CODE_DISABLE_CLAUDE_API_SKILL"),
        ..protected("claude-api", 1172)
    },
    protected(WORKFLOW_GUIDE, 230),
    protected("run", 361),
    BuiltIn {
        plugin: Some("cc-plugin-plugin-authoring@builtin"),
        ..protected("plugin-authoring", 255)
    },
    BuiltIn {
        protected: false,
        ..protected("init", 59)
    },
    BuiltIn {
        protected: false,
        ..protected("security-review", 71)
    },
];

/// Whether the host itself answers to `/name`.
pub fn is_built_in(name: &str) -> bool {
    BUILT_INS.iter().any(|builtin| builtin.name == name)
        || COMMANDS.split_whitespace().any(|command| command == name)
}

pub fn built_in(name: &str) -> Option<hosts::BuiltIn> {
    let is_skill =
        BUNDLED_COMMANDS.contains(&name) || BUILT_INS.iter().any(|builtin| builtin.name == name);
    if is_among(name, CONTROLS) {
        return Some(hosts::BuiltIn::Control);
    }
    if is_skill || is_among(name, TASKS) {
        return Some(hosts::BuiltIn::Task);
    }
    (is_built_in(name) || is_among(name, SUBAGENTS)).then_some(hosts::BuiltIn::Other)
}

pub fn keeps_name_from_workflows(name: &str) -> bool {
    let gives_way = BUNDLED_COMMANDS.contains(&name) || name == "doctor";
    RESERVED_IN_PROJECTS.contains(&name)
        || (!gives_way && COMMANDS.split_whitespace().any(|command| command == name))
}
