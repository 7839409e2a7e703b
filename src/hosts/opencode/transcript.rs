//! OpenCode's database of sessions, with the tables of either version.

use std::path::Path;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rusqlite::Connection;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::facts::DATA_HOME;
use crate::files::Environment;
use crate::hosts::transcript::record::{base_directory, blocks, text};
use crate::hosts::transcript::{How, Session, database};
use crate::paths;
use crate::skill::SKILL_FILE;

struct Tables {
    sessions: &'static str,
    calls: &'static str,
    /// Whether a skill that the user has typed can be told among the calls.
    shows_typed_skills: bool,
}

/// Those of version 2, and those of version 1.
const TABLES: [Tables; 2] = [
    Tables {
        sessions: "session_v2",
        calls: "session_message",
        shows_typed_skills: false,
    },
    Tables {
        sessions: "session",
        calls: "part",
        shows_typed_skills: true,
    },
];

/// By id.
type Sessions = FxHashMap<String, Session>;

pub(super) fn sessions(environment: &Environment) -> Vec<Session> {
    database::sessions(&databases(environment), read)
}

/// The one that `OPENCODE_DB` names; else `opencode.db`, and `opencode-CHANNEL.db` for each other
/// release channel.
fn databases(environment: &Environment) -> Vec<String> {
    let Some(folder) = DATA_HOME.folder(environment) else {
        return Vec::new();
    };
    if let Some(named) = environment.variable("OPENCODE_DB") {
        return vec![paths::join(&folder, &paths::from_native(Path::new(named)))];
    }
    let Ok(entries) = std::fs::read_dir(&folder) else {
        return Vec::new();
    };
    let names = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    names
        .filter(|name| name.starts_with("opencode") && name.ends_with(".db"))
        .map(|name| paths::join(&folder, &name))
        .collect()
}

fn read(database: &Connection) -> Result<Vec<Session>> {
    let mut sessions = Sessions::default();
    let mut has_known_tables = false;
    for tables in &TABLES {
        if database.table_exists(None, tables.sessions)?
            && database.table_exists(None, tables.calls)?
        {
            has_known_tables = true;
            add_sessions(database, tables, &mut sessions)?;
            add_calls(database, tables, &mut sessions)?;
        }
    }
    ensure!(has_known_tables, "its tables are those of no known version");
    Ok(sessions.into_values().collect())
}

fn add_sessions(database: &Connection, tables: &Tables, sessions: &mut Sessions) -> Result<()> {
    let mut query = database.prepare(&format!(
        "SELECT id, directory, time_created FROM {}",
        tables.sessions
    ))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let mut session = Session::default();
        session.started(&row.get::<_, String>(0)?, &row.get::<_, String>(1)?);
        session.first = Timestamp::from_millisecond(row.get(2)?).ok();
        session.last = session.first;
        // A fork copies its parent's calls with their ids, but as new rows.
        session.is_fork = true;
        sessions.entry(session.id.clone()).or_insert(session);
    }
    Ok(())
}

fn add_calls(database: &Connection, tables: &Tables, sessions: &mut Sessions) -> Result<()> {
    let mut query = database.prepare(&format!(
        "SELECT session_id, time_created, data FROM {} WHERE data LIKE '%skill%'",
        tables.calls
    ))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let Some(session) = sessions.get_mut(&row.get::<_, String>(0)?) else {
            continue;
        };
        let at = Timestamp::from_millisecond(row.get(1)?).ok();
        session.last = session.last.max(at);
        let Ok(data) =
            serde_json::from_slice::<Value>(row.get_ref(2)?.as_bytes().unwrap_or_default())
        else {
            session.passed_over.torn_lines += 1;
            continue;
        };
        for part in blocks(data.get("content").unwrap_or(&data)) {
            match text(&part["type"]) {
                "text" if tables.shows_typed_skills => take_typed(part, at, session),
                "tool" if part["state"]["status"] == "completed" => take_call(part, at, session),
                _ => {}
            }
        }
    }
    Ok(())
}

/// The two versions have different keys for the same thing.
fn either<'a>(object: &'a Value, keys: [&str; 2]) -> &'a str {
    keys.iter()
        .find_map(|key| object[key].as_str())
        .unwrap_or_default()
}

fn id_of(part: &Value, at: Option<Timestamp>) -> String {
    let started = part["state"]["time"]["start"]
        .as_i64()
        .or(part["time"]["created"].as_i64());
    let time = started.or(at.map(|at| at.as_millisecond())).unwrap_or(0);
    format!("{} {time}", either(part, ["callID", "id"]))
}

/// The model's own texts have a time, and the user's have none.
fn take_typed(part: &Value, at: Option<Timestamp>, session: &mut Session) {
    if part.get("time").is_none()
        && let Some(path) = base_directory(text(&part["text"]))
    {
        session.used(
            How::Typed,
            "",
            Some(path.trim_start_matches("file://")),
            at,
            &id_of(part, at),
        );
    }
}

fn take_call(part: &Value, at: Option<Timestamp>, session: &mut Session) {
    let (input, id) = (&part["state"]["input"], id_of(part, at));
    match either(part, ["tool", "name"]) {
        "skill" => {
            let folder = either(&part["state"]["metadata"], ["directory", "dir"]);
            let path = (!folder.is_empty()).then(|| paths::join(folder, SKILL_FILE));
            session.used(
                How::Model,
                either(input, ["id", "name"]),
                path.as_deref(),
                at,
                &id,
            );
        }
        "read" => session.read(either(input, ["path", "filePath"]), at, &id),
        "bash" | "shell" => session.ran(text(&input["command"]), at, &id),
        _ => {}
    }
}
