//! Saying what a run could not see, so that silence is never taken for a clean result.

use std::collections::BTreeSet;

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
    let unread: BTreeSet<_> = views
        .all
        .iter()
        .flat_map(|view| &view.listing.unread_plugins)
        .collect();
    if !unread.is_empty() {
        let plugins = series(unread, PLUGINS_SHOWN);
        notices.push(format!(
            "Enabled plugins that could not be read, so any room left in a budget is an upper \
             bound: {plugins}."
        ));
    }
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

fn left_out(tree: &Tree, survey: &Survey, why: Unreached, cause: &str) -> Option<String> {
    let for_that_reason = survey.left_out.iter().filter(|(_, reason)| *reason == why);
    let paths = series(
        for_that_reason.map(|(node, _)| tree.environment.relative(&node.path)),
        PATHS_SHOWN,
    );
    (!paths.is_empty())
        .then(|| format!("Skills were left out: {cause} {paths}. --user reads them."))
}
