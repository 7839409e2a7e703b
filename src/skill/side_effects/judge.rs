//! Judging one skill: a quick look at every one, and a close look at those that may act.

use std::sync::Arc;

use super::classify::classify;
use super::evidence::{self, Evidence, Sign, Source};
use super::{Features, Lexicon, Model, Verdict, standing};
use crate::skill::Document;
use crate::skill::references::{Form, Reference};

/// With no sign, and below this score for its name and description, a skill is let go.
const WORTH_A_LOOK: f32 = -2.5;
/// The most pages that are read for one skill.
const MAX_PAGES: usize = 8;

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub lexicon: &'a Lexicon,
    pub model: &'a Model,
}

/// Opens a file by its path from the skill's folder.
type OpenPage<'a> = &'a dyn Fn(&str) -> Option<Arc<Document>>;

impl<'a> Judge<'a> {
    pub fn new(lexicon: &'a Lexicon) -> Self {
        Self {
            lexicon,
            model: Model::built_in(),
        }
    }

    /// The quick look. If this is false, there is no verdict. `references` are the document's.
    pub fn may_act(&self, document: &Document, references: &[Reference]) -> bool {
        if evidence::has_signs(document, self.lexicon)
            || self.pages_in_steps(document, references).next().is_some()
        {
            return true;
        }
        let mut features = Features::default();
        features.add_summary(document);
        self.model.scores(&features).acts >= WORTH_A_LOOK
    }

    /// The close look.
    pub fn verdict(
        &self,
        document: &Document,
        references: &[Reference],
        open_page: OpenPage,
    ) -> Option<Verdict> {
        let mut features = Features::default();
        let evidence = self.read(document, references, open_page, &mut features);
        classify(&evidence, &features, self.model)
    }

    /// Adds all of the skill's features.
    pub fn read(
        &self,
        document: &Document,
        references: &[Reference],
        open_page: OpenPage,
        features: &mut Features,
    ) -> Evidence {
        let mut evidence = Evidence::of(document, self.lexicon);
        features.add_summary(document);
        features.add_rest(document, &evidence);
        for reference in self.pages_in_steps(document, references).take(MAX_PAGES) {
            let Some(page) = open_page(&reference.path) else {
                continue;
            };
            let mut signs = Evidence::of(&page, self.lexicon).signs;
            // A page also lists commands that nobody is told to run, and hosts run no `!` in it.
            signs.retain(|sign| {
                sign.is_configured || matches!(sign.source, Source::Step | Source::StepCommand)
            });
            if signs.is_empty() {
                continue;
            }
            features.add_body(&page, &signs);
            let span = &reference.span;
            evidence.signs.extend(signs.into_iter().map(|sign| Sign {
                span: span.clone(),
                is_on_a_page: true,
                ..sign
            }));
        }
        features.add_signs(&evidence);
        evidence
    }

    fn pages_in_steps<'r>(
        &self,
        document: &Document,
        references: &'r [Reference],
    ) -> impl Iterator<Item = &'r Reference> {
        references.iter().filter(|reference| {
            reference.form != Form::Program
                && reference.path.ends_with(".md")
                && !reference.path.starts_with("..")
                && standing::sends_model_to(document, self.lexicon, reference.span.start)
        })
    }
}
