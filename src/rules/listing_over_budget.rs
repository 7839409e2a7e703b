//! A listing that needs more room than its host gives it, or than the repository allows.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de;

use super::shared::{Context, Finding, Fix, Fixes, Overflow, Safety};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::edit::{CopyEdit, Edit};
use crate::fitting::{Planner, Shortened};
use crate::hosts::{Budget, Entry, Listing, Raise, Scope, State};
use crate::paths;
use crate::project::{SetKind, Target, View};
use crate::skill::SKILL_FILE;
use crate::syntax::{json, toml};
use crate::text::{count, series, thousands};

pub static RULE: Rule = Rule {
    id: "listing-over-budget",
    page: include_str!("../../rules/listing-over-budget.md"),
    level: Level::Error,
    options: OptionsType::of::<Options>(),
    check: Check::Project(check),
};

const VICTIMS_SHOWN: usize = 12;
const CANDIDATES_SHOWN: usize = 3;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Options {
    /// The share of the context window that the listing may take.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    #[serde(deserialize_with = "fraction")]
    fraction: Option<f64>,
    /// Room to keep free for people's own skills, in the host's unit.
    reserve: usize,
    /// What the fix does for a folder's listing.
    fix: Remedy,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Remedy {
    /// Raise the budget where a setting can, and else shorten descriptions.
    #[default]
    Raise,
    /// Always shorten descriptions.
    Shorten,
}

fn fraction<'de, D: de::Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(deserializer)? {
        fraction if fraction > 0.0 && fraction <= 1.0 => Ok(Some(fraction)),
        _ => Err(de::Error::custom(
            "`fraction` must be above 0 and at most 1",
        )),
    }
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let mut overflows: Vec<_> = (0..cx.views.len())
        .filter_map(|view| overflow_of(cx, view))
        .collect();
    // Of several models, the one that overflows most speaks for the others.
    overflows.sort_by_key(|overflow| Reverse(overflow.amount));
    let mut reported = FxHashSet::default();
    overflows.retain(|overflow| reported.insert(identity(&cx.views[overflow.view])));
    let views = overflows.iter().map(|overflow| &cx.views[overflow.view]);
    let folders_over: FxHashSet<_> = views
        .filter_map(|view| Some((view.listing.host.id, folder_of(view)?)))
        .collect();
    for overflow in overflows {
        let view = &cx.views[overflow.view];
        if !is_inherited(view, &folders_over) {
            out.extend(finding(cx, view, overflow));
        }
    }
}

/// The same for all models.
fn identity(view: &View) -> String {
    format!("{} {}", view.listing.host.id, view.target.name())
}

fn folder_of(view: &View) -> Option<&str> {
    match &view.target {
        Target::Folder { folder, .. } => Some(folder),
        _ => None,
    }
}

/// A nested folder gets its parent's skills, and with them the parent's overflow. `folders_over`
/// has hosts' ids too.
fn is_inherited(view: &View, folders_over: &FxHashSet<(&str, &str)>) -> bool {
    let Some(folder) = folder_of(view) else {
        return false;
    };
    let loses_its_own = view
        .listing
        .entries
        .iter()
        .any(|entry| entry.lost_to_budget() && paths::within(&entry.path, folder).is_some());
    !loses_its_own
        && paths::ancestors(folder)
            .skip(1)
            .any(|above| folders_over.contains(&(view.listing.host.id, above)))
}

/// How far a listing passes the limit that holds for it.
fn overflow_of(cx: &Context, view: usize) -> Option<Overflow> {
    let View { target, listing } = &cx.views[view];
    if target.is_collection() || target.set_kind() == Some(SetKind::Everything) {
        return None;
    }
    let budget = listing.budget.as_ref()?;
    let options = options_for(cx, target);

    let mut limit = budget.limit.saturating_sub(options.reserve);
    if let Some((fraction, window)) = options.fraction.zip(budget.window) {
        limit = limit.min((window * fraction).floor() as usize);
    }
    (budget.needed > limit).then(|| Overflow {
        view,
        amount: budget.needed - limit,
        limit,
    })
}

fn options_for<'p>(cx: &Context<'p>, target: &Target) -> &'p Options {
    let folder = target.working_folder().or(target.plugin_folder());
    // An override's glob is written for the files in a folder.
    cx.options(&paths::join(
        folder.map_or("", |folder| cx.relative(folder)),
        SKILL_FILE,
    ))
}

/// It points at the heaviest skill.
fn finding(cx: &Context, view: &View, overflow: Overflow) -> Option<Finding> {
    let listing = &view.listing;
    let budget = listing.budget.as_ref()?;
    let ranked = heaviest_first(cx, listing);
    let heaviest = ranked.first()?;
    let raise = budget.raise.as_ref().filter(|_| view.target.is_folder());
    let file = heaviest.file()?;
    let span = cx
        .skill_at(file)
        .map_or(0..0, |skill| skill.frontmatter.span_of("description"));
    let finding = Finding::new(file, span, title(view, overflow))
        .label(format!(
            "the heaviest entry: {} {}",
            thousands(heaviest.full_cost),
            budget.unit
        ))
        .details([arithmetic(listing, budget, overflow)])
        .details(LOSSES.iter().filter_map(|loss| loss.victims(listing)))
        .hosts([listing.host])
        .help(ways_out(view, &ranked, raise, overflow))
        .key(identity(view))
        .fix(fix(cx, view, overflow));
    Some(Finding {
        overflow: Some(overflow),
        ..finding
    })
}

/// The repository's own skills come before all others, since only they can be changed here.
fn heaviest_first<'l>(cx: &Context, listing: &'l Listing) -> Vec<&'l Entry> {
    let is_ours = |entry: &Entry| {
        entry
            .file()
            .is_some_and(|file| !paths::is_absolute(cx.relative(file)) && !cx.is_excluded(file))
    };
    let mut entries: Vec<_> = listing
        .own_entries()
        .filter(|entry| entry.wants_room())
        .collect();
    entries.sort_by_cached_key(|entry| (!is_ours(entry), Reverse(entry.full_cost)));
    entries
}

fn title(View { target, listing }: &View, overflow: Overflow) -> String {
    let host = listing.host.name;
    let place = match target {
        Target::Plugin { name, .. } => format!(" with the plugin `{name}` installed"),
        Target::Set {
            kind: SetKind::Bundle,
            name,
        } => format!(" with the bundle `{name}` installed"),
        Target::Set { name, .. } => format!(" with `{name}` installed"),
        Target::Folder { name, .. } if name != "." => format!(" in {name}"),
        _ => String::new(),
    };
    let losses: Vec<_> = LOSSES
        .iter()
        .filter_map(|loss| loss.in_words(listing))
        .collect();
    if losses.is_empty() {
        return format!(
            "{host}'s listing{place} is {} {} over this repository's limit",
            thousands(overflow.amount),
            listing.unit()
        );
    }
    format!("{host}{place} will {}", losses.join(" and "))
}

fn arithmetic(listing: &Listing, budget: &Budget, overflow: Overflow) -> String {
    let model = listing
        .model
        .as_ref()
        .map(|model| format!(" on {model}"))
        .unwrap_or_default();
    let needs = format!(
        "The listing needs {} of {} {}{model}.",
        thousands(budget.needed),
        thousands(overflow.limit),
        budget.unit
    );
    match listing.cost_of_built_ins() {
        0 => needs,
        cost => format!("{needs} Built-in skills take {}.", thousands(cost)),
    }
}

/// One thing that a budget does to a skill.
struct Loss {
    state: State,
    /// With `SKILLS` for their number.
    action: &'static str,
    heading: &'static str,
}

const LOSSES: [Loss; 3] = [
    Loss {
        state: State::Omitted,
        action: "leave out SKILLS",
        heading: "Left out",
    },
    Loss {
        state: State::NameOnly,
        action: "show SKILLS without a description",
        heading: "Dropped",
    },
    Loss {
        state: State::Cut,
        action: "cut the descriptions of SKILLS",
        heading: "Cut",
    },
];

impl Loss {
    fn in_words(&self, listing: &Listing) -> Option<String> {
        let number = listing.victims(self.state).count();
        (number > 0).then(|| self.action.replace("SKILLS", &count(number, "skill")))
    }

    fn victims(&self, listing: &Listing) -> Option<String> {
        let (built_in, own): (Vec<_>, Vec<_>) = listing
            .victims(self.state)
            .partition(|entry| entry.scope == Scope::Builtin);
        let own = own.iter().map(|entry| entry.name.to_string());
        let names = series(
            own.chain(
                built_in
                    .iter()
                    .map(|entry| format!("{} (built in)", entry.name)),
            ),
            VICTIMS_SHOWN,
        );
        (!names.is_empty()).then(|| format!("{}: {names}.", self.heading))
    }
}

fn ways_out(view: &View, ranked: &[&Entry], raise: Option<&Raise>, overflow: Overflow) -> String {
    let mut ways = vec![format!(
        "cut {} {} (`skillfit budget` has a plan)",
        thousands(overflow.amount),
        view.listing.unit()
    )];
    ways.extend(cheapest_to_hide(ranked, overflow.amount));
    ways.extend(raise.map(|raise| format!("set {} to {}", raise.keys.join("."), raise.value)));
    match view.target {
        Target::Plugin { .. } => ways.push("split the plugin".to_owned()),
        Target::Set { .. } => ways.push("leave a plugin out".to_owned()),
        Target::Folder { .. } | Target::Collection => {}
    }
    ways.join(", or ")
}

/// The lightest skill that alone frees enough, else the fewest that together do.
fn cheapest_to_hide(ranked: &[&Entry], overflow: usize) -> Option<String> {
    let enough_alone = ranked
        .iter()
        .filter(|entry| entry.full_cost >= overflow)
        .min_by_key(|entry| entry.full_cost);
    let mut names = Vec::new();
    let mut freed = 0;
    for entry in enough_alone.into_iter().chain(ranked) {
        names.push(format!("`{}`", entry.name));
        freed += entry.full_cost;
        if freed >= overflow {
            return Some(format!(
                "make {} manual (frees {})",
                series(names, CANDIDATES_SHOWN),
                thousands(freed)
            ));
        }
    }
    None
}

fn fix(cx: &Context, view: &View, overflow: Overflow) -> Option<Fix> {
    let may_raise = view.target.is_folder() && options_for(cx, &view.target).fix == Remedy::Raise;
    match view.listing.raise_in_repository() {
        Some(raise) if may_raise => raising(cx, raise),
        _ => shortening(cx, overflow),
    }
}

/// Only if that is enough.
fn shortening(cx: &Context, overflow: Overflow) -> Option<Fix> {
    if cx.fixes == Fixes::Unwanted {
        return None;
    }
    let planner = Planner::new(cx.project, cx.facts, overflow.view, overflow.limit);
    let mut shortened = planner.shortenings()?;
    // One edit serves all of a skill's copies.
    let mut seen = FxHashSet::default();
    shortened.retain(|one| seen.insert(one.skill.first_copy));
    let title = format!(
        "move details from {} into the body",
        count(shortened.len(), "description")
    );
    let edit = |one: Shortened| Edit::in_copies(one.skill, CopyEdit::Shorten(one.shortening));
    let edits = shortened.into_iter().map(edit).collect();
    Some(Fix::of_several(Safety::Unsafe, title, edits).last())
}

fn raising(
    cx: &Context,
    Raise {
        file, keys, value, ..
    }: &Raise,
) -> Option<Fix> {
    let path = file.as_ref()?;
    let change = if path.ends_with(".toml") {
        Change::upsert(cx.tree, path, "", |text| {
            toml::set(text, keys, value.as_i64()?, "")
        })?
    } else {
        Change::upsert(cx.tree, path, "{\n}\n", |text| {
            json::set(text, keys, Some(value))
        })?
    };
    let title = format!(
        "set {} to {value} in {}",
        keys.join("."),
        cx.tree.environment.friendly(path)
    );
    Some(Fix::new(Safety::Unsafe, title, vec![change]).last())
}
