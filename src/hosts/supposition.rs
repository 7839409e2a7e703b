//! A change that a listing is made with, though no file has it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Entry;
use crate::paths::RealPath;
use crate::skill::Reading;
use crate::text::char_prefix;

/// The default one changes nothing.
#[derive(Default)]
pub struct Supposition {
    /// Every description but the built-in ones is cut to this many characters.
    pub cut_to: Option<usize>,
    /// The text that is listed for the skill in each of these files.
    pub descriptions: FxHashMap<RealPath, String>,
    /// The skills in these files are kept from the model.
    pub manual: FxHashSet<RealPath>,
    /// In place of the limit that the settings give.
    pub limit: Option<usize>,
    pub model: Option<String>,
}

impl Supposition {
    /// For an entry that has just been read, before any cap or budget.
    pub(super) fn apply_to(&self, entry: &mut Entry) {
        let (Some(file), Some(reading)) = (entry.file(), entry.reading()) else {
            return;
        };
        let is_manual = self.manual.contains(file);
        let description = self.description_of(file, reading);
        if !is_manual && description.is_none() {
            return;
        }
        let supposed = Reading {
            description: description.or(reading.description.clone()),
            manual: reading.manual || is_manual,
            ..reading.clone()
        };
        entry.take_reading(Arc::new(supposed));
    }

    /// `None` if it stays as it is.
    fn description_of(&self, file: &RealPath, reading: &Reading) -> Option<arcstr::Substr> {
        if let Some(text) = self.descriptions.get(file) {
            return Some(text.as_str().into());
        }
        let whole = reading.description.as_ref()?;
        let kept = char_prefix(whole, self.cut_to?);
        (kept.len() < whole.len()).then(|| whole.substr_from(kept))
    }
}
