//! A text that names a skill, a command or a subagent which does not exist.
//!
//! A name that is not here may be a route, an example, or a skill of the reader's own. So each form
//! of call needs its own evidence that the name was meant for something of this repository.

mod departed;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shared::{Context, Finding, Fix, Safety, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::files::Node;
use crate::hosts::HOSTS;
use crate::project::{Roster, Skill, Text, last_part};
use crate::skill::illustration::{has_stand_in, is_name_in_doubt};
use crate::skill::{Audience, Call, CallForm, Document, prose};
use crate::{paths, text};

pub static RULE: Rule = Rule {
    id: "unknown-skill-called",
    page: include_str!("../../../rules/unknown-skill-called.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

/// With this many of its `/names` known, a text is speaking of commands.
const FEWEST_KNOWN_COMMANDS: usize = 2;
/// The key of such a finding. No name has a space.
const TYPE_LACKS_PREFIX: &str = "no prefix";
const MOST_SLIPS: usize = 3;
/// These keep the work for one file bounded.
const MAX_CALLS_REPORTED: usize = 200;
const MAX_NAMES_COMPARED: usize = 500;

/// A name that nothing answers to.
struct Unknown {
    is_sure: bool,
    meant: Option<String>,
}

impl Unknown {
    fn sure(meant: Option<String>) -> Self {
        Self {
            is_sure: true,
            meant,
        }
    }
}

struct Reader<'a> {
    cx: &'a Context<'a>,
    roster: &'a Roster,
    file: &'a Node,
    calls: &'a [Call],
    /// The prefix under which the file's own skill is listed.
    plugin: Option<&'a str>,
    speaks_of_commands: bool,
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    out.extend(departed::check(cx));
    let mut roster = None;
    let mut found = Vec::new();
    for (file, owner) in cx.calling_files() {
        let calls = &*cx.tree.summary(file).calls;
        let is_ours =
            |skill: &Skill| skill.origin.is_edited_here() && !Text { skill, file }.teaches();
        if calls.is_empty() || !owner.is_none_or(is_ours) {
            continue;
        }
        let roster = roster.get_or_insert_with(|| Roster::of(cx));
        let mut names = owner
            .into_iter()
            .flat_map(|skill| cx.appearances(skill))
            .map(|one| &one.entry.name);
        let plugin = names.find_map(|name| Some(name.split_once(':')?.0));
        let speaks_of_commands = speaks_of_commands(roster, calls);
        Reader {
            cx,
            roster,
            file,
            calls,
            plugin,
            speaks_of_commands,
        }
        .check(&mut found);
    }
    // A plugin that never writes the prefix may be made for another way of installing it.
    let lacks_prefix = |finding: &&mut Finding| finding.key == TYPE_LACKS_PREFIX;
    let habit: Vec<_> = found.iter_mut().filter(lacks_prefix).collect();
    if habit.len() > MOST_SLIPS {
        habit
            .into_iter()
            .for_each(|finding| finding.severity = Severity::Note);
    }
    out.extend(found);
}

fn speaks_of_commands(roster: &Roster, calls: &[Call]) -> bool {
    let with_slash = calls.iter().filter(|call| call.sign == Some('/'));
    let names = FxHashSet::from_iter(with_slash.map(|call| &*call.name));
    let known = names.iter().filter(|name| roster.is_anywhere(name)).count();
    known >= FEWEST_KNOWN_COMMANDS && 3 * known >= 2 * names.len()
}

/// "A **read-only** agent" describes one, and "install the `logging` agent" is no subagent.
fn is_other_agent(document: &Document, call: &Call) -> bool {
    const HANDING_OVER: &str =
        "ask call delegate dispatch invoke launch spawn to use using via with";
    let words: Vec<_> =
        prose::words(prose::sentence_before(&document.text, call.span.start)).collect();
    let is_handed_work = match words[..] {
        [] => true,
        [.., verb, "the"] | [.., verb] => prose::is_among(verb, HANDING_OVER),
    };
    call.form == CallForm::SubagentWords && !is_handed_work
}

fn misspelt<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> Option<String> {
    text::within_two_letters(name, known.take(MAX_NAMES_COMPARED)).map(str::to_owned)
}

/// The host looks such a name up as it stands. In prose, the model finds the one that is meant.
fn needs_exact_subagent(call: &Call) -> bool {
    matches!(call.form, CallForm::Fork | CallForm::SubagentType)
}

fn is_built_in(name: &str) -> bool {
    HOSTS.iter().any(|host| host.built_in(name).is_some())
}

impl Reader<'_> {
    fn check(&self, out: &mut Vec<Finding>) {
        let is_departed = |name: &str| {
            self.cx
                .departed()
                .binary_search_by(|one| (*one.name).cmp(name))
                .is_ok()
        };

        let judged = self
            .calls
            .iter()
            .filter_map(|call| Some((call, self.judge(call)?)));
        let unknown: Vec<_> = judged
            .filter(|(call, _)| !is_departed(&call.name))
            .take(MAX_CALLS_REPORTED)
            .collect();
        let Some(document) = unknown.first().and_then(|_| self.cx.tree.open(self.file)) else {
            return;
        };
        // Lacking the prefix is one slip, however many subagents a file names.
        let mut by_cause = FxHashMap::<_, Vec<_>>::default();
        for (call, unknown) in &unknown {
            let is_in_frontmatter = matches!(call.form, CallForm::Preload | CallForm::Fork);
            if is_in_frontmatter
                || !(is_other_agent(&document, call) || is_name_in_doubt(&document, &call.span))
            {
                let cause = match call.form {
                    CallForm::SubagentType if self.lacks_prefix(call) => TYPE_LACKS_PREFIX,
                    _ => &*call.name,
                };

                by_cause.entry(cause).or_default().push((*call, unknown));
            }
        }
        out.extend(
            by_cause
                .into_iter()
                .map(|(cause, places)| self.finding(&places).key(cause)),
        );
    }

    fn judge(&self, call: &Call) -> Option<Unknown> {
        let name = &*call.name;
        if call.sign == Some('$') || has_stand_in(name) || is_built_in(name) {
            return None;
        }
        if self.lacks_prefix(call) {
            return self.judge_lacking_prefix(name);
        }
        if let Some((prefix, _)) = name.split_once(':') {
            return self.judge_prefixed(call, prefix);
        }
        if call.form == CallForm::Preload && !self.roster.is_loaded(name) {
            // It may be a skill of a plugin that is enabled, and is not here.
            let mut listings = self.cx.views.iter().map(|view| &view.listing);
            let is_sure = listings.all(|listing| listing.unread_plugins.is_empty());
            return Some(Unknown {
                is_sure,
                meant: None,
            });
        }
        if self.roster.is_anywhere(name) {
            return None;
        }
        match call.form {
            CallForm::Fork => Some(Unknown::sure(None)),
            _ if !name.contains('-') => None,
            form if !form.names_a_subagent() => self.judge_bare_skill(call),
            _ if self.roster.has_subagents() => {
                Some(Unknown::sure(misspelt(name, self.roster.subagents())))
            }
            _ => None,
        }
    }

    fn judge_lacking_prefix(&self, name: &str) -> Option<Unknown> {
        let meant = self.roster.with_prefix(name, self.plugin)?;
        // No caller reads a subagent's own note on how to call it.
        let is_about_itself = self.cx.skill_at(&self.file.path).is_none()
            && self.file.name().strip_suffix(".md") == Some(name);
        let gives_both = || {
            self.calls
                .iter()
                .take(MAX_NAMES_COMPARED)
                .any(|call| *call.name == *meant)
        };
        (!is_about_itself && !gives_both()).then(|| Unknown::sure(Some(meant.to_owned())))
    }

    fn judge_prefixed(&self, call: &Call, prefix: &str) -> Option<Unknown> {
        let (name, member) = (&*call.name, last_part(&call.name));
        if !self.roster.is_prefix(prefix) {
            return None;
        }
        if needs_exact_subagent(call) {
            return (!self.roster.is_subagent(name)).then(|| Unknown::sure(None));
        }
        let is_known = self.roster.is_anywhere(name) || self.roster.has_member(prefix, member);
        (!is_known).then(|| Unknown::sure(self.nearest_member(prefix, member)))
    }

    fn judge_bare_skill(&self, call: &Call) -> Option<Unknown> {
        let (first_word, rest) = call.name.split_once('-')?;
        if let Some(meant) = self.sibling_at_end(call) {
            return Some(Unknown::sure(Some(meant)));
        }
        let is_ordered = call.audience != Audience::Nobody;
        let is_named = match call.form {
            CallForm::Sign => is_ordered || self.speaks_of_commands,
            CallForm::Words | CallForm::ToolCall => is_ordered,
            _ => false,
        };
        // Any other name may well be one of the reader's own skills.
        let is_of_a_family = call.form == CallForm::Sign
            && (call.audience == Audience::Model || self.roster.starts_a_name(first_word));
        let meant = is_named.then(|| misspelt(&call.name, self.roster.loaded()))?;
        Some(Unknown {
            is_sure: meant.is_some() || is_of_a_family || self.roster.is_loaded(rest),
            meant,
        })
    }

    /// The skill of the same plugin that the name gives with more words before it, as it may have
    /// been called before it moved into the plugin.
    fn sibling_at_end(&self, call: &Call) -> Option<String> {
        let (plugin, name) = (self.plugin?, &*call.name);
        let mut splits = name
            .match_indices('-')
            .map(|(at, _)| (&name[..at], &name[at + 1..]));
        let (front, sibling) = splits.find(|(_, end)| self.roster.has_member(plugin, end))?;
        let is_marked_as_skill = call.form != CallForm::Unmarked;
        let is_itself = paths::folder_name(&self.file.path) == sibling;
        (plugin.starts_with(front) || (is_marked_as_skill && !is_itself))
            .then(|| format!("{plugin}:{sibling}"))
    }

    fn lacks_prefix(&self, call: &Call) -> bool {
        needs_exact_subagent(call)
            && !self.roster.is_subagent(&call.name)
            && self.roster.with_prefix(&call.name, self.plugin).is_some()
    }

    fn nearest_member(&self, prefix: &str, name: &str) -> Option<String> {
        let members = || self.roster.members(prefix);
        let near = text::one_word_apart(name, members().take(MAX_NAMES_COMPARED))
            .map(str::to_owned)
            .or_else(|| misspelt(name, members()))?;

        Some(format!("{prefix}:{near}"))
    }

    fn finding(&self, places: &[(&Call, &Unknown)]) -> Finding {
        let (call, unknown) = places[0];
        let name = &call.name;
        let title = match call.form {
            _ if self.lacks_prefix(call) => {
                format!("No subagent answers to `{name}`, since a plugin's needs its prefix")
            }
            CallForm::Preload => {
                format!("This subagent preloads `{name}`, but no skill of that name is loaded")
            }
            form if form.names_a_subagent() => format!("This repository has no subagent `{name}`"),
            _ => format!("This repository has no skill or command `{name}`"),
        };
        let is_sure = places.iter().any(|(_, unknown)| unknown.is_sure);
        let finding = Finding::new(&self.file.path, call.span.clone(), title)
            .graded(Severity::warning_if(is_sure))
            .repeats(places.len());
        let Some(meant) = &unknown.meant else {
            return finding.help("correct the name, or say where it comes from");
        };
        let changes = places.iter().filter_map(|(call, unknown)| {
            Some(Change::replace(
                &self.file.path,
                call.span.clone(),
                unknown.meant.as_ref()?,
            ))
        });
        let fix = Fix::new(Safety::Unsafe, "correct the name", changes.collect());
        finding
            .help(format!("did you mean `{meant}`?"))
            .fix(Some(fix))
    }
}
