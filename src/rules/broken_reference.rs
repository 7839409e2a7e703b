//! A body that sends the model to a file of the skill which is not there.

use pulldown_cmark::{Event, Options, Parser, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::files::{Node, Unreached};
use crate::hosts::conventions::OWN_FOLDER_VARIABLES;
use crate::paths;
use crate::project::Skill;
use crate::skill::Document;
use crate::skill::prose::{self, is_among, mentions};
use crate::skill::references::{Form, Reference, file_of_link, has_extension};
use crate::text::{self, Span};

pub static RULE: Rule = Rule {
    id: "broken-reference",
    page: include_str!("../../rules/broken-reference.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

/// Folders that skills bundle. A path in code counts only if it starts with one.
const BUNDLES: &[&str] = &["references", "reference", "scripts", "assets", "templates"];

/// With one of these near it, a path is an illustration, optional, or made at run time.
const NOT_A_POINTER: &str = "\
    example examples e.g such like create creates created write writes written save saves \
    saved generate generates generated output outputs produce produces add exists exist \
    present optional new move put store stored bad good";

/// The same in Chinese, Japanese and Korean, where the verb may follow the path.
const NOT_A_POINTER_UNSPACED: &str =
    "例： 例: 例如 例えば 示例 예: 예시 保存 作成 创建 生成 输出 出力 写入 저장 생성";
/// Beside a file that each user makes, a model of it has one of these endings.
const SAMPLE_ENDINGS: [&str; 3] = [".example", ".sample", ".template"];
/// A link is more surely a pointer, so fewer words excuse it.
const NOT_A_LINK_TO_FOLLOW: &str = "e.g example like write save create generate";
/// A path with one of these is a pattern, or has a placeholder.
const NOT_LITERAL: [char; 9] = ['<', '>', '{', '}', '*', '$', '[', ':', '…'];
/// The bytes around a path in which another skill's name counts.
const REACH_BEFORE: usize = 200;
const REACH_AFTER: usize = 100;
/// These keep the work for one path bounded.
const MAX_PLACES_TRIED: usize = 8;
const MAX_SIBLINGS_COMPARED: usize = 200;

/// One place that names a missing file.
struct Pointer {
    span: Span,
    path: String,
}

/// A skill with a folder of its own.
struct Bundle<'a> {
    cx: &'a Context<'a>,
    skill: &'a Skill<'a>,
    folder: &'a Node,
}

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    if skill.summary.references.is_empty() {
        return;
    }
    let Some(folder) = skill.folder().and_then(|folder| cx.tree.get(folder)) else {
        return;
    };
    let bundle = Bundle { cx, skill, folder };
    let broken: Vec<_> = skill
        .summary
        .references
        .iter()
        .filter(|reference| bundle.is_broken(reference))
        .collect();
    if broken.is_empty() {
        return;
    }
    let Some(document) = cx.open(skill) else {
        return;
    };

    let in_code = broken
        .iter()
        .filter(|reference| reference.form == Form::Code);
    let mut pointers: Vec<_> = in_code
        .map(|one| Pointer {
            span: one.span.clone(),
            path: one.path.to_string(),
        })
        .collect();
    if broken.iter().any(|reference| reference.form == Form::Link) {
        pointers.extend(real_links(&document).filter(|link| bundle.is_broken_link(&link.path)));
    }
    pointers.sort_by_key(|pointer| pointer.span.start);

    // A path that is an illustration in one place is one in all.
    let is_excused = |pointer: &&Pointer| {
        is_illustration(&document, &pointer.span) || bundle.is_a_neighbours(&document, pointer)
    };
    let excused: FxHashSet<_> = pointers
        .iter()
        .filter(is_excused)
        .map(|pointer| &pointer.path)
        .collect();
    let mut unreported = FxHashMap::<_, usize>::default();
    for pointer in pointers
        .iter()
        .filter(|pointer| !excused.contains(&pointer.path))
    {
        *unreported.entry(&pointer.path).or_default() += 1;
    }
    for pointer in &pointers {
        if let Some(times) = unreported.remove(&pointer.path) {
            out.push(bundle.finding(pointer).repeats(times));
        }
    }
}

impl Bundle<'_> {
    fn is_broken(&self, reference: &Reference) -> bool {
        match reference.form {
            Form::Link => self.is_broken_link(&reference.path),
            Form::Code => {
                self.is_meant_as_own(reference)
                    && !self.teaches_skills()
                    && self.is_missing(&reference.path)
            }
            Form::Program => false,
        }
    }

    /// Only a link into the skill's folder counts, or to the main file of a skill beside it.
    fn is_broken_link(&self, path: &str) -> bool {
        let is_literal =
            !path.contains(NOT_LITERAL) && !path.contains("...") && !path.contains("path/to");
        if !is_literal
            || path.starts_with(['/', '~'])
            || !has_extension(path)
            || self.is_in_users_project(path)
        {
            return false;
        }
        (!path.starts_with("..") || self.leads_to_sibling(path)) && self.is_missing(path)
    }

    /// A published skill is used in other repositories, and `.github/…` is then one of theirs.
    fn is_in_users_project(&self, path: &str) -> bool {
        path.starts_with('.') && !path.starts_with("..") && self.cx.is_published(self.skill)
    }

    /// A skill about writing skills shows the files that an imagined one would have.
    fn teaches_skills(&self) -> bool {
        self.skill
            .name
            .split(['-', '_'])
            .any(|word| is_among(word, "skill skills"))
    }

    fn has_sample(&self, path: &str) -> bool {
        let mut samples = SAMPLE_ENDINGS.iter().map(|ending| [path, ending].concat());
        samples.any(|sample| self.cx.tree.join(self.folder, &sample).is_some())
    }

    fn leads_to_sibling(&self, path: &str) -> bool {
        let has_siblings_here = paths::within(
            paths::parent(&self.folder.path),
            &self.cx.tree.environment.root,
        )
        .is_some();
        has_siblings_here && path.matches('/').count() == 2 && path.ends_with("/SKILL.md")
    }

    /// A bare `scripts/x` may as well be the repository's, unless the skill has such a folder.
    fn is_meant_as_own(&self, reference: &Reference) -> bool {
        if let Some(variable) = &reference.variable {
            return OWN_FOLDER_VARIABLES.contains(&&**variable);
        }
        let top = reference.path.split('/').next().unwrap_or_default();
        BUNDLES.contains(&top)
            && (top.starts_with("reference") || self.cx.tree.join(self.folder, top).is_some())
    }

    /// The model also tries a path from a folder above, and what git ignores is made later.
    fn is_missing(&self, path: &str) -> bool {
        let tree = self.cx.tree;
        if tree.reach(self.folder, path).err() != Some(Unreached::Missing) {
            return false;
        }
        let above = paths::ancestors(&self.folder.path)
            .skip(1)
            .take_while(|above| paths::within(above, &tree.environment.root).is_some());
        let as_walked = self
            .cx
            .appearances(self.skill)
            .take(MAX_PLACES_TRIED)
            .map(|appearance| paths::parent(&appearance.entry.path));
        let exists_elsewhere = above
            .chain(as_walked)
            .any(|base| tree.get(&paths::join(base, path)).is_some());
        !exists_elsewhere
            && !self.has_sample(path)
            && !tree.would_ignore(&paths::normalize(&paths::join(&self.folder.path, path)))
    }

    /// Whether the text near it names another skill that does have the file.
    fn is_a_neighbours(&self, document: &Document, pointer: &Pointer) -> bool {
        let text = &document.text;
        let start = text.floor_char_boundary(pointer.span.start.saturating_sub(REACH_BEFORE));
        let near = &text[start..text.floor_char_boundary(pointer.span.end + REACH_AFTER)];
        let named = prose::words(near).flat_map(|word| {
            self.cx
                .named(word.trim_end_matches("'s"))
                .take(MAX_PLACES_TRIED)
        });
        let mut folders = named
            .filter(|other| other.name != self.skill.name)
            .filter_map(Skill::folder);
        folders.any(|folder| {
            self.cx
                .tree
                .get(&paths::join(folder, &pointer.path))
                .is_some()
        })
    }

    fn finding(&self, Pointer { span, path }: &Pointer) -> Finding {
        let help = match self.nearest_file(path) {
            Some(near) => format!("did you mean `{}`?", paths::join(paths::parent(path), near)),
            None => "add the file, or correct the path".to_owned(),
        };
        Finding::in_skill(
            self.skill,
            span.clone(),
            format!("The body points to `{path}`, which is missing"),
        )
        .help(help)
        .key(path)
    }

    fn nearest_file(&self, path: &str) -> Option<&str> {
        let siblings = self
            .cx
            .tree
            .entries(self.cx.tree.join(self.folder, paths::parent(path))?);
        text::nearest(
            &paths::name(path).to_lowercase(),
            siblings.iter().take(MAX_SIBLINGS_COMPARED).map(Node::name),
        )
    }
}

/// What a Markdown parser takes for a link or an image. The summary only knows what looks like one.
fn real_links(document: &Document) -> impl Iterator<Item = Pointer> {
    let body_start = document.frontmatter().body_start;
    let events = Parser::new_ext(document.body(), Options::ENABLE_TABLES).into_offset_iter();
    events.filter_map(move |(event, span)| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(Pointer {
            span: body_start + span.start..body_start + span.end,
            path: file_of_link(&dest_url),
        }),
        _ => None,
    })
}

fn is_illustration(document: &Document, span: &Span) -> bool {
    let before = prose::sentence_before(&document.text, span.start);
    let is_output =
        before.trim_end().ends_with('>') || before.ends_with("-o ") || before.contains("--out");
    let mut next_words = prose::words(prose::line_after(&document.text, span.end)).take(4);
    let is_optional = next_words.any(|word| is_among(word, "exists exist present"));
    if is_output || is_optional || before.contains("e.g.") || is_unspaced_aside(document, span) {
        return true;
    }
    let is_link = document.text[span.clone()].starts_with(['[', '!']);
    if !is_link
        && (mentions(document.lead_in(span.start), NOT_A_POINTER)
            || document.is_under(span.start, "example examples"))
    {
        return true;
    }
    let is_told_to_read = prose::words(before)
        .last()
        .is_some_and(|last| is_among(last, "see read"));
    !is_told_to_read
        && mentions(
            before,
            if is_link {
                NOT_A_LINK_TO_FOLLOW
            } else {
                NOT_A_POINTER
            },
        )
}

fn is_unspaced_aside(document: &Document, span: &Span) -> bool {
    let near = [
        document.lead_in(span.start),
        prose::line_before(&document.text, span.start),
        prose::line_after(&document.text, span.end),
    ];
    NOT_A_POINTER_UNSPACED
        .split(' ')
        .any(|word| near.iter().any(|text| text.contains(word)))
}
