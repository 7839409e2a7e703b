//! Shortening a description so that it still says what the skill does and when to use it.

mod clauses;
mod purpose;
mod sentences;

use purpose::{Plainness, Purpose};

use crate::change::Change;
use crate::change::frontmatter::{set_text, whole_lines};
use crate::project::Project;
use crate::skill::{Document, MARK};
use crate::text::{self, Replacement};

/// A description, and the `when_to_use` that a host lists after it.
#[derive(Clone, Default)]
pub struct Texts {
    pub description: String,
    pub when_to_use: String,
}

#[derive(Clone)]
pub struct Shortening {
    before: Texts,
    after: Texts,
    /// Each sentence that is not kept whole, for the body.
    moved: String,
}

struct Sentence<'a> {
    text: &'a str,
    /// The white space after it.
    gap: &'a str,
    is_in_description: bool,
    purpose: Purpose,
    /// How many of its bytes stay.
    kept: usize,
}

impl Sentence<'_> {
    fn plainness(&self) -> Plainness {
        let plainness = purpose::plainness(self.text);
        if self.is_in_description {
            return plainness;
        }
        // It stands in `when_to_use`.
        plainness.max(Plainness::Likely)
    }
}

struct Draft<'a> {
    sentences: Vec<Sentence<'a>>,
    fits: &'a dyn Fn(&Texts) -> bool,
}

/// `is_vital` names further sentences to keep before any detail. The error says why the text cannot
/// be shortened.
pub fn plan(
    before: &Texts,
    fits: &dyn Fn(&Texts) -> bool,
    is_vital: impl Fn(&str) -> bool,
) -> Result<Shortening, &'static str> {
    let mut draft = Draft::new(before, fits);
    let essential = draft.essential();
    // After an opening "Use when…", what the skill does is kept if at all possible.
    if !draft.keep_essential(&essential) && !draft.keep_trigger_alone() {
        return Err("what the skill does and when to use it do not fit without rewording");
    }
    let mut rest: Vec<_> = (0..draft.sentences.len())
        .filter(|at| draft.sentences[*at].kept == 0)
        .collect();
    rest.sort_by_cached_key(|at| {
        Some(draft.sentences[*at].purpose).filter(|_| !is_vital(draft.sentences[*at].text))
    });
    let mut has_dropped_a_detail = draft.sentences[0].kept < draft.sentences[0].text.len();
    for at in rest {
        // Details come in their author's order of weight, and later ones lean on earlier ones.
        let is_detail =
            draft.sentences[at].purpose >= Purpose::Detail && !is_vital(draft.sentences[at].text);
        if !(is_detail && has_dropped_a_detail) {
            draft.keep_if_there_is_room(at);
            has_dropped_a_detail |= is_detail && draft.sentences[at].kept == 0;
        }
    }

    let moved = draft.moved();
    if moved.contains("```") || moved.contains("<!--") || moved.contains(MARK) {
        return Err("the text that would move has markup that means something else in the body");
    }
    Ok(Shortening {
        before: before.clone(),
        after: draft.texts(),
        moved: inert(&moved),
    })
}

impl<'a> Draft<'a> {
    fn new(texts: &'a Texts, fits: &'a dyn Fn(&Texts) -> bool) -> Self {
        let mut sentences = Vec::new();
        for (field, is_in_description) in [(&texts.description, true), (&texts.when_to_use, false)]
        {
            for whole in sentences::split(field.trim())
                .into_iter()
                .filter(|whole| is_in_description || !whole.is_empty())
            {
                let (text, gap) = whole.split_at(whole.trim_end().len());
                let purpose = match purpose::of(text) {
                    Purpose::Detail if !is_in_description => Purpose::Trigger,
                    purpose => purpose,
                };
                sentences.push(Sentence {
                    text,
                    gap,
                    is_in_description,
                    purpose,
                    kept: 0,
                });
            }
        }
        Self { sentences, fits }
    }

    /// The first sentence, the main trigger, and the first sentence that says what the skill does.
    fn essential(&self) -> Vec<usize> {
        let trigger = self.main_trigger();
        let says_what = |sentence: &Sentence| {
            sentence.purpose == Purpose::Detail && !purpose::is_label(sentence.text)
        };
        let mut essential = vec![0];
        if trigger == Some(0) || purpose::is_label(self.sentences[0].text) {
            essential.extend(self.sentences.iter().position(says_what));
        }
        essential.extend(trigger.filter(|at| *at > 0));
        essential
    }

    fn keep_trigger_alone(&mut self) -> bool {
        self.sentences
            .iter_mut()
            .for_each(|sentence| sentence.kept = 0);
        self.main_trigger() == Some(0) && self.keep_essential(&[0])
    }

    fn main_trigger(&self) -> Option<usize> {
        let triggers = self
            .sentences
            .iter()
            .enumerate()
            .filter(|(_, sentence)| sentence.purpose == Purpose::Trigger);
        triggers
            .rev()
            .max_by_key(|(_, sentence)| sentence.plainness())
            .map(|(at, _)| at)
    }

    /// Keeps these whole, or else cuts the longer first. False if even their shortest forms do not
    /// fit.
    fn keep_essential(&mut self, essential: &[usize]) -> bool {
        let ends: Vec<_> = essential.iter().map(|at| self.ends_of(*at)).collect();
        let mut caps = ends.concat();
        caps.sort_unstable();
        let mut fits_with_cap = |cap: usize| {
            for (at, ends) in essential.iter().zip(&ends) {
                self.sentences[*at].kept =
                    ends[ends.partition_point(|end| *end <= cap).saturating_sub(1)];
            }
            self.has_room()
        };
        let Some(&cap) = caps[..caps.partition_point(|cap| fits_with_cap(*cap))].last() else {
            return false;
        };
        fits_with_cap(cap);
        for (at, ends) in essential.iter().zip(&ends).rev() {
            self.keep_longest(*at, ends);
        }
        true
    }

    /// The lengths that a sentence may have, its whole one last.
    fn ends_of(&mut self, at: usize) -> Vec<usize> {
        let text = self.sentences[at].text;
        let mut ends = clauses::early_ends(text);
        if ends.is_empty()
            && !(self.fits)(&Texts {
                description: text.to_owned(),
                ..Texts::default()
            })
        {
            ends = clauses::forced_ends(text);
        }
        ends.push(text.len());
        ends
    }

    fn keep_longest(&mut self, at: usize, ends: &[usize]) {
        let so_far = self.sentences[at].kept;
        let fitting = ends.partition_point(|end| {
            self.sentences[at].kept = *end;
            self.has_room()
        });
        self.sentences[at].kept = ends[..fitting].last().copied().unwrap_or(so_far);
    }

    fn keep_if_there_is_room(&mut self, at: usize) {
        let Sentence { text, purpose, .. } = self.sentences[at];
        let mut ends = if purpose <= Purpose::Boundary {
            clauses::early_ends(text)
        } else {
            Vec::new()
        };
        ends.push(text.len());
        self.keep_longest(at, &ends);
    }

    fn has_room(&self) -> bool {
        (self.fits)(&self.texts())
    }

    fn texts(&self) -> Texts {
        let mut texts = Texts::default();
        for sentence in self.sentences.iter().filter(|sentence| sentence.kept > 0) {
            let field = if sentence.is_in_description {
                &mut texts.description
            } else {
                &mut texts.when_to_use
            };
            field.extend([
                &clauses::ended_at(sentence.text, sentence.kept),
                sentence.gap,
            ]);
        }
        Texts {
            description: texts.description.trim_end().to_owned(),
            when_to_use: texts.when_to_use.trim_end().to_owned(),
        }
    }

    fn moved(&self) -> String {
        let mut moved = String::new();
        for sentence in self
            .sentences
            .iter()
            .filter(|sentence| sentence.kept < sentence.text.len())
        {
            moved.extend([
                sentence.text,
                if sentence.gap.is_empty() {
                    " "
                } else {
                    sentence.gap
                },
            ]);
        }
        moved.trim_end().to_owned()
    }
}

/// In a body, a host would run ``!`command` `` and fill in `$1`, and a `#` would start a section.
fn inert(text: &str) -> String {
    let text = text.replace("!`", "! `");
    let mut inert = String::new();
    for (at, character) in text.char_indices() {
        let is_placeholder = character == '$' && is_argument(&text[at + 1..]);
        let is_heading = character == '#' && (at == 0 || text[..at].ends_with('\n'));
        inert.extend(((is_placeholder || is_heading) && !inert.ends_with('\\')).then_some('\\'));
        inert.push(character);
    }
    inert
}

/// A position, all arguments, or a name that `arguments` may declare. A backslash before `$HOME`
/// would stay.
fn is_argument(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_digit() || first.is_ascii_lowercase())
        || name.starts_with("ARGUMENTS")
}

impl Shortening {
    pub fn after(&self) -> &Texts {
        &self.after
    }
    pub fn moved(&self) -> &str {
        &self.moved
    }

    /// To all editable copies of the skill at `path`. `None` if one of them cannot take it.
    pub(super) fn changes(&self, project: &Project, path: &str) -> Option<Vec<Change>> {
        let mut changes = Vec::new();
        for copy in project.editable_copies(path) {
            let document = project.open(copy)?;
            for (span, text) in self.edits(&document)? {
                changes.push(Change::replace(&copy.file.path, span, text));
            }
        }
        Some(changes)
    }

    /// The edits to one copy. Its `when_to_use` is left alone if that is not the one that was
    /// measured.
    pub fn edits(&self, document: &Document) -> Option<Vec<Replacement>> {
        document.frontmatter().yaml.as_ref().ok()?;
        let mut edits = Vec::new();
        if self.after.description != self.before.description.trim() {
            edits.push(set_text(document, "description", &self.after.description)?);
        }
        let is_measured = document
            .intended("when_to_use")
            .is_some_and(|text| text == self.before.when_to_use);
        if is_measured && self.after.when_to_use != self.before.when_to_use.trim() {
            edits.push(match self.after.when_to_use.as_str() {
                "" => (
                    whole_lines(document, document.field("when_to_use")?),
                    String::new(),
                ),
                kept => set_text(document, "when_to_use", kept)?,
            });
        }
        edits.extend((!self.moved.is_empty()).then(|| self.opening_paragraph(document)));
        Some(edits)
    }

    /// The moved text opens the body, under its title if it has one.
    fn opening_paragraph(&self, document: &Document) -> Replacement {
        let (text, body) = (&*document.text, document.body());
        let first_line = text::span_in(text, body.trim_start()).start;
        let has_title = body.trim_start().starts_with("# ");
        let at = if has_title {
            text::next_line(text, first_line)
        } else {
            document.frontmatter().body_start
        };
        let line_end = if text[..at].ends_with('\n') { "" } else { "\n" };
        let blank_line = if text[at..].starts_with(['\r', '\n']) || at == text.len() {
            ""
        } else {
            "\n"
        };
        let paragraph = format!("{line_end}\n{}\n{blank_line}", self.moved);
        (at..at, paragraph.replace('\n', text::newline_of(text)))
    }
}
