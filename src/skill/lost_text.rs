//! Words of a plain value that YAML takes for a comment, a tag or an anchor, and so drops.

use super::{Frontmatter, MARK};
use crate::syntax::yaml::{Style, Value};
use crate::text::{self, Span, span_in};

pub struct LostText {
    /// All that the author wrote for the key.
    pub written: Span,
    /// The part of `written` that YAML drops.
    pub lost: Span,
}

pub fn in_field(frontmatter: &Frontmatter, key: &str) -> Option<LostText> {
    let text = &frontmatter.text;
    // `value` answers even for invalid YAML, which is a fault of another kind.
    frontmatter.yaml.as_ref().ok()?;
    let value = frontmatter
        .value(key)
        .filter(|value| value.style == Style::Plain)?;
    let words = without_remarks(without_suppression(frontmatter.written(key)?));
    let written = span_in(text, words);
    let first_word = words.split_whitespace().next()?;
    let lost = if is_false_tag_or_anchor(first_word, text) {
        span_in(text, first_word)
    } else {
        false_comment(text, &written, value)?
    };
    Some(LostText { written, lost })
}

/// A `# skillfit:` comment is meant as a comment, so neither it nor what follows counts as lost.
fn without_suppression(written: &str) -> &str {
    let Some((before, _)) = written.split_once(MARK) else {
        return written;
    };
    before
        .trim_end()
        .strip_suffix('#')
        .map_or(written, str::trim_end)
}

/// Without the lines at its end that are plainly comments.
fn without_remarks(mut written: &str) -> &str {
    while let Some((earlier, last_line)) = written.rsplit_once('\n')
        && last_line.trim_start().starts_with("# ")
    {
        written = earlier.trim_end();
    }
    written
}

/// In `**Docs**` there is no alias of `&D`.
fn has_alias(text: &str, anchor: &str) -> bool {
    let mut words =
        text.split(|character: char| character.is_whitespace() || ",[]{}".contains(character));
    words.any(|word| word.strip_prefix('*') == Some(anchor))
}

/// A core tag such as `!!str` is meant as one, and so is an anchor that is used.
fn is_false_tag_or_anchor(first_word: &str, text: &str) -> bool {
    match first_word.strip_prefix('&') {
        Some(anchor) => !has_alias(text, anchor),
        None => first_word.starts_with('!') && !first_word.starts_with("!!"),
    }
}

/// What follows the value from a `#` on, unless it is plainly a remark.
fn false_comment(text: &str, written: &Span, value: &Value) -> Option<Span> {
    // An empty value has no text of its own, so a comment may be all that was written.
    let value_end = if value.is_null() {
        written.start
    } else {
        value.span.end.clamp(written.start, written.end)
    };
    let comment = text[value_end..written.end].trim_start();
    if !comment.starts_with('#') || comment == "#" {
        return None;
    }
    let span = span_in(text, comment);
    let is_on_own_line = text[text::line_start(text, span.start)..span.start]
        .trim()
        .is_empty();
    // After words on the same line, even `# ` may belong to the sentence, as in "the # of rows".
    let is_remark = comment.starts_with("# ") && (is_on_own_line || value.is_null());
    (!is_remark).then_some(span)
}
