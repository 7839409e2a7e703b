//! The coding agents, one module each: where it finds skills, how it reads them, and what it then lists.
//!
//! `docs/hosts.md` says the same in words, and `tests/cases` holds what the real programs answered.

mod frontmatter;
mod launch;
mod listing;
mod walk;

pub mod claude_code;
pub mod codex;
mod copilot;
mod cursor;
mod opencode;
mod pi;

pub use launch::{Install, Launch, Plugin};
pub use listing::{Budget, Entry, Listing, Problem, ProblemKind, Raise, Reason, Scope, State};

use crate::files::{Environment, Node, Tree};
use crate::skill::{Document, Fault, FaultKind, Reading};

pub static HOSTS: &[&Host] = &[
    &claude_code::HOST,
    &codex::HOST,
    &copilot::HOST,
    &cursor::HOST,
    &opencode::HOST,
    &opencode::HOST_V1,
    &pi::HOST,
];

pub struct Host {
    pub id: &'static str,
    pub name: &'static str,
    /// The release that was observed, or `None` for a host known only from its documentation.
    pub version: Option<&'static str>,
    /// Files and folders that show a repository uses this host.
    pub markers: &'static [&'static str],
    /// The folders of a project in which it looks for skills.
    pub roots: &'static [&'static str],
    /// Its folders on a person's machine: a variable, the folder in the home that this replaces, and a path below that.
    pub homes: &'static [(&'static str, &'static str, &'static str)],
    pub guard: Guard,
    /// The frontmatter keys whose text it lists, and how it counts that text against a cap.
    pub listed_keys: &'static [&'static str],
    pub measure: fn(&str) -> usize,
    /// Whether a name given to `--model` is one of its models.
    pub knows_model: fn(&str) -> bool,
    read: fn(&Document) -> Reading,
    list: for<'t> fn(&Launch<'t, '_>) -> Listing<'t>,
    /// The plugins that a folder offers to this host.
    pub plugins: for<'t> fn(&'t Tree<'t>, &'t Node) -> Vec<Plugin<'t>>,
    /// An entry as the model gets it.
    pub render: fn(&Entry) -> String,
}

/// How a skill keeps the model from starting it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// `disable-model-invocation: true`.
    Frontmatter,
    /// Codex's `agents/openai.yaml`.
    Sidecar,
    /// Nothing in the skill does; this says what works.
    Elsewhere(&'static str),
}

impl Host {
    pub fn by_id(id: &str) -> Option<&'static Self> {
        HOSTS.iter().copied().find(|host| host.id == id)
    }

    pub fn user_folders<'a>(
        &self,
        environment: &'a Environment,
    ) -> impl Iterator<Item = String> + use<'a> {
        self.homes.iter().filter_map(|(variable, folder, below)| {
            Some(crate::paths::join(
                &environment.user_folder(variable, folder)?,
                below,
            ))
        })
    }

    pub fn read<'d>(&self, document: &'d Document) -> &'d Reading {
        document.reading(self.id, || match &document.unreadable {
            Some(cause) => Fault::new(FaultKind::File, cause, 0..0).into(),
            None => (self.read)(document),
        })
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

pub fn ids() -> Vec<&'static str> {
    HOSTS.iter().map(|host| host.id).collect()
}

/// The hosts in their usual order, each once.
pub fn distinct(hosts: impl IntoIterator<Item = &'static Host>) -> Vec<&'static Host> {
    let mut found: Vec<&'static Host> = Vec::new();
    for host in hosts {
        if !found.contains(&host) {
            found.push(host);
        }
    }
    found.sort_by_key(|host| host.id);
    found
}

/// "Codex and pi".
pub fn names(hosts: &[&Host]) -> String {
    crate::text::series(hosts.iter().map(|host| host.name), HOSTS.len())
}

/// "Codex skips" or "Codex and pi skip".
pub fn acting(hosts: &[&Host], verb: &str) -> String {
    format!(
        "{} {verb}{}",
        names(hosts),
        if hosts.len() == 1 { "s" } else { "" }
    )
}

fn no_plugins<'t>(_: &'t Tree, _: &'t Node) -> Vec<Plugin<'t>> {
    Vec::new()
}

/// Sorts as JavaScript's `localeCompare` does, in the Unicode root order.
fn collate<T>(items: &mut [T], key: impl Fn(&T) -> &str) {
    let collator = icu_collator::Collator::try_new(Default::default(), Default::default())
        .expect("the root collation is compiled in");
    items.sort_by(|a, b| collator.compare(key(a), key(b)));
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}

/// The length of `escape_xml(text)` in UTF-16 units.
fn escaped_xml_len(text: &str) -> usize {
    let added = |byte| {
        u8::from(byte == b'&') * 4
            + u8::from(byte == b'<' || byte == b'>') * 3
            + u8::from(byte == b'"' || byte == b'\'') * 5
    };
    crate::text::utf16_len(text)
        + text
            .bytes()
            .map(|byte| usize::from(added(byte)))
            .sum::<usize>()
}

/// A `<skill>` element, one field a line.
fn skill_element(indent: &str, fields: [(&str, &str); 3]) -> String {
    let fields = fields.map(|(tag, text)| format!("{indent}  <{tag}>{text}</{tag}>\n"));
    format!("{indent}<skill>\n{}{indent}</skill>\n", fields.concat())
}
