//! `~/.claude/projects/PROJECT/SESSION.jsonl`, and its subagents' files below it.

use jiff::Timestamp;
use serde_json::Value;

use super::facts::HOME;
use crate::hosts::transcript::record::{base_directory, between, blocks, text, text_of, time_of};
use crate::hosts::transcript::{Format, How, Session};
use crate::syntax::json;

pub(super) static FORMAT: Format = Format {
    folders: |environment| Vec::from_iter(HOME.join(environment, "projects")),
    is_transcript: |_| true,
    cwd_of: None,
    needles: &[
        "SKILL.md",
        "\"Skill\"",
        "<command-name>",
        "Base directory for this skill",
        "skill_listing",
    ],

    failure: Some(("\"is_error\":", "true")),
    writes_times: true,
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

/// A loaded skill's text comes within this many uses of the call that loads it.
const CALL_REACH: usize = 8;

fn take(record: &Value, session: &mut Session) -> bool {
    if let Some(cwd) = record["cwd"].as_str().filter(|cwd| *cwd != session.cwd) {
        session.started(text(&record["sessionId"]), cwd);
    }
    let (at, content) = (time_of(record), blocks(&record["message"]["content"]));
    match text(&record["type"]) {
        "user" if record["isMeta"] == true => take_loaded_skill(record, content, session),
        "user" => content
            .iter()
            .for_each(|block| take_user_block(block, text(&record["uuid"]), at, session)),
        "assistant" => content
            .iter()
            .for_each(|block| take_call(block, at, session)),
        "attachment" if record["attachment"]["type"] == "skill_listing" => {
            session.saw_listed(json::strings(&record["attachment"]["names"]), at)
        }
        other => return other == "attachment" || ECHOES.contains(&other),
    }
    true
}

/// The skill's text says where it lies, which the call before it did not.
fn take_loaded_skill(record: &Value, content: &[Value], session: &mut Session) {
    let call_id = record["sourceToolUseID"].as_str();
    let mut recent = session.uses.iter_mut().rev().take(CALL_REACH);
    let Some(call) =
        recent.find(|call| call.how != How::Read && call_id.is_none_or(|id| id == call.id))
    else {
        return;
    };
    if call.path.is_none() {
        call.path = content
            .iter()
            .map(text_of)
            .filter(|text| text.starts_with("Base directory"))
            .find_map(base_directory);
    }
}

fn take_user_block(block: &Value, id: &str, at: Option<Timestamp>, session: &mut Session) {
    let typed = text_of(block);
    if typed.trim_start().starts_with("<command-")
        && let Some(name) = between(typed, "<command-name>", "</command-name>")
    {
        session.used(How::Typed, name.trim_start_matches('/'), None, at, id);
    } else if block["is_error"] == true {
        session.failed(text(&block["tool_use_id"]));
    }
}

fn take_call(block: &Value, at: Option<Timestamp>, session: &mut Session) {
    if block["type"] != "tool_use" {
        return;
    }
    let (input, id) = (&block["input"], text(&block["id"]));
    match text(&block["name"]) {
        "Skill" => session.used(
            How::Model,
            text(&input["skill"]).trim_start_matches('/'),
            None,
            at,
            id,
        ),
        "Read" => session.read(text(&input["file_path"]), at, id),
        "Bash" => session.ran(text(&input["command"]), at, id),
        _ => {}
    }
}
