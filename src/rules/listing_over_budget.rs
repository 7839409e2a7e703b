use rustc_hash::FxHashSet;

use super::{Check, Context, Finding, Fix, Overflow, Safety, rule};
use crate::edit::Change;
use crate::hosts::{Budget, Entry, Listing, Raise, Scope, State};
use crate::paths;
use crate::project::{Target, View};
use crate::syntax::{json, toml};
use crate::text::{count, series, thousands};

rule!(
    "listing-over-budget",
    Error,
    Check::Project(check),
    "fraction",
    "reserve"
);

const NAMES_SHOWN: usize = 12;

fn check<'t>(cx: &Context<'_, 't>, out: &mut Vec<Finding<'t>>) {
    let mut overflows: Vec<_> = (0..cx.views.len())
        .filter_map(|view| overflow(cx, view))
        .collect();
    // Of several models, the one that overflows most speaks for the others.
    overflows.sort_by_key(|overflow| std::cmp::Reverse(overflow.amount));
    let mut reported = FxHashSet::default();
    overflows.retain(|overflow| {
        reported.insert((
            cx.views[overflow.view].listing.host.id,
            cx.views[overflow.view].target.name(cx.tree),
        ))
    });
    let folders_over: FxHashSet<_> = overflows
        .iter()
        .filter_map(|overflow| {
            folder_of(&cx.views[overflow.view])
                .map(|folder| (cx.views[overflow.view].listing.host.id, folder))
        })
        .collect();
    for overflow in overflows {
        let view = &cx.views[overflow.view];
        // A nested folder inherits its parent's skills, and with them the parent's overflow.
        let is_inherited = folder_of(view).is_some_and(|folder| {
            let loses_its_own = view.listing.entries.iter().any(|entry| {
                entry.lost_to_budget() && paths::within(&entry.path, folder).is_some()
            });
            !loses_its_own
                && paths::ancestors(folder)
                    .skip(1)
                    .any(|above| folders_over.contains(&(view.listing.host.id, above)))
        });
        out.extend(
            (!is_inherited)
                .then(|| finding(cx, view, overflow))
                .flatten(),
        );
    }
}

fn folder_of<'t>(view: &View<'t>) -> Option<&'t str> {
    if let Target::Folder(folder) = view.target {
        Some(&folder.path)
    } else {
        None
    }
}

/// How far a listing passes the limit that holds for it.
fn overflow(cx: &Context, view: usize) -> Option<Overflow> {
    let View {
        target: Target::Folder(folder) | Target::Plugin { folder, .. },
        listing,
    } = &cx.views[view]
    else {
        return None;
    };
    let (budget, path) = (
        listing.budget.as_ref()?,
        paths::join(cx.relative(folder), "SKILL.md"),
    );
    let share = cx
        .option(&path, |options| options.fraction)
        .zip(budget.window)
        .map(|(fraction, window)| (window * fraction).floor() as usize);
    let limit = share.unwrap_or(usize::MAX).min(
        budget
            .limit
            .saturating_sub(cx.option(&path, |options| options.reserve).unwrap_or(0)),
    );
    (budget.needed > limit).then(|| Overflow {
        view,
        amount: budget.needed - limit,
        limit,
    })
}

fn finding<'t>(
    cx: &Context<'_, 't>,
    View { target, listing }: &View<'t>,
    overflow: Overflow,
) -> Option<Finding<'t>> {
    let budget = listing.budget.as_ref()?;
    let mut heaviest: Vec<_> = listing
        .own_entries()
        .filter(|entry| entry.state <= State::Omitted)
        .collect();
    let is_ours = |entry: &Entry| {
        entry.file.is_some_and(|file| {
            !paths::is_absolute(cx.relative(file)) && !cx.is_excluded(&file.path)
        })
    };
    heaviest.sort_by_key(|entry| (!is_ours(entry), std::cmp::Reverse(entry.full_cost)));
    let (first, unit) = (heaviest.first()?, budget.unit);
    let place = match target {
        Target::Folder(folder) if folder.path == cx.tree.root().path => String::new(),
        Target::Plugin { name, .. } => format!(" with the plugin `{name}` installed"),
        _ => format!(" in {}", target.name(cx.tree)),
    };
    let (losses, victims) = losses(listing);
    let title = match losses.is_empty() {
        true => format!(
            "{}'s listing{place} is {} {unit} over this repository's limit",
            listing.host.name,
            thousands(overflow.amount)
        ),
        false => format!("{}{place} will {}", listing.host.name, losses.join(" and ")),
    };
    let model = listing
        .model
        .as_ref()
        .map(|model| format!(" on {model}"))
        .unwrap_or_default();
    let built_in: usize = listing
        .entries
        .iter()
        .filter(|entry| entry.scope == Scope::Builtin)
        .map(|entry| entry.cost)
        .sum();
    let built_in = if built_in > 0 {
        format!(" Built-in skills take {}.", thousands(built_in))
    } else {
        String::new()
    };
    let arithmetic = format!(
        "The listing needs {} of {} {unit}{model}.{built_in}",
        thousands(budget.needed),
        thousands(overflow.limit)
    );

    let raise = budget.raise.as_ref().filter(|_| target.is_folder());
    let mut ways = vec![format!("cut {} {unit}", thousands(overflow.amount))];
    ways.extend(cheapest_to_hide(&heaviest, overflow.amount));
    ways.extend(raise.map(|raise| format!("set {} to {}", raise.keys.join("."), raise.value)));
    ways.extend(matches!(target, Target::Plugin { .. }).then(|| "split the plugin".to_owned()));
    let skill = cx.skill_at(first.file?)?;
    let finding = Finding::at_field(skill, "description", title).label(format!(
        "the heaviest entry: {} {unit}",
        thousands(first.full_cost)
    ));
    let finding = finding
        .details([arithmetic].into_iter().chain(victims))
        .hosts([listing.host])
        .help(ways.join(", or "));
    Some(Finding {
        overflow: Some(overflow),
        ..finding
            .key(format!("{} {}", listing.host.id, target.name(cx.tree)))
            .fix(raise.and_then(|raise| fix(cx, budget, raise)))
    })
}

/// What happens, for the title; and to whom.
fn losses(listing: &Listing) -> (Vec<String>, Vec<String>) {
    let kinds = [
        (State::Omitted, "leave out", "", "Left out"),
        (State::NameOnly, "show", " without a description", "Dropped"),
        (State::Cut, "cut the descriptions of", "", "Cut"),
    ];
    let loss = |(state, verb, rest, heading)| {
        let victims = listing
            .entries
            .iter()
            .filter(|entry| entry.state == state && entry.lost_to_budget());
        let mut victims: Vec<_> = victims
            .map(|entry| (entry.scope == Scope::Builtin, entry.name.as_str()))
            .collect();
        victims.sort_by_key(|(is_builtin, _)| *is_builtin);
        let names = series(
            victims.iter().map(|(is_builtin, name)| {
                format!("{name}{}", if *is_builtin { " (built in)" } else { "" })
            }),
            NAMES_SHOWN,
        );
        (!victims.is_empty()).then(|| {
            (
                format!("{verb} {}{rest}", count(victims.len(), "skill")),
                format!("{heading}: {names}."),
            )
        })
    };
    kinds.into_iter().filter_map(loss).unzip()
}

/// The lightest skill that alone frees enough, else the fewest that together do.
fn cheapest_to_hide(heaviest: &[&Entry], overflow: usize) -> Option<String> {
    let alone = heaviest
        .iter()
        .filter(|entry| entry.full_cost >= overflow)
        .min_by_key(|entry| entry.full_cost);
    let (mut chosen, mut freed) = (Vec::new(), 0);
    for entry in alone.into_iter().chain(heaviest) {
        if freed < overflow {
            freed += entry.full_cost;
            chosen.push(entry);
        }
    }
    (freed >= overflow).then(|| {
        format!(
            "make {} manual (frees {})",
            series(chosen.iter().map(|entry| format!("`{}`", entry.name)), 3),
            thousands(freed)
        )
    })
}

fn fix(cx: &Context, budget: &Budget, Raise { file, keys, value }: &Raise) -> Option<Fix> {
    let path = file.as_ref().filter(|_| budget.needed > budget.limit)?;
    let change = match path.ends_with(".toml") {
        true => Change::upsert(cx.tree, path, "", |text| {
            toml::set(text, keys, value.as_i64()?, "")
        }),
        false => Change::upsert(cx.tree, path, "{\n}\n", |text| {
            json::set(text, keys, Some(value))
        }),
    };
    let title = format!(
        "set {} to {value} in {}",
        keys.join("."),
        cx.tree.environment.relative(path)
    );
    Some(Fix::new(Safety::Unsafe, title, vec![change?]).last())
}
