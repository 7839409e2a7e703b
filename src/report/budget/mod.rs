//! `budget` in each of its formats, and the words that they share.

pub mod html;
pub mod json;
mod matrix;
pub mod plan;
pub mod terminal;

use rustc_hash::FxHashSet;

use crate::analysis::{Ledger, Page};
use crate::hosts::{Entry, Listing};
use crate::project::{SetKind, Target};
use crate::text::{count, excerpt, thousands};

const LONGEST_REASON: usize = 120;

/// The pages that a person wants to see. With `--with`, those that answer it. Of a marketplace, its
/// plugins together stand for each that fits alone.
fn telling_pages(ledger: &Ledger) -> Vec<&Page> {
    let of_kind = |kind| {
        ledger
            .pages
            .iter()
            .filter(move |page| page.target.set_kind() == Some(kind))
    };
    if of_kind(SetKind::Added).next().is_some() {
        return of_kind(SetKind::Added).collect();
    }
    let summed: FxHashSet<_> = of_kind(SetKind::Everything)
        .map(|page| page.listing.host.id)
        .collect();
    let is_telling = |page: &&Page| {
        let is_summed =
            page.target.is_plugin() && summed.contains(page.listing.host.id) && page.listing.fits();
        let has_content =
            page.own_rows().next().is_some() || page.listing.refusals().next().is_some();
        !is_summed && (has_content || !ledger.has_skills)
    };
    let mut pages: Vec<_> = ledger.pages.iter().filter(is_telling).collect();
    pages.sort_by_key(|page| match page.target {
        Target::Folder { .. } => 0,
        Target::Set { .. } => 1,
        Target::Plugin { .. } => 2,
        Target::Collection => 3,
    });
    pages
}

fn title(page: &Page) -> String {
    let listing = &page.listing;
    let version = listing.host.version.unwrap_or("(from its documentation)");
    let mut title = format!("{} {version}", listing.host.name);
    if let Some(model) = &listing.model {
        title += &format!(" on {model}");
    }
    title += &format!(", {}", place(&page.target));
    if !listing.exact {
        title += " (not exact)";
    }
    title
}

pub(super) fn place(target: &Target) -> String {
    match target {
        Target::Folder { name, .. } => format!("started in {name}"),
        Target::Plugin { name, .. } => format!("with only the plugin {name}"),
        Target::Collection => "if the collection were installed".to_owned(),
        Target::Set { kind, name } => match kind {
            SetKind::Bundle => format!("with only the bundle {name}"),
            SetKind::Added => format!("started here --with {name}"),
            SetKind::Everything => "with all plugins installed".to_owned(),
        },
    }
}

/// "uses 6,561 of 30,000 characters: 23,439 left"
fn usage(listing: &Listing) -> String {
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
        return format!("needs {needed} of {limit} {unit}: {over} over");
    }
    let at_most = if listing.unread_plugins.is_empty() {
        ""
    } else {
        "at most "
    };
    let left = thousands(budget.limit - budget.used);
    format!("uses {used} of {limit} {unit}: {at_most}{left} left")
}

/// A sentence, if the listing fits but would not on a smaller model.
pub(super) fn on_small_model(listing: &Listing) -> Option<String> {
    let small = listing.overflows_on()?;
    Some(format!(
        "A {} model overflows at {}: see --model {}.",
        small.window,
        thousands(small.limit),
        small.name
    ))
}

/// How many of a page's plugins fit together.
fn how_many_fit(page: &Page) -> Option<String> {
    let shares = page
        .shares
        .as_ref()
        .filter(|shares| shares.room.is_some())?;
    let (all, most, least) = (
        count(shares.plugins.len(), "plugin"),
        shares.most,
        shares.least,
    );
    Some(if page.listing.fits() {
        format!("All {all} fit together.")
    } else if most == 0 {
        format!("There is no room for any of the {all}.")
    } else if least == 0 {
        format!("Of the {all}, at most {most} can be installed; the heaviest alone is too much.")
    } else if most == least {
        format!("Only {most} of the {all} can be installed together.")
    } else {
        format!("Of the {all}, the {most} lightest fit together, but only {least} of the heaviest.")
    })
}

fn state_of(ledger: &Ledger, entry: &Entry) -> String {
    if entry.waits_on_paths() {
        return format!(
            "hidden until its `paths` match, then {}",
            thousands(entry.full_cost)
        );
    }
    let state = entry.state.in_words();
    match entry.why(|path| ledger.environment.friendly(path)) {
        Some(why) => format!("{state}: {}", excerpt(&why, LONGEST_REASON)),
        None => state.to_owned(),
    }
}
