//! What a run keeps of a skill's file. Bodies are nearly all of a repository's bytes, so they are
//! read and let go.
//!
//! Most rules need no more than this. One that does opens the file again, once it knows that it has
//! a finding.

use std::sync::{Arc, Mutex};

use arcstr::Substr;

use super::hazards::{self, Hazard, HazardKind};
use super::references::{self, Reference};
use super::side_effects::{Judge, Lexicon};
use super::suppressions::{self, Suppression};
use super::{Call, Condition, Document, Frontmatter, Reading, calls, generated};
use crate::syntax::yaml::{Data, Value};
use crate::text::Digest;

pub struct Summary {
    pub condition: Condition,
    /// Of the whole text. It shows whether a second reading got the same file.
    pub digest: Digest,
    pub frontmatter: Arc<Frontmatter>,
    pub body: BodySize,
    /// Of the body, whatever its line ends and the blanks around it.
    pub body_digest: Digest,
    pub calls: Box<[Call]>,
    pub references: Box<[Reference]>,
    pub suppressions: Box<[Suppression]>,
    pub hazards: Box<[Hazard]>,
    /// Whether it is worth a close look for side effects, by the built-in lexicon. It is not asked of
    /// a file without frontmatter, which is nearly always a page.
    pub may_act: Option<bool>,
    pub says_generated: bool,
    /// Whether the body has a `$` before a digit, which a host may take for an argument.
    pub may_have_arguments: bool,
    /// Whether it has a `!` beside a backtick, which a host may take for a command to run.
    pub may_have_commands: bool,
    /// What each host has made of the file so far, by the name of its reader.
    readings: Mutex<Vec<(&'static str, Arc<Reading>)>>,
}

#[derive(Clone, Copy)]
pub struct BodySize {
    pub lines: usize,
    pub bytes: usize,
    /// Without the blanks around it.
    pub trimmed_bytes: usize,
}

impl Summary {
    pub(super) fn of(document: &Document) -> Self {
        let body = document.body();
        let references = references::find(document);
        let has_frontmatter = document.frontmatter().span.is_some();
        let may_act =
            has_frontmatter.then(|| Judge::new(Lexicon::built_in()).may_act(document, &references));
        Self {
            condition: document.condition.clone(),
            digest: Digest::of(&document.text),
            frontmatter: Arc::clone(document.frontmatter()),
            body: BodySize {
                lines: document.outline().line_count,
                bytes: body.len(),
                trimmed_bytes: body.trim().len(),
            },
            body_digest: digest_of_lines(body.trim()),
            calls: calls::find(document).into(),
            references: references.into(),
            suppressions: suppressions::find(document).into(),
            hazards: hazards::find(document).into(),
            may_act,
            says_generated: generated::says_so(document),
            may_have_arguments: has_pair(body, b'$', |_, next| {
                next.starts_with(|sign: char| sign.is_ascii_digit())
            }),
            may_have_commands: has_pair(body, b'!', |before, next| {
                before.ends_with("```") || next.starts_with('`')
            }),
            readings: Mutex::default(),
        }
    }

    pub fn holds_credential(&self) -> bool {
        let mut kinds = self.hazards.iter().map(|hazard| hazard.kind);
        kinds.any(|kind| matches!(kind, HazardKind::Credential(_)))
    }

    /// The file without its body, if every host would end the frontmatter within that much.
    pub fn head(&self) -> Option<Document> {
        let is_enough = self.condition.is_editable() && self.frontmatter.has_exact_fences();
        is_enough.then(|| Document::without_body(&self.frontmatter))
    }

    /// What `reader` makes of the file. `read` is called only the first time.
    pub fn reading(&self, reader: &'static str, read: impl FnOnce() -> Reading) -> Arc<Reading> {
        let mut readings = self.readings.lock().expect("no panic under the lock");
        if let Some((_, known)) = readings.iter().find(|(owner, _)| *owner == reader) {
            return Arc::clone(known);
        }
        let mut reading = read();
        self.share("name", &mut reading.name);
        self.share("description", &mut reading.description);
        let reading = Arc::new(reading);
        readings.reserve_exact(1);
        readings.push((reader, Arc::clone(&reading)));
        reading
    }

    /// Most hosts read most values just as they are written, and then one copy will do.
    fn share(&self, key: &str, as_read: &mut Option<Substr>) {
        if let Some(Value {
            data: Data::Text(written),
            ..
        }) = self.frontmatter.value(key)
            && as_read.as_ref() == Some(written)
        {
            *as_read = Some(written.clone());
        }
    }
}

/// Whether `test` holds for the texts before and after any `sign`.
fn has_pair(text: &str, sign: u8, test: impl Fn(&str, &str) -> bool) -> bool {
    memchr::memchr_iter(sign, text.as_bytes()).any(|at| test(&text[..at], &text[at + 1..]))
}

fn digest_of_lines(text: &str) -> Digest {
    if memchr::memchr(b'\r', text.as_bytes()).is_none() {
        return Digest::of(text);
    }
    Digest::of(&text.replace("\r\n", "\n"))
}
