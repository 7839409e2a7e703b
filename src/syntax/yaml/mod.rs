//! YAML 1.2 as a tree with byte spans, within limits that keep hostile input cheap.

mod builder;
mod flat;
mod libyaml;
mod parse;
mod quotes;
mod value;

pub use libyaml::deserialize;
pub use parse::{parse, parse_with_controls, parse_with_loose_indentation};
pub use quotes::{is_block_header, quote, within_quotes};
pub use value::{Data, Style, Value};

use super::SyntaxError;
use crate::text::Span;

const MAX_NESTING: usize = 64;

#[derive(Clone, Debug)]
pub struct Yaml {
    pub root: Value,
    /// Hosts differ on these two, so they are recorded and left to each to judge.
    pub repeated_key: Option<Span>,
    pub unknown_tag: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub syntax: SyntaxError,
    /// The text may be valid, but passes one of our limits.
    pub past_limit: bool,
}

impl Yaml {
    pub const EMPTY: Self = Self {
        root: Value::NULL,
        repeated_key: None,
        unknown_tag: None,
    };
}

impl Error {
    fn invalid(message: impl Into<String>, span: Span) -> Self {
        let message = message.into();
        Self {
            syntax: SyntaxError { message, span },
            past_limit: false,
        }
    }

    pub fn limit(message: String, span: Span) -> Self {
        Self {
            syntax: SyntaxError { message, span },
            past_limit: true,
        }
    }

    fn too_deep(span: Span) -> Self {
        Self::limit(
            format!("its YAML nests deeper than {MAX_NESTING} levels"),
            span,
        )
    }
}
