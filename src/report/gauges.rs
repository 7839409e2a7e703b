//! The short bars on which a check ends: each host's fullest listing against its limit.

use super::bar;
use super::budget::on_small_model;
use crate::hosts;
use crate::project::{Target, View};
use crate::text::thousands;

const WIDTH: usize = 10;

pub(super) fn lines(views: &[View]) -> Vec<String> {
    let is_telling =
        |view: &&View| view.listing.budget.is_some() && view.listing.own_entries().next().is_some();
    let views: Vec<_> = views.iter().filter(is_telling).collect();
    let hosts = hosts::distinct(views.iter().map(|view| view.listing.host));
    let name_width = hosts.iter().map(|host| host.name.len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    let mut most_plugins = 0;
    for host in hosts {
        let its_views = views.iter().filter(|view| view.listing.host == host);
        // Nobody installs a whole collection, so that speaks only where nothing else does.
        let rank = |view: &&&View| (!view.target.is_collection(), view.listing.fullness());
        let Some(fullest) = its_views.clone().rev().max_by_key(rank) else {
            continue;
        };
        // A set was asked for, so it is shown in any case.
        for view in its_views
            .clone()
            .filter(|view| std::ptr::eq(**view, *fullest) || view.target.is_set())
        {
            lines.push(format!("{:name_width$} {}", host.name, gauge(view)));
            lines.extend(on_small_model(&view.listing).map(|sentence| format!("  {sentence}")));
        }

        let is_plugin =
            |view: &&&View| view.target.is_plugin() && view.listing.model == fullest.listing.model;
        most_plugins = most_plugins.max(its_views.filter(is_plugin).count());
    }
    if most_plugins > 1 && !views.iter().any(|view| view.target.is_set()) {
        lines.push("Each plugin was counted alone; `skillfit budget` adds them up.".to_owned());
    }
    lines
}

fn gauge(View { target, listing }: &View) -> String {
    let (needed, limit) = (listing.needed(), listing.limit().unwrap_or_default());
    let (bar, unit, place) = (bar(needed, limit, WIDTH), listing.unit(), place(target));
    format!(
        "{bar} {} of {} {unit}{place}",
        thousands(needed),
        thousands(limit)
    )
}

fn place(target: &Target) -> String {
    match target {
        Target::Folder { name, .. } if name == "." => String::new(),
        Target::Collection => ", if all were installed".to_owned(),
        _ => format!(" ({})", target.name()),
    }
}
