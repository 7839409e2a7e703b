//! How the plugins of one listing share its room.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::fitting::last_where;
use crate::hosts::{Entry, Plugin, Supposition};
use crate::project::Project;

pub struct Shares {
    /// The heaviest first.
    pub plugins: Vec<Share>,
    /// What the listing leaves for them, in its unit. `None` without a budget.
    pub room: Option<usize>,
    /// How many of the lightest fit together.
    pub most: usize,
    /// How many of the heaviest do.
    pub least: usize,
}

pub struct Share {
    pub name: String,
    /// Those that ask for room.
    pub skills: usize,
    /// What the listing grows by with this plugin alone.
    pub weight: usize,
    pub is_refused: bool,
}

impl Shares {
    /// `None` unless the view at this position has several plugins installed.
    pub fn of(project: &Project, view: usize) -> Option<Self> {
        let start = &project.starts[view];
        if start.install.plugins.len() < 2 {
            return None;
        }

        let listing_with = |plugins: &[_]| {
            start
                .with_plugins(plugins)
                .listing(project.tree, Supposition::default())
        };
        let without = listing_with(&[]);
        let wanting_room =
            |entries: &[Entry]| entries.iter().filter(|entry| entry.wants_room()).count();
        let share = |plugin| {
            let listing = listing_with(std::slice::from_ref(plugin));
            let share = Share {
                name: plugin.name.clone(),
                skills: wanting_room(&listing.entries)
                    .saturating_sub(wanting_room(&without.entries)),
                weight: listing.needed().saturating_sub(without.needed()),
                is_refused: listing.refusals().count() > without.refusals().count(),
            };
            (share, Plugin::clone(plugin))
        };
        let mut ranked: Vec<_> = start.install.plugins.par_iter().map(share).collect();
        ranked.sort_by_key(|(share, _)| Reverse(share.weight));
        let (shares, plugins): (Vec<_>, Vec<_>) = ranked.into_iter().unzip();

        let all = plugins.len();
        let (mut most, mut least) = (all, all);
        if !project.views[view].listing.fits() {
            let how_many =
                |fit: &(dyn Fn(usize) -> bool + Sync)| last_where(0..=all - 1, fit).unwrap_or(0);
            (most, least) = rayon::join(
                || how_many(&|number| listing_with(&plugins[all - number..]).fits()),
                || how_many(&|number| listing_with(&plugins[..number]).fits()),
            );
        }
        Some(Self {
            plugins: shares,
            room: without
                .limit()
                .map(|limit| limit.saturating_sub(without.needed())),
            most,
            least,
        })
    }
}
