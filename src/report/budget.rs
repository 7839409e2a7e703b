//! `budget` for a terminal: what each listing costs, who pays, and how the hosts differ.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{bar, hosts_line, table};
use crate::analysis::{Ledger, Page, Row};
use crate::hosts::{Entry, Listing, Scope, State};
use crate::project::Target;
use crate::text::{count, excerpt, printable, printable_lines, series, thousands};

/// Rows in one ranking, unless all are asked for.
const RANKED: usize = 20;
const NAME_WIDTH: usize = 40;
const GAUGE_WIDTH: usize = 30;

/// What stands under each listing's heading.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Heaviest,
    EverySkill,
    /// The entries as the model gets them.
    Text,
}

pub fn render(ledger: &Ledger, detail: Detail) -> String {
    let is_telling = |page: &&Page| {
        !ledger.has_skills
            || page.own_rows().next().is_some()
            || page.listing.refusals().next().is_some()
    };
    let pages: Vec<_> = ledger.pages.iter().filter(is_telling).collect();
    let mut out: String = pages
        .par_iter()
        .map(|page| section(ledger, page, detail))
        .collect();
    if detail != Detail::Text {
        out += &matrices(ledger, &pages);
    }
    let mut lines = ledger.notices.clone();
    lines.push(hosts_line(&ledger.hosts));
    if !ledger.has_skills {
        lines.push("No skills found.".to_owned());
    }
    out + &printable_lines(lines)
}

fn section(ledger: &Ledger, page: &Page, detail: Detail) -> String {
    let body = match detail {
        Detail::Heaviest => ranking(ledger, page, RANKED),
        Detail::EverySkill => ranking(ledger, page, usize::MAX),
        Detail::Text => as_shown(&page.listing),
    };
    format!("{}\n{body}\n", printable_lines(heading(page)))
}

fn heading(page: &Page) -> Vec<String> {
    let listing = &page.listing;
    let mut lines = vec![title(page), format!("  {}", gauge(listing))];
    lines.extend(listing.refusals().map(|refusal| format!("  {refusal}.")));
    let built_ins = listing.cost_of_built_ins();
    if built_ins > 0 {
        lines.push(format!("  Built-in skills take {}.", thousands(built_ins)));
    }
    for (state, fate) in [
        (State::Cut, "Cut"),
        (State::NameOnly, "Dropped to a bare name"),
        (State::Omitted, "Left out"),
    ] {
        let names = series(listing.victims(state).map(|entry| &entry.name), RANKED);
        if !names.is_empty() {
            lines.push(format!("  {fate}: {names}."));
        }
    }
    lines.push(format!("  {}", token_totals(page)));
    lines
}

fn title(
    Page {
        target, listing, ..
    }: &Page,
) -> String {
    let version = listing.host.version.unwrap_or("(from its documentation)");
    let mut title = format!("{} {version}", listing.host.name);
    if let Some(model) = &listing.model {
        title += &format!(" on {model}");
    }
    title += &match target {
        Target::Folder { name, .. } => format!(", started in {name}"),
        Target::Plugin { name, .. } => format!(", with only the plugin {name}"),
        Target::Collection => ", if the collection were installed".to_owned(),
    };
    if !listing.exact {
        title += " (not exact)";
    }
    title
}

fn gauge(listing: &Listing) -> String {
    let (unit, used) = (listing.unit(), thousands(listing.used()));
    let Some(budget) = &listing.budget else {
        let known = if listing.host.is_observed() {
            ""
        } else {
            "known "
        };
        return format!("uses {used} {unit}, and has no {known}budget");
    };
    let limit = thousands(budget.limit);
    if budget.needed > budget.limit {
        let (needed, over) = (
            thousands(budget.needed),
            thousands(budget.needed - budget.limit),
        );
        let bar = bar(1, 1, GAUGE_WIDTH);
        return format!("{bar} needs {needed} of {limit} {unit}: {over} over");
    }
    let bar = bar(budget.used, budget.limit, GAUGE_WIDTH);
    let at_most = if listing.unread_plugins.is_empty() {
        ""
    } else {
        "at most "
    };
    let left = thousands(budget.limit - budget.used);
    format!("{bar} uses {used} of {limit} {unit}: {at_most}{left} left")
}

fn token_totals(page: &Page) -> String {
    let loaded: Vec<_> = page
        .own_rows()
        .filter(|row| row.entry.is_loaded())
        .collect();
    let skills = count(loaded.len(), "skill");
    let listed = thousands(loaded.iter().map(|row| row.cost.listed).sum());
    let bodies = thousands(loaded.iter().map(|row| row.cost.layers.body).sum());
    let files = thousands(loaded.iter().map(|row| row.cost.layers.files).sum());
    format!(
        "Tokens of {skills}: {listed} in every request, {bodies} in bodies, \
         {files} in bundled files."
    )
}

fn ranking(ledger: &Ledger, page: &Page, most: usize) -> String {
    let mut rows: Vec<_> = page.own_rows().collect();
    rows.sort_by_key(|row| Reverse(row.entry.weight()));
    let Some(heaviest) = rows.first() else {
        return String::new();
    };
    let cells = |Row { entry, cost }: &Row| {
        vec![
            excerpt(&entry.name, NAME_WIDTH),
            thousands(entry.weight()),
            bar(entry.weight(), heaviest.entry.weight(), 12),
            thousands(cost.listed),
            thousands(cost.layers.body),
            thousands(cost.layers.files),
            state_of(ledger, entry),
        ]
    };
    let weight = format!(">weight ({})", page.listing.unit());
    let headings = [
        "skill",
        &weight,
        "",
        ">tokens: listed",
        ">body",
        ">files",
        "state",
    ];
    let mut out = table(&headings, rows.iter().take(most).map(cells));
    if rows.len() > most {
        let rest = count(rows.len() - most, "lighter skill");
        out += &format!(" and {rest}; --all lists them\n");
    }
    out
}

fn state_of(ledger: &Ledger, entry: &Entry) -> String {
    if entry.waits_on_paths() {
        return format!(
            "hidden until its `paths` match, then {}",
            thousands(entry.full_cost)
        );
    }
    let state = entry.state.as_str().replace("not-", "not ");
    match entry.why(|path| ledger.environment.friendly(path)) {
        Some(why) => format!("{state}: {}", excerpt(&why, 60)),
        None => state,
    }
}

fn as_shown(listing: &Listing) -> String {
    let mut shown = String::new();
    for entry in listing.entries.iter().filter(|entry| entry.is_listed()) {
        if entry.scope == Scope::Builtin {
            let (name, cost, unit) = (&entry.name, thousands(entry.cost), listing.unit());
            shown += &format!("(built in: {name}, {cost} {unit})\n");
        } else {
            shown += &listing.host.render(entry);
        }
    }
    let mut out = String::new();
    for line in shown.lines() {
        // A line that starts with `::` would be a command to a CI runner.
        if line.trim_start().starts_with("::") {
            out.push('\\');
        }
        out.extend([&*printable(line), "\n"]);
    }
    out
}

/// A table of skills by hosts, for each target that has several listings.
fn matrices(ledger: &Ledger, pages: &[&Page]) -> String {
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for page in pages {
        by_target.entry(page.target.name()).or_default().push(*page);
    }
    let mut out = String::new();
    for (target, pages) in by_target.iter().filter(|(_, pages)| pages.len() > 1) {
        out += &format!(
            "Skill by host in {}\n{}\n",
            printable(target),
            matrix(ledger, pages)
        );
    }
    out
}

fn matrix(ledger: &Ledger, pages: &[&Page]) -> String {
    // Of a skill's entries in one listing, the one that fares best is shown.
    let mut best = BTreeMap::<&str, Vec<Option<&Entry>>>::new();
    for (column, page) in pages.iter().enumerate() {
        for Row { entry, cost } in page.own_rows() {
            let cells = best
                .entry(&cost.skill)
                .or_insert_with(|| vec![None; pages.len()]);
            if cells[column].is_none_or(|earlier| entry.state < earlier.state) {
                cells[column] = Some(entry);
            }
        }
    }
    let mut rows = Vec::new();
    for (skill, entries) in best {
        let mut row = vec![excerpt(skill, NAME_WIDTH)];
        row.extend(entries.into_iter().map(|entry| match entry {
            Some(entry) => state_of(ledger, entry),
            None => "not loaded: in none of its folders".to_owned(),
        }));
        rows.push(row);
    }
    let mut headings = vec!["skill"];
    headings.extend(
        pages
            .iter()
            .map(|page| column_heading(&page.listing, pages)),
    );
    table(&headings, rows)
}

/// The host, or the model where one host has several columns.
fn column_heading<'a>(listing: &'a Listing, pages: &[&Page]) -> &'a str {
    let columns = pages
        .iter()
        .filter(|other| other.listing.host == listing.host)
        .count();
    match &listing.model {
        Some(model) if columns > 1 => model,
        _ => listing.host.id,
    }
}
