//! OpenCode's database, with the tables of either version.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{How, Session, base_directory, blocks, text};
use crate::files::Environment;
use crate::paths;
use crate::skill::SKILL_FILE;

/// The table of sessions and the table of their calls, in version 2 and in version 1.
const TABLES: [(&str, &str); 2] = [("session_v2", "session_message"), ("session", "part")];

pub(super) fn sessions(environment: &Environment, host: &'static str) -> Vec<Session> {
    let read_or_note = |path: String| {
        read(&path, host).unwrap_or_else(|_| {
            let mut unread = Session {
                host,
                ..Session::default()
            };
            unread.could_not_read(Path::new(&path));
            vec![unread]
        })
    };
    databases(environment)
        .into_iter()
        .filter(|path| Path::new(path).is_file())
        .flat_map(read_or_note)
        .collect()
}

/// The one that `OPENCODE_DB` names; else `opencode.db`, and `opencode-CHANNEL.db` for each other release channel.
fn databases(environment: &Environment) -> Vec<String> {
    let Some(data) = environment.user_folder("XDG_DATA_HOME", ".local/share") else {
        return Vec::new();
    };
    let folder = paths::join(&data, "opencode");
    if let Some(named) = environment.variable("OPENCODE_DB") {
        return vec![paths::join(&folder, &paths::from_native(Path::new(named)))];
    }
    let names = std::fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    names
        .filter(|name| name.starts_with("opencode") && name.ends_with(".db"))
        .map(|name| paths::join(&folder, &name))
        .collect()
}

fn read(path: &str, host: &'static str) -> anyhow::Result<Vec<Session>> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    database.busy_timeout(Duration::from_secs(1))?;
    let time = |milliseconds| Timestamp::from_millisecond(milliseconds).ok();
    let mut sessions = FxHashMap::<String, Session>::default();
    let mut has_known_tables = false;
    for (session_table, call_table) in TABLES {
        if !database.table_exists(None, session_table)?
            || !database.table_exists(None, call_table)?
        {
            continue;
        }
        has_known_tables = true;
        let mut query = database.prepare(&format!(
            "SELECT id, directory, time_created FROM {session_table}"
        ))?;
        for row in query.query_map([], |row| {
            Ok((
                row.get::<_, String>(0)?,
                row.get::<_, String>(1)?,
                time(row.get(2)?),
            ))
        })? {
            let (id, cwd, created) = row?;
            // A fork copies its parent's calls with their ids, but as new rows.
            sessions.entry(id.clone()).or_insert(Session {
                host,
                id,
                cwd: cwd.replace('\\', "/"),
                first: created,
                last: created,
                is_fork: true,
                ..Session::default()
            });
        }
        let mut query = database.prepare(&format!(
            "SELECT session_id, time_created, data FROM {call_table} WHERE data LIKE '%skill%'"
        ))?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let Some(session) = sessions.get_mut(&row.get::<_, String>(0)?) else {
                continue;
            };
            let at = time(row.get(1)?);
            session.last = session.last.max(at);
            match row
                .get_ref(2)?
                .as_bytes()
                .ok()
                .and_then(|data| serde_json::from_slice::<Value>(data).ok())
            {
                Some(data) => blocks(data.get("content").unwrap_or(&data))
                    .iter()
                    .for_each(|part| take(part, session, at, call_table == "part")),
                None => session.passed_over.torn_lines += 1,
            }
        }
    }
    anyhow::ensure!(has_known_tables, "its tables are those of no known version");
    Ok(sessions.into_values().collect())
}

fn take(part: &Value, session: &mut Session, at: Option<Timestamp>, may_be_typed: bool) {
    let first = |values: [&Value; 2]| {
        values
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or_default()
            .to_owned()
    };
    let (state, input) = (&part["state"], &part["state"]["input"]);
    let started = [&state["time"]["start"], &part["time"]["created"]]
        .into_iter()
        .find_map(Value::as_i64);
    let id = format!(
        "{} {}",
        first([&part["callID"], &part["id"]]),
        started.or(at.map(|at| at.as_millisecond())).unwrap_or(0)
    );
    match (
        text(&part["type"]),
        first([&part["tool"], &part["name"]]).as_str(),
    ) {
        ("text", _) if may_be_typed && part.get("time").is_none() => {
            if let Some(path) = base_directory(text(&part["text"])) {
                session.used(
                    How::Typed,
                    "",
                    Some(path.trim_start_matches("file://")),
                    at,
                    &id,
                );
            }
        }
        _ if state["status"] != "completed" => {}
        ("tool", "skill") => {
            let folder = first([&state["metadata"]["directory"], &state["metadata"]["dir"]]);
            let path = (!folder.is_empty()).then(|| paths::join(&folder, SKILL_FILE));
            session.used(
                How::Model,
                &first([&input["id"], &input["name"]]),
                path.as_deref(),
                at,
                &id,
            );
        }
        ("tool", "read") => session.read(&first([&input["path"], &input["filePath"]]), at, &id),
        ("tool", "bash" | "shell") => session.ran(text(&input["command"]), at, &id),
        _ => {}
    }
}
