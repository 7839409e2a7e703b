//! What a plugin's manifests say of its release, for any host.

use super::{COMMON_MANIFESTS, Field, Plugin, portable};
use crate::files::{Node, Tree};
use crate::paths;
use crate::skill::prose;
use crate::text::{Span, span_in};

const OTHER_MANIFESTS: [&str; 2] = ["gemini-extension.json", "openclaw.plugin.json"];

/// One place in which a plugin's version is written.
pub struct StatedVersion<'t> {
    pub file: &'t Node,
    pub span: Span,
    pub text: String,
}

impl StatedVersion<'_> {
    /// Each host has its manifests in a folder of its own name.
    pub fn is_for_host_of(&self, other: &Self) -> bool {
        paths::folder_name(&self.file.path) == paths::folder_name(&other.file.path)
    }
}

impl<'t> Plugin<'t> {
    /// In its manifests, for whichever host.
    pub fn versions_in_manifests(&self, tree: &'t Tree) -> Vec<StatedVersion<'t>> {
        self.manifests(tree)
            .filter_map(|manifest| stated_in(&manifest))
            .collect()
    }

    /// `None` also if the entry shares its folder with a manifest that is another plugin's.
    pub fn version_in_marketplace(&self, tree: &'t Tree) -> Option<StatedVersion<'t>> {
        let is_its_own = self
            .manifests(tree)
            .all(|manifest| manifest["name"] == *self.name);
        stated_in(self.offer.as_ref().filter(|_| is_its_own)?)
    }

    /// In the headings of the `CHANGELOG.md` at its top.
    pub fn versions_in_changelog(&self, tree: &'t Tree) -> Vec<StatedVersion<'t>> {
        let Some((file, document)) = tree
            .join(self.folder, "CHANGELOG.md")
            .and_then(|file| Some((file, tree.open(file)?)))
        else {
            return Vec::new();
        };
        let headings = document.outline().headings.iter();
        let releases: Vec<_> = headings
            .filter_map(|heading| {
                Some((
                    heading.level,
                    released_version(&document.text[heading.title.clone()])?,
                ))
            })
            .collect();
        let top = releases.iter().map(|(level, _)| *level).min();
        let at_top = releases.iter().filter(|(level, _)| Some(*level) == top);
        at_top
            .map(|(_, version)| StatedVersion {
                file,
                span: span_in(&document.text, version),
                text: (*version).to_owned(),
            })
            .collect()
    }

    /// Where a finding about the whole plugin belongs.
    pub fn declaration(&self, tree: &'t Tree) -> Option<(&'t Node, Span)> {
        let fields = self
            .offer
            .clone()
            .or_else(|| Field::read(tree, self.folder, self.manifest?).ok()?)?;
        let key = ["skills", "pi", "name"]
            .into_iter()
            .find(|key| fields.get(key).is_some());
        Some((
            fields.file(),
            fields.field(key.unwrap_or_default()).span_of_key(),
        ))
    }

    fn manifests(&self, tree: &'t Tree) -> impl Iterator<Item = Field<'t>> {
        let paths = COMMON_MANIFESTS.into_iter().chain(OTHER_MANIFESTS);
        let of_hosts = paths.filter_map(move |path| Field::read(tree, self.folder, path).ok()?);
        of_hosts.chain(portable(tree, self.folder))
    }
}

fn stated_in<'t>(fields: &Field<'t>) -> Option<StatedVersion<'t>> {
    let version = fields.field("version");
    Some(StatedVersion {
        text: version.as_str()?.to_owned(),
        file: fields.file(),
        span: version.span(),
    })
}

/// The version that a changelog's heading starts with.
fn released_version(title: &str) -> Option<&str> {
    let mut words = title.split([' ', '[', ']', '(', ')', ':']);
    let first = words
        .find(|word| !word.is_empty() && !prose::is_among(word, "version release"))?
        .trim_start_matches('v');
    let is_out = !prose::mentions(title, "unreleased planned upcoming");
    (is_out && semver::Version::parse(first).is_ok()).then_some(first)
}
