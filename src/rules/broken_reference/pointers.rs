//! The paths of one text that lead nowhere, and are not mere illustrations.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::facts::{Lead, Resolver};
use crate::files::Node;
use crate::hosts::conventions::{Anchor, HOST_FOLDERS};
use crate::paths;
use crate::project::{Project, Skill};
use crate::skill::illustration::is_illustration;
use crate::skill::markdown::Markdown;
use crate::skill::references::{Form, Reference, has_extension};
use crate::skill::{Document, prose};

/// Folders that skills bundle, beside `references`.
const BUNDLES: &[&str] = &["scripts", "assets", "templates"];
/// Beside a file that each user makes, a model of it has one of these endings.
const SAMPLE_ENDINGS: [&str; 3] = [".example", ".sample", ".template"];
/// A path with one of these is a pattern, or has a placeholder.
const NOT_LITERAL: [char; 9] = ['<', '>', '{', '}', '*', '$', '[', ':', '…'];
/// The bytes around a path in which another skill's name counts.
const REACH_BEFORE: usize = 200;
const REACH_AFTER: usize = 100;
/// These keep the work for one path bounded.
const MAX_NAMESAKES_TRIED: usize = 8;
const MAX_NEIGHBOURS_TRIED: usize = 50;

/// One place that names a missing file.
pub(super) struct Pointer<'a> {
    pub reference: &'a Reference,
    /// The folder that it counts from.
    pub start: &'a str,
    pub missing: String,
    pub aim: Aim,
}

/// What a path sets out to name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    /// A file of the skill's or its plugin's.
    Bundled,
    /// What a `..` leads to.
    Outside,
    /// A file in one of the repository's folders.
    Source,
}

impl Pointer<'_> {
    pub fn is_link(&self) -> bool {
        self.reference.form == Form::Link
    }

    /// What it would have to say to lead to `file`.
    pub fn way_to(&self, file: &Node) -> String {
        let variable = self.reference.variable.as_deref().unwrap_or_default();
        // A model looks in a host's folder too, but it works in the project above.
        let is_in_hosts_folder = self.aim == Aim::Source
            && variable.is_empty()
            && HOST_FOLDERS.contains(&paths::name(self.start));
        let start = if is_in_hosts_folder {
            paths::parent(self.start)
        } else {
            self.start
        };
        paths::join(variable, &paths::relative(&file.path, start))
    }
}

/// `None` if the summary shows none, and the text is then not read.
pub(super) fn dead<'a>(
    project: &Project,
    resolver: &Resolver<'a>,
) -> Option<(Arc<Document>, Vec<Pointer<'a>>)> {
    let references = resolver.references().iter();
    let mut pointers: Vec<_> = references
        .filter_map(|one| dead_pointer(project, resolver, one))
        .collect();
    pointers.first()?;
    let document = project.tree.open(resolver.text.file)?;
    drop_false_links(&document, &mut pointers);

    // A path that is an illustration in one place is one in all.
    let is_excused = |pointer: &&Pointer| {
        is_illustration(&document, pointer.reference)
            || is_a_neighbours(project, resolver, &document, pointer.reference)
    };
    let excused: FxHashSet<_> = pointers
        .iter()
        .filter(is_excused)
        .map(|pointer| pointer.missing.clone())
        .collect();
    pointers.retain(|pointer| !excused.contains(&pointer.missing));
    Some((document, pointers))
}

fn dead_pointer<'a>(
    project: &Project,
    resolver: &Resolver<'a>,
    reference: &'a Reference,
) -> Option<Pointer<'a>> {
    let path = &*reference.path;
    let is_literal =
        !path.contains(NOT_LITERAL) && !path.contains("...") && !path.contains("path/to");
    if !matches!(reference.form, Form::Link | Form::Code) || !is_literal || !has_extension(path) {
        return None;
    }
    let Lead::Missing {
        start,
        path: missing,
    } = resolver.resolve(reference)
    else {
        return None;
    };
    let aim = aim(project, resolver, reference, start)?;
    let mut samples = SAMPLE_ENDINGS
        .iter()
        .map(|ending| [&*missing, ending].concat());
    let has_sample = samples.any(|sample| project.tree.get(&sample).is_some());
    (!has_sample).then_some(Pointer {
        reference,
        start,
        missing,
        aim,
    })
}

fn aim(project: &Project, resolver: &Resolver, reference: &Reference, start: &str) -> Option<Aim> {
    let (path, text) = (&*reference.path, resolver.text);
    let is_link = reference.form == Form::Link;
    match reference.variable.as_deref().and_then(Anchor::of) {
        Some(Anchor::Skill | Anchor::Plugin) => return Some(Aim::Bundled),
        _ if !is_link && text.teaches() => return None,
        Some(_) => return Some(Aim::Source),
        None if path.starts_with("..") => return Some(Aim::Outside),
        // A published skill is used in other repositories, and `.github/…` is then one of theirs.
        None if path.starts_with('.') && project.is_published(text.skill) => return None,
        None => {}
    }
    let top = path.split('/').next().unwrap_or_default();
    let has_top = project.tree.get(&paths::join(start, top)).is_some();
    let is_in_a_bundle = has_top
        && BUNDLES.contains(&top)
        && resolver.own_folder() == Some(start)
        && !text.is_page();
    if is_in_a_bundle
        || (resolver.own_folder().is_some() && (is_link || top.starts_with("reference")))
    {
        return Some(Aim::Bundled);
    }
    has_top.then_some(Aim::Source)
}

/// The summary only knows what looks like a link.
fn drop_false_links(document: &Document, pointers: &mut Vec<Pointer>) {
    if pointers.iter().any(Pointer::is_link) {
        let links = Markdown::of(document).links;
        let starts: FxHashSet<_> = links.iter().map(|link| link.written.start).collect();
        pointers
            .retain(|pointer| !pointer.is_link() || starts.contains(&pointer.reference.span.start));
    }
}

/// Whether another skill has the file: one that the text names nearby or, for a page, any beside
/// its own.
fn is_a_neighbours(
    project: &Project,
    resolver: &Resolver,
    document: &Document,
    reference: &Reference,
) -> bool {
    if reference.variable.is_some() || reference.path.starts_with("..") {
        return false;
    }
    let (tree, text, span) = (project.tree, &document.text, &reference.span);
    let has_it = |folder: &str| tree.get(&paths::join(folder, &reference.path)).is_some();
    if resolver.text.is_page()
        && reference.form == Form::Code
        && let Some(root) = resolver.own_folder().and_then(|own| tree.parent(own))
        && tree
            .entries(root)
            .iter()
            .take(MAX_NEIGHBOURS_TRIED)
            .any(|folder| has_it(&folder.path))
    {
        return true;
    }
    let start = text.floor_char_boundary(span.start.saturating_sub(REACH_BEFORE));
    let near = &text[start..text.floor_char_boundary(span.end + REACH_AFTER)];
    let names = prose::words(near).map(|word| word.trim_end_matches("'s"));
    let others = names.filter(|name| *name != resolver.text.skill.name);
    let named = others.flat_map(|name| project.named(name).take(MAX_NAMESAKES_TRIED));
    named.filter_map(Skill::folder).any(has_it)
}
