//! Saying what a run could not see, so that silence is never taken for a clean result.

use std::collections::{BTreeMap, BTreeSet};

use super::survey::{MAX_SKILLS, Survey};
use super::targets::Views;
use crate::files::{Tree, Unreached};
use crate::text::{count, series};

const PATHS_SHOWN: usize = 3;
const PLUGINS_SHOWN: usize = 4;

pub(super) fn of(tree: &Tree, survey: &Survey, views: &Views) -> Vec<String> {
    let mut notices = Vec::new();
    notices.extend(left_out(tree, survey, Unreached::Ignored, "git ignores"));
    notices.extend(left_out(
        tree,
        survey,
        Unreached::Outside,
        "links lead outside the repository from",
    ));
    notices.extend(unread_plugins(views));

    let assumptions = views
        .all
        .iter()
        .filter_map(|view| view.listing.assumption.clone());
    notices.extend(BTreeSet::from_iter(assumptions));
    if views.for_other_hosts > 0 {
        let skills = count(views.for_other_hosts, "skill");
        notices.push(format!(
            "Left out, as no chosen host looks there: {skills}."
        ));
    }
    if survey.past_limit > 0 {
        let (limit, more) = (count(MAX_SKILLS, "skill"), survey.past_limit);
        notices.push(format!(
            "Past the limit of {limit}, {more} more outside the hosts' folders were not checked."
        ));
    }
    notices
}

/// One sentence for each cause.
fn unread_plugins(views: &Views) -> Vec<String> {
    let mut by_cause = BTreeMap::<_, BTreeSet<_>>::new();
    for plugin in views
        .all
        .iter()
        .flat_map(|view| &view.listing.unread_plugins)
    {
        by_cause
            .entry(plugin.cause)
            .or_default()
            .insert(&plugin.name);
    }
    let sentence = |(cause, names): (&str, BTreeSet<_>)| {
        let (verb, each) = if names.len() == 1 {
            ("is", "")
        } else {
            ("are", " for each,")
        };
        format!(
            "{} {verb} enabled but could not be read:{each} {cause}. Any room left in a budget is an upper bound.",
            series(names, PLUGINS_SHOWN)
        )
    };
    by_cause.into_iter().map(sentence).collect()
}

fn left_out(tree: &Tree, survey: &Survey, why: Unreached, cause: &str) -> Option<String> {
    let for_that_reason = survey.left_out.iter().filter(|(_, reason)| *reason == why);
    let paths = series(
        for_that_reason.map(|(node, _)| tree.environment.relative(&node.path)),
        PATHS_SHOWN,
    );
    (!paths.is_empty())
        .then(|| format!("Skills were left out: {cause} {paths}. --user reads them."))
}
