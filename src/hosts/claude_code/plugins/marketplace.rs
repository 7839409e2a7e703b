//! `marketplace.json`: whether the host takes it, and where the plugin of each entry lies.

use rustc_hash::FxHashSet;

use super::manifest::{self, MANIFEST};
use super::{SCHEMAS, dependencies};
use crate::files::{Node, Tree};
use crate::hosts::claude_code::{ClaudeCode, facts};
use crate::hosts::manifest::{Field, Refusal};
use crate::hosts::{Offers, Plugin};
use crate::paths;

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// The local plugins of the folder's marketplace, and the folder itself if it has a manifest.
pub(in crate::hosts::claude_code) fn offers<'t>(tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
    let offers =
        Offers::of_marketplace(&ClaudeCode, tree, folder, MARKETPLACE, |market, offers| {
            add_entries(tree, market, offers);
            dependencies::mark_unmet(tree, market, &mut offers.plugins);
            accept(market).and_then(|()| accept_as_new(market))
        });

    offers.with_own(Plugin::standalone(tree, folder, MANIFEST))
}

pub(super) fn read<'t>(tree: &'t Tree, folder: &'t Node) -> Result<Option<Field<'t>>, Refusal> {
    Field::read(tree, folder, MARKETPLACE)
}

pub(super) fn entries<'t>(market: &Field<'t>) -> Vec<Field<'t>> {
    let plugins = market.field("plugins");
    if plugins.is_array() {
        plugins.items()
    } else {
        Vec::new()
    }
}

/// Of two entries with one name, the first counts.
pub(super) fn entry_named<'t>(market: &Field<'t>, name: &str) -> Option<Field<'t>> {
    let at = market["plugins"]
        .as_array()?
        .iter()
        .position(|offer| offer["name"] == name)?;
    Some(market.field("plugins").field(at))
}

fn add_entries<'t>(tree: &'t Tree, market: &Field<'t>, offers: &mut Offers<'t>) {
    let mut names = FxHashSet::default();
    for offer in entries(market) {
        let is_repeat = offer["name"]
            .as_str()
            .is_some_and(|name| !names.insert(name.to_owned()));
        let source = match folder_of(tree, &offer) {
            _ if is_repeat => Err(offer
                .field("name")
                .refusal("is taken by an earlier entry, which is installed instead")),
            // A local plugin's entry is judged when it is listed.
            Ok(Some(folder)) if offer["name"].is_string() => Ok(Some(folder)),
            elsewhere => accept_entry(&offer).and(elsewhere),
        };
        offers.add(&ClaudeCode, &offer, source);
    }
}

/// That of an entry whose files lie beside the marketplace. A path of the wrong form is followed
/// too, so that what it loses can be named.
pub(super) fn folder_of<'t>(
    tree: &'t Tree,
    offer: &Field<'t>,
) -> Result<Option<&'t Node>, Refusal> {
    let source = offer.field("source");
    if !source.is_string() {
        return Ok(None);
    }
    let base = plugin_root(offer).and_then(|root| tree.join(offer.folder(), &root));
    source.reach_folder(base.unwrap_or(offer.folder()))
}

/// `metadata.pluginRoot`, if this entry's source is a bare name and so counts from there.
fn plugin_root(offer: &Field) -> Option<String> {
    let (market, source) = (offer.top(), &offer["source"]);
    let root = market["metadata"]["pluginRoot"].as_str()?;
    let is_bare = SCHEMAS.breaches("id", source).is_empty() && !source.as_str()?.contains("..");
    let is_inside = root == "."
        || (!root.is_empty()
            && !paths::is_absolute(root)
            && is_plain(root.strip_prefix("./").unwrap_or(root)));
    (is_bare && is_inside).then(|| root.to_owned())
}

fn is_plain(path: &str) -> bool {
    !path.contains('\\') && !path.split('/').any(|part| matches!(part, "." | ".."))
}

pub(super) fn accept_entry(offer: &Field) -> Result<(), Refusal> {
    offer.accept(manifest::breaches("entry", offer))?;
    accept_source(offer)
}

fn accept_source(offer: &Field) -> Result<(), Refusal> {
    let source = offer.field("source");
    let Some(path) = source
        .as_str()
        .filter(|path| *path != "." && plugin_root(offer).is_none())
    else {
        return Ok(());
    };
    let Some(inside) = path.strip_prefix("./") else {
        return source.accept(SCHEMAS.breaches("path", &source));
    };
    if is_plain(inside) {
        return Ok(());
    }
    Err(source.broken_path(
        "must stay inside the marketplace, without `..` or `\\`",
        None,
    ))
}

pub(super) fn accept(market: &Field) -> Result<(), Refusal> {
    market.accept(SCHEMAS.breaches("marketplace", market))?;
    let name = market.field("name");
    let lower = name.text().to_lowercase();
    if lower == "." || lower.contains("..") || facts::OWN_SOURCES.contains(&&*lower) {
        return Err(name.refusal("is reserved"));
    }
    if sounds_official(&lower) && !is_official_name(&lower) {
        return Err(name.refusal("sounds like that of an official marketplace"));
    }
    Ok(())
}

/// More is asked of a marketplace's name when a person adds it than when it is loaded.
fn accept_as_new(market: &Field) -> Result<(), Refusal> {
    let name = market.field("name");
    name.accept(SCHEMAS.breaches("id", &name))?;
    let lower = name.text().to_lowercase();
    // Only where a repository lies decides that, and its files do not say.
    let may_be_official = market["owner"]
        .to_string()
        .to_lowercase()
        .contains("anthropic");
    if (is_official_name(&lower) || lower.starts_with("claudeai-")) && !may_be_official {
        return Err(name.refusal("is reserved for Anthropic's own marketplaces"));
    }
    Ok(())
}

fn is_official_name(name: &str) -> bool {
    let with_hyphens = name.trim_end_matches('.').replace('.', "-");
    facts::OFFICIAL_MARKETPLACES
        .split_whitespace()
        .any(|official| official == with_hyphens)
}

fn sounds_official(name: &str) -> bool {
    let letters = name.replace(|sign: char| !sign.is_ascii_alphanumeric(), "");
    ["claude", "anthropic"].iter().any(|maker| {
        let after = letters.strip_prefix(maker).unwrap_or_default();
        after.starts_with("plugins")
            || after.starts_with("marketplace")
            || letters.contains(&format!("official{maker}"))
            || letters.contains(&format!("{maker}official"))
    })
}
