//! The file that a path which leads nowhere was meant to name.

use elsa::sync::FrozenMap;
use rustc_hash::FxHashMap;

use super::Resolver;
use crate::files::{Node, Tree};

use crate::paths::{self, RealPath};
use crate::text;

const MAX_SIBLINGS_COMPARED: usize = 200;

/// Any project has several files of these names.
const COMMON_STEMS: &[&str] = &[
    "index", "readme", "main", "mod", "lib", "init", "skill", "config", "package", "utils",
    "types", "agents", "settings", "page", "route", "layout", "app", "test", "setup", "plugin",
];

pub struct Meant<'p> {
    pub file: &'p Node,
    pub likeness: Likeness,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    LetterCase,
    /// The path is right, from another folder.
    OtherStart,
    /// It is the only file of that name.
    Moved,
    /// It lies in the same folder, under a name that is nearly the same.
    Renamed,
}

/// The names below the root or below a skill's folder, once a missing file is looked for there.
#[derive(Default)]
pub(super) struct FileNames(FrozenMap<RealPath, Box<ByName>>);

/// For each name, the folder that has it. `None` stands for several.
type ByName = FxHashMap<Box<str>, Option<RealPath>>;

/// `written` is the path as the text has it, and `missing` is where that leads.
pub(super) fn find<'p>(
    tree: &'p Tree,
    names: &FileNames,
    resolver: &Resolver<'p>,
    written: &str,
    missing: &str,
) -> Option<Meant<'p>> {
    let like = |likeness| move |file| Meant { file, likeness };
    in_other_case(tree, missing)
        .map(like(Likeness::LetterCase))
        .or_else(|| from_other_start(tree, resolver, written).map(like(Likeness::OtherStart)))
        .or_else(|| moved(tree, names, resolver, missing).map(like(Likeness::Moved)))
        .or_else(|| renamed(tree, missing).map(like(Likeness::Renamed)))
}

fn in_other_case<'p>(tree: &'p Tree, missing: &str) -> Option<&'p Node> {
    let (mut node, rest) = paths::ancestors(missing)
        .find_map(|folder| tree.get(folder).zip(paths::within(missing, folder)))?;
    for wanted in rest.split('/') {
        let mut names = tree.names_in(node).take(MAX_SIBLINGS_COMPARED);
        node = tree.join(node, names.find(|name| name.eq_ignore_ascii_case(wanted))?)?;
    }
    Some(node)
}

fn from_other_start<'p>(
    tree: &'p Tree,
    resolver: &Resolver<'p>,
    written: &str,
) -> Option<&'p Node> {
    let path = written.trim_start_matches("../");
    if path.contains('/') || !is_common(path) {
        return resolver
            .folders_above()
            .find_map(|folder| tree.file(&paths::join(folder, path)));
    }
    // Every folder may have a README, but a project has one at its top.
    tree.file(path)
        .filter(|_| written.starts_with("..") && !resolver.text.is_page())
}

fn moved<'p>(
    tree: &'p Tree,
    names: &FileNames,
    resolver: &Resolver<'p>,
    missing: &str,
) -> Option<&'p Node> {
    let name = Some(paths::name(missing)).filter(|name| !is_common(name))?;
    let own = resolver
        .own_folder()
        .filter(|own| *own != tree.environment.root && paths::within(missing, own).is_some());
    let top = own.map_or(Some(tree.root()), |own| tree.get(own))?;
    let known = names.0.get(&top.path);
    let below = known.unwrap_or_else(|| {
        names
            .0
            .insert(RealPath::clone(&top.path), Box::new(by_name(tree, top)))
    });
    let folder = below.get(name)?.as_ref()?;

    tree.file(&paths::join(folder, name))
        .filter(|file| file.path != resolver.text.file.path)
}

fn renamed<'p>(tree: &'p Tree, missing: &str) -> Option<&'p Node> {
    let folder = tree.parent(missing)?;
    let (stem, ending) = paths::name(missing).rsplit_once('.')?;
    let siblings = tree.names_in(folder).take(MAX_SIBLINGS_COMPARED);
    let stems: Vec<_> = siblings
        .filter_map(|name| name.strip_suffix(ending)?.strip_suffix('.'))
        .collect();
    let near = text::one_word_apart(stem, stems.iter().copied())
        .or_else(|| text::within_two_letters(stem, stems))?;

    tree.join(folder, &format!("{near}.{ending}"))
}

fn is_common(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_matches('_');
    COMMON_STEMS
        .iter()
        .any(|common| common.eq_ignore_ascii_case(stem))
}

fn by_name(tree: &Tree, top: &Node) -> ByName {
    let mut files = ByName::default();
    for folder in tree.folders_below(top) {
        for name in tree.names_in(folder) {
            match files.get_mut(name) {
                Some(known) => *known = None,
                None => drop(files.insert(name.into(), Some(RealPath::clone(&folder.path)))),
            }
        }
    }
    files
}
