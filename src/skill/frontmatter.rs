//! The frontmatter as its author meant it: found generously, and split into fields even when it is not YAML.
//!
//! Hosts are stricter, each in its own way. Rules compare a host's reading with this one.

use std::borrow::Cow;

use crate::syntax::yaml::{self, Value, Yaml};
use crate::text::{self, Span, is_js_space, span_in};

pub const GUARD_KEY: &str = "disable-model-invocation";
/// The keys that change what a host does.
pub const HOST_KEYS: &[&str] = &[
    "name",
    "description",
    "when_to_use",
    GUARD_KEY,
    "user-invocable",
    "allowed-tools",
    "argument-hint",
    "paths",
    "model",
    "context",
    "agent",
    "hooks",
    "effort",
];
pub const MAX_FRONTMATTER_BYTES: usize = 256 << 10;

pub struct Frontmatter {
    /// The opening fence, without its line end.
    pub opening: Span,
    /// The lines between the fences, if both are there.
    pub span: Option<Span>,
    pub body_start: usize,
    pub yaml: Result<Yaml, yaml::Error>,
    pub fields: Vec<Field>,
}

/// A top-level `key: value`, with the lines that continue it.
pub struct Field {
    pub key: Span,
    /// From the value's first character to the end of its last line, comments included.
    pub value: Span,
    /// The field read on its own, kept only when the whole block is not valid YAML.
    alone: Option<Box<Value>>,
}

/// A character where YAML's own punctuation belongs, which only looks like it. Pasting and input methods leave them.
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
        let lines: Vec<_> = text[self.value.clone()]
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        let is_block_header = |line: &&str| line.len() <= 3 && line.starts_with(['|', '>']);
        let words = lines[usize::from(lines.first().is_some_and(is_block_header))..].join(" ");
        let unquoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| words.strip_prefix(quote)?.strip_suffix(quote));
        // In `"a" or "b"` the outer quotes belong to the text; in `"say "hi" now"` they do not.
        let closes_early = |inner: &&str| {
            inner
                .split_once(&words[..1])
                .is_some_and(|(before, after)| {
                    !before.ends_with(' ') && after.starts_with([' ', ',', ':'])
                })
        };
        unquoted
            .filter(|inner| !closes_early(inner))
            .map_or_else(|| words.clone(), str::to_owned)
    }
}

impl Frontmatter {
    pub(super) fn find(text: &str) -> Self {
        let without = |opening| Self {
            opening,
            span: None,
            body_start: text.len() - text::without_bom(text).len(),
            yaml: Ok(Yaml::EMPTY),
            fields: Vec::new(),
        };
        let mut start = text.trim_start_matches(is_js_space);
        while let Some((_, rest)) = start
            .strip_prefix("<!--")
            .and_then(|comment| comment.split_once("-->"))
        {
            start = rest.trim_start_matches(is_js_space);
        }
        let mut lines = text::lines_with_ends(start);
        let Some(first) = lines.next().filter(|line| line.starts_with("---")) else {
            return without(0..0);
        };
        let opening = span_in(text, first.split(['\r', '\n']).next().unwrap_or(first));
        let Some(closing) = lines.find(|line| line.starts_with("---")) else {
            return without(opening);
        };
        let span = span_in(text, first).end..span_in(text, closing).start;
        let yaml = parse_block(text, span.clone());
        let mut fields = if span.len() > MAX_FRONTMATTER_BYTES {
            Vec::new()
        } else {
            split_fields(text, span.clone())
        };
        if yaml.as_ref().is_err_and(|error| !error.past_limit) {
            fields
                .iter_mut()
                .for_each(|field| field.alone = field.parse(text).map(Box::new));
        }
        Self {
            opening,
            span: Some(span),
            body_start: span_in(text, closing).end,
            yaml,
            fields,
        }
    }

    pub fn field(&self, text: &str, key: &str) -> Option<&Field> {
        self.fields.iter().rfind(|field| field.name(text) == key)
    }

    pub fn value(&self, text: &str, key: &str) -> Option<&Value> {
        match &self.yaml {
            Ok(yaml) => yaml.root.get_merged(key),
            Err(_) => self.field(text, key)?.alone.as_deref(),
        }
    }
}

impl super::Document {
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.frontmatter().field(&self.text, key)
    }

    pub fn value(&self, key: &str) -> Option<&Value> {
        self.frontmatter().value(&self.text, key)
    }

    /// The text that the author gave `key`, whether or not it is valid YAML.
    pub fn intended(&self, key: &str) -> Option<Cow<'_, str>> {
        match self.value(key) {
            Some(value) => (!value.is_null()).then(|| value.to_js_string()),
            None => Some(self.field(key)?.words(&self.text).into()),
        }
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.value(key)?.as_loose_bool()
    }

    pub fn look_alikes(&self) -> impl Iterator<Item = LookAlike> {
        let is_odd_space = |character: char| {
            !character.is_ascii() && (character.is_whitespace() || character == '\u{200b}')
        };
        let Frontmatter { span, yaml, .. } = self.frontmatter();
        let has_fields = yaml
            .as_ref()
            .is_ok_and(|yaml| !yaml.root.entries().is_empty());
        let block = &self.text[span.clone().filter(|_| !has_fields).unwrap_or_default()];
        block.lines().filter_map(move |line| {
            let rest = line.trim_start_matches(|letter: char| {
                letter.is_ascii_lowercase() || "-_".contains(letter)
            });
            let (after, cause, meant) = match rest.strip_prefix(':') {
                _ if rest.len() == line.len() => (
                    rest,
                    "a line is indented with a no-break or wide space",
                    "  ",
                ),
                Some(after) => (after, "a no-break or wide space follows the colon", ": "),
                None => (
                    rest.strip_prefix('：')?,
                    "a full-width colon follows the key",
                    ": ",
                ),
            };
            let value = after.trim_start_matches(is_odd_space);
            let found = &rest[..rest.len() - value.len()];
            (!found.is_ascii()).then(|| LookAlike {
                span: span_in(&self.text, found),
                cause,
                meant,
            })
        })
    }

    /// Where to point for `key`: its value, else the top of the file.
    pub fn span_of(&self, key: &str) -> Span {
        match self.field(key) {
            Some(field) if field.value.is_empty() => field.key.clone(),
            Some(field) => field.value.clone(),
            None => text::line_at(&self.text, 0),
        }
    }
}

pub(super) fn parse_block(text: &str, span: Span) -> Result<Yaml, yaml::Error> {
    if span.len() > MAX_FRONTMATTER_BYTES {
        let message = format!(
            "its frontmatter is larger than {} KiB",
            MAX_FRONTMATTER_BYTES >> 10
        );
        return Err(yaml::Error::limit(message, span.start..span.start));
    }
    yaml::parse(&text[span.clone()], span.start)
}

fn split_fields(text: &str, block: Span) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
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
