//! The edits that hide skills from the model and leave them invocable by hand.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::evidence::Evidence;
use super::plugins;
use super::profile::Profile;
use crate::change::{self, Change, Round};
use crate::files::{Drafts, Tree, git_root};
use crate::hosts::{self, HOSTS, Hiding, HostRef, Listing, Problem, ProblemKind};
use crate::paths;
use crate::project::{Appearance, Origin, Project, Skill};
use crate::syntax::json;

/// One value set in a JSON file. The journal keeps these, so that undo can take back one value
/// among many.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setting {
    pub keys: Vec<String>,
    pub value: Value,
    /// The value was added to the list at these keys.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_item: bool,
}

#[derive(Default)]
pub struct Plan {
    pub drafts: Drafts,
    /// By the real path of the file.
    pub settings: BTreeMap<String, Vec<Setting>>,
    pub steps: Vec<Step>,
}

/// What is done for one skill.
#[derive(Serialize)]
pub struct Step {
    pub name: String,
    /// The installed plugin that it belongs to.
    pub plugin: Option<String>,
    pub files: Vec<String>,
    /// The hosts on which it can then not be started by hand either.
    pub turned_off_on: Vec<&'static str>,
    /// Why it stays listed on some host.
    pub obstacles: Vec<String>,
    /// What may explain that it went unused.
    pub caveat: Option<String>,
}

/// What may be done to a skill's file that git tracks, and that a team therefore shares.
#[derive(Clone, Copy, PartialEq)]
pub enum Tracked {
    LeaveAlone,
    /// The person has asked for the skill by name.
    MayEdit,
}

struct Planner<'p> {
    project: &'p Project<'p>,
    evidence: &'p Evidence,
    tracked: Tracked,
    round: Round<'p>,
    /// By its real path, each JSON file's text so far and what was set in it.
    edited_settings: BTreeMap<String, (String, Vec<Setting>)>,
}

/// Hides these skills in their order, until `limit` of them have been hidden.
pub fn plan(
    project: &Project,
    evidence: &Evidence,
    skills: &[&Profile],
    tracked: Tracked,
    mut limit: usize,
) -> Plan {
    let mut planner = Planner {
        project,
        evidence,
        tracked,
        round: Round::new(project.tree),
        edited_settings: BTreeMap::new(),
    };
    let mut plan = Plan::default();
    for profile in skills {
        if limit == 0 {
            break;
        }
        let step = planner.step_for(profile);
        if !step.files.is_empty() {
            limit -= 1;
        }
        plan.steps.push(step);
    }
    for (path, (text, settings)) in planner.edited_settings {
        planner
            .round
            .offer(vec![whole_file(project.tree, path.clone(), text)]);
        plan.settings.insert(path, settings);
    }
    planner.round.apply(&mut plan.drafts);
    plan
}

fn whole_file(tree: &Tree, path: String, text: String) -> Change {
    match tree.text(&path) {
        Some(old) => Change::Replace {
            span: 0..old.len(),
            path,
            text,
        },
        None => Change::Create { path, text },
    }
}

impl Planner<'_> {
    fn step_for(&mut self, profile: &Profile) -> Step {
        let mut step = Step {
            name: profile.name.to_owned(),
            plugin: plugins::installed_with(self.project, profile).map(str::to_owned),
            files: Vec::new(),
            turned_off_on: Vec::new(),
            obstacles: Vec::new(),
            caveat: profile.handicap.clone(),
        };
        for copy in &profile.copies {
            self.hide(profile, copy, &mut step);
        }
        step.files.dedup();
        step.obstacles.dedup();
        step.turned_off_on.dedup();
        step
    }

    /// Hides one file of the skill: by a personal setting where that will do, and else by its
    /// guard.
    fn hide(&mut self, profile: &Profile, skill: &Skill, step: &mut Step) {
        // A copy that is shadowed today would take the place of the one that is hidden.
        let may_be_listed =
            |found: &Appearance| found.entry.wants_room() || found.entry.shadowed_by().is_some();
        let mut appearances: Vec<_> = self
            .project
            .appearances(skill)
            .filter(may_be_listed)
            .collect();
        if let Some(obstacle) = why_never_hidden(skill, &appearances) {
            step.obstacles.push(obstacle.to_owned());
            return;
        }
        let is_key_too_wide = self.key_would_reach_unjudged_host(profile, &appearances);
        step.obstacles.extend(
            appearances
                .iter()
                .filter_map(|found| profile.gap_on(found.host, self.evidence)),
        );
        appearances.retain(|found| profile.gap_on(found.host, self.evidence).is_none());

        let may_use_key = !is_key_too_wide && self.why_not_in_file(profile, skill).is_none();
        let prefers_key = may_use_key && self.is_key_better_than_setting(profile, &appearances);
        let mut to_guard = Vec::new();
        for appearance in appearances {
            let host = appearance.host;
            let list = self.list_of_disabled(appearance);
            if prefers_key && host.reads_guard_key {
                to_guard.push(host);
            } else if let Some(why) = list
                .as_ref()
                .and_then(|list| self.why_not_turned_off(profile, list))
            {
                step.obstacles.push(format!(
                    "on {}, it can only be turned off altogether, and {why}",
                    host.name
                ));
            } else if let Some(file) = self.hide_by_setting(appearance) {
                step.files.push(file);
                step.turned_off_on.extend(list.map(|_| host.name));
            } else if is_key_too_wide && host.reads_guard_key {
                let harm = "the guard would also hide it from a host that may use it";
                step.obstacles.push(format!("on {}, {harm}", host.name));
            } else {
                to_guard.push(host);
            }
        }
        if to_guard.is_empty() {
            return;
        }
        let to_guard = hosts::distinct(to_guard);
        match self.guard(profile, skill, &to_guard) {
            Ok(changes) => {
                step.files
                    .extend(changes.iter().map(|change| change.path().to_owned()));
                self.round.offer(changes);
            }
            Err(why) => step
                .obstacles
                .push(format!("on {}, {why}", hosts::names(&to_guard))),
        }
    }

    /// The file of a setting that would keep the skill from the user too.
    fn list_of_disabled(&self, found: Appearance) -> Option<String> {
        let setting = found
            .host
            .setting_to_hide(found.entry, &self.project.tree.environment)?;
        (setting.hiding == Hiding::ByListOfDisabled).then_some(setting.file)
    }

    fn why_not_turned_off(&self, profile: &Profile, list: &str) -> Option<&'static str> {
        if profile.name_is_used_elsewhere || profile.has_namesake {
            return Some("another skill has its name");
        }
        self.is_left_to_the_team(list)
            .then_some("git tracks the settings; name the skill with --only to edit them")
    }

    fn is_left_to_the_team(&self, path: &str) -> bool {
        self.tracked == Tracked::LeaveAlone
            && git_root(path).is_some_and(|root| self.project.tree.source.is_tracked(root, path))
    }

    /// It is if some host needs the key anyway. And a setting goes by name, so it would hide a
    /// namesake too.
    fn is_key_better_than_setting(&self, profile: &Profile, appearances: &[Appearance]) -> bool {
        let environment = &self.project.tree.environment;
        let needs_key = |found: &Appearance| {
            found.host.reads_guard_key
                && found
                    .host
                    .setting_to_hide(found.entry, environment)
                    .is_none()
        };
        appearances.iter().any(needs_key) || profile.name_is_used_elsewhere || profile.has_namesake
    }

    /// The changes that guard the skill on these hosts, or why there can be none.
    fn guard(
        &self,
        profile: &Profile,
        skill: &Skill,
        hosts: &[HostRef],
    ) -> Result<Vec<Change>, &'static str> {
        if let Some(why) = self.why_not_in_file(profile, skill) {
            return Err(why);
        }
        let misses_key = |host: &HostRef| {
            host.reads_guard_key && host.reading(self.project.tree, skill.file).fault.is_some()
        };
        let may_write = |change: &Change| self.may_write(change.path(), profile.is_personal);
        match hosts::guard_on(hosts, self.project.files_of(skill)) {
            Some(changes) if changes.iter().all(may_write) && !hosts.iter().any(misses_key) => {
                Ok(changes)
            }
            _ => Err("no guard can be written; `skillfit check --user` says why"),
        }
    }

    fn why_not_in_file(&self, profile: &Profile, skill: &Skill) -> Option<&'static str> {
        let source = &self.project.tree.source;
        let path = &skill.file.path;
        if !skill.is_editable() || source.is_read_only(path) {
            return Some("its file is generated, read-only or not UTF-8");
        }
        if !profile.is_personal && paths::is_absolute(skill.path) {
            return Some("its file lies outside the project");
        }
        if self.is_left_to_the_team(path) {
            return Some("git tracks its file; name it with --only to edit that");
        }
        None
    }

    /// The key in the frontmatter holds for several hosts at once, also for those that `--host`
    /// left out.
    fn key_would_reach_unjudged_host(&self, profile: &Profile, appearances: &[Appearance]) -> bool {
        let is_unjudged = |host: HostRef| {
            if !self.project.hosts.contains(&host) {
                return self.evidence.unread_file(host).is_some();
            }
            appearances.iter().any(|found| found.host == host)
                && profile.gap_on(host, self.evidence).is_some()
        };
        HOSTS
            .iter()
            .any(|host| host.reads_guard_key && is_unjudged(*host))
    }

    fn may_write(&self, path: &str, is_personal: bool) -> bool {
        let tree = self.project.tree;
        let is_in_project = paths::within(path, &tree.environment.root).is_some();
        !tree.source.is_read_only(path) && (is_personal || is_in_project)
    }

    /// Returns the file that it has set. `None` if the host has no such setting, or it would not
    /// take.
    fn hide_by_setting(&mut self, appearance: Appearance) -> Option<String> {
        let tree = self.project.tree;
        let setting = appearance
            .host
            .setting_to_hide(appearance.entry, &tree.environment)?;
        let file = match tree.file(&setting.file) {
            Some(file) if tree.document(file).condition.is_editable() => file.path.to_string(),
            Some(_) => return None,
            None => change::vacancy(tree, &setting.file)?,
        };
        if !self.would_take_effect(&setting, &file, appearance.listing)
            || !self.may_write(&file, !setting.is_for_project)
        {
            return None;
        }
        let so_far = match self.edited_settings.get(&file) {
            Some((text, _)) => text,
            None => tree
                .text(&file)
                .filter(|text| !text.trim().is_empty())
                .unwrap_or("{\n}\n"),
        };
        let value = Value::from(setting.value);
        let is_item = setting.hiding == Hiding::ByListOfDisabled;
        let edited = if is_item {
            json::add_item(so_far, &setting.keys, &value)?
        } else {
            json::set(so_far, &setting.keys, Some(&value))?
        };
        let (text, settings) = self.edited_settings.entry(file.clone()).or_default();
        *text = edited;
        settings.push(Setting {
            keys: setting.keys,
            value,
            is_item,
        });
        Some(file)
    }

    /// It would not if the host discards the file, or if the project's settings have the same key
    /// and so win.
    fn would_take_effect(&self, setting: &hosts::Setting, file: &str, listing: &Listing) -> bool {
        let tree = self.project.tree;
        let discards_file = |problem: &Problem| {
            &*problem.file == file && matches!(problem.kind, ProblemKind::Discarded { .. })
        };
        if listing.problems.iter().any(discards_file) {
            return false;
        }
        if setting.is_for_project || setting.hiding == Hiding::ByListOfDisabled {
            return true;
        }
        !listing
            .settings_files
            .iter()
            .filter(|other| {
                &***other != file && paths::within(other, &tree.environment.cwd).is_some()
            })
            .filter_map(|other| json::parse_with_comments(tree.text(other)?).ok())
            .any(|layer| json::at(&layer, &setting.keys).is_some())
    }
}

fn why_never_hidden(skill: &Skill, appearances: &[Appearance]) -> Option<&'static str> {
    if matches!(skill.origin, Origin::PluginCache) {
        return Some(
            "it belongs to a plugin, whose files an update replaces; disable the plugin instead",
        );
    }
    let mut readings = appearances.iter().filter_map(|found| found.entry.reading());
    readings
        .any(|reading| reading.model_only)
        .then_some("with `user-invocable: false`, nobody could start it")
}
