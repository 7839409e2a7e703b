//! Hosts' folders that nobody has called mirrors, but whose skills are mostly the same.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::paths;
use crate::project::{Skill, Text};
use crate::rules::shared::{Context, Finding, Severity};
use crate::skill::Document;
use crate::text::{self, Span, count, series};

/// With fewer skills alike, two folders may share them by chance.
const FEWEST_ALIKE: usize = 2;
/// For each skill that a folder lacks, it must have this many alike.
const ALIKE_FOR_EACH_MISSING: usize = 4;
const MAX_FOLDERS_COMPARED: usize = 20;
const NAMES_SHOWN: usize = 3;

/// One folder's skills, by name.
type Folder<'a> = BTreeMap<&'a str, &'a Skill<'a>>;

pub(super) fn check(cx: &Context, out: &mut Vec<Finding>) {
    let mut by_site = BTreeMap::<_, BTreeMap<_, Folder>>::new();
    for skill in cx
        .skills
        .iter()
        .filter(|skill| skill.folder().is_some() && !paths::is_absolute(skill.path))
    {
        let root = paths::parent(paths::parent(skill.path));
        if paths::folder_name(root).starts_with('.')
            && paths::name(root) == "skills"
            && !is_configured(cx, root)
        {
            let roots = by_site
                .entry(paths::parent(paths::parent(root)))
                .or_default();
            roots.entry(root).or_default().insert(skill.name, skill);
        }
    }
    for roots in by_site.values() {
        let mut roots: Vec<_> = roots.iter().take(MAX_FOLDERS_COMPARED).collect();
        roots.sort_by_key(|(_, skills)| std::cmp::Reverse(skills.len()));
        let mut reported = FxHashSet::default();
        for (number, (root, skills)) in roots.iter().enumerate() {
            if let Some((_, model)) = roots[..number]
                .iter()
                .find(|(_, model)| is_mirror(model, skills))
            {
                let namesakes = skills
                    .values()
                    .filter_map(|skill| Some((*skill, *model.get(skill.name)?)));
                let drifted = namesakes
                    .filter_map(|(skill, other)| Some((skill.name, drift(cx, skill, other)?)));
                out.extend(
                    drifted
                        .filter(|(name, _)| reported.insert(*name))
                        .map(|(_, finding)| finding),
                );
                out.extend(missing(model, root, skills));
            }
        }
    }
}

fn is_configured(cx: &Context, root: &str) -> bool {
    let mut copies = cx.policy.mirrors.iter().flat_map(|mirror| &mirror.copies);
    copies.any(|copy| paths::normalize(copy.get_ref()) == root)
}

/// How many skills the two have in common, and how many of those are alike.
fn overlap(a: &Folder, b: &Folder) -> (usize, usize) {
    let pairs = || {
        a.values()
            .filter_map(|skill| Some((skill, b.get(skill.name)?)))
    };
    (
        pairs().count(),
        pairs().filter(|(a, b)| a.is_copy_of(b)).count(),
    )
}

fn is_mirror(a: &Folder, b: &Folder) -> bool {
    let (shared, alike) = overlap(a, b);
    alike >= FEWEST_ALIKE && 2 * alike > shared
}

fn drift(cx: &Context, skill: &Skill, other: &Skill) -> Option<Finding> {
    let by_name: FxHashMap<_, _> = cx
        .texts(other)
        .map(|text| (text.name().to_owned(), text))
        .collect();
    let (text, counterpart, span) = cx.texts(skill).find_map(|text| {
        let counterpart = *by_name.get(text.name())?;
        Some((text, counterpart, first_difference(cx, text, counterpart)?))
    })?;
    let title = format!(
        "This copy of `{}` differs from {}",
        skill.name,
        cx.relative(&counterpart.file.path)
    );
    let finding = Finding::new(&text.file.path, span, title)
        .details(["Most other skills of the two folders are the same.".to_owned()])
        .help(
            "bring the older one up to date; with `[[mirrors]]` in skillfit.toml, a fix does that",
        );
    Some(finding)
}

/// `None` also if the two differ as versions for different hosts do.
fn first_difference(cx: &Context, text: Text, other: Text) -> Option<Span> {
    let [own, theirs] = [text, other].map(|text| cx.tree.summary(text.file));
    if own.body_digest == theirs.body_digest {
        let is_alike = text.is_page() || text.skill.is_copy_of(other.skill);
        let describes = |text: Text| {
            text.skill
                .frontmatter
                .intended("description")
                .unwrap_or_default()
                .into_owned()
        };
        let is_adapted = || {
            [text, other]
                .into_iter()
                .any(|text| names_its_host(text, &describes(text)))
        };

        return (!is_alike && !is_adapted()).then(|| own.frontmatter.span_of("description"));
    }
    let (own, theirs) = (cx.tree.open(text.file)?, cx.tree.open(other.file)?);
    let (only_here, only_there) = (lines_only_in(&own, &theirs), lines_only_in(&theirs, &own));
    let is_adapted = |text, lines: &[&str]| lines.iter().any(|line| names_its_host(text, line));

    let is_the_same = only_here.is_empty() && only_there.is_empty();
    if is_the_same || is_adapted(text, &only_here) || is_adapted(other, &only_there) {
        return None;
    }

    Some(
        only_here
            .first()
            .map_or(0..0, |line| text::span_in(&own.text, line)),
    )
}

fn lines_only_in<'d>(document: &'d Document, other: &Document) -> Vec<&'d str> {
    let known: FxHashSet<_> = other.body().lines().map(str::trim).collect();
    let lines = document.body().lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !known.contains(line))
        .collect()
}

/// A host goes by the name of its folder.
fn names_its_host(text: Text, line: &str) -> bool {
    let root = paths::parent(paths::parent(text.skill.path));
    line.to_ascii_lowercase()
        .contains(paths::folder_name(root).trim_start_matches('.'))
}

/// A note, since a team may keep a skill from one host on purpose.
fn missing(model: &Folder, root: &str, skills: &Folder) -> Option<Finding> {
    let lacking: Vec<_> = model
        .values()
        .filter(|skill| !skills.contains_key(skill.name))
        .collect();
    let first = lacking.first()?;
    if overlap(model, skills).1 < ALIKE_FOR_EACH_MISSING * lacking.len() {
        return None;
    }
    let names = series(
        lacking.iter().map(|skill| format!("`{}`", skill.name)),
        NAMES_SHOWN,
    );
    let title = format!(
        "{root} has copies of this folder's skills, but lacks {}: {names}",
        count(lacking.len(), "skill")
    );
    Some(
        Finding::in_skill(first, 0..0, title)
            .key(root)
            .graded(Severity::Note)
            .help("copy each there, if that host should have it too"),
    )
}
