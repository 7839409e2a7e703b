//! The coding agents, one private module each: where it finds skills, how it reads them, and what
//! it then lists.
//!
//! Callers ask a [`Host`], and never which host it is. `docs/hosts.md` says the same in words, and
//! `tests/cases` holds what the real programs answered.

pub mod conventions;
pub mod detect;
mod frontmatter;
mod guard;
mod host;
mod launch;
mod listing;
mod manifest;
mod problem;
mod shell;
mod supposition;
pub mod transcript;
pub mod upload;
mod walk;
mod xml;

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod openclaw;
mod opencode;
mod pi;

pub use guard::{GuardFile, Guarding, Hiding, Setting, SkillFiles, Slip, SlipKind, guard_on};
pub use host::{
    BuiltIn, Cut, Facts, Home, Host, HostRef, IdleKey, Instructions, RefusedCommand, Subagent,
    UseCount, UseCounts,
};
pub use launch::{Install, Launch};
pub use listing::{
    Budget, Entry, Listing, Raise, Reason, Scope, SettingEffect, SmallModel, State, Unit,
    UnreadPlugin,
};
pub use manifest::{Offers, Plugin, StatedVersion};
pub use problem::{Flaw, MovableCap, Problem, ProblemKind};
pub use supposition::Supposition;

use crate::text;

/// In the order of their ids.
pub static HOSTS: &[HostRef] = &[
    &claude_code::ClaudeCode,
    &codex::Codex,
    &copilot::Copilot,
    &cursor::Cursor,
    &gemini::Gemini,
    &openclaw::OpenClaw,
    &opencode::OpenCode::Two,
    &opencode::OpenCode::One,
    &pi::Pi,
];

pub fn ids() -> Vec<&'static str> {
    HOSTS.iter().map(|host| host.id).collect()
}

/// The error says which id may have been meant.
pub fn by_id(id: &str) -> Result<HostRef, String> {
    let found = HOSTS.iter().copied().find(|host| host.id == id);
    found.ok_or_else(|| format!("unknown host `{id}`; {}", text::suggestion(id, &ids())))
}

/// The hosts in their usual order, each once.
pub fn distinct(hosts: impl IntoIterator<Item = HostRef>) -> Vec<HostRef> {
    let mut found: Vec<HostRef> = Vec::new();
    for host in hosts {
        if !found.contains(&host) {
            found.push(host);
        }
    }
    found.sort_by_key(|host| host.id);
    found
}

/// "Codex and pi".
pub fn names(hosts: &[HostRef]) -> String {
    text::series(hosts.iter().map(|host| host.name), text::EVERY_ITEM)
}

/// "Codex skips" or "Codex and pi skip".
pub fn acting(hosts: &[HostRef], verb: &str) -> String {
    let ending = if hosts.len() == 1 { "s" } else { "" };
    format!("{} {verb}{ending}", names(hosts))
}

/// Sorts as JavaScript's `localeCompare` does, in the Unicode root order.
fn collate<T>(items: &mut [T], key: impl Fn(&T) -> &str) {
    let collator = icu_collator::Collator::try_new(Default::default(), Default::default())
        .expect("the root collation is compiled in");
    items.sort_by(|a, b| collator.compare(key(a), key(b)));
}
