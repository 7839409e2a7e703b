//! A repository's text in Markdown, where no markup, link or mention in it may come alive.

use crate::text::{char_prefix, printable};

const MAX_CODE_CHARS: usize = 200;

/// A code span that is safe in a table too.
pub fn code(text: &str) -> String {
    let text = printable(char_prefix(text, MAX_CODE_CHARS));
    format!(
        "`{}`",
        text.replace('`', "'").replace('|', "¦").replace('<', "‹")
    )
}

/// A message as plain text, but for its code spans.
pub fn escape(message: &str) -> String {
    let message = printable(message);
    let pieces: Vec<_> = message.split('`').collect();
    let mut out = String::new();
    for (at, piece) in pieces.iter().enumerate() {
        let is_between_backticks = at > 0 && at + 1 < pieces.len();
        if is_between_backticks && at % 2 == 1 && !piece.trim().is_empty() {
            out += &code(piece);
        } else if is_between_backticks && piece.is_empty() {
            // Two code spans must not touch, or their backticks would pair up differently.
            out.push(' ');
        } else {
            out += &plain(piece);
        }
    }
    out
}

/// `&#8203;` is a space of no width, which breaks up mentions and addresses.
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

/// A code block whose fence is longer than any run of backticks in it.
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
