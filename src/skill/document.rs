//! The whole text of one file. Each view of it is worked out on first use, and then kept.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::outline::Outline;
use super::{Field, Frontmatter, Summary, frontmatter};
use crate::syntax::yaml::{self, Value, Yaml};
use crate::text::{Position, Span};

pub const MAX_FILE_BYTES: u64 = 4 << 20;
/// The bytes between two positions that are remembered.
const LANDMARK_STRIDE: usize = 16 << 10;

#[derive(Default)]
pub struct Document {
    /// Invalid UTF-8 stands as U+FFFD, as most hosts have it.
    pub text: String,
    pub condition: Condition,
    /// The text of a file that a byte order mark shows to be UTF-16 or UTF-32. Few hosts read that.
    pub wide_text: Option<String>,
    frontmatter: OnceLock<Arc<Frontmatter>>,
    outline: OnceLock<Outline>,
    summary: OnceLock<Arc<Summary>>,
    landmarks: OnceLock<Vec<Position>>,
}

/// How a file's bytes came to be text, or why they did not.
#[derive(Clone, Default)]
pub struct Condition {
    pub size: u64,
    /// Where the first invalid byte was. Such a file is never edited, since its text no longer has
    /// its bytes.
    pub invalid_utf8: Option<usize>,
    /// Why the file could not be read at all.
    pub unreadable: Option<Box<str>>,
    is_utf16: bool,
}

impl Condition {
    /// Why no rule can make sense of this file.
    pub fn illegible(&self) -> Option<&str> {
        if self.is_utf16 {
            return Some("it is saved as UTF-16, and must be UTF-8");
        }
        self.unreadable.as_deref()
    }

    pub fn is_editable(&self) -> bool {
        self.illegible().is_none() && self.invalid_utf8.is_none()
    }
}

/// It starts with a byte order mark, or with two ASCII characters that each have a zero byte.
fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xFF, 0xFE, ..]
            | [0xFE, 0xFF, ..]
            | [1..=127, 0, 1..=127, 0, ..]
            | [0, 1..=127, 0, 1..=127, ..]
    )
}

fn wide_text(bytes: &[u8]) -> Option<String> {
    let of_utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(
            rest.as_chunks().0.iter().copied().map(unit),
        ))
    };
    let of_utf32 = |rest: &[u8], unit: fn([u8; 4]) -> u32| {
        rest.as_chunks()
            .0
            .iter()
            .filter_map(|bytes| char::from_u32(unit(*bytes)))
            .collect()
    };
    match bytes {
        [0xFF, 0xFE, 0, 0, rest @ ..] => Some(of_utf32(rest, u32::from_le_bytes)),
        [0, 0, 0xFE, 0xFF, rest @ ..] => Some(of_utf32(rest, u32::from_be_bytes)),
        [0xFF, 0xFE, rest @ ..] => Some(of_utf16(rest, u16::from_le_bytes)),
        [0xFE, 0xFF, rest @ ..] => Some(of_utf16(rest, u16::from_be_bytes)),
        _ => None,
    }
}

impl Document {
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut condition = Condition {
            size: bytes.len() as u64,
            is_utf16: is_utf16(&bytes),
            ..Condition::default()
        };
        let wide_text = wide_text(&bytes);
        let text = String::from_utf8(bytes).unwrap_or_else(|error| {
            condition.invalid_utf8 = Some(error.utf8_error().valid_up_to());
            String::from_utf8_lossy(error.as_bytes()).into_owned()
        });
        Self {
            text,
            condition,
            wide_text,
            ..Self::default()
        }
    }

    pub fn from_text(text: String) -> Self {
        let condition = Condition {
            size: text.len() as u64,
            ..Condition::default()
        };
        Self {
            text,
            condition,
            ..Self::default()
        }
    }

    /// A file as if it ended with its frontmatter, which is not parsed again.
    pub(super) fn without_body(frontmatter: &Arc<Frontmatter>) -> Self {
        Self {
            frontmatter: Arc::clone(frontmatter).into(),
            ..Self::from_text(frontmatter.text.to_string())
        }
    }

    pub fn unreadable(cause: impl Into<Box<str>>) -> Self {
        let condition = Condition {
            unreadable: Some(cause.into()),
            ..Condition::default()
        };
        Self {
            condition,
            ..Self::default()
        }
    }

    pub fn larger_than(max_bytes: u64) -> Self {
        Self::unreadable(format!("it is larger than {} MiB", max_bytes >> 20))
    }

    pub fn frontmatter(&self) -> &Arc<Frontmatter> {
        self.frontmatter
            .get_or_init(|| Arc::new(Frontmatter::find(&self.text)))
    }

    /// Spares the file a second parse. The summary must be of this very text.
    pub fn reuse(&self, summary: &Summary) {
        self.frontmatter
            .get_or_init(|| Arc::clone(&summary.frontmatter));
    }

    pub fn body(&self) -> &str {
        &self.text[self.frontmatter().body_start..]
    }

    pub fn outline(&self) -> &Outline {
        self.outline
            .get_or_init(|| Outline::scan(&self.text, self.frontmatter().body_start))
    }

    pub fn summary(&self) -> &Arc<Summary> {
        self.summary.get_or_init(|| Arc::new(Summary::of(self)))
    }

    pub fn field(&self, key: &str) -> Option<&Field> {
        self.frontmatter().field(key)
    }

    pub fn value(&self, key: &str) -> Option<&Value> {
        self.frontmatter().value(key)
    }

    pub fn intended(&self, key: &str) -> Option<Cow<'_, str>> {
        self.frontmatter().intended(key)
    }

    pub fn span_of(&self, key: &str) -> Span {
        self.frontmatter().span_of(key)
    }

    /// The YAML between a host's own fences. That is nearly always the usual block, which is parsed
    /// only once.
    pub fn yaml(&self, span: Span) -> Cow<'_, Result<Yaml, yaml::Error>> {
        let usual = self.frontmatter();
        if usual.span.as_ref() == Some(&span) {
            return Cow::Borrowed(&usual.yaml);
        }
        Cow::Owned(frontmatter::parse_block(
            self.text[span.clone()].into(),
            span.start,
        ))
    }

    /// Counts on from a landmark, so that a long file with many findings is not counted through for
    /// each.
    pub fn position(&self, offset: usize) -> Position {
        if offset < LANDMARK_STRIDE {
            return Position::of(&self.text, offset);
        }
        let nearest = offset / LANDMARK_STRIDE - 1;
        let landmarks = self.landmarks.get_or_init(|| self.count_to_landmarks());
        landmarks[nearest].after(&self.text[self.landmark_offset(nearest)..offset])
    }

    fn count_to_landmarks(&self) -> Vec<Position> {
        let mut landmarks = vec![Position::of(&self.text, self.landmark_offset(0))];
        for number in 1..self.text.len() / LANDMARK_STRIDE {
            let stretch = self.landmark_offset(number - 1)..self.landmark_offset(number);
            landmarks.push(landmarks[number - 1].after(&self.text[stretch]));
        }
        landmarks
    }

    fn landmark_offset(&self, number: usize) -> usize {
        self.text
            .floor_char_boundary((number + 1) * LANDMARK_STRIDE)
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
