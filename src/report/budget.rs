//! `budget` for a terminal: what each listing costs, who pays, and how the hosts differ.

use std::collections::BTreeMap;
use std::fmt::Write;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::tokens::{self, Layers};
use super::{bar, hosts_line, table};
use crate::baseline::weight;
use crate::hosts::{Entry, Listing, Reason, Scope, State};
use crate::project::{Project, Target, View};
use crate::text::{count, excerpt, printable, printable_lines, series, thousands};

/// Rows in one ranking, unless all are asked for.
const RANKED: usize = 20;

pub struct Ledger<'l, 't> {
    pub project: &'l Project<'t>,
    pub views: Vec<&'l View<'t>>,
    layers: FxHashMap<&'t str, Layers>,
}

impl<'l, 't> Ledger<'l, 't> {
    pub fn new(project: &'l Project<'t>, views: Vec<&'l View<'t>>) -> Self {
        Self {
            project,
            views,
            layers: tokens::layers(project),
        }
    }

    pub(super) fn layers_of(&self, entry: &Entry) -> Layers {
        entry
            .file
            .and_then(|file| self.layers.get(&*file.path))
            .copied()
            .unwrap_or_default()
    }

    fn state_of(&self, entry: &Entry) -> String {
        let why = entry.why(|path| self.project.tree.environment.friendly(path));
        let waiting = matches!(entry.reason, Some(Reason::Paths)).then(|| {
            format!(
                "hidden until its `paths` match, then {}",
                thousands(entry.full_cost)
            )
        });
        waiting.unwrap_or_else(|| {
            entry.state.as_str().replace("not-", "not ")
                + &why
                    .map(|why| format!(": {}", excerpt(&why, 60)))
                    .unwrap_or_default()
        })
    }
}

pub fn render(ledger: &Ledger, shows_entries: bool, shows_all: bool) -> String {
    let project = ledger.project;
    let views: Vec<_> = ledger
        .views
        .iter()
        .copied()
        .filter(|view| project.skills.is_empty() || view.listing.own_entries().next().is_some())
        .collect();
    let section = |view: &&View| {
        heading(ledger, view)
            + &if shows_entries {
                as_shown(&view.listing)
            } else {
                ranking(ledger, &view.listing, shows_all)
            }
            + "\n"
    };
    let mut out: String = views.par_iter().map(section).collect();
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    views.iter().for_each(|view| {
        by_target
            .entry(view.target.name(project.tree))
            .or_default()
            .push(&view.listing)
    });
    for (target, listings) in by_target
        .iter()
        .filter(|(_, listings)| listings.len() > 1 && !shows_entries)
    {
        write!(
            out,
            "Skill by host in {}\n{}\n",
            printable(target),
            matrix(ledger, listings)
        )
        .ok();
    }
    let none = project
        .skills
        .is_empty()
        .then(|| "No skills found.".to_owned());
    project
        .notices
        .iter()
        .cloned()
        .chain([hosts_line(project)])
        .chain(none)
        .fold(out, |out, line| out + &printable(&line) + "\n")
}

fn heading(ledger: &Ledger, View { target, listing }: &View) -> String {
    let version = listing.host.version.unwrap_or("(from its documentation)");
    let model = listing
        .model
        .as_ref()
        .map(|model| format!(" on {model}"))
        .unwrap_or_default();
    let place = match target {
        Target::Folder(_) => format!("started in {}", target.name(ledger.project.tree)),
        Target::Plugin { name, .. } => format!("with only the plugin {name}"),
        Target::Collection => "if the collection were installed".to_owned(),
    };
    let unit = listing.unit();
    let at_most = if listing.unread_plugins.is_empty() {
        ""
    } else {
        "at most "
    };
    let gauge = match &listing.budget {
        Some(budget) if budget.needed > budget.limit => {
            format!(
                "{} needs {} of {} {unit}: {} over",
                bar(1, 1, 30),
                thousands(budget.needed),
                thousands(budget.limit),
                thousands(budget.needed - budget.limit)
            )
        }
        Some(budget) => format!(
            "{} uses {} of {} {unit}: {at_most}{} left",
            bar(budget.used, budget.limit, 30),
            thousands(budget.used),
            thousands(budget.limit),
            thousands(budget.limit - budget.used)
        ),
        None => format!(
            "uses {} {unit}, and has no {}budget",
            thousands(listing.used()),
            if listing.host.version.is_some() {
                ""
            } else {
                "known "
            }
        ),
    };
    let mut lines = vec![
        format!(
            "{} {version}{model}, {place}{}",
            listing.host.name,
            if listing.exact { "" } else { " (not exact)" }
        ),
        format!("  {gauge}"),
    ];
    let built_in: usize = listing
        .entries
        .iter()
        .filter(|entry| entry.scope == Scope::Builtin)
        .map(|entry| entry.cost)
        .sum();
    lines
        .extend((built_in > 0).then(|| format!("  Built-in skills take {}.", thousands(built_in))));
    for (state, heading) in [
        (State::Cut, "Cut"),
        (State::NameOnly, "Dropped to a bare name"),
        (State::Omitted, "Left out"),
    ] {
        let names = series(
            listing
                .entries
                .iter()
                .filter(|entry| entry.state == state && entry.lost_to_budget())
                .map(|entry| &entry.name),
            RANKED,
        );
        lines.extend((!names.is_empty()).then(|| format!("  {heading}: {names}.")));
    }
    let loaded = || listing.own_entries().filter(|entry| entry.is_loaded());
    let resident: usize = loaded()
        .map(|entry| tokens::of_entry(listing.host, unit, entry))
        .sum();
    let (bodies, files) = loaded()
        .map(|entry| ledger.layers_of(entry))
        .fold((0, 0), |sum, layers| {
            (sum.0 + layers.body, sum.1 + layers.files)
        });
    lines.push(format!(
        "  Tokens of {}: {} in every request, {} in bodies, {} in bundled files.",
        count(loaded().count(), "skill"),
        thousands(resident),
        thousands(bodies),
        thousands(files)
    ));
    printable_lines(lines) + "\n"
}

fn ranking(ledger: &Ledger, listing: &Listing, shows_all: bool) -> String {
    let mut entries: Vec<_> = listing.own_entries().collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(weight(entry)));
    let Some(heaviest) = entries.first().map(|entry| weight(entry)) else {
        return String::new();
    };
    let shown = if shows_all {
        entries.len()
    } else {
        entries.len().min(RANKED)
    };
    let row = |entry: &&Entry| {
        let Layers { body, files } = ledger.layers_of(entry);
        let [listed, body, files] = [
            tokens::of_entry(listing.host, listing.unit(), entry),
            body,
            files,
        ]
        .map(thousands);
        vec![
            excerpt(&entry.name, 40),
            thousands(weight(entry)),
            bar(weight(entry), heaviest, 12),
            listed,
            body,
            files,
            ledger.state_of(entry),
        ]
    };
    let more = (shown < entries.len()).then(|| {
        format!(
            " and {}; --all lists them\n",
            count(entries.len() - shown, "lighter skill")
        )
    });
    table(
        &[
            "skill",
            &format!(">weight ({})", listing.unit()),
            "",
            ">tokens: listed",
            ">body",
            ">files",
            "state",
        ],
        entries[..shown].iter().map(row),
    ) + &more.unwrap_or_default()
}

fn as_shown(listing: &Listing) -> String {
    let entry = |entry: &Entry| match entry.scope {
        Scope::Builtin => format!(
            "(built in: {}, {} {})\n",
            entry.name,
            thousands(entry.cost),
            listing.unit()
        ),
        _ => (listing.host.render)(entry),
    };
    let shown: String = listing
        .entries
        .iter()
        .filter(|entry| entry.is_listed())
        .map(entry)
        .collect();
    // A line that starts with `::` would be a command to a CI runner.
    shown
        .lines()
        .map(|line| {
            format!(
                "{}{}\n",
                if line.trim_start().starts_with("::") {
                    "\\"
                } else {
                    ""
                },
                printable(line)
            )
        })
        .collect()
}

fn matrix(ledger: &Ledger, listings: &[&Listing]) -> String {
    let mut rows = BTreeMap::<&str, Vec<Option<&Entry>>>::new();
    for (column, entry) in listings
        .iter()
        .enumerate()
        .flat_map(|(column, listing)| listing.own_entries().map(move |entry| (column, entry)))
    {
        let name = entry
            .file
            .and_then(|file| ledger.project.skill_at(file))
            .map_or(&*entry.name, |skill| skill.name);
        let cell = &mut rows
            .entry(name)
            .or_insert_with(|| vec![None; listings.len()])[column];
        *cell = cell
            .filter(|earlier| earlier.state <= entry.state)
            .or(Some(entry));
    }
    let has_twin = |listing: &Listing| {
        listings
            .iter()
            .filter(|other| other.host == listing.host)
            .count()
            > 1
    };
    let headings: Vec<_> = listings
        .iter()
        .map(|listing| {
            listing
                .model
                .as_deref()
                .filter(|_| has_twin(listing))
                .unwrap_or(listing.host.id)
        })
        .collect();
    let cell = |entry: Option<&Entry>| {
        entry.map_or("not loaded: in none of its folders".to_owned(), |entry| {
            ledger.state_of(entry)
        })
    };
    table(
        &[&["skill"], &headings[..]].concat(),
        rows.into_iter().map(|(name, cells)| {
            [excerpt(name, 40)]
                .into_iter()
                .chain(cells.into_iter().map(cell))
                .collect()
        }),
    )
}
