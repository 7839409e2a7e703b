//! A repository as its hosts see it: every listing, and every skill file with the listings that it
//! appears in.

mod agent_files;
mod audience;
mod callers;
mod departed;
mod editing;
mod guidance;
mod links;
mod mentions;
mod names;
mod notices;
mod origin;
mod pages;
mod roster;
mod sets;
mod skills;
mod survey;
mod targets;
mod twins;

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

pub use callers::Caller;
use callers::Callers;
pub use departed::Departed;
use links::Links;
pub use origin::Origin;
use origin::Origins;
use pages::Pages;
pub use pages::Text;
pub use roster::{Roster, last_part};
use sets::Shelf;
pub use sets::{Member, Set, SetKind};
pub use skills::Skill;
use survey::Survey;
use targets::Views;
pub use targets::{Start, Target, View};
use twins::Twins;

use crate::config::Globs;
use crate::files::{Node, Tree};
use crate::hosts::detect::{self, Chosen, Offered, Signs};
use crate::hosts::{
    self, Entry, HOSTS, HostRef, Listing, Problem, SkillFiles, Subagent, Supposition,
};
use crate::skill::Document;

/// What to look at, from the flags and the config.
#[derive(Default)]
pub struct Request {
    /// Empty to have them detected.
    pub hosts: Vec<HostRef>,
    /// For each host's id; `None` is the model that its settings choose.
    pub models: FxHashMap<&'static str, Vec<Option<String>>>,
    pub generated: Globs,
    pub exclude: Globs,
    pub sets: Vec<Set>,
}

pub struct Project<'t> {
    pub tree: &'t Tree,
    pub hosts: Vec<HostRef>,
    /// The working folder's come first.
    pub views: Vec<View>,
    /// How each of the views came about.
    pub starts: Vec<Start<'t>>,
    /// By path.
    pub skills: Vec<Skill<'t>>,
    /// The files that hosts put into every request.
    pub instructions: Vec<&'t Node>,
    /// Those, and all other files beside skills that instruct a model. By path.
    pub guidance: Vec<&'t Node>,
    /// Those of the project's folders and of its plugins, with the host that loads each.
    pub subagents: Vec<(HostRef, Subagent<'t>)>,
    /// What this run could not see, in words.
    pub notices: Vec<String>,
    /// The plugins and marketplaces for the chosen hosts.
    pub offered: Vec<Offered<'t>>,
    by_name: skills::ByName<'t>,
    survey: Survey<'t>,
    exclude: Globs,
    origins: Origins<'t>,
    pages: Pages<'t>,
    /// Only some commands ask.
    callers: OnceLock<Callers>,
    twins: Twins<'t>,
    links: Links,
    departed: OnceLock<Vec<Departed>>,
}

/// A skill in one listing.
#[derive(Clone, Copy)]
pub struct Appearance<'p> {
    pub host: HostRef,
    pub target: &'p Target,
    pub listing: &'p Listing,
    pub entry: &'p Entry,
}

impl Appearance<'_> {
    /// Whether the skill is there as the files lie, and not only if somebody were to install the
    /// collection.
    pub fn is_installed(&self) -> bool {
        !self.target.is_collection()
    }

    pub fn shares_listing_with(&self, other: Appearance) -> bool {
        std::ptr::eq(self.listing, other.listing)
    }
}

impl<'t> Project<'t> {
    /// The whole repository.
    pub fn load(tree: &'t Tree, request: &Request) -> Self {
        let survey = Survey::take(tree);
        let is_named = !request.hosts.is_empty();
        let mut offered =
            targets::offered(tree, &survey, if is_named { &request.hosts } else { HOSTS });
        let chosen = if is_named {
            Chosen::named(&request.hosts)
        } else {
            let Survey {
                sites, skill_files, ..
            } = &survey;
            detect::in_repository(
                tree,
                &Signs {
                    sites,
                    skill_files,
                    offered: &offered,
                },
            )
        };
        offered.retain(|offered| chosen.all.contains(&offered.host));
        let views = Views::of_repository(tree, &survey, &offered, &chosen, request);
        let notices = notices::of(tree, &survey, &views);
        Self {
            notices,
            ..Self::new(tree, chosen.all, views, survey, offered, request)
        }
    }

    /// Only what these hosts would list if they were started in the working folder. The repository
    /// is not walked.
    pub fn at_cwd(tree: &'t Tree, hosts: Vec<HostRef>, request: &Request) -> Self {
        let mut views = Views::at_cwd(tree, &hosts, request);
        let mut seen = FxHashSet::default();
        views.retain(|view| seen.insert(view.listing.host.id));
        Self::new(
            tree,
            hosts,
            views,
            Survey::at_cwd(tree),
            Vec::new(),
            request,
        )
    }

    fn new(
        tree: &'t Tree,
        hosts: Vec<HostRef>,
        views: Views<'t>,
        survey: Survey<'t>,
        offered: Vec<Offered<'t>>,
        request: &Request,
    ) -> Self {
        let origins = Origins::new(tree, &survey.sites, &request.generated);
        let (skills, by_name) = skills::gather(tree, &views, &origins);
        let listed_files = skills.iter().map(|skill| skill.file);
        let mut project = Self {
            tree,
            hosts,
            views: views.all,
            starts: views.starts,
            twins: Twins::among(tree, listed_files.chain(survey.skill_files.iter().copied())),
            skills,
            instructions: Vec::new(),
            guidance: Vec::new(),
            notices: Vec::new(),
            offered,
            subagents: Vec::new(),
            by_name,
            survey,
            exclude: request.exclude.clone(),
            origins,
            pages: Pages::default(),
            callers: OnceLock::new(),
            links: Links::default(),
            departed: OnceLock::new(),
        };
        project.instructions = project.find_instructions();
        project.subagents = project.find_subagents();
        project.guidance = project.find_guidance();
        project.pages = project.find_pages();
        project
    }

    /// What the view at this position would be.
    pub fn listing_if(&self, view: usize, supposition: Supposition) -> Listing {
        self.starts[view].listing(self.tree, supposition)
    }

    /// The first member of these sets that stands for nothing on any host, and why.
    pub fn first_void_member<'s>(&self, sets: &'s [Set]) -> Option<(&'s Member, String)> {
        let first_void = |hosts, offered| {
            let shelf = Shelf {
                tree: self.tree,
                hosts,
                offered,
            };
            let asked_for = sets.iter().filter(|set| set.kind != SetKind::Everything);
            let mut members = asked_for.flat_map(|set| &set.members);
            members.find_map(|member| Some((member, shelf.fault_of(member)?)))
        };
        first_void(&self.hosts, &self.offered)?;
        // It may be a plugin for a host that this run leaves out.
        let for_any_host = targets::offered(self.tree, &self.survey, HOSTS);
        first_void(HOSTS, &for_any_host)
    }

    /// By their folder's name; failing that, by a host's name for them or their declared one.
    pub fn answering_to(&self, name: &str) -> Vec<&Skill<'t>> {
        let by_folder: Vec<_> = self.named(name).collect();
        if !by_folder.is_empty() {
            return by_folder;
        }
        let answers = |skill: &&Skill| {
            self.appearances(skill)
                .any(|appearance| appearance.entry.name == name)
                || skill.frontmatter.intended("name").as_deref() == Some(name)
        };
        self.skills.iter().filter(answers).collect()
    }

    pub fn appearances<'p>(
        &'p self,
        skill: &'p Skill,
    ) -> impl Iterator<Item = Appearance<'p>> + Clone {
        skill.places.iter().map(|place| {
            let View { target, listing } = &self.views[place.view as usize];
            Appearance {
                host: listing.host,
                target,
                listing,
                entry: &listing.entries[place.entry as usize],
            }
        })
    }

    /// What each host has found wrong with settings, manifests and marketplaces.
    pub fn problems(&self) -> impl Iterator<Item = (&Problem, HostRef)> {
        let of_listings = self
            .views
            .iter()
            .filter(|view| !view.target.is_set())
            .map(|view| (&view.listing.problems, view.listing.host));
        let of_marketplaces = self
            .offered
            .iter()
            .map(|offered| (&offered.offers.problems, offered.host));
        let all = of_listings.chain(of_marketplaces);
        all.flat_map(|(problems, host)| problems.iter().map(move |problem| (problem, host)))
    }

    /// The hosts in whose listings the skill appears as `test` says.
    pub fn hosts_where(&self, skill: &Skill, test: impl Fn(Appearance) -> bool) -> Vec<HostRef> {
        hosts::distinct(
            self.appearances(skill)
                .filter(|appearance| test(*appearance))
                .map(|appearance| appearance.host),
        )
    }

    /// Whether people work in the repository with this host, and it does not only get its plugins.
    pub fn is_started(&self, host: HostRef) -> bool {
        self.views
            .iter()
            .any(|view| view.listing.host == host && view.target.is_folder())
    }

    /// Every folder named `skills`, whether or not a host looks there.
    pub fn skill_roots(&self) -> &[&'t Node] {
        &self.survey.skill_roots
    }

    /// The hosts that come across the skill at all.
    pub fn hosts_of(&self, skill: &Skill) -> Vec<HostRef> {
        self.hosts_where(skill, |_| true)
    }

    /// The skill whose file has this real path.
    pub fn skill_at(&self, path: &str) -> Option<&Skill<'t>> {
        let at = self
            .skills
            .binary_search_by(|skill| (*skill.file.path).cmp(path))
            .ok()?;
        Some(&self.skills[at])
    }

    /// The file at a real path. A skill's may be a dead link or a folder, which the tree would not
    /// give.
    pub fn file_at(&self, path: &str) -> Option<&'t Node> {
        self.skill_at(path)
            .map(|skill| skill.file)
            .or_else(|| self.tree.file(path))
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Skill<'t>> + use<'_, 't> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(|at| &self.skills[*at])
    }

    pub fn has_namesake(&self, skill: &Skill) -> bool {
        self.named(skill.name).nth(1).is_some()
    }

    /// The files that are the same skill, this one among them.
    pub fn copies(&self, skill: &Skill) -> impl Iterator<Item = &Skill<'t>> + use<'_, 't> {
        let first = &self.skills[skill.first_copy];
        std::iter::successors(Some(first), |copy| Some(&self.skills[copy.next_copy?]))
    }

    /// Its copies; and if it is generated, its source and all else that is made from that.
    pub fn kin<'p>(&'p self, skill: &'p Skill) -> impl Iterator<Item = &'p Skill<'t>> {
        let namesakes = skill
            .has_source()
            .then(|| self.named(skill.name))
            .into_iter()
            .flatten();
        let from_same_source =
            namesakes.filter(|other| other.has_source() && !other.is_copy_of(skill));
        self.copies(skill).chain(from_same_source)
    }

    /// Reads the skill's file again. Ask its summary first whether there is any need.
    pub fn open(&self, skill: &Skill) -> Option<Arc<Document>> {
        self.tree.open(skill.file)
    }

    pub fn files_of<'a>(&self, skill: &Skill<'a>) -> SkillFiles<'a>
    where
        't: 'a,
    {
        SkillFiles {
            tree: self.tree,
            file: skill.file,
            name: skill.name,
        }
    }

    /// A real path as reports give it.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        self.tree.environment.relative(path)
    }
}
