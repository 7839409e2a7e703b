//! The places that get a listing: the working folder, other folders with skills, plugins, the
//! collection, and sets of plugins.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Request;
use super::sets::{Set, SetKind, Shelf};
use super::survey::Survey;
use crate::files::{Node, Tree};
use crate::hosts::conventions::lies_in_a_root;
use crate::hosts::detect::{self, Chosen, Offered};
use crate::hosts::{HOSTS, HostRef, Install, Launch, Listing, Plugin, Supposition};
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
    /// Several plugins that are installed together.
    Set { kind: SetKind, name: String },
}

impl Target {
    /// As reports give it. The root is `.`.
    pub fn name(&self) -> String {
        match self {
            Self::Folder { name, .. } => name.clone(),
            Self::Plugin { name, .. } => format!("plugin:{name}"),
            Self::Collection => "collection".to_owned(),
            Self::Set {
                kind: SetKind::Bundle,
                name,
            } => format!("bundle:{name}"),
            Self::Set {
                kind: SetKind::Added,
                name,
            } => format!("with:{name}"),
            Self::Set {
                kind: SetKind::Everything,
                ..
            } => "all plugins".to_owned(),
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

    pub fn is_plugin(&self) -> bool {
        matches!(self, Self::Plugin { .. })
    }

    /// Only the budget is judged there, since its skills are met in other views too.
    pub fn is_set(&self) -> bool {
        self.set_kind().is_some()
    }

    pub fn set_kind(&self) -> Option<SetKind> {
        match self {
            Self::Set { kind, .. } => Some(*kind),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Views<'t> {
    pub all: Vec<View>,
    /// How each of them came about.
    pub starts: Vec<Start<'t>>,
    /// The files that their entries stand for, in no order.
    pub files: Vec<&'t Node>,
    /// The number of skills that only hosts which were not chosen would read.
    pub for_other_hosts: usize,
}

/// One host at one target: all that it takes to make a listing, or to make it again.
#[derive(Clone)]
pub struct Start<'t> {
    host: HostRef,
    cwd: &'t Node,
    model: Option<String>,
    pub install: Install<'t>,
    target: Target,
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
        let shelf = Shelf {
            tree,
            hosts,
            offered,
        };
        let of_plugins = Self::list(tree, with_each_plugin(&shelf), request);

        views.extend(of_plugins.without_idle_plugins());
        tell_namesakes_apart(tree, &mut views.all);
        let mut with_collections = Vec::new();
        for &host in hosts {
            let collection = views.collection_for(host, tree, survey);
            if !collection.is_empty() {
                let install = Install {
                    skills: collection,
                    is_alone: true,
                    ..Install::default()
                };
                with_collections.push(Start::with(host, tree, install, Target::Collection));
            }
        }
        views.for_other_hosts = views.count_for_other_hosts(tree, survey, hosts);
        views.extend(Self::list(tree, with_collections, request));
        views.extend(Self::list(tree, with_sets(&shelf, &request.sets), request));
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
        self.starts.extend(more.starts);
        self.files.extend(more.files);
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(&View) -> bool) {
        let pairs = std::mem::take(&mut self.all)
            .into_iter()
            .zip(std::mem::take(&mut self.starts));
        (self.all, self.starts) = pairs.filter(|(view, _)| keeps(view)).unzip();
    }

    /// A plugin is worth a listing if it has a problem, or skills that no earlier one has in the
    /// same way.
    fn without_idle_plugins(mut self) -> Self {
        let mut seen = FxHashSet::default();
        self.retain(|View { listing, .. }| {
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
    fn in_folder(host: HostRef, tree: &Tree, cwd: &'t Node) -> Self {
        let name = match tree.environment.relative(&cwd.path) {
            "" => ".",
            inside => inside,
        };
        Self {
            host,
            cwd,
            model: None,
            install: Install::default(),
            target: Target::Folder {
                name: name.to_owned(),
                folder: RealPath::clone(&cwd.path),
            },
        }
    }

    fn with(host: HostRef, tree: &'t Tree, install: Install<'t>, target: Target) -> Self {
        let cwd = if install.is_alone {
            tree.root()
        } else {
            working_folder(tree)
        };
        Self {
            host,
            cwd,
            model: None,
            install,
            target,
        }
    }

    /// The same host and model, with other plugins in place of its own.
    pub fn with_plugins(&self, plugins: &[Plugin<'t>]) -> Self {
        let install = Install {
            plugins: plugins.to_vec(),
            skills: self.install.skills.clone(),
            is_alone: self.install.is_alone,
        };
        Self {
            install,
            model: self.model.clone(),
            target: self.target.clone(),
            ..*self
        }
    }

    pub fn listing(&self, tree: &'t Tree, supposition: Supposition) -> Listing {
        self.launch(tree).supposing(supposition).run().0
    }

    fn launch(&self, tree: &'t Tree) -> Launch<'t> {
        Launch::new(
            self.host,
            tree,
            self.cwd,
            self.model.clone(),
            self.install.clone(),
        )
    }

    /// One view for each model asked for.
    fn list(self, tree: &'t Tree, request: &Request) -> Views<'t> {
        let asked = request
            .models
            .get(self.host.id)
            .filter(|models| !models.is_empty());
        let mut views = Views::default();
        for model in asked.map_or(&[None][..], Vec::as_slice) {
            let start = Self {
                model: model.clone(),
                ..self.clone()
            };
            let (listing, files) = start.launch(tree).run();
            if views
                .all
                .iter()
                .all(|view| view.listing.model != listing.model)
            {
                views.all.push(View {
                    target: start.target.clone(),
                    listing,
                });
                views.starts.push(start);
                views.files = files;
            }
        }
        views
    }
}

fn working_folder(tree: &Tree) -> &Node {
    tree.get(&tree.environment.cwd).unwrap_or(tree.root())
}

fn at_cwd<'t>(tree: &'t Tree, hosts: &[HostRef]) -> Vec<Start<'t>> {
    hosts
        .iter()
        .map(|&host| Start::in_folder(host, tree, working_folder(tree)))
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
                starts.push(Start::in_folder(host, tree, site));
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

fn with_each_plugin<'t>(shelf: &Shelf<'_, 't>) -> Vec<Start<'t>> {
    let mut starts = Vec::new();
    for &host in shelf.hosts {
        for plugin in shelf.all_plugins(host) {
            let target = Target::Plugin {
                name: plugin.name.clone(),
                folder: RealPath::clone(&plugin.folder.path),
            };
            let install = Install {
                plugins: vec![plugin.clone()],
                is_alone: true,
                ..Install::default()
            };
            starts.push(Start::with(host, shelf.tree, install, target));
        }
    }
    starts
}

fn with_sets<'t>(shelf: &Shelf<'_, 't>, sets: &[Set]) -> Vec<Start<'t>> {
    let mut starts = Vec::new();
    for set in sets {
        for &host in shelf.hosts {
            let target = Target::Set {
                kind: set.kind,
                name: set.name.clone(),
            };
            let install = shelf.install(set, host);
            starts.extend(install.map(|install| Start::with(host, shelf.tree, install, target)));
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
