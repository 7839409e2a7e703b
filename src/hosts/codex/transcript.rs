//! `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, and the archived and the compressed ones.

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::facts::HOME;
use crate::hosts::transcript::record::{between, blocks, text, text_of, time_of};
use crate::hosts::transcript::{Format, How, Session, Use, shell};
use crate::paths;
use crate::skill::SKILL_FILE;

pub(super) static FORMAT: Format = Format {
    folders: |environment| {
        ["sessions", "archived_sessions"]
            .iter()
            .filter_map(|name| HOME.join(environment, name))
            .collect()
    },
    is_transcript: |_| true,
    cwd_of: None,
    needles: &["SKILL.md", "\"session_meta\""],

    failure: None,
    writes_times: true,
    take,
};

/// Starts the id of a read that is known only from the model's call. Older rollouts have nothing
/// else.
const CALL: &str = "call ";
const FAILURE_MARKS: [&str; 3] = ["exited with code ", "Exit code: ", "\"exit_code\":"];

fn take(record: &Value, session: &mut Session) -> bool {
    let at = time_of(record);
    // The oldest rollouts have their items bare.
    let (kind, payload) = match record.get("payload") {
        Some(payload) => (text(&record["type"]), payload),
        None => ("", record),
    };
    match (kind, text(&payload["type"])) {
        ("session_meta", _) => take_start(payload, session),
        ("response_item" | "", "message") => take_message(payload, session, at),
        ("response_item" | "", "function_call" | "local_shell_call" | "custom_tool_call") => {
            take_call(payload, session, at)
        }
        ("response_item" | "", "function_call_output") if has_failed(&payload["output"]) => {
            session.failed(&format!("{CALL}{}", text(&payload["call_id"])));
        }
        ("event_msg", "item_completed") if payload["item"]["type"] == "CommandExecution" => {
            take_execution(payload, session, at);
        }
        ("", kind) => return ["", "function_call_output", "reasoning"].contains(&kind),
        (kind, _) => {
            return [
                "response_item",
                "event_msg",
                "compacted",
                "turn_context",
                "world_state",
            ]
            .contains(&kind);
        }
    }
    true
}

fn take_start(payload: &Value, session: &mut Session) {
    // A fork repeats its parent's first record after its own.
    if !session.id.is_empty() {
        session.is_fork |= payload["id"] != *session.id;
        return;
    }
    session.started(text(&payload["id"]), text(&payload["cwd"]));
    session.is_fork = payload["forked_from_id"].is_string();
}

fn take_message(payload: &Value, session: &mut Session, at: Option<Timestamp>) {
    for message in blocks(&payload["content"]).iter().map(text_of) {
        if payload["role"] == "user" && message.starts_with("<skill>\n<name>") {
            let name = between(message, "<name>", "</name>").unwrap_or_default();
            session.used(
                How::Typed,
                name,
                between(message, "<path>", "</path>"),
                at,
                text(&payload["id"]),
            );
        } else if payload["role"] == "developer"
            && let Some((_, listing)) = message.split_once("### Available skills\n")
        {
            session.saw_listed(
                listing.lines().filter_map(|line| between(line, "- ", ": ")),
                at,
            );
        }
    }
}

fn take_call(payload: &Value, session: &mut Session, at: Option<Timestamp>) {
    let id = format!("{CALL}{}", text(&payload["call_id"]));
    let parsed = serde_json::from_str(text(&payload["arguments"])).unwrap_or_default();
    let arguments = payload.get("action").unwrap_or(&parsed);
    let command = match arguments.get("cmd").unwrap_or(&arguments["command"]) {
        Value::Array(words) => shlex::try_join(words.iter().map(text)).unwrap_or_default(),
        line => text(line).to_owned(),
    };
    let folder = text(
        arguments
            .get("workdir")
            .unwrap_or(&arguments["working_directory"]),
    );
    let in_script =
        commands_in_script(text(&payload["input"])).filter(|_| payload["name"] == "exec");
    for path in [command]
        .into_iter()
        .chain(in_script)
        .flat_map(|command| shell::files_read(&command))
    {
        session.read(&shell::in_folder(folder, &path), at, &id);
    }
}

/// The `exec` tool takes JavaScript, in which each command follows `cmd:` as a string.
fn commands_in_script(script: &str) -> impl Iterator<Item = String> {
    script.split("cmd").skip(1).filter_map(|rest| {
        let string = rest.trim_start_matches('"').strip_prefix(':')?;
        serde_json::Deserializer::from_str(string)
            .into_iter()
            .next()?
            .ok()
    })
}

/// The status stands before the command's own output.
fn has_failed(output: &Value) -> bool {
    let header = text(output).split("Output:").next().unwrap_or_default();
    let status = FAILURE_MARKS
        .iter()
        .find_map(|mark| header.rsplit_once(mark));
    status.is_some_and(|(_, status)| !status.trim_start().starts_with('0'))
}

/// This item knows better than the call before it, which holds the same command.
fn take_execution(payload: &Value, session: &mut Session, at: Option<Timestamp>) {
    let item = &payload["item"];
    let folder =
        percent_decode_str(text(&item["cwd"]).trim_start_matches("file://")).decode_utf8_lossy();
    let id = format!("{} {}", text(&item["id"]), payload["started_at_ms"]);
    for command in blocks(&item["parsed_cmd"]) {
        let read = match text(&command["type"]) {
            "read" => vec![text(&command["path"]).to_owned()],
            "unknown" => shell::files_read(text(&command["cmd"])),
            _ => Vec::new(),
        };
        for path in read.iter().map(|path| shell::in_folder(&folder, path)) {
            forget_call(session, &path);
            if item["exit_code"] == 0 {
                session.read(&path, at, &id);
            }
        }
    }
}

/// The two may spell a path differently, so the skill's folder name stands for it.
fn forget_call(session: &mut Session, path: &str) {
    const RECENT: usize = 20;
    let is_that_call = |earlier: &Use| {
        let folder = earlier.path.as_deref().map(paths::folder_name);
        earlier.id.starts_with(CALL) && folder == Some(paths::folder_name(&paths::normalize(path)))
    };
    let from_the_end = session
        .uses
        .iter()
        .rev()
        .take(RECENT)
        .position(is_that_call);
    if let Some(from_the_end) = from_the_end.filter(|_| paths::name(path) == SKILL_FILE) {
        session.uses.remove(session.uses.len() - 1 - from_the_end);
    }
}
