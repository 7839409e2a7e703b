//! The frontmatter as its author meant it: found generously, and split into fields even when it is
//! not YAML.
//!
//! Hosts are stricter, each in its own way. Rules compare a host's reading with this one.

use std::borrow::Cow;

use arcstr::{ArcStr, Substr};

use crate::syntax::yaml::{self, Value, Yaml};
use crate::text::{self, Span, is_js_space, span_in};

const MAX_FRONTMATTER_BYTES: usize = 256 << 10;

/// Every span counts from the start of the file.
pub struct Frontmatter {
    /// All of the file that stands before the body. Values and descriptions share its bytes.
    pub text: ArcStr,
    /// The opening fence, without its line end. Empty if there is none.
    pub opening: Span,
    /// The lines between the fences, if both are there.
    pub span: Option<Span>,
    pub body_start: usize,
    pub yaml: Result<Yaml, yaml::Error>,
    pub fields: Box<[Field]>,
    /// The line end that the file uses.
    pub newline: &'static str,
    first_line_end: usize,
}

/// A top-level `key: value`, with the lines that continue it.
pub struct Field {
    pub key: Span,
    /// From the value's first character to the end of its last line, comments included.
    pub value: Span,
    /// The field read on its own, kept only when the whole block is not valid YAML.
    alone: Option<Box<Value>>,
}

/// A character where YAML's own punctuation belongs, which only looks like it. Pasting and input
/// methods leave them.
pub struct LookAlike {
    pub span: Span,
    pub cause: &'static str,
    pub meant: &'static str,
}

impl Field {
    pub fn name<'a>(&self, text: &'a str) -> &'a str {
        text[self.key.clone()].trim_matches(['"', '\''])
    }

    pub fn span(&self) -> Span {
        self.key.start..self.value.end
    }

    pub fn parse(&self, text: &str) -> Option<Value> {
        let lines = &text[self.key.start..text::next_line(text, self.value.end)];
        let yaml = yaml::parse(lines, self.key.start).ok()?;
        if let [(_, value)] = yaml.root.entries() {
            Some(value.clone())
        } else {
            None
        }
    }

    /// The value's own words on one line, for when YAML makes something else of them.
    pub fn words(&self, text: &str) -> String {
        let mut lines: Vec<_> = text[self.value.clone()]
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        if lines
            .first()
            .is_some_and(|first| yaml::is_block_header(first))
        {
            lines.remove(0);
        }
        let words = lines.join(" ");
        let unquoted =
            yaml::within_quotes(&words, '"').or_else(|| yaml::within_quotes(&words, '\''));
        unquoted.unwrap_or(&words).to_owned()
    }
}

impl Frontmatter {
    pub(super) fn find(text: &str) -> Self {
        let mut lines = text::lines_with_ends(past_blanks_and_comments(text));
        let Some(first) = lines.next().filter(|line| line.starts_with("---")) else {
            return Self::absent(text);
        };
        let opening = span_in(text, first.split(['\r', '\n']).next().unwrap_or(first));
        let Some(closing) = lines.find(|line| line.starts_with("---")) else {
            return Self {
                opening,
                ..Self::absent(text)
            };
        };
        let closing = span_in(text, closing);
        let block = span_in(text, first).end..closing.start;
        let head = ArcStr::from(&text[..closing.end]);
        let yaml = parse_block(head.substr(block.clone()), block.start);
        let mut fields = split_fields(text, block.clone());
        if yaml.as_ref().is_err_and(|error| !error.past_limit) {
            for field in &mut fields {
                field.alone = field.parse(text).map(Box::new);
            }
        }
        Self {
            text: head,
            opening,
            span: Some(block),
            body_start: closing.end,
            yaml,
            fields: fields.into(),
            ..Self::absent(text)
        }
    }

    fn absent(text: &str) -> Self {
        let body_start = text.len() - text::without_bom(text).len();
        Self {
            text: text[..body_start].into(),
            opening: 0..0,
            span: None,
            body_start,
            yaml: Ok(Yaml::EMPTY),
            fields: Box::default(),
            newline: text::newline_of(text),
            first_line_end: text::line_at(text, 0).end,
        }
    }

    /// Whether the file starts with a line of `---`, and the block ends with one.
    pub(super) fn has_exact_fences(&self) -> bool {
        let Some(block) = &self.span else {
            return false;
        };
        let is_exact = |fence: &str| matches!(fence, "---\n" | "---\r\n");
        is_exact(&self.text[..block.start]) && is_exact(&self.text[block.end..])
    }

    /// The last field of that key.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields
            .iter()
            .rfind(|field| field.name(&self.text) == key)
    }

    /// The value of `key` as it stands in the file, comments included.
    pub fn written(&self, key: &str) -> Option<&str> {
        Some(&self.text[self.field(key)?.value.clone()])
    }

    /// The value of `key` as YAML reads it. Where the block is invalid, each field is read on its
    /// own.
    pub fn value(&self, key: &str) -> Option<&Value> {
        match &self.yaml {
            Ok(yaml) => yaml.root.get_merged(key),
            Err(_) => self.field(key)?.alone.as_deref(),
        }
    }

    /// The text that the author gave `key`, whether or not it is valid YAML.
    pub fn intended(&self, key: &str) -> Option<Cow<'_, str>> {
        match self.value(key) {
            Some(value) if value.is_null() => None,
            Some(value) => Some(value.to_js_string()),
            None => Some(self.field(key)?.words(&self.text).into()),
        }
    }

    /// Whether `key` has any text but blanks.
    pub fn has_text(&self, key: &str) -> bool {
        self.intended(key)
            .is_some_and(|text| !text.trim().is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.value(key)?.as_loose_bool()
    }

    /// Where to point for `key`: its value, else the top of the file.
    pub fn span_of(&self, key: &str) -> Span {
        match self.field(key) {
            Some(field) if field.value.is_empty() => field.key.clone(),
            Some(field) => field.value.clone(),
            None => 0..self.first_line_end,
        }
    }

    /// They are looked for only where YAML finds no field.
    pub fn look_alikes(&self) -> impl Iterator<Item = LookAlike> {
        let has_fields = self
            .yaml
            .as_ref()
            .is_ok_and(|yaml| !yaml.root.entries().is_empty());
        let block = self
            .span
            .clone()
            .filter(|_| !has_fields)
            .unwrap_or_default();
        self.text[block]
            .lines()
            .filter_map(|line| look_alike_in(&self.text, line))
    }
}

fn look_alike_in(text: &str, line: &str) -> Option<LookAlike> {
    let after_key = line
        .trim_start_matches(|letter: char| letter.is_ascii_lowercase() || "-_".contains(letter));
    let (rest, cause, meant) = if after_key.len() == line.len() {
        (
            line,
            "a line is indented with a no-break or wide space",
            "  ",
        )
    } else if let Some(rest) = after_key.strip_prefix(':') {
        (rest, "a no-break or wide space follows the colon", ": ")
    } else {
        (
            after_key.strip_prefix('：')?,
            "a full-width colon follows the key",
            ": ",
        )
    };
    let value = rest.trim_start_matches(is_odd_space);
    let punctuation = &after_key[..after_key.len() - value.len()];
    if punctuation.is_ascii() {
        return None;
    }
    Some(LookAlike {
        span: span_in(text, punctuation),
        cause,
        meant,
    })
}

fn is_odd_space(character: char) -> bool {
    !character.is_ascii() && (character.is_whitespace() || character == '\u{200b}')
}

fn past_blanks_and_comments(text: &str) -> &str {
    let mut rest = text.trim_start_matches(is_js_space);
    while let Some((_, after)) = rest
        .strip_prefix("<!--")
        .and_then(|comment| comment.split_once("-->"))
    {
        rest = after.trim_start_matches(is_js_space);
    }
    rest
}

pub(super) fn parse_block(block: Substr, start: usize) -> Result<Yaml, yaml::Error> {
    if block.len() > MAX_FRONTMATTER_BYTES {
        let message = format!(
            "its frontmatter is larger than {} KiB",
            MAX_FRONTMATTER_BYTES >> 10
        );
        return Err(yaml::Error::limit(message, start..start));
    }
    yaml::parse(block, start)
}

fn split_fields(text: &str, block: Span) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    if block.len() > MAX_FRONTMATTER_BYTES {
        return fields;
    }
    for line in text::lines_with_ends(&text[block]).map(str::trim_end) {
        if let Some((key, value)) = split_key(line) {
            fields.push(Field {
                key: span_in(text, key),
                value: span_in(text, value.trim_start()),
                alone: None,
            });
        } else if let Some(field) = fields
            .last_mut()
            .filter(|_| !line.is_empty() && !line.starts_with('#'))
        {
            let content = span_in(text, line.trim_start());
            field.value = if field.value.is_empty() {
                content
            } else {
                field.value.start..content.end
            };
        }
    }
    fields
}

/// A line that starts at the margin with one word and a colon.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_end();
    let is_word = key
        .starts_with(|first: char| first.is_alphanumeric() || "_\"'<$".contains(first))
        && !key.contains(' ');
    let is_address = value.starts_with("//");
    (is_word && !is_address).then_some((key, value))
}
