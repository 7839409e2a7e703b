//! What every host answers. The defaults are what most hosts do, so a host overrides only where it
//! differs.

use std::ops::Deref;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::conventions::Anchor;
use super::transcript::Transcripts;
use super::{
    Entry, GuardFile, Guarding, Launch, Listing, Offers, Setting, SkillFiles, Slip, guard,
};
use crate::files::{Environment, Node, Tree};
use crate::paths;
use crate::skill::{Document, Fault, Frontmatter, GUARD_KEY, Reading};
use crate::text::{Span, utf16_len};

pub type HostRef = &'static dyn Host;

pub trait Host: Sync + 'static {
    fn facts(&self) -> &'static Facts;

    /// What it makes of one skill's file. The document first comes without its body, which a run
    /// does not keep. A host that needs the body sets [`Reading::from_body`], and is asked again.
    fn read(&self, document: &Document) -> Reading;

    /// What it shows its model when it is started.
    fn list(&self, launch: &Launch) -> Listing;

    /// A listed entry as the model gets it.
    fn render(&self, entry: &Entry) -> String;

    /// The length of a description, as it counts against a cap.
    fn measure(&self, text: &str) -> usize {
        utf16_len(text)
    }

    /// Whether a name given to `--model` is one of its models.
    fn knows_model(&self, _name: &str) -> bool {
        false
    }

    /// The plugins that a folder offers to it.
    fn plugins<'t>(&self, _tree: &'t Tree, _folder: &'t Node) -> Offers<'t> {
        Offers::default()
    }

    /// Whether the skill in this file says that it was written for this host.
    fn is_named_by(&self, tree: &Tree, skill_file: &Node) -> bool {
        let guard_file = self.facts().guard_file.as_ref();
        guard_file.is_some_and(|file| file.beside(tree, &skill_file.path).is_some())
    }

    /// The folders whose Markdown files instruct its model, in addition to its [`Instructions`].
    fn guidance_folders(&self, _environment: &Environment) -> Vec<String> {
        Vec::new()
    }

    /// The keys that were probably written for this host, and do nothing on it.
    fn idle_keys(&self, _frontmatter: &Frontmatter) -> Vec<IdleKey> {
        Vec::new()
    }

    /// The variable that it replaces by that folder in a skill's own file, as it must be written.
    fn variable_for(&self, _anchor: Anchor) -> Option<&'static str> {
        None
    }

    /// Whether a variable of this name looks like one that it replaces by a folder.
    fn seems_to_fill(&self, _name: &str) -> bool {
        false
    }

    /// Each `$1` or the like in the body that it replaces by one word of a call's arguments. `$0` is
    /// the first.
    fn argument_places(&self, _document: &Document) -> Vec<Span> {
        Vec::new()
    }

    /// The commands that it would run when the skill is called, and refuses to. `project` is the
    /// folder whose settings count.
    fn refused_commands(
        &self,
        _document: &Document,
        _tree: &Tree,
        _project: Option<&str>,
    ) -> Vec<RefusedCommand> {
        Vec::new()
    }

    /// The subagents that it loads from a project's folder, or from a plugin's.
    fn subagents<'t>(
        &self,
        _tree: &'t Tree,
        _folder: &'t Node,
        _plugin: Option<&str>,
    ) -> Vec<Subagent<'t>> {
        Vec::new()
    }

    /// What it has of its own under this name.
    fn built_in(&self, _name: &str) -> Option<BuiltIn> {
        None
    }

    /// The files of instructions that it does not read to their end.
    fn cut_instructions<'t>(&self, _launch: &Launch<'t>) -> Vec<Cut<'t>> {
        Vec::new()
    }

    /// How to guard a skill, that is, to keep the model from starting it unasked. For most hosts
    /// that is `disable-model-invocation: true`. One with another way overrides this method and
    /// the next three.
    fn guard(&self, skill: SkillFiles) -> Guarding {
        guard::in_frontmatter(skill)
    }

    /// The same, as advice for a person.
    fn guard_advice(&self, _skill: SkillFiles) -> String {
        guard::advice_for_frontmatter()
    }

    /// Whether the author has chosen not to guard it, as by `disable-model-invocation: false`.
    fn invites_model(&self, skill: SkillFiles) -> bool {
        skill.frontmatter().flag(GUARD_KEY) == Some(false)
    }

    /// A mistake in the skill's [`Facts::guard_file`] that leaves the guard without effect.
    fn guard_slip(&self, _skill: SkillFiles) -> Option<Slip> {
        None
    }

    /// A setting that hides an entry from the model.
    fn setting_to_hide(&self, _entry: &Entry, _environment: &Environment) -> Option<Setting> {
        None
    }

    /// Where it records its sessions, if that is known.
    fn transcripts(&self) -> Option<Transcripts> {
        None
    }

    /// Its own counts of each skill's calls. The error is the path of a file that is there but
    /// cannot be read.
    fn use_counts(&self, _tree: &Tree) -> Result<UseCounts, String> {
        Ok(UseCounts::default())
    }
}

/// What is true of a host whatever the repository.
pub struct Facts {
    pub id: &'static str,
    pub name: &'static str,
    /// The release that was observed, or `None` for a host known only from its documentation.
    pub version: Option<&'static str>,
    /// Files and folders that show a repository uses this host. `A + B` takes both.
    pub markers: &'static [&'static str],
    /// Those that show only that it ships a plugin for this host, if `Host::plugins` finds one there.
    pub plugin_markers: &'static [&'static str],
    /// The folders of a project in which it looks for skills.
    pub roots: &'static [&'static str],
    /// Its folders on a person's machine.
    pub homes: &'static [Home],
    /// The frontmatter keys whose text it lists, with `KEY_JOINT` between them.
    pub listed_keys: &'static [&'static str],
    /// The most that it takes of one description, under its default settings.
    pub description_cap: Option<usize>,
    /// Whether `disable-model-invocation` in the frontmatter has any effect.
    pub reads_guard_key: bool,
    /// Whether it asks the user before the model may start a skill, which then needs no guard.
    pub asks_consent: bool,
    /// A file in the skill's folder that it reads for the guard instead.
    pub guard_file: Option<GuardFile>,
    pub instructions: Instructions,
    /// How much of an invoked skill comes back once a long conversation has been summarised.
    /// `None` if no such limit is known.
    pub compaction_tokens: Option<usize>,
    /// A sign that starts a skill on this host alone, such as the `$` of `$deploy`.
    pub call_sign: Option<char>,
}

/// A folder of the host's on a person's machine, such as `$XDG_CONFIG_HOME/acme`, or else
/// `~/.config/acme`.
pub struct Home {
    /// `XDG_CONFIG_HOME` in that example.
    pub environment_variable: Option<&'static str>,
    /// From `~`, for when the variable is not set: `.config`.
    pub default: &'static str,
    /// `acme`. It is empty if the whole folder is the host's.
    pub subfolder: &'static str,
}

/// The files that it puts into every request.
pub struct Instructions {
    /// It reads a file of this name in any folder of a project.
    pub file: &'static str,
    /// Further files, by their paths from the working folder or from a [`Home`].
    pub more: &'static [&'static str],
    /// How far it follows `@path` from one file to the next.
    pub import_hops: usize,
}

pub struct IdleKey {
    pub key: &'static str,
    /// What happens instead, to follow "so".
    pub effect: &'static str,
    pub help: &'static str,
    pub is_often_harmless: bool,
}

pub struct RefusedCommand {
    pub span: Span,
    /// As a clause.
    pub cause: String,
    pub help: String,
}

pub struct Subagent<'t> {
    pub file: &'t Node,
    /// As a call must give it.
    pub name: String,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BuiltIn {
    /// A command by which a user sets up or steers the host.
    Control,
    /// A bundled skill, or a command for daily work.
    Task,
    /// A subagent, or a command that few would miss.
    Other,
}

/// A file of instructions that passes a host's limit, alone or with those read before it.
pub struct Cut<'t> {
    pub file: &'t Node,
    pub kept_bytes: usize,
    /// Of this file and those before it.
    pub needed_bytes: usize,
    pub limit: usize,
    /// What raises the limit.
    pub setting: &'static str,
}

/// By the name of the skill's entry.
pub type UseCounts = FxHashMap<String, UseCount>;

pub struct UseCount {
    pub calls: usize,
    pub last: Option<Timestamp>,
}

impl Instructions {
    /// The convention that most hosts follow.
    pub const AGENTS_MD: Self = Self {
        file: "AGENTS.md",
        more: &[],
        import_hops: 0,
    };
}

impl Home {
    /// `None` without `--user`, as such a run looks at nothing outside the repository.
    pub fn folder(&self, environment: &Environment) -> Option<String> {
        let top = match self.environment_variable {
            Some(variable) => environment.user_folder(variable, self.default)?,
            None => environment.in_home(self.default)?,
        };
        Some(if self.subfolder.is_empty() {
            top
        } else {
            paths::join(&top, self.subfolder)
        })
    }

    pub fn join(&self, environment: &Environment, path: &str) -> Option<String> {
        Some(paths::join(&self.folder(environment)?, path))
    }
}

impl Facts {
    pub const KEY_JOINT: &str = " - ";

    /// Whether its listings were compared with the real program's.
    pub fn is_observed(&self) -> bool {
        self.version.is_some()
    }

    pub fn user_folders(&self, environment: &Environment) -> Vec<String> {
        self.homes
            .iter()
            .filter_map(|home| home.folder(environment))
            .collect()
    }

    /// The key or the file in which a skill guards itself on this host, or declines to.
    pub fn guard_name(&self) -> &'static str {
        self.guard_file.as_ref().map_or(GUARD_KEY, |file| file.path)
    }
}

/// So that `host.name` reads a fact.
impl Deref for dyn Host {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        self.facts()
    }
}

impl PartialEq for dyn Host {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
