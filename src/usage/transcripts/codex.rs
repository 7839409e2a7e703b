//! `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, and the archived ones.

use std::sync::OnceLock;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{Format, How, Session, between, blocks, shell, text, text_of, time_of};
use crate::paths;

static FINDER: OnceLock<regex::bytes::Regex> = OnceLock::new();

pub(super) static FORMAT: Format = Format {
    host: "codex",
    folders: |place| {
        place
            .user_folder("CODEX_HOME", ".codex")
            .iter()
            .flat_map(|home| ["sessions", "archived_sessions"].map(|name| paths::join(home, name)))
            .collect()
    },
    is_transcript: |_| true,
    needles: &["SKILL.md", "\"session_meta\""],
    finder: &FINDER,
    failure: None,
    take,
};

fn take(record: &Value, session: &mut Session) -> bool {
    let (payload, at) = (&record["payload"], time_of(record));
    match (text(&record["type"]), text(&payload["type"])) {
        // A fork repeats its parent's first record after its own.
        ("session_meta", _) if !session.id.is_empty() => session.is_fork |= payload["id"] != *session.id,
        ("session_meta", _) => {
            (session.id, session.cwd) = (text(&payload["id"]).to_owned(), text(&payload["cwd"]).replace('\\', "/"));
            session.is_fork = payload["forked_from_id"].is_string();
        }
        ("response_item", "message") => {
            for message in blocks(&payload["content"]).iter().map(text_of) {
                if payload["role"] == "user" && message.starts_with("<skill>\n<name>") {
                    let name = between(message, "<name>", "</name>").unwrap_or_default();
                    session.used(How::Typed, name, between(message, "<path>", "</path>"), at, text(&payload["id"]));
                } else if let Some((_, listing)) =
                    message.split_once("### Available skills\n").filter(|_| payload["role"] == "developer")
                {
                    session.saw_listed(listing.lines().filter_map(|line| between(line, "- ", ": ")), at);
                }
            }
        }
        // The call that precedes this item holds the same command, so only the item counts.
        ("event_msg", "item_completed")
            if payload["item"]["type"] == "CommandExecution" && payload["item"]["exit_code"] == 0 =>
        {
            let item = &payload["item"];
            let folder = percent_decode_str(text(&item["cwd"]).trim_start_matches("file://")).decode_utf8_lossy();
            let id = format!("{} {}", text(&item["id"]), payload["started_at_ms"]);
            for command in blocks(&item["parsed_cmd"]) {
                let read = match text(&command["type"]) {
                    "read" => vec![text(&command["path"]).to_owned()],
                    "unknown" => shell::files_read(text(&command["cmd"])),
                    _ => Vec::new(),
                };
                read.iter().for_each(|path| {
                    session.read(
                        &if path.starts_with('~') { path.clone() } else { paths::join(&folder, path) },
                        at,
                        &id,
                    )
                });
            }
        }
        (kind, _) => return ["response_item", "event_msg", "compacted", "turn_context", "world_state"].contains(&kind),
    }
    true
}
