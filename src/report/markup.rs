//! A repository's text in Markdown, where no markup, link or mention in it may come alive.

use crate::text::{char_prefix, printable};

const MAX_CODE_CHARS: usize = 200;

/// The start of `text` as a code span. Look-alikes stand in for the three characters that could end
/// the span, a table's cell, or the HTML around it.
pub fn code(text: &str) -> String {
    // Two backticks alone are no span, and could pair up with others.
    if text.is_empty() {
        return "` `".to_owned();
    }
    let text = printable(text);
    let text = char_prefix(&text, MAX_CODE_CHARS);
    format!(
        "`{}`",
        text.replace('`', "'").replace('|', "¦").replace('<', "‹")
    )
}

/// A message in which only code spans are still markup. A backtick without a partner is dropped.
pub fn escape(message: &str) -> String {
    let message = printable(message);
    let (mut escaped, mut rest) = (String::new(), &*message);
    while let Some((before, opened)) = rest.split_once('`')
        && let Some((inside, after)) = opened.split_once('`')
    {
        escaped += &plain(before);
        // Two code spans must not touch, or their backticks would pair up differently.
        if inside.trim().is_empty() || escaped.ends_with('`') {
            escaped.push(' ');
        }
        if !inside.trim().is_empty() {
            escaped += &code(inside);
        }
        rest = after;
    }
    escaped + &plain(&rest.replace('`', ""))
}

/// Escapes text outside code spans. `&#8203;` is a space of no width, which breaks up mentions and
/// addresses.
fn plain(text: &str) -> String {
    let mut out = String::new();
    for character in text.chars() {
        match character {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '@' => out += "@&#8203;",
            '\\' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out.replace("://", ":&#8203;//")
        .replace("www.", "www&#8203;.")
}

/// A code block whose fence is longer than any run of backticks in it. The text stays exact, since
/// it may be a patch to apply.
pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    let line_end = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    format!("{fence}{language}\n{text}{line_end}{fence}\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use pulldown_cmark::{Event, Parser, Tag, TagEnd};

    const PIECES: &[&str] = &[
        "`", " ", "https:", "//", "www", ".", "@", "a", "*", "<b>", "[a](b)", "\\",
    ];

    proptest! {
        #![proptest_config(crate::tests::seeded(3000))]

        #[test]
        fn nothing_but_code_spans_comes_alive(pieces in prop::collection::vec(select(PIECES), 0..9)) {
            let escaped = format!("Say {}", super::escape(&pieces.concat()));
            let mut prose = String::new();
            for event in Parser::new(&escaped) {
                match event {
                    Event::Text(text) => prose += &text,
                    Event::Code(_) => prose.push(' '),
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{other:?} in {escaped}"),
                }
            }
            let has_link = ["://", "www.", "@a"].iter().any(|start| prose.contains(start));
            prop_assert!(!has_link, "{}", escaped);
        }
    }
}
