//! `~/.copilot/session-state/ID/events.jsonl`.

use serde_json::Value;

use super::facts::HOME;
use crate::hosts::transcript::record::{text, time_of};
use crate::hosts::transcript::{Format, How, Session};

pub(super) static FORMAT: Format = Format {
    folders: |environment| Vec::from_iter(HOME.join(environment, "session-state")),
    is_transcript: |path| path.ends_with("events.jsonl"),
    cwd_of: None,
    needles: &["SKILL.md", "skill.invoked", "<available_skills>"],

    failure: Some(("\"success\":", "false")),
    writes_times: true,
    take,
};

fn take(record: &Value, session: &mut Session) -> bool {
    let (data, at) = (&record["data"], time_of(record));
    let call = text(&data["toolCallId"]);
    match (text(&record["type"]), text(&data["toolName"])) {
        ("session.start", _) => {
            session.started(text(&data["sessionId"]), text(&data["context"]["cwd"]))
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
