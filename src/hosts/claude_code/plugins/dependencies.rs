//! A plugin loads only if each plugin that it depends on does, in a version that it can use.

use rustc_hash::{FxHashMap, FxHashSet};
use semver::{Version, VersionReq};

use super::manifest::{Declared, MANIFEST};
use crate::files::Tree;
use crate::hosts::Plugin;
use crate::hosts::manifest::{Field, Refusal};
use crate::syntax::json;

#[derive(Clone)]
struct Dependency<'t> {
    written: Field<'t>,
    name: String,
    /// `None` for the marketplace of the plugin that depends on it.
    marketplace: Option<String>,
}

/// An install brings along what the same marketplace offers. Nothing can be known of its remote
/// plugins, or of other marketplaces.
pub(super) fn mark_unmet<'t>(tree: &'t Tree, market: &Field<'t>, plugins: &mut [Plugin<'t>]) {
    let may_have_some = |plugin: &Plugin| {
        let manifest = tree.join(plugin.folder, MANIFEST);
        plugin
            .offer
            .iter()
            .any(|offer| offer.get("dependencies").is_some())
            || manifest.is_some_and(|file| tree.document(file).text.contains("\"dependencies\""))
    };
    if !plugins.iter().any(may_have_some) {
        return;
    }
    let remote_entries =
        json::items(&market["plugins"]).filter(|offer| offer["source"].is_object());
    let remote: FxHashSet<_> = remote_entries
        .filter_map(|offer| offer["name"].as_str())
        .collect();
    let mut declared: Vec<_> = plugins
        .iter()
        .map(|plugin| Declared::of(tree, plugin))
        .collect();
    let needs = |plugin: &Declared<'_, 't>| {
        let mut needed = dependencies(plugin.plugin.offer.iter().chain(&plugin.manifest));
        needed.retain(|one| {
            !remote.contains(&*one.name)
                && one
                    .marketplace
                    .as_ref()
                    .is_none_or(|other| market["name"] == **other)
        });
        needed
    };
    refuse_unmet(
        &mut declared,
        needs,
        "which its marketplace does not deliver",
    );
    let verdict = |plugin: Declared<'_, 't>| (needs(&plugin), plugin.refusal);
    let verdicts: Vec<_> = declared.into_iter().map(verdict).collect();
    for (plugin, (needed, refusal)) in plugins.iter_mut().zip(verdicts) {
        plugin.dependencies = needed.into_iter().map(|one| one.name).collect();
        plugin.unmet_dependency = refusal;
    }
}

pub(super) fn refuse_unless_enabled(plugins: &mut [Declared]) {
    refuse_unmet(
        plugins,
        |plugin| dependencies(plugin.authority()),
        "which is not enabled",
    );
}

/// `if_absent` is said of a dependency that is not among `plugins`.
fn refuse_unmet<'t>(
    plugins: &mut [Declared<'_, 't>],
    needs: impl Fn(&Declared<'_, 't>) -> Vec<Dependency<'t>>,
    if_absent: &str,
) {
    let ids = plugins
        .iter()
        .map(|plugin| (plugin.plugin.name.clone(), plugin.plugin.marketplace()));
    let positions: FxHashMap<_, usize> = ids.zip(0..).collect();
    let mut dependents = vec![Vec::new(); plugins.len()];
    let mut doubtful = Vec::new();
    for (at, plugin) in plugins.iter().enumerate() {
        for needed in needs(plugin) {
            let marketplace = needed
                .marketplace
                .clone()
                .or_else(|| plugin.plugin.marketplace());
            match positions.get(&(needed.name.clone(), marketplace)) {
                Some(&provider) if provider == at => {}
                Some(&provider) => dependents[provider].push((at, needed)),
                None => doubtful.push((at, Err(needed.refusal(if_absent)))),
            }
        }
    }

    let verdicts = |provider: &Declared, dependents: &[(usize, Dependency)]| -> Vec<_> {
        dependents
            .iter()
            .map(|(at, needed)| (*at, needed.accept(provider)))
            .collect()
    };
    for (provider, dependents) in plugins.iter().zip(&dependents) {
        doubtful.extend(verdicts(provider, dependents));
    }
    // Each plugin that falls takes those with it that depend on it.
    while let Some((at, verdict)) = doubtful.pop() {
        if verdict.is_err() && !plugins[at].is_refused() {
            plugins[at].refusal = verdict.err();
            doubtful.extend(verdicts(&plugins[at], &dependents[at]));
        }
    }
}

fn dependencies<'a, 't: 'a>(
    manifests: impl IntoIterator<Item = &'a Field<'t>>,
) -> Vec<Dependency<'t>> {
    let written = manifests
        .into_iter()
        .flat_map(|manifest| manifest.field("dependencies").items());
    written.filter_map(Dependency::of).collect()
}

impl<'t> Dependency<'t> {
    /// `NAME`, `NAME@MARKETPLACE` or an object. A range after a further `@` is not heeded.
    fn of(written: Field<'t>) -> Option<Self> {
        let (name, marketplace) = match written.as_str() {
            Some(text) => {
                let mut parts = text.split('@');
                (
                    parts.next()?,
                    parts.next().filter(|part| !part.starts_with('^')),
                )
            }
            None => (written["name"].as_str()?, written["marketplace"].as_str()),
        };
        Some(Self {
            name: name.to_owned(),
            marketplace: marketplace.map(str::to_owned),
            written,
        })
    }

    fn refusal(&self, fault: &str) -> Refusal {
        self.written
            .refusal(format!("names `{}`, {fault}", self.name))
            .help("provide that plugin, or remove the dependency")
    }

    fn accept(&self, provider: &Declared) -> Result<(), Refusal> {
        if provider.is_refused() {
            return Err(self.refusal("which does not load"));
        }
        let Some(range) = self.written["version"]
            .as_str()
            .filter(|range| !range.is_empty())
        else {
            return Ok(());
        };
        let version = provider
            .authority()
            .and_then(|fields| fields["version"].as_str());
        if version
            .and_then(coerced)
            .is_some_and(|version| is_in_range(&version, range))
        {
            return Ok(());
        }
        Err(self.refusal(&format!("whose version is not in the range `{range}`")))
    }
}

/// `v2.1` counts as 2.1.0.
fn coerced(version: &str) -> Option<Version> {
    let version = version.trim().trim_start_matches('v');
    ["", ".0", ".0.0"]
        .iter()
        .find_map(|zeros| Version::parse(&format!("{version}{zeros}")).ok())
}

/// npm's ranges differ from Cargo's in `||` and ` - `, in spaces for commas, and in that a bare
/// version means just that one.
fn is_in_range(version: &Version, range: &str) -> bool {
    range.split("||").any(|choice| {
        let choice = match choice.split_once(" - ") {
            Some((from, to)) => format!(">={} <={}", from.trim(), to.trim()),
            None => ["=", ">", "<", "^", "~"]
                .iter()
                .fold(choice.to_owned(), |choice, sign| {
                    choice.replace(&format!("{sign} "), sign)
                }),
        };
        choice.split_whitespace().all(|bound| {
            let bound = bound.trim_start_matches('v');
            let sign = if bound.starts_with(|first: char| first.is_ascii_digit()) {
                "="
            } else {
                ""
            };
            VersionReq::parse(&format!("{sign}{bound}")).is_ok_and(|bound| bound.matches(version))
        })
    })
}
