//! What `budget` has found: each listing, with what each of its entries costs in tokens.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::ChosenHosts;
use crate::files::Environment;
use crate::hosts::{Entry, Listing, Scope};
use crate::pass::Pass;
use crate::project::{Project, Target, View};
use crate::tokens::{self, Layers};

pub struct Ledger {
    /// One for each listing that holds a skill under the chosen paths.
    pub pages: Vec<Page>,
    pub has_skills: bool,
    pub hosts: ChosenHosts,
    pub notices: Vec<String>,
    /// It says how paths are shown.
    pub environment: Arc<Environment>,
}

pub struct Page {
    pub target: Target,
    pub listing: Listing,
    /// For each of the listing's entries.
    costs: Vec<Cost>,
}

pub struct Cost {
    /// The name that the skill has on every host.
    pub skill: String,
    /// The tokens that it puts into every request.
    pub listed: usize,
    pub layers: Layers,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub entry: &'a Entry,
    pub cost: &'a Cost,
}

impl Ledger {
    pub fn new(pass: Pass) -> Result<Self> {
        let project = &pass.project;
        let layers: Vec<_> = project
            .skills
            .par_iter()
            .map(|skill| Layers::of(project, skill))
            .collect();
        let costs_in = |view: usize| {
            pass.covers_view(view)
                .then(|| costs(project, &project.views[view].listing, &layers))
        };
        let of_each: Vec<_> = (0..project.views.len())
            .into_par_iter()
            .map(costs_in)
            .collect();
        pass.tree.ensure_consistent()?;

        let hosts = ChosenHosts::of(&pass);
        let mut pages = Vec::new();
        for (View { target, listing }, costs) in pass.project.views.into_iter().zip(of_each) {
            if let Some(costs) = costs {
                pages.push(Page {
                    target,
                    listing,
                    costs,
                });
            }
        }
        Ok(Self {
            pages,
            has_skills: !layers.is_empty(),
            hosts,
            notices: pass.project.notices,
            environment: Arc::clone(&pass.tree.environment),
        })
    }
}

/// `layers` are those of the project's skills.
fn costs(project: &Project, listing: &Listing, layers: &[Layers]) -> Vec<Cost> {
    let cost = |entry: &Entry| {
        let skill = entry.file().and_then(|file| project.skill_at(file));
        Cost {
            skill: skill.map_or(&*entry.name, |skill| skill.name).to_owned(),
            listed: tokens::of_entry(listing, entry),
            layers: skill
                .map(|skill| layers[skill.position])
                .unwrap_or_default(),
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
}
