//! One file's text, and the views of it that hosts and rules share.

mod calls;
mod frontmatter;
mod outline;
pub mod prose;
mod reading;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use calls::Call;
pub use frontmatter::{Field, Frontmatter, GUARD_KEY, MAX_FRONTMATTER_BYTES};
pub use outline::{Fence, Heading, Outline};
pub use reading::{Fault, FaultKind, Reading};

use crate::syntax::yaml::{self, Yaml};
use crate::text::Span;

pub const SKILL_FILE: &str = "SKILL.md";
pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// A file, read once. Every view of it is worked out on first use and then kept.
#[derive(Default)]
pub struct Document {
    /// Invalid UTF-8 stands as U+FFFD, as most hosts have it.
    pub text: String,
    pub size: u64,
    /// Where the first invalid byte was. Such a file is never edited, since `text` no longer has its bytes.
    pub invalid_utf8: Option<usize>,
    /// Why the file could not be read at all.
    pub unreadable: Option<String>,
    is_utf16: bool,
    frontmatter: OnceLock<Frontmatter>,
    outline: OnceLock<Outline>,
    calls: OnceLock<Vec<Call>>,
    readings: Readings,
}

/// A list that grows without locks: one link for each host that has read the file.
#[derive(Default)]
struct Readings(OnceLock<Box<(&'static str, OnceLock<Reading>, Readings)>>);

impl Document {
    pub fn new(bytes: Vec<u8>) -> Self {
        let size = bytes.len() as u64;
        let is_utf16 = matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..]);
        let (text, invalid_utf8) = match String::from_utf8(bytes) {
            Ok(text) => (text, None),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), Some(error.utf8_error().valid_up_to())),
        };
        Self { text, size, invalid_utf8, is_utf16, ..Self::default() }
    }

    pub fn from_text(text: String) -> Self {
        Self { size: text.len() as u64, text, ..Self::default() }
    }

    pub fn unreadable(cause: impl ToString) -> Self {
        Self { unreadable: Some(cause.to_string()), ..Self::default() }
    }

    pub fn too_large() -> Self {
        Self::unreadable(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
    }

    /// Why no rule can make sense of this file.
    pub fn illegible(&self) -> Option<&str> {
        self.unreadable.as_deref().or(self.is_utf16.then_some("it is saved as UTF-16, and must be UTF-8"))
    }

    pub fn is_editable(&self) -> bool {
        self.illegible().is_none() && self.invalid_utf8.is_none()
    }

    pub fn frontmatter(&self) -> &Frontmatter {
        self.frontmatter.get_or_init(|| Frontmatter::find(&self.text))
    }

    pub fn body(&self) -> &str {
        &self.text[self.frontmatter().body_start..]
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::scan(&self.text, self.frontmatter().body_start))
    }

    pub fn calls(&self) -> &[Call] {
        self.calls.get_or_init(|| calls::find(self))
    }

    /// The YAML between a host's own fences. That is nearly always the usual block, which is parsed only once.
    pub fn yaml(&self, span: Span) -> Cow<'_, Result<Yaml, yaml::Error>> {
        match self.frontmatter() {
            usual if usual.span.as_ref() == Some(&span) => Cow::Borrowed(&usual.yaml),
            _ => Cow::Owned(frontmatter::parse_block(&self.text, span)),
        }
    }

    /// What `reader` makes of the file.
    pub fn reading(&self, reader: &'static str, read: impl FnOnce() -> Reading) -> &Reading {
        let mut link = &self.readings;
        loop {
            let (owner, reading, rest) = &**link.0.get_or_init(|| Box::new((reader, OnceLock::new(), Readings::default())));
            if *owner == reader {
                return reading.get_or_init(read);
            }
            link = rest;
        }
    }
}
