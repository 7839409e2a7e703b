//! Parsing YAML strictly, and in the laxer ways that some hosts have.

use arcstr::Substr;
use granit_parser::{ErrorKind, Event, Parser, ScanError, StructureStyle};

use super::builder::Builder;
use super::value::{Data, Value};
use super::{Error, Yaml, flat};
use crate::text::{self, Span};

/// The start of a private-use range, in which a control character can pass the parser.
const STAND_INS: u32 = 0x10_FF00;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Indentation {
    Strict,
    Loose,
}

/// Parses one document. Spans count from `offset`, the place of `source` in its file.
pub fn parse(source: impl Into<Substr>, offset: usize) -> Result<Yaml, Error> {
    let source = &source.into();
    if let Some(yaml) = flat::parse(source, offset) {
        return Ok(yaml);
    }
    parse_events(source, offset, Indentation::Strict)
        .or_else(|error| parse_with_brackets_at_the_margin(source, offset).ok_or(error))
}

/// Every host lets a closing bracket stand at the margin.
fn parse_with_brackets_at_the_margin(source: &str, offset: usize) -> Option<Yaml> {
    // The swap keeps all offsets.
    let indented = source.replace("\n]", " ]").replace("\n}", " }");
    if indented == source {
        return None;
    }
    parse_events(&indented.into(), offset, Indentation::Strict).ok()
}

/// Lets quoted and bracketed values run on at the margin, as older parsers do.
pub fn parse_with_loose_indentation(source: &str) -> Result<Yaml, Error> {
    parse_events(&source.into(), 0, Indentation::Loose)
}

/// Takes control characters for text, as the parsers of some hosts do. The spans are meaningless.
pub fn parse_with_controls(source: &str) -> Option<Yaml> {
    let hidden: String = source.chars().map(hide_control).collect();
    let mut yaml = parse(&hidden, 0).ok()?;
    restore_controls(&mut yaml.root);
    Some(yaml)
}

fn hide_control(character: char) -> char {
    if !character.is_control() || "\t\n\r".contains(character) {
        return character;
    }
    char::from_u32(STAND_INS + u32::from(character)).unwrap_or(character)
}

fn restore_control(character: char) -> char {
    let control = u32::from(character).checked_sub(STAND_INS);
    control.and_then(char::from_u32).unwrap_or(character)
}

fn restore_controls(value: &mut Value) {
    match &mut value.data {
        Data::Text(text) => *text = text.chars().map(restore_control).collect::<String>().into(),
        Data::List(items) => items.iter_mut().for_each(restore_controls),
        Data::Map(entries) => {
            for (_, value) in entries {
                restore_controls(value);
            }
        }
        _ => {}
    }
}

pub(super) fn parse_events(
    source: &Substr,
    offset: usize,
    indentation: Indentation,
) -> Result<Yaml, Error> {
    let is_strict = indentation == Indentation::Strict;
    let options = granit_parser::options! { strict_indentation: is_strict };
    let mut builder = Builder::new();
    let mut has_document = false;
    for event in Parser::new_from_str_with_options(source, options) {
        let (event, place) = event.map_err(|error| located(&error, source, offset))?;
        let Span { start, end } = whole_characters(source, place.byte_range().unwrap_or(0..0));
        let span = offset + start..offset + end;
        if matches!(event, Event::DocumentStart { .. }) {
            if has_document {
                return Err(Error::invalid("a second YAML document starts here", span));
            }
            has_document = true;
        }
        if is_strict && starts_block(&event) && ends_in_tab(&source[..start]) {
            return Err(Error::invalid("a tab is used for indentation", span));
        }
        builder.take(source, event, span)?;
    }
    Ok(builder.finish())
}

/// The parser's error, marked from its place to the end of that line.
fn located(error: &ScanError, source: &str, offset: usize) -> Error {
    let start = source.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
    let end = text::line_at(source, start).end.max(start);
    let span = offset + start..offset + end;
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => Error::too_deep(span),
        _ => Error::invalid(error.info(), span),
    }
}

fn whole_characters(source: &str, span: Span) -> Span {
    source.floor_char_boundary(span.start)..source.floor_char_boundary(span.end.max(span.start))
}

fn starts_block(event: &Event) -> bool {
    match event {
        Event::MappingStart { style, .. } | Event::SequenceStart { style, .. } => {
            matches!(style, StructureStyle::Block)
        }
        _ => false,
    }
}

fn ends_in_tab(text: &str) -> bool {
    text.trim_end_matches(' ').ends_with('\t')
}
