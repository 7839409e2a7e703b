//! A page under `references/` that nothing sends the model to.

use rustc_hash::FxHashSet;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::{Lead, Resolver};
use crate::files::Node;
use crate::paths;
use crate::project::{Skill, Text};
use crate::skill::prose;
use crate::skill::references::Form;
use crate::text::{self, series};

pub static RULE: Rule = Rule {
    id: "unreferenced-file",
    page: include_str!("../../rules/unreferenced-file.md"),
    level: Level::Note,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const FOLDER: &str = "references";
const NAMES_SHOWN: usize = 3;
/// Each looks through the skill's folder.
const MAX_GUESSES: usize = 20;

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let pages = cx.pages(skill).iter().map(|file| Text { skill, file });
    let mut unnamed: Vec<_> = pages
        .filter(|page| paths::within(page.name(), FOLDER).is_some() && page.instructs())
        .collect();
    if unnamed.is_empty() || !skill.origin.is_edited_here() {
        return;
    }

    let linked = linked_files(cx, skill);
    unnamed.retain(|page| !linked.contains(&*page.file.path));
    drop_named(cx, skill, &mut unnamed);

    let Some(first) = unnamed.first() else {
        return;
    };
    let names = series(
        unnamed.iter().map(|page| format!("`{}`", page.name())),
        NAMES_SHOWN,
    );
    let title = format!("Nothing in `{}` sends the model to {names}", skill.name);
    let finding = Finding::new(&first.file.path, 0..0, title)
        .repeats(unnamed.len())
        .help("say in SKILL.md when to read it, or delete it");
    out.push(finding);
}

/// What the summaries know, which settles most skills without reading a file again.
fn linked_files<'a>(cx: &'a Context, skill: &'a Skill) -> FxHashSet<&'a str> {
    let resolver = Resolver::new(cx, Text::body_of(skill));
    let mut guesses = 0..MAX_GUESSES;
    let found =
        resolver
            .references()
            .iter()
            .filter_map(|reference| match resolver.resolve(reference) {
                Lead::Found { node, .. } => Some(&*node.path),
                // That is the broken link's fault.
                Lead::Missing { path, .. }
                    if reference.form == Form::Link && guesses.next().is_some() =>
                {
                    Some(&*cx.facts.meant(&resolver, reference, &path)?.file.path)
                }
                _ => None,
            });
    found.collect()
}

/// Drops the pages whose stem another file has, or whose folder one names as a whole.
fn drop_named(cx: &Context, skill: &Skill, pages: &mut Vec<Text>) {
    let mut sought: FxHashSet<_> = pages.iter().map(|page| stem(page.file)).collect();
    let mut folders: FxHashSet<_> = pages
        .iter()
        .flat_map(|page| paths::parent(page.name()).split('/'))
        .map(str::to_owned)
        .collect();
    for file in [skill.file]
        .into_iter()
        .chain(cx.pages(skill).iter().copied())
    {
        if sought.is_empty() || !folders.contains(FOLDER) {
            break;
        }
        let Some(document) = cx.tree.open(file) else {
            continue;
        };
        let own = stem(file);
        let words = text::split_at_bytes(&document.text, |byte| {
            byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"-_".contains(&byte)
        });
        for word in words.filter(|word| *word != own) {
            sought.remove(word);
        }
        for folder in whole_folders(&document.text) {
            folders.remove(folder);
        }
    }
    pages.retain(|page| {
        sought.contains(stem(page.file))
            && paths::parent(page.name())
                .split('/')
                .all(|folder| folders.contains(folder))
    });
}

/// The first word of its name.
fn stem(file: &Node) -> &str {
    file.name().split(['.', ' ']).next().unwrap_or_default()
}

/// The last names of the folders in `references/`, `references/*.md` and `references/<topic>.md`.
fn whole_folders(text: &str) -> impl Iterator<Item = &str> {
    let slashes = memchr::memchr_iter(b'/', text.as_bytes());
    slashes
        .filter(|at| {
            !text[at + 1..].starts_with(|next: char| next.is_alphanumeric() || next == '_')
        })
        .filter_map(|at| {
            let before = prose::line_before(text, at);
            before
                .rsplit(|sign: char| !sign.is_alphanumeric() && !"-_".contains(sign))
                .next()
        })
}
