use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Options, Parser, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::references::{BundledPath, bundled_path};
use super::{Check, Context, Finding, rule};
use crate::files::{Node, Unreached};
use crate::paths;
use crate::project::Skill;
use crate::skill::Document;
use crate::skill::prose::{self, mentions};
use crate::text::{self, Span, span_in};

rule!("broken-reference", Warning, Check::Skill(check));

/// Folders that skills bundle. A path in code counts only if it starts with one.
const BUNDLES: &[&str] = &["references", "reference", "scripts", "assets", "templates"];
/// With one of these near it, a path is an illustration, optional, or made at run time.
const NOT_A_POINTER: &str = "example examples e.g such like create creates created write writes written save saves saved generate generates \
                             generated output outputs produce produces add exists exist present optional new move put store stored bad good";

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let Some(folder) = skill.folder().and_then(|folder| cx.tree.get(folder)) else {
        return;
    };
    let document = skill.document;
    let is_missing = |path: &str| {
        cx.tree.reach(folder, path).err() == Some(Unreached::Missing)
            && !exists_elsewhere(cx, skill, path)
    };
    let mut missing = missing_links(document, |path| {
        is_bundled(cx, folder, path) && is_missing(path)
    });
    let code = document
        .outline()
        .snippets
        .iter()
        .map(|snippet| &document.text[snippet.span.clone()]);
    for word in code
        .filter(|code| !code.starts_with('#') && memchr::memchr(b'/', code.as_bytes()).is_some())
        .flat_map(str::split_ascii_whitespace)
        .filter(|word| memchr::memchr(b'.', word.as_bytes()).is_some())
    {
        let Some(BundledPath { path, is_anchored }) = bundled_path(word) else {
            continue;
        };
        let top = path.split('/').next().unwrap_or_default();
        let is_ours = || {
            is_anchored
                || (BUNDLES.contains(&top)
                    && (top.starts_with("reference") || cx.tree.join(folder, top).is_some()))
        };
        if is_ours() && has_extension(path) && is_missing(path) {
            missing.push((span_in(&document.text, word), path.to_owned()));
        }
    }
    missing.sort_by_key(|(span, _)| span.start);
    let excused: FxHashSet<_> = missing
        .iter()
        .filter(|(span, path)| {
            is_illustration(document, span) || is_a_neighbours(cx, skill, span, path)
        })
        .map(|(_, path)| path.clone())
        .collect();
    let mut unreported = FxHashMap::<_, usize>::default();
    for (_, path) in missing.iter().filter(|(_, path)| !excused.contains(path)) {
        *unreported.entry(path.clone()).or_default() += 1;
    }
    for (span, path) in missing {
        let Some(pointers) = unreported.remove(&path) else {
            continue;
        };
        let siblings = cx
            .tree
            .join(folder, paths::parent(&path))
            .map_or(&[][..], |parent| cx.tree.entries(parent));
        let near = text::nearest(
            &paths::name(&path).to_lowercase(),
            siblings.iter().take(200).map(Node::name),
        );
        let help = near.map_or("add the file, or correct the path".to_owned(), |near| {
            format!(
                "did you mean `{}`?",
                paths::join(paths::parent(&path), near)
            )
        });
        out.push(
            Finding::new(
                skill.file,
                span,
                format!("The body points to `{path}`, which is missing"),
            )
            .help(help)
            .repeats(pointers)
            .key(path),
        );
    }
}

fn has_extension(path: &str) -> bool {
    paths::name(path)
        .rsplit_once('.')
        .is_some_and(|(stem, extension)| {
            !stem.is_empty()
                && (1..=5).contains(&extension.len())
                && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        })
}

/// In the skill's folder, or the main file of a skill beside it.
fn is_bundled(cx: &Context, folder: &Node, path: &str) -> bool {
    let is_sibling = || {
        path.matches('/').count() == 2
            && path.ends_with("/SKILL.md")
            && paths::within(paths::parent(&folder.path), &cx.tree.environment.root).is_some()
    };
    let is_literal = !path.contains(['<', '>', '{', '}', '*', '$', '[', ':', '…'])
        && !path.contains("...")
        && !path.starts_with(['/', '~'])
        && !path.contains("path/to");
    is_literal && has_extension(path) && (!path.starts_with("..") || is_sibling())
}

/// The model also tries a path from a folder above, and what git ignores is made later.
fn exists_elsewhere(cx: &Context, skill: &Skill, path: &str) -> bool {
    let real = paths::parent(&skill.file.path);
    let above = paths::ancestors(real)
        .skip(1)
        .take_while(|above| paths::within(above, &cx.tree.environment.root).is_some());
    let as_walked = cx
        .appearances(skill)
        .take(8)
        .map(|appearance| paths::parent(&appearance.entry.path));
    above
        .chain(as_walked)
        .any(|base| cx.tree.get(&paths::join(base, path)).is_some())
        || cx
            .tree
            .would_ignore(&paths::normalize(&paths::join(real, path)))
}

/// Whether the text near it names another skill that does have the file.
fn is_a_neighbours(cx: &Context, skill: &Skill, span: &Span, path: &str) -> bool {
    let text = &skill.document.text;
    let near = &text[text.floor_char_boundary(span.start.saturating_sub(200))
        ..text.floor_char_boundary(span.end + 100)];
    let named = prose::words(near).flat_map(|word| cx.named(word.trim_end_matches("'s")).take(8));
    named
        .filter(|other| other.name != skill.name)
        .filter_map(Skill::folder)
        .any(|folder| cx.tree.get(&paths::join(folder, path)).is_some())
}

fn missing_links(document: &Document, is_missing: impl Fn(&str) -> bool) -> Vec<(Span, String)> {
    let (body, base) = (document.body(), document.frontmatter().body_start);
    let file_of = |target: &str| {
        percent_decode_str(target.split(['#', '?']).next().unwrap_or_default())
            .decode_utf8_lossy()
            .trim_start_matches("./")
            .to_owned()
    };
    // Parsing Markdown is the slow part, so a rough look comes first.
    let targets = document
        .outline()
        .link_ends
        .iter()
        .map(|at| prose::line_after(&document.text, at + 1));
    let rough = |rest: &str| {
        rest.trim_start()
            .strip_prefix('<')
            .map_or_else(
                || rest.trim_start().split([')', ' ']).next(),
                |bracketed| bracketed.split('>').next(),
            )
            .map(file_of)
    };
    if !targets.filter_map(rough).any(|path| is_missing(&path)) {
        return Vec::new();
    }
    let links = Parser::new_ext(body, Options::ENABLE_TABLES)
        .into_offset_iter()
        .filter_map(|(event, span)| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                Some((base + span.start..base + span.end, file_of(&dest_url)))
            }
            _ => None,
        });
    links.filter(|(_, path)| is_missing(path)).collect()
}

fn is_illustration(document: &Document, span: &Span) -> bool {
    let before = prose::sentence_before(&document.text, span.start);
    let is_output =
        before.trim_end().ends_with('>') || before.ends_with("-o ") || before.contains("--out");
    let is_optional = prose::words(prose::line_after(&document.text, span.end))
        .take(4)
        .any(|word| prose::is_among(word, "exists exist present"));
    let is_link = document.text[span.clone()].starts_with(['[', '!']);
    let is_framed = !is_link
        && (mentions(document.lead_in(span.start), NOT_A_POINTER)
            || document.is_under(span.start, "example examples"));
    let lead = if is_link {
        "e.g example like write save create generate"
    } else {
        NOT_A_POINTER
    };
    is_output
        || is_optional
        || is_framed
        || before.contains("e.g.")
        || mentions(before, lead)
            && !prose::words(before)
                .last()
                .is_some_and(|last| prose::is_among(last, "see read"))
}
