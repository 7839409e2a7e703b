//! `budget` for a terminal: what each listing costs, who pays, and how the hosts differ.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::matrix::{self, Matrix, UNSEEN};
use super::{how_many_fit, on_small_model, plan, state_of, telling_pages, title, usage};
use crate::analysis::{Ledger, Page, Row, Share, Shares};
use crate::hosts::{Entry, Listing, Scope, State};
use crate::report::layout::Column::{Name, Number, Picture, Text, Words};
use crate::report::{Look, bar, hosts_line, no_skills_found};
use crate::text::{EVERY_ITEM, count, printable, series, thousands};

/// Rows in one ranking, unless all are asked for.
const SKILLS_RANKED: usize = 20;
const PLUGINS_RANKED: usize = 10;
const VICTIMS_SHOWN: usize = 6;
const GAUGE_WIDTH: usize = 20;
const BAR_WIDTH: usize = 12;

/// What stands under each listing's heading.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Heaviest,
    Everything,
    /// The entries as the model gets them.
    Text,
}

struct Report<'a> {
    ledger: &'a Ledger,
    detail: Detail,
    look: Look,
}

pub fn render(ledger: &Ledger, detail: Detail, look: Look) -> String {
    let report = Report {
        ledger,
        detail,
        look,
    };
    let mut pages = telling_pages(ledger);
    let mut out: String = pages.par_iter().map(|page| report.section(page)).collect();
    pages.retain(|page| report.ranks_skills(page));
    for matrix in matrix::by_target(&pages) {
        out += &report.comparison(&matrix);
    }
    let mut lines = ledger.notices.clone();
    lines.push(hosts_line(&ledger.hosts));
    if !ledger.has_skills {
        lines.push(no_skills_found(ledger.environment.is_personal()));
    }
    out + &look.lines(lines)
}

impl Report<'_> {
    fn section(&self, page: &Page) -> String {
        let mut parts = vec![self.look.lines(heading(page))];
        if self.detail == Detail::Text {
            parts.push(as_shown(page, self.ledger.is_narrowed));
        } else if let Some(shares) = page.shares.as_ref().filter(|_| self.ranks_plugins(page)) {
            parts.push(self.plugin_ranking(shares, &page.listing));
        }
        if self.ranks_skills(page) {
            parts.push(self.skill_ranking(page));
        }
        parts.push(self.plan(page));
        parts.retain(|part| !part.is_empty());
        parts.join("\n") + "\n"
    }

    /// Plugins rank much the same on every host, so once is enough.
    fn ranks_plugins(&self, page: &Page) -> bool {
        let is_same_set =
            |other: &&Page| other.shares.is_some() && other.target.name() == page.target.name();
        let rivals = self.ledger.pages.iter().filter(is_same_set);
        let fullest = rivals.rev().max_by_key(|other| other.listing.fullness());
        let is_fullest = fullest.is_some_and(|fullest| std::ptr::eq(fullest, page));
        !self.ledger.is_narrowed && (is_fullest || self.detail == Detail::Everything)
    }

    fn ranks_skills(&self, page: &Page) -> bool {
        let is_marketplace = || self.ledger.pages.iter().any(|other| other.shares.is_some());
        match self.detail {
            Detail::Heaviest if self.ledger.is_narrowed => true,
            // A marketplace keeps to one screen.
            Detail::Heaviest if page.target.is_collection() || page.target.is_plugin() => {
                !is_marketplace()
            }
            Detail::Heaviest => page.shares.is_none(),
            Detail::Everything => true,
            Detail::Text => false,
        }
    }

    /// The first `most` rows, or all if they are asked for, and a line on the rest.
    fn first<'r, T>(&self, rows: &'r [T], most: usize, rest: &str) -> (&'r [T], String) {
        if self.detail == Detail::Everything || rows.len() <= most {
            return (rows, String::new());
        }
        let rest = count(rows.len() - most, rest);
        (&rows[..most], format!(" and {rest}; --all lists them\n"))
    }

    fn skill_ranking(&self, page: &Page) -> String {
        let mut rows: Vec<_> = page.chosen_rows().collect();
        rows.sort_by_key(|row| Reverse(row.entry.weight()));
        let Some(heaviest) = rows.first() else {
            return String::new();
        };
        let cells = |Row { entry, cost }: &Row| {
            vec![
                entry.name.to_string(),
                thousands(entry.weight()),
                bar(entry.weight(), heaviest.entry.weight(), BAR_WIDTH),
                thousands(cost.listed),
                thousands(cost.layers.body),
                thousands(cost.layers.files),
                state_of(self.ledger, entry),
            ]
        };
        let columns = [
            Name("skill"),
            Number("weight"),
            Picture,
            Number("listed"),
            Number("body"),
            Number("files"),
            Words("state"),
        ];
        let (shown, rest) = self.first(&rows, SKILLS_RANKED, "lighter skill");
        self.look.table(&columns, shown.iter().map(cells)) + &rest
    }

    fn plugin_ranking(&self, shares: &Shares, listing: &Listing) -> String {
        let whole = shares.room.unwrap_or(listing.needed()).max(1);
        let cells = |share: &Share| {
            vec![
                share.name.clone(),
                thousands(share.skills),
                thousands(share.weight),
                format!("{:.0}%", 100.0 * share.weight as f64 / whole as f64),
                bar(share.weight, whole, BAR_WIDTH),
                if share.is_refused {
                    "not loaded whole"
                } else {
                    ""
                }
                .to_owned(),
            ]
        };
        let share = if shares.room.is_some() {
            "of the room"
        } else {
            "of all"
        };
        let columns = [
            Name("plugin"),
            Number("skills"),
            Number("weight"),
            Number(share),
            Picture,
            Words(""),
        ];
        let (shown, rest) = self.first(&shares.plugins, PLUGINS_RANKED, "lighter plugin");
        self.look.table(&columns, shown.iter().map(cells)) + &rest
    }

    fn plan(&self, page: &Page) -> String {
        let Some(plan) = &page.plan else {
            return String::new();
        };
        let most_names = if self.detail == Detail::Everything {
            EVERY_ITEM
        } else {
            plan::FEW_NAMES
        };
        let ways = plan::ways(plan, &page.target, &page.listing, most_names);
        let mut lines = vec![format!(" {}:", plan::lead(ways.len()))];
        lines.extend(ways.iter().map(|way| format!(" - {way}")));
        match &plan.shorten {
            Some(shorter) if self.detail == Detail::Everything => {
                lines.extend([
                    String::new(),
                    " The sentences that can go, whole or in part:".to_owned(),
                ]);
                lines.extend(
                    shorter
                        .iter()
                        .map(|one| format!(" - {}: {}", one.name, one.moved)),
                );
            }
            Some(_) => lines.push(" --all shows those sentences.".to_owned()),
            None => {}
        }
        self.look.lines(lines)
    }

    /// A column for each host if there is room, and else the hosts by state.
    fn comparison(&self, matrix: &Matrix) -> String {
        if matrix.headings.len() < 2 {
            return String::new();
        }
        let state = |cell: &Option<Row>| {
            cell.map_or(UNSEEN.to_owned(), |row| state_of(self.ledger, row.entry))
        };
        let states_of = |(skill, cells): (&&str, &Vec<_>)| {
            (skill.to_string(), cells.iter().map(state).collect())
        };
        let mut rows: Vec<(String, Vec<String>)> = matrix.rows.iter().map(states_of).collect();
        rows.sort_by_key(|(_, states)| states.iter().all(|state| *state == states[0]));
        let (shown, rest) = self.first(&rows, SKILLS_RANKED, "more skill");

        let mut columns = vec![Text("skill")];
        columns.extend(matrix.headings.iter().copied().map(Text));
        let cells =
            |(skill, states): &(String, Vec<_>)| [std::slice::from_ref(skill), states].concat();
        let mut table = self.look.table(&columns, shown.iter().map(cells));
        if !self.look.has_room_for(&table) {
            let cells = |(skill, states): &(String, Vec<_>)| {
                vec![skill.clone(), hosts_by_state(states, &matrix.headings)]
            };
            table = self.look.table(
                &[Name("skill"), Words("state (hosts)")],
                shown.iter().map(cells),
            );
        }
        let heading = self
            .look
            .lines([format!("Skill by host in {}", matrix.target)]);
        format!("{heading}{table}{rest}\n")
    }
}

/// Each state once, with its hosts in brackets.
fn hosts_by_state(states: &[String], hosts: &[&str]) -> String {
    let mut groups: Vec<(&String, Vec<&str>)> = Vec::new();
    for (state, host) in states.iter().zip(hosts) {
        match groups.iter_mut().find(|(known, _)| *known == state) {
            Some((_, hosts)) => hosts.push(host),
            None => groups.push((state, vec![host])),
        }
    }
    if let [(state, _)] = groups[..] {
        return state.clone();
    }
    let in_words =
        |(state, hosts): &(&String, Vec<&str>)| format!("{state} ({})", hosts.join(", "));
    groups.iter().map(in_words).collect::<Vec<_>>().join("; ")
}

fn heading(page: &Page) -> Vec<String> {
    let listing = &page.listing;
    let gauge = listing
        .limit()
        .map(|limit| bar(listing.needed(), limit, GAUGE_WIDTH) + " ");
    let mut lines = vec![format!("{}{}", gauge.unwrap_or_default(), usage(listing))];
    lines.extend(listing.refusals().map(|refusal| format!("{refusal}.")));
    lines.extend(room(page));
    lines.extend(how_many_fit(page));
    for (state, fate) in [
        (State::Cut, "Cut"),
        (State::NameOnly, "Dropped to a bare name"),
        (State::Omitted, "Left out"),
    ] {
        let victims: Vec<_> = listing.victims(state).map(name_of).collect();
        match victims.len() {
            0 => {}
            number if page.shares.is_some() && number > VICTIMS_SHOWN => {
                lines.push(format!("{fate}: {}.", count(number, "skill")))
            }
            _ => lines.push(format!("{fate}: {}.", series(victims, VICTIMS_SHOWN))),
        }
    }
    lines.extend(on_small_model(listing));
    lines.push(token_totals(page));
    let indented = lines.into_iter().map(|line| format!("  {line}"));
    [title(page)].into_iter().chain(indented).collect()
}

fn name_of(entry: &Entry) -> String {
    let mark = if entry.scope == Scope::Builtin {
        " (built in)"
    } else {
        ""
    };
    format!("{}{mark}", entry.name)
}

fn room(page: &Page) -> Option<String> {
    let built_ins = page.listing.cost_of_built_ins();

    let taken = format!("Built-in skills take {}.", thousands(built_ins));
    match page.shares.as_ref().and_then(|shares| shares.room) {
        Some(room) => Some(format!(
            "{taken} The room for these plugins is {}.",
            thousands(room)
        )),
        None => (built_ins > 0).then_some(taken),
    }
}

fn token_totals(page: &Page) -> String {
    let totals = page.totals();
    format!(
        "Tokens of {}: {} listed, {} in bodies, {} in files.",
        count(totals.skills, "skill"),
        thousands(totals.listed),
        thousands(totals.bodies),
        thousands(totals.files)
    )
}

/// Never wrapped, since it is the host's own text.
fn as_shown(page: &Page, is_narrowed: bool) -> String {
    let listing = &page.listing;
    let is_shown = |row: &Row| row.entry.is_listed() && (row.cost.is_chosen || !is_narrowed);
    let mut shown = String::new();
    for Row { entry, .. } in page.rows().filter(is_shown) {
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
