//! `budget --format json`.

use serde::Serialize;

use crate::analysis::{Ledger, Page, Plan, Row};
use crate::files::Environment;
use crate::hosts::{Scope, Unit};
use crate::report::to_json;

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
    plan: Option<&'a Plan>,
    unread_plugins: Vec<&'a str>,
    refusals: Vec<&'a str>,
}

#[derive(Serialize)]
struct Budget {
    unit: Unit,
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
    let listings = ledger
        .pages
        .iter()
        .map(|page| listing(ledger, page))
        .collect();
    to_json(&Output {
        listings,
        notices: &ledger.notices,
    })
}

fn listing<'a>(ledger: &Ledger, page: &'a Page) -> Listing<'a> {
    let listing = &page.listing;
    let items = |is_loaded: bool| {
        page.rows()
            .filter(|row| row.entry.is_loaded() == is_loaded)
            .map(|row| item(&ledger.environment, row))
            .collect()
    };
    Listing {
        host: listing.host.id,
        host_version: listing.host.version,
        model: listing.model.as_deref(),
        target: page.target.name(),
        exact: listing.exact,
        budget: listing.budget.as_ref().map(|budget| Budget {
            unit: budget.unit,
            limit: budget.limit,
            needed: budget.needed,
            used: budget.used,
        }),
        entries: items(true),
        not_loaded: items(false),
        plan: page.plan.as_ref(),
        unread_plugins: listing
            .unread_plugins
            .iter()
            .map(|plugin| &*plugin.name)
            .collect(),
        refusals: listing.refusals().collect(),
    }
}

fn item<'a>(environment: &Environment, Row { entry, cost }: Row<'a>) -> Item<'a> {
    Item {
        name: &entry.name,
        label: &entry.label,
        path: entry.file().map(|file| environment.relative(file)),
        scope: entry.scope,
        state: entry.state.as_str(),
        reason: entry.why(|path| environment.relative(path).to_owned()),
        description: entry.description.as_deref(),
        cost: entry.cost,
        full_cost: entry.full_cost,
        tokens: cost.listed,
        body_tokens: cost.layers.body,
        file_tokens: cost.layers.files,
    }
}
