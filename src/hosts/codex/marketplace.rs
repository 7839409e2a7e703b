//! What a folder offers to Codex, and what Codex asks of a plugin before it installs it.

use super::Codex;
use super::manifest::{Form, Manifest, OWN_MANIFEST, SCHEMAS, is_followed, refusal_of_form};
use crate::files::{Node, Tree};
use crate::hosts::manifest::{Field, PORTABLE_MANIFEST, Refusal, portable};
use crate::hosts::{Offers, Plugin};

pub(super) const MARKETPLACE: &str = ".agents/plugins/marketplace.json";

/// Codex can read another host's plugin, but only these files show that it is meant to.
pub(super) fn offers<'t>(tree: &'t Tree, folder: &'t Node) -> Offers<'t> {
    let offers = Offers::of_marketplace(&Codex, tree, folder, MARKETPLACE, |market, offers| {
        for offer in market.field("plugins").items() {
            offers.add(
                &Codex,
                &offer,
                offer
                    .local_source()
                    .map_or(Ok(None), |path| path.reach_folder(folder)),
            );
        }
        market.accept_only_without_bom()?;
        market.accept(SCHEMAS.breaches("marketplace", market))
    });

    let manifest = if portable(tree, folder).is_some() {
        PORTABLE_MANIFEST
    } else {
        OWN_MANIFEST
    };
    offers.with_own(Plugin::standalone(tree, folder, manifest))
}

pub(super) fn accept_install(plugin: &Plugin, manifest: Option<&Manifest>) -> Result<(), Refusal> {
    if let Some(offer) = &plugin.offer {
        accept_entry(offer, manifest)?;
    }
    match manifest.filter(|manifest| manifest.form != Form::Portable) {
        Some(Manifest { fields, .. }) => fields.accept(SCHEMAS.breaches("installable", fields)),
        None => Ok(()),
    }
}

fn accept_entry(offer: &Field, manifest: Option<&Manifest>) -> Result<(), Refusal> {
    let source = offer.field("source");
    if source.is_object() && source.get("source").is_none() {
        return Err(source.refusal("needs `\"source\": \"local\"` beside its `path`"));
    }
    if let Some(path) = offer
        .local_source()
        .filter(|path| !matches!(path.text(), "." | "./") && !is_followed(path.text()))
    {
        return Err(refusal_of_form(&path));
    }

    let Some(manifest) = manifest else {
        return Err(source.refusal(format!("leads to a folder without {OWN_MANIFEST}")));
    };
    let name = manifest.declared_name().unwrap_or(manifest.folder.name());
    if offer["name"] != name {
        return Err(offer
            .field("name")
            .refusal(format!("must be `{name}`, as in the plugin's manifest")));
    }
    Ok(())
}
