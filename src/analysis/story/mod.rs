//! What `why` has found: all that bears on one skill.

mod standing;

use std::cell::LazyCell;

use anyhow::{Result, anyhow};
use serde::Serialize;

pub use standing::Standing;

use super::{Analysis, ChosenHosts, Edits, Finding, Plan};
use crate::baseline::Blamed;
use crate::facts::Facts;
use crate::facts::rivals::{self, Match};
use crate::hosts::Entry;
use crate::pass::Pass;
use crate::paths;
use crate::project::{Project, Skill};
use crate::rules;
use crate::text::{self, series};

const RIVALS_SHOWN: usize = 5;
/// Without a prompt, a rival has at least this much of the skill's own description.
const LEAST_SCORE: f64 = 0.25;
const LEAST_WORDS: usize = 2;

pub struct Question<'a> {
    /// `None` for the skill under the chosen path.
    pub name: Option<&'a str>,
    pub prompt: Option<&'a str>,
}

pub struct Story {
    pub name: String,
    /// As reports give them.
    pub paths: Vec<String>,
    /// The same, as people write them.
    pub friendly_paths: Vec<String>,
    pub standings: Vec<Standing>,
    /// Each as `path:line`.
    pub callers: Vec<String>,
    /// The best match first.
    pub rivals: Vec<Rival>,
    pub prompt: Option<PromptMatch>,
    pub findings: Vec<Finding>,
    pub hosts: ChosenHosts,
    pub notices: Vec<String>,
}

#[derive(Serialize)]
pub struct Rival {
    pub name: String,
    /// Those that it shares with the prompt, or else with the skill's description.
    pub words: Vec<String>,
    pub score: f64,
}

/// How the skill itself matches the prompt.
#[derive(Serialize)]
pub struct PromptMatch {
    /// From 1; `None` if it shares no word, or is not listed.
    pub rank: Option<usize>,
    pub words: Vec<String>,
}

impl Story {
    pub fn new(pass: Pass, question: &Question) -> Result<Self> {
        let project = &pass.project;
        let skills = match question.name {
            Some(name) => named(project, name)?,
            None => only_chosen_skill(&pass).map_err(|message| anyhow!(message))?,
        };
        // Gathering the facts reads every page, and only a plan needs them.
        let facts = LazyCell::new(|| Facts::new(project, &pass.setup.policy));
        let mut standings = standing::on_each_host(project, &skills);
        for standing in &mut standings {
            let plan_for = |view| Plan::of(&pass, &facts, view, &skills);
            standing.look_further(project, &skills, plan_for);
        }
        drop(facts);

        let (rivals, prompt) = rivals(project, &skills, &standings, question.prompt);
        let environment = &project.tree.environment;
        let mut story = Self {
            name: skills[0].name.to_owned(),
            paths: skills.iter().map(|skill| skill.path.to_owned()).collect(),
            friendly_paths: skills
                .iter()
                .map(|skill| environment.friendly(&skill.file.path))
                .collect(),
            standings,
            callers: callers(project, skills[0]),
            rivals,
            prompt,
            findings: Vec::new(),
            hosts: ChosenHosts::of(&pass),
            notices: project.notices.clone(),
        };
        let mut findings = pass.findings();
        findings.retain(|finding| concerns(project, finding, &skills));
        let findings = Blamed {
            new: findings,
            old: Vec::new(),
        };
        story.findings = Analysis::new(pass, findings, None, Edits::LeftOut)?.findings;
        Ok(story)
    }
}

/// The name and the standings of the one skill under the chosen paths, if there is just one.
pub(super) fn of_only_skill(pass: &Pass) -> Option<(String, Vec<Standing>)> {
    if pass.setup.flags.paths.is_empty() {
        return None;
    }
    let skills = only_chosen_skill(pass).ok()?;
    Some((
        skills[0].name.to_owned(),
        standing::on_each_host(&pass.project, &skills),
    ))
}

/// A name may be written as it is called, with its sign.
fn named<'p, 't>(project: &'p Project<'t>, written: &str) -> Result<Vec<&'p Skill<'t>>> {
    let name = written.trim_start_matches(['/', '$']);
    let skills = project.answering_to(name);
    if !skills.is_empty() {
        return Ok(skills);
    }
    let entries = project
        .views
        .iter()
        .flat_map(|view| view.listing.own_entries());
    let mut names: Vec<_> = entries.map(|entry| &*entry.name).collect();
    names.extend(project.skills.iter().map(|skill| skill.name));
    let names = names.into_iter();
    let lower = name.to_lowercase();
    let near = text::nearest(&lower, names.clone())
        .or_else(|| text::within_two_letters(&lower, names.clone()))
        .or_else(|| text::one_word_apart(&lower, names));
    let mut message = format!("there is no skill `{written}`");
    message += &near.map_or(".".to_owned(), |near| format!("; did you mean `{near}`?"));
    if !project.tree.environment.is_personal() {
        message += " --user looks among your personal skills and plugins too.";
    }
    Err(anyhow!(message))
}

/// With its copies. A path may also be that of a file in the skill's folder.
fn only_chosen_skill<'p, 't>(pass: &'p Pass<'t>) -> Result<Vec<&'p Skill<'t>>, String> {
    let project = &pass.project;
    let mut chosen: Vec<_> = project
        .skills
        .iter()
        .filter(|skill| pass.covers(&skill.file.path))
        .collect();
    if chosen.is_empty() {
        let owners = pass
            .setup
            .flags
            .paths
            .iter()
            .filter_map(|path| project.main_file_of(path));
        chosen.extend(owners.filter_map(|file| project.skill_at(&file.path)));
    }
    let Some(first) = chosen.first() else {
        return Err("there is no skill at that path".to_owned());
    };
    if chosen.iter().any(|other| !other.is_copy_of(first)) {
        let names = series(chosen.iter().map(|skill| skill.name), RIVALS_SHOWN);
        return Err(format!(
            "that path holds several skills; name one of {names}"
        ));
    }
    Ok(project.copies(first).collect())
}

fn is_one_of(entry: &Entry, skills: &[&Skill]) -> bool {
    skills
        .iter()
        .any(|skill| entry.file() == Some(&skill.file.path))
}

/// An overflow concerns the skills that pay for it, and not the one that it points at.
fn concerns(project: &Project, finding: &rules::Finding, skills: &[&Skill]) -> bool {
    if let Some(overflow) = finding.overflow {
        let mut entries = project.views[overflow.view].listing.entries.iter();
        return entries.any(|entry| entry.lost_to_budget() && is_one_of(entry, skills));
    }
    let is_its_own = |file: &paths::RealPath| {
        let owner = project.main_file_of(file);
        owner.is_some_and(|owner| skills.iter().any(|skill| skill.file.path == owner.path))
    };
    finding.files().any(is_its_own)
}

fn callers(project: &Project, skill: &Skill) -> Vec<String> {
    let mut places = Vec::new();
    for caller in project.possible_callers(skill) {
        if let Some(document) = project.tree.open(caller.file) {
            let path = project.tree.environment.friendly(&caller.file.path);
            places.push(format!(
                "{path}:{}",
                document.position(caller.call.span.start).line
            ));
        }
    }
    places.dedup();
    places
}

/// In the listing in which the skill fares best.
fn rivals(
    project: &Project,
    skills: &[&Skill],
    standings: &[Standing],
    prompt: Option<&str>,
) -> (Vec<Rival>, Option<PromptMatch>) {
    let seen = standings
        .iter()
        .filter_map(|standing| Some((standing.state, standing.view?)));
    let view = seen
        .min_by_key(|(state, _)| *state)
        .map_or(0, |(_, view)| view);
    let description = skills[0]
        .frontmatter
        .intended("description")
        .unwrap_or_default();
    let mut matches = rivals::rank(&project.views[view].listing, prompt.unwrap_or(&description));
    let position = matches
        .iter()
        .position(|found| is_one_of(found.entry, skills));
    let own = prompt.map(|_| PromptMatch {
        rank: position.map(|at| at + 1),
        words: position
            .map(|at| matches[at].words.clone())
            .unwrap_or_default(),
    });
    let is_close = |found: &Match| found.score >= LEAST_SCORE && found.words.len() >= LEAST_WORDS;
    matches
        .retain(|found| !is_one_of(found.entry, skills) && (prompt.is_some() || is_close(found)));
    let rival = |found: Match| Rival {
        name: found.entry.name.to_string(),
        words: found.words,
        score: (found.score * 100.0).round() / 100.0,
    };
    (
        matches.into_iter().take(RIVALS_SHOWN).map(rival).collect(),
        own,
    )
}
