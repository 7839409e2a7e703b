//! A summary for a job or a pull request: what this change does to the agent's context.

use std::collections::BTreeSet;

use super::fold::{self, Block};
use super::listing_changes::{Compared, signed};
use super::markup::{code, escape, fenced};
use super::{bar, hosts_line, rewording, sentences_on_silenced, verdict};
use crate::analysis::{Analysis, Finding};
use crate::project::{Target, View};
use crate::rules::Severity;
use crate::text::{char_prefix, count, printable_lines, series, thousands};

/// A part of the summary. With the patch, the parts stay under the 65,536 characters of a comment.
struct Section {
    heading: &'static str,
    max_bytes: usize,
    /// What each of its rows is.
    noun: &'static str,
}

const SILENCED: Section = Section {
    heading: "### Silenced by this change\n\n",
    max_bytes: 4_000,
    noun: "finding",
};
const BUDGETS: Section = Section {
    heading: "| Host | Where | Listing |\n|---|---|---|\n",
    max_bytes: 4_000,
    noun: "listing",
};
const BUDGETS_COMPARED: Section = Section {
    heading: "| Host | Where | Before | After |\n|---|---|---|---|\n",
    ..BUDGETS
};
const CHANGES: Section = Section {
    heading: "### What the model sees\n\n",
    max_bytes: 5_000,
    noun: "listing",
};
const REWORDINGS: Section = Section {
    heading: "### Descriptions\n\n",
    max_bytes: 12_000,
    noun: "description",
};
const FINDINGS: Section = Section {
    heading: "### Findings\n\n",
    max_bytes: 18_000,
    noun: "finding",
};
const MAX_PATCH_BYTES: usize = 18_000;
/// Without a base, a marketplace's plugins get a row each only if they are this few, or overflow.
const PLUGIN_ROWS: usize = 5;
const PLUGINS_NAMED: usize = 5;
const MAX_NOTE_CHARS: usize = 600;
const MAX_MESSAGE_CHARS: usize = 1_500;

pub fn render(analysis: &Analysis) -> String {
    let (views, quiet_plugins) = telling_views(analysis);
    let budgets = if analysis.has_base() {
        BUDGETS_COMPARED
    } else {
        BUDGETS
    };
    let mut out = format!(
        "## skillfit\n\n{} {}\n",
        mark(analysis),
        escape(&verdict(analysis))
    );
    out += &SILENCED.render(
        sentences_on_silenced(analysis)
            .iter()
            .map(|sentence| format!("- {}\n", note(sentence))),
    );
    out += &budgets.render(views.iter().map(budget_row));
    out += &line_on(&quiet_plugins, analysis.has_base());
    out += &CHANGES.render(views.iter().filter_map(|view| view.changes()));
    out += &REWORDINGS.render(rewording::all(&views));
    out += &FINDINGS.render(
        fold::blocks(&analysis.worst_first())
            .into_iter()
            .flat_map(rows),
    );
    out += &patch(&analysis.patch);
    let mut footer = analysis.notices.clone();
    footer.push(hosts_line(&analysis.hosts));
    out + &format!("\n<sub>{}</sub>\n", note(&footer.join(" ")))
}

/// Whether there is a finding, or a change to what a model sees.
pub fn has_news(analysis: &Analysis) -> bool {
    let (views, _) = telling_views(analysis);
    analysis.shown().next().is_some()
        || !analysis.silenced.is_empty()
        || views
            .iter()
            .any(|view| view.changes().is_some() || rewording::is_in(view))
}

fn mark(analysis: &Analysis) -> &'static str {
    if analysis.count(Severity::Error) > 0 {
        "❌"
    } else if analysis.count(Severity::Warning) > 0 || !analysis.silenced.is_empty() {
        "⚠️"
    } else {
        "✅"
    }
}

fn note(text: &str) -> String {
    escape(char_prefix(text, MAX_NOTE_CHARS))
}

impl Section {
    /// As many rows as fit, and a count of the rest. Without rows, nothing.
    fn render(&self, mut rows: impl Iterator<Item = String>) -> String {
        let mut out = String::new();
        while let Some(row) = rows.next() {
            if out.is_empty() {
                out = format!("\n{}", self.heading);
            }
            if out.len() + row.len() > self.max_bytes {
                let rest = count(1 + rows.count(), &format!("more {}", self.noun));
                return format!("{out}\nNot shown: {rest}.\n");
            }
            out += &row;
        }
        out
    }
}

/// The listings that get a row, and the names of the plugins that get none.
fn telling_views(analysis: &Analysis) -> (Vec<Compared<'_>>, BTreeSet<&str>) {
    let compared = |(at, view): (usize, _)| Compared {
        view,
        before: analysis
            .former_views
            .as_ref()
            .and_then(|former| former[at].as_ref()),
        has_base: analysis.has_base(),
    };
    let mut all: Vec<_> = analysis.views.iter().enumerate().map(compared).collect();
    all.retain(has_or_had_skills);
    let has_many_plugins = plugin_names(&all).len() > PLUGIN_ROWS;
    let is_telling = |compared: &Compared| {
        let View { target, listing } = compared.view;
        let is_here = target.is_folder() && target.name() == analysis.views[0].target.name();
        match compared.before {
            Some(before) => {
                is_here || before.needed != listing.needed() || rewording::is_in(compared)
            }
            None => {
                compared.has_base || !(target.is_plugin() && has_many_plugins && listing.fits())
            }
        }
    };
    let (telling, quiet): (Vec<_>, Vec<_>) = all.into_iter().partition(is_telling);
    let quiet_plugins = &plugin_names(&quiet) - &plugin_names(&telling);
    (telling, quiet_plugins)
}

fn has_or_had_skills(compared: &Compared) -> bool {
    compared.view.listing.own_entries().next().is_some()
        || compared
            .before
            .is_some_and(|before| !before.departed.is_empty())
}

fn plugin_names<'a>(views: &[Compared<'a>]) -> BTreeSet<&'a str> {
    let name = |compared: &Compared<'a>| match &compared.view.target {
        Target::Plugin { name, .. } => Some(&**name),
        _ => None,
    };
    views.iter().filter_map(name).collect()
}

fn line_on(quiet_plugins: &BTreeSet<&str>, has_base: bool) -> String {
    if quiet_plugins.is_empty() {
        return String::new();
    }
    let what = if has_base {
        "No change in"
    } else {
        "Each alone is within budget, of"
    };
    let names = series(quiet_plugins.iter().map(|name| code(name)), PLUGINS_NAMED);
    format!(
        "\n{what} {}: {names}.\n",
        count(quiet_plugins.len(), "plugin")
    )
}

fn budget_row(compared: &Compared) -> String {
    let View { target, listing } = compared.view;
    let mut host = listing.host.name.to_owned();
    if let Some(model) = &listing.model {
        host += &format!(", {}", code(model));
    }
    let mut cells = vec![host, code(&target.name())];
    let mut now = format!(
        "{} {}",
        gauge(listing.needed(), listing.limit()),
        listing.unit()
    );
    if let Some(before) = compared.before {
        cells.push(gauge(before.needed, before.limit));
        if before.needed != listing.needed() {
            now += &format!(" (**{}**)", signed(listing.needed(), before.needed));
        }
    } else if compared.has_base {
        cells.push("none".to_owned());
    }
    cells.push(now);
    format!("| {} |\n", cells.join(" | "))
}

fn gauge(needed: usize, limit: Option<usize>) -> String {
    let Some(limit) = limit else {
        return format!("no limit, {}", thousands(needed));
    };
    format!(
        "`{}` {} of {}",
        bar(needed, limit, 10),
        thousands(needed),
        thousands(limit)
    )
}

/// One for each finding.
fn rows(block: Block) -> Vec<String> {
    let findings = match block {
        Block::Full(finding) => return vec![item(finding)],
        Block::Folded(findings) => findings,
    };
    let Finding { severity, rule, .. } = findings[0];
    let mut heading = format!(
        "- **{}** `{rule}`, {} times",
        severity.as_str(),
        thousands(findings.len())
    );
    if let Some(help) = fold::common_help(&findings) {
        heading += &format!("<br>Help: {}.", escape(help));
    }
    let line = |finding: &&Finding| format!("  - {} {}\n", place(finding), note(&finding.title));
    let mut rows: Vec<_> = findings.iter().map(line).collect();
    rows[0] = format!("{heading}\n{}", rows[0]);
    rows
}

fn place(finding: &Finding) -> String {
    code(&format!(
        "{}:{}",
        finding.location.path, finding.location.start.line
    ))
}

fn item(finding: &Finding) -> String {
    let (severity, rule, place) = (finding.severity.as_str(), &finding.rule, place(finding));

    let mut text = escape(char_prefix(&finding.message(), MAX_MESSAGE_CHARS));
    if let Some(help) = &finding.help {
        text += &format!("<br>Help: {}.", escape(help));
    }
    format!("- **{severity}** `{rule}` at {place}<br>{text}\n")
}

fn patch(patch: &str) -> String {
    if patch.is_empty() {
        return String::new();
    }
    if patch.len() > MAX_PATCH_BYTES {
        return "\nThe patch is too long to show here. `skillfit check --diff` prints it.\n".into();
    }
    // Making it printable can make it longer.
    let patch = printable_lines(patch.lines());
    let block = fenced("diff", &patch[..patch.floor_char_boundary(MAX_PATCH_BYTES)]);
    format!("\n<details><summary>The patch</summary>\n\n{block}\n</details>\n")
}
