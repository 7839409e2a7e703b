//! Codex: it lists names and paths, descriptions only on request, and pays for all three in tokens.

mod budget;
mod config;
mod facts;
mod find;
mod read;
mod sidecar;

pub use sidecar::{SIDECAR, Sidecar};

use super::{Entry, Guard, Host, Launch, Listing};

pub static HOST: Host = Host {
    id: "codex",
    name: "Codex",
    version: Some(facts::VERSION),
    markers: &[".codex", ".codex-plugin"],
    roots: &[".agents/skills", ".codex/skills"],
    homes: &[("CODEX_HOME", ".codex", "")],
    guard: Guard::Sidecar,
    listed_keys: &["description"],
    measure: |text| crate::text::collapse_spaces(text).chars().count(),
    knows_model: |model| model.contains("gpt-") || model.starts_with("codex"),
    read: read::read,
    list,
    plugins: find::plugins,
    render,
};

fn list<'t>(launch: &Launch<'t, '_>) -> Listing<'t> {
    let mut listing = Listing::new(launch.host, Vec::new());
    let config = config::Config::load(launch, &mut listing.problems);
    let mut skills = find::skills(launch, &config, &mut listing);
    let (model, limit) = config.model_and_limit(launch);
    let shows_descriptions = config.shows_descriptions();
    let budget = budget::fit(
        &mut skills,
        &limit,
        shows_descriptions,
        config.editable_file(launch),
    );
    let entries = skills.into_iter().map(|skill| skill.entry).collect();
    Listing {
        entries,
        model: Some(model),
        budget: Some(budget),
        cap: shows_descriptions.then_some(facts::CAP),
        shows_descriptions,
        ..listing
    }
}

fn render(entry: &Entry) -> String {
    let description = entry
        .description
        .as_ref()
        .map(|text| format!("{text} "))
        .unwrap_or_default();
    format!(
        "- {}: {description}(file: {})\n",
        entry.label, entry.location
    )
}
