//! What hosts share in finding frontmatter, and in saying why they did not.

use crate::skill::{Document, Fault, FaultKind};
use crate::syntax::yaml::{self, Yaml};
use crate::text::{self, BOM, Span, span_in};

pub(super) struct Block {
    pub yaml: Span,
    pub body_start: usize,
}

/// The block between a first line that `opens` and the next line that `closes`. Both get the line without its end.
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

/// Why a host saw no frontmatter in this file.
pub(super) fn unseen(document: &Document) -> Fault {
    let (text, frontmatter) = (&document.text, document.frontmatter());
    let (before, opening) = (
        &text[..frontmatter.opening.start],
        frontmatter.opening.clone(),
    );
    let cause = match () {
        () if opening.is_empty() => {
            return Fault::new(FaultKind::NoDescription, "it has no frontmatter", 0..0);
        }
        () if text[opening.end..].starts_with('\r') && !text[opening.end..].starts_with("\r\n") => {
            "its lines end in a bare carriage return"
        }
        () if frontmatter.span.is_none() => "no `---` line closes the frontmatter",
        () if !text::without_bom(before).is_empty() => {
            "the opening `---` is not at the very start of the file"
        }
        () if text[opening.clone()].trim_end() != "---" => "the opening line is not exactly `---`",
        () if before == BOM => "a byte order mark stands before the opening `---`",
        () => {
            return Fault::frontmatter(
                "the closing line is not exactly `---`",
                text::line_at(text, frontmatter.body_start - 1),
            );
        }
    };
    Fault::frontmatter(cause, opening)
}

pub(super) fn fault_of(error: &yaml::Error) -> Fault {
    match error.past_limit {
        true => Fault::new(
            FaultKind::File,
            &error.syntax.message,
            error.syntax.span.clone(),
        ),
        false => Fault::from(&error.syntax),
    }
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

/// The line end before the closing fence is not part of the YAML, so a block scalar that `ends_in` it loses one.
pub(super) fn at_the_fence<'a>(
    document: &Document,
    description: &'a str,
    block: &Span,
    ends_in: &str,
) -> &'a str {
    let is_last_block = || {
        let written = document.span_of("description");
        let after = document
            .text
            .get(written.end..block.end)
            .unwrap_or_default();
        document.text[written].starts_with(['|', '>'])
            && after.trim().is_empty()
            && (description.ends_with("\n\n") || after.matches('\n').count() <= 1)
    };
    &description
        [..description.len() - usize::from(description.ends_with(ends_in) && is_last_block())]
}
