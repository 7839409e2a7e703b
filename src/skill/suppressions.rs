//! `# skillfit: ignore[rule] reason` in frontmatter and settings, and `<!-- skillfit: ignore[rule]
//! reason -->` in a body.

use std::cell::LazyCell;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

use super::markdown::Markdown;
use super::{Document, Frontmatter, prose};
use crate::syntax::yaml::{self, Data, Style, Value};
use crate::syntax::{json, toml};
use crate::text::{Span, span_in, without_bom};

/// What starts a comment that is meant for skillfit.
pub const MARK: &str = "skillfit:";
const LONGEST_COMMENT: usize = 2000;
static MARK_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(MARK));

/// One rule's name in one comment. It holds for the whole file.
#[derive(Clone)]
pub struct Suppression {
    pub rule: Box<str>,
    /// What stands between the brackets.
    pub list: Span,
    pub comment: Span,
}

/// YAML as it is written, without a suppression at its end.
pub fn before_suppression(written: &str) -> &str {
    match written.split_once(MARK) {
        Some((before, _)) => before.trim_end().trim_end_matches('#').trim_end(),
        None => written,
    }
}

/// Those of a Markdown file.
pub(super) fn find(document: &Document) -> Vec<Suppression> {
    let (text, frontmatter) = (&document.text, document.frontmatter());
    let markdown = LazyCell::new(|| Markdown::of(document));
    find_with(text, |mark| {
        if mark < frontmatter.body_start {
            hash_comment(text, mark).filter(|_| !is_in_a_fields_text(frontmatter, mark))
        } else {
            html_comment(text, mark).filter(|_| !markdown.is_in_code(mark))
        }
    })
}

/// Those of a TOML or YAML file. There a comment counts only on a line of its own, and not within a
/// text of several lines.
pub fn in_settings(text: &str, file_name: &str) -> Vec<Suppression> {
    let lines_in_values = LazyCell::new(|| marked_lines_in_values(text, file_name));
    find_with(text, |mark| {
        let comment = hash_comment(text, mark)?;
        let is_alone = prose::line_before(text, mark).trim() == "#";
        (is_alone && !lines_in_values.contains(text[comment.clone()].trim())).then_some(comment)
    })
}

fn marked_lines_in_values(text: &str, file_name: &str) -> FxHashSet<String> {
    let mut texts = Vec::new();
    if file_name.ends_with(".toml") {
        collect_toml_texts(&toml::parse(text).unwrap_or_default(), &mut texts);
    } else if let Ok(yaml) = yaml::parse(without_bom(text), 0) {
        collect_yaml_texts(&yaml.root, &mut texts);
    }
    let lines = texts.iter().flat_map(|text| text.lines());
    lines
        .filter(|line| line.contains(MARK))
        .map(|line| line.trim().to_owned())
        .collect()
}

fn collect_toml_texts(value: &serde_json::Value, texts: &mut Vec<String>) {
    texts.extend(value.as_str().map(str::to_owned));
    for inner in json::items(value).chain(json::members(value).map(|(_, inner)| inner)) {
        collect_toml_texts(inner, texts);
    }
}

fn collect_yaml_texts(value: &Value, texts: &mut Vec<String>) {
    texts.extend(value.as_str().map(str::to_owned));
    for inner in value.children() {
        collect_yaml_texts(inner, texts);
    }
}

/// `comment_around` gets the offset of each mark, and says whether a comment starts with it.
fn find_with(text: &str, comment_around: impl Fn(usize) -> Option<Span>) -> Vec<Suppression> {
    let mut found = Vec::new();
    for mark in MARK_FINDER.find_iter(text.as_bytes()) {
        let Some(list) = rule_list(text, mark) else {
            continue;
        };
        let Some(comment) = comment_around(mark) else {
            continue;
        };
        for rule in list.split(',') {
            found.push(Suppression {
                rule: rule.trim().into(),
                list: span_in(text, list),
                comment: comment.clone(),
            });
        }
    }
    found
}

fn rule_list(text: &str, mark: usize) -> Option<&str> {
    let order = prose::line_after(text, mark)[MARK.len()..].trim_start();
    let (list, _) = order.strip_prefix("ignore[")?.split_once(']')?;
    Some(list)
}

/// Where `opener` starts, if only blanks stand between it and the mark.
fn opener_before(text: &str, mark: usize, opener: &str) -> Option<usize> {
    let before = prose::line_before(text, mark)
        .trim_end()
        .strip_suffix(opener)?;
    Some(span_in(text, before).end)
}

fn hash_comment(text: &str, mark: usize) -> Option<Span> {
    Some(opener_before(text, mark, "#")?..mark + prose::line_after(text, mark).len())
}

fn html_comment(text: &str, mark: usize) -> Option<Span> {
    let start = opener_before(text, mark, "<!--")?;
    let rest = &text[mark..text.floor_char_boundary(mark + LONGEST_COMMENT)];
    Some(start..mark + rest.find("-->")? + "-->".len())
}

fn is_in_a_fields_text(frontmatter: &Frontmatter, offset: usize) -> bool {
    let fields = &frontmatter.fields;
    let Some(field) = fields[..fields.partition_point(|field| field.key.start < offset)].last()
    else {
        return false;
    };
    frontmatter
        .value(field.name(&frontmatter.text))
        .is_some_and(|value| is_in_text(value, offset))
}

/// Whether `offset` lies in a quoted value or a block of text, at any depth.
fn is_in_text(value: &Value, offset: usize) -> bool {
    match &value.data {
        Data::List(items) => items.iter().any(|item| is_in_text(item, offset)),
        Data::Map(entries) => entries.iter().any(|(_, value)| is_in_text(value, offset)),
        _ => value.style != Style::Plain && value.span.contains(&offset),
    }
}
