//! What hosts share that keep their sessions in SQLite.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};

use super::Session;

const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// The sessions that `read` finds in those of `paths` that exist. A database that fails gives one
/// session that says so.
pub(in crate::hosts) fn sessions(
    paths: &[String],
    read: fn(&Connection) -> Result<Vec<Session>>,
) -> Vec<Session> {
    let mut sessions = Vec::new();
    for path in paths.iter().map(Path::new).filter(|path| path.is_file()) {
        match open(path).and_then(|database| read(&database)) {
            Ok(found) => sessions.extend(found),
            Err(_) => {
                let mut unread = Session::default();
                unread.could_not_read(path);
                sessions.push(unread);
            }
        }
    }
    sessions
}

fn open(path: &Path) -> Result<Connection> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    database.busy_timeout(LOCK_PATIENCE)?;
    Ok(database)
}
