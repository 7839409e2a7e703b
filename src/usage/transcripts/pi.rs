//! `~/.pi/agent/sessions/--CWD--/TIME_ID.jsonl`.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Format, How, Session, between, blocks, text, text_of, time_of};
use crate::files::Environment;
use crate::paths;

static FINDER: OnceLock<regex::bytes::Regex> = OnceLock::new();

pub(super) static FORMAT: Format = Format {
    host: "pi",
    folders,
    is_transcript: |_| true,
    needles: &["SKILL.md", "<skill name="],
    finder: &FINDER,
    failure: Some(("\"isError\":", "true")),
    take,
};

fn folders(environment: &Environment) -> Vec<String> {
    let Some(agent) = environment.user_folder("PI_CODING_AGENT_DIR", ".pi/agent") else {
        return Vec::new();
    };
    let settings = std::fs::read_to_string(paths::join(&agent, "settings.json"))
        .ok()
        .and_then(|text| crate::syntax::json::parse(&text).ok())
        .unwrap_or_default();
    let moved = environment
        .variable("PI_CODING_AGENT_SESSION_DIR")
        .or(settings["sessionDir"].as_str())
        .and_then(|folder| environment.expand(folder, &environment.cwd));
    [paths::join(&agent, "sessions")]
        .into_iter()
        .chain(moved)
        .collect()
}

fn take(record: &Value, session: &mut Session) -> bool {
    let (message, at) = (&record["message"], time_of(record));
    match (text(&record["type"]), text(&message["role"])) {
        ("session", _) => {
            (session.id, session.cwd) = (
                text(&record["id"]).to_owned(),
                text(&record["cwd"]).replace('\\', "/"),
            )
        }
        ("message", "user") => {
            for typed in blocks(&message["content"])
                .iter()
                .map(text_of)
                .filter(|text| text.starts_with("<skill name=\""))
            {
                session.used(
                    How::Typed,
                    between(typed, "name=\"", "\"").unwrap_or_default(),
                    between(typed, "location=\"", "\""),
                    at,
                    text(&record["id"]),
                );
            }
        }
        ("message", "assistant") => {
            for call in blocks(&message["content"])
                .iter()
                .filter(|block| block["type"] == "toolCall")
            {
                match text(&call["name"]) {
                    "read" => session.read(text(&call["arguments"]["path"]), at, text(&call["id"])),
                    "bash" => {
                        session.ran(text(&call["arguments"]["command"]), at, text(&call["id"]))
                    }
                    _ => {}
                }
            }
        }
        ("message", "toolResult") if message["isError"] == true => {
            session.failed(text(&message["toolCallId"]))
        }
        ("message", "system") => {
            session.saw_listed_in_xml(text(&message["sections"]["skills"]), at)
        }
        (kind, _) => {
            return [
                "message",
                "compaction",
                "branch_summary",
                "model_change",
                "thinking_level_change",
                "custom",
                "custom_message",
                "label",
                "session_info",
            ]
            .contains(&kind);
        }
    }
    true
}
