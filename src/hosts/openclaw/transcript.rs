//! `~/.openclaw/agents/AGENT/agent/openclaw-agent.sqlite`, whose events have the shape of pi's.

use std::io::Read;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, Row};
use serde_json::Value;

use super::facts::HOME;
use crate::files::Environment;
use crate::hosts::pi;
use crate::hosts::transcript::record::{blocks, text, text_of, time_of};
use crate::hosts::transcript::{How, Session, database};
use crate::paths;

/// The host stores no larger event.
const MAX_EVENT_BYTES: u64 = 4 << 20;

pub(super) fn sessions(environment: &Environment) -> Vec<Session> {
    let agents = HOME
        .join(environment, "agents")
        .and_then(|folder| std::fs::read_dir(folder).ok());
    let databases = agents
        .into_iter()
        .flatten()
        .flatten()
        .map(|agent| agent.path().join("agent/openclaw-agent.sqlite"));
    database::sessions(
        &Vec::from_iter(databases.map(|path| paths::from_native(&path))),
        read,
    )
}

fn read(database: &Connection) -> Result<Vec<Session>> {
    let mut query = database.prepare(
        "SELECT session_id, event_json, event_zstd FROM transcript_events ORDER BY session_id, seq",
    )?;
    let mut rows = query.query([])?;
    let (mut sessions, mut current) = (Vec::<Session>::new(), None);
    while let Some(row) = rows.next()? {
        let id: String = row.get(0)?;
        if current.as_ref() != Some(&id) {
            sessions.push(Session::named(&id));
            current = Some(id);
        }
        let session = sessions.last_mut().expect("one was just added");
        match event_in(row) {
            Ok(event) => take(&event, session),
            Err(_) => session.passed_over.torn_lines += 1,
        }
    }
    Ok(sessions)
}

fn event_in(row: &Row) -> Result<Value> {
    if let Some(json) = row.get_ref(1)?.as_bytes_or_null()? {
        return Ok(serde_json::from_slice(json)?);
    }
    let compressed = zstd::Decoder::new(row.get_ref(2)?.as_blob()?)?;
    Ok(serde_json::from_reader(std::io::BufReader::new(
        compressed.take(MAX_EVENT_BYTES),
    ))?)
}

fn take(event: &Value, session: &mut Session) {
    let at = time_of(event);
    session.first = session.first.or(at);
    session.last = session.last.max(at);
    let is_known = pi::transcript::take(event, session);
    session.count_record(is_known);
    if event["message"]["role"] == "user" {
        for block in blocks(&event["message"]["content"]) {
            take_typed(text_of(block), at, text(&event["id"]), session);
        }
    }
}

/// `/NAME` or `/skill NAME` at the start, or `$NAME` anywhere. The host leaves them as typed.
fn take_typed(message: &str, at: Option<Timestamp>, id: &str, session: &mut Session) {
    let command = message
        .strip_prefix("/skill ")
        .or(message.strip_prefix('/'));
    let mentions = message
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('$'));
    for typed in command.into_iter().chain(mentions) {
        let name = typed
            .split(|sign: char| !sign.is_alphanumeric() && !"-_/".contains(sign))
            .next()
            .unwrap_or_default();
        // Not a path, a price or a variable of the shell.
        if name.starts_with(char::is_lowercase) && !name.contains('/') {
            session.used(How::Typed, name, None, at, id);
        }
    }
}
