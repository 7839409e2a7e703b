//! A summary for a job or a pull request: what this change does to the agent's context.

use std::fmt::Write;

use super::{Report, bar, hosts_line};
use crate::baseline::{OldListing, weight};
use crate::hosts::{Entry, State};
use crate::project::View;
use crate::rules::{Finding, Severity};
use crate::text::{char_prefix, count, printable, printable_lines, series, thousands};

/// Bytes for each part. Together they stay under the 65,536 characters of a comment.
const ROOM_FOR_SILENCED: usize = 4_000;
const ROOM_FOR_BUDGETS: usize = 6_000;
const ROOM_FOR_CHANGES: usize = 8_000;
const ROOM_FOR_FINDINGS: usize = 24_000;
const ROOM_FOR_PATCH: usize = 18_000;
const NAMES_SHOWN: usize = 10;

pub fn render(report: &Report) -> String {
    let mark = if report.count(Severity::Error) > 0 {
        "❌"
    } else if report.count(Severity::Warning) > 0 || !report.silenced.is_empty() {
        "⚠️"
    } else {
        "✅"
    };
    let mut out = format!("## skillfit\n\n{mark} {}\n", escape(&report.verdict()));
    let silencings = report
        .silencings()
        .into_iter()
        .map(|sentence| format!("- {}\n", escape(char_prefix(&sentence, 600))));
    section(
        &mut out,
        "### Silenced by this change\n\n",
        silencings,
        ROOM_FOR_SILENCED,
        "finding",
    );
    let views = telling_views(report);
    let before = if report.baseline.is_some() {
        " Before |"
    } else {
        ""
    };
    let heading = format!(
        "| Host | Where |{before} {} |\n|---|---|---|{}\n",
        if before.is_empty() {
            "Listing"
        } else {
            "After"
        },
        if before.is_empty() { "" } else { "---|" }
    );
    section(
        &mut out,
        &heading,
        views
            .iter()
            .map(|(view, old)| budget_row(report, view, *old)),
        ROOM_FOR_BUDGETS,
        "listing",
    );
    section(
        &mut out,
        "### What the model sees\n\n",
        views
            .iter()
            .filter_map(|(view, old)| changes(report, view, *old)),
        ROOM_FOR_CHANGES,
        "listing",
    );
    section(
        &mut out,
        "### Findings\n\n",
        report
            .worst_first()
            .into_iter()
            .map(|finding| item(report, finding)),
        ROOM_FOR_FINDINGS,
        "finding",
    );
    if report.patch.len() > ROOM_FOR_PATCH {
        out.push_str("\nThe patch is too long to show here. `skillfit check --diff` prints it.\n");
    } else if !report.patch.is_empty() {
        let patch: String = printable_lines(report.patch.lines());
        write!(
            out,
            "\n<details><summary>The patch</summary>\n\n{}\n</details>\n",
            fenced("diff", &patch[..patch.floor_char_boundary(ROOM_FOR_PATCH)])
        )
        .ok();
    }
    let footer: Vec<_> = report
        .all_notices()
        .chain([hosts_line(report.project)])
        .collect();
    out + &format!(
        "\n<sub>{}</sub>\n",
        escape(char_prefix(&footer.join(" "), 600))
    )
}

/// Whether there is a finding, or a change to what a model sees.
pub fn has_news(report: &Report) -> bool {
    !report.findings.is_empty()
        || !report.silenced.is_empty()
        || telling_views(report)
            .into_iter()
            .any(|(view, old)| changes(report, view, old).is_some())
}

/// As many rows as fit, and a count of the rest.
fn section(
    out: &mut String,
    heading: &str,
    mut rows: impl Iterator<Item = String>,
    room: usize,
    noun: &str,
) {
    let (start, mut is_first) = (out.len(), true);
    while let Some(row) = rows.next() {
        if std::mem::take(&mut is_first) {
            write!(out, "\n{heading}").ok();
        }
        if out.len() + row.len() - start > room {
            write!(
                out,
                "\nNot shown: {}.\n",
                count(1 + rows.count(), &format!("more {noun}"))
            )
            .ok();
            return;
        }
        out.push_str(&row);
    }
}

/// The working folder's listings, and any other that changed or overflows.
fn telling_views<'r, 't>(report: &Report<'r, 't>) -> Vec<(&'r View<'t>, Option<&'r OldListing>)> {
    let project = report.project;
    let is_here =
        |view: &View| view.target.name(project.tree) == project.views[0].target.name(project.tree);
    let views = project.views.iter().enumerate().map(|(at, view)| {
        (
            view,
            report
                .baseline
                .and_then(|baseline| baseline.listing(project, at)),
        )
    });
    let is_telling = |(view, old): &(&View, Option<&OldListing>)| {
        is_here(view) || old.is_none_or(|old| old.needed != view.listing.needed())
    };
    views
        .filter(|(view, old)| {
            view.listing.own_entries().next().is_some()
                || old.is_some_and(|old| !old.entries.is_empty())
        })
        .filter(is_telling)
        .collect()
}

fn budget_row(
    report: &Report,
    View { target, listing }: &View,
    old: Option<&OldListing>,
) -> String {
    let gauge = |needed: usize, limit: Option<usize>| match limit {
        Some(limit) => format!(
            "`{}` {} of {}",
            bar(needed, limit, 10),
            thousands(needed),
            thousands(limit)
        ),
        None => format!("no limit, {}", thousands(needed)),
    };
    let before = match (report.baseline, old) {
        (None, _) => String::new(),
        (_, Some(old)) => format!(" {} |", gauge(old.needed, old.limit)),
        (_, None) => " none |".to_owned(),
    };
    let change = old
        .filter(|old| old.needed != listing.needed())
        .map(|old| format!(" (**{}**)", signed(listing.needed(), old.needed)))
        .unwrap_or_default();
    let model = listing
        .model
        .as_ref()
        .map(|model| format!(", {}", code(model)))
        .unwrap_or_default();
    let now = gauge(
        listing.needed(),
        listing.budget.as_ref().map(|budget| budget.limit),
    );
    format!(
        "| {}{model} | {} |{before} {now} {}{change} |\n",
        listing.host.name,
        code(&target.name(report.project.tree)),
        listing.unit()
    )
}

fn signed(now: usize, before: usize) -> String {
    format!(
        "{}{}",
        if now < before { "−" } else { "+" },
        thousands(now.abs_diff(before))
    )
}

fn changes(
    report: &Report,
    View { target, listing }: &View,
    old: Option<&OldListing>,
) -> Option<String> {
    let project = report.project;
    let pairs: Vec<_> = listing
        .own_entries()
        .map(|entry| {
            (
                entry,
                report
                    .baseline
                    .zip(old)
                    .and_then(|(baseline, old)| baseline.old_entry(project, old, entry)),
            )
        })
        .collect();
    let mut groups: [(&str, Vec<String>); 8] = [
        "Added",
        "Grown",
        "Shrunk",
        "Cut",
        "Dropped to a bare name",
        "No longer listed",
        "Whole again",
        "Removed",
    ]
    .map(|heading| (heading, Vec::new()));
    let is_bare = |entry: &Entry| entry.state == State::NameOnly && listing.shows_descriptions;
    for (entry, before) in &pairs {
        let (now, was) = (weight(entry), before.map_or(0, |before| before.weight));
        let by_weight = match () {
            () if report.baseline.is_none() || now == was || now == 0 => None,
            () if was == 0 => Some(0),
            () => Some(if now > was { 1 } else { 2 }),
        };
        let by_state = match entry.state {
            state if before.is_some_and(|before| before.state == state) => None,
            State::Cut => Some(3),
            _ if is_bare(entry) => Some(4),
            State::Omitted => Some(5),
            State::Hidden | State::NotLoaded => (was > 0).then_some(5),
            _ => (was > 0).then_some(6),
        };
        by_weight.inspect(|group| {
            groups[*group]
                .1
                .push(format!("{} ({})", code(&entry.name), signed(now, was)))
        });
        by_state.inspect(|group| groups[*group].1.push(code(&entry.name)));
    }
    let continued: rustc_hash::FxHashSet<_> = pairs
        .iter()
        .filter_map(|(_, before)| before.map(std::ptr::from_ref))
        .collect();
    groups[7].1.extend(
        old.iter()
            .flat_map(|old| old.entries.values())
            .filter(|before| before.weight > 0 && !continued.contains(&std::ptr::from_ref(*before)))
            .map(|before| code(&before.name)),
    );
    groups[7].1.sort();
    let lines: String = groups
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(heading, names)| format!("  - {heading}: {}\n", series(names, NAMES_SHOWN)))
        .collect();
    (!lines.is_empty()).then(|| {
        format!(
            "- **{}** in {}\n{lines}",
            listing.host.name,
            code(&target.name(project.tree))
        )
    })
}

fn item<'t>(report: &Report<'_, 't>, finding: &Finding<'t>) -> String {
    let location = report.locate(finding);
    let help = finding
        .help
        .as_ref()
        .map(|help| format!("<br>Help: {}.", escape(help)))
        .unwrap_or_default();
    let place = code(&format!("{}:{}", location.path, location.start.line));
    format!(
        "- **{}** `{}` at {place}<br>{}{help}\n",
        finding.severity.as_str(),
        finding.rule,
        escape(char_prefix(&finding.message(), 1500))
    )
}

/// A repository's text as a code span that is safe in a table too.
fn code(text: &str) -> String {
    format!(
        "`{}`",
        printable(char_prefix(text, 200))
            .replace('`', "'")
            .replace('|', "¦")
            .replace('<', "‹")
    )
}

/// A message as plain text, but for its code spans: no markup, link or mention in it comes alive.
pub fn escape(message: &str) -> String {
    let message = printable(message);
    let pieces: Vec<_> = message.split('`').collect();
    let plain = |piece: &str| {
        let escaped = piece.chars().map(|character| match character {
            '<' => "&lt;".to_owned(),
            '>' => "&gt;".to_owned(),
            '&' => "&amp;".to_owned(),
            '@' => "@&#8203;".to_owned(),
            '\\' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => format!("\\{character}"),
            _ => character.to_string(),
        });
        escaped
            .collect::<String>()
            .replace("://", ":&#8203;//")
            .replace("www.", "www&#8203;.")
    };
    let is_code = |at: usize| at % 2 == 1 && at + 1 < pieces.len() && !pieces[at].trim().is_empty();
    // Two code spans must not touch, or their backticks would pair up differently.
    pieces
        .iter()
        .enumerate()
        .map(|(at, piece)| {
            if is_code(at) {
                code(piece)
            } else if piece.is_empty() && at > 0 && at + 1 < pieces.len() {
                " ".to_owned()
            } else {
                plain(piece)
            }
        })
        .collect()
}

/// A code block whose fence is longer than any run of backticks in it.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!(
        "{fence}{language}\n{text}{}{fence}\n",
        if text.is_empty() || text.ends_with('\n') {
            ""
        } else {
            "\n"
        }
    )
}
