//! `~/.claude/projects/PROJECT/SESSION.jsonl`, and its subagents' files below it.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Format, How, Session, base_directory, between, blocks, text, text_of, time_of};
use crate::paths;
use crate::syntax::json;

static FINDER: OnceLock<regex::bytes::Regex> = OnceLock::new();

pub(super) static FORMAT: Format = Format {
    host: "claude-code",
    folders: |environment| {
        Vec::from_iter(
            environment
                .user_folder("CLAUDE_CONFIG_DIR", ".claude")
                .map(|home| paths::join(&home, "projects")),
        )
    },
    is_transcript: |_| true,
    needles: &[
        "SKILL.md",
        "\"Skill\"",
        "<command-name>",
        "Base directory for this skill",
        "skill_listing",
    ],
    finder: &FINDER,
    failure: Some(("\"is_error\":", "true")),
    take,
};

/// Records that repeat or surround a use without being one.
const ECHOES: &[&str] = &[
    "call-started",
    "queue-operation",
    "api-request-blob",
    "api-request-route",
    "api-request",
    "api-request-shape",
    "tools-used",
    "atis-latch",
    "cost-state",
    "summary",
    "system",
    "progress",
    "last-prompt",
    "file-history-snapshot",
    "permission-mode",
    "custom-title",
    "ai-title",
];

fn take(record: &Value, session: &mut Session) -> bool {
    let (at, content) = (time_of(record), blocks(&record["message"]["content"]));
    if let Some(cwd) = record["cwd"].as_str().filter(|cwd| *cwd != session.cwd) {
        (session.cwd, session.id) = (
            cwd.replace('\\', "/"),
            text(&record["sessionId"]).to_owned(),
        );
    }
    match text(&record["type"]) {
        "user" if record["isMeta"] == true => {
            let loaded = content
                .iter()
                .map(text_of)
                .filter(|text| text.starts_with("Base directory"))
                .find_map(base_directory);
            let caller = session.uses.iter_mut().rev().take(8).find(|call| {
                call.how != How::Read
                    && record["sourceToolUseID"]
                        .as_str()
                        .is_none_or(|id| id == call.id)
            });
            if let Some(call) = caller.filter(|call| call.path.is_none()) {
                call.path = loaded;
            }
        }
        "user" => {
            for block in content {
                let typed = Some(text_of(block))
                    .filter(|text| text.trim_start().starts_with("<command-"))
                    .and_then(|text| between(text, "<command-name>", "</command-name>"));
                if let Some(name) = typed {
                    session.used(
                        How::Typed,
                        name.trim_start_matches('/'),
                        None,
                        at,
                        text(&record["uuid"]),
                    );
                } else if block["is_error"] == true {
                    session.failed(text(&block["tool_use_id"]));
                }
            }
        }
        "assistant" => {
            for (call, input) in content
                .iter()
                .filter(|block| block["type"] == "tool_use")
                .map(|call| (call, &call["input"]))
            {
                match text(&call["name"]) {
                    "Skill" => session.used(
                        How::Model,
                        text(&input["skill"]).trim_start_matches('/'),
                        None,
                        at,
                        text(&call["id"]),
                    ),
                    "Read" => session.read(text(&input["file_path"]), at, text(&call["id"])),
                    "Bash" => session.ran(text(&input["command"]), at, text(&call["id"])),
                    _ => {}
                }
            }
        }
        "attachment" if record["attachment"]["type"] == "skill_listing" => {
            session.saw_listed(json::strings(&record["attachment"]["names"]), at)
        }
        other => return other == "attachment" || ECHOES.contains(&other),
    }
    true
}
