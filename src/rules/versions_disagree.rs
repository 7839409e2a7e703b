//! A plugin whose manifests and marketplace entries give different versions.

use std::collections::BTreeMap;

use super::shared::{Context, Finding, Fix, Safety, Severity};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::hosts::{Plugin, StatedVersion};
use crate::text::excerpt;

pub static RULE: Rule = Rule {
    id: "versions-disagree",
    page: include_str!("../../rules/versions-disagree.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

const LONGEST_VERSION_SHOWN: usize = 40;

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for plugin in cx
        .offered
        .iter()
        .flat_map(|offered| &offered.offers.plugins)
    {
        by_folder
            .entry(&plugin.folder.path)
            .or_default()
            .push(plugin);
    }
    for plugins in by_folder.values() {
        check_folder(cx, plugins, out);
    }
}

/// `plugins` are what each host makes of one folder.
fn check_folder(cx: &Context, plugins: &[&Plugin], out: &mut Vec<Finding>) {
    let in_manifests = plugins[0].versions_in_manifests(cx.tree);
    let Some(newest) = in_manifests
        .iter()
        .max_by_key(|stated| semver::Version::parse(&stated.text).ok())
    else {
        return;
    };
    for plugin in plugins {
        let Some(in_entry) = plugin.version_in_marketplace(cx.tree) else {
            continue;
        };
        let own = in_manifests
            .iter()
            .find(|stated| stated.is_for_host_of(&in_entry));
        let manifest = own.unwrap_or(newest);
        if !is_same(manifest, &in_entry) {
            out.push(
                finding(cx, plugin, &in_entry, manifest)
                    .graded(Severity::warning_if(own.is_some())),
            );
        }
    }

    out.extend(against_changelog(cx, plugins[0], newest));

    // A plugin may well be released for each host apart.
    for behind in in_manifests
        .iter()
        .filter(|stated| !is_same(stated, newest))
    {
        out.push(finding(cx, plugins[0], behind, newest).graded(Severity::Note));
    }
}

/// A changelog that has the manifest's version, or an earlier one of its line, is this plugin's.
fn against_changelog(cx: &Context, plugin: &Plugin, manifest: &StatedVersion) -> Option<Finding> {
    let parse =
        |stated: &StatedVersion| semver::Version::parse(stated.text.trim_start_matches('v')).ok();
    let logged = plugin.versions_in_changelog(cx.tree);
    let latest = logged.iter().max_by_key(|stated| parse(stated))?;
    let (own, last) = (parse(manifest)?, parse(latest)?);
    if own < last && logged.iter().any(|stated| is_same(stated, manifest)) {
        return Some(finding(cx, plugin, manifest, latest).key("changelog"));
    }
    let title = format!("The changelog ends at {last}, and the plugin is version {own}");
    let finding = Finding::new(&latest.file.path, latest.span.clone(), title)
        .graded(Severity::Note)
        .help("add an entry for this release");
    (own > last && own.major == last.major && own.pre.is_empty()).then_some(finding)
}

/// A `v` before it and a build after it make no other version.
fn is_same(a: &StatedVersion, b: &StatedVersion) -> bool {
    let [a, b] = [a, b].map(|stated| stated.text.trim_start_matches('v').split('+').next());
    a == b
}

fn finding(cx: &Context, plugin: &Plugin, here: &StatedVersion, newest: &StatedVersion) -> Finding {
    let [name, version, other] =
        [&plugin.name, &here.text, &newest.text].map(|text| excerpt(text, LONGEST_VERSION_SHOWN));
    let title = format!(
        "`{name}` is version {version} here, and {other} in {}",
        cx.relative(&newest.file.path)
    );
    let is_behind =
        semver::Version::parse(&here.text).ok() < semver::Version::parse(&newest.text).ok();
    let change = Change::replace(
        &here.file.path,
        here.span.clone(),
        serde_json::Value::from(&*newest.text).to_string(),
    );
    Finding::new(&here.file.path, here.span.clone(), title)
        .key(&plugin.name)
        .help("give both the same version; the manifest's decides whether users get an update")
        .fix(is_behind.then(|| Fix::new(Safety::Unsafe, format!("make it {other}"), vec![change])))
}
