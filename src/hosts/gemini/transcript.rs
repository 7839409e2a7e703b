//! `~/.gemini/tmp/PROJECT/chats/session-TIME-ID.jsonl`. A message is written again on each change.

use std::path::Path;

use serde_json::Value;

use super::facts::HOME;
use crate::hosts::transcript::record::{text, time_of};
use crate::hosts::transcript::{Format, How, Session};
use crate::syntax::json;

pub(super) static FORMAT: Format = Format {
    folders: |environment| Vec::from_iter(HOME.join(environment, "tmp")),
    is_transcript: |path| chats_folder(path).is_some(),
    cwd_of: Some(cwd_of),
    needles: &["activate_skill", "SKILL.md"],
    failure: None,
    writes_times: true,
    take,
};

/// A subagent's session lies one folder further down.
fn chats_folder(transcript: &Path) -> Option<&Path> {
    transcript
        .ancestors()
        .take(3)
        .find(|folder| folder.ends_with("chats"))
}

fn cwd_of(transcript: &Path) -> Option<String> {
    let file = chats_folder(transcript)?.with_file_name(".project_root");
    Some(std::fs::read_to_string(file).ok()?.trim().to_owned())
}

fn take(record: &Value, session: &mut Session) -> bool {
    if let Some(id) = record["sessionId"].as_str() {
        session.id = id.to_owned();
        return true;
    }
    for call in json::items(&record["toolCalls"]).filter(|call| call["status"] == "success") {
        take_call(call, session);
    }
    record.get("type").is_some() || json::members(record).all(|(key, _)| key.starts_with('$'))
}

fn take_call(call: &Value, session: &mut Session) {
    let (arguments, at, id) = (&call["args"], time_of(call), text(&call["id"]));
    if session.has_just_noted(id) {
        return;
    }
    match text(&call["name"]) {
        "activate_skill" => {
            let how = if id.starts_with("activate_skill-") {
                How::Typed
            } else {
                How::Model
            };
            session.used(how, text(&arguments["name"]), None, at, id);
        }
        "read_file" => session.read(text(&arguments["file_path"]), at, id),
        "run_shell_command" => session.ran(text(&arguments["command"]), at, id),
        _ => {}
    }
}
