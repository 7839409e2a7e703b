//! The places that get a listing: the working folder, other folders with skills, plugins, and the
//! collection.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Request;
use super::survey::Survey;
use crate::files::{Node, Tree};
use crate::hosts::conventions::lies_in_a_root;
use crate::hosts::detect::{self, Chosen, Offered};
use crate::hosts::{HOSTS, HostRef, Install, Launch, Listing, Plugin};
use crate::paths::{self, RealPath};
use crate::skill::SKILL_FILE;

/// One host's listing at one target, for one model.
pub struct View {
    pub target: Target,
    pub listing: Listing,
}

/// What a listing is made for.
#[derive(Clone)]
pub enum Target {
    /// The host is started in this folder.
    Folder { name: String, folder: RealPath },
    /// A plugin, as if it were installed alone.
    Plugin { name: String, folder: RealPath },
    /// The skills that lie in no host's folder, as if they were installed.
    Collection,
}

impl Target {
    /// As reports give it. The root is `.`.
    pub fn name(&self) -> String {
        match self {
            Self::Folder { name, .. } => name.clone(),
            Self::Plugin { name, .. } => format!("plugin:{name}"),
            Self::Collection => "collection".to_owned(),
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn working_folder(&self) -> Option<&str> {
        match self {
            Self::Folder { folder, .. } => Some(folder),
            _ => None,
        }
    }

    pub fn plugin_folder(&self) -> Option<&str> {
        match self {
            Self::Plugin { folder, .. } => Some(folder),
            _ => None,
        }
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::Collection)
    }
}

#[derive(Default)]
pub(super) struct Views<'t> {
    pub all: Vec<View>,
    /// The files that their entries stand for, in no order.
    pub files: Vec<&'t Node>,
    /// The number of skills that only hosts which were not chosen would read.
    pub for_other_hosts: usize,
}

/// One host at one target, still to be listed.
struct Start<'t> {
    host: HostRef,
    cwd: &'t Node,
    install: Option<Install<'t>>,
}

impl<'t> Views<'t> {
    pub fn at_cwd(tree: &'t Tree, hosts: &[HostRef], request: &Request) -> Self {
        Self::list(tree, at_cwd(tree, hosts), request)
    }

    pub fn of_repository(
        tree: &'t Tree,
        survey: &Survey<'t>,
        offered: &[Offered<'t>],
        chosen: &Chosen,
        request: &Request,
    ) -> Self {
        let hosts = &chosen.all;
        let mut in_folders = at_cwd(tree, &chosen.in_use);
        in_folders.extend(in_other_folders(tree, &survey.sites, chosen));
        let mut views = Self::list(tree, in_folders, request);
        let of_plugins = Self::list(tree, with_plugins(tree, offered), request);

        views.extend(of_plugins.without_idle_plugins());
        tell_namesakes_apart(tree, &mut views.all);
        let mut with_collections = Vec::new();
        for &host in hosts {
            let collection = views.collection_for(host, tree, survey);
            if !collection.is_empty() {
                let install = Some(Install::Collection(collection));
                with_collections.push(Start {
                    host,
                    cwd: tree.root(),
                    install,
                });
            }
        }
        views.for_other_hosts = views.count_for_other_hosts(tree, survey, hosts);
        views.extend(Self::list(tree, with_collections, request));
        views
    }

    fn list(tree: &'t Tree, starts: Vec<Start<'t>>, request: &Request) -> Self {
        let of_each: Vec<_> = starts
            .into_par_iter()
            .map(|start| start.list(tree, request))
            .collect();
        let mut views = Self::default();
        for more in of_each {
            views.extend(more);
        }
        views
    }

    fn extend(&mut self, more: Self) {
        self.all.extend(more.all);
        self.files.extend(more.files);
    }

    /// A plugin is worth a listing if it has a problem, or skills that no earlier one has in the
    /// same way.
    fn without_idle_plugins(mut self) -> Self {
        let mut seen = FxHashSet::default();
        self.all.retain(|View { listing, .. }| {
            let files: Vec<_> = files_in(listing).cloned().collect();
            !listing.problems.is_empty()
                || (!files.is_empty()
                    && seen.insert((listing.host.id, listing.model.clone(), files)))
        });
        self
    }

    /// The skills that lie in no host's folder, and that this host has not listed so far. What other
    /// hosts list plays no part, so that naming one more never takes a finding away.
    fn collection_for(&self, host: HostRef, tree: &'t Tree, survey: &Survey<'t>) -> Vec<&'t Node> {
        let its_views = self.all.iter().filter(|view| view.listing.host == host);
        let mut collection = Vec::new();
        for (entry, file) in unlisted(tree, survey, its_views) {
            if !lies_in_a_root(tree.environment.relative(&entry.path), HOSTS)
                && is_meant_as_skill(tree, entry)
            {
                collection.push(file);
            }
        }
        collection
    }

    fn count_for_other_hosts(
        &self,
        tree: &'t Tree,
        survey: &Survey<'t>,
        hosts: &[HostRef],
    ) -> usize {
        let unlisted = unlisted(tree, survey, self.all.iter()).into_iter();
        let paths = unlisted.map(|(entry, _)| tree.environment.relative(&entry.path));
        paths
            .filter(|path| lies_in_a_root(path, HOSTS) && !lies_in_a_root(path, hosts))
            .count()
    }
}

/// Each skill that none of `views` has: the entry by which the walk first found it, and its file.
fn unlisted<'v, 't>(
    tree: &'t Tree,
    survey: &Survey<'t>,
    views: impl Iterator<Item = &'v View>,
) -> Vec<(&'t Node, &'t Node)> {
    let mut seen: FxHashSet<_> = views
        .flat_map(|view| files_in(&view.listing))
        .map(|path| &**path)
        .collect();
    let mut unlisted = Vec::new();
    for &entry in &survey.skill_files {
        if let Ok(file) = tree.follow(entry)
            && !file.is_folder()
            && seen.insert(&file.path)
        {
            unlisted.push((entry, file));
        }
    }
    unlisted
}

impl<'t> Start<'t> {
    /// One view for each model asked for.
    fn list(self, tree: &'t Tree, request: &Request) -> Views<'t> {
        let asked = request
            .models
            .get(self.host.id)
            .filter(|models| !models.is_empty());
        let mut views = Views::default();
        for model in asked.map_or(&[None][..], Vec::as_slice) {
            let launch = Launch::new(
                self.host,
                tree,
                self.cwd,
                model.clone(),
                self.install.clone(),
            );
            let (listing, files) = launch.run();
            views.all.push(View {
                target: self.target(tree),
                listing,
            });
            views.files = files;
        }
        views
            .all
            .dedup_by(|a, b| a.listing.model == b.listing.model);
        views
    }

    fn target(&self, tree: &Tree) -> Target {
        match &self.install {
            Some(Install::Plugin(Plugin { name, folder, .. })) => Target::Plugin {
                name: name.clone(),
                folder: RealPath::clone(&folder.path),
            },
            Some(Install::Collection(_)) => Target::Collection,
            None => {
                let name = match tree.environment.relative(&self.cwd.path) {
                    "" => ".",
                    inside => inside,
                };
                Target::Folder {
                    name: name.to_owned(),
                    folder: RealPath::clone(&self.cwd.path),
                }
            }
        }
    }
}

fn working_folder(tree: &Tree) -> &Node {
    tree.get(&tree.environment.cwd).unwrap_or(tree.root())
}

fn at_cwd<'t>(tree: &'t Tree, hosts: &[HostRef]) -> Vec<Start<'t>> {
    hosts
        .iter()
        .map(|&host| Start {
            host,
            cwd: working_folder(tree),
            install: None,
        })
        .collect()
}

/// Each other folder in which a host has skills of its own.
fn in_other_folders<'t>(tree: &'t Tree, sites: &[&'t Node], chosen: &Chosen) -> Vec<Start<'t>> {
    let mut starts = Vec::new();
    for &site in sites
        .iter()
        .filter(|site| site.path != working_folder(tree).path)
    {
        for &host in &chosen.all {
            let is_marked = detect::is_marked(tree, host, site);
            let has_skills = |root: &&str| {
                (is_marked || root.starts_with('.')) && tree.join(site, root).is_some()
            };
            if (is_marked || chosen.in_use.contains(&host)) && host.roots.iter().any(has_skills) {
                starts.push(Start {
                    host,
                    cwd: site,
                    install: None,
                });
            }
        }
    }
    starts
}

/// What each folder that may be a plugin or a marketplace offers to each of `hosts`.
pub(super) fn offered<'t>(
    tree: &'t Tree,
    survey: &Survey<'t>,
    hosts: &[HostRef],
) -> Vec<Offered<'t>> {
    let in_folder = |&folder| {
        let of_hosts = hosts.iter().map(move |&host| Offered {
            host,
            folder,
            offers: host.plugins(tree, folder),
        });
        of_hosts.filter(|offered| {
            !offered.offers.plugins.is_empty() || !offered.offers.problems.is_empty()
        })
    };
    survey
        .possible_plugins(tree)
        .par_iter()
        .flat_map_iter(in_folder)
        .collect()
}

fn with_plugins<'t>(tree: &'t Tree, offered: &[Offered<'t>]) -> Vec<Start<'t>> {
    let mut starts = Vec::new();
    let mut seen = FxHashSet::default();
    for &Offered {
        host, ref offers, ..
    } in offered
    {
        for plugin in &offers.plugins {
            // A marketplace comes before the folders below it, so its offer stands for a plugin
            // with a manifest too.
            let is_new = seen.insert((host.id, &plugin.folder.path));
            if is_new || plugin.is_in_a_marketplace() {
                starts.push(Start {
                    host,
                    cwd: tree.root(),
                    install: Some(Install::Plugin(plugin.clone())),
                });
            }
        }
    }
    starts
}

/// Findings and the base go by a target's name. So of several plugins with one name, each but the
/// first has its folder added.
fn tell_namesakes_apart(tree: &Tree, views: &mut [View]) {
    let mut first_folders = FxHashMap::<_, RealPath>::default();
    for view in views {
        let Target::Plugin { name, folder } = &mut view.target else {
            continue;
        };
        let first = first_folders
            .entry((view.listing.host.id, name.clone()))
            .or_insert_with(|| folder.clone());
        if first != folder {
            *name = format!("{name} ({})", tree.environment.relative(folder));
        }
    }
}

fn files_in(listing: &Listing) -> impl Iterator<Item = &RealPath> {
    listing.entries.iter().filter_map(|entry| entry.file())
}

/// Outside a `skills` folder, the file must have the exact name, and must not be an asset of a
/// skill above it.
fn is_meant_as_skill(tree: &Tree, entry: &Node) -> bool {
    let outer = paths::parent(paths::parent(&entry.path));
    if paths::name(outer) == "skills" {
        return true;
    }
    let mut above =
        paths::ancestors(outer).take_while(|folder| folder.len() > tree.environment.root.len());
    entry.name() == SKILL_FILE
        && !above.any(|folder| tree.get(&paths::join(folder, SKILL_FILE)).is_some())
}
