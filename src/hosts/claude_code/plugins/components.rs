//! Where a plugin's skills and workflows lie, by its usual folders and the paths that it declares.

use rustc_hash::{FxHashMap, FxHashSet};

use super::manifest::Declared;
use crate::files::Node;
use crate::hosts::claude_code::{folders, workflows};
use crate::hosts::manifest::{Field, Refusal};
use crate::hosts::{Entry, Launch, Reason, Scope};
use crate::paths;
use crate::skill::SKILL_FILE;

/// The paths under `key` that the host follows, in full. It notes those that it does not.
pub(super) fn followed<'t>(
    launch: &Launch<'t>,
    plugin: &Declared<'_, 't>,
    key: &str,
    written: Option<Field<'t>>,
) -> Vec<String> {
    let items = written
        .iter()
        .flat_map(Field::items)
        .filter(|item| item.is_string());
    items
        .filter_map(|path| follow(launch, plugin, key, &path))
        .collect()
}

pub(super) fn follow<'t>(
    launch: &Launch<'t>,
    plugin: &Declared<'_, 't>,
    key: &str,
    path: &Field<'t>,
) -> Option<String> {
    match reach(plugin, key, path) {
        Ok(node) => node.map(|_| in_plugin(plugin, path.text())),
        // A path of another form is why the whole plugin is refused.
        Err(_) if !path.text().starts_with("./") => None,
        Err(refusal) => {
            plugin.plugin.note_broken_path(launch, key, path, refusal);
            None
        }
    }
}

pub(super) fn in_plugin(plugin: &Declared, path: &str) -> String {
    paths::normalize(&paths::join(&plugin.plugin.folder.path, path))
}

/// A link may lead anywhere in the marketplace, but the path itself must stay in the plugin.
fn reach<'t>(
    plugin: &Declared<'_, 't>,
    key: &str,
    path: &Field<'t>,
) -> Result<Option<&'t Node>, Refusal> {
    let folder = plugin.plugin.folder;
    let refuse = |fault| Err(path.broken_path(fault, None));
    if path.text().contains('\\') {
        return refuse("has a `\\`, and must have `/`");
    }
    if paths::within(&in_plugin(plugin, path.text()), &folder.path).is_none() {
        return refuse("leads out of the plugin");
    }
    let node = if key == "skills" {
        path.reach_folder(folder)?
    } else {
        path.reach(folder)?
    };
    let is_in =
        |bound: &Node| node.is_none_or(|node| paths::within(&node.path, &bound.path).is_some());
    if plugin
        .plugin
        .offer
        .as_ref()
        .is_some_and(|offer| !is_in(offer.folder()) && !is_in(folder))
    {
        return refuse("is a link that leads out of the marketplace");
    }
    Ok(node)
}

/// Subagents are not listed with the skills, but a release should deliver them too.
pub(super) fn note_broken_agents<'t>(launch: &Launch<'t>, plugin: &Declared<'_, 't>) {
    for written in [plugin.in_manifest("agents"), plugin.in_offer("agents")] {
        followed(launch, plugin, "agents", written);
    }
}

/// Of two with one name, the later takes the place of the earlier.
pub(super) fn workflows<'t>(launch: &Launch<'t>, plugin: &Declared<'_, 't>) -> Vec<Entry> {
    let roots = match plugin.in_manifest("workflows") {
        None => vec![in_plugin(plugin, "workflows")],
        written => followed(launch, plugin, "workflows", written),
    };
    let (mut entries, mut positions) = (Vec::<Entry>::new(), FxHashMap::default());
    for entry in roots
        .iter()
        .flat_map(|root| workflows::at(launch, root, Scope::Plugin))
    {
        let at = *positions.entry(entry.name.clone()).or_insert(entries.len());
        entries.splice(at..entries.len().min(at + 1), [entry]);
    }
    entries
}

pub(super) fn skills<'t>(launch: &Launch<'t>, plugin: &Declared<'_, 't>) -> Vec<Entry> {
    let usual = in_plugin(plugin, "skills");
    let roots = skill_roots(launch, plugin, &usual);
    let mut in_roots = Vec::new();
    for root in roots {
        let entries = match skill_at(launch, &root) {
            Some(skill) => vec![skill],
            None => folders::skills(launch, &root, Scope::Plugin),
        };
        in_roots.push(InRoot {
            is_usual: root == usual,
            root,
            entries,
        });
    }
    let mut entries = without_repeats(in_roots);
    // A manifest that picks its skills leaves the deeper ones out on purpose.
    if plugin
        .in_manifest("skills")
        .or(plugin.in_offer("skills"))
        .is_some()
    {
        entries.retain(|entry| !matches!(entry.reason, Some(Reason::Place(_))));
    }
    entries
}

fn skill_roots<'t>(launch: &Launch<'t>, plugin: &Declared<'_, 't>, usual: &str) -> Vec<String> {
    let top = &*plugin.plugin.folder.path;
    let own = followed(launch, plugin, "skills", plugin.in_manifest("skills"));
    let offered = followed(launch, plugin, "skills", plugin.in_offer("skills"));
    // Plugins that share a marketplace's folder each pick their own skills from it.
    let shares_folder = plugin
        .plugin
        .offer
        .as_ref()
        .is_some_and(|offer| offer.folder().path == top);
    if shares_folder && !offered.is_empty() {
        let takes_usual = offered.iter().any(|root| root == top || root == usual);
        let others = offered.iter().filter(|root| *root != usual).cloned();
        return takes_usual
            .then(|| usual.to_owned())
            .into_iter()
            .chain(others)
            .collect();
    }
    let names_none = match &plugin.manifest {
        Some(manifest) => manifest.get("skills").is_none(),
        None => offered.is_empty(),
    };
    let is_one_skill = names_none
        && launch.tree.get(usual).is_none()
        && launch.tree.file(&paths::join(top, SKILL_FILE)).is_some();
    let first = if is_one_skill { top } else { usual };
    let others = own.into_iter().chain(offered).filter(|root| root != first);
    [first.to_owned()].into_iter().chain(others).collect()
}

/// A root that is a skill's folder itself. Such a skill goes by its declared name.
fn skill_at(launch: &Launch, root: &str) -> Option<Entry> {
    let mut entry = launch.entry_at(&paths::join(root, SKILL_FILE), Scope::Plugin)?;
    if let Some(declared) = entry.declared_name().filter(|name| !name.is_empty()) {
        entry.name = declared.rsplit(':').next().unwrap_or_default().into();
    }
    Some(entry)
}

/// What one root gives.
pub(super) struct InRoot {
    pub root: String,
    pub is_usual: bool,
    pub entries: Vec<Entry>,
}

/// The usual folder is read first, and then the other roots all at once. So a file goes to the
/// shortest way to it, and then to one without a link.
pub(super) fn without_repeats(in_roots: Vec<InRoot>) -> Vec<Entry> {
    let mut ranked = Vec::new();
    for InRoot {
        root,
        is_usual,
        entries,
    } in in_roots
    {
        for entry in entries {
            let depth = entry.path.matches('/').count() - root.matches('/').count();
            let is_by_link = entry.file().is_some_and(|file| *file != entry.path);
            ranked.push(((!is_usual, depth, is_by_link), entry));
        }
    }

    let mut by_rank: Vec<_> = (0..ranked.len()).collect();
    by_rank.sort_by_key(|at| ranked[*at].0);
    let mut seen = FxHashSet::default();
    by_rank.retain(|at| !ranked[*at].1.is_loaded() || seen.insert(ranked[*at].1.file()));
    let kept: FxHashSet<_> = by_rank.into_iter().collect();
    let entries = ranked
        .into_iter()
        .enumerate()
        .filter(|(at, _)| kept.contains(at));
    entries.map(|(_, (_, entry))| entry).collect()
}
