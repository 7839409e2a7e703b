//! Putting text in YAML's quotes, and seeing how an author has marked it off.

use crate::text;

/// `value` as a one-line scalar that every host reads back unchanged.
pub fn quote(value: &str) -> String {
    if reads_better_in_single_quotes(value) {
        return format!("'{value}'");
    }
    let mut quoted = String::from('"');
    for character in value.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            // One host ends the frontmatter at three dashes, even inside quotes.
            '-' if quoted.ends_with("--") => quoted.push_str("\\x2D"),
            _ if needs_escape(character) => quoted += &format!("\\u{:04X}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

fn reads_better_in_single_quotes(value: &str) -> bool {
    let can_go_as_it_is =
        !value.contains('\'') && !value.contains(needs_escape) && !value.contains("---");
    can_go_as_it_is && value.contains(['"', '\\'])
}

fn needs_escape(character: char) -> bool {
    text::is_unprintable(character) || matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `|`, `>-` and their like, which open a block of text.
pub fn is_block_header(line: &str) -> bool {
    line.len() <= "|+2".len() && line.starts_with(['|', '>'])
}

/// In `"a" or "b"` the outer quotes belong to the text; in `"say "hi" now"` they do not.
pub fn within_quotes(words: &str, quote: char) -> Option<&str> {
    let inner = words.strip_prefix(quote)?.strip_suffix(quote)?;
    let closes_early = inner.split_once(quote).is_some_and(|(before, after)| {
        !before.ends_with([' ', '\\']) && after.starts_with([' ', ',', ':'])
    });
    (!closes_early).then_some(inner)
}
