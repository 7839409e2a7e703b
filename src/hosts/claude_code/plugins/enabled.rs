//! Which plugins a start of the host loads, and where they lie.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::manifest::MANIFEST;
use super::marketplace;
use crate::hosts::claude_code::facts;
use crate::hosts::claude_code::settings::Settings;
use crate::hosts::launch::state_file;
use crate::hosts::manifest::Field;
use crate::hosts::{Launch, Plugin, Scope};
use crate::syntax::json;

/// Renames that go on for longer are taken for a loop.
const MAX_RENAMES: usize = 16;

/// Those that the settings enable, then those that lie among the skills.
pub(in crate::hosts::claude_code) fn enabled<'t>(
    launch: &Launch<'t>,
    settings: &Settings,
    skill_roots: &[(String, Scope)],
) -> Vec<Plugin<'t>> {
    if launch.install.is_alone {
        return Vec::new();
    }
    let tree = launch.tree;
    let mut records = Records::load(launch, settings);
    let (mut plugins, mut renamed) = (Vec::new(), Vec::new());
    for (key, is_on) in json::members(&settings.merged["enabledPlugins"]) {
        if *is_on != true || key.ends_with("@builtin") {
            continue;
        }
        match records.locate(key) {
            Ok(plugin) if key.split('@').next() == Some(&plugin.name) => plugins.push(plugin),
            Ok(plugin) => renamed.push(plugin),
            Err(cause) => launch.note_unread_plugin(key, cause),
        }
    }
    plugins.extend(renamed);
    let trusted_roots = skill_roots
        .iter()
        .filter(|(_, scope)| *scope == Scope::User || settings.is_trusted);
    for root in trusted_roots.filter_map(|(root, _)| tree.get(root)) {
        let folders = tree
            .entries(root)
            .iter()
            .filter_map(|entry| tree.follow(entry).ok());
        plugins.extend(folders.filter_map(|folder| Plugin::standalone(tree, folder, MANIFEST)));
    }
    plugins
}

/// What the host has noted of the person's marketplaces and installs.
struct Records<'a, 't> {
    launch: &'a Launch<'t>,
    settings: &'a Settings<'a>,
    marketplaces: Value,
    installs: Value,
    /// Each marketplace is parsed once, however many of its plugins are enabled.
    read: FxHashMap<&'t str, Option<Field<'t>>>,
}

impl<'a, 't> Records<'a, 't> {
    fn load(launch: &'a Launch<'t>, settings: &'a Settings) -> Self {
        let read = |path| state_file(launch.tree, facts::HOME.join(launch.environment(), path));
        Self {
            launch,
            settings,
            marketplaces: read("plugins/known_marketplaces.json"),
            installs: read("plugins/installed_plugins.json"),
            read: FxHashMap::default(),
        }
    }

    /// `key` is `plugin@marketplace`. The error says why the plugin is not to be had.
    fn locate(&mut self, key: &str) -> Result<Plugin<'t>, &'static str> {
        let Launch { tree, cwd, .. } = *self.launch;
        let (name, market_name) = key.rsplit_once('@').ok_or("its key names no marketplace")?;
        let declared = self
            .marketplaces
            .get(market_name)
            .or_else(|| self.settings.marketplace(market_name))
            .ok_or("its marketplace has not been added")?;
        let is_directory = declared["source"]["source"] == "directory";
        let path = if is_directory {
            &declared["source"]["path"]
        } else {
            &declared["installLocation"]
        };
        let folder = path
            .as_str()
            .and_then(|path| tree.join(cwd, path))
            .ok_or("its marketplace's folder is missing")?;
        let read = || {
            marketplace::read(tree, folder)
                .ok()?
                .filter(|market| marketplace::accept(market).is_ok())
        };
        let market = self
            .read
            .entry(&folder.path)
            .or_insert_with(read)
            .as_ref()
            .ok_or("its marketplace.json is missing or invalid")?;
        let offer = entry_now(market, name).ok_or("its marketplace does not offer it")?;
        let folder = if is_directory && offer["source"].is_string() {
            marketplace::folder_of(tree, &offer).ok().flatten()
        } else {
            let install = json::items(&self.installs["plugins"][key])
                .find(|install| install["scope"] == "user" || install["projectPath"] == *cwd.path)
                .ok_or("it is not installed for this folder")?;
            install["installPath"]
                .as_str()
                .and_then(|path| tree.get(path))
        };
        folder
            .and_then(|folder| Plugin::offered(&offer, folder))
            .ok_or("its folder is missing")
    }
}

/// The entry of this name, or of the name that the marketplace has since given it.
fn entry_now<'t>(market: &Field<'t>, name: &str) -> Option<Field<'t>> {
    let names = std::iter::successors(Some(name), |name| market["renames"][name].as_str());
    names
        .take(MAX_RENAMES)
        .find_map(|name| marketplace::entry_named(market, name))
}
