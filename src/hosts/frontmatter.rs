//! What hosts share in finding frontmatter, and in saying why they did not.

use crate::skill::{Document, Fault, FaultKind, Reading};
use crate::syntax::yaml::{self, Yaml};
use crate::text::{self, BOM, Span, span_in};

pub(super) struct Block {
    pub yaml: Span,
    pub body_start: usize,
}

/// The block between a first line that `opens` and the next line that `closes`. Both get the line
/// without its end.
pub(super) fn between(
    text: &str,
    opens: impl Fn(&str) -> bool,
    closes: impl Fn(&str) -> bool,
) -> Option<Block> {
    let mut lines = text::lines_with_ends(text);
    let first = lines
        .next()
        .filter(|line| opens(line.trim_end_matches(['\r', '\n'])))?;
    let closing = span_in(
        text,
        lines.find(|line| closes(line.trim_end_matches(['\r', '\n'])))?,
    );
    Some(Block {
        yaml: first.len()..closing.start,
        body_start: closing.end,
    })
}

/// The YAML between two lines of `---` and blanks, after a byte order mark or none.
pub(super) fn between_plain_fences(text: &str) -> Option<Span> {
    let is_fence = |line: &str| line.trim_end_matches([' ', '\t']) == "---";
    Some(between(text, |line| is_fence(text::without_bom(line)), is_fence)?.yaml)
}

/// What `read` makes of a file whose lines end in a bare carriage return, for a host that takes
/// those for line ends. `None` for any other file.
pub(super) fn with_line_feeds(
    document: &Document,
    read: fn(&Document) -> Result<Reading, Fault>,
) -> Option<Result<Reading, Fault>> {
    let text = &document.text;
    let first_line = &text[..text::next_line(text, 0)];
    first_line
        .trim_end()
        .contains('\r')
        .then(|| in_other_text(text.replace("\r\n", "\n").replace('\r', "\n"), read))
}

/// What `read` makes of a text that stands for a file's. Spans in it would not fit the file.
pub(super) fn in_other_text(
    text: String,
    read: fn(&Document) -> Result<Reading, Fault>,
) -> Result<Reading, Fault> {
    read(&Document::from_text(text)).map_err(|fault| Fault {
        span: 0..0,
        ..fault
    })
}

/// Why a host saw no frontmatter in this file.
pub(super) fn unseen(document: &Document) -> Fault {
    let frontmatter = document.frontmatter();
    if frontmatter.opening.is_empty() {
        return Fault::new(FaultKind::NoDescription, "it has no frontmatter", 0..0);
    }
    if let Some(cause) = fault_at_opening(document) {
        return Fault::frontmatter(cause, frontmatter.opening.clone());
    }
    let closing = text::line_at(&document.text, frontmatter.body_start - 1);
    Fault::frontmatter("the closing line is not exactly `---`", closing)
}

fn fault_at_opening(document: &Document) -> Option<&'static str> {
    let frontmatter = document.frontmatter();
    let (before, rest) = document.text.split_at(frontmatter.opening.start);
    let (opening, after) = rest.split_at(frontmatter.opening.len());
    if after.starts_with('\r') && !after.starts_with("\r\n") {
        return Some("its lines end in a bare carriage return");
    }
    if frontmatter.span.is_none() {
        return Some("no `---` line closes the frontmatter");
    }
    if !text::without_bom(before).is_empty() {
        return Some("the opening `---` is not at the very start of the file");
    }
    if opening.trim_end() != "---" {
        return Some("the opening line is not exactly `---`");
    }
    (before == BOM).then_some("a byte order mark stands before the opening `---`")
}

pub(super) fn fault_of(error: &yaml::Error) -> Fault {
    if error.past_limit {
        return Fault::new(
            FaultKind::File,
            &error.syntax.message,
            error.syntax.span.clone(),
        );
    }
    Fault::from(&error.syntax)
}

/// The YAML, for a host to which a repeated key is an error too.
pub(super) fn without_repeats(parsed: &Result<Yaml, yaml::Error>) -> Result<&Yaml, Fault> {
    let yaml = parsed.as_ref().map_err(fault_of)?;
    yaml.repeated_key.clone().map_or(Ok(yaml), |key| {
        Err(Fault::frontmatter("invalid YAML: a key is repeated", key))
    })
}

pub(super) fn wrong_type(document: &Document, key: &str, found: &str, wanted: &str) -> Fault {
    let kind = if key == "description" && found == "empty" {
        FaultKind::NoDescription
    } else {
        FaultKind::Frontmatter
    };
    Fault::new(
        kind,
        format!("`{key}` is {found}, not {wanted}"),
        document.span_of(key),
    )
}

/// The fault of a parser that was given only `block`, with its span counted in the whole file.
pub(super) fn fault_in(block: &Span, error: &crate::syntax::SyntaxError) -> Fault {
    Fault {
        span: block.start + error.span.start..block.start + error.span.end,
        ..error.into()
    }
}

/// The line end before the closing fence is not part of the YAML, so a block scalar that `ends_in`
/// it loses one.
pub(super) fn at_the_fence<'a>(
    document: &Document,
    description: &'a str,
    block: &Span,
    ends_in: &str,
) -> &'a str {
    if !description.ends_with(ends_in) {
        return description;
    }
    let written = document.span_of("description");
    let after = document
        .text
        .get(written.end..block.end)
        .unwrap_or_default();
    let is_last_block = document.text[written].starts_with(['|', '>']) && after.trim().is_empty();
    let touches_the_fence = description.ends_with("\n\n") || after.matches('\n').count() <= 1;
    if is_last_block && touches_the_fence {
        &description[..description.len() - 1]
    } else {
        description
    }
}
