//! Names and habits of coding agents at large, also of those whose listings are not predicted.
//!
//! Such an agent may read a repository all the same, so a fix must not break what it reads.

use super::{HOSTS, HostRef};
use crate::files::{Node, Tree};
use crate::paths;

/// Wherever they lie, some host reads these: by their whole name, or by how it ends.
const PROMPTS: &[&str] = &[
    "claude.md",
    "claude.local.md",
    "agents.md",
    "agents.override.md",
    "agent.md",
    "gemini.md",
    "qwen.md",
    "warp.md",
    "crush.md",
    "soul.md",
    "copilot-instructions.md",
];

const BINARY_ENDINGS: &[&str] = &[
    ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".zip", ".gz", ".mp3", ".mp4",
    ".ttf", ".otf", ".woff2",
];

const PROMPT_ENDINGS: &[&str] = &[".instructions.md", ".prompt.md", ".agent.md"];

/// In a dot folder or a plugin, all that lies in one of these is for an agent.
pub const AGENT_FOLDERS: &[&str] = &[
    "agent",
    "agents",
    "chatmodes",
    "command",
    "commands",
    "extensions",
    "hooks",
    "instructions",
    "microagents",
    "modes",
    "output-styles",
    "plugin",
    "plugins",
    "prompts",
    "rules",
    "skill",
    "skills",
    "steering",
];

/// A file in one of these may be a command or a subagent, on some host.
pub const CALLABLE_FOLDERS: &[&str] = &[
    "agent",
    "agents",
    "command",
    "commands",
    "prompts",
    "subagents",
    "workflows",
];

/// All that lies in one of these is for an agent.
pub const HOST_FOLDERS: &[&str] = &[
    ".agent",
    ".agents",
    ".claude",
    ".clinerules",
    ".codex",
    ".cursor",
    ".gemini",
    ".junie",
    ".openclaw",
    ".opencode",
    ".pi",
    ".roo",
    ".windsurf",
];

/// Settings and rules that lie directly in a project's folder.
pub const SETTINGS_FILES: &[&str] = &[
    "opencode.json",
    "opencode.jsonc",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".goosehints",
    ".rules",
];

/// A job or a script with none of these starts no agent.
pub const AGENT_WORDS: &[&str] = &[
    "claude",
    "anthropic",
    "codex",
    "copilot",
    "cursor",
    "gemini",
    "opencode",
    "openclaw",
    "prompt",
    "agent",
    " pi ",
];

/// Hosts fill these in only in `SKILL.md` itself.
pub const PLACEHOLDERS: &[&str] = &[
    "$ARGUMENTS",
    "$CLAUDE_",
    "${CLAUDE_",
    "${user_config",
    "${input:",
    "{baseDir}",
    "{{args}}",
    "$@",
    "```!",
    "~~~!",
];

/// The folder that a variable at the start of a path stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Skill,
    Plugin,
    /// The project in which the skill is used.
    Project,
    Home,
}

impl Anchor {
    /// `variable` is as it is written, with its `$` and its braces.
    pub fn of(variable: &str) -> Option<Self> {
        Some(match variable_name(variable) {
            "CLAUDE_SKILL_DIR" | "SKILL_DIR" | "baseDir" => Self::Skill,
            "CLAUDE_PLUGIN_ROOT" | "CURSOR_PLUGIN_ROOT" | "PLUGIN_ROOT" => Self::Plugin,
            "CLAUDE_PROJECT_DIR" | "PROJECT_ROOT" | "PROJECT_DIR" | "REPO_ROOT" => Self::Project,
            "~" | "HOME" => Self::Home,
            _ => return None,
        })
    }
}

pub fn variable_name(written: &str) -> &str {
    written.trim_matches(['$', '{', '}', '"'])
}

/// People switch skills off by moving them into folders like these.
const SHELVES: &[&str] = &[
    "archive",
    "archived",
    "deprecated",
    "disabled",
    "node_modules",
];

/// Whether a folder's name says that what lies in it is not for use.
pub fn is_put_aside(name: &str) -> bool {
    name.starts_with(['.', '_']) || SHELVES.contains(&name)
}

/// Whether some host reads a file of this name, wherever it lies.
pub fn is_prompt(name: &str) -> bool {
    PROMPTS.iter().any(|known| known.eq_ignore_ascii_case(name))
        || PROMPT_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// Whether a predicted host puts a file of this name into every request.
pub fn is_instructions(name: &str) -> bool {
    HOSTS.iter().any(|host| host.instructions.file == name)
}

/// Whether an instructions file of this name can bring in others.
pub fn may_import(name: &str) -> bool {
    HOSTS
        .iter()
        .any(|host| host.instructions.file == name && host.instructions.import_hops > 0)
}

/// Whether the instructions in this folder hold for the whole project, though it is not the root.
pub fn speaks_for_the_root(folder: &str) -> bool {
    HOSTS
        .iter()
        .flat_map(|host| host.instructions.more)
        .any(|file| paths::parent(file) == folder && is_instructions(paths::name(file)))
}

/// Whether a folder named `tests` is a plugin or a project of its own, and so holds no fixtures.
pub fn is_set_up_for_agents(tree: &Tree, folder: &Node) -> bool {
    [".claude-plugin", ".claude"]
        .iter()
        .any(|marker| tree.child(folder, marker).is_some())
}

/// Whether a settings file can name the very folder that it lies in as one of instructions.
pub fn may_name_its_own_folder(name: &str) -> bool {
    name.starts_with("opencode.json")
}

/// Whether a path lies where hosts keep the plugins that they have installed.
pub fn is_in_plugin_cache(path: &str) -> bool {
    path.contains("/plugins/cache/")
}

/// Whether a folder of this name is one in which a host keeps a project's skills.
pub fn is_hosts_folder(name: &str) -> bool {
    HOSTS
        .iter()
        .flat_map(|host| host.roots)
        .any(|root| paths::parent(root) == name)
}

/// The name of a skill's folder. One that is the whole repository gets its declared name, as when
/// it is installed.
pub fn folder_name<'t>(tree: &'t Tree, file: &'t Node) -> &'t str {
    let folder = paths::parent(&file.path);
    if tree.environment.hides_name_of(folder)
        && let Some(declared) = tree
            .summary(file)
            .frontmatter
            .value("name")
            .and_then(|name| name.as_str())
        && !declared.is_empty()
        && !declared.contains('/')
    {
        return declared;
    }
    tree.environment.name_of_folder(folder)
}

/// Whether `file` is a page that lies directly in a shared `skills` folder, in a repository that is
/// set up for OpenHands. That agent takes such pages for skills.
pub fn is_for_another_agent(tree: &Tree, file: &Node) -> bool {
    let site = paths::parent(&file.path).strip_suffix("/.agents/skills");
    site.is_some_and(|site| tree.get(&paths::join(site, ".openhands")).is_some())
}

/// Whether a path lies in a folder where one of `hosts` looks for a project's skills. A bare
/// `skills` is no host's own: collections and plugins use it too.
pub fn lies_in_a_root(path: &str, hosts: &[HostRef]) -> bool {
    let path = format!("/{path}");
    let mut roots = hosts.iter().flat_map(|host| host.roots);
    roots.any(|root| root.starts_with('.') && path.contains(&format!("/{root}/")))
}

pub fn is_binary(name: &str) -> bool {
    paths::has_ending(name, BINARY_ENDINGS)
}
