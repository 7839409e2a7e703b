//! How much room Codex gives its listing. That follows from the model's context window, unless a
//! setting says.

use serde_json::Value;

use super::config::{Config, count};
use super::facts;
use crate::hosts::launch::state_file;
use crate::hosts::{Launch, Unit};

pub(super) struct Limit {
    pub amount: usize,
    /// Characters, where no window is known.
    pub unit: Unit,
    pub window: Option<usize>,
}

/// A model in the catalogue.
#[derive(Clone, Copy)]
struct Model<'a> {
    slug: &'a str,
    window: Option<usize>,
    /// The largest window that a setting can ask for.
    max_window: Option<usize>,
}

const UNKNOWN_MODEL: Model = Model {
    slug: "",
    window: Some(facts::UNKNOWN_MODEL_WINDOW),
    max_window: Some(facts::UNKNOWN_MODEL_WINDOW),
};

impl Limit {
    /// In bytes if the limit is in tokens, else in characters.
    pub fn size(&self, text: &str) -> usize {
        match self.unit {
            Unit::Tokens => text.len(),
            Unit::Characters => text.chars().count(),
        }
    }

    /// What a text of this size takes of the limit.
    pub fn cost(&self, size: usize) -> usize {
        match self.unit {
            Unit::Tokens => size.div_ceil(facts::BYTES_PER_TOKEN),
            Unit::Characters => size,
        }
    }
}

/// The model's name, and its limit.
pub(super) fn choose(launch: &Launch, config: &Config) -> (String, Limit) {
    let own_catalogue = state_file(launch.tree, catalogue_path(launch, config));
    let models = models_in(&own_catalogue);
    let first = models
        .first()
        .map_or(facts::MODELS[0].0, |model| model.slug);
    let name = launch
        .model
        .as_deref()
        .or(config.merged["model"].as_str())
        .unwrap_or(first);
    let window = window_of(best_match(&models, name), config);
    let set = count(&config.merged["skills"]["max_context_tokens"])
        .map(|tokens| tokens.min(facts::MAX_TOKENS));
    let share = window.map(|window| (window.saturating_mul(facts::WINDOW_PERCENT) / 100).max(1));
    let limit = match launch.supposition.limit.or(set).or(share) {
        Some(amount) => Limit {
            amount,
            unit: Unit::Tokens,
            window,
        },
        None => Limit {
            amount: facts::CHARACTERS_WITHOUT_WINDOW,
            unit: Unit::Characters,
            window,
        },
    };
    (name.to_owned(), limit)
}

fn catalogue_path(launch: &Launch, config: &Config) -> Option<String> {
    let base = config.home.as_deref().unwrap_or(&launch.cwd.path);
    launch
        .environment()
        .expand(config.merged["model_catalog_json"].as_str()?, base)
}

/// The person's own catalogue replaces the built-in one.
fn models_in(own_catalogue: &Value) -> Vec<Model<'_>> {
    let Some(models) = own_catalogue["models"].as_array() else {
        let built_in = |&(slug, window, most)| Model {
            slug,
            window: Some(window),
            max_window: Some(most),
        };
        return facts::MODELS.iter().map(built_in).collect();
    };
    models.iter().filter_map(parse_model).collect()
}

fn parse_model(model: &Value) -> Option<Model<'_>> {
    Some(Model {
        slug: model["slug"].as_str()?,
        window: count(&model["context_window"]),
        max_window: count(&model["max_context_window"]),
    })
}

/// The longest slug that the name starts with, also behind one `provider/`.
fn best_match<'a>(models: &[Model<'a>], name: &str) -> Model<'a> {
    let bare = match name.split_once('/') {
        Some((_, bare)) if !bare.contains('/') => bare,
        _ => name,
    };
    let matching = models
        .iter()
        .filter(|model| name.starts_with(model.slug) || bare.starts_with(model.slug));
    matching
        .max_by_key(|model| model.slug.len())
        .copied()
        .unwrap_or(UNKNOWN_MODEL)
}

fn window_of(model: Model, config: &Config) -> Option<usize> {
    match count(&config.merged["model_context_window"]) {
        Some(asked) => Some(asked.min(model.max_window.unwrap_or(asked))),
        None => model.window.or(model.max_window),
    }
}
