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
use crate::text::{self, count, series};

pub static RULE: Rule = Rule {
    id: "unreferenced-file",
    page: include_str!("../../rules/unreferenced-file.md"),
    level: Level::Note,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const FOLDER: &str = "references";
const NAMES_SHOWN: usize = 3;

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
    if unnamed.is_empty() {
        return;
    }
    let named = named_in_any_way(cx, skill, &unnamed);
    unnamed.retain(|page| !named.contains(&*page.file.path));
    let Some(first) = unnamed.first() else {
        return;
    };
    let names = series(
        unnamed.iter().map(|page| format!("`{}`", page.name())),
        NAMES_SHOWN,
    );
    let title = format!(
        "Nothing in `{}` sends the model to {} of it: {names}",
        skill.name,
        count(unnamed.len(), "page")
    );
    let finding = Finding::new(&first.file.path, 0..0, title)
        .repeats(unnamed.len())
        .help("say in SKILL.md when to read it, or delete it");
    out.push(finding);
}

/// What the summaries know, which settles most skills without reading a file again.
fn linked_files<'a>(cx: &'a Context, skill: &'a Skill) -> FxHashSet<&'a str> {
    let resolver = Resolver::new(
        cx,
        Text {
            skill,
            file: skill.file,
        },
    );
    let found =
        resolver
            .references()
            .iter()
            .filter_map(|reference| match resolver.resolve(reference) {
                Lead::Found { node, .. } => Some(&*node.path),
                // That is the broken link's fault.
                Lead::Missing { path, .. } if reference.form == Form::Link => {
                    Some(&*cx.facts.meant(&resolver, reference, &path)?.file.path)
                }
                _ => None,
            });
    found.collect()
}

/// Those of `pages` whose stem another file has, or whose folder one names as a whole.
fn named_in_any_way<'a>(cx: &Context, skill: &Skill, pages: &[Text<'a>]) -> FxHashSet<&'a str> {
    let stem = |file: &'a Node| file.name().split('.').next().unwrap_or_default();
    let stems = text::finder(
        pages
            .iter()
            .map(|page| stem(page.file))
            .filter(|stem| !stem.is_empty()),
    );
    let mut stems_met = FxHashSet::default();
    let mut folders_met = FxHashSet::default();
    for file in [skill.file]
        .into_iter()
        .chain(cx.pages(skill).iter().copied())
    {
        let Some(document) = cx.tree.open(file) else {
            continue;
        };
        let hits = stems
            .find_iter(&document.text)
            .map(|hit| &document.text[hit.range()]);
        stems_met.extend(
            hits.filter(|hit| file.name().split('.').next() != Some(hit))
                .map(str::to_owned),
        );
        folders_met.extend(whole_folders(&document.text).map(str::to_owned));
    }
    let is_named = |page: &&Text<'a>| {
        stems_met.contains(stem(page.file))
            || paths::parent(page.name())
                .split('/')
                .any(|folder| folders_met.contains(folder))
    };
    pages
        .iter()
        .filter(is_named)
        .map(|page| &*page.file.path)
        .collect()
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
