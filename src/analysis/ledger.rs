//! What `budget` has found: each listing, with what each of its entries costs in tokens.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{ChosenHosts, Plan, Shares};
use crate::facts::Facts;
use crate::files::Environment;
use crate::hosts::{Entry, Listing, Scope};
use crate::pass::Pass;
use crate::project::{Project, SetKind, Target, View};
use crate::tokens::{self, Layers};

pub struct Ledger {
    /// One for each listing that holds a skill under the chosen paths. Those of `--with` come first.
    pub pages: Vec<Page>,
    pub has_skills: bool,
    /// Whether only some paths were asked about.
    pub is_narrowed: bool,
    pub hosts: ChosenHosts,
    pub notices: Vec<String>,
    /// It says how paths are shown.
    pub environment: Arc<Environment>,
}

pub struct Page {
    pub target: Target,
    pub listing: Listing,
    pub plan: Option<Plan>,
    pub shares: Option<Shares>,
    /// For each of the listing's entries.
    costs: Vec<Cost>,
}

pub struct Cost {
    /// The name that the skill has on every host.
    pub skill: String,
    /// The tokens that it puts into every request.
    pub listed: usize,
    pub layers: Layers,
    /// Whether it lies under the chosen paths.
    pub is_chosen: bool,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub entry: &'a Entry,
    pub cost: &'a Cost,
}

/// By the real path of each skill's file.
type AllLayers<'a> = FxHashMap<&'a str, Layers>;

impl Ledger {
    pub fn new(pass: Pass) -> Result<Self> {
        let project = &pass.project;
        // Gathering the facts reads every page, and only a plan needs them.
        let overflows = project.views.iter().any(|view| !view.listing.fits());
        let facts = overflows.then(|| Facts::new(project, &pass.setup.policy));
        let layers = layers(project);
        let of_view = |view: usize| {
            let plan = || Plan::of(&pass, facts.as_ref()?, view, &[]);
            let (plan, shares) = rayon::join(plan, || Shares::of(project, view));
            (
                plan,
                shares,
                costs(&pass, &project.views[view].listing, &layers),
            )
        };
        let of_each: Vec<_> = (0..project.views.len())
            .into_par_iter()
            .map(|view| pass.covers_view(view).then(|| of_view(view)))
            .collect();

        pass.tree.ensure_consistent()?;

        let has_skills = !layers.is_empty();
        let hosts = ChosenHosts::of(&pass);
        let mut pages = Vec::new();
        for (View { target, listing }, found) in pass.project.views.into_iter().zip(of_each) {
            if let Some((plan, shares, costs)) = found {
                pages.push(Page {
                    target,
                    listing,
                    plan,
                    shares,
                    costs,
                });
            }
        }
        pages.sort_by_key(|page| page.target.set_kind() != Some(SetKind::Added));
        Ok(Self {
            pages,
            has_skills,
            is_narrowed: !pass.setup.flags.paths.is_empty(),
            hosts,
            notices: pass.project.notices,
            environment: Arc::clone(&pass.tree.environment),
        })
    }
}

fn layers<'p>(project: &'p Project) -> AllLayers<'p> {
    let entries = project.views.iter().flat_map(|view| &view.listing.entries);
    let mut layers: AllLayers = entries
        .filter_map(|entry| Some((&**entry.skill_file()?, Layers::default())))
        .collect();
    layers.par_iter_mut().for_each(|(path, layers)| {
        if let Some(file) = project.file_at(path) {
            *layers = Layers::of(project.tree, file);
        }
    });
    layers
}

fn costs(pass: &Pass, listing: &Listing, layers: &AllLayers) -> Vec<Cost> {
    let cost = |entry: &Entry| {
        let file = entry.skill_file().map_or("", |file| file);
        let skill = pass.project.skill_at(file);
        Cost {
            skill: skill.map_or(&*entry.name, |skill| skill.name).to_owned(),
            listed: tokens::of_entry(listing, entry),
            layers: layers.get(file).copied().unwrap_or_default(),
            is_chosen: entry.file().is_some_and(|file| pass.covers(file)),
        }
    };
    listing.entries.par_iter().map(cost).collect()
}

impl Page {
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.listing
            .entries
            .iter()
            .zip(&self.costs)
            .map(|(entry, cost)| Row { entry, cost })
    }

    /// Those that are not built in.
    pub fn own_rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows().filter(|row| row.entry.scope != Scope::Builtin)
    }

    /// Those of the skills under the chosen paths.
    pub fn chosen_rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows().filter(|row| row.cost.is_chosen)
    }

    /// The tokens of the skills that are loaded.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for Row { cost, .. } in self.own_rows().filter(|row| row.entry.is_loaded()) {
            totals.skills += 1;
            totals.listed += cost.listed;
            totals.bodies += cost.layers.body;
            totals.files += cost.layers.files;
        }
        totals
    }
}

#[derive(Default)]
pub struct Totals {
    pub skills: usize,
    pub listed: usize,
    pub bodies: usize,
    pub files: usize,
}
