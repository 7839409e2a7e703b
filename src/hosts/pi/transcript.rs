//! `~/.pi/agent/sessions/--CWD--/TIME_ID.jsonl`.

use jiff::Timestamp;
use serde_json::Value;

use super::facts::HOME;
use crate::files::Environment;
use crate::hosts::transcript::record::{between, blocks, text, text_of, time_of};
use crate::hosts::transcript::{Format, How, Session};
use crate::paths;
use crate::syntax::json;

pub(super) static FORMAT: Format = Format {
    folders,
    is_transcript: |_| true,
    cwd_of: None,
    needles: &["SKILL.md", "<skill name="],

    failure: Some(("\"isError\":", "true")),
    writes_times: true,
    take,
};

/// The kinds of record that show no use.
const OTHER_RECORDS: &[&str] = &[
    "message",
    "compaction",
    "branch_summary",
    "model_change",
    "thinking_level_change",
    "custom",
    "custom_message",
    "label",
    "session_info",
];

/// The usual one, and the one that a variable or a setting has moved them to.
fn folders(environment: &Environment) -> Vec<String> {
    let Some(home) = HOME.folder(environment) else {
        return Vec::new();
    };
    let settings = std::fs::read_to_string(paths::join(&home, "settings.json")).unwrap_or_default();
    let settings = json::parse(&settings).unwrap_or_default();
    let moved = environment
        .variable("PI_CODING_AGENT_SESSION_DIR")
        .or(settings["sessionDir"].as_str());
    let moved = moved.and_then(|folder| environment.expand(folder, &environment.cwd));
    [paths::join(&home, "sessions")]
        .into_iter()
        .chain(moved)
        .collect()
}

/// OpenClaw's records have this shape too.
pub(in crate::hosts) fn take(record: &Value, session: &mut Session) -> bool {
    let (message, at, id) = (&record["message"], time_of(record), text(&record["id"]));
    let content = blocks(&message["content"]);
    match (text(&record["type"]), text(&message["role"])) {
        ("session", _) => session.started(id, text(&record["cwd"])),
        ("message", "user") => content
            .iter()
            .for_each(|block| take_typed(text_of(block), id, at, session)),
        ("message", "assistant") => content
            .iter()
            .for_each(|block| take_call(block, at, session)),
        ("message", "toolResult") if message["isError"] == true => {
            session.failed(text(&message["toolCallId"]))
        }
        ("message", "system") => {
            session.saw_listed_in_xml(text(&message["sections"]["skills"]), at)
        }
        (kind, _) => return OTHER_RECORDS.contains(&kind),
    }
    true
}

fn take_typed(message: &str, id: &str, at: Option<Timestamp>, session: &mut Session) {
    if message.starts_with("<skill name=\"") {
        let name = between(message, "name=\"", "\"").unwrap_or_default();
        session.used(
            How::Typed,
            name,
            between(message, "location=\"", "\""),
            at,
            id,
        );
    }
}

fn take_call(block: &Value, at: Option<Timestamp>, session: &mut Session) {
    if block["type"] != "toolCall" {
        return;
    }
    let (arguments, id) = (&block["arguments"], text(&block["id"]));
    match text(&block["name"]) {
        "read" => session.read(text(&arguments["path"]), at, id),
        "bash" | "exec" => session.ran(text(&arguments["command"]), at, id),
        _ => {}
    }
}
