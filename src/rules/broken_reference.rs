//! A skill that sends the model to a file which is not there.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shared::{Context, Finding, Severity, repointing};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::{Lead, Likeness, Meant, Resolver};
use crate::files::Node;
use crate::hosts::conventions::Anchor;
use crate::paths;
use crate::project::Skill;
use crate::skill::Document;
use crate::skill::illustration::{
    has_stand_in, is_executed, is_illustration, is_told_to_read, stands_alone,
};
use crate::skill::markdown::Markdown;
use crate::skill::prose;
use crate::skill::references::{Form, Reference, has_extension};
use crate::text;

pub static RULE: Rule = Rule {
    id: "broken-reference",
    page: include_str!("../../rules/broken-reference.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

/// Folders that skills bundle.
const BUNDLES: &[&str] = &["references", "reference", "scripts", "assets", "templates"];
/// What lies in these is written as a skill runs.
const RUN_TIME_FOLDERS: &[&str] = &[
    "cache", "logs", "memory", "out", "output", "results", "state", "tmp",
];
/// Beside a file that each user makes, a model of it has one of these endings.
const SAMPLE_ENDINGS: [&str; 3] = [".example", ".sample", ".template"];
/// A path with one of these is a pattern, or has a placeholder.
const NOT_LITERAL: [char; 9] = ['<', '>', '{', '}', '*', '$', '[', ':', '…'];
/// The bytes around a path in which another skill's name counts.
const REACH_BEFORE: usize = 200;
const REACH_AFTER: usize = 100;
/// With more dead paths than this, a skill's pages were most likely written for another place.
const MOST_IN_OWN_PAGES: usize = 10;
const DEEPEST_OWN_PAGE: usize = 2;
/// With this many paths that lead to the repository's files, a text describes it.
const FEWEST_LIVE_PATHS: usize = 3;
/// These keep the work for one text bounded.
const MAX_NAMESAKES_TRIED: usize = 8;
const MAX_NEIGHBOURS_TRIED: usize = 50;
const MAX_PATHS_JUDGED: usize = 200;

/// One place that names a missing file.
struct Pointer<'a> {
    reference: &'a Reference,
    /// The folder that it counts from.
    start: &'a str,
    missing: String,
    aim: Aim,
}

/// A missing file that is sure to have been meant, at the first place that names it.
struct Broken<'a> {
    pointer: &'a Pointer<'a>,
    times: usize,
    meant: Option<Meant<'a>>,
}

/// What a path sets out to name.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    /// A file of the skill's or its plugin's.
    Bundled,
    /// What a link or a `..` leads to, outside the skill's folder.
    Outside,
    /// A file in one of the repository's folders.
    Source,
}

struct Reader<'a> {
    cx: &'a Context<'a>,
    resolver: Resolver<'a>,
    skill: &'a Skill<'a>,
}

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let mut in_pages = Vec::new();
    for text in cx.texts(skill) {
        let resolver = Resolver::new(cx, text);
        let out = if text.is_page() {
            &mut in_pages
        } else {
            &mut *out
        };
        Reader {
            cx,
            resolver,
            skill,
        }
        .check(out);
    }
    let count = in_pages.len();
    if count <= MOST_IN_OWN_PAGES {
        return out.append(&mut in_pages);
    }
    let sentence =
        format!("This skill's pages have {count} such paths, as pages copied from a site do.");
    out.push(
        in_pages
            .swap_remove(0)
            .details([sentence])
            .graded(Severity::Note),
    );
}

impl<'a> Reader<'a> {
    fn check(&self, out: &mut Vec<Finding>) {
        let references = self.resolver.references().iter();
        let mut pointers: Vec<_> = references
            .filter_map(|one| self.dead_pointer(one))
            .collect();
        if pointers.is_empty() {
            return;
        }
        let Some(document) = self.cx.tree.open(self.resolver.text.file) else {
            return;
        };
        drop_false_links(&document, &mut pointers);

        // A path that is an illustration in one place is one in all.
        let mut excused = FxHashSet::default();
        let mut unreported = FxHashMap::<_, usize>::default();
        for pointer in &pointers {
            *unreported.entry(&pointer.missing).or_default() += 1;
            if is_illustration(&document, pointer.reference)
                || self.is_a_neighbours(&document, pointer.reference)
            {
                excused.insert(&pointer.missing);
            }
        }
        let firsts = pointers
            .iter()
            .filter(|pointer| !excused.contains(&pointer.missing))
            .filter_map(|pointer| Some((pointer, unreported.remove(&pointer.missing)?)));
        let described = self.described_folders(&pointers);
        let mut broken = Vec::new();
        for (pointer, times) in firsts.take(MAX_PATHS_JUDGED) {
            let meant = self
                .cx
                .facts
                .meant(&self.resolver, pointer.reference, &pointer.missing);
            if self.is_sure(&document, pointer, meant.as_ref(), &described) {
                broken.push(Broken {
                    pointer,
                    times,
                    meant,
                });
            }
        }
        // Paths that all count from the wrong folder have one cause.
        let (misled, others): (Vec<_>, Vec<_>) = broken.into_iter().partition(|one| {
            one.meant
                .as_ref()
                .is_some_and(|meant| meant.likeness == Likeness::OtherStart)
        });
        let causes = others
            .chunks(1)
            .chain([&*misled])
            .filter(|cause| !cause.is_empty());
        out.extend(causes.map(|cause| self.finding(cause, &pointers)));
    }

    fn is_sure(
        &self,
        document: &Document,
        pointer: &Pointer,
        meant: Option<&Meant>,
        described: &FxHashSet<&str>,
    ) -> bool {
        let (text, is_link) = (self.resolver.text, pointer.reference.form == Form::Link);
        match pointer.aim {
            // A page that lies this deep was copied along with its folders.
            _ if meant.is_none()
                && text.is_page()
                && text.name().matches('/').count() > DEEPEST_OWN_PAGE =>
            {
                false
            }
            Aim::Bundled => is_link || !text.teaches(),
            Aim::Outside => {
                is_link || (meant.is_some() && stands_alone(document, pointer.reference))
            }

            Aim::Source => self.is_stale(document, pointer, meant, described),
        }
    }

    fn dead_pointer(&self, reference: &'a Reference) -> Option<Pointer<'a>> {
        let path = &*reference.path;
        let is_literal =
            !path.contains(NOT_LITERAL) && !path.contains("...") && !path.contains("path/to");
        if !matches!(reference.form, Form::Link | Form::Code) || !is_literal || !has_extension(path)
        {
            return None;
        }
        let Lead::Missing {
            start,
            path: missing,
        } = self.resolver.resolve(reference)
        else {
            return None;
        };
        let aim = self.aim(reference, start, &missing)?;
        let has_sample = SAMPLE_ENDINGS
            .iter()
            .any(|ending| self.cx.tree.get(&[&*missing, ending].concat()).is_some());
        (!has_sample).then_some(Pointer {
            reference,
            start,
            missing,
            aim,
        })
    }

    fn aim(&self, reference: &Reference, start: &str, missing: &str) -> Option<Aim> {
        let path = &*reference.path;
        let is_link = reference.form == Form::Link;
        if !is_link && reference.variable.is_none() && self.resolver.text.teaches() {
            return None;
        }
        match reference.variable.as_deref().and_then(Anchor::of) {
            Some(Anchor::Skill | Anchor::Plugin) => return Some(Aim::Bundled),
            Some(_) => return Some(Aim::Source),
            None => {}
        }
        let is_in_own = self
            .resolver
            .own_folder()
            .is_some_and(|own| paths::within(missing, own).is_some());
        if path.starts_with("..") {
            return Some(if is_in_own && is_link {
                Aim::Bundled
            } else {
                Aim::Outside
            });
        }
        // A published skill is used in other repositories, and `.github/…` is then one of theirs.
        if path.starts_with('.') && self.cx.is_published(self.skill) {
            return None;
        }
        let top = path.split('/').next().unwrap_or_default();
        let has_top = self.cx.tree.get(&paths::join(start, top)).is_some();
        let is_bundled = is_link
            || top.starts_with("reference")
            || (has_top && BUNDLES.contains(&top) && !self.resolver.text.is_page());
        if is_bundled
            && self.resolver.own_folder().is_some()
            && (is_in_own || is_link || top.starts_with("reference"))
        {
            return Some(Aim::Bundled);
        }
        has_top.then_some(Aim::Source)
    }

    /// Whether another skill has the file: one that the text names nearby or, for a page, one beside it.

    fn is_a_neighbours(&self, document: &Document, reference: &Reference) -> bool {
        let (text, span) = (&document.text, &reference.span);
        let start = text.floor_char_boundary(span.start.saturating_sub(REACH_BEFORE));
        let near = &text[start..text.floor_char_boundary(span.end + REACH_AFTER)];
        let named = prose::words(near).flat_map(|word| {
            self.cx
                .named(word.trim_end_matches("'s"))
                .take(MAX_NAMESAKES_TRIED)
        });
        let root = self
            .resolver
            .own_folder()
            .and_then(|own| self.cx.tree.parent(own));
        let beside = root
            .filter(|_| self.resolver.text.is_page() && reference.form == Form::Code)
            .into_iter()
            .flat_map(|root| self.cx.tree.entries(root));
        let named = named
            .filter(|other| other.name != self.skill.name)
            .filter_map(Skill::folder);
        let mut folders = named.chain(
            beside
                .take(MAX_NEIGHBOURS_TRIED)
                .map(|folder| &*folder.path),
        );
        reference.variable.is_none()
            && !reference.path.starts_with("..")
            && folders.any(|folder| {
                self.cx
                    .tree
                    .get(&paths::join(folder, &reference.path))
                    .is_some()
            })
    }

    /// An import names the file that a compiler makes.
    fn is_compiled(&self, missing: &str) -> bool {
        let source = missing.strip_suffix(".js").map(|stem| format!("{stem}.ts"));
        source.is_some_and(|source| self.cx.tree.get(&source).is_some())
    }

    /// If most of the text's paths into the repository lead somewhere, the folders that they lead
    /// into.
    fn described_folders(&self, dead: &[Pointer]) -> FxHashSet<&'a str> {
        let dead = dead.iter().filter(|pointer| pointer.aim == Aim::Source);
        let dead = FxHashSet::from_iter(dead.map(|pointer| &pointer.missing)).len();
        if dead == 0 || !self.cx.is_own(self.skill) {
            return FxHashSet::default();
        }
        let live = self.resolver.references().iter().filter_map(|reference| {
            match self.resolver.resolve(reference) {
                Lead::Found { node, .. } if self.cx.main_file_of(&node.path).is_none() => {
                    Some(&*node.path)
                }
                _ => None,
            }
        });
        let live = FxHashSet::from_iter(live);
        if live.len() < FEWEST_LIVE_PATHS.max(dead) {
            return FxHashSet::default();
        }
        live.into_iter().map(paths::parent).collect()
    }

    /// Most paths of a project that lead nowhere are imagined, or are the user's. This takes a sign
    /// that the file was once there.
    fn is_stale(
        &self,
        document: &Document,
        pointer: &Pointer,
        meant: Option<&Meant>,
        described: &FxHashSet<&str>,
    ) -> bool {
        let (reference, missing) = (pointer.reference, &*pointer.missing);
        let path = &*reference.path;
        let is_made_later = path
            .split('/')
            .any(|folder| RUN_TIME_FOLDERS.contains(&folder));
        if is_made_later || has_stand_in(path) || self.is_compiled(missing) {
            return false;
        }
        let top = paths::join(pointer.start, path.split('/').next().unwrap_or_default());
        match meant {
            Some(Meant {
                likeness: Likeness::LetterCase,
                ..
            }) => return true,
            Some(Meant {
                likeness: Likeness::Moved,
                file,
            }) if stays_near(file, missing, &top)
                && (stands_alone(document, reference) || is_executed(document, reference)) =>
            {
                return true;
            }

            _ => {}
        }
        if !stands_alone(document, reference) {
            return false;
        }
        let is_among_skills = path.contains("skills/")
            && path.ends_with(".md")
            && self.cx.main_file_of(missing).is_some();
        // A workflow also reads what an earlier step has written, but not among the documentation.
        let is_documentation =
            path.ends_with(".md") && path.split('/').any(|folder| folder == "docs");
        let is_needed = is_documentation
            && self.cx.is_own(self.skill)
            && self.cx.tree.parent(missing).is_some()
            && is_told_to_read(document, reference);
        is_among_skills || is_needed || described.contains(paths::parent(missing))
    }

    /// Its fix mends these paths in all their `places`.
    fn finding(&self, cause: &[Broken], places: &[Pointer]) -> Finding {
        let (text, reference) = (self.resolver.text, cause[0].pointer.reference);
        let title = format!(
            "{} points to `{}`, which is missing",
            text.subject(),
            reference.path
        );
        let others = (cause.len() > 1).then(|| {
            format!(
                "The same slip is in {}.",
                text::count(cause.len() - 1, "other path")
            )
        });
        let finding = Finding::new(&text.file.path, reference.span.clone(), title)
            .key(&*reference.path)
            .details(others)
            .repeats(cause.iter().map(|one| one.times).sum());
        let meant: FxHashMap<_, _> = cause
            .iter()
            .filter_map(|one| Some((&one.pointer.missing, one.meant.as_ref()?.file)))
            .collect();
        let rights: Vec<_> = places
            .iter()
            .filter_map(|place| Some((place.reference, place.way_to(meant.get(&place.missing)?))))
            .collect();
        let help = match rights.first() {
            Some((_, right)) => format!("did you mean `{right}`?"),
            None => "add the file, or correct the path".to_owned(),
        };
        finding.help(help).fix(repointing::all(text, &rights))
    }
}

impl Pointer<'_> {
    /// What it would have to say to lead to `file`.
    fn way_to(&self, file: &Node) -> String {
        let variable = self.reference.variable.as_deref().unwrap_or_default();
        paths::join(variable, &paths::relative(&file.path, self.start))
    }
}

/// The summary only knows what looks like a link.
fn drop_false_links(document: &Document, pointers: &mut Vec<Pointer>) {
    let is_link = |pointer: &Pointer| pointer.reference.form == Form::Link;
    if pointers.iter().any(is_link) {
        let links = Markdown::of(document).links;
        let starts: FxHashSet<_> = links.iter().map(|link| link.written.start).collect();
        pointers
            .retain(|pointer| !is_link(pointer) || starts.contains(&pointer.reference.span.start));
    }
}

/// Whether a file of the same name lies under the same top folder, and about as deep.
fn stays_near(file: &Node, missing: &str, top: &str) -> bool {
    let depth = |path| paths::within(path, top).map(|rest: &str| rest.matches('/').count());
    depth(missing).is_some_and(|levels| levels > 0) && depth(&file.path) == depth(missing)
}
