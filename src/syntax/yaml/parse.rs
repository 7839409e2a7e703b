//! From the parser's events to a tree.

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Data, Style, Value, resolve};
use crate::syntax::SyntaxError;
use crate::text::{self, Span};

const MAX_NESTING: usize = 64;
/// Aliases may copy this many bytes in all, a node counting as `NODE_WEIGHT`.
const MAX_ALIAS_EXPANSION: usize = 1 << 18;
const NODE_WEIGHT: usize = 16;

#[derive(Clone, Debug)]
pub struct Yaml {
    pub root: Value,
    /// Hosts differ on these two, so they are recorded and left to each to judge.
    pub repeated_key: Option<Span>,
    pub unknown_tag: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub syntax: SyntaxError,
    /// The text may be valid, but passes one of our limits.
    pub past_limit: bool,
}

impl Yaml {
    pub const EMPTY: Self = Self {
        root: Value::NULL,
        repeated_key: None,
        unknown_tag: None,
    };
}

impl Error {
    pub fn limit(message: String, span: Span) -> Self {
        Self {
            syntax: SyntaxError { message, span },
            past_limit: true,
        }
    }
}

/// Parses one document. Spans count from `offset`, the place of `source` in its file.
pub fn parse(source: &str, offset: usize) -> Result<Yaml, Error> {
    if let Some(yaml) = parse_flat(source, offset) {
        return Ok(yaml);
    }
    parse_events(source, offset, true).or_else(|error| {
        // Every host lets a closing bracket stand at the margin. The swap keeps all offsets.
        let has_one = source.contains("\n]") || source.contains("\n}");
        has_one
            .then(|| {
                parse_events(
                    &source.replace("\n]", " ]").replace("\n}", " }"),
                    offset,
                    true,
                )
                .ok()
            })
            .flatten()
            .ok_or(error)
    })
}

/// Most frontmatter is nothing but `key: words` lines, which need no parser. `None` for anything else.
fn parse_flat(source: &str, offset: usize) -> Option<Yaml> {
    let scalar = |written: &str| {
        let quoted = written
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .filter(|inner| memchr::memchr2(b'"', b'\\', inner.as_bytes()).is_none());
        let is_syntax = |at: usize| {
            if written.as_bytes()[at] == b'#' {
                written[..at].ends_with(' ')
            } else {
                matches!(written.as_bytes().get(at + 1), None | Some(b' '))
            }
        };
        let is_plain = || {
            written.starts_with(char::is_alphanumeric)
                && !written.ends_with(' ')
                && !memchr::memchr2_iter(b':', b'#', written.as_bytes()).any(is_syntax)
        };
        let (data, style) = match quoted {
            Some(inner) => (Data::Text(inner.to_owned()), Style::Enclosed),
            None => (
                is_plain()
                    .then(|| resolve(written).unwrap_or_else(|| Data::Text(written.to_owned())))?,
                Style::Plain,
            ),
        };
        let span = text::span_in(source, written);
        Some(Value {
            data,
            style,
            span: offset + span.start..offset + span.end,
        })
    };
    // Controls, and the first bytes of the few other characters that YAML treats specially.
    let has_oddity = source.bytes().fold(false, |found, byte| {
        found | (byte < b' ') & (byte != b'\n') | (byte == 0x7F) | (byte == 0xC2) | (byte == 0xEF)
    });
    let mut items = Vec::new();
    for line in text::lines_with_ends(source).take_while(|_| !has_oddity) {
        let (key, value) = line
            .strip_suffix('\n')?
            .split_once(':')
            .filter(|(key, _)| key.len() < 100)?;
        items.extend([scalar(key)?, scalar(value.strip_prefix(' ')?)?]);
    }
    let (span, mut builder) = (
        items.first()?.span.start..items.last()?.span.end,
        Builder::new(),
    );
    builder.yaml.root = Value {
        data: builder.pair_up(items),
        style: Style::Block,
        span,
    };
    Some(builder.yaml)
}

/// Takes control characters for text, as the parsers of some hosts do. The spans are meaningless.
pub fn parse_with_controls(source: &str) -> Option<Yaml> {
    const STAND_INS: u32 = 0x10_FF00;
    fn restore(value: &mut Value) {
        match &mut value.data {
            Data::Text(text) => {
                *text = text
                    .chars()
                    .map(|character| {
                        u32::from(character)
                            .checked_sub(STAND_INS)
                            .and_then(char::from_u32)
                            .unwrap_or(character)
                    })
                    .collect()
            }
            Data::List(items) => items.iter_mut().for_each(restore),
            Data::Map(entries) => entries.iter_mut().for_each(|(_, value)| restore(value)),
            _ => {}
        }
    }
    let hide = |character: char| {
        char::from_u32(STAND_INS + u32::from(character))
            .filter(|_| character.is_control() && !"\t\n\r".contains(character))
            .unwrap_or(character)
    };
    let mut yaml = parse(&source.chars().map(hide).collect::<String>(), 0).ok()?;
    restore(&mut yaml.root);
    Some(yaml)
}

/// Lets quoted and bracketed values run on at the margin, as older parsers do.
pub fn parse_with_loose_indentation(source: &str) -> Result<Yaml, Error> {
    parse_events(source, 0, false)
}

fn parse_events(source: &str, offset: usize, strict: bool) -> Result<Yaml, Error> {
    let mut builder = Builder::new();
    let mut documents = 0;
    let options = granit_parser::options! { strict_indentation: strict };
    for event in Parser::new_from_str_with_options(source, options) {
        let (event, span) = event.map_err(|error| {
            let at = source.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
            let span = offset + at..offset + text::line_at(source, at).end.max(at);
            match error.kind() {
                granit_parser::ErrorKind::RecursionLimitExceeded => too_deep(span),
                _ => Error {
                    syntax: SyntaxError {
                        message: error.info(),
                        span,
                    },
                    past_limit: false,
                },
            }
        })?;
        let range = span.byte_range().unwrap_or(0..0);
        let span = offset + source.floor_char_boundary(range.start)
            ..offset + source.floor_char_boundary(range.end.max(range.start));
        documents += usize::from(matches!(event, Event::DocumentStart { .. }));
        if documents > 1 {
            return Err(Error {
                syntax: SyntaxError {
                    message: "a second YAML document starts here".into(),
                    span,
                },
                past_limit: false,
            });
        }
        let starts_block = matches!(
            event,
            Event::MappingStart {
                style: StructureStyle::Block,
                ..
            } | Event::SequenceStart {
                style: StructureStyle::Block,
                ..
            }
        );
        if strict
            && starts_block
            && source[..span.start - offset]
                .trim_end_matches(' ')
                .ends_with('\t')
        {
            return Err(Error {
                syntax: SyntaxError {
                    message: "a tab is used for indentation".into(),
                    span,
                },
                past_limit: false,
            });
        }
        builder.take(event, span)?;
    }
    Ok(builder.yaml)
}

fn too_deep(span: Span) -> Error {
    Error::limit(
        format!("its YAML nests deeper than {MAX_NESTING} levels"),
        span,
    )
}

struct Builder {
    yaml: Yaml,
    open: Vec<Open>,
    anchors: FxHashMap<usize, Value>,
    copied: usize,
}

/// A list or mapping whose end is still to come.
struct Open {
    items: Vec<Value>,
    anchor: usize,
    style: Style,
    start: usize,
}

impl Builder {
    fn new() -> Self {
        Self {
            yaml: Yaml::EMPTY,
            open: Vec::new(),
            anchors: FxHashMap::default(),
            copied: 0,
        }
    }

    fn take(&mut self, event: Event, span: Span) -> Result<(), Error> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => Style::Block,
                    _ => Style::Enclosed,
                };
                let resolves = match tag.as_ref().map(|tag| tag.core_suffix()) {
                    None => style == Style::Plain,
                    Some(Some(core)) => core != "str",
                    Some(None) => {
                        if tag.is_some_and(|tag| !tag.handle().is_empty() || tag.suffix() != "!") {
                            self.yaml.unknown_tag.get_or_insert(span.clone());
                        }
                        false
                    }
                };
                let data = resolves
                    .then(|| resolve(&value))
                    .flatten()
                    .unwrap_or_else(|| Data::Text(value.into_owned()));
                self.add(Value { data, style, span }, anchor_id)
            }
            Event::SequenceStart {
                style,
                anchor_id,
                tag,
                ..
            }
            | Event::MappingStart {
                style,
                anchor_id,
                tag,
                ..
            } => {
                if tag.is_some_and(|tag| tag.core_suffix().is_none()) {
                    self.yaml.unknown_tag.get_or_insert(span.clone());
                }
                let style = if matches!(style, StructureStyle::Flow) {
                    Style::Enclosed
                } else {
                    Style::Block
                };
                self.open.push(Open {
                    items: Vec::with_capacity(8),
                    anchor: anchor_id,
                    style,
                    start: span.start,
                });
                if self.open.len() > MAX_NESTING {
                    Err(too_deep(span))
                } else {
                    Ok(())
                }
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open {
                    items,
                    anchor,
                    style,
                    start,
                }) = self.open.pop()
                else {
                    return Ok(());
                };
                let last = items
                    .last()
                    .filter(|_| style == Style::Block)
                    .map_or(span.end, |item| item.span.end);
                let data = if matches!(event, Event::MappingEnd { .. }) {
                    self.pair_up(items)
                } else {
                    Data::List(items)
                };
                self.add(
                    Value {
                        data,
                        style,
                        span: start..last.max(start),
                    },
                    anchor,
                )
            }
            Event::Alias { anchor_id, .. } => {
                let data = self
                    .anchors
                    .get(&anchor_id)
                    .map_or(Data::Null, |value| value.data.clone());
                let value = Value {
                    data,
                    style: Style::Enclosed,
                    span,
                };
                self.pay_for_copy(&value)?;
                self.add(value, 0)
            }
            _ => Ok(()),
        }
    }

    fn pair_up(&mut self, items: Vec<Value>) -> Data {
        let mut items = items.into_iter();
        let entries: Vec<_> = std::iter::from_fn(|| items.next().zip(items.next())).collect();
        let mut seen = FxHashSet::with_capacity_and_hasher(entries.len(), Default::default());
        if let Some((key, _)) = entries
            .iter()
            .find(|(key, _)| !key.is_collection() && !seen.insert(key.to_js_string()))
        {
            self.yaml.repeated_key.get_or_insert(key.span.clone());
        }
        drop(seen);
        Data::Map(entries)
    }

    fn pay_for_copy(&mut self, value: &Value) -> Result<(), Error> {
        let (weight, depth) = value.measure();
        self.copied += weight;
        if self.copied > MAX_ALIAS_EXPANSION {
            let message = format!(
                "its YAML aliases expand past {} KiB",
                MAX_ALIAS_EXPANSION >> 10
            );
            return Err(Error::limit(message, value.span.clone()));
        }
        if depth + self.open.len() > MAX_NESTING {
            Err(too_deep(value.span.clone()))
        } else {
            Ok(())
        }
    }

    fn add(&mut self, value: Value, anchor: usize) -> Result<(), Error> {
        if anchor != 0 {
            self.pay_for_copy(&value)?;
            self.anchors.insert(anchor, value.clone());
        }
        match self.open.last_mut() {
            Some(open) => open.items.push(value),
            None => self.yaml.root = value,
        }
        Ok(())
    }
}

impl Value {
    /// The size of a copy, and its depth.
    fn measure(&self) -> (usize, usize) {
        let around = |(weight, depth): (usize, usize), inner: &Value| {
            let (inner_weight, inner_depth) = inner.measure();
            (weight + inner_weight, depth.max(inner_depth + 1))
        };
        match &self.data {
            Data::Text(text) => (NODE_WEIGHT + text.len(), 0),
            Data::List(items) => items.iter().fold((NODE_WEIGHT, 0), around),
            Data::Map(entries) => entries
                .iter()
                .flat_map(|(key, value)| [key, value])
                .fold((NODE_WEIGHT, 0), around),
            _ => (NODE_WEIGHT, 0),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_shortcut_agrees_with_the_parser(source in "([ab1]{1,2}: \"?[a1é][-a1é :#,'\"\\\\\\[\u{2028}]{0,4}\"?\n){1,2}") {
            if let Some(flat) = super::parse_flat(&source, 3) {
                prop_assert_eq!(format!("{:?}", Ok::<_, ()>(flat)), format!("{:?}", super::parse_events(&source, 3, true)));
            }
        }
    }
}
