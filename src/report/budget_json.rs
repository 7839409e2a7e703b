//! `budget --format json`.

use rayon::prelude::*;
use serde::Serialize;

use super::budget::Ledger;
use super::{to_json, tokens};
use crate::hosts::{Entry, Scope};
use crate::project::View;

#[derive(Serialize)]
struct Output<'a> {
    listings: Vec<Listing<'a>>,
    notices: &'a [String],
}

#[derive(Serialize)]
struct Listing<'a> {
    host: &'a str,
    host_version: Option<&'a str>,
    model: Option<&'a str>,
    target: String,
    exact: bool,
    budget: Option<Budget>,
    entries: Vec<Item<'a>>,
    not_loaded: Vec<Item<'a>>,
    unread_plugins: &'a [String],
}

#[derive(Serialize)]
struct Budget {
    unit: &'static str,
    limit: usize,
    needed: usize,
    used: usize,
}

#[derive(Serialize)]
struct Item<'a> {
    name: &'a str,
    label: &'a str,
    path: Option<&'a str>,
    scope: Scope,
    state: &'static str,
    reason: Option<String>,
    description: Option<&'a str>,
    cost: usize,
    full_cost: usize,
    tokens: usize,
    body_tokens: usize,
    file_tokens: usize,
}

pub fn render(ledger: &Ledger) -> String {
    to_json(&Output {
        listings: ledger
            .views
            .par_iter()
            .map(|view| listing(ledger, view))
            .collect(),
        notices: &ledger.project.notices,
    })
}

fn listing<'a>(ledger: &Ledger, View { target, listing }: &'a View) -> Listing<'a> {
    let project = ledger.project;
    let item = |entry: &'a Entry| Item {
        name: &entry.name,
        label: &entry.label,
        path: entry.file.map(|file| project.relative(file)),
        scope: entry.scope,
        state: entry.state.as_str(),
        reason: entry.why(|path| project.tree.environment.relative(path).to_owned()),
        description: entry.description.as_deref(),
        cost: entry.cost,
        full_cost: entry.full_cost,
        tokens: tokens::of_entry(listing.host, listing.unit(), entry),
        body_tokens: ledger.layers_of(entry).body,
        file_tokens: ledger.layers_of(entry).files,
    };
    Listing {
        host: listing.host.id,
        host_version: listing.host.version,
        model: listing.model.as_deref(),
        target: target.name(project.tree),
        exact: listing.exact,
        budget: listing.budget.as_ref().map(|budget| Budget {
            unit: budget.unit,
            limit: budget.limit,
            needed: budget.needed,
            used: budget.used,
        }),
        entries: listing
            .entries
            .iter()
            .filter(|entry| entry.is_loaded())
            .map(item)
            .collect(),
        not_loaded: listing
            .entries
            .iter()
            .filter(|entry| !entry.is_loaded())
            .map(item)
            .collect(),
        unread_plugins: &listing.unread_plugins,
    }
}
