use rustc_hash::FxHashSet;

use super::{Check, Context, Finding, rule};
use crate::files::Node;
use crate::paths;
use crate::skill::{Document, SKILL_FILE};
use crate::text::{self, count, excerpt, series, thousands};

rule!(
    "instructions-too-long",
    Note,
    Check::Project(check),
    "max-lines",
    "max-chars"
);

const MAX_LINES: usize = 300;
const MAX_CHARS: usize = 24_000;
const MIN_SECTION_LINES: usize = 15;

fn check<'t>(cx: &Context<'_, 't>, out: &mut Vec<Finding<'t>>) {
    let mut seen = FxHashSet::default();
    // An `AGENTS.md` that a `CLAUDE.md` imports is counted there.
    let mut files = cx.instructions.clone();
    // Inside a skill's folder such a file is a reference, which no host loads by itself.
    let folders_above = |file: &'t Node| {
        paths::ancestors(paths::parent(cx.relative(file))).filter(|folder| !folder.is_empty())
    };
    files.retain(|file| {
        !folders_above(file).any(|folder| cx.tree.get(&paths::join(folder, SKILL_FILE)).is_some())
    });
    files.sort_by_key(|file| file.name() != "CLAUDE.md");
    for file in files {
        if seen.contains(&file.path) {
            continue;
        }
        let loaded = cx.with_imports(file);
        seen.extend(loaded.iter().map(|file| &file.path));
        let documents = || loaded.iter().map(|file| &**cx.tree.document(file));
        let (lines, chars) = documents()
            .map(|document| size(&document.text))
            .fold((0, 0), |sum, size| (sum.0 + size.0, sum.1 + size.1));
        let limit = |pick: fn(&crate::config::Options) -> Option<std::num::NonZeroUsize>,
                     default| {
            cx.option(cx.relative(file), pick)
                .map_or(default, usize::from)
        };
        let (max_lines, max_chars) = (
            limit(|options| options.max_lines, MAX_LINES),
            limit(|options| options.max_chars, MAX_CHARS),
        );
        if lines <= max_lines && chars <= max_chars {
            continue;
        }
        let percent_of_limit = (lines * 100 / max_lines).max(chars * 100 / max_chars);
        let imports = if loaded.len() > 1 {
            format!(", with {}", count(loaded.len() - 1, "import"))
        } else {
            String::new()
        };
        let mut sections: Vec<_> = documents()
            .flat_map(sections)
            .filter(|(lines, _)| *lines >= MIN_SECTION_LINES)
            .collect();
        sections.sort_by_key(|(lines, _)| std::cmp::Reverse(*lines));
        let named = series(
            sections.iter().take(3).map(|(lines, title)| {
                format!("\"{}\" ({})", excerpt(title, 40), count(*lines, "line"))
            }),
            3,
        );
        let place = folders_above(file)
            .next()
            .filter(|folder| *folder != ".claude")
            .map(|folder| format!(" made in {folder}"))
            .unwrap_or_default();
        let title = format!(
            "{} puts {} and {} characters into every request{place}{imports}",
            file.name(),
            count(lines, "line"),
            thousands(chars)
        );
        let finding = Finding::new(file, 0..0, title)
            .size(percent_of_limit, 100)
            .details((!named.is_empty()).then(|| format!("These could be skills: {named}.")));
        out.push(finding.help("move what only some tasks need into skills, which load on demand"));
    }
}

/// Lines and characters, less the HTML comments that hosts drop.
fn size(text: &str) -> (usize, usize) {
    let kept = text.split("<!--").enumerate().map(|(at, piece)| {
        piece
            .split_once("-->")
            .filter(|_| at > 0)
            .map_or(piece, |(_, after)| after)
    });
    kept.fold((0, 0), |(lines, chars), piece| {
        (
            lines + piece.matches('\n').count(),
            chars + piece.chars().filter(|character| *character != '\r').count(),
        )
    })
}

/// The line count and title of each second-level section.
fn sections(document: &Document) -> Vec<(usize, &str)> {
    let bounds: Vec<_> = document
        .outline()
        .headings
        .iter()
        .filter(|heading| heading.level <= 2)
        .collect();
    let ends = bounds
        .iter()
        .skip(1)
        .map(|next| next.start)
        .chain([document.text.len()]);
    bounds
        .iter()
        .zip(ends)
        .map(|(heading, end)| {
            (
                text::lines_with_ends(&document.text[heading.start..end]).count(),
                &document.text[heading.title.clone()],
            )
        })
        .collect()
}
