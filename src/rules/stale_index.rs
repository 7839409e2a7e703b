//! A page that is meant to list every skill, and has fallen behind.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::files::Node;
use crate::paths;
use crate::project::Skill;
use crate::skill::references::Form;
use crate::skill::{SKILL_FILE, prose};
use crate::text::span_in;

pub static RULE: Rule = Rule {
    id: "stale-index",
    page: include_str!("../../rules/stale-index.md"),
    level: Level::Error,
    options: OptionsType::of::<Options>(),
    check: Check::Project(check),
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Options {
    /// Paths from the root. Each of these pages must name every skill in or below its folder.
    pages: Vec<String>,
    /// Whether a figure before the word "skills" on such a page must be their number.
    counts: bool,
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let options = cx.options::<Options>("");
    for path in &options.pages {
        let Some(page) = cx.tree.file(&paths::join(&cx.tree.root().path, path)) else {
            let title = format!("The index `{path}` is not there");
            let finding = Finding::new(&cx.policy.config_path.as_str().into(), 0..0, title)
                .key(path)
                .help("correct `pages` of `stale-index`");
            out.push(finding);
            continue;
        };
        let folder = paths::parent(&page.path);
        let skills: Vec<_> = cx
            .skills
            .iter()
            .filter(|skill| !skill.is_command && paths::within(&skill.file.path, folder).is_some())
            .filter(|skill| !cx.is_excluded(&skill.file.path))
            .collect();
        unlisted_skills(cx, page, &skills, out);
        dead_entries(cx, page, &skills, out);
        if options.counts {
            out.extend(wrong_count(cx, page, &skills));
        }
    }
}

fn unlisted_skills(cx: &Context, page: &Node, skills: &[&Skill], out: &mut Vec<Finding>) {
    let text = &cx.tree.document(page).text;
    let words =
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter));
    let words: FxHashSet<_> = words.map(|word| word.trim_matches(['_', '.'])).collect();
    // Other scripts may have no spaces between words.
    let has = |name: &str| words.contains(name) || (!name.is_ascii() && text.contains(name));

    let mut seen = FxHashSet::default();
    for skill in skills {
        let declared = skill.frontmatter.intended("name");
        let is_listed = has(skill.name) || declared.is_some_and(|name| has(&name));
        if is_listed || !seen.insert(skill.name) {
            continue;
        }
        let title = format!("{} does not list `{}`", page.name(), skill.name);
        let finding = Finding::new(&page.path, 0..0, title)
            .key(skill.name)
            .help(format!("add an entry for {}", skill.path));
        out.push(finding);
    }
}

/// A page may also count its skills by group, so one right figure or a right sum will do.
fn wrong_count(cx: &Context, page: &Node, skills: &[&Skill]) -> Option<Finding> {
    let text = &cx.tree.document(page).text;
    let total = FxHashSet::from_iter(skills.iter().map(|skill| skill.name)).len();
    let figures = text.match_indices(" skills").filter_map(|(at, _)| {
        // One word may stand between, as in "12 agent skills".
        let mut words = prose::line_before(text, at)
            .rsplit([' ', '*', '(', '['])
            .filter(|word| !word.is_empty())
            .take(2);
        words.find_map(|figure| Some((figure, figure.parse::<u16>().ok()?.into())))
    });
    let figures: Vec<(&str, usize)> = figures.collect();
    let counts = || figures.iter().map(|(_, count)| *count);
    if counts().any(|count| count == total) || counts().sum::<usize>() == total {
        return None;
    }
    let (largest, _) = figures.iter().max_by_key(|(_, count)| count)?;
    let title = format!(
        "{} says {largest} skills, and there are {total}",
        page.name()
    );
    Some(
        Finding::new(&page.path, span_in(text, largest), title)
            .key("count")
            .help("correct the figure"),
    )
}

/// Links to a `SKILL.md`, or to a folder among skills, that is not there.
fn dead_entries(cx: &Context, page: &Node, skills: &[&Skill], out: &mut Vec<Finding>) {
    let folder = paths::parent(&page.path);
    let roots: FxHashSet<_> = skills
        .iter()
        .filter_map(|skill| skill.folder().map(paths::parent))
        .collect();
    let references = cx.tree.summary(page).references.iter();
    for link in
        references.filter(|reference| reference.form == Form::Link && reference.variable.is_none())
    {
        let target = paths::normalize(&match link.path.strip_prefix('/') {
            Some(from_root) => paths::join(&cx.tree.root().path, from_root),
            None => paths::join(folder, &link.path),
        });
        let name = paths::name(&target);
        let is_entry =
            name == SKILL_FILE || (roots.contains(paths::parent(&target)) && !name.contains('.'));
        let is_inside = paths::within(&target, &cx.tree.root().path).is_some();
        if is_entry && is_inside && cx.tree.get(&target).is_none() {
            let title = format!("{} lists `{}`, which is not there", page.name(), link.path);
            let finding = Finding::new(&page.path, link.span.clone(), title)
                .key(&*link.path)
                .help("delete the entry, or give it the skill's new place");
            out.push(finding);
        }
    }
}
