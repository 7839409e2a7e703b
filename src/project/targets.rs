//! The places that get a listing: the working folder, other folders with skills, plugins, and the collection.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Request;
use crate::files::{Kind, Node, Survey, Tree};
use crate::hosts::{HOSTS, Host, Install, Launch, Listing};
use crate::paths;
use crate::skill::SKILL_FILE;

pub struct View<'t> {
    pub target: Target<'t>,
    pub listing: Listing<'t>,
}

#[derive(Clone)]
pub enum Target<'t> {
    Folder(&'t Node),
    /// As if installed alone.
    Plugin {
        name: String,
        folder: &'t Node,
    },
    /// The skills that lie in no host's folder, as if installed.
    Collection,
}

impl Target<'_> {
    pub fn name(&self, tree: &Tree) -> String {
        match self {
            Self::Folder(folder) => Some(tree.environment.relative(&folder.path))
                .filter(|path| !path.is_empty())
                .unwrap_or(".")
                .to_owned(),
            Self::Plugin { name, .. } => format!("plugin:{name}"),
            Self::Collection => "collection".to_owned(),
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::Collection)
    }
}

fn cwd<'t>(tree: &'t Tree) -> &'t Node {
    tree.get(&tree.environment.cwd).unwrap_or(tree.root())
}

/// One view for each model asked for.
fn list<'t>(
    tree: &'t Tree,
    host: &'static Host,
    target: Target<'t>,
    install: Option<Install<'t, '_>>,
    request: &Request,
) -> Vec<View<'t>> {
    let cwd = if let Target::Folder(folder) = target {
        folder
    } else {
        tree.root()
    };
    let models = request
        .models
        .get(host.id)
        .filter(|models| !models.is_empty())
        .map_or(&[None][..], Vec::as_slice);
    let mut views: Vec<_> = models
        .iter()
        .map(|model| View {
            target: target.clone(),
            listing: Launch::new(host, tree, cwd, model.as_deref(), install).list(),
        })
        .collect();
    views.dedup_by(|a, b| a.listing.model == b.listing.model);
    views
}

pub(super) fn at_cwd<'t>(
    tree: &'t Tree,
    hosts: &[&'static Host],
    request: &Request,
) -> Vec<View<'t>> {
    hosts
        .par_iter()
        .flat_map_iter(|host| list(tree, host, Target::Folder(cwd(tree)), None, request))
        .collect()
}

/// All views, and the number of skills that only hosts which were not chosen would read.
pub(super) fn views<'t>(
    tree: &'t Tree,
    survey: &Survey<'t>,
    hosts: &[&'static Host],
    request: &Request,
) -> (Vec<View<'t>>, usize) {
    let mut views = at_cwd(tree, hosts, request);
    let pairs: Vec<_> = survey
        .sites
        .iter()
        .flat_map(|site| hosts.iter().map(move |host| (*site, *host)))
        .collect();
    let has_own_skills = |(site, host): &&(&Node, &Host)| {
        site.path != cwd(tree).path
            && host
                .roots
                .iter()
                .any(|root| tree.join(site, root).is_some())
    };
    views.par_extend(
        pairs
            .par_iter()
            .filter(has_own_skills)
            .flat_map_iter(|(site, host)| list(tree, host, Target::Folder(site), None, request)),
    );

    // A marketplace comes before the folders below it, so its entry stands for a plugin that has a manifest too.
    let mut in_marketplace = FxHashSet::default();
    let plugins = pairs.iter().flat_map(|(site, host)| {
        (host.plugins)(tree, site)
            .into_iter()
            .map(|plugin| (*host, plugin))
    });
    let plugins: Vec<_> = plugins
        .filter(|(host, plugin)| {
            in_marketplace.insert((host.id, &plugin.folder.path)) || !plugin.offer.is_null()
        })
        .collect();
    let mut plugin_views: Vec<_> = (plugins.par_iter())
        .flat_map_iter(|(host, plugin)| {
            list(
                tree,
                host,
                Target::Plugin {
                    name: plugin.name.clone(),
                    folder: plugin.folder,
                },
                Some(Install::Plugin(plugin)),
                request,
            )
        })
        .collect();
    let mut seen = FxHashSet::default();
    plugin_views.retain(|View { listing, .. }| {
        let files: Vec<_> = files_in(listing).collect();
        !listing.problems.is_empty()
            || (!files.is_empty() && seen.insert((listing.host.id, listing.model.clone(), files)))
    });
    views.extend(plugin_views);

    let (collection, for_other_hosts) = unclaimed(tree, survey, &views, hosts);
    if !collection.is_empty() {
        views.par_extend(hosts.par_iter().flat_map_iter(|host| {
            list(
                tree,
                host,
                Target::Collection,
                Some(Install::Collection(&collection)),
                request,
            )
        }));
    }
    (views, for_other_hosts)
}

fn files_in<'t>(listing: &Listing<'t>) -> impl Iterator<Item = &'t str> {
    listing
        .entries
        .iter()
        .filter_map(|entry| Some(&*entry.file?.path))
}

fn unclaimed<'t>(
    tree: &'t Tree,
    survey: &Survey<'t>,
    views: &[View<'t>],
    hosts: &[&Host],
) -> (Vec<&'t Node>, usize) {
    let mut claimed: FxHashSet<_> = views
        .iter()
        .flat_map(|view| files_in(&view.listing))
        .collect();
    let (mut collection, mut for_other_hosts) = (Vec::new(), 0);
    for entry in &survey.skill_files {
        let Some(file) = tree
            .follow(entry)
            .ok()
            .filter(|file| file.kind != Kind::Folder && claimed.insert(&file.path))
        else {
            continue;
        };
        let path = format!("/{}", tree.environment.relative(&entry.path));
        let lies_in = |hosts: &[&Host]| {
            hosts
                .iter()
                .flat_map(|host| host.roots)
                .any(|root| path.contains(&format!("/{root}/")))
        };
        let folder = paths::parent(&entry.path);
        let is_a_skills_asset = || {
            let mut above = paths::ancestors(paths::parent(folder))
                .take_while(|above| above.len() > tree.environment.root.len());
            paths::folder_name(folder) != "skills"
                && above.any(|above| tree.get(&paths::join(above, SKILL_FILE)).is_some())
        };
        if lies_in(HOSTS) {
            for_other_hosts += usize::from(!lies_in(hosts));
        } else if (entry.name() == SKILL_FILE || paths::folder_name(folder) == "skills")
            && !is_a_skills_asset()
        {
            collection.push(file);
        }
    }
    (collection, for_other_hosts)
}
