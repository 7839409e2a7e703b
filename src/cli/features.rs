//! `skillfit features`, for `training/train.py`: what the classifier of side effects sees and says.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Outcome, print};
use crate::skill::Document;
use crate::skill::side_effects::{Features, Judge, Lexicon, Model, Verdict};

/// It reads a skill's path from each line of its input, and prints a line of JSON for it.
#[derive(Args)]
pub(super) struct Arguments {
    /// Print each skill's verdict under these weights, in place of its features
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Outcome> {
    let model = match &arguments.weights {
        Some(file) => Some(Model::parse(&std::fs::read_to_string(file)?)?),
        None => None,
    };
    let paths = std::io::stdin().lines().collect::<Result<Vec<_>, _>>()?;
    let lines = paths
        .par_iter()
        .map(|path| Ok(format!("{}\n", describe(Path::new(path), model.as_ref())?)));
    print(&lines.collect::<Result<String>>()?)?;
    Ok(Outcome::Clean)
}

fn describe(path: &Path, model: Option<&Model>) -> Result<Value> {
    let document = read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let references = &document.summary().references;
    let open_page = |page: &str| read(&path.parent()?.join(page)).ok();
    let lexicon = Lexicon::built_in();
    let Some(model) = model else {
        let mut features = Features::for_training();
        Judge::new(lexicon).read(&document, references, &open_page, &mut features);
        return Ok(Value::from_iter(features.named()));
    };
    let judge = Judge { lexicon, model };
    let is_looked_at = judge.may_act(&document, references);
    let verdict = is_looked_at.then(|| judge.verdict(&document, references, &open_page));
    Ok(json!({"looked_at": is_looked_at, "verdict": verdict.flatten().map(in_json)}))
}

fn read(path: &Path) -> std::io::Result<Arc<Document>> {
    Ok(Arc::new(Document::new(std::fs::read(path)?)))
}

fn in_json(verdict: Verdict) -> Value {
    let confidence = format!("{:?}", verdict.confidence);
    json!({"grave": verdict.is_grave, "asks": verdict.asks, "confidence": confidence})
}
