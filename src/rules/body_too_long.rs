use super::{Check, Context, Finding, Fix, Safety, rule};
use crate::edit::{Change, sections, vacancy};
use crate::paths;
use crate::project::Skill;
use crate::text::{self, count, thousands};

rule!("body-too-long", Error, Check::Skill(check), "max-lines");

const MAX_LINES: usize = 500;

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let max = cx.option(skill.path, |options| options.max_lines).map_or(MAX_LINES, usize::from);
    let (document, lines) = (skill.document, skill.document.outline().line_count);
    let Some(first_past) = (lines > max).then(|| text::lines_with_ends(document.body()).nth(max)).flatten() else {
        return;
    };
    let title = format!("The body has {}, and the limit is {}", count(lines, "line"), thousands(max));
    let finding = Finding::new(skill.file, text::span_in(&document.text, first_past.trim_end()), title)
        .label("the first line past the limit");
    out.push(
        finding
            .help("the whole body is loaded on every use; move what is needed only sometimes to `references/`")
            .fix(fix(cx, skill, max)),
    );
}

fn fix<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, max: usize) -> Option<Fix<'t>> {
    // Beside a command, every new Markdown file would become a command too.
    let folder = skill.folder().filter(|_| !skill.is_command)?;
    let (tree, file, document) = (cx.tree, skill.file, skill.document);
    let references = paths::join(folder, sections::FOLDER);
    let is_usable = match tree.get(&references) {
        Some(existing) => {
            existing.is_folder()
                && *existing.path == references
                && !tree.would_ignore(&paths::join(&references, "more.md"))
        }
        None => vacancy(tree, &paths::join(&references, "more.md")).is_some(),
    };
    let chosen = sections::choose(document, max).filter(|_| is_usable)?;
    let folders: Vec<_> = cx.copies(skill).filter_map(Skill::folder).collect();
    Some(Fix::deferred(
        Safety::Unsafe,
        format!("move {} to `{}/`", count(chosen.len(), "section"), sections::FOLDER),
        move || {
            let is_taken = |name: &str| {
                folders
                    .iter()
                    .filter_map(|folder| tree.get(&paths::join(folder, sections::FOLDER)))
                    .flat_map(|references| tree.entries(references))
                    .any(|taken| taken.name().eq_ignore_ascii_case(paths::name(name)))
            };
            let (edits, files) = sections::move_out(document, &chosen, is_taken);
            let created =
                files.into_iter().map(|(name, text)| Change::Create { path: paths::join(folder, &name), text });
            created.chain(edits.into_iter().map(|(span, text)| Change::replace(file, span, text))).collect()
        },
    ))
}
