//! How one skill fares on one host, and what would change that.

use super::is_one_of;
use crate::analysis::Plan;

use crate::hosts::{Entry, HostRef, Listing, Reason, SmallModel, State, Supposition};

use crate::paths;
use crate::project::{Project, Skill, Target, View};
use crate::text::{series, thousands};

const FILES_SHOWN: usize = 3;

pub struct Standing {
    pub host: HostRef,
    pub model: Option<String>,
    /// `None` if the host does not come across the skill.
    pub target: Option<Target>,
    pub state: State,
    pub reason: Option<String>,
    /// As the model gets it.
    pub description: Option<String>,
    /// As it would be without caps and budgets.
    pub whole_description: Option<String>,
    /// The files of the same name that the host passes over for this one.
    pub shadows: Vec<String>,
    pub remedies: Vec<String>,
    /// Where the budget takes something of it: the plan, and the listing that the plan is for.
    pub crowding: Option<(Plan, Listing)>,
    /// Where it would fare worse on a smaller model.
    pub on_small_model: Option<(SmallModel, State)>,
    pub(super) view: Option<usize>,
}

/// For each host and model: in the first listing that has the skill, and in each set of plugins.
pub(super) fn on_each_host(project: &Project, skills: &[&Skill]) -> Vec<Standing> {
    let mut standings = Vec::new();
    for &host in &project.hosts {
        let mut first_target = None;
        let before = standings.len();
        let views = project.views.iter().enumerate();
        for (at, View { target, listing }) in views.filter(|(_, view)| view.listing.host == host) {
            let Some(entry) = best_entry(listing, skills) else {
                continue;
            };
            if target.is_set() || *first_target.get_or_insert(target.name()) == target.name() {
                standings.push(Standing::of(project, at, entry));
            }
        }
        if standings.len() == before {
            standings.push(Standing::unseen(project, host, skills[0]));
        }
    }
    standings
}

fn best_entry<'l>(listing: &'l Listing, skills: &[&Skill]) -> Option<&'l Entry> {
    let its_own = listing
        .entries
        .iter()
        .filter(|entry| is_one_of(entry, skills));
    its_own.min_by_key(|entry| entry.state)
}

impl Standing {
    fn of(project: &Project, view: usize, entry: &Entry) -> Self {
        let View { target, listing } = &project.views[view];
        let friendly = |path: &str| project.tree.environment.friendly(path);
        let losers = listing
            .entries
            .iter()
            .filter(|other| other.shadowed_by() == entry.file());
        Self {
            host: listing.host,
            model: listing.model.clone(),
            target: Some(target.clone()),
            state: entry.state,
            reason: entry.why(friendly),
            description: entry.description.as_deref().map(str::to_owned),
            whole_description: entry.whole_description().map(ToString::to_string),
            shadows: losers.map(|loser| friendly(&loser.path)).collect(),
            remedies: Vec::from_iter(remedy(project, listing, entry)),
            crowding: None,
            on_small_model: None,
            view: Some(view),
        }
    }

    fn unseen(project: &Project, host: HostRef, skill: &Skill) -> Self {
        let environment = &project.tree.environment;
        let is_personal = paths::is_absolute(skill.path);
        let root = match host.user_folders(environment).first() {
            Some(folder) if is_personal => environment.friendly(&format!("{folder}/skills")),
            _ => host.roots[0].to_owned(),
        };
        Self {
            host,
            model: None,
            target: None,
            state: State::NotLoaded,
            reason: Some("it is in none of this host's folders".to_owned()),
            description: None,
            whole_description: None,
            shadows: Vec::new(),
            remedies: vec![format!("Put it in {root}/{}/.", skill.name)],
            crowding: None,
            on_small_model: None,
            view: None,
        }
    }

    /// Adds what takes further listings, which `check` can do without.
    pub(super) fn look_further(
        &mut self,
        project: &Project,
        skills: &[&Skill],
        plan_for: impl Fn(usize) -> Option<Plan>,
    ) {
        let Some(view) = self.view else { return };
        let Some(entry) = best_entry(&project.views[view].listing, skills) else {
            return;
        };
        self.on_small_model = on_small_model(project, view, entry);
        if entry.lost_to_budget() {
            let listing = project.listing_if(view, Supposition::default());
            self.crowding = plan_for(view).map(|plan| (plan, listing));
        }
    }
}

fn on_small_model(project: &Project, view: usize, entry: &Entry) -> Option<(SmallModel, State)> {
    let small = project.views[view].listing.overflows_on()?;
    let model = Some(small.name.to_owned());
    let listing = project.listing_if(
        view,
        Supposition {
            model,
            ..Supposition::default()
        },
    );
    let same = listing
        .entries
        .iter()
        .find(|other| other.path == entry.path)?;
    same.lost_to_budget().then_some((small, same.state))
}

/// `None` for an entry that is listed whole, or that a plan speaks for.
fn remedy(project: &Project, listing: &Listing, entry: &Entry) -> Option<String> {
    let friendly = |path: &str| project.tree.environment.friendly(path);
    let file = friendly(entry.file()?);
    if entry.state == State::Full && entry.reading()?.from_body {
        return Some(format!(
            "The host finds no description, and takes the body's first line. Add or mend it in {file}."
        ));
    }
    Some(match entry.reason.as_ref()? {
        Reason::Budget => return None,
        Reason::Guard => format!(
            "Start it by hand. If the model should start it, take the guard (`{}`) away.",
            listing.host.guard_name()
        ),
        Reason::Setting { words, .. } => {
            let files = listing
                .settings_files
                .iter()
                .rev()
                .map(|file| friendly(file));
            match series(files, FILES_SHOWN) {
                none if none.is_empty() => format!("Change {words}."),
                files => format!("Change {words}; the settings come from {files}."),
            }
        }
        Reason::Paths => {
            "It is listed once a matching file is read. Remove `paths` to have it listed always."
                .to_owned()
        }
        Reason::Cap => format!(
            "Shorten its description to {} characters.",
            thousands(listing.cap?)
        ),
        Reason::Undescribed => format!("Add a `description` to {file}."),
        Reason::Shadowed(winner) => format!("Rename it, or remove {}.", friendly(winner)),
        Reason::Fault => {
            format!("Mend the file: `skillfit check {file}` shows where, and --fix may do it.")
        }
        Reason::Place(_) => format!("Move or rename it: `skillfit check {file}` says how."),
    })
}
