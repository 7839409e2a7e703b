//! What would make a listing fit, for one that does not.

use serde::Serialize;

use crate::facts::Facts;
use crate::fitting::{Planner, Shortened};
use crate::hosts::{Entry, Listing, Supposition};
use crate::pass::Pass;
use crate::project::{Project, SetKind, Skill, Target, View};
use crate::tokens;

/// Each part would do by itself, and is `None` if nothing of its kind would.
#[derive(Serialize)]
pub struct Plan {
    /// Everything fits if no description is longer.
    pub max_chars: Option<usize>,
    /// The number of descriptions that are.
    pub longer: usize,
    pub fewest: Option<Fewest>,
    pub shorten: Option<Vec<Shorter>>,
    pub manual: Option<Vec<String>>,
    pub setting: Option<Setting>,
    /// Those with which `check` makes the same listing.
    #[serde(skip)]
    pub arguments: Vec<String>,
    /// No argument does that, as `--with` would add the repository's own skills and settings.
    #[serde(skip)]
    pub needs_bundle: bool,
}

#[derive(Serialize)]
pub struct Fewest {
    pub skills: Vec<String>,
    pub chars: usize,
}

/// A description as a fix would leave it.
#[derive(Serialize)]
pub struct Shorter {
    pub name: String,
    pub path: String,
    pub description: String,
    /// The sentences that go, whole or in part.
    pub moved: String,
}

#[derive(Serialize)]
pub struct Setting {
    pub key: String,
    pub value: serde_json::Value,
    /// `None` if it is for each user to set.
    pub file: Option<String>,
    /// What each request then costs beyond today's.
    pub more_tokens: usize,
}

impl Plan {
    /// `None` if the view at this position fits. The `spared` skills are not made manual.
    pub fn of(pass: &Pass, facts: &Facts, view: usize, spared: &[&Skill]) -> Option<Self> {
        let project = &pass.project;
        let listing = &project.views[view].listing;
        let limit = listing.limit().filter(|_| !listing.fits())?;
        let planner = Planner::new(project, facts, view, limit);
        let by_length = || {
            let max_chars = planner.max_chars();
            (max_chars, max_chars.and_then(|chars| planner.fewest(chars)))
        };
        let by_skill = || (planner.shortenings(), planner.manual(spared));
        let ((max_chars, fewest), (shortened, manual)) = rayon::join(by_length, by_skill);
        Some(Self {
            max_chars,
            longer: max_chars.map_or(0, |chars| planner.longer_than(chars)),
            fewest: fewest.map(|fewest| Fewest {
                skills: names(fewest.entries),
                chars: fewest.chars,
            }),
            shorten: shortened.map(|all| all.into_iter().map(Shorter::of).collect()),
            manual: manual.map(|entries| names(&entries)),
            setting: Setting::of(project, view),
            arguments: arguments(pass, &project.views[view]),
            needs_bundle: needs_bundle(project, &project.views[view]),
        })
    }
}

fn needs_bundle(project: &Project, view: &View) -> bool {
    let has_its_own = |other: &View| {
        let listing = &other.listing;
        other.target.is_folder()
            && listing.host == view.listing.host
            && (listing.own_entries().next().is_some() || !listing.settings_files.is_empty())
    };
    view.target.set_kind() == Some(SetKind::Everything) && project.views.iter().any(has_its_own)
}

fn arguments(pass: &Pass, view: &View) -> Vec<String> {
    let View { target, listing } = view;
    let flags = &pass.setup.flags;
    let plugins = match target {
        Target::Set { kind, name }
            if *kind != SetKind::Bundle && !needs_bundle(&pass.project, view) =>
        {
            Some(&**name)
        }
        _ => None,
    };
    let options = [
        ("--with", plugins),
        (
            "--host",
            Some(listing.host.id).filter(|_| !flags.hosts.is_empty()),
        ),
        (
            "--model",
            listing
                .model
                .as_deref()
                .filter(|_| !flags.models.is_empty()),
        ),
        ("--config", flags.config.as_deref()),
    ];
    let mut arguments = Vec::from_iter(pass.tree.environment.is_personal().then_some("--user"));
    for (option, value) in options {
        arguments.extend(value.into_iter().flat_map(|value| [option, value]));
    }
    arguments.into_iter().map(str::to_owned).collect()
}

fn names(entries: &[&Entry]) -> Vec<String> {
    entries.iter().map(|entry| entry.name.to_string()).collect()
}

impl Shorter {
    fn of(shortened: Shortened) -> Self {
        Self {
            name: shortened.entry.name.to_string(),
            path: shortened.skill.path.to_owned(),
            description: shortened.text,
            moved: shortened.shortening.moved().to_owned(),
        }
    }
}

impl Setting {
    fn of(project: &Project, view: usize) -> Option<Self> {
        let listing = &project.views[view].listing;
        let raise = listing.budget.as_ref()?.raise.as_ref()?;
        let limit = Some(listing.needed());
        let raised = project.listing_if(
            view,
            Supposition {
                limit,
                ..Supposition::default()
            },
        );
        let environment = &project.tree.environment;
        raised.fits().then(|| Self {
            key: raise.keys.join("."),
            value: raise.value.clone(),
            file: raise
                .personal_file
                .as_ref()
                .or(raise.file.as_ref())
                .map(|file| environment.friendly(file)),
            more_tokens: all_tokens(&raised).saturating_sub(all_tokens(listing)),
        })
    }
}

fn all_tokens(listing: &Listing) -> usize {
    listing
        .entries
        .iter()
        .map(|entry| tokens::of_entry(listing, entry))
        .sum()
}
