//! The data formats that hosts read. Each parser crate stays behind its module.

pub mod json;
pub mod schema;
pub mod toml;
pub mod yaml;

use crate::text::Span;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
}

/// A serde error's own words. It counts lines in what it was given, which need not be the whole
/// file.
fn without_position(error: &dyn std::error::Error) -> String {
    let message = error.to_string();
    message
        .split(" at line ")
        .next()
        .unwrap_or_default()
        .to_owned()
}

impl SyntaxError {
    /// For a fault of the whole file.
    pub fn at_top(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span: 0..0,
        }
    }
}
