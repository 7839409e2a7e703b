//! A skill that reaches the repository's files by a path which holds only on its author's machine.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::shared::{Context, Finding, Severity, repointing};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::{Lead, Resolver};
use crate::files::Node;
use crate::hosts::conventions::Anchor;
use crate::paths;
use crate::project::{Skill, Text};
use crate::skill::illustration::{is_executed, is_illustration};
use crate::skill::references::Reference;
use crate::skill::{Document, SKILL_FILE};

pub static RULE: Rule = Rule {
    id: "unportable-path",
    page: include_str!("../../rules/unportable-path.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

/// Where more skills than this count on the home folder, the repository is made to be put there.
const MOST_SLIPS: usize = 1;
const MAX_NAMESAKES_TRIED: usize = 8;

/// A path that will not lead to `file` where the skill is used.
struct Detour<'a> {
    reference: &'a Reference,
    file: &'a Node,
    way: Way,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Home,
    /// A published skill counts on a host's folder in its user's project.
    UsersProject,
    /// A published skill's command counts from a folder of this repository.
    Checkout,
    /// A project's skill goes through a folder that git ignores.
    Ignored,
}

/// A file's finding, at its first such path.
struct Raised {
    finding: Finding,
    /// The first copy of its skill, if that counts on the home folder and is in no plugin.
    at_home: Option<usize>,
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let skills = cx.skills.par_iter().filter(|skill| is_checked(skill));
    let texts = skills.flat_map_iter(|skill| cx.texts(skill));
    let mut raised: Vec<_> = texts.filter_map(|text| check_text(cx, text)).collect();
    let at_home = FxHashSet::from_iter(raised.iter().filter_map(|one| one.at_home)).len();
    if at_home > MOST_SLIPS {
        let on_purpose: Vec<_> = raised.extract_if(.., |one| one.at_home.is_some()).collect();
        let sentence = format!("{at_home} skills count on the home folder in this way.");
        let first = on_purpose.into_iter().next().map(|one| one.finding);
        out.extend(first.map(|first| first.details([sentence]).graded(Severity::Note).fix(None)));
    }
    out.extend(raised.into_iter().map(|one| one.finding));
}

/// A personal skill may well count on its owner's home.
fn is_checked(skill: &Skill) -> bool {
    !paths::is_absolute(skill.path) && skill.is_ours()
}

fn check_text<'a>(cx: &'a Context, text: Text<'a>) -> Option<Raised> {
    let resolver = Resolver::new(cx, text);
    let references = resolver.references().iter();
    let mut detours: Vec<_> = references
        .filter_map(|one| detour(cx, &resolver, one))
        .collect();
    if detours.is_empty() || text.teaches() {
        return None;
    }
    let document = cx.tree.open(text.file)?;
    detours.retain(|detour| is_followed(&document, detour));
    // Beside the same path after a variable, this one is a fallback.
    let anchored = resolver.references().iter().filter(|one| {
        matches!(
            one.variable.as_deref().and_then(Anchor::of),
            Some(Anchor::Skill | Anchor::Plugin)
        )
    });
    let anchored: FxHashSet<_> = anchored.map(|one| &one.path).collect();
    detours.retain(|detour| !anchored.contains(&detour.reference.path));
    detours.dedup_by_key(|detour| detour.reference.span.start);
    let first = detours.first()?;
    let is_in_a_plugin = resolver.plugin_folders().next().is_some();
    // A collection may be made for a host that works in the folder above `skills`.
    let may_hold =
        first.way == Way::Checkout && !is_in_a_plugin && first.reference.path.contains("skills/");
    Some(Raised {
        finding: finding(cx, &resolver, &document, &detours)
            .graded(Severity::warning_if(!may_hold)),
        at_home: (first.way == Way::Home && !is_in_a_plugin).then_some(text.skill.first_copy),
    })
}

fn finding(cx: &Context, resolver: &Resolver, document: &Document, detours: &[Detour]) -> Finding {
    let (text, first) = (resolver.text, &detours[0]);
    let written = &document.text[first.reference.span.clone()];
    let title = match first.way {
        Way::Home => format!("`{written}` is there only if the skill was put in that home folder"),
        Way::UsersProject => format!("`{written}` is not where this skill is installed"),
        Way::Checkout => format!(
            "`{written}` counts from a folder of this repository, but the command runs in the user's project"
        ),
        Way::Ignored => format!("`{written}` lies in a folder that git ignores"),
    };
    let rights: Vec<_> = detours
        .iter()
        .filter_map(|one| Some((one.reference, portable(cx, resolver, one.file)?)))
        .collect();
    let help = match rights.first() {
        Some((_, right)) => format!("write `{right}`"),
        None => format!(
            "tell the model to find it from the skill's own folder, as `./{}`",
            paths::relative(&first.file.path, paths::parent(&text.skill.file.path))
        ),
    };

    Finding::new(&text.file.path, first.reference.span.clone(), title)
        .help(help)
        .fix(repointing::all(cx, text, &rights))
        .repeats(detours.len())
}

fn detour<'a>(
    cx: &'a Context,
    resolver: &Resolver<'a>,
    reference: &'a Reference,
) -> Option<Detour<'a>> {
    let (path, skill) = (&*reference.path, resolver.text.skill);
    let by = |way| {
        move |file| Detour {
            reference,
            file,
            way,
        }
    };
    match reference.variable.as_deref().map(Anchor::of) {
        Some(Some(Anchor::Home)) => {
            let in_commands = || cx.tree.file(path).filter(|_| path.contains("/commands/"));
            return in_a_skill(cx, skill, path)
                .or_else(in_commands)
                .map(by(Way::Home));
        }
        None | Some(Some(Anchor::Project)) if !path.starts_with("..") => {}
        _ => return None,
    }
    let in_skill = in_a_skill(cx, skill, path);
    if cx.is_own(skill) {
        let is_ignored = |_: &&Node| {
            cx.tree.get(path).is_none()
                && cx
                    .tree
                    .would_ignore(&paths::join(&cx.tree.environment.root, path))
        };
        return in_skill.filter(is_ignored).map(by(Way::Ignored));
    }
    if path.starts_with('.') {
        // A copy that was made for another host lies just where it says.
        let lies_there = skill.path.starts_with(path.split_inclusive('/').next()?);
        return in_skill.filter(|_| !lies_there).map(by(Way::UsersProject));
    }
    if in_skill.is_none() && !path.starts_with("scripts/") {
        return None;
    }
    let Lead::Found { start, node } = resolver.resolve(reference) else {
        return in_skill.map(by(Way::Checkout));
    };
    let is_plugins_script = resolver.plugin_folders().any(|folder| folder == start);
    let is_from_above =
        resolver.own_folder() != Some(start) && (in_skill.is_some() || is_plugins_script);
    is_from_above.then_some(node).map(by(Way::Checkout))
}

/// The file that a path names if it goes through the folder of `skill` or of a skill beside it.
fn in_a_skill<'a>(cx: &'a Context, skill: &Skill, path: &str) -> Option<&'a Node> {
    let from_name = path.rsplit_once("skills/").map_or(path, |(_, rest)| rest);
    let (name, rest) = from_name.split_once('/').unwrap_or((from_name, ""));
    let namesakes = cx.named(name).take(MAX_NAMESAKES_TRIED);
    let folder = if name == skill.name {
        skill.folder()?
    } else {
        let top = paths::parent(paths::parent(
            skill.folder().unwrap_or(paths::parent(&skill.file.path)),
        ));
        namesakes
            .filter_map(Skill::folder)
            .find(|folder| paths::within(folder, top).is_some())?
    };
    cx.tree.get(&paths::join(folder, rest))
}

/// A model that is told to read a path looks around for it. A shell does not.
fn is_followed(document: &Document, detour: &Detour) -> bool {
    let is_a_main_file = detour.way == Way::UsersProject && detour.file.name() == SKILL_FILE;
    let needs_a_command = detour.way == Way::Checkout || detour.file.is_folder() || is_a_main_file;
    !is_illustration(document, detour.reference)
        && (!needs_a_command || is_executed(document, detour.reference))
}

/// A path to `file` that holds wherever the skill is used, if the text can have one.
fn portable(cx: &Context, resolver: &Resolver, file: &Node) -> Option<String> {
    let text = resolver.text;
    if !cx.is_published(text.skill) {
        return Some(cx.relative(&file.path).to_owned());
    }
    let hosts = cx.hosts_where(text.skill, |one| one.is_installed() && !text.is_page());
    hosts
        .into_iter()
        .find_map(|host| resolver.by_variable(host, file))
}
