//! A shortcut for frontmatter that is nothing but `key: words` lines, as most is.
//!
//! Without it, a check of `large` takes 3% more instructions, and 2% longer.

use arcstr::Substr;

use super::Yaml;
use super::builder::Builder;
use super::value::{Data, Style, Value};
use crate::text;

/// YAML has a limit on a key's length. Anything near it is left to the parser.
const LONGEST_KEY: usize = 100;

/// What the parser would give, or `None` for anything but such lines.
pub(super) fn parse(source: &Substr, offset: usize) -> Option<Yaml> {
    if has_special_character(source) {
        return None;
    }
    let mut items = Vec::new();
    for line in text::lines_with_ends(source) {
        let (key, rest) = line.strip_suffix('\n')?.split_once(':')?;
        if key.len() >= LONGEST_KEY {
            return None;
        }
        for written in [key, rest.strip_prefix(' ')?] {
            let (data, style) = scalar(source, written)?;
            let start = offset + text::span_in(source, written).start;
            let span = start..start + written.len();
            items.push(Value { data, style, span });
        }
    }
    let span = items.first()?.span.start..items.last()?.span.end;
    Some(Builder::block_mapping(items, span))
}

/// Controls, and the first bytes of the few other characters that YAML treats specially.
fn has_special_character(source: &str) -> bool {
    // With no early exit, the compiler tests many bytes at once.
    source.bytes().fold(false, |found, byte| {
        found | (byte < b' ') & (byte != b'\n') | (byte == 0x7F) | (byte == 0xC2) | (byte == 0xEF)
    })
}

/// `written` is a part of `source`.
fn scalar(source: &Substr, written: &str) -> Option<(Data, Style)> {
    if let Some(inner) = simply_quoted(written) {
        return Some((Data::Text(source.substr_from(inner)), Style::Enclosed));
    }
    is_plain(written).then(|| (Data::of_plain(source.substr_from(written)), Style::Plain))
}

/// The text in double quotes, if it has no quote or escape of its own.
fn simply_quoted(written: &str) -> Option<&str> {
    let inner = written.strip_prefix('"')?.strip_suffix('"')?;
    memchr::memchr2(b'"', b'\\', inner.as_bytes())
        .is_none()
        .then_some(inner)
}

fn is_plain(written: &str) -> bool {
    written.starts_with(char::is_alphanumeric)
        && !written.ends_with(' ')
        && !memchr::memchr2_iter(b':', b'#', written.as_bytes()).any(|at| is_syntax(written, at))
}

/// Whether the `#` at this place starts a comment, or the `:` a value.
fn is_syntax(written: &str, at: usize) -> bool {
    match written.as_bytes()[at..] {
        [b'#', ..] => written[..at].ends_with(' '),
        [b':'] | [b':', b' ', ..] => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::parse::{Indentation, parse_events};

    const LINES: &str = "([ab1]{1,2}: \"?[a1é][-a1é :#,'\"\\\\\\[\u{2028}]{0,4}\"?\n){1,2}";

    proptest! {
        #![proptest_config(crate::tests::seeded(5000))]

        #[test]
        fn the_shortcut_agrees_with_the_parser(source in LINES) {
            let source = source.into();
            if let Some(flat) = super::parse(&source, 3) {
                let parsed = parse_events(&source, 3, Indentation::Strict).unwrap();
                prop_assert_eq!(format!("{flat:?}"), format!("{parsed:?}"));
            }
        }
    }
}
