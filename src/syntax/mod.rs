//! The data formats that hosts read. Each parser crate stays behind its module.

pub mod json;
pub mod toml;
pub mod yaml;

use crate::text::Span;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
}
