//! `budget --format html`: one page that needs nothing else. Its script only sorts and filters.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base64::Engine;
use sha2::{Digest, Sha256};

use super::matrix::{self, Matrix, UNSEEN};
use super::{how_many_fit, on_small_model, plan, state_of, telling_pages, title, usage};
use crate::analysis::{Ledger, Page, Plan, Row};
use crate::hosts::{Entry, Scope, State};
use crate::report::{hosts_line, no_skills_found};
use crate::text::{count, difference, printable, thousands};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// The style sheet has this many, and one for built-in skills.
const COLORS: usize = 8;
const GROUPS_IN_LEGEND: usize = 12;

/// The entries of one plugin, or of one scope.
struct Group<'a> {
    name: &'a str,
    entries: Vec<&'a Entry>,
    weight: usize,
    class: String,
}

pub fn render(ledger: &Ledger) -> String {
    let pages = telling_pages(ledger);
    let mut body: String = pages.iter().map(|page| section(ledger, page)).collect();
    for matrix in matrix::by_target(&pages) {
        body += &table(ledger, &matrix);
    }
    let mut notes = ledger.notices.clone();
    notes.extend((!ledger.has_skills).then(|| no_skills_found(ledger.environment.is_personal())));
    notes.push(hosts_line(&ledger.hosts));
    let notes = each_in("p", notes);
    // Only our own script may run, and nothing may be fetched.
    let digest = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>Skill budget</title>
<style>{STYLE}</style>
<main>
<h1>Skill budget</h1>
{body}<footer>{notes}</footer>
</main>
<script>{SCRIPT}</script>
</html>
"#
    )
}

/// Safe between tags, and within an attribute's quotes.
fn text(raw: &str) -> String {
    printable(raw)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn each_in(tag: &str, sentences: impl IntoIterator<Item = String>) -> String {
    let element = |sentence: String| format!("<{tag}>{}</{tag}>\n", with_code(&text(&sentence)));
    sentences.into_iter().map(element).collect()
}

fn section(ledger: &Ledger, page: &Page) -> String {
    let listing = &page.listing;
    let verdict = if listing.fits() { "fits" } else { "overflows" };
    let refusals = listing.refusals().map(|refusal| format!("{refusal}."));
    let remarks = refusals
        .chain(how_many_fit(page))
        .chain(on_small_model(listing));
    let groups = groups(page);
    [
        format!("<section>\n<h2>{}</h2>\n", text(&title(page))),
        format!(
            "<p class=\"verdict {verdict}\">The listing {}.</p>\n",
            usage(listing)
        ),
        stacked_bar(page, &groups),
        legend(&groups),
        each_in("p", remarks),
        layers(page),
        page.plan
            .as_ref()
            .map(|plan| ways(plan, page))
            .unwrap_or_default(),
        entries(ledger, page),
        "</section>\n".to_owned(),
    ]
    .concat()
}

/// The built-in skills first, then the heaviest.
fn groups(page: &Page) -> Vec<Group<'_>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for entry in page
        .listing
        .entries
        .iter()
        .filter(|entry| entry.weight() > 0)
    {
        let name = entry.plugin().unwrap_or(match entry.scope {
            Scope::Builtin => "built in",
            Scope::Project => "project skills",
            Scope::User => "personal skills",
            Scope::Plugin => "plugins",
        });
        by_name
            .entry((entry.scope != Scope::Builtin, name))
            .or_default()
            .push(entry);
    }
    let mut groups = Vec::new();
    for ((_, name), mut entries) in by_name {
        entries.sort_by_key(|entry| Reverse(entry.weight()));
        let weight = entries.iter().map(|entry| entry.weight()).sum();
        groups.push(Group {
            name,
            entries,
            weight,
            class: "built-in".to_owned(),
        });
    }
    let is_own = |group: &Group| group.entries[0].scope != Scope::Builtin;
    groups.sort_by_key(|group| (is_own(group), Reverse(group.weight)));
    for (at, group) in groups.iter_mut().filter(|group| is_own(group)).enumerate() {
        group.class = format!("color-{}", at % COLORS);
    }
    groups
}

fn percent(part: usize, whole: usize) -> String {
    format!("{:.3}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn stacked_bar(page: &Page, groups: &[Group]) -> String {
    let listing = &page.listing;
    let whole = listing.needed().max(listing.limit().unwrap_or(0));
    let mut out = format!(
        "<div class=\"bar\" role=\"img\" aria-label=\"{}\">",
        usage(listing)
    );
    for group in groups {
        out += &format!(
            "<div class=\"{}\" style=\"width:{}\">",
            group.class,
            percent(group.weight, whole)
        );
        for entry in &group.entries {
            let class = if entry.lost_to_budget() {
                " class=\"lost\""
            } else {
                ""
            };
            let (name, weight) = (text(&entry.name), thousands(entry.weight()));
            let width = percent(entry.weight(), group.weight);
            out += &format!("<i{class} style=\"width:{width}\" title=\"{name}: {weight}\"></i>");
        }
        out += "</div>";
    }
    if let Some(limit) = listing.limit() {
        let side = if 2 * limit < whole { " early" } else { "" };
        let (left, limit) = (percent(limit, whole), thousands(limit));
        out += &format!(
            "<b class=\"limit{side}\" style=\"left:{left}\"><span>limit {limit}</span></b>"
        );
    }
    out + "</div>\n"
}

fn legend(groups: &[Group]) -> String {
    let item = |group: &Group| {
        let (class, name, weight) = (&group.class, text(group.name), thousands(group.weight));
        format!("<li><i class=\"{class}\"></i>{name} <span>{weight}</span></li>")
    };
    let list = |groups: &[Group]| groups.iter().map(item).collect::<String>();
    let (first, rest) = groups.split_at(groups.len().min(GROUPS_IN_LEGEND));
    let mut out = format!("<ul class=\"legend\">{}", list(first));
    if groups
        .iter()
        .flat_map(|group| &group.entries)
        .any(|entry| entry.lost_to_budget())
    {
        out += "<li><i class=\"built-in lost\"></i>loses text to the budget</li>";
    }
    out += "</ul>\n";
    if !rest.is_empty() {
        let (more, list) = (count(rest.len(), "lighter plugin"), list(rest));
        out += &format!(
            "<details><summary>{more}</summary><ul class=\"legend\">{list}</ul></details>\n"
        );
    }
    out
}

fn layers(page: &Page) -> String {
    let totals = page.totals();
    let layer = |(tokens, name, when): (usize, &str, &str)| {
        let tokens = count(tokens, "token");
        format!("<div><dt>{name}: {tokens}</dt><dd>{when}</dd></div>")
    };
    let layers = [
        (totals.listed, "Listing", "in every request"),
        (totals.bodies, "Bodies", "when skills are started"),
        (totals.files, "Files", "when the model reads them"),
    ];
    format!("<dl class=\"layers\">{}</dl>\n", layers.map(layer).concat())
}

fn ways(plan: &Plan, page: &Page) -> String {
    let ways = plan::ways(plan, &page.target, &page.listing, plan::FEW_NAMES);
    let (lead, items) = (plan::lead(ways.len()), each_in("li", ways));

    let mut out = format!("<h3>{lead}</h3>\n<ul class=\"plan\">{items}</ul>\n");
    let fewest = plan.fewest.as_ref().map(|fewest| &fewest.skills);
    for (names, summary) in [
        (fewest, "The descriptions to shorten"),
        (plan.manual.as_ref(), "The skills to make manual"),
    ] {
        if let Some(names) = names.filter(|names| names.len() > plan::FEW_NAMES) {
            let names = text(&names.join(", "));
            out += &format!("<details><summary>{summary}</summary><p>{names}</p></details>\n");
        }
    }
    if let Some(shorter) = &plan.shorten {
        out += "<details><summary>The sentences that can go</summary><dl class=\"entries\">\n";
        for one in shorter {
            let (name, kept, moved) = (text(&one.name), text(&one.description), text(&one.moved));
            out +=
                &format!("<div><dt>{name}</dt><dd>{kept}</dd><dd><del>{moved}</del></dd></div>\n");
        }
        out += "</dl></details>\n";
    }
    out
}

/// Each pair of backticks becomes an element.
fn with_code(escaped: &str) -> String {
    match escaped.splitn(3, '`').collect::<Vec<_>>()[..] {
        [before, code, after] => format!("{before}<code>{code}</code>{}", with_code(after)),
        _ => escaped.to_owned(),
    }
}

/// Those that lose text come first.
fn entries(ledger: &Ledger, page: &Page) -> String {
    let mut entries: Vec<_> = page.chosen_rows().map(|row| row.entry).collect();
    let loses_text = |entry: &Entry| entry.wants_room() && entry.state != State::Full;
    entries.sort_by_key(|entry| !loses_text(entry));
    let losing = thousands(entries.iter().filter(|entry| loses_text(entry)).count());
    let skills = count(entries.len(), "skill");
    let mut out = format!(
        "<details><summary>What the model gets of {skills} ({losing} with lost text)</summary>\n<dl class=\"entries\">\n"
    );
    for entry in entries {
        let (name, state) = (text(&entry.name), text(&state_of(ledger, entry)));
        out += &format!(
            "<div><dt>{name} <span class=\"{}\">{state}</span></dt><dd>{}</dd></div>\n",
            entry.state.as_str(),
            with_loss_marked(entry)
        );
    }
    out + "</dl></details>\n"
}

fn with_loss_marked(entry: &Entry) -> String {
    let shown = entry.description.as_deref().unwrap_or_default();
    if entry.state == State::Full {
        return text(shown);
    }
    // It is masked before it is split, as half a credential would not be known for one.
    let whole = printable(entry.whole_description().map_or("", |whole| whole));
    let (lost, _) = difference(&whole, &printable(shown));
    let (kept, lost) = whole.split_at(lost.start);
    format!("{}<del>{}</del>", text(kept), text(lost))
}

fn table(ledger: &Ledger, matrix: &Matrix) -> String {
    if matrix.rows.is_empty() {
        return String::new();
    }
    let heading = |name: &str, class: &str| {
        format!(
            "<th scope=\"col\"{class}><button>{}</button></th>",
            text(name)
        )
    };
    let mut headings = heading("Skill", "");
    headings.extend(matrix.headings.iter().map(|host| heading(host, "")));
    headings.extend(["Listed", "Body", "Files"].map(|layer| heading(layer, " class=\"number\"")));
    let rows: String = matrix
        .rows
        .iter()
        .map(|(skill, cells)| table_row(ledger, skill, cells))
        .collect();
    let target = text(&matrix.target);
    format!(
        r#"<section class="matrix">
<h2>Skill by host in {target}</h2>
<p><label>Filter <input type="search"></label> <output></output></p>
<p class="hint">Listed, body and files are in tokens. A heading sorts by its column.</p>
<div class="scroll" tabindex="0" role="region" aria-label="Skill by host in {target}"><table>

<thead><tr>{headings}</tr></thead>
<tbody>
{rows}</tbody></table></div>
</section>
"#
    )
}

fn table_row(ledger: &Ledger, skill: &str, cells: &[Option<Row>]) -> String {
    let mut out = format!("<tr><th scope=\"row\">{}</th>", text(skill));
    for cell in cells {
        let state = cell.map_or(State::NotLoaded, |row| row.entry.state);
        let words = text(&cell.map_or(UNSEEN.to_owned(), |row| state_of(ledger, row.entry)));
        out += &format!(
            "<td class=\"{}\" data-key=\"{}\">{words}</td>",
            state.as_str(),
            state as u8
        );
    }
    let most = |tokens: fn(&Row) -> usize| cells.iter().flatten().map(tokens).max().unwrap_or(0);
    for tokens in [
        most(|row| row.cost.listed),
        most(|row| row.cost.layers.body),
        most(|row| row.cost.layers.files),
    ] {
        out += &format!(
            "<td class=\"number\" data-key=\"{tokens}\">{}</td>",
            thousands(tokens)
        );
    }
    out + "</tr>\n"
}
