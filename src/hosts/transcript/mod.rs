//! What hosts share in reading their transcripts. Only names, paths and times come out, never a
//! conversation's text.

pub(super) mod database;
mod lines;
pub(super) mod record;
mod session;
pub(super) mod shell;

pub use lines::{Format, Reader};
pub use session::{How, PassedOver, Session, Use};

use crate::files::Environment;

/// How a host keeps its sessions.
#[derive(Clone, Copy)]
pub enum Transcripts {
    /// One file of JSON lines for each.
    Lines(&'static Format),
    /// All in one store. Hosts that give the same name share it.
    Database {
        name: &'static str,
        read: fn(&Environment) -> Vec<Session>,
    },
}
