//! `~/.copilot/session-state/ID/events.jsonl`.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Format, How, Session, text, time_of};
use crate::paths;

static FINDER: OnceLock<regex::bytes::Regex> = OnceLock::new();

pub(super) static FORMAT: Format = Format {
    host: "copilot",
    folders: |environment| {
        Vec::from_iter(
            environment
                .user_folder("COPILOT_HOME", ".copilot")
                .map(|home| paths::join(&home, "session-state")),
        )
    },
    is_transcript: |path| path.ends_with("events.jsonl"),
    needles: &["SKILL.md", "skill.invoked", "<available_skills>"],
    finder: &FINDER,
    failure: Some(("\"success\":", "false")),
    take,
};

fn take(record: &Value, session: &mut Session) -> bool {
    let (data, at) = (&record["data"], time_of(record));
    let call = text(&data["toolCallId"]);
    match (text(&record["type"]), text(&data["toolName"])) {
        ("session.start", _) => {
            (session.id, session.cwd) = (
                text(&data["sessionId"]).to_owned(),
                text(&data["context"]["cwd"]).replace('\\', "/"),
            )
        }
        ("skill.invoked", _) => {
            let how = if data["trigger"] == "agent-invoked" {
                How::Model
            } else {
                How::Typed
            };
            session.used(
                how,
                text(&data["name"]),
                data["path"].as_str(),
                at,
                text(&record["id"]),
            );
        }
        ("tool.execution_start", "view") => {
            session.read(text(&data["arguments"]["path"]), at, call)
        }
        ("tool.execution_start", "bash") => {
            session.ran(text(&data["arguments"]["command"]), at, call)
        }
        ("tool.execution_complete", _) if data["success"] == false => session.failed(call),
        ("system.message", _) => session.saw_listed_in_xml(text(&data["content"]), at),
        (kind, _) => return kind.contains('.'),
    }
    true
}
