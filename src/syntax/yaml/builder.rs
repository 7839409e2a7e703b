//! From the parser's events to a tree, within the limits on nesting and aliases.

use arcstr::Substr;
use granit_parser::{Event, ScalarStyle, StructureStyle, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Data, Style, Value};
use super::{Error, MAX_NESTING, Yaml};
use crate::text::Span;

/// Aliases may copy this many bytes in all, a node counting as `NODE_WEIGHT`.
const MAX_ALIAS_EXPANSION: usize = 256 * 1024;
const NODE_WEIGHT: usize = 16;

/// The parser's number for an `&anchor`.
type AnchorId = usize;
const NO_ANCHOR: AnchorId = 0;

pub(super) struct Builder {
    yaml: Yaml,
    /// The outermost first.
    open: Vec<Collection>,
    anchors: FxHashMap<AnchorId, Value>,
    bytes_copied: usize,
}

/// A list or mapping whose end is still to come.
struct Collection {
    /// A mapping's keys and values take turns.
    items: Vec<Value>,
    anchor: AnchorId,
    style: Style,
    start: usize,
}

impl Builder {
    pub fn new() -> Self {
        Self {
            yaml: Yaml::EMPTY,
            open: Vec::new(),
            anchors: FxHashMap::default(),
            bytes_copied: 0,
        }
    }

    /// A document of one mapping, whose keys and values take turns in `items`.
    pub fn block_mapping(items: Vec<Value>, span: Span) -> Yaml {
        let mut builder = Self::new();
        let (data, style) = (builder.pair_up(items), Style::Block);
        builder.yaml.root = Value { data, style, span };
        builder.yaml
    }

    pub fn finish(self) -> Yaml {
        self.yaml
    }

    pub fn take(&mut self, source: &Substr, event: Event, span: Span) -> Result<(), Error> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let text = source
                    .try_substr_from(&value)
                    .unwrap_or_else(|| value.into());
                let value = self.scalar(text, style_of(&style), tag.as_deref(), span);
                self.add(value, anchor_id)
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
                self.start_collection(&style, anchor_id, span)
            }
            Event::SequenceEnd { .. } => {
                self.end_collection(span, |_, items| Data::List(items.into()))
            }
            Event::MappingEnd { .. } => self.end_collection(span, Self::pair_up),
            Event::Alias { anchor_id, .. } => self.add_alias(anchor_id, span),
            _ => Ok(()),
        }
    }

    fn scalar(&mut self, text: Substr, style: Style, tag: Option<&Tag>, span: Span) -> Value {
        if tag.is_some_and(is_unknown) {
            self.yaml.unknown_tag.get_or_insert(span.clone());
        }
        let may_be_other_than_text = match tag {
            Some(tag) => tag.core_suffix().is_some_and(|name| name != "str"),
            None => style == Style::Plain,
        };
        let data = if may_be_other_than_text {
            Data::of_plain(text)
        } else {
            Data::Text(text)
        };
        Value { data, style, span }
    }

    fn start_collection(
        &mut self,
        style: &StructureStyle,
        anchor: AnchorId,
        span: Span,
    ) -> Result<(), Error> {
        if self.open.len() >= MAX_NESTING {
            return Err(Error::too_deep(span));
        }
        let style = match style {
            StructureStyle::Flow => Style::Enclosed,
            _ => Style::Block,
        };
        self.open.push(Collection {
            items: Vec::new(),
            anchor,
            style,
            start: span.start,
        });
        Ok(())
    }

    fn end_collection(
        &mut self,
        end_mark: Span,
        to_data: fn(&mut Self, Vec<Value>) -> Data,
    ) -> Result<(), Error> {
        let Some(Collection {
            items,
            anchor,
            style,
            start,
        }) = self.open.pop()
        else {
            return Ok(());
        };
        // A block has no closing bracket, and the parser marks its end where the next thing starts.
        let end = match items.last() {
            Some(last) if style == Style::Block => last.span.end,
            _ => end_mark.end,
        };
        let (data, span) = (to_data(self, items), start..end.max(start));
        self.add(Value { data, style, span }, anchor)
    }

    fn pair_up(&mut self, items: Vec<Value>) -> Data {
        let mut entries = Vec::with_capacity(items.len() / 2);
        let mut items = items.into_iter();
        while let (Some(key), Some(value)) = (items.next(), items.next()) {
            entries.push((key, value));
        }
        if self.yaml.repeated_key.is_none() {
            self.yaml.repeated_key = first_repeated_key(&entries);
        }
        Data::Map(entries.into())
    }

    fn add_alias(&mut self, anchor: AnchorId, span: Span) -> Result<(), Error> {
        let data = self
            .anchors
            .get(&anchor)
            .map_or(Data::Null, |value| value.data.clone());
        let value = Value {
            data,
            style: Style::Enclosed,
            span,
        };
        self.pay_for_copy(&value)?;
        self.add(value, NO_ANCHOR)
    }

    fn add(&mut self, value: Value, anchor: AnchorId) -> Result<(), Error> {
        if anchor != NO_ANCHOR {
            self.pay_for_copy(&value)?;
            self.anchors.insert(anchor, value.clone());
        }
        match self.open.last_mut() {
            Some(collection) => collection.items.push(value),
            None => self.yaml.root = value,
        }
        Ok(())
    }

    fn pay_for_copy(&mut self, value: &Value) -> Result<(), Error> {
        self.bytes_copied += weight(value);
        if self.bytes_copied > MAX_ALIAS_EXPANSION {
            let message = format!(
                "its YAML aliases expand past {} KiB",
                MAX_ALIAS_EXPANSION / 1024
            );
            return Err(Error::limit(message, value.span.clone()));
        }
        if self.open.len() + depth(value) > MAX_NESTING {
            return Err(Error::too_deep(value.span.clone()));
        }
        Ok(())
    }
}

fn style_of(style: &ScalarStyle) -> Style {
    match style {
        ScalarStyle::Plain { .. } => Style::Plain,
        ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => Style::Block,
        _ => Style::Enclosed,
    }
}

/// A scalar's tag that is neither one of YAML's own, such as `!!str`, nor a bare `!`.
fn is_unknown(tag: &Tag) -> bool {
    let is_bare = tag.handle().is_empty() && tag.suffix() == "!";
    tag.core_suffix().is_none() && !is_bare
}

fn first_repeated_key(entries: &[(Value, Value)]) -> Option<Span> {
    let mut seen = FxHashSet::with_capacity_and_hasher(entries.len(), Default::default());
    let mut keys = entries.iter().map(|(key, _)| key);
    let repeated = keys.find(|key| !key.is_collection() && !seen.insert(key.to_js_string()))?;
    Some(repeated.span.clone())
}

fn weight(value: &Value) -> usize {
    let text = value.as_str().map_or(0, str::len);
    NODE_WEIGHT + text + value.children().map(weight).sum::<usize>()
}

fn depth(value: &Value) -> usize {
    value
        .children()
        .map(|child| depth(child) + 1)
        .max()
        .unwrap_or(0)
}
