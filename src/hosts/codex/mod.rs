//! Codex: it lists names and paths, descriptions only on request, and pays for all three in tokens.

mod budget;
mod config;
mod facts;
mod find;
mod instructions;
mod limit;
mod manifest;
mod marketplace;
mod migration;
mod plugins;
mod read;
mod sidecar;
mod transcript;

use config::Config;

use super::transcript::Transcripts;
use super::{
    Cut, Entry, Facts, Guarding, Host, Instructions, Launch, Listing, Offers, SkillFiles, Slip,
};
use crate::change::Change;
use crate::files::{Node, Tree};
use crate::skill::{Document, Reading};
use crate::text::collapse_spaces;

pub(super) struct Codex;

static FACTS: Facts = Facts {
    id: "codex",
    name: "Codex",
    version: Some(facts::VERSION),
    markers: &[".codex"],
    plugin_markers: &[
        ".codex-plugin",
        marketplace::MARKETPLACE,
        super::manifest::PORTABLE_MANIFEST,
    ],
    roots: &[".agents/skills", ".codex/skills"],
    homes: &[facts::HOME],
    listed_keys: &["description"],
    description_cap: None,
    reads_guard_key: false,
    asks_consent: false,
    guard_file: Some(sidecar::FILE),
    instructions: Instructions::AGENTS_MD,
    compaction_tokens: None,
    call_sign: Some('$'),
};

impl Host for Codex {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn read(&self, document: &Document) -> Reading {
        read::read(document)
    }

    fn cut_instructions<'t>(&self, launch: &Launch<'t>) -> Vec<Cut<'t>> {
        instructions::cuts(launch)
    }

    fn list(&self, launch: &Launch) -> Listing {
        let config = Config::load(launch);
        let mut skills = find::skills(launch, &config);
        let (model, limit) = limit::choose(launch, &config);
        let shows_descriptions = config.shows_descriptions();
        let budget = budget::fit(&mut skills, &limit, &config);
        let entries = skills.into_iter().map(|skill| skill.entry).collect();
        Listing {
            model: Some(model),
            budget: Some(budget),
            cap: shows_descriptions.then_some(facts::CAP),
            shows_descriptions,
            ..launch.listing(entries)
        }
    }

    fn render(&self, entry: &Entry) -> String {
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

    fn measure(&self, text: &str) -> usize {
        collapse_spaces(text).chars().count()
    }

    fn knows_model(&self, name: &str) -> bool {
        name.contains("gpt-") || name.starts_with("codex")
    }

    fn plugins<'t>(&self, tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
        marketplace::offers(tree, folder)
    }

    fn guard(&self, skill: SkillFiles) -> Guarding {
        let path = skill.in_own_folder(sidecar::FILE.path);
        match path.and_then(|path| Change::upsert(skill.tree, &path, "", sidecar::guarded)) {
            Some(change) => Guarding::By(change),
            None => Guarding::Impossible,
        }
    }

    fn guard_advice(&self, _: SkillFiles) -> String {
        format!(
            "for Codex, set `policy.allow_implicit_invocation: false` in {}",
            sidecar::FILE.path
        )
    }

    fn invites_model(&self, skill: SkillFiles) -> bool {
        sidecar::invites_model(skill)
    }

    fn guard_slip(&self, skill: SkillFiles) -> Option<Slip> {
        sidecar::slip(skill)
    }

    fn transcripts(&self) -> Option<Transcripts> {
        Some(Transcripts::Lines(&transcript::FORMAT))
    }
}
