//! Rewriting broken frontmatter into YAML that every host reads as its author meant.

use rustc_hash::FxHashMap;

use super::frontmatter::{Replacement, whole_lines};
use super::splice;
use crate::hosts::Host;
use crate::skill::{Document, FaultKind, Field, GUARD_KEY};
use crate::syntax::yaml::{self, Data, Style, Value};
use crate::text::{self, Span};

const TEXT_KEYS: &[&str] = &["name", "description", "when_to_use", "argument-hint"];
const FLAG_KEYS: &[&str] = &[GUARD_KEY, "user-invocable"];

pub struct Mended {
    pub text: String,
    /// Whether there was only one way to read what the author wrote.
    pub is_plain: bool,
}

/// `None` unless all of `hosts` then read the file without fault or repair.
pub fn mend(document: &Document, name: &str, hosts: &[&Host]) -> Option<Mended> {
    let is_sound = |document: &Document| {
        let is_read = |host: &&Host| {
            let reading = host.read(document);
            !reading.repaired && reading.fault.as_ref().is_none_or(|fault| fault.kind != FaultKind::Frontmatter)
        };
        document.frontmatter().yaml.as_ref().is_ok_and(|yaml| yaml.repeated_key.is_none()) && hosts.iter().all(is_read)
    };
    let fenced = Document::from_text(mend_fences(document)?);
    let meant = fenced.look_alikes().map(|odd| (odd.span, odd.meant)).collect();
    let fenced = Document::from_text(splice(&fenced.text, meant));
    let mut is_plain = document.frontmatter().span.is_some() || document.text.contains("\r---");
    let draft = Document::from_text(splice(&fenced.text, mend_fields(&fenced, &mut is_plain)?));
    // Each of these is done only if a host still objects.
    let or_else = |draft: Document, resort: &dyn Fn(&Document) -> Option<String>| {
        (!is_sound(&draft)).then(|| resort(&draft)).flatten().map_or(draft, Document::from_text)
    };
    let draft = or_else(draft, &|draft| draft.text.strip_prefix(text::BOM).map(str::to_owned));
    let mended = or_else(draft, &|draft| with_name(draft, name));
    (is_sound(&mended) && mended.text != document.text).then_some(Mended { text: mended.text.into_owned(), is_plain })
}

fn with_name(document: &Document, name: &str) -> Option<String> {
    let start = document.frontmatter().span.as_ref().filter(|_| document.field("name").is_none())?.start;
    Some(splice(
        &document.text,
        vec![(start..start, format!("name: {}{}", yaml::quote(name), text::newline_of(&document.text)))],
    ))
}

/// Puts an exact `---` at the very start and after the last field. A comment from above moves into the body.
fn mend_fences(document: &Document) -> Option<String> {
    let (text, frontmatter) = (&document.text, document.frontmatter());
    let opening = Some(frontmatter.opening.clone()).filter(|opening| !opening.is_empty())?;
    if text[opening.end..].starts_with('\r') && !text[opening.end..].starts_with("\r\n") {
        return mend_fences(&Document::from_text(text.replace("\r\n", "\n").replace('\r', "\n")));
    }
    let newline = text::newline_of(text);
    let above = text::js_trim(&text[..opening.start]);
    let moved = if above.is_empty() { String::new() } else { format!("{newline}{above}") };
    let is_fence =
        |span: &Span| matches!(text[span.clone()].trim().trim_start_matches('-'), "" | "yaml" | "yml" | "...");
    let closing = match &frontmatter.span {
        Some(block) => (Some(text::line_at(text, block.end)).filter(is_fence)?, format!("---{moved}")),
        None => {
            let is_after = |line: &&str| matches!(line.trim(), "" | "..." | "--" | "---") || line.starts_with("# ");
            let line = text::span_in(
                text,
                text::lines_with_ends(&text[text::next_line(text, opening.end)..]).find(is_after)?.trim_end(),
            );
            let is_stand_in = !line.is_empty() && is_fence(&line);
            if is_stand_in {
                (line, format!("---{moved}"))
            } else {
                (line.start..line.start, format!("---{moved}{newline}"))
            }
        }
    };
    let start = if text.starts_with(text::BOM) { text::BOM.len() } else { 0 };
    is_fence(&opening).then(|| splice(text, vec![(start..opening.end, "---".to_owned()), closing]))
}

fn mend_fields(document: &Document, is_plain: &mut bool) -> Option<Vec<Replacement>> {
    let (text, mut edits, mut earlier) = (&document.text, Vec::new(), FxHashMap::default());
    for field in &document.frontmatter().fields {
        let (key, written) = (field.name(text), &text[field.value.clone()]);
        match earlier.insert(key, written) {
            Some(same) if same == written => edits.push((whole_lines(document, field), String::new())),
            Some(_) => return None,
            None => edits.extend(mend_field(document, field, is_plain)?),
        }
    }
    Some(edits)
}

fn mend_field(document: &Document, field: &Field, is_plain: &mut bool) -> Option<Vec<Replacement>> {
    let text = &document.text;
    let (key, written) = (field.name(text), &text[field.value.clone()]);
    let replace = |new: String| Some(vec![(field.key.end..field.value.end, format!(": {new}"))]);
    let is_on_own_lines = text[field.key.end..field.value.start].contains('\n');
    let Some(value) = field.parse(text) else {
        if is_on_own_lines && !TEXT_KEYS.contains(&key) {
            return Some(
                text::lines_with_ends(&text[text::line_start(text, field.value.start)..field.value.end])
                    .flat_map(|line| mend_nested_line(text, line.trim_end()))
                    .collect(),
            );
        }
        if !text[field.key.end..field.value.start].ends_with([' ', '\t'])
            && yaml::parse(&format!("key: {written}\n"), 0).is_ok()
        {
            return replace(written.to_owned());
        }
        // A comment, a lone quote or a line at the margin may have been meant otherwise.
        let words = field.words(text);
        *is_plain &= !words.contains(" # ")
            && words.matches('"').count().is_multiple_of(2)
            && (TEXT_KEYS.contains(&key) || !written.contains('\n'));
        return if FLAG_KEYS.contains(&key) { None } else { replace(yaml::quote(&words)) };
    };
    let is_text = TEXT_KEYS.contains(&key);
    let has_words_after_hash = key != "name"
        && value.style == Style::Plain
        && text[value.span.end.min(field.value.end)..field.value.end]
            .split('#')
            .nth(1)
            .is_some_and(|rest| !rest.starts_with(' '));
    match &value.data {
        _ if FLAG_KEYS.contains(&key) && value.as_bool().is_none() => {
            Some(vec![(value.span.clone(), value.as_loose_bool()?.to_string())])
        }
        Data::Null if key == "allowed-tools" => Some(vec![(whole_lines(document, field), String::new())]),
        Data::Text(_) if is_text && (has_words_after_hash || written.starts_with('!')) => {
            replace(yaml::quote(&field.words(text)))
        }
        Data::Text(content) if content.contains("---") && value.style == Style::Block => replace(yaml::quote(content)),
        Data::Text(content) if content.contains("---") => Some(vec![(value.span.clone(), yaml::quote(content))]),
        Data::Null | Data::Text(_) => Some(Vec::new()),
        _ if is_text && !is_readable_list(key, &value) => replace(yaml::quote(&field.words(text))),
        _ => Some(Vec::new()),
    }
}

/// Claude Code, the only host to read `when_to_use`, joins a list.
fn is_readable_list(key: &str, value: &Value) -> bool {
    key == "when_to_use" && matches!(value.data, Data::List(_))
}

/// Spaces for tabs, and quotes around a list item or a nested value that is not YAML on its own.
fn mend_nested_line(text: &str, line: &str) -> Vec<Replacement> {
    let content = line.trim_start();
    let indent = &line[..line.len() - content.len()];
    let mut edits =
        Vec::from_iter(indent.contains('\t').then(|| (text::span_in(text, indent), indent.replace('\t', "  "))));
    let value = content.strip_prefix("- ").or_else(|| content.split_once(": ").map(|(_, value)| value)).map(str::trim);
    edits.extend(
        value
            .filter(|_| yaml::parse(content, 0).is_err())
            .map(|value| (text::span_in(text, value), yaml::quote(value))),
    );
    edits
}
