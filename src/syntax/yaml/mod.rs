//! YAML 1.2 as a tree with byte spans, within limits that keep hostile input cheap.

mod libyaml;
mod parse;
mod value;

pub use libyaml::deserialize;
pub use parse::{Error, Yaml, parse, parse_with_controls, parse_with_loose_indentation};
pub use value::{Data, Style, Value};

use crate::text;

/// `value` as a one-line scalar that every host reads back unchanged.
pub fn quote(value: &str) -> String {
    let needs_escape = |character: char| {
        text::is_unprintable(character) || matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if value.contains(['"', '\\'])
        && !value.contains('\'')
        && !value.contains(needs_escape)
        && !value.contains("---")
    {
        return format!("'{value}'");
    }
    let mut quoted = String::from('"');
    for character in value.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            // Claude Code ends the frontmatter at three dashes, even inside quotes.
            '-' if quoted.ends_with("--") => quoted.push_str("\\x2D"),
            _ if needs_escape(character) => {
                quoted.push_str(&format!("\\u{:04X}", u32::from(character)))
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
