//! One file's text, and the views of it that hosts and rules share.

mod calls;
mod frontmatter;
pub mod markdown;
mod outline;
pub mod prose;
mod reading;

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use memchr::memmem::Finder;

pub use calls::{Audience, Call};
pub use frontmatter::{Field, Frontmatter, GUARD_KEY, HOST_KEYS, MAX_FRONTMATTER_BYTES};
pub use outline::{Fence, Heading, Outline, Snippet};
pub use reading::{Fault, FaultKind, Reading};

use crate::syntax::yaml::{self, Yaml};
use crate::text::{Position, Span};

pub const SKILL_FILE: &str = "SKILL.md";
/// What starts a comment that is meant for skillfit.
pub const MARK: &str = "skillfit:";
pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// A file, read once. Every view of it is worked out on first use and then kept.
#[derive(Default)]
pub struct Document {
    /// Invalid UTF-8 stands as U+FFFD, as most hosts have it.
    pub text: Cow<'static, str>,
    pub size: u64,
    /// Where the first invalid byte was. Such a file is never edited, since `text` no longer has its bytes.
    pub invalid_utf8: Option<usize>,
    /// Why the file could not be read at all.
    pub unreadable: Option<String>,
    is_utf16: bool,
    frontmatter: OnceLock<Frontmatter>,
    outline: OnceLock<Outline>,
    calls: OnceLock<Vec<Call>>,
    marks: OnceLock<Vec<usize>>,
    landmarks: OnceLock<Vec<Position>>,
    readings: Readings,
}

/// A list that grows without locks: one link for each host that has read the file.
#[derive(Default)]
struct Readings(OnceLock<Box<(&'static str, OnceLock<Reading>, Readings)>>);

impl Document {
    pub fn new(bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        let bytes = bytes.into();
        let size = bytes.len() as u64;
        let is_utf16 = matches!(
            bytes[..],
            [0xFF, 0xFE, ..]
                | [0xFE, 0xFF, ..]
                | [1..=127, 0, 1..=127, 0, ..]
                | [0, 1..=127, 0, 1..=127, ..]
        );
        let valid = match &bytes {
            Cow::Borrowed(lasting) => simdutf8::compat::from_utf8(lasting).map(Cow::Borrowed),
            Cow::Owned(owned) => {
                simdutf8::compat::from_utf8(owned).map(|text| text.to_owned().into())
            }
        };
        let invalid_utf8 = valid.as_ref().err().map(|error| error.valid_up_to());
        let text = valid.unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned().into());
        Self {
            text,
            size,
            invalid_utf8,
            is_utf16,
            ..Self::default()
        }
    }

    pub fn from_text(text: String) -> Self {
        Self {
            size: text.len() as u64,
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn unreadable(cause: impl ToString) -> Self {
        Self {
            unreadable: Some(cause.to_string()),
            ..Self::default()
        }
    }

    pub fn too_large() -> Self {
        Self::unreadable(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
    }

    /// Why no rule can make sense of this file.
    pub fn illegible(&self) -> Option<&str> {
        self.unreadable.as_deref().or(self
            .is_utf16
            .then_some("it is saved as UTF-16, and must be UTF-8"))
    }

    pub fn is_editable(&self) -> bool {
        self.illegible().is_none() && self.invalid_utf8.is_none()
    }

    pub fn frontmatter(&self) -> &Frontmatter {
        self.frontmatter
            .get_or_init(|| Frontmatter::find(&self.text))
    }

    pub fn body(&self) -> &str {
        &self.text[self.frontmatter().body_start..]
    }

    pub fn outline(&self) -> &Outline {
        self.outline
            .get_or_init(|| Outline::scan(&self.text, self.frontmatter().body_start))
    }

    /// Works out what every run needs of a skill, while its text is still in the processor's cache.
    pub fn prepare(&self) {
        self.outline();
        self.calls();
        self.marks();
    }

    /// Counts on from a landmark, so that a long file with many findings is not counted through for each.
    pub fn position(&self, offset: usize) -> Position {
        const STRIDE: usize = 16 << 10;
        let text = &*self.text;
        let place = |number: usize| text.floor_char_boundary((number + 1) * STRIDE);
        let Some(nearest) = (offset / STRIDE).checked_sub(1) else {
            return Position::of(text, offset);
        };
        let landmarks = self.landmarks.get_or_init(|| {
            let mut landmarks = vec![Position::of(text, place(0))];
            for number in 1..text.len() / STRIDE {
                landmarks
                    .push(landmarks[number - 1].after(&text[place(number - 1)..place(number)]));
            }
            landmarks
        });
        landmarks[nearest].after(&text[place(nearest)..offset])
    }

    /// Where `MARK` stands.
    pub fn marks(&self) -> &[usize] {
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(MARK));
        self.marks
            .get_or_init(|| FINDER.find_iter(self.text.as_bytes()).collect())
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
            let (owner, reading, rest) = &**link
                .0
                .get_or_init(|| Box::new((reader, OnceLock::new(), Readings::default())));
            if *owner == reader {
                return reading.get_or_init(read);
            }
            link = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Document, Position};

    #[test]
    fn positions_from_landmarks_are_those_counted_from_the_start() {
        let text = format!(
            "\u{feff}{}\r\n{}",
            "漢".repeat(12_000),
            "é line\n".repeat(6_000)
        );
        let document = Document::from_text(text.clone());
        for offset in (0..text.len())
            .step_by(61)
            .chain([16_384, 32_768, text.len()])
            .map(|at| text.floor_char_boundary(at))
        {
            assert_eq!(document.position(offset), Position::of(&text, offset));
        }
    }
}
