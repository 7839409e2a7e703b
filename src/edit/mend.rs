//! Rewriting broken frontmatter into YAML that hosts read as its author meant, touching no more
//! than it takes.

use rustc_hash::FxHashMap;

use super::meant::{self, FLAG_KEYS, PROSE_KEYS, TEXT_KEYS};
use crate::change::frontmatter::whole_lines;
use crate::hosts::HostRef;
use crate::skill::{Document, FaultKind, Field, HOST_KEYS};
use crate::syntax::yaml::{self, Data, Style, Value};
use crate::text::{self, Replacement, Span, splice};

/// Each costs a reading by every host, so a frontmatter with more of them gets no fix.
const MAX_RETYPED_FIELDS: usize = 12;

/// The new text. `None` unless all of `hosts` then read the file without fault or repair.
pub fn mend(document: &Document, name: &str, hosts: &[HostRef]) -> Option<String> {
    let plain = with_plain_punctuation(document);
    let fenced = Document::from_text(mend_fences(plain.as_ref().unwrap_or(document))?);
    // Look-alikes are found only between fences, which there may not have been before.
    let fenced = with_plain_punctuation(&fenced).unwrap_or(fenced);
    let valid = Document::from_text(splice(&fenced.text, mend_syntax(&fenced)?));
    let mended = splice(&valid.text, demanded_by_hosts(&valid, name, hosts)?);
    (mended != document.text).then_some(mended)
}

/// The file is valid YAML already, so each of these edits is made only if a host fails without it.
fn demanded_by_hosts(valid: &Document, name: &str, hosts: &[HostRef]) -> Option<Vec<Replacement>> {
    if is_sound(valid, hosts) {
        return Some(Vec::new());
    }
    let mut edits: Vec<_> = valid
        .frontmatter()
        .fields
        .iter()
        .filter_map(|field| retype(valid, field))
        .collect();
    if valid.text.starts_with(text::BOM) {
        edits.push((0..text::BOM.len(), String::new()));
    }
    edits.extend(missing_name(valid, name));
    let suffice = |edits: &[Replacement]| {
        is_sound(
            &Document::from_text(splice(&valid.text, edits.to_vec())),
            hosts,
        )
    };
    if edits.len() > MAX_RETYPED_FIELDS || !suffice(&edits) {
        return None;
    }
    for at in (0..edits.len()).rev() {
        let left_out = edits.remove(at);
        if !suffice(&edits) {
            edits.insert(at, left_out);
        }
    }
    Some(edits)
}

fn is_sound(document: &Document, hosts: &[HostRef]) -> bool {
    let is_valid = document
        .frontmatter()
        .yaml
        .as_ref()
        .is_ok_and(|yaml| yaml.repeated_key.is_none());
    is_valid && hosts.iter().all(|host| is_read_as_written(document, *host))
}

fn is_read_as_written(document: &Document, host: HostRef) -> bool {
    let reading = host.read(document);
    let skips_description = reading.from_body
        && document
            .value("description")
            .is_some_and(Value::is_collection);
    !reading.repaired && !reading.has_fault(FaultKind::Frontmatter) && !skips_description
}

/// The text with line ends for bare carriage returns, and YAML's punctuation for its look-alikes,
/// if it has any.
pub(super) fn with_plain_punctuation(document: &Document) -> Option<Document> {
    let after_opening = &document.text[document.frontmatter().opening.end..];
    if after_opening.starts_with('\r') && !after_opening.starts_with("\r\n") {
        return Some(Document::from_text(
            document.text.replace("\r\n", "\n").replace('\r', "\n"),
        ));
    }
    let meant: Vec<_> = document
        .frontmatter()
        .look_alikes()
        .map(|odd| (odd.span, odd.meant))
        .collect();
    (!meant.is_empty()).then(|| Document::from_text(splice(&document.text, meant)))
}

fn missing_name(document: &Document, name: &str) -> Option<Replacement> {
    let start = document
        .frontmatter()
        .span
        .as_ref()
        .filter(|_| document.field("name").is_none())?
        .start;
    Some((
        start..start,
        format!(
            "name: {}{}",
            yaml::quote(name),
            text::newline_of(&document.text)
        ),
    ))
}

/// Puts an exact `---` at the very start and after the last field. A comment from above moves into
/// the body.
fn mend_fences(document: &Document) -> Option<String> {
    let (text, opening) = (&document.text, &document.frontmatter().opening);
    if opening.is_empty() || !is_meant_as_fence(&text[opening.clone()]) {
        return None;
    }
    let newline = document.frontmatter().newline;
    let above = text::js_trim(&text[..opening.start]);
    let mut closing_text = "---".to_owned();
    if !above.is_empty() {
        closing_text.extend([newline, above]);
    }
    let closing = place_of_closing_fence(document)?;
    if closing.is_empty() {
        closing_text += newline;
    }
    let top = text.len() - text::without_bom(text).len();
    Some(splice(
        text,
        vec![
            (top..opening.end, "---".to_owned()),
            (closing, closing_text),
        ],
    ))
}

/// The line that was meant as one; or an empty span before the first line that cannot be a field.
fn place_of_closing_fence(document: &Document) -> Option<Span> {
    let (text, frontmatter) = (&document.text, document.frontmatter());
    if let Some(block) = &frontmatter.span {
        let line = text::line_at(text, block.end);
        return is_meant_as_fence(&text[line.clone()]).then_some(line);
    }
    let mut lines = text::lines_with_ends(&text[text::next_line(text, frontmatter.opening.end)..]);
    let is_no_field =
        |line: &&str| matches!(line.trim(), "" | "..." | "--" | "---") || line.starts_with("# ");
    let line = lines.find(is_no_field)?.trim_end();
    let span = text::span_in(text, line);
    Some(if is_meant_as_fence(line) {
        span
    } else {
        span.start..span.start
    })
}

fn is_meant_as_fence(line: &str) -> bool {
    matches!(
        line.trim().trim_start_matches('-'),
        "" | "yaml" | "yml" | "..."
    )
}

/// What makes the frontmatter valid YAML. `None` if a key has two different values.
fn mend_syntax(document: &Document) -> Option<Vec<Replacement>> {
    let (text, mut edits, mut earlier) = (&document.text, Vec::new(), FxHashMap::default());
    let is_valid = document.frontmatter().yaml.is_ok();
    for field in &document.frontmatter().fields {
        let (key, written) = (field.name(text), &text[field.value.clone()]);
        match (earlier.insert(key, written), field.parse(text)) {
            (Some(same), _) if same == written => {
                edits.push((whole_lines(document, field), String::new()))
            }
            (Some(_), _) => return None,
            _ if is_valid || uses_alias(document, written) => {}
            // A host's own repair read these words, and would lose them once it is no longer
            // needed.
            (None, Some(value)) if loses_words(document, field, &value) => {
                edits.push(quote(document, field))
            }
            (None, Some(_)) => {}
            (None, None) => edits.extend(mend_field(document, field)?),
        }
    }
    Some(edits)
}

/// Such a field cannot be parsed on its own.
fn uses_alias(document: &Document, written: &str) -> bool {
    let head = &document.text[..document.frontmatter().body_start];
    let mut aliases = written
        .split([' ', '[', ']', ',', '\r', '\n'])
        .filter_map(|word| word.strip_prefix('*'));
    aliases
        .any(|name| name.starts_with(char::is_alphanumeric) && head.contains(&format!(" &{name}")))
}

fn loses_words(document: &Document, field: &Field, value: &Value) -> bool {
    let text = &document.text;
    let after_value = &text[value.span.end.min(field.value.end)..field.value.end];
    let has_hash_word = after_value
        .split('#')
        .nth(1)
        .is_some_and(|rest| !rest.starts_with(' '));
    let is_plain_text = value.style == Style::Plain && value.as_str().is_some();
    let is_tagged = text[field.value.clone()].starts_with('!');
    PROSE_KEYS.contains(&field.name(text)) && is_plain_text && (has_hash_word || is_tagged)
}

fn mend_field(document: &Document, field: &Field) -> Option<Vec<Replacement>> {
    let text = &document.text;
    let (key, written) = (field.name(text), &text[field.value.clone()]);
    let gap = &text[field.key.end..field.value.start];
    if !TEXT_KEYS.contains(&key) && (gap.contains('\n') || written.starts_with('#')) {
        return Some(mend_nested_lines(
            text,
            text::next_line(text, field.key.end)..field.value.end,
        ));
    }
    if let Some(edits) = unindent_fields(text, written) {
        return Some(edits);
    }
    if gap.ends_with(':') && yaml::parse(format!("key: {written}\n"), 0).is_ok() {
        return Some(vec![(field.key.end..field.value.start, ": ".to_owned())]);
    }
    (!FLAG_KEYS.contains(&key)).then(|| vec![quote(document, field)])
}

/// A host's key that was indented by mistake goes back to the margin, with all that follows it.
fn unindent_fields(text: &str, written: &str) -> Option<Vec<Replacement>> {
    let is_field = |line: &str| meant::key_of(line).is_some_and(|key| HOST_KEYS.contains(&key));
    let mut lines = written
        .lines()
        .skip(1)
        .skip_while(|line| !is_field(line))
        .peekable();
    let indent = lines
        .peek()
        .map(|first| &first[..first.len() - first.trim_start().len()])?;
    let indented = lines.filter(|line| line.starts_with(indent));
    Some(
        indented
            .map(|line| (text::span_in(text, &line[..indent.len()]), String::new()))
            .collect(),
    )
}

/// A comment after the value stays where it is.
fn quote(document: &Document, field: &Field) -> Replacement {
    let meant = meant::by(
        &document.text[field.value.clone()],
        field.name(&document.text),
    );
    (
        field.key.end..field.value.start + meant.length,
        format!(": {}", meant.value.to_yaml()),
    )
}

/// The same value in a form that every host takes.
fn retype(document: &Document, field: &Field) -> Option<Replacement> {
    let text = &document.text;
    let (key, value) = (field.name(text), field.parse(text)?);
    match &value.data {
        Data::Bool(_) if FLAG_KEYS.contains(&key) => None,
        _ if FLAG_KEYS.contains(&key) => {
            Some((value.span.clone(), value.as_loose_bool()?.to_string()))
        }
        Data::Null if key == "allowed-tools" => Some(remove_but_its_comment(document, field)),
        Data::Text(content) if content.contains("---") && value.style == Style::Block => Some((
            field.key.end..field.value.end,
            format!(": {}", yaml::quote(content)),
        )),
        Data::Text(content) if content.contains("---") => {
            Some((value.span.clone(), yaml::quote(content)))
        }
        Data::Text(_) if TEXT_KEYS.contains(&key) && text[field.value.clone()].starts_with('!') => {
            Some(quote(document, field))
        }
        Data::Null | Data::Text(_) => None,
        _ => TEXT_KEYS.contains(&key).then(|| quote(document, field)),
    }
}

fn remove_but_its_comment(document: &Document, field: &Field) -> Replacement {
    match document.text[field.value.clone()].find('#') {
        Some(at) => (field.key.start..field.value.start + at, String::new()),
        None => (whole_lines(document, field), String::new()),
    }
}

/// Spaces for tabs, and quotes around each value that is not YAML on its own. Blocks of text keep
/// their words.
fn mend_nested_lines(text: &str, lines: Span) -> Vec<Replacement> {
    let mut edits = Vec::new();
    // How deep the line stands that opened the present block of text.
    let mut block_depth = None;
    for line in text[lines].lines().filter(|line| !line.trim().is_empty()) {
        let content = line.trim();
        let indent = &line[..line.len() - line.trim_start().len()];
        let is_in_block = block_depth.is_some_and(|depth| indent.len() > depth);
        if indent.starts_with('\t') || (!is_in_block && indent.contains('\t')) {
            edits.push((text::span_in(text, indent), indent.replace('\t', "  ")));
        }
        if is_in_block {
            continue;
        }
        let value = nested_value(content);
        let opens_block = value
            .is_some_and(|value| value.starts_with(['|', '>']) && yaml::parse(content, 0).is_ok());
        block_depth = opens_block.then_some(indent.len());
        if let Some(value) = value.filter(|_| yaml::parse(content, 0).is_err()) {
            let meant = meant::by(value, "");
            edits.push((
                text::span_in(text, &value[..meant.length]),
                meant.value.to_yaml(),
            ));
        }
    }
    edits
}

/// What follows a list's dash, a key of one word, or both.
fn nested_value(line: &str) -> Option<&str> {
    let item = line.strip_prefix("- ").map(str::trim_start);
    let is_key = |key: &str| {
        key.chars()
            .all(|character| character.is_alphanumeric() || "-_.".contains(character))
    };
    match (item, item.unwrap_or(line).split_once(": ")) {
        (Some(item), Some((key, _))) if !is_key(key) => Some(item),
        (_, Some((_, value))) => Some(value.trim_start()),
        (item, None) => item,
    }
}
