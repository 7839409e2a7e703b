//! The trained weights, and the scores that they give a skill's features.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::features::{Features, Group};

/// `training/train.py` writes it.
const BUILT_IN: &str = include_str!("../../../rules/side-effects.weights");
/// The file has whole numbers, in hundredths.
const UNIT: f32 = 0.01;

/// Each answers one question, in log-odds: above 0 is yes.
#[derive(Clone, Copy, Default)]
pub struct Scores {
    /// Does the skill act outward?
    pub acts: f32,
    /// If so, does it deploy, publish, send, destroy or pay?
    pub grave: f32,
    /// If so, does it wait for the user's approval?
    pub asks: f32,
}

#[derive(Default)]
pub struct Model {
    bias: Scores,
    /// By the feature's id.
    weights: FxHashMap<u64, Scores>,
}

impl Model {
    pub fn built_in() -> &'static Self {
        static MODEL: LazyLock<Model> =
            LazyLock::new(|| Model::parse(BUILT_IN).expect("a test reads it"));
        &MODEL
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut model = Self::default();
        model.weights.reserve(crate::text::line_ends_in(text));
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            model
                .add(line)
                .with_context(|| format!("`{line}` is no line of weights"))?;
        }
        Ok(model)
    }

    /// Three numbers and a feature, with tabs between them.
    fn add(&mut self, line: &str) -> Option<()> {
        let mut cells = crate::text::split_at_bytes(line, |byte| byte == b'\t');
        let mut number = || Some(f32::from(cells.next()?.parse::<i16>().ok()?) * UNIT);
        let weights = Scores {
            acts: number()?,
            grave: number()?,
            asks: number()?,
        };
        let feature = cells.next()?;
        if feature == "bias" {
            self.bias = weights;
            return Some(());
        }
        let (group, term) = feature.split_once(':')?;
        let (group, _) = Group::ALL.iter().find(|(_, name)| *name == group)?;
        self.weights.insert(group.id_of(term), weights);
        Some(())
    }

    pub(super) fn scores(&self, features: &Features) -> Scores {
        let mut scores = self.bias;
        for (id, value) in features.values() {
            if let Some(weights) = self.weights.get(&id) {
                scores.acts += weights.acts * value;
                scores.grave += weights.grave * value;
                scores.asks += weights.asks * value;
            }
        }
        scores
    }
}
