//! Frontmatter as Gemini CLI reads it: as YAML, and where that fails, line by line.

use crate::hosts::frontmatter;
use crate::skill::{Document, Fault, FaultKind, Reading};
use crate::syntax::yaml::{Style, Value};
use crate::text::{self, Span, is_js_space, js_trim};

const NOT_IN_NAMES: [char; 9] = [':', '\\', '/', '<', '>', '*', '?', '"', '|'];

struct Fields {
    name: Option<String>,
    description: Option<String>,
}

pub(super) fn read(document: &Document) -> Result<Reading, Fault> {
    if let Some(text) = &document.wide_text {
        return frontmatter::in_other_text(text.clone(), read);
    }

    let block = frontmatter::between_plain_fences(&document.text)
        .filter(|block| !document.text[..block.start].ends_with('\r'));
    let block = block.ok_or_else(|| frontmatter::unseen(document))?;
    if let Err(error) = document.yaml(block.clone()).as_ref()
        && error.past_limit
    {
        return Err(frontmatter::fault_of(error));
    }
    let as_yaml = from_yaml(document, &block);
    let repaired = as_yaml.is_none();
    let Fields { name, description } = as_yaml.unwrap_or_else(|| from_lines(&document.text[block]));
    let description = description.ok_or_else(Fault::no_description)?;
    let name = name.ok_or_else(|| {
        Fault::new(
            FaultKind::NoName,
            "it has no `name`",
            document.frontmatter().opening.clone(),
        )
    })?;
    Ok(Reading {
        name: Some(name.replace(NOT_IN_NAMES, "-").into()),
        description: Some(description.into()),
        repaired,
        ..Reading::default()
    })
}

/// `None` unless the YAML is valid, and both values are text.
fn from_yaml(document: &Document, block: &Span) -> Option<Fields> {
    let parsed = document.yaml(block.clone());
    let yaml = frontmatter::without_repeats(&parsed)
        .ok()
        .filter(|yaml| yaml.unknown_tag.is_none())?;
    let text_of = |key| {
        yaml.root
            .get_merged(key)
            .filter(|value| !is_date(value))?
            .as_str()
    };
    let description = frontmatter::at_the_fence(document, text_of("description")?, block, "\n\n");
    Some(Fields {
        name: Some(text_of("name")?.to_owned()),
        description: Some(description.to_owned()),
    })
}

/// Its parser makes a date of one that has no quotes.
fn is_date(value: &Value) -> bool {
    let text = value
        .as_str()
        .filter(|_| value.style == Style::Plain)
        .unwrap_or_default();
    text.get(4..5) == Some("-") && text.parse::<jiff::civil::DateTime>().is_ok()
}

/// The last of each key wins, at any indentation.
fn from_lines(source: &str) -> Fields {
    let mut fields = Fields {
        name: None,
        description: None,
    };
    let mut lines = source.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(name) = value_of("name", line) {
            fields.name = Some(text::without_quotes(name).to_owned());
        } else if let Some(start) = value_of("description", line) {
            let is_block_sign = matches!(start, "|" | "|-" | "|+" | ">" | ">-" | ">+");
            let mut parts = Vec::from_iter((!is_block_sign && !start.is_empty()).then_some(start));
            parts.extend(
                std::iter::from_fn(|| lines.next_if(|next| continues(line, next))).map(js_trim),
            );
            fields.description = Some(text::without_quotes(&parts.join(" ")).to_owned());
        }
    }
    fields
}

fn value_of<'l>(key: &str, line: &'l str) -> Option<&'l str> {
    let (written, value) = line.split_once(':')?;
    js_trim(written)
        .eq_ignore_ascii_case(key)
        .then(|| js_trim(value))
}

/// Whether `line` goes on with the description that starts in `first`.
fn continues(first: &str, line: &str) -> bool {
    let indentation = |line: &str| line.len() - line.trim_start_matches(is_js_space).len();
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|sign| sign.is_ascii_alphanumeric() || matches!(sign, '_' | '-'))
    };
    let is_key = line
        .split_once(':')
        .is_some_and(|(word, _)| is_word(js_trim(word)));
    let ends_it = js_trim(line).is_empty()
        || js_trim(line).starts_with('#')
        || ["name", "description"]
            .iter()
            .any(|key| value_of(key, line).is_some())
        || (is_key && indentation(line) <= indentation(first));
    !ends_it
}
